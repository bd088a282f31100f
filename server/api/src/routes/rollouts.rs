//! Versions, and upgrading many clusters in waves.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use quarterdeck_core::api::{NewRollout, Page, Rollout, RolloutDetail, StartRollout, VersionGroup};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{Body, Id, PageParams, Paged};
use crate::problem::Result;

/// Each connection's clusters by minor version, oldest first, with its end of life
#[utoipa::path(get, path = "/versions", responses((status = OK, body = Page<VersionGroup>)))]
pub async fn list_versions(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Page<VersionGroup>>> {
    Ok(Json(Page::whole(app.engine.viewpoint(&caller.actor.access).await?.versions().await?)))
}

/// Rollouts that have been started, newest first
#[utoipa::path(get, path = "/rollouts", params(PageParams), responses((status = OK, body = Page<Rollout>)))]
pub async fn list_rollouts(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Paged(paging): Paged,
) -> Result<Json<Page<Rollout>>> {
    Ok(Json(app.engine.rollouts(&caller.actor.access, &paging).await?))
}

/// Work out each cluster's steps. Nothing is changed. Read it until its `state` is `draft`
#[utoipa::path(post, path = "/rollouts", request_body = NewRollout, responses((status = CREATED, body = RolloutDetail)))]
pub async fn draft_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Body(request): Body<NewRollout>,
) -> Result<(StatusCode, Json<RolloutDetail>)> {
    Ok((StatusCode::CREATED, Json(app.engine.draft_rollout(&caller, request).await?)))
}

/// One rollout, or a draft of your own
#[utoipa::path(get, path = "/rollouts/{id}", params(("id" = String, Path)), responses((status = OK, body = RolloutDetail)))]
pub async fn get_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<RolloutDetail>> {
    Ok(Json(app.engine.rollout(&caller.actor, &id).await?))
}

/// Start a draft of your own, for exactly the clusters named
#[utoipa::path(post, path = "/rollouts/{id}/start", params(("id" = String, Path)), request_body = StartRollout, responses((status = OK, body = RolloutDetail)))]
pub async fn start_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(request): Body<StartRollout>,
) -> Result<Json<RolloutDetail>> {
    Ok(Json(app.engine.start_rollout(&caller, &id, request).await?))
}

/// Send no more steps until it is resumed
#[utoipa::path(post, path = "/rollouts/{id}/pause", params(("id" = String, Path)), responses((status = OK, body = RolloutDetail)))]
pub async fn pause_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<RolloutDetail>> {
    Ok(Json(app.engine.pause_rollout(&caller, &id).await?))
}

/// Go on, leaving out any cluster that has failed
#[utoipa::path(post, path = "/rollouts/{id}/resume", params(("id" = String, Path)), responses((status = OK, body = RolloutDetail)))]
pub async fn resume_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<RolloutDetail>> {
    Ok(Json(app.engine.resume_rollout(&caller, &id).await?))
}

/// Send no more steps
#[utoipa::path(post, path = "/rollouts/{id}/cancel", params(("id" = String, Path)), responses((status = OK, body = RolloutDetail)))]
pub async fn cancel_rollout(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<RolloutDetail>> {
    Ok(Json(app.engine.cancel_rollout(&caller, &id).await?))
}
