//! API tokens.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use quarterdeck_core::api::{IssuedToken, NewToken, Page, Token};

use crate::extract::{AccountAdmin, Body, Id, PageParams, Paged};
use crate::problem::Result;
use crate::{ApiError, App, accounts};

/// Tokens, newest first, without their secrets
#[utoipa::path(get, path = "/tokens", params(PageParams), responses((status = OK, body = Page<Token>)))]
pub async fn list_tokens(
    State(app): State<App>,
    _: AccountAdmin,
    Paged(paging): Paged,
) -> Result<Json<Page<Token>>> {
    Ok(Json(app.store().read().await?.tokens(&paging).await?))
}

/// Make a token. Its secret is shown only this once
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = CREATED, body = IssuedToken)))]
pub async fn create_token(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Body(request): Body<NewToken>,
) -> Result<(StatusCode, Json<IssuedToken>)> {
    let (by, configured) = (caller.signature(), app.engine.connection_names());
    let issued =
        accounts::create_token(app.store(), &by, Some(&caller.actor.id), request, &configured).await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

/// Revoke a token
#[utoipa::path(delete, path = "/tokens/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn revoke_token(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<StatusCode> {
    let mut writer = accounts::write_as(app.store(), Some(&caller.actor.id)).await?;
    let token = writer.token(&id).await?.ok_or_else(|| ApiError::not_found("token"))?;
    writer.revoke_token(&id).await?;
    app.engine.enforce(&mut writer).await?;
    writer.audit(caller.entry("token.delete", &token.name, "Revoked a token")).await?;
    writer.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
