//! Wall screens, as an admin manages them.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use quarterdeck_core::api::{IssuedScreen, NewScreen, Page, Screen, ScreenChange};

use crate::accounts::{checked_name, write_as};
use crate::extract::{AccountAdmin, Body, Id, PageParams, Paged};
use crate::problem::Result;
use crate::screens::{checked_scope, describe};
use crate::{ApiError, App, screens};

/// Screens by name, each with when it was last heard from
#[utoipa::path(get, path = "/screens", params(PageParams), responses((status = OK, body = Page<Screen>)))]
pub async fn list_screens(
    State(app): State<App>,
    _: AccountAdmin,
    Paged(paging): Paged,
) -> Result<Json<Page<Screen>>> {
    Ok(Json(app.store().read().await?.screens(&paging).await?))
}

/// Pair the screen that shows a code or, without a code, make a link for one
#[utoipa::path(post, path = "/screens", request_body = NewScreen, responses((status = CREATED, body = IssuedScreen)))]
pub async fn add_screen(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Body(request): Body<NewScreen>,
) -> Result<(StatusCode, Json<IssuedScreen>)> {
    let (by, configured) = (caller.signature(), app.engine.connection_names());
    let issued =
        screens::add_screen(app.store(), &app.site, &by, Some(&caller.actor.id), request, &configured)
            .await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

/// Rename a screen, or change what it shows
#[utoipa::path(
    put,
    path = "/screens/{id}",
    params(("id" = String, Path)),
    request_body = ScreenChange,
    responses((status = OK, body = Screen))
)]
pub async fn change_screen(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
    Body(change): Body<ScreenChange>,
) -> Result<Json<Screen>> {
    let mut writer = write_as(app.store(), Some(&caller.actor.id)).await?;
    let before = writer.screen(&id).await?.ok_or_else(|| ApiError::not_found("screen"))?;
    let told = |screen: &Screen| format!("“{}” ({})", screen.name, describe(&screen.scope));
    if change.base.is_some_and(|base| base.name != before.name || base.scope != before.scope) {
        let refusal =
            format!("Someone else has changed this meanwhile, to {}. Open it again.", told(&before));
        return Err(ApiError::unavailable(refusal));
    }
    let scope = checked_scope(change.scope, &app.engine.connection_names())?;
    let screen = Screen { name: checked_name(&change.name)?, scope, ..before.clone() };
    if screen != before {
        writer.update_screen(&screen).await?;
        let summary = format!("Changed from {} to {}", told(&before), told(&screen));
        writer.audit(caller.entry("screen.edit", &screen.name, summary)).await?;
        writer.commit().await?;
    }
    Ok(Json(screen))
}

/// Revoke a screen, which blanks it
#[utoipa::path(delete, path = "/screens/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn revoke_screen(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<StatusCode> {
    let mut writer = write_as(app.store(), Some(&caller.actor.id)).await?;
    let screen = writer.screen(&id).await?.ok_or_else(|| ApiError::not_found("screen"))?;
    writer.remove_screen(&id).await?;
    writer.audit(caller.entry("screen.delete", &screen.name, "Revoked a screen")).await?;
    writer.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
