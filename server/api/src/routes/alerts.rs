//! Webhooks, and what has been sent to them.

use axum::Json;
use axum::extract::State;
use quarterdeck_core::api::{Delivery, Page, Webhook};

use crate::App;
use crate::extract::{AccountAdmin, Id, PageParams, Paged};
use crate::problem::Result;

/// The webhooks in the config file
#[utoipa::path(get, path = "/webhooks", responses((status = OK, body = Page<Webhook>)))]
pub async fn list_webhooks(State(app): State<App>, _: AccountAdmin) -> Result<Json<Page<Webhook>>> {
    Ok(Json(Page::whole(app.engine.webhooks().await?)))
}

/// Send a test to the webhook of this name, and say how that went
#[utoipa::path(post, path = "/webhooks/{id}/test", params(("id" = String, Path)), responses((status = OK, body = Delivery)))]
pub async fn test_webhook(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(name): Id,
) -> Result<Json<Delivery>> {
    Ok(Json(app.engine.test_webhook(&caller, &name).await?))
}

/// The last two weeks' messages, newest first
#[utoipa::path(get, path = "/alerts", params(PageParams), responses((status = OK, body = Page<Delivery>)))]
pub async fn list_alerts(
    State(app): State<App>,
    _: AccountAdmin,
    Paged(paging): Paged,
) -> Result<Json<Page<Delivery>>> {
    Ok(Json(app.store().read().await?.deliveries(&paging).await?))
}
