//! Requests and replies as plain values. Both hold secrets, so neither has `Debug`.

use std::time::{Duration, SystemTime};

use quarterdeck_core::text::plain;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::error::LOOK_AGAIN;
use crate::{Error, ErrorKind, SendError};

#[derive(Clone)]
pub(crate) struct Request {
    /// What errors call the other side.
    pub service: &'static str,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Sent as JSON, unless `headers` say that it is a [`FORM`].
    pub body: Option<Value>,
}

/// The content type of a form.
pub(crate) const FORM: HeaderValue = HeaderValue::from_static("application/x-www-form-urlencoded");

pub(super) fn form_encoded(fields: &Value) -> String {
    let pairs = fields.as_object().into_iter().flatten().map(|(name, value)| (name, plain(value)));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

pub(crate) struct Reply {
    pub service: &'static str,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Whether it asks us to slow down in the provider's own way.
    pub(super) throttled: bool,
}

impl Reply {
    pub fn new(service: &'static str, status: StatusCode, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { service, status, headers, body, throttled: false }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn is_throttled(&self) -> bool {
        self.throttled || self.status == StatusCode::TOO_MANY_REQUESTS
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let date = |name| httpdate::parse_http_date(self.header(name)?).ok();
        match self.header("retry-after")?.trim().parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now)).ok(),
        }
    }

    /// This reply as a failure. `words` are the provider's own, if the body has its error format.
    pub fn error(&self, words: Option<&str>) -> Error {
        const CHECK_ADDRESS: &str = "Check the address. A proxy or a login page may be in the way.";
        let (kind, remedy) = match (self.status.as_u16(), words) {
            _ if self.is_throttled() => {
                (ErrorKind::Throttled, "If it happens often, lower `requests_per_second`.")
            }
            (300..400, _) => (ErrorKind::Config, "Redirects are not followed. Name the final address."),
            (401, _) => (ErrorKind::Credential, "Check that the credential is still valid."),
            (403, _) => (ErrorKind::Forbidden, "Ask the cloud's operator for the role or the quota."),
            (404, Some(_)) => (ErrorKind::NotFound, LOOK_AGAIN),
            (404 | 405 | 407, None) => (ErrorKind::Provider, CHECK_ADDRESS),
            (400..500, _) => (ErrorKind::Invalid, "Mend what the provider objects to, and try again."),
            _ => (ErrorKind::Provider, "If this lasts, give the cloud's operator the request id."),
        };
        let (service, status) = (self.service, self.status.as_u16());
        let words = words.or(self.status.canonical_reason()).unwrap_or("no reason given");
        Error::new(kind, format!("{service} answered {status}: {words}"), remedy)
    }

    /// What this reply, which is not a success, means for the write that it answers.
    pub fn refusal(&self, error: Error) -> SendError {
        if self.is_throttled() && !self.status.is_server_error() {
            SendError::NotNow(error)
        } else if self.status.is_client_error() || self.status.is_redirection() {
            SendError::Refused(error)
        } else {
            SendError::Unknown(error)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_by_the_providers_clock() {
        for (header, seconds) in [("7", Some(7)), ("Sat, 01 Jan 2000 00:00:09 GMT", Some(9)), ("soon", None)]
        {
            let mut headers = HeaderMap::new();
            headers.insert("date", "Sat, 01 Jan 2000 00:00:00 GMT".parse().unwrap());
            headers.insert("retry-after", header.parse().unwrap());
            let reply = Reply {
                service: "",
                status: StatusCode::TOO_MANY_REQUESTS,
                headers,
                body: vec![],
                throttled: false,
            };
            assert_eq!(reply.retry_after(), seconds.map(Duration::from_secs));
        }
    }
}
