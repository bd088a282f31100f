//! Tasks.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Cancel, Page};
use quarterdeck_core::task::{Task, TaskDetail};
use quarterdeck_engine::Caller;
use quarterdeck_store::TaskFilter;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::App;
use crate::extract::{Body, Id, PageParams, Paged, Params, SearchParams, Words, given, word_list};
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskParams {
    /// A connection's name or id.
    connection: Option<String>,
    /// A cluster's id.
    cluster: Option<String>,
    /// States, separated by commas.
    state: Option<String>,
    /// Origins, separated by commas.
    origin: Option<String>,
}

impl TaskParams {
    /// The connection to keep to, and the rest of the filter.
    pub fn split(self, words: String) -> Result<(Option<String>, TaskFilter)> {
        let filter = TaskFilter {
            words,
            cluster_id: given(self.cluster),
            states: word_list("state", self.state.as_deref())?,
            origins: word_list("origin", self.origin.as_deref())?,
            ..TaskFilter::default()
        };
        Ok((given(self.connection), filter))
    }
}

/// Tasks, newest first
#[utoipa::path(get, path = "/tasks", params(SearchParams, TaskParams, PageParams), responses((status = OK, body = Page<Task>)))]
pub async fn list_tasks(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<TaskParams>,
    Paged(paging): Paged,
) -> Result<Json<Page<Task>>> {
    let (connection, filter) = params.split(words)?;
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.tasks(filter, &paging).await?))
}

/// One task with its stages, events and changes
#[utoipa::path(get, path = "/tasks/{id}", params(("id" = String, Path)), responses((status = OK, body = TaskDetail)))]
pub async fn get_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.task(&id).await?))
}

/// Withdraw an unsent change, or stop following a sent one
#[utoipa::path(post, path = "/tasks/{id}/cancel", params(("id" = String, Path)), request_body = Cancel, responses((status = OK, body = TaskDetail)))]
pub async fn cancel_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(how): Body<Cancel>,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.cancel(&caller, &id, how).await?))
}

/// Confirm a paused change again
#[utoipa::path(post, path = "/tasks/{id}/resume", params(("id" = String, Path)), responses((status = OK, body = TaskDetail)))]
pub async fn resume_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.resume(&caller, &id).await?))
}
