//! Connections.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Connection, Page};
use quarterdeck_engine::Caller;
use quarterdeck_store::Entry;

use crate::extract::{Id, PageParams, Paged};
use crate::problem::Result;
use crate::{ApiError, App};

/// The configured connections, and how current each is
#[utoipa::path(get, path = "/connections", params(PageParams), responses((status = OK, body = Page<Connection>)))]
pub async fn list_connections(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Paged(paging): Paged,
) -> Result<Json<Page<Connection>>> {
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.connection_page(&paging)?))
}

/// The names of connections that have left the config file, and whose history stays
#[utoipa::path(get, path = "/connections/removed", responses((status = OK, body = Page<String>)))]
pub async fn list_removed_connections(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Page<String>>> {
    Ok(Json(Page::whole(app.engine.viewpoint(&caller.actor.access).await?.removed_connections())))
}

/// Log in and list clusters now, even after a refused login
#[utoipa::path(post, path = "/connections/{id}/refresh", params(("id" = String, Path)), responses((status = ACCEPTED)))]
pub async fn refresh_connection(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<StatusCode> {
    if caller.actor.access.role < Role::Admin {
        return Err(ApiError::forbidden("It takes the admin role to refresh a connection ahead of time."));
    }
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?;
    let entry = caller.entry("connection.refresh", viewpoint.refresh(&id)?, "Asked for a refresh");
    let mut writer = app.store().write().await?;
    writer.audit(Entry { connection_id: Some(id), ..entry }).await?;
    writer.commit().await?;
    Ok(StatusCode::ACCEPTED)
}

/// Take the clusters that the connection no longer sees off the lists. Nothing is changed at the provider
#[utoipa::path(post, path = "/connections/{id}/forget", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn forget_missing_clusters(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<StatusCode> {
    if caller.actor.access.role < Role::Admin {
        return Err(ApiError::forbidden("It takes the admin role to forget clusters."));
    }
    app.engine.viewpoint(&caller.actor.access).await?.forget_missing(&id, &caller.signature()).await?;
    Ok(StatusCode::NO_CONTENT)
}
