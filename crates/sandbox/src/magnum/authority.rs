//! A cluster's certificate authority.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rcgen::{
    BasicConstraints, CertificateParams, CertificateSigningRequestParams, DistinguishedName, DnType, Error,
    IsCa, Issuer, KeyPair, KeyUsagePurpose, date_time_ymd,
};

use crate::invent::{self, DAY};

pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    pem: String,
}

impl Authority {
    pub fn new(cluster_name: &str) -> Result<Self, Error> {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, cluster_name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        last_five_years(&mut params);
        let key = KeyPair::generate()?;
        Ok(Self { pem: params.self_signed(&key)?.pem(), issuer: Issuer::new(params, key) })
    }

    pub fn from_pem(certificate: &str, key: &str) -> Result<Self, Error> {
        Ok(Self {
            issuer: Issuer::from_ca_cert_pem(certificate, KeyPair::from_pem(key)?)?,
            pem: certificate.to_owned(),
        })
    }

    /// Magnum's PEM text has no final newline.
    pub fn pem(&self) -> String {
        self.pem.trim_end().to_owned()
    }

    pub fn sign(&self, csr: &str) -> Result<String, Error> {
        let mut request = CertificateSigningRequestParams::from_pem(csr)?;
        request.params.is_ca = IsCa::NoCa;
        last_five_years(&mut request.params);
        Ok(request.signed_by(&self.issuer)?.pem().trim_end().to_owned())
    }
}

fn last_five_years(params: &mut CertificateParams) {
    let in_days = |days| {
        let date = invent::shifted(Timestamp::now(), days * DAY).to_zoned(TimeZone::UTC).date();
        date_time_ymd(date.year().into(), date.month().unsigned_abs(), date.day().unsigned_abs())
    };
    (params.not_before, params.not_after) = (in_days(-1), in_days(5 * 365));
}
