//! Fleets.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Fleet, FleetDetail, Node, Page};
use quarterdeck_core::resource::Kind;
use quarterdeck_engine::Caller;

use super::clusters::ListParams;
use crate::App;
use crate::extract::{Id, PageParams, Paged, Params, SearchParams, Words};
use crate::problem::Result;

/// Fleets across all clusters
#[utoipa::path(get, path = "/fleets", params(SearchParams, ListParams, PageParams), responses((status = OK, body = Page<Fleet>)))]
pub async fn list_fleets(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<ListParams>,
    Paged(paging): Paged,
) -> Result<Json<Page<Fleet>>> {
    let (connection, filter) = params.split(words)?;
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.fleets(&filter, &paging).await?))
}

/// One fleet with its document
#[utoipa::path(get, path = "/fleets/{id}", params(("id" = String, Path)), responses((status = OK, body = FleetDetail)))]
pub async fn get_fleet(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<FleetDetail>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.fleet(&id).await?))
}

/// A fleet's nodes
#[utoipa::path(get, path = "/fleets/{id}/nodes", params(("id" = String, Path), PageParams), responses((status = OK, body = Page<Node>)))]
pub async fn list_fleet_nodes(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Paged(paging): Paged,
) -> Result<Json<Page<Node>>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.nodes_of(Kind::Fleet, &id, &paging).await?))
}
