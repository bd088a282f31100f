//! Writes a kubeconfig with one cluster, one user and one context.

use quarterdeck_core::document::text;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::discover::slug;
use crate::{Download, Error};

const CLUSTER_KEYS: &[&str] = &["server", "certificate-authority-data", "tls-server-name"];
const USER_KEYS: &[&str] = &["client-certificate-data", "client-key-data", "token"];
/// The keys that name a program or a local file.
const FORBIDDEN: [&str; 6] =
    ["exec", "auth-provider", "tokenFile", "client-certificate", "client-key", "certificate-authority"];

/// How the files about a cluster are named. Clusters may share a name, so it has the start of the id too.
pub(crate) fn file_stem(name: &str, id: &str) -> String {
    format!("{}-{:.8}", slug(name, "cluster"), slug(id, "0"))
}

/// When files are merged, kubectl keeps the first entry of each name. So where each download has another
/// credential, the entries' `name` must tell that as well as the cluster.
pub(crate) fn write(stem: &str, name: &str, cluster: &Value, user: &Value) -> Result<Download, Error> {
    let file = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    });
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    let text = serde_saphyr::to_string_with_options(&file, options)
        .map_err(|_| Error::provider("The kubeconfig could not be written as YAML."))?;
    Ok(Download { file_name: format!("{stem}.kubeconfig"), text })
}

/// A provider's own kubeconfig, made safe to use and to merge. One can make kubectl run a program or read a file,
/// so it is only a source of values; and providers call every cluster `kubernetes`.
pub(crate) fn rewrite(service: &str, stem: &str, yaml: &[u8]) -> Result<Download, Error> {
    let (server, user) = extract(yaml).map_err(|problem| {
        Error::provider(format!("What {service} sent {problem}, so it was not passed on."))
    })?;
    write(stem, &format!("{stem}-{:.6}", hex::encode(Sha256::digest(user.to_string()))), &server, &user)
}

/// The cluster and the user. A problem never quotes the file, which holds a key.
fn extract(yaml: &[u8]) -> Result<(Value, Value), String> {
    let file: Value = serde_saphyr::from_slice(yaml).unwrap_or_default();
    let current = named(&file, "context", &file["current-context"]);
    let context = current.unwrap_or(&file["contexts"][0]["context"]);
    let server = entry(&file, "cluster", context, CLUSTER_KEYS)?;
    let user = entry(&file, "user", context, USER_KEYS)?;
    if !server["server"].as_str().is_some_and(|address| address.starts_with("https://")) {
        return Err("names no https:// server".to_owned());
    }
    if user["token"].is_null()
        && (user["client-certificate-data"].is_null() || user["client-key-data"].is_null())
    {
        return Err("holds no credential".to_owned());
    }
    Ok((server, user))
}

/// The `keys` of the context's cluster or user.
fn entry(file: &Value, kind: &str, context: &Value, keys: &[&str]) -> Result<Value, String> {
    let entry = named(file, kind, &context[kind]).ok_or("is not a kubeconfig")?;
    if let Some(key) = FORBIDDEN.into_iter().find(|key| !entry[key].is_null()) {
        return Err(format!("names a program or a local file, in `{key}`"));
    }
    let kept = keys.iter().filter_map(|key| Some(((*key).to_owned(), text(&entry[key])?.into())));
    Ok(Map::from_iter(kept).into())
}

fn named<'a>(file: &'a Value, kind: &str, name: &Value) -> Option<&'a Value> {
    file[format!("{kind}s")].as_array()?.iter().find(|entry| entry["name"] == *name)?.get(kind)
}
