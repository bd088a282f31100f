//! The faults that walls pin, and acknowledging them.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use quarterdeck_core::api::{NewAcknowledgement, Page, Trouble};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{Body, Id, PageParams, Paged};
use crate::problem::Result;

/// Present faults, worst first and acknowledged ones last
#[utoipa::path(get, path = "/faults", params(PageParams), responses((status = OK, body = Page<Trouble>)))]
pub async fn list_faults(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Paged(paging): Paged,
) -> Result<Json<Page<Trouble>>> {
    let access = &caller.actor.access;
    let faults = async { app.engine.survey().await.map(|survey| survey.troubles(access)) };
    let all = app.faults.answer(access, faults).await?;
    // Faults come, go and change places, so there is no key to page by.
    let start: usize =
        paging.cursor.map_or(Ok(0), |at| at.parse()).map_err(|_| quarterdeck_store::Error::Cursor)?;
    let (total, end) = (all.len(), start.saturating_add(paging.limit as usize));
    let page = Page::whole(all.into_iter().take(end).skip(start).collect());
    Ok(Json(Page { total: total as i64, next: (end < total).then(|| end.to_string()), ..page }))
}

/// Say that a fault is known, for a time or until it changes
#[utoipa::path(
    put,
    path = "/faults/{id}/acknowledgement",
    params(("id" = String, Path)),
    request_body = NewAcknowledgement,
    responses((status = NO_CONTENT))
)]
pub async fn acknowledge_fault(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
    Body(request): Body<NewAcknowledgement>,
) -> Result<StatusCode> {
    app.engine.acknowledge(&caller, &id, request).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Let a fault raise the alarm again
#[utoipa::path(
    delete,
    path = "/faults/{id}/acknowledgement",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT))
)]
pub async fn withdraw_acknowledgement(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Id(id): Id,
) -> Result<StatusCode> {
    app.engine.withdraw_acknowledgement(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
