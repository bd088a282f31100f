//! Locks, freezes and marks.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use quarterdeck_core::api::{Guard, NewGuard, Page};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{Body, Id, PageParams, Paged};
use crate::problem::Result;

/// The guards in force: those on connections and labels, and then those on clusters
#[utoipa::path(get, path = "/guards", params(PageParams), responses((status = OK, body = Page<Guard>)))]
pub async fn list_guards(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Paged(paging): Paged,
) -> Result<Json<Page<Guard>>> {
    Ok(Json(app.engine.guards(&caller.actor.access, &paging).await?))
}

/// Set a guard. Waiting changes that it forbids are stopped
#[utoipa::path(post, path = "/guards", request_body = NewGuard, responses((status = CREATED, body = Guard)))]
pub async fn set_guard(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Body(request): Body<NewGuard>,
) -> Result<(StatusCode, Json<Guard>)> {
    Ok((StatusCode::CREATED, Json(app.engine.set_guard(&caller, request).await?)))
}

/// Lift a guard
#[utoipa::path(delete, path = "/guards/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn lift_guard(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<StatusCode> {
    app.engine.lift_guard(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
