//! Where and as whom to log in, and the request that does it.

use reqwest::Method;
use reqwest::header::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use crate::Error;
use crate::transport::{Request, Tls, join};

pub(crate) struct Access {
    /// With or without `/v3`.
    pub auth_url: Url,
    pub credential: Credential,
    pub tls: Tls,
}

pub(crate) enum Credential {
    Password { user: Reference, password: SecretString, project: Reference },
    Application { which: Reference, secret: SecretString },
}

/// A user, project, domain or application credential.
pub(crate) enum Reference {
    Id(String),
    /// A domain's name, which is unique.
    Name(String),
    InDomain(String, Box<Reference>),
    OfUser(String, Box<Reference>),
}

impl Reference {
    fn json(&self) -> Value {
        match self {
            Self::Id(id) => json!({"id": id}),
            Self::Name(name) => json!({"name": name}),
            Self::InDomain(name, domain) => json!({"name": name, "domain": domain.json()}),
            Self::OfUser(name, user) => json!({"name": name, "user": user.json()}),
        }
    }
}

impl Access {
    /// Differs whenever Keystone might answer differently.
    pub fn fingerprint(&self) -> String {
        hex::encode(Sha256::digest(format!("{} {}", self.auth_url, self.body())))
    }

    pub(super) fn secret(&self) -> &str {
        let (Credential::Password { password: secret, .. } | Credential::Application { secret, .. }) =
            &self.credential;
        secret.expose_secret()
    }

    pub(super) fn request(&self) -> Result<Request, Error> {
        let versioned = self.auth_url.path().trim_end_matches('/').ends_with("/v3");
        let path: &[&str] = if versioned { &["auth", "tokens"] } else { &["v3", "auth", "tokens"] };
        Ok(Request {
            service: "Keystone",
            method: Method::POST,
            url: join(&self.auth_url, path)?,
            headers: HeaderMap::new(),
            body: Some(self.body()),
        })
    }

    fn body(&self) -> Value {
        match &self.credential {
            Credential::Password { user, project, .. } => {
                let mut user = user.json();
                user["password"] = self.secret().into();
                let identity = json!({"methods": ["password"], "password": {"user": user}});
                json!({"auth": {"identity": identity, "scope": {"project": project.json()}}})
            }
            // It carries its own project, and Keystone refuses it with a scope.
            Credential::Application { which, .. } => {
                let mut which = which.json();
                which["secret"] = self.secret().into();
                let identity =
                    json!({"methods": ["application_credential"], "application_credential": which});
                json!({"auth": {"identity": identity}})
            }
        }
    }
}
