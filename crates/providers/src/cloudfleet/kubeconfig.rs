//! Cloudfleet has no call for a kubeconfig. Our own token would work in one, with the whole organization's
//! rights, so the file has kubectl ask Cloudfleet's CLI for the person's token instead.

use std::path::Path;

use quarterdeck_core::resource::Reading;
use serde_json::json;

use crate::inside::Entry;
use crate::kubeconfig::{file_stem, write};
use crate::transport::parse_address;
use crate::{Download, Error};

pub fn build(cluster: &Reading) -> Result<Download, Error> {
    let plugin = json!({
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "cloudfleet",
        "args": ["auth", "get-token"],
        "interactiveMode": "IfAvailable",
        "installHint": "Install Cloudfleet's CLI: \
                        https://cloudfleet.ai/docs/platform/developer-tools/install-cloudfleet-cli/",
    });
    let name = file_stem(&cluster.summary.name, &cluster.provider_id);
    write(&name, &name, &json!({"server": server(cluster)?}), &json!({"exec": plugin}))
}

/// It has no credential: each request gets the connection's own token, as it is then.
pub fn access(cluster: &Reading, cacert: Option<&Path>) -> Result<Entry, Error> {
    let authority = cacert.map(Path::to_string_lossy);
    Ok(Entry::new(json!({"server": server(cluster)?, "certificate-authority": authority}), json!({})))
}

/// A token goes to this address. Its certificate is from a public CA.
fn server(cluster: &Reading) -> Result<String, Error> {
    let address = parse_address(cluster.summary.address.as_deref().unwrap_or_default(), "It").ok();
    let server = address.filter(|url| url.scheme() == "https").ok_or_else(|| {
        Error::provider("The cluster's `endpoint` is not a plain https address.")
            .with_remedy("Use `cloudfleet clusters kubeconfig`, or ask Cloudfleet's support.")
    })?;
    Ok(server.as_str().trim_end_matches('/').to_owned())
}
