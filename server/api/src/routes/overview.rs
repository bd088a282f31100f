//! The overview and the quick search.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Matches, Overview};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{SearchParams, Words};
use crate::problem::Result;

/// What needs attention, what is running, and what changed in the last day
#[utoipa::path(get, path = "/overview", responses((status = OK, body = Overview)))]
pub async fn get_overview(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Overview>> {
    let access = &caller.actor.access;
    let overview = async { app.engine.viewpoint(access).await?.overview().await };
    Ok(Json(app.overviews.answer(access, overview).await?))
}

/// The first few clusters, fleets and tasks that match
#[utoipa::path(get, path = "/search", params(SearchParams), responses((status = OK, body = Matches)))]
pub async fn search_everything(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
) -> Result<Json<Matches>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.search(&words).await?))
}
