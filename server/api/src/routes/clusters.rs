//! Clusters, and the filters that their list shares with the list of fleets.

use axum::extract::State;

use axum::response::IntoResponse;
use axum::{Extension, Json};
use quarterdeck_core::api::{Cluster, ClusterDetail, Fleet, Node, Page, Sort};
use quarterdeck_core::resource::Kind;
use quarterdeck_engine::Caller;
use quarterdeck_store::ResourceFilter;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::changes::attachment;
use crate::extract::{Id, PageParams, Paged, Params, SearchParams, Words, given, selector, word_list};
use crate::problem::Result;
use crate::{ApiError, App};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListParams {
    /// A connection's name or id.
    connection: Option<String>,
    /// Labels as `name=value`, separated by commas. The cluster needs one of the values of each name.
    label: Option<String>,
    /// Phases, separated by commas.
    phase: Option<String>,
    /// A minor version, such as `1.35`, that the cluster runs.
    version: Option<String>,
    /// Only what is in a stale cluster, or only what is not.
    stale: Option<bool>,
    /// Also what has been deleted, and what only a removed connection saw.
    deleted: Option<bool>,
    #[param(inline)]
    sort: Option<Sort>,
    #[param(inline)]
    order: Option<Order>,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    Asc,
    Desc,
}

impl ListParams {
    /// The connection to keep to, and the rest of the filter.
    pub fn split(self, words: String) -> Result<(Option<String>, ResourceFilter)> {
        let minor = given(self.version).map(|text| text.parse());
        let filter = ResourceFilter {
            words,
            phases: word_list("phase", self.phase.as_deref())?,
            labels: selector(self.label.as_deref())?,
            minor: minor.transpose().map_err(|why| ApiError::bad_request(format!("`version` {why}.")))?,
            stale: self.stale,
            with_deleted: self.deleted.unwrap_or(false),
            sort: self.sort.unwrap_or_default(),
            descending: self.order == Some(Order::Desc),
            ..ResourceFilter::default()
        };
        Ok((given(self.connection), filter))
    }
}

/// Clusters across all connections
#[utoipa::path(get, path = "/clusters", params(SearchParams, ListParams, PageParams), responses((status = OK, body = Page<Cluster>)))]
pub async fn list_clusters(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Params(params): Params<ListParams>,
    Paged(paging): Paged,
) -> Result<Json<Page<Cluster>>> {
    let (connection, filter) = params.split(words)?;
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?.only(connection.as_deref());
    Ok(Json(viewpoint.clusters(&filter, &paging).await?))
}

/// One cluster with its document, even after it is deleted
#[utoipa::path(get, path = "/clusters/{id}", params(("id" = String, Path)), responses((status = OK, body = ClusterDetail)))]
pub async fn get_cluster(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<Json<ClusterDetail>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.cluster(&id).await?))
}

/// A cluster's fleets
#[utoipa::path(get, path = "/clusters/{id}/fleets", params(("id" = String, Path), PageParams), responses((status = OK, body = Page<Fleet>)))]
pub async fn list_cluster_fleets(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Paged(paging): Paged,
) -> Result<Json<Page<Fleet>>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.fleets_of(&id, &paging).await?))
}

/// A cluster's nodes
#[utoipa::path(get, path = "/clusters/{id}/nodes", params(("id" = String, Path), PageParams), responses((status = OK, body = Page<Node>)))]
pub async fn list_cluster_nodes(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Paged(paging): Paged,
) -> Result<Json<Page<Node>>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.nodes_of(Kind::Cluster, &id, &paging).await?))
}

/// A new kubeconfig. The download is recorded first
#[utoipa::path(
    post,
    path = "/clusters/{id}/kubeconfig",
    params(("id" = String, Path)),
    responses((status = OK, body = Object, content_type = "application/yaml"))
)]
pub async fn download_kubeconfig(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<impl IntoResponse> {
    Ok(attachment(app.engine.kubeconfig(caller, id).await?, "application/yaml"))
}
