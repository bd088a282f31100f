//! Tasks.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Cancel, Histogram, Page};
use quarterdeck_core::task::{Task, TaskDetail};
use quarterdeck_core::time::Time;
use quarterdeck_engine::Caller;
use quarterdeck_store::TaskFilter;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::extract::{
    Body, Id, PageParams, Paged, Params, SearchParams, Words, Zone, ZoneParams, given, selector, word_list,
};
use crate::problem::Result;
use crate::{ApiError, App};

const MAX_KINDS: usize = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskParams {
    /// A connection's name or id.
    connection: Option<String>,
    /// Labels as `name=value`, separated by commas. The cluster needs one of the values of each name.
    label: Option<String>,
    /// A cluster's id.
    cluster: Option<String>,
    /// The id of what the tasks act on, such as a fleet.
    target: Option<String>,
    /// Actions such as `fleet.scale`, or nouns such as `fleet`, separated by commas.
    kind: Option<String>,
    /// States, separated by commas.
    state: Option<String>,
    /// Origins, separated by commas.
    origin: Option<String>,
    /// Tasks that began at this time or later, in RFC 3339.
    from: Option<String>,
    /// Tasks that began before this time.
    to: Option<String>,
}

impl TaskParams {
    /// The connection to keep to, and the rest of the filter.
    pub fn split(self, words: String) -> Result<(Option<String>, TaskFilter)> {
        let filter = TaskFilter {
            words,
            cluster_id: given(self.cluster),
            labels: selector(self.label.as_deref())?,
            target: given(self.target),
            kinds: kinds(self.kind.as_deref().unwrap_or_default())?,
            from: moment("from", self.from)?,
            to: moment("to", self.to)?,
            states: word_list("state", self.state.as_deref())?,
            origins: word_list("origin", self.origin.as_deref())?,
            ..TaskFilter::default()
        };
        if filter.from.zip(filter.to).is_some_and(|(from, to)| from > to) {
            return Err(ApiError::bad_request("`from` must not be after `to`."));
        }
        Ok((given(self.connection), filter))
    }
}

fn kinds(list: &str) -> Result<Vec<String>> {
    let kinds: Vec<&str> = list.split(',').map(str::trim).filter(|kind| !kind.is_empty()).collect();
    let fits = |char: char| char.is_ascii_lowercase() || char.is_ascii_digit() || "._-".contains(char);
    if kinds.len() > MAX_KINDS || !kinds.iter().all(|kind| kind.chars().all(fits)) {
        let wanted = "actions such as `fleet.scale`, or nouns such as `fleet`";
        return Err(ApiError::bad_request(format!("`kind` must be up to {MAX_KINDS} {wanted}.")));
    }
    Ok(kinds.into_iter().map(str::to_owned).collect())
}

pub(super) fn moment(name: &str, parameter: Option<String>) -> Result<Option<Time>> {
    let Some(text) = given(parameter) else { return Ok(None) };
    // An offset's plus sign reads as a space unless it was escaped.
    let moment = text.parse::<jiff::Timestamp>().or_else(|_| text.replace(' ', "+").parse());
    let refusal = |_| ApiError::bad_request(format!("`{name}` must be a time such as 2026-03-01T09:30:00Z."));
    Ok(Some(Time::from_millis(moment.map_err(refusal)?.as_millisecond())))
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

/// How many of the listed tasks began when
#[utoipa::path(get, path = "/tasks/histogram", params(SearchParams, TaskParams, ZoneParams), responses((status = OK, body = Histogram)))]
pub async fn get_histogram(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<TaskParams>,
    Zone(zone): Zone,
) -> Result<Json<Histogram>> {
    let (connection, filter) = params.split(words)?;
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.histogram(filter, &zone).await?))
}

/// The kinds of task in the history
#[utoipa::path(get, path = "/tasks/kinds", responses((status = OK, body = Page<String>)))]
pub async fn list_task_kinds(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Page<String>>> {
    Ok(Json(Page::whole(app.engine.viewpoint(&caller.actor.access).await?.task_kinds().await?)))
}

/// One task with its stages, events and changes
#[utoipa::path(get, path = "/tasks/{id}", params(("id" = String, Path)), responses((status = OK, body = TaskDetail)))]
pub async fn get_task(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<TaskDetail>> {
    Ok(Json(app.engine.task(&caller.actor, &id).await?))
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
