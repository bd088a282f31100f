//! One webhook, and one try at sending to it.

use std::error::Error as _;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use quarterdeck_core::api::{Alert, AlertKind, Webhook, WebhookFormat};
use quarterdeck_store::now;
use reqwest::header::CONTENT_TYPE;
use url::Url;

use super::slack;
use crate::http_client;

const PATIENCE: Duration = Duration::from_secs(10);
/// In bytes, as <https://www.standardwebhooks.com> asks.
const LEAST_KEY: usize = 24;

/// It has no `Debug`: a Slack address is a secret.
#[derive(Clone)]
pub struct Hook {
    pub name: String,
    /// `None` means all, in both.
    pub connections: Option<Vec<String>>,
    pub kinds: Option<Vec<AlertKind>>,
    format: WebhookFormat,
    url: Url,
    key: Option<hmac::Key>,
    http: reqwest::Client,
}

impl Hook {
    /// `secret` is base64, with or without `whsec_` before it. An error quotes neither it nor the address.
    pub fn new(name: &str, url: Url, format: WebhookFormat, secret: Option<&str>) -> Result<Self, String> {
        let key = |secret: &str| {
            let bytes =
                STANDARD.decode(secret.trim_start_matches("whsec_")).ok().filter(|it| it.len() >= LEAST_KEY);
            let problem = || {
                format!(
                    "`secret` must be {LEAST_KEY} or more bytes in base64, as `openssl rand -base64 32` gives"
                )
            };
            bytes.map(|bytes| hmac::Key::new(hmac::HMAC_SHA256, &bytes)).ok_or_else(problem)
        };
        Ok(Self {
            name: name.to_owned(),
            connections: None,
            kinds: None,
            format,
            key: secret.map(key).transpose()?,
            http: http_client(url.scheme() == "http", PATIENCE).map_err(|error| error.to_string())?,
            url,
        })
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub(super) fn wants(&self, kind: AlertKind) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    pub(super) fn show(&self, waiting: i64) -> Webhook {
        let (name, connections, kinds) = (self.name.clone(), self.connections.clone(), self.kinds.clone());
        Webhook { name, format: self.format, host: self.host().to_owned(), connections, kinds, waiting }
    }

    /// The reply's body is never read, and an error has no part of the address.
    pub(super) async fn send(&self, alert: &Alert) -> Result<(), String> {
        let body = match self.format {
            WebhookFormat::Json => serde_json::to_string(alert).map_err(|error| error.to_string())?,
            WebhookFormat::Slack => slack::message(alert).to_string(),
        };
        let mut request = self.http.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        if let Some(key) = &self.key {
            let seconds = now().millis() / 1000;
            let signature = hmac::sign(key, format!("{}.{seconds}.{body}", alert.id).as_bytes());
            request = request
                .header("webhook-id", &alert.id)
                .header("webhook-timestamp", seconds)
                .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
        }
        match request.body(body).send().await.map_err(reqwest::Error::without_url) {
            Ok(reply) if reply.status().is_success() => Ok(()),
            Ok(reply) => Err(format!("It answered {}.", reply.status())),
            Err(error) if error.is_timeout() => {
                Err(format!("It did not answer within {} seconds.", PATIENCE.as_secs()))
            }
            Err(error) => {
                let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
                Err(format!("It could not be reached: {}.", cause.unwrap_or(&error)))
            }
        }
    }
}
