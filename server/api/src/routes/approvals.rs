//! A second person's approval.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Decision, Page, Request};
use quarterdeck_core::task::TaskDetail;
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{Body, Id};
use crate::problem::Result;

/// The changes that wait for approval, oldest first
#[utoipa::path(get, path = "/approvals", responses((status = OK, body = Page<Request>)))]
pub async fn list_requests(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Page<Request>>> {
    Ok(Json(app.engine.inbox(&caller.actor).await?))
}

/// Approve another person's change, which then joins the queue
#[utoipa::path(post, path = "/tasks/{id}/approve", params(("id" = String, Path)), request_body = Decision, responses((status = OK, body = TaskDetail)))]
pub async fn approve_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(request): Body<Decision>,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.approve(&caller, &id, request).await?))
}

/// Reject another person's change
#[utoipa::path(post, path = "/tasks/{id}/reject", params(("id" = String, Path)), request_body = Decision, responses((status = OK, body = TaskDetail)))]
pub async fn reject_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(request): Body<Decision>,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.reject(&caller, &id, request).await?))
}
