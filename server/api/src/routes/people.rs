//! People's accounts.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use quarterdeck_core::api::{Grant, IssuedLink, NewPerson, Page, Person};
use quarterdeck_engine::Error;
use quarterdeck_store::Writer;

use crate::accounts::{access, describe, link_for, new_person};
use crate::extract::{AccountAdmin, Body, Id, PageParams, Paged};
use crate::problem::Result;
use crate::{ApiError, App};

/// Everyone who has an account or an invitation
#[utoipa::path(get, path = "/people", params(PageParams), responses((status = OK, body = Page<Person>)))]
pub async fn list_people(
    State(app): State<App>,
    _: AccountAdmin,
    Paged(paging): Paged,
) -> Result<Json<Page<Person>>> {
    Ok(Json(app.store().read().await?.people(&paging).await?))
}

/// Add a person, and get the link with which they choose a password
#[utoipa::path(post, path = "/people", request_body = NewPerson, responses((status = CREATED, body = IssuedLink)))]
pub async fn invite_person(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Body(request): Body<NewPerson>,
) -> Result<(StatusCode, Json<IssuedLink>)> {
    let access = access(request.role, request.connections, &app.engine.connection_names())?;
    let mut writer = app.store().write().await?;
    let person = new_person(&mut writer, &request.name, access).await?;
    writer.put_person(&person).await?;
    writer
        .audit(caller.entry(
            "person.create",
            &person.name,
            format!("Invited as {}", describe(&person.access)),
        ))
        .await?;
    let link = link_for(&mut writer, &app.site, person, Some(&caller.actor.id)).await?;
    writer.commit().await?;
    Ok((StatusCode::CREATED, Json(link)))
}

/// Change a person's access. The tokens and links that they made are revoked
#[utoipa::path(put, path = "/people/{id}", params(("id" = String, Path)), request_body = Grant, responses((status = OK, body = Person)))]
pub async fn change_access(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
    Body(grant): Body<Grant>,
) -> Result<Json<Person>> {
    let (mut writer, before) = open_account(&app, &id).await?;
    if grant.base.is_some_and(|base| base != before.access) {
        let now = describe(&before.access);
        return Err(Error::Unavailable(format!(
            "Someone else has changed this meanwhile, to {now}. Open it again."
        ))
        .into());
    }
    let person = Person {
        access: access(grant.role, grant.connections, &app.engine.connection_names())?,
        ..before.clone()
    };
    if person != before {
        writer.put_person(&person).await?;
        writer.revoke_made_by(&id).await?;
        let summary = format!("Changed from {} to {}", describe(&before.access), describe(&person.access));
        writer.audit(caller.entry("person.edit", &person.name, summary)).await?;
        commit_keeping_an_admin(writer, &before).await?;
    }
    Ok(Json(person))
}

/// Remove a person, with their sessions, links and tokens
#[utoipa::path(delete, path = "/people/{id}", params(("id" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn remove_person(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<StatusCode> {
    let (mut writer, person) = open_account(&app, &id).await?;
    writer.remove_person(&id).await?;
    writer
        .audit(caller.entry(
            "person.delete",
            &person.name,
            format!("Removed; was {}", describe(&person.access)),
        ))
        .await?;
    commit_keeping_an_admin(writer, &person).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A new link with which a person sets a password. Their old password works until they use it
#[utoipa::path(post, path = "/people/{id}/reset", params(("id" = String, Path)), responses((status = OK, body = IssuedLink)))]
pub async fn reset_password(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<Json<IssuedLink>> {
    let (mut writer, person) = open_account(&app, &id).await?;
    writer.audit(caller.entry("person.reset", &person.name, "Made a link to set a password")).await?;
    let link = link_for(&mut writer, &app.site, person, Some(&caller.actor.id)).await?;
    writer.commit().await?;
    Ok(Json(link))
}

async fn open_account(app: &App, id: &str) -> Result<(Writer, Person)> {
    let mut writer = app.store().write().await?;
    let person = writer.person(id).await?.ok_or_else(|| ApiError::not_found("person"))?;
    Ok((writer, person))
}

async fn commit_keeping_an_admin(mut writer: Writer, before: &Person) -> Result<()> {
    if before.has_password && before.access.manages_accounts() && !writer.has_admin().await? {
        return Err(Error::Unavailable(format!(
            "{} is the last admin. Make someone else one first.",
            before.name
        ))
        .into());
    }
    Ok(writer.commit().await?)
}
