//! Calls to one API server, through kube's client. Replies are taken raw: its typed calls would log an error's body.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use quarterdeck_core::document::text;
use quarterdeck_core::pixie::Ground;
use quarterdeck_core::resource::Reading;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use super::Entry;
use super::entry::unusable;
use super::fault::{error_of, no_reply, nonsense, unreachable};
use crate::redact::Redactor;
use crate::transport::{
    Budget, MAX_REPLY_MIB, Reply, Weight, join, metered, renew_at, require_parsable, require_permit,
};
use crate::{Error, ErrorKind, SendError, Settings};

const SERVICE: &str = "Kubernetes";
const PATIENCE: Duration = Duration::from_secs(15);
/// A certificate may claim to last for ever.
const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
const PAGE: &str = "250";
const MAX_PAGES: usize = 100;

/// One credential at one API server. Each has a request budget of its own.
pub(crate) struct ApiServer {
    connection: String,
    client: kube::Client,
    url: Url,
    budget: Budget,
    redactor: Redactor,
    namespace: Option<String>,
    ends: Option<Instant>,
    renew_at: Option<Instant>,
    refused: AtomicBool,
    /// As it was last seen.
    ground: Mutex<Option<Ground>>,
}

pub(crate) struct Api {
    server: Arc<ApiServer>,
    authorization: Option<HeaderValue>,
}

pub(super) struct Call<'a> {
    pub method: Method,
    pub path: &'a [&'a str],
    pub query: &'a [(&'a str, &'a str)],
    /// A merge patch, if the method is PATCH.
    pub body: Option<&'a Value>,
}

impl ApiServer {
    /// Calls nothing yet.
    pub fn new(entry: Entry, settings: &Settings) -> Result<Self, Error> {
        let (url, redactor) = (entry.server()?, Redactor::default());
        entry.secrets().for_each(|secret| redactor.remember_credential(&secret));
        let config = entry.config(settings.allow_http)?;
        let client = kube::Client::try_from(config).map_err(|cause| unusable(&cause.to_string()))?;
        let (ends, now) = (entry.expires.or(entry.ends()), Instant::now());
        let left = ends.map(|end| end.duration_since(SystemTime::now()).unwrap_or_default().min(YEAR));
        Ok(Self {
            ends: left.map(|left| now + left),
            renew_at: left.map(|left| renew_at(now + left, left)),
            connection: settings.name.clone(),
            client,
            url,
            budget: Budget::new(settings.requests_per_second),
            redactor,
            namespace: entry.namespace,
            refused: AtomicBool::new(false),
            ground: Mutex::default(),
        })
    }

    /// Whether its credential has been refused, or has run out.
    pub fn is_spent(&self) -> bool {
        self.refused.load(Ordering::Relaxed) || self.ends.is_some_and(|end| end <= Instant::now())
    }

    /// Whether it is time for another.
    pub fn is_due(&self) -> bool {
        self.is_spent() || self.renew_at.is_some_and(|at| at <= Instant::now())
    }
}

impl Api {
    pub fn new(server: Arc<ApiServer>, authorization: Option<HeaderValue>) -> Self {
        Self { server, authorization }
    }

    pub fn redactor(&self) -> &Redactor {
        &self.server.redactor
    }

    pub(super) fn own_namespace(&self) -> Option<&str> {
        self.server.namespace.as_deref()
    }

    pub(super) fn last_ground(&self) -> MutexGuard<'_, Option<Ground>> {
        self.server.ground.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The JSON of a successful reply.
    pub async fn get(&self, path: &[&str]) -> Result<Value, Error> {
        let reply = self.read(path, &[]).await?;
        if reply.status.is_success() { Ok(reply.json()) } else { Err(error_of(&reply)) }
    }

