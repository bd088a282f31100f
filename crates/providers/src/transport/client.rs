//! Sets up reqwest: TLS, proxies, timeouts, and nothing done behind our back.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Certificate, Identity, NoProxy, Proxy};
use sha2::{Digest, Sha256};

use crate::{Environment, Error, read_pem};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tls {
    /// Trusted in place of the system's authorities.
    pub cacert: Option<PathBuf>,
    pub insecure: bool,
    /// A client certificate; the file holds the key too if there is no `key`.
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl Tls {
    /// Differs when a setting does, or the contents of a file that one names.
    pub fn fingerprint(&self) -> String {
        let files = [&self.cacert, &self.cert, &self.key].map(|path| read_pem(path.as_ref()?).ok());
        hex::encode(Sha256::digest(format!("{self:?} {files:?}")))
    }
}

/// The usual proxy variables, taken from the [`Environment`] since reqwest would read the process's.
pub(super) struct Proxies {
    http: Option<String>,
    https: Option<String>,
    except: String,
}

impl Proxies {
    pub fn of(environment: &Environment) -> Self {
        let var = |name: &str| environment.var(name).or_else(|| environment.var(&name.to_uppercase()));
        let proxy = |name| var(name).or_else(|| var("all_proxy")).map(str::to_owned);
        let except = format!("localhost,127.0.0.0/8,::1,{}", var("no_proxy").unwrap_or_default());
        Self { http: proxy("http_proxy"), https: proxy("https_proxy"), except }
    }
}

pub(super) fn build(tls: &Tls, proxies: &Proxies, idle_connections: usize) -> Result<reqwest::Client, Error> {
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("quarterdeck/", env!("CARGO_PKG_VERSION")))
        .default_headers(HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]))
        .connect_timeout(Duration::from_secs(10))
        .timeout(Duration::from_secs(30))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .pool_max_idle_per_host(idle_connections)
        .tls_danger_accept_invalid_certs(tls.insecure)
        .no_proxy();

    let named = [proxies.http.as_deref().map(Proxy::http), proxies.https.as_deref().map(Proxy::https)];
    for proxy in named.into_iter().flatten() {
        let proxy = proxy.map_err(|_| {
            Error::config("A proxy variable is not an address.", "Mend or unset HTTPS_PROXY and HTTP_PROXY.")
        })?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&proxies.except)));
    }

    if let Some(path) = tls.cacert.as_deref().filter(|_| !tls.insecure) {
        let authorities = Certificate::from_pem_bundle(&read("cacert", path)?).unwrap_or_default();
        if authorities.is_empty() {
            return Err(unusable("cacert", path, "holds no PEM certificate"));
        }
        builder = builder.tls_certs_only(authorities);
    }
    if let Some(path) = &tls.cert {
        let key = tls.key.as_deref().map(|path| read("key", path)).transpose()?.unwrap_or_default();
        let identity = Identity::from_pem(&[read("cert", path)?, key].join(&b'\n'))
            .map_err(|_| unusable("cert", path, "is not a PEM certificate with an unencrypted `key`"))?;
        builder = builder.identity(identity);
    }

    builder.build().map_err(|cause| {
        let why = std::error::Error::source(&cause).map_or_else(|| cause.to_string(), ToString::to_string);
        Error::config(
            format!("TLS could not be set up: {why}."),
            "Check that `cert` and `key` belong together, and that `cacert` or the system has CA certificates.",
        )
    })
}

fn read(key: &str, path: &Path) -> Result<Vec<u8>, Error> {
    read_pem(path).map_err(|cause| unusable(key, path, &format!("cannot be read: {cause}")))
}

fn unusable(key: &str, path: &Path, problem: &str) -> Error {
    Error::config(
        format!("`{key}` names {}, which {problem}.", path.display()),
        format!("Point `{key}` at a PEM file that Quarterdeck's user can read."),
    )
}
