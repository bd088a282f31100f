//! Pixie's Viziers. One by its id is an item.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Page, Vizier, Viziers};
use quarterdeck_engine::{Caller, Error};

use super::clusters::ListParams;
use crate::App;
use crate::extract::{Id, PageParams, Paged, Params, SearchParams, Words};
use crate::problem::Result;

/// Viziers across all clusters that can be reached into
#[utoipa::path(get, path = "/viziers", params(SearchParams, ListParams, PageParams), responses((status = OK, body = Page<Vizier>)))]
pub async fn list_viziers(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<ListParams>,
    Paged(paging): Paged,
) -> Result<Json<Page<Vizier>>> {
    let (connection, filter) = params.split(words)?;
    if filter.stale.is_some() {
        return Err(Error::invalid(
            "/stale",
            "Viziers cannot be filtered by this. Each has its own `stale`.",
        )
        .into());
    }
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.viziers(&filter, &paging).await?))
}

/// A cluster's Viziers, and whether it is fit for one
#[utoipa::path(get, path = "/clusters/{id}/viziers", params(("id" = String, Path), PageParams), responses((status = OK, body = Viziers)))]
pub async fn list_cluster_viziers(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Paged(paging): Paged,
) -> Result<Json<Viziers>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.viziers_of(&id, &paging).await?))
}
