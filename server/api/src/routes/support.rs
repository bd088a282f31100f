//! Working a ticket: a task's context, its notes and its report.

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use quarterdeck_core::api::{NewNote, Note, TaskContext};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{Body, Id, Zone, ZoneParams};
use crate::problem::Result;

/// A task's notes, its duration against the usual, and the tasks that failed like it
#[utoipa::path(get, path = "/tasks/{id}/context", params(("id" = String, Path)), responses((status = OK, body = TaskContext)))]
pub async fn get_context(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<TaskContext>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.task_context(&id).await?))
}

/// A task as Markdown for a ticket, without secrets and with a permanent link
#[utoipa::path(
    get,
    path = "/tasks/{id}/report",
    params(("id" = String, Path), ZoneParams),
    responses((status = OK, body = String, content_type = "text/markdown"))
)]
pub async fn get_report(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Zone(zone): Zone,
) -> Result<impl IntoResponse> {
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?;
    let report = viewpoint.report(&id, zone, &|id| app.site.task_link(id)).await?;
    Ok(([(CONTENT_TYPE, "text/markdown; charset=utf-8")], report))
}

/// Add a note to a task
#[utoipa::path(
    post,
    path = "/tasks/{id}/notes",
    params(("id" = String, Path)),
    request_body = NewNote,
    responses((status = CREATED, body = Note))
)]
pub async fn add_note(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(note): Body<NewNote>,
) -> Result<(StatusCode, Json<Note>)> {
    Ok((StatusCode::CREATED, Json(app.engine.add_note(&caller, &id, note).await?)))
}

/// Remove a note of your own or, as an admin, anyone's
#[utoipa::path(delete, path = "/notes/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn remove_note(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<StatusCode> {
    app.engine.remove_note(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
