//! The far end of a webhook.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use quarterdeck_core::api::WebhookFormat;
use quarterdeck_engine::Hook;
use serde_json::Value;

use crate::until;

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    inbox: Arc<Mutex<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    is_down: bool,
    /// With whether each was accepted.
    tries: Vec<(HeaderMap, String, bool)>,
}

impl Receiver {
    pub const SECRET: &str = "whsec_YSB3ZWJob29rJ3Mgc2VjcmV0IGZvciB0ZXN0cyBvbmx5";

    pub async fn start() -> Self {
        let inbox = Arc::<Mutex<Inbox>>::default();
        let own = inbox.clone();
        let take = async move |headers: HeaderMap, body: String| {
            let mut inbox = own.lock().unwrap();
            let accepted = !inbox.is_down;
            inbox.tries.push((headers, body, accepted));
            if accepted { StatusCode::NO_CONTENT } else { StatusCode::SERVICE_UNAVAILABLE }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/a-secret-path", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(take)).into_future());
        Self { url, inbox }
    }

    pub fn hook(&self, name: &str, format: WebhookFormat) -> Hook {
        let secret = (format == WebhookFormat::Json).then_some(Self::SECRET);
        Hook::new(name, self.url.parse().unwrap(), format, secret).unwrap()
    }

    pub fn set_down(&self, is_down: bool) {
        self.inbox.lock().unwrap().is_down = is_down;
    }

    pub fn tries(&self) -> Vec<(HeaderMap, String, bool)> {
        self.inbox.lock().unwrap().tries.clone()
    }

    /// The bodies that it accepted.
    pub fn messages(&self) -> Vec<Value> {
        self.tries().iter().filter(|it| it.2).map(|it| serde_json::from_str(&it.1).unwrap()).collect()
    }

    /// Waits for `count` of them.
    pub async fn hear(&self, count: usize) -> Vec<Value> {
        until(async || self.messages(), |messages| messages.len() >= count).await
    }
}
