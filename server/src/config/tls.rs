//! `[tls]`: the certificate and key with which to serve HTTPS.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use quarterdeck_providers::read_pem;
use serde::Deserialize;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{self, ServerConfig};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// What the two files hold.
#[derive(PartialEq)]
pub struct Pem {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl TlsFiles {
    pub fn read(&self) -> Result<Pem> {
        let read = |key: &str, path: &PathBuf| {
            read_pem(path).map_err(|error| {
                anyhow!("`tls.{key}` names {}, which cannot be read as PEM text: {error}", path.display())
            })
        };
        Ok(Pem { certificate: read("certificate", &self.certificate)?, key: read("key", &self.key)? })
    }

    pub fn settings(&self, pem: &Pem) -> Result<Arc<ServerConfig>> {
        let chain: Vec<_> =
            CertificateDer::pem_slice_iter(&pem.certificate).collect::<Result<_, _>>().unwrap_or_default();
        if chain.is_empty() {
            bail!(
                "`tls.certificate` names {}, which holds no whole PEM certificate",
                self.certificate.display()
            );
        }
        let key = PrivateKeyDer::from_pem_slice(&pem.key).map_err(|_| {
            anyhow!("`tls.key` names {}, which holds no unencrypted PEM key", self.key.display())
        })?;
        let mut settings =
            ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_single_cert(chain, key)
                .map_err(|error| match error {
                    rustls::Error::InconsistentKeys(_) => {
                        anyhow!("`tls.key` is not the key of the first certificate in `tls.certificate`")
                    }
                    other => anyhow!("`tls.certificate` and `tls.key` cannot be used: {other}"),
                })?;
        settings.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(settings))
    }
}
