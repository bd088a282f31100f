//! Our own labels on clusters.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::api::{Labelled, Labelling, Page};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::Body;
use crate::problem::Result;

/// Every `name=value` that a connection or a cluster has
#[utoipa::path(get, path = "/labels", responses((status = OK, body = Page<String>)))]
pub async fn list_labels(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Page<String>>> {
    Ok(Json(Page::whole(app.engine.viewpoint(&caller.actor.access).await?.labels().await?)))
}

/// Set and remove labels on some clusters: on all of them, or on none
#[utoipa::path(post, path = "/labels", request_body = Labelling, responses((status = OK, body = Labelled)))]
pub async fn change_labels(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Body(request): Body<Labelling>,
) -> Result<Json<Labelled>> {
    Ok(Json(app.engine.label(&caller, request).await?))
}
