//! The audit log.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{AuditEntry, Page};
use quarterdeck_engine::Caller;

use crate::extract::{PageParams, Paged, SearchParams, Words};
use crate::problem::Result;
use crate::{ApiError, App};

/// The audit log, newest first. An admin of some connections sees only the entries about those
#[utoipa::path(get, path = "/audit", params(SearchParams, PageParams), responses((status = OK, body = Page<AuditEntry>)))]
pub async fn list_audit_entries(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Paged(paging): Paged,
) -> Result<Json<Page<AuditEntry>>> {
    if caller.actor.access.role < Role::Admin {
        return Err(ApiError::forbidden("It takes the admin role to read the audit log."));
    }
    Ok(Json(app.engine.viewpoint(&caller.actor.access).await?.audit_log(&words, &paging).await?))
}
