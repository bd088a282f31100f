//! The keys that sign a request.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use url::Position;
use uuid::Uuid;

use crate::Error;
use crate::ack::acs3::{self, Message};
use crate::ack::fault::{Cause, Fault};
use crate::redact::Redactor;
use crate::transport::{Dialect, Reply};

#[derive(Clone)]
pub struct Keys {
    pub id: String,
    secret: SecretString,
    /// With a temporary key, from STS.
    token: Option<SecretString>,
}

impl Keys {
    /// None of them has white space, so any around one came with pasting it.
    pub fn new(id: &str, secret: &str, token: Option<&str>) -> Result<Self, Error> {
        let parts =
            [("access key id", Some(id)), ("access key secret", Some(secret)), ("security token", token)];
        let usable = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
        if let Some((name, _)) = parts.iter().find(|(_, text)| text.is_some_and(|text| !usable(text.trim())))
        {
            let message = format!("The {name} is empty, or holds a space or a character that is not ASCII.");
            return Err(Error::config(message, "Copy it again, with nothing around it."));
        }
        Ok(Self {
            id: id.trim().to_owned(),
            secret: secret.trim().into(),
            token: token.map(|it| it.trim().into()),
        })
    }

    pub fn fingerprint(&self) -> String {
        let token = self.token.as_ref().map_or("", ExposeSecret::expose_secret);
        acs3::hash([&self.id, self.secret.expose_secret(), token].join(" ").as_bytes())
    }

    pub fn tell(&self, redactor: &Redactor) {
        for secret in self.token.iter().chain([&self.secret]).map(ExposeSecret::expose_secret) {
            redactor.remember_credential(secret);
            // An echo of the request may have it escaped.
            redactor.remember_credential(&acs3::encode(secret));
        }
    }
}

impl Dialect for Keys {
    fn sign(&self, request: &mut reqwest::Request) -> Result<(), Error> {
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default().to_vec();
        let (method, url) = (request.method().clone(), request.url().clone());
        let mut added = vec![
            ("host", url[Position::BeforeHost..Position::AfterPort].to_owned()),
            ("x-acs-date", Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()),
            ("x-acs-signature-nonce", Uuid::new_v4().simple().to_string()),
            ("x-acs-content-sha256", acs3::hash(&body)),
        ];
        if let Some(token) = &self.token {
            added.push(("x-acs-security-token", token.expose_secret().to_owned()));
            added.push(("x-acs-accesskey-id", self.id.clone()));
        }
        let headers = request.headers_mut();
        for (name, value) in added {
            headers.insert(name, private(&value)?);
        }
        // As Alibaba's own clients do.
        if method != Method::GET {
            headers.insert(CONTENT_LENGTH, body.len().into());
        }

        let all = headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let signed: Vec<_> = all
            .filter(|(name, _)| matches!(*name, "host" | "content-type") || name.starts_with("x-acs-"))
            .collect();
        let (path, query) = (url.path(), url.query().unwrap_or_default());
        let message = Message { method: method.as_str(), path, query, headers: &signed, body: &body };
        let authorization = acs3::authorization(&self.id, self.secret.expose_secret(), &message);
        headers.insert(AUTHORIZATION, private(&authorization)?);
        Ok(())
    }

    /// It comes as a 400.
    fn is_throttled(&self, reply: &Reply) -> bool {
        Fault::of(reply).cause() == Cause::Throttling
    }

    fn retry_after(&self, reply: &Reply) -> Option<Duration> {
        reply.header("x-acs-retry-after")?.trim().parse().ok().map(Duration::from_millis)
    }
}

fn private(text: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| Error::config("The credential cannot stand in a header.", "Copy it again."))?;
    value.set_sensitive(true);
    Ok(value)
}
