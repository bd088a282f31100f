//! The certificates and kubeconfigs that providers read and issue.

use std::net::Ipv4Addr;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, Error,
    IsCa, KeyPair, SanType, date_time_ymd,
};
use x509_parser::pem::Pem;

use crate::invent::{self, DAY};

pub type Authority = CertifiedIssuer<'static, KeyPair>;

pub fn cluster_authority() -> Result<Authority, Error> {
    authority("kubernetes", 3650)
}

/// It expires in three weeks, which is soon enough to be worth a warning.
pub fn oidc_authority() -> Result<String, Error> {
    Ok(authority("Shop SSO Root CA", 21)?.pem())
}

/// An authority's PEM, and a server's certificate from it for 127.0.0.1, with its key.
pub fn loopback() -> Result<(String, Certificate, KeyPair), Error> {
    let (authority, key) = (cluster_authority()?, KeyPair::generate()?);
    let mut params = params("kube-apiserver", invent::shifted(Timestamp::now(), 365 * DAY));
    params.subject_alt_names = vec![SanType::IpAddress(Ipv4Addr::LOCALHOST.into())];
    Ok((authority.pem(), params.signed_by(&key, &authority)?, key))
}

/// When the first certificate of a chain expires. The chain is PEM, or PEM in base64.
pub fn first_expiry(chain: &str) -> Option<Timestamp> {
    let text = BASE64_STANDARD.decode(chain).unwrap_or_else(|_| chain.into());
    let expiries = Pem::iter_from_buffer(&text)
        .map(|pem| Some(pem.ok()?.parse_x509().ok()?.validity().not_after.timestamp()));
    Timestamp::from_second(expiries.collect::<Option<Vec<_>>>()?.into_iter().min()?).ok()
}

/// An administrator's kubeconfig, and the private key as it stands in it.
pub fn kubeconfig(
    authority: &Authority,
    server: &str,
    expires: Timestamp,
) -> Result<(String, String), Error> {
    let (key, mut params) = (KeyPair::generate()?, params("admin", expires));
    params.distinguished_name.push(DnType::OrganizationName, "system:masters");
    let [authority, certificate, key] =
        [authority.pem(), params.signed_by(&key, authority)?.pem(), key.serialize_pem()]
            .map(|pem| BASE64_STANDARD.encode(pem));
    let text = format!(
        "apiVersion: v1
clusters:
- cluster:
    certificate-authority-data: {authority}
    server: {server}
  name: kubernetes
contexts:
- context:
    cluster: kubernetes
    user: admin
  name: admin@kubernetes
current-context: admin@kubernetes
kind: Config
preferences: {{}}
users:
- name: admin
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
"
    );
    Ok((text, key))
}

fn authority(name: &str, days: i64) -> Result<Authority, Error> {
    let mut params = params(name, invent::shifted(Timestamp::now(), days * DAY));
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate()?)
}

fn params(name: &str, expires: Timestamp) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    [params.not_before, params.not_after] = [invent::shifted(Timestamp::now(), -DAY), expires]
        .map(|time| date_time_ymd(1970, 1, 1) + Duration::from_secs(time.as_second().unsigned_abs()));
    params
}
