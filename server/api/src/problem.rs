//! Every error becomes a response here. Surprises are logged in full and answered blandly.

use std::any::Any;
use std::fmt;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use quarterdeck_core::api::{MAX_BODY, Problem};
use quarterdeck_engine::Error as EngineError;
use quarterdeck_store::Error as StoreError;

use crate::request::request_id;

#[derive(Debug)]
pub struct ApiError(Box<Problem>);

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self(Box::new(Problem {
            r#type: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            detail: detail.into(),
            code: code.to_owned(),
            ..Problem::default()
        }))
    }

    pub(crate) fn with_remedy(mut self, remedy: &str) -> Self {
        self.0.remedy = Some(remedy.to_owned());
        self
    }

    pub(crate) fn invalid(path: &str, message: impl Into<String>) -> Self {
        EngineError::invalid(path, message).into()
    }

    pub(crate) fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub(crate) fn signed_out() -> Self {
        Self::new(
            StatusCode::UNAUTHORIZED,
            "signed_out",
            "Sign in, or send a valid token as `Authorization: Bearer`.",
        )
    }

    pub(crate) fn forbidden(detail: &str) -> Self {
        EngineError::Forbidden(detail.to_owned()).into()
    }

    pub(crate) fn unavailable(detail: impl Into<String>) -> Self {
        EngineError::Unavailable(detail.into()).into()
    }

    pub(crate) fn not_found(what: &'static str) -> Self {
        EngineError::NotFound(what).into()
    }

    pub(crate) fn throttled(detail: &str, remedy: &str) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "throttled", detail).with_remedy(remedy)
    }

    pub(crate) fn too_large() -> Self {
        let detail = format!("A request's body may be at most {} KiB.", MAX_BODY / 1024);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub(crate) fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "Something went wrong in Quarterdeck.")
            .with_remedy("The server's log has the cause, under this request's id.")
    }
}

impl From<EngineError> for ApiError {
    fn from(error: EngineError) -> Self {
        let detail = error.to_string();
        let plain = |status, code| Self::new(status, code, detail);
        match error {
            EngineError::NotFound(_) => plain(StatusCode::NOT_FOUND, "not_found"),
            EngineError::Forbidden(_) => plain(StatusCode::FORBIDDEN, "forbidden"),
            EngineError::Unavailable(_) => plain(StatusCode::CONFLICT, "unavailable"),
            EngineError::Guarded(_) => plain(StatusCode::CONFLICT, "guarded"),
            EngineError::PlanExpired => plain(StatusCode::CONFLICT, "plan_expired"),
            EngineError::Invalid(errors) => {
                Self(Box::new(Problem { errors, ..*plain(StatusCode::UNPROCESSABLE_ENTITY, "invalid").0 }))
            }
            EngineError::Conflict(conflicts) => {
                Self(Box::new(Problem { conflicts, ..*plain(StatusCode::CONFLICT, "conflict").0 }))
            }
            EngineError::Provider(fault) => {
                let mut problem = plain(StatusCode::BAD_GATEWAY, "provider");
                problem
                    .0
                    .detail
                    .extend(fault.request_id.map(|id| format!(" (The provider's request id is {id}.)")));
                problem.0.remedy = fault.remedy;
                problem
            }
            EngineError::Store(error) => error.into(),
        }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Cursor => Self::bad_request("`cursor` is not the `next` of a page of this list."),
            StoreError::Database(cause) => {
                tracing::error!(%cause, "the database failed");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "database",
                    "Quarterdeck's database is not working.",
                )
                .with_remedy("Try again. The server's log has the cause, under this request's id.")
            }
            other => Self::internal(other),
        }
    }
}

/// For the command line.
impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.errors.first() {
            Some(error) => write!(f, "{}: {}", error.path.trim_start_matches('/'), error.message),
            None => f.write_str(&self.0.detail),
        }
    }
}

impl std::error::Error for ApiError {}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let problem = Problem { request_id: request_id(), ..*self.0 };
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub(crate) async fn wrong_method() -> ApiError {
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", "This route does not take that method.")
}

pub(crate) fn panicked(_: Box<dyn Any + Send>) -> Response {
    ApiError::internal("a handler panicked").into_response()
}
