//! OAuth 2 client credentials, at the organization's own realm.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::calls::LOG_IN;
use super::fault::words;
use crate::transport::{FORM, Grant, NEXT_TRY, Reply, Request, Scheme, Tls};
use crate::{Error, ErrorKind};

/// In seconds, for a reply that does not say. A token that ends sooner costs one 401.
const USUAL_LIFETIME: u64 = 300;

pub struct Access {
    pub auth_url: Url,
    pub organization: String,
    pub token_id: String,
    pub token_secret: SecretString,
    pub tls: Tls,
}

pub struct Token {
    pub organization: String,
    /// An API token's role is not shown, so another API token counts as another scope.
    pub scope: String,
}

impl Scheme for Access {
    type Token = Token;
    const HEADER: &'static str = "authorization";
    const PREFIX: &'static str = "Bearer ";

    fn secret(&self) -> &str {
        self.token_secret.expose_secret()
    }

    fn fingerprint(&self) -> String {
        digest(&json!([self.auth_url.as_str(), self.organization, self.token_id, self.secret()]))
    }

    fn tls(&self) -> &Tls {
        &self.tls
    }

    fn request(&self) -> Result<Request, Error> {
        let form = json!({"grant_type": "client_credentials", "client_id": self.token_id, "client_secret": self.secret()});
        Ok(Request {
            service: "Cloudfleet",
            method: LOG_IN.method,
            url: LOG_IN.url(&self.auth_url, &[&self.organization])?,
            headers: HeaderMap::from_iter([(CONTENT_TYPE, FORM)]),
            body: Some(form),
        })
    }

    fn refusal(&self, reply: &Reply) -> Option<Error> {
        let check = match (reply.status.as_u16(), reply.json()["error"].is_string()) {
            (401, _) | (400 | 403, true) => {
                "Check `token_id` and `token_secret`, and that the token has not been revoked or regenerated."
            }
            (404, true) => "Check `organization_id`, and that `auth_url` has no `/realms`.",
            _ => return None,
        };
        let message = format!("The login was refused. {}", reply.error(words(reply).as_deref()).message);
        Some(Error::new(ErrorKind::Credential, message, format!("{check} {NEXT_TRY}")))
    }

    fn grant(&self, reply: &Reply) -> Result<Grant<Token>, Error> {
        if !reply.status.is_success() {
            return Err(reply.error(words(reply).as_deref()));
        }
        let body = reply.json();
        let secret = body["access_token"].as_str().filter(|token| !token.is_empty()).ok_or_else(|| {
            Error::config("The reply holds no token.", "Check that `auth_url` is Cloudfleet's login address.")
        })?;
        let seconds = body["expires_in"].as_u64().filter(|seconds| *seconds > 0).unwrap_or(USUAL_LIFETIME);
        let scope = digest(&json!([self.organization, self.token_id]));
        Ok(Grant {
            token: Token { organization: self.organization.clone(), scope: scope.clone() },
            secret: secret.to_owned(),
            lifetime: Duration::from_secs(seconds.min(24 * 3600)),
            scope,
        })
    }
}

fn digest(parts: &Value) -> String {
    hex::encode(Sha256::digest(parts.to_string()))
}
