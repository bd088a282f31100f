//! The one way to the server.

use std::time::Duration;

pub use gloo_net::http::Method;
use gloo_net::http::{RequestBuilder, Response};
use quarterdeck_core::api::Problem;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use web_sys::AbortSignal;

use crate::session;

pub const ROOT: &str = "/api/v1";
const READ_PATIENCE: Duration = Duration::from_secs(30);
/// A write may wait on a slow provider.
const WRITE_PATIENCE: Duration = Duration::from_secs(180);

/// A failure is large, and rare.
pub type Outcome<T> = Result<T, Box<Problem>>;

#[derive(Clone)]
pub struct Request {
    method: Method,
    path: String,
    body: Value,
    patience: Duration,
    bearer: Option<String>,
}

/// A successful answer.
#[derive(Clone, PartialEq)]
pub struct Reply {
    pub text: String,
    /// The name that the server gives to a download.
    pub file_name: Option<String>,
}

impl Request {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        let patience = if method == Method::GET { READ_PATIENCE } else { WRITE_PATIENCE };
        Self { method, path: path.into(), body: json!({}), patience, bearer: None }
    }

    pub fn post(path: impl Into<String>) -> Self {
        Self::new(Method::POST, path)
    }

    pub fn body(self, body: &impl Serialize) -> Self {
        Self { body: json!(body), ..self }
    }

    pub fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// A credential in place of the cookies'.
    pub fn bearer(self, secret: Option<&str>) -> Self {
        Self { bearer: secret.map(|secret| format!("Bearer {secret}")), ..self }
    }

    /// For the console, where a 401 ends the session.
    pub async fn send(self) -> Outcome<Reply> {
        match self.exchange().await {
            // Under /session a 401 is the answer to a wrong password or a used link.
            Err(problem) if problem.status == 401 && !self.path.starts_with("/session") => {
                session::end();
                let detail = "Your session had ended, so nothing was done. Try again.".to_owned();
                Err(Box::new(Problem { status: 401, detail, ..Problem::default() }))
            }
            outcome => outcome,
        }
    }

    pub async fn exchange(&self) -> Outcome<Reply> {
        let response = self.fetch().await.map_err(|_| unreachable())?;
        let text = response.text().await.map_err(|_| unreachable())?;
        if !response.ok() {
            return Err(refusal(response.status(), &text));
        }
        let file_name = response.headers().get("content-disposition").as_deref().and_then(file_name);
        Ok(Reply { text, file_name })
    }

    async fn fetch(&self) -> Result<Response, gloo_net::Error> {
        let reading = self.method == Method::GET;
        let timeout = AbortSignal::timeout_with_u32(self.patience.as_millis() as u32);
        let mut builder = RequestBuilder::new(&format!("{ROOT}{}", self.path))
            .method(self.method.clone())
            .abort_signal(Some(&timeout));
        if let Some(bearer) = &self.bearer {
            builder = builder.header("authorization", bearer);
        }
        let request = if reading {
            builder.build()
        } else {
            builder.header("content-type", "application/json").body(self.body.to_string())
        };
        request?.send().await
    }
}

impl Reply {
    /// Goes through `Value` so that the download holds one JSON parser, not one for each type.
    pub fn json<T: DeserializeOwned>(&self) -> Outcome<T> {
        let value = if self.text.is_empty() { Ok(Value::Null) } else { self.text.parse() };
        value.and_then(T::deserialize).map_err(unreadable)
    }
}

fn problem(detail: String, remedy: &str) -> Box<Problem> {
    Box::new(Problem { detail, remedy: Some(remedy.to_owned()), ..Problem::default() })
}

fn unreachable() -> Box<Problem> {
    problem("The server did not answer.".to_owned(), "Check your connection, then try again.")
}

fn unreadable(error: serde_json::Error) -> Box<Problem> {
    problem(
        format!("The server's answer could not be read: {error}."),
        "The server may have been upgraded. Reload the page.",
    )
}

fn refusal(status: u16, text: &str) -> Box<Problem> {
    let told = text.parse::<Value>().and_then(serde_json::from_value::<Problem>).ok();
    // What is not a problem document comes from a proxy in front of the server.
    let mut problem = told.filter(|told| !told.detail.is_empty()).map_or_else(
        || problem(format!("The server answered with status {status}."), "Try again in a moment."),
        Box::new,
    );
    problem.status = status;
    problem
}

fn file_name(disposition: &str) -> Option<String> {
    let name = disposition.split(';').find_map(|part| part.trim().strip_prefix("filename="))?;
    Some(name.trim_matches('"').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxys_error_page_becomes_a_problem() {
        for text in ["<h1>Bad gateway</h1>", "{}", ""] {
            let problem = refusal(502, text);
            assert_eq!(
                (problem.status, problem.detail.as_str()),
                (502, "The server answered with status 502.")
            );
        }
        assert_eq!(refusal(409, r#"{"detail": "Taken.", "code": "conflict"}"#).code, "conflict");
    }

    #[test]
    fn finds_the_name_of_a_download() {
        assert_eq!(file_name("attachment; filename=\"web.yaml\"").as_deref(), Some("web.yaml"));
        assert_eq!(file_name("attachment"), None);
    }
}
