//! Private authorities and client certificates, against a TLS front that the test puts before a mock.

use std::sync::Arc;

use quarterdeck_providers::Environment;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto};

use crate::support::{Mock, configure, connect, write};

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// Returns the front's address, and leaves the PEM files in the mock's directory.
async fn front(mock: &Mock, wants_certificate: bool) -> String {
    let ours = authority("ours");
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &ours).unwrap();
    let other = authority("other").pem();
    let files = [
        ("bundle", other.clone() + &ours.pem()),
        ("other", other),
        ("cert", leaf.pem()),
        ("key", key.serialize_pem()),
    ];
    files.iter().for_each(|(name, text)| write(mock.dir.path().join(format!("{name}.pem")), text));

    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add(ours.der().clone()).unwrap();
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
    let clients = if wants_certificate { clients } else { clients.allow_unauthenticated() };
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(clients.build().unwrap())
        .with_single_cert(vec![leaf.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())
        .unwrap();

    let (acceptor, behind) = (TlsAcceptor::from(Arc::new(config)), mock.address);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let handshake = acceptor.accept(stream);
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(behind).await?)
                    .await
            });
        }
    });
    url
}

async fn log_in(mock: &Mock, url: &str, keys: &str) -> Result<(), quarterdeck_providers::Error> {
    let text = format!(
        "clouds:\n  a: {{auth: {{auth_url: '{url}', user_id: u, project_id: p, password: x}}, {keys}}}\n"
    );
    write(mock.dir.path().join("clouds.yaml"), text);
    connect(mock.dir.path(), "").log_in().await.map(drop)
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_named() {
    let mock = Mock::plain().await;
    let url = front(&mock, false).await;
    for keys in ["verify: true", "cacert: other.pem"] {
        assert!(log_in(&mock, &url, keys).await.unwrap_err().remedy.unwrap().contains("`cacert`"));
    }
    assert_error!(log_in(&mock, &url, "cacert: absent.pem").await.unwrap_err(), Config, "absent.pem");
    assert_error!(log_in(&mock, &url, "cacert: key.pem").await.unwrap_err(), Config, "no PEM certificate");
    assert!(mock.seen().is_empty());
    for keys in ["cacert: bundle.pem", "verify: False", "verify: no", "insecure: true"] {
        log_in(&mock, &url, keys).await.unwrap();
    }
}

#[tokio::test]
async fn a_client_certificate_is_presented() {
    let mock = Mock::plain().await;
    let url = front(&mock, true).await;
    assert!(log_in(&mock, &url, "cacert: bundle.pem").await.is_err());
    assert_error!(log_in(&mock, &url, "cert: cert.pem").await.unwrap_err(), Config, "`key`");
    log_in(&mock, &url, "cacert: bundle.pem, cert: cert.pem, key: key.pem").await.unwrap();
}

#[tokio::test]
async fn ack_takes_up_a_changed_authority_and_not_a_broken_one() {
    let mock = Mock::plain().await;
    let (url, dir) = (front(&mock, false).await, mock.dir.path());
    let keys = format!(
        "provider = 'ack'\nendpoint = '{url}'\nregions = ['a']\ncacert = 'other.pem'\n\
         access_key_id = 'id'\naccess_key_secret = 'not-a-real-secret'"
    );
    let connection = configure(&keys, dir, &Environment::empty(dir)).unwrap();
    let gets_through = async || {
        let before = mock.seen().len();
        _ = connection.list_clusters("a").await;
        mock.seen().len() > before
    };
    assert!(!gets_through().await);
    write(dir.join("other.pem"), std::fs::read(dir.join("bundle.pem")).unwrap());
    assert!(gets_through().await);
    write(dir.join("other.pem"), "half writ");
    assert!(gets_through().await);
}
