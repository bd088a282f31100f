//! One cluster and one user of a kubeconfig, and the settings that kube makes of them.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::config::Kubeconfig;
use quarterdeck_core::document::{is_empty, text};
use reqwest::header::HeaderValue;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use x509_parser::pem::parse_x509_pem;

use crate::transport::{check_scheme, is_loopback, parse_address};
use crate::{Download, Error};

/// It holds a credential, so it has no `Debug`.
#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    pub cluster: Value,
    pub user: Value,
    /// The one that its context starts in.
    pub namespace: Option<String>,
    /// When its credential ends, where that is told beside it.
    pub expires: Option<SystemTime>,
}

impl Entry {
    /// kubectl takes an empty value for none.
    pub fn new(mut cluster: Value, mut user: Value) -> Self {
        for fields in [&mut cluster, &mut user].into_iter().filter_map(Value::as_object_mut) {
            fields.retain(|key, value| !is_empty(value) && key != "extensions");
        }
        Self { cluster, user, namespace: None, expires: None }
    }

    /// From a file that [`crate::kubeconfig::write`] made of a provider's access, and which so names no program or file.
    pub fn issued(file: &Download) -> Self {
        let mut file: Value = serde_saphyr::from_str(&file.text).unwrap_or_default();
        let mut take = |path| file.pointer_mut(path).map(Value::take).unwrap_or_default();
        Self::new(take("/clusters/0/cluster"), take("/users/0/user"))
    }

    pub fn server(&self) -> Result<Url, Error> {
        parse_address(self.cluster["server"].as_str().unwrap_or_default(), "The cluster's `server`")
            .map_err(|error| error.with_remedy("It should look like https://k8s.example.org:6443."))
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = String> {
        ["token", "password"].into_iter().filter_map(|key| text(&self.user[key]))
    }

    /// When its client certificate runs out. A token's end shows as a 401.
    pub(super) fn ends(&self) -> Option<SystemTime> {
        let pem = BASE64_STANDARD.decode(self.user["client-certificate-data"].as_str()?).ok()?;
        let end = parse_x509_pem(&pem).ok()?.1.parse_x509().ok()?.validity().not_after.timestamp();
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(end.try_into().ok()?))
    }

    pub(super) fn config(&self, allow_http: bool) -> Result<kube::Config, Error> {
        let server = self.server()?;
        check_scheme(&server, allow_http)?;
        // kube would panic at it.
        if text(&self.user["token"]).is_some_and(|token| HeaderValue::from_str(&token).is_err()) {
            return Err(unusable("its token has a line break or another control character in it"));
        }
        // kube would run these. An operator's own plugin has been run by now, and kubectl has dropped the other providers.
        if !self.user["exec"].is_null()
            || self.user.get("auth-provider").is_some_and(|it| it["name"] != "oidc")
        {
            return Err(unusable("its `auth-provider` is not supported; use a credential plugin"));
        }
        let file = json!({
            "current-context": "one",
            "contexts": [{"name": "one", "context": {"cluster": "one", "user": "one"}}],
            "clusters": [{"name": "one", "cluster": self.cluster}],
            "users": [{"name": "one", "user": self.user}],
        });
        // serde's own words would quote the value.
        let file = Kubeconfig::deserialize(file)
            .map_err(|_| unusable("a value of its cluster or its user has the wrong type"))?;
        let mut config = kube::Config::try_from(file).map_err(|cause| unusable(&cause.to_string()))?;
        config.connect_timeout = Some(Duration::from_secs(5));
        // It would send a write again.
        config.default_retry = false;
        config.proxy_url.take_if(|_| is_loopback(&server) && self.cluster["proxy-url"].is_null());
        Ok(config)
    }
}

pub(super) fn unusable(problem: &str) -> Error {
    Error::config(
        format!("The kubeconfig cannot be used: {}.", problem.trim_end_matches('.')),
        "Check that kubectl works with it, as Quarterdeck's user.",
    )
}
