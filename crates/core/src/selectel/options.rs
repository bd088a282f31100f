//! `kubernetes_options`: the fields and rules that creating and editing a cluster share.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{ADMISSION_CONTROLLERS, FEATURE_GATES, TEXT};
use crate::document::at;
use crate::form::{Control, Field, FieldError, MAX_LINES};
use crate::kubernetes::is_dns_label;
use crate::version::Version;

pub const OPTIONS: &str = "/kubernetes_options";
pub const CUSTOM_CA: &str = "/kubernetes_options/x509_ca_certificates";
pub const AUDIT_ON: &str = "/kubernetes_options/audit_logs/enabled";
pub const AUDIT_SECRET: &str = "/kubernetes_options/audit_logs/secret_name";
pub const OIDC_ON: &str = "/kubernetes_options/oidc/enabled";
pub const OIDC_CA: &str = "/kubernetes_options/oidc/ca_certs";
const OIDC_ISSUER: &str = "/kubernetes_options/oidc/issuer_url";
const USERNAME_CLAIM: &str = "/kubernetes_options/oidc/username_claim";
const GROUPS_CLAIM: &str = "/kubernetes_options/oidc/groups_claim";

/// What Selectel puts in place of an empty setting.
pub const DEFAULTS: [(&str, &str); 3] =
    [(AUDIT_SECRET, "mks-audit-logs"), (USERNAME_CLAIM, "sub"), (GROUPS_CLAIM, "groups")];

/// `switches` completes the field of a list, given the name of its catalog.
pub fn fields(switches: impl Fn(Field, &str) -> Field) -> Vec<Field> {
    let list = |catalog: &str, label: &str| {
        switches(Field::new(&format!("{OPTIONS}/{catalog}"), label, TEXT), catalog)
    };
    let oidc = |path: &str, label: &str, control| Field::new(path, label, control).when(OIDC_ON, [true]);
    vec![
        list(FEATURE_GATES, "Feature gates").heading("Kubernetes features"),
        list(ADMISSION_CONTROLLERS, "Admission controllers"),
        Field::new(AUDIT_ON, "Audit logs", Control::Boolean)
            .help("Sends the API server's audit log to your own log system.")
            .initial(false)
            .heading("Audit logs"),
        Field::new(AUDIT_SECRET, "Audit log secret", Control::Text { max_len: 253 })
            .help("The Secret in kube-system that has that system's host and port. mks-audit-logs if empty.")
            .when(AUDIT_ON, [true]),
        Field::new(OIDC_ON, "OIDC", Control::Boolean)
            .help("Lets people sign in to the cluster through your identity provider.")
            .initial(false)
            .heading("OpenID Connect"),
        oidc("/kubernetes_options/oidc/provider_name", "OIDC provider name", TEXT)
            .help("For your own reference.")
            .required(),
        oidc(OIDC_ISSUER, "OIDC issuer URL", Control::Text { max_len: 2048 }).required(),
        oidc("/kubernetes_options/oidc/client_id", "OIDC client id", TEXT).required(),
        oidc(USERNAME_CLAIM, "OIDC username claim", TEXT).help("sub if empty."),
        oidc(GROUPS_CLAIM, "OIDC groups claim", TEXT).help("groups if empty."),
        oidc(OIDC_CA, "OIDC CA certificates", Control::Lines { max_len: MAX_LINES })
            .help("In PEM. Needed only if the issuer's certificate comes from a private CA."),
        Field::new(CUSTOM_CA, "Custom CA certificates", Control::Base64 { max_len: MAX_LINES })
            .help("In PEM, for the cluster's components to trust. Not every region offers this.")
            .advanced(),
        // Kubernetes dropped it in 1.25.
        Field::new("/kubernetes_options/enable_pod_security_policy", "Pod security policy", Control::Boolean)
            .api_only(),
    ]
}

/// What is wrong with the options that `input` gives.
pub fn errors(input: &Value) -> Vec<FieldError> {
    const NO_KEY: &str = "This holds a private key. Give only certificates.";
    type Rule = (&'static str, fn(&str) -> bool, &'static str);
    let rules: [Rule; 5] = [
        (
            AUDIT_SECRET,
            |name| name.split('.').all(is_dns_label),
            "Use lower-case letters, digits, hyphens and dots, with a letter or digit at each end.",
        ),
        (OIDC_ISSUER, is_https_address, "Must be an address that starts with https://."),
        (OIDC_CA, |pem| !holds_key(pem), NO_KEY),
        (
            OIDC_CA,
            |pem| holds_key(pem) || pem.lines().any(|line| line.starts_with("-----BEGIN CERTIFICATE-----")),
            "Must be PEM, with a line that begins -----BEGIN CERTIFICATE-----.",
        ),
        (
            CUSTOM_CA,
            |text| !holds_key(&String::from_utf8_lossy(&STANDARD.decode(text).unwrap_or_default())),
            NO_KEY,
        ),
    ];
    let broken = rules.into_iter().filter(|(path, holds, _)| {
        at(input, path).as_str().is_some_and(|text| !text.is_empty() && !holds(text))
    });
    broken.map(|(path, _, message)| FieldError::new(path, message)).collect()
}

/// A version's minor, as Selectel's lists of switches spell it.
pub fn minor_of(version: &str) -> String {
    Version::parse(version).map(|version| version.line().to_string()).unwrap_or_default()
}

/// When the first of the OIDC certificates expires. Go writes "never set" as the year 1.
pub fn oidc_expiry(cluster: &Value) -> &Value {
    let expiry = at(cluster, "/kubernetes_options/oidc/ca_certs_expiration");
    if expiry.as_str().is_some_and(|time| time.starts_with("0001-")) { &Value::Null } else { expiry }
}

fn is_https_address(text: &str) -> bool {
    let rest = text.strip_prefix("https://").unwrap_or_default();
    !rest.is_empty() && !rest.starts_with('/') && !rest.contains(' ')
}

fn holds_key(pem: &str) -> bool {
    pem.contains("PRIVATE KEY")
}
