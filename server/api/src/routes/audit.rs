//! The audit log.

use axum::extract::State;
use axum::{Extension, Json};
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{AuditEntry, Page};
use quarterdeck_engine::Caller;

use crate::App;
use crate::extract::{PageParams, Paged, SearchParams, Words};
use crate::problem::Result;

/// The audit log, newest first. An admin of some connections sees only the entries about those
#[utoipa::path(get, path = "/audit", params(SearchParams, PageParams), responses((status = OK, body = Page<AuditEntry>)))]
pub async fn list_audit_entries(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Words(words): Words,
    Paged(paging): Paged,
) -> Result<Json<Page<AuditEntry>>> {
    caller.require(Role::Admin, "read the audit log")?;
    let administered = caller.actor.access.where_held(Role::Admin);
    Ok(Json(app.engine.viewpoint(&administered).await?.audit_log(&words, &paging).await?))
}
