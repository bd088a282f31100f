//! `kubernetes_options`, which is only ever replaced whole: what a body omits is switched off.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::certificates::first_expiry;
use crate::input::{Refusal, require};
use crate::selectel::catalog::{ADMISSION_CONTROLLERS, FEATURE_GATES};

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct KubernetesOptions {
    enable_pod_security_policy: bool,
    feature_gates: Option<Vec<String>>,
    admission_controllers: Option<Vec<String>>,
    audit_logs: AuditLogs,
    oidc: Oidc,
    #[serde(skip_serializing_if = "String::is_empty")]
    x509_ca_certificates: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct AuditLogs {
    enabled: bool,
    secret_name: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Oidc {
    enabled: bool,
    provider_name: String,
    issuer_url: String,
    client_id: String,
    username_claim: String,
    groups_claim: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    ca_certs: String,
}

pub fn default_options() -> Value {
    KubernetesOptions::default().document()
}

impl KubernetesOptions {
    /// The options as replies will show them. A switch that is on in `present` may stay on in any version.
    pub fn accept(self, version: &str, present: &Value) -> Result<Value, Refusal> {
        let switches = [
            ("feature_gates", &self.feature_gates, FEATURE_GATES),
            ("admission_controllers", &self.admission_controllers, ADMISSION_CONTROLLERS),
        ];
        for (field, names, known) in switches {
            for name in names.iter().flatten() {
                let is_on = present[field].as_array().is_some_and(|on| on.iter().any(|on| on == name));
                require(
                    is_on || known.offers(name, version),
                    format!("{field}: {name} is not available in {version}"),
                )?;
            }
        }
        require(!self.enable_pod_security_policy, "enable_pod_security_policy is not available since 1.25")?;
        require(
            BASE64_STANDARD.decode(&self.x509_ca_certificates).is_ok(),
            "x509_ca_certificates must be in base64",
        )?;
        self.oidc.check()?;
        Ok(self.document())
    }

    fn document(mut self) -> Value {
        self.feature_gates.get_or_insert_default();
        self.admission_controllers.get_or_insert_default();
        let defaults = [
            (self.audit_logs.enabled, &mut self.audit_logs.secret_name, "mks-audit-logs"),
            (self.oidc.enabled, &mut self.oidc.username_claim, "sub"),
            (self.oidc.enabled, &mut self.oidc.groups_claim, "groups"),
        ];
        for (enabled, text, default) in defaults {
            if enabled && text.is_empty() {
                default.clone_into(text);
            }
        }
        let mut document = json!(self);
        if let Some(expiry) = first_expiry(&self.oidc.ca_certs) {
            document["oidc"]["ca_certs_expiration"] = json!(expiry);
        }
        document
    }
}

impl Oidc {
    fn check(&self) -> Result<(), Refusal> {
        let is_chain = self.ca_certs.is_empty() || first_expiry(&self.ca_certs).is_some();
        require(is_chain, "oidc.ca_certs must be X509 certificates in PEM format")?;
        if self.enabled {
            require(!self.provider_name.is_empty(), "oidc.provider_name is required")?;
            require(!self.client_id.is_empty(), "oidc.client_id is required")?;
            let is_https = url::Url::parse(&self.issuer_url).is_ok_and(|url| url.scheme() == "https");
            require(is_https, "oidc.issuer_url must be an https:// address")?;
        }
        Ok(())
    }
}
