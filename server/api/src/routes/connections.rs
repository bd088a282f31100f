//! Connections.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Connection, Page};
use quarterdeck_engine::{Caller, Error};
use quarterdeck_store::Entry;

use crate::App;
use crate::extract::{Id, PageParams, Paged};
use crate::problem::Result;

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
    require_admin(&app, &caller, &id, "refresh a connection ahead of time").await?;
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
    require_admin(&app, &caller, &id, "forget clusters").await?;
    app.engine.viewpoint(&caller.actor.access).await?.forget_missing(&id, &caller.signature()).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn require_admin(app: &App, caller: &Caller, id: &str, deed: &str) -> Result<()> {
    let find = |access| async move {
        let visible = app.engine.viewpoint(&access).await?.only(Some(id)).scope();
        visible.into_iter().flatten().next().map(drop).ok_or(Error::NotFound("connection"))
    };
    Ok(caller.find_as(Role::Admin, deed, find).await?)
}