    /// Every item of one snapshot, each through `keep`; or an error. Only the first page's 404 is `NotFound`.
    pub(super) async fn list<T: Kept>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        mut keep: impl FnMut(Value) -> T,
    ) -> Result<Vec<T>, Error> {
        let (mut all, mut next, mut weight) = (Vec::new(), String::new(), Weight::default());
        for _ in 0..MAX_PAGES {
            let reply = self.read(path, &[query, &[("limit", PAGE), ("continue", &next)]].concat()).await?;
            match reply.status {
                StatusCode::NOT_FOUND => {
                    let kind = if next.is_empty() { ErrorKind::NotFound } else { ErrorKind::Provider };
                    return Err(Error { kind, ..error_of(&reply) });
                }
                status if !status.is_success() => return Err(error_of(&reply)),
                _ => {}
            }
            let mut page = reply.json();
            let is_list = page["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
            let items = page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take);
            let is_named =
                |item: &Value| ["name", "uid"].iter().all(|key| text(&item["metadata"][key]).is_some());
            let items = items
                .filter(|items| is_list && items.iter().all(is_named))
                .ok_or_else(|| nonsense("list"))?;
            let kept = Vec::from_iter(items.into_iter().map(&mut keep));
            weight.add("Kubernetes' list", kept.iter().map(T::json))?;
            all.extend(kept);
            match text(&page["metadata"]["continue"]) {
                Some(token) => next = token,
                None => return Ok(all),
            }
        }
        Err(Error::provider(format!("Kubernetes' list has more than {MAX_PAGES} pages of {PAGE}.")))
    }

    /// Returns the reply, whatever its status.
    pub(super) async fn read(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Reply, Error> {
        self.ask(&Call { method: Method::GET, path, query, body: None }).await
    }

    /// A call that changes nothing. The server may have closed an idle connection just then, so that is tried once more.
    pub(super) async fn ask(&self, call: &Call<'_>) -> Result<Reply, Error> {
        let began = Instant::now();
        match self.send(call).await {
            Err(SendError::Unknown(_)) if began.elapsed() < Duration::from_secs(1) => self.send(call).await,
            other => other,
        }
        .map_err(SendError::into_error)
    }

    /// Sends once, and returns the reply, whatever its status.
    pub(super) async fn send(&self, call: &Call<'_>) -> Result<Reply, SendError> {
        let (server, request) = (&self.server, self.request(call).map_err(SendError::Refused)?);
        server.budget.spend(SERVICE).await.map_err(SendError::NotNow)?;
        if call.method != Method::GET {
            require_permit()?;
        }
        let exchange = async {
            let response =
                server.client.send(request).await.map_err(|cause| no_reply(&server.url, &cause))?;
            let (head, body) = response.into_parts();
            let body = Limited::new(body, MAX_REPLY_MIB << 20).collect().await.map_err(|_| {
                SendError::Unknown(Error::provider(format!(
                    "Kubernetes' reply broke off, or is larger than {MAX_REPLY_MIB} MiB."
                )))
            })?;
            let body = body.to_bytes();
            require_parsable(SERVICE, &body).map_err(SendError::Unknown)?;
            Ok(Reply::new(SERVICE, head.status, head.headers, body.into()))
        };
        let late = |_| Err(SendError::Unknown(unreachable(&server.url, "it did not answer in time")));
        let in_time = async { tokio::time::timeout(PATIENCE, exchange).await.unwrap_or_else(late) };
        let outcome = metered(&server.connection, SERVICE, in_time).await;
        let is_refused = match &outcome {
            Ok(reply) => reply.status == StatusCode::UNAUTHORIZED,
            Err(failure) => failure.clone().into_error().kind == ErrorKind::Credential,
        };
        // A provider's own token is renewed by its login.
        server.refused.fetch_or(is_refused && self.authorization.is_none(), Ordering::Relaxed);
        if let Some(reply) = outcome.as_ref().ok().filter(|reply| reply.is_throttled()) {
            server.budget.hold(reply.retry_after());
        }
        outcome
    }

    fn request(
        &self,
        Call { method, path, query, body }: &Call<'_>,
    ) -> Result<http::Request<kube::client::Body>, Error> {
        // kube puts the server's address and its path before this one.
        let mut url = self.server.url.clone();
        url.set_path("");
        let mut url = join(&url, path)?;
        for (name, value) in query.iter().filter(|(_, value)| !value.is_empty()) {
            url.query_pairs_mut().append_pair(name, value);
        }
        let mut request = http::Request::builder()
            .method(method)
            .uri(&url[url::Position::BeforePath..])
            .header(USER_AGENT, concat!("quarterdeck/", env!("CARGO_PKG_VERSION")))
            .header(ACCEPT, "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        if body.is_some() {
            let kind =
                if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
            request = request.header(CONTENT_TYPE, kind);
        }
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        request.body(body.into()).map_err(|_| Error::unknown_step(method.as_str()))
    }
}

/// What a list keeps of an item.
pub(super) trait Kept {
    /// The part of it that takes memory.
    fn json(&self) -> &Value;
}

impl Kept for Value {
    fn json(&self) -> &Value {
        self
    }
}

impl Kept for Reading {
    fn json(&self) -> &Value {
        &self.document
    }
}

impl Kept for bool {
    fn json(&self) -> &Value {
        &Value::Null
    }
}
