//! What happens around every request: an id, a line in the log, and the security headers.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;
use std::time::Instant;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use quarterdeck_store::{Entry, new_id};
use tracing::Instrument;

use crate::App;
use crate::guard::WALL;

static POLICY: LazyLock<Option<HeaderValue>> = LazyLock::new(|| policy("").try_into().ok());

tokio::task_local! {
    static REQUEST_ID: String;
}

/// `inline` is empty, or hashes that each follow a space.
pub(crate) fn policy(inline: &str) -> String {
    format!(
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'{inline}; style-src 'self'{inline}; \
         img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )
}

pub(crate) fn request_id() -> String {
    REQUEST_ID.try_with(String::clone).unwrap_or_default()
}

/// Where a request came from, whoever made it.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub address: String,
}

impl Visitor {
    pub fn entry(&self, actor: &str) -> Entry {
        let (address, request_id) = (Some(self.address.clone()), Some(request_id()));
        Entry { actor: actor.to_owned(), address, request_id, ..Entry::default() }
    }
}

pub(crate) async fn surround(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let address = app.site.behind_proxy.then(|| forwarded_for(&request)).flatten().unwrap_or(peer.ip());
    request.extensions_mut().insert(Visitor { address: address.to_canonical().to_string() });
    let (id, began) = (new_id("req"), Instant::now());
    // The query is left out: people paste all sorts of things into a search box.
    let span = tracing::info_span!("request", request_id = id, method = %request.method(), path = request.uri().path());
    let is_wall = request.uri().path().starts_with(WALL);
    let mut response = REQUEST_ID.scope(id.clone(), next.run(request)).instrument(span.clone()).await;
    let (status, millis) = (response.status().as_u16(), began.elapsed().as_millis() as u64);
    // Every screen asks every few seconds, for ever.
    span.in_scope(|| match is_wall && status == 200 {
        true => tracing::debug!(target: "quarterdeck_api::access", status, millis, %address, "answered"),
        false => tracing::info!(target: "quarterdeck_api::access", status, millis, %address, "answered"),
    });

    let headers = response.headers_mut();
    headers.extend(HeaderValue::try_from(id).map(|id| (header::HeaderName::from_static("x-request-id"), id)));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    if let Some(policy) = &*POLICY {
        headers.entry(header::CONTENT_SECURITY_POLICY).or_insert_with(|| policy.clone());
    }
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    if app.site.is_secure() {
        // Over plain http, browsers ignore this one and log an error about it on every page.
        headers.insert("cross-origin-opener-policy", HeaderValue::from_static("same-origin"));
        headers.insert(header::STRICT_TRANSPORT_SECURITY, HeaderValue::from_static("max-age=31536000"));
    }
    response
}

/// The last entry, which is the one that our own proxy wrote.
fn forwarded_for(request: &Request) -> Option<IpAddr> {
    let last = request.headers().get_all("x-forwarded-for").iter().next_back()?;
    last.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
}
