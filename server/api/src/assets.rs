//! Serves the console's files from memory.

use axum::extract::State;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG,
    IF_NONE_MATCH, VARY,
};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use crate::request::policy;
use crate::{ApiError, App};

pub(crate) const WALL_PAGE: &str = "/assets/wall.html";
/// A browser that starts while the server is away must still get the wall's page, which waits for the server and
/// replaces itself when there is a newer one (see `public/wall.js`).
const KEEP: &str = "private, max-age=31536000";

pub struct Asset {
    pub path: &'static str,
    pub content_type: &'static str,
    pub body: &'static [u8],
    pub brotli: Option<&'static [u8]>,
    pub gzip: Option<&'static [u8]>,
    pub etag: &'static str,
    /// The hashes of a page's own scripts and styles, as a content security policy lists them.
    pub inline: &'static str,
}

/// Any path that is not a file or the API's is one of the console's pages.
pub(crate) async fn serve_asset(
    State(app): State<App>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let is_page = !["/assets/", "/api/"].iter().any(|prefix| uri.path().starts_with(prefix));
    let path = match uri.path().trim_end_matches('/') {
        "/wall" => WALL_PAGE,
        _ if is_page => "/index.html",
        _ => uri.path(),
    };
    let Some(asset) = app.site.asset(path).filter(|_| method == Method::GET || method == Method::HEAD) else {
        return ApiError::not_found("route").into_response();
    };

    let lists = |name, wanted: &str| {
        let values = headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        values.split(',').any(|value| value.trim().trim_start_matches("W/") == wanted)
    };
    let keeping = if path == WALL_PAGE { KEEP } else { "no-cache" };
    let caching = [
        (ETAG, asset.etag.to_owned()),
        (CACHE_CONTROL, keeping.to_owned()),
        (VARY, "accept-encoding".to_owned()),
        (CONTENT_SECURITY_POLICY, policy(asset.inline)),
    ];
    if lists(IF_NONE_MATCH, asset.etag) {
        return (StatusCode::NOT_MODIFIED, caching).into_response();
    }
    let kind = [(CONTENT_TYPE, asset.content_type)];
    let forms = [("br", asset.brotli), ("gzip", asset.gzip)];
    match forms
        .into_iter()
        .find_map(|(name, body)| Some((name, body?)).filter(|_| lists(ACCEPT_ENCODING, name)))
    {
        Some((name, body)) => (caching, kind, [(CONTENT_ENCODING, name)], body).into_response(),
        None => (caching, kind, asset.body).into_response(),
    }
}
