//! Admits a request, before its body is read. A route is closed unless it is named here as open.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, ORIGIN};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use axum_extra::extract::CookieJar;
use quarterdeck_core::access::Actor;
use quarterdeck_core::api::{MAX_BODY, Screen, Token};
use quarterdeck_engine::Caller;
use quarterdeck_store::now;

use crate::problem::Result;
use crate::request::{Visitor, request_id};
use crate::{ApiError, App};

/// What can be posted to without a credential.
const SIGNING_IN: [&str; 4] =
    ["/api/v1/session", "/api/v1/session/link", "/api/v1/session/redeem", "/api/v1/wall/pairing"];
/// What the page for signing in reads.
const METHODS: &str = "/api/v1/session/methods";
/// All that a screen's credential opens.
pub(crate) const WALL: &str = "/api/v1/wall";
/// How closely a token's last use is recorded.
const USE_PRECISION: Duration = Duration::from_secs(10 * 60);

#[derive(Clone)]
pub(crate) enum Credential {
    Session(String),
    Token(String),
}

/// A wall screen that has presented its credential.
#[derive(Clone)]
pub(crate) struct Paired {
    pub screen: Screen,
    /// The credential, if it came as a cookie.
    pub cookie: Option<String>,
}

pub(crate) async fn admit(State(app): State<App>, mut request: Request, next: Next) -> Result<Response> {
    let (path, headers) = (request.uri().path(), request.headers());
    if request.method() == Method::POST && SIGNING_IN.contains(&path) {
        // Scripts send no origin; a page of another site always does.
        if headers.contains_key(ORIGIN) {
            require_origin(&app, headers)?;
        }
        require_json(headers)?;
    } else if path == WALL
        && let Some(paired) = Paired::presented(&app, headers, request.uri()).await?
    {
        request.extensions_mut().insert(paired);
    } else if (path.starts_with("/api/") && path != METHODS) || path == "/metrics" {
        let credential = Credential::presented(&app, headers).ok_or_else(ApiError::signed_out)?;
        let actor = credential.actor(&app).await?.ok_or_else(ApiError::signed_out)?;
        if matches!(credential, Credential::Session(_)) && !request.method().is_safe() {
            require_origin(&app, headers)?;
            require_json(headers)?;
        }
        let address = request.extensions().get::<Visitor>().map(|visitor| visitor.address.clone());
        request.extensions_mut().insert(Caller { actor, address, request_id: Some(request_id()) });
        request.extensions_mut().insert(credential);
    }
    let length =
        request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length.is_some_and(|length| length > MAX_BODY as u64) {
        return Err(ApiError::too_large());
    }
    Ok(next.run(request).await)
}

impl Paired {
    /// A browser that is or was a screen is refused, and not given the wall of whoever has signed in on it, which
    /// may show more. The `as` parameter says outright which is meant.
    async fn presented(app: &App, headers: &HeaderMap, uri: &Uri) -> Result<Option<Self>> {
        let mut params = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let meant = params.find(|(name, _)| name == "as").map(|(_, value)| value).unwrap_or_default();
        let cookie = CookieJar::from_headers(headers)
            .get(&app.site.screen_cookie_name())
            .map(|it| it.value().to_owned());
        let (secret, by_cookie) = match Credential::presented(app, headers) {
            Some(Credential::Token(secret)) => (secret, false),
            _ if meant == "person" || (cookie.is_none() && meant != "screen") => return Ok(None),
            _ => (cookie.unwrap_or_default(), true),
        };
        match app.store().read().await?.screen_by_secret(&secret, now()).await? {
            Some(screen) => Ok(Some(Self { screen, cookie: by_cookie.then_some(secret) })),
            None if by_cookie => Err(ApiError::signed_out()),
            None => Ok(None),
        }
    }
}

impl Credential {
    fn presented(app: &App, headers: &HeaderMap) -> Option<Self> {
        let authorization = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        match authorization {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                Some(Self::Token(token.trim().to_owned()))
            }
            // Any other scheme is for a proxy in front of us.
            _ => CookieJar::from_headers(headers)
                .get(&app.site.cookie_name())
                .map(|cookie| Self::Session(cookie.value().into())),
        }
    }

    /// Whose it is, if it is still valid.
    pub async fn actor(&self, app: &App) -> Result<Option<Actor>> {
        let mut reader = app.store().read().await?;
        let token = match self {
            Self::Session(secret) => {
                return Ok(reader.person_in_session(secret, now()).await?.map(|person| person.actor()));
            }
            Self::Token(secret) => reader.token_by_secret(secret).await?,
        };
        let Some(token) = token else { return Ok(None) };
        if reader.actor(&token.id, now()).await?.is_none() {
            return Ok(None);
        }
        drop(reader);
        if token.used_at.is_none_or(|used| now().since(used) > USE_PRECISION) {
            let note_use = async {
                let mut writer = app.store().write().await?;
                writer.update_token(&Token { used_at: Some(now()), ..token.clone() }).await?;
                writer.commit().await
            };
            // With a full disk, reading and monitoring must go on.
            if let Err(error) = note_use.await {
                tracing::warn!(%error, "could not note a token's use");
            }
        }
        Ok(Some(token.actor()))
    }
}

fn require_origin(app: &App, headers: &HeaderMap) -> Result<()> {
    if headers
        .get(ORIGIN)
        .and_then(|origin| origin.to_str().ok())
        .is_some_and(|origin| app.site.is_origin(origin))
    {
        return Ok(());
    }
    let ours = app.site.public_url.origin().ascii_serialization();
    let refusal = ApiError::new(
        StatusCode::FORBIDDEN,
        "wrong_origin",
        format!("This request did not come from {ours}."),
    );
    Err(refusal.with_remedy("Open the console at that address, or set `public_url` to the one that you use."))
}

fn require_json(headers: &HeaderMap) -> Result<()> {
    let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("application/json")) {
        return Ok(());
    }
    Err(ApiError::new(
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        "not_json",
        "Send `Content-Type: application/json`.",
    ))
}
