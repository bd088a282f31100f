//! The times when a connection could not be seen.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Gap, Page};
use quarterdeck_engine::{Caller, GapFilter};
use serde::Deserialize;
use utoipa::IntoParams;

use super::tasks::moment;
use crate::App;
use crate::extract::{PageParams, Paged, Params, given};
use crate::problem::Result;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GapParams {
    /// A connection's name or id.
    connection: Option<String>,
    /// A cluster's id.
    cluster: Option<String>,
    /// Only gaps that end after this moment, in RFC 3339.
    from: Option<String>,
    /// Only gaps that begin before this moment.
    to: Option<String>,
}

/// Times when a provider could not be seen, newest first
#[utoipa::path(get, path = "/gaps", params(GapParams, PageParams), responses((status = OK, body = Page<Gap>)))]
pub async fn list_gaps(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Params(params): Params<GapParams>,
    Paged(paging): Paged,
) -> Result<Json<Page<Gap>>> {
    let (connection, cluster_id) = (given(params.connection), given(params.cluster));
    let filter = GapFilter {
        with_removed: connection.is_some() || cluster_id.is_some(),
        cluster_id,
        from: moment("from", params.from)?,
        to: moment("to", params.to)?,
    };
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.gaps(filter, &paging).await?))
}
