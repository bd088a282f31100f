//! Reads the parts of a request, so that a mistake in one is answered with a problem that names it.

use std::str::FromStr;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use jiff::tz::TimeZone;
use quarterdeck_core::api::{MAX_LIMIT, MAX_SEARCH};
use quarterdeck_core::label::Selector;
use quarterdeck_core::text::pointer;
use quarterdeck_engine::Caller;
use quarterdeck_store::Paging;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use utoipa::IntoParams;

use crate::guard::Credential;
use crate::problem::Result;
use crate::{ApiError, App};

const BODY_PATIENCE: Duration = Duration::from_secs(30);
const DEFAULT_LIMIT: u32 = 50;

/// A JSON body. An empty one reads as `{}`.
pub(crate) struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let admitted = request
            .extensions()
            .get::<Credential>()
            .cloned()
            .zip(request.extensions().get::<Caller>().cloned());
        let bytes = match tokio::time::timeout(BODY_PATIENCE, Bytes::from_request(request, app)).await {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(refusal)) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                return Err(ApiError::too_large());
            }
            _ => return Err(ApiError::bad_request("The request's body did not arrive whole.")),
        };
        // A body can be held back until after its sender has been removed.
        if let Some((credential, caller)) = admitted
            && !credential.actor(app).await?.is_some_and(|actor| actor.access.covers(&caller.actor.access))
        {
            return Err(ApiError::signed_out());
        }
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: serde_json::Value = serde_json::from_slice(if text.is_empty() { b"{}" } else { text })
            .map_err(|error| ApiError::bad_request(format!("The body is not JSON: {error}.")))?;
        // serde would take a list for the fields in their order.
        if !json.is_object() {
            return Err(ApiError::invalid("", "The body must be a JSON object."));
        }
        serde_path_to_error::deserialize(json).map(Self).map_err(|error| {
            let message = error.inner().to_string();
            let keys = error.path().iter().map(|segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            });
            // The path of a missing field is that of the object which lacks it.
            let missing =
                message.strip_prefix("missing field `").map(|name| name.trim_end_matches('`').to_owned());
            ApiError::invalid(
                &keys.chain(missing).fold(String::new(), |path, key| pointer(&path, &key)),
                message,
            )
        })
    }
}

/// The query string.
pub(crate) struct Params<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query =
            Query::try_from_uri(&parts.uri).map_err(|refusal| ApiError::bad_request(refusal.body_text()))?;
        Ok(Self(query.0))
    }
}

/// The one variable in the path.
pub(crate) struct Id(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Path(id) =
            Path::from_request_parts(parts, state).await.map_err(|_| ApiError::not_found("route"))?;
        Ok(Self(id))
    }
}

/// A caller who may manage people, tokens, screens and alerts.
pub(crate) struct AccountAdmin(pub Caller);

impl<S: Send + Sync> FromRequestParts<S> for AccountAdmin {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let caller = parts.extensions.get::<Caller>().filter(|caller| caller.actor.access.manages_accounts());
        let refusal = || {
            ApiError::forbidden(
                "It takes the admin role on all connections to manage people, tokens, screens and alerts.",
            )
        };
        caller.cloned().map(Self).ok_or_else(refusal)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PageParams {
    /// From 1 to 500; 50 if left out.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u32>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

pub(crate) struct Paged(pub Paging);

impl<S: Send + Sync> FromRequestParts<S> for Paged {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Params(PageParams { limit, cursor }) = Params::from_request_parts(parts, state).await?;
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(ApiError::bad_request(format!("`limit` must be from 1 to {MAX_LIMIT}.")));
        }
        Ok(Self(Paging { limit, cursor: given(cursor) }))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct SearchParams {
    /// Words that must all occur, in any letter case. At most 200 characters.
    #[param(max_length = 200)]
    q: Option<String>,
}

pub(crate) struct Words(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Words {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Params(SearchParams { q }) = Params::from_request_parts(parts, state).await?;
        let words = q.unwrap_or_default();
        if words.chars().count() > MAX_SEARCH {
            return Err(ApiError::bad_request(format!("`q` may be at most {MAX_SEARCH} characters.")));
        }
        Ok(Self(words))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ZoneParams {
    /// An IANA time zone, such as `Europe/Moscow`; UTC if left out.
    zone: Option<String>,
}

pub(crate) struct Zone(pub TimeZone);

impl<S: Send + Sync> FromRequestParts<S> for Zone {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Params(ZoneParams { zone }) = Params::from_request_parts(parts, state).await?;
        let zone = given(zone).map_or(Ok(TimeZone::UTC), |name| TimeZone::get(&name));
        zone.map(Self).map_err(|_| ApiError::bad_request("`zone` must be a time zone such as Europe/Moscow."))
    }
}

/// An empty parameter is the same as none.
pub(crate) fn given(parameter: Option<String>) -> Option<String> {
    parameter.filter(|text| !text.is_empty())
}

/// The `label` parameter.
pub(crate) fn selector(parameter: Option<&str>) -> Result<Selector> {
    Selector::parse(parameter.unwrap_or_default().split(','))
        .map_err(|problem| ApiError::bad_request(format!("`label`: {problem}")))
}

/// A parameter that is a comma-separated list of known words.
pub(crate) fn word_list<T: FromStr<Err = String> + Ord>(
    name: &str,
    parameter: Option<&str>,
) -> Result<Vec<T>> {
    let words = parameter.unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty());
    let parsed: std::result::Result<std::collections::BTreeSet<T>, String> = words.map(str::parse).collect();
    parsed.map(Vec::from_iter).map_err(|problem| ApiError::bad_request(format!("`{name}`: {problem}.")))
}
