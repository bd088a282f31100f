//! People's accounts.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use quarterdeck_core::access::Access;
use quarterdeck_core::api::{Departure, Grant, Handout, IssuedLink, NewPerson, Page, Person};
use quarterdeck_engine::Caller;
use quarterdeck_store::{Writer, now};

use crate::accounts::{access, describe, link_for, new_person, write_as};
use crate::departure::follow_through;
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
    let mut writer = write_as(app.store(), Some(&caller.actor.id)).await?;
    let person = new_person(&mut writer, &request.name, access).await?;
    writer.put_person(&person).await?;
    let summary = format!("Invited as {}", describe(&person.access));
    writer.audit(caller.entry("person.create", &person.name, summary)).await?;
    let link = link_for(&mut writer, &app.site, person, Some(&caller.actor.id)).await?;
    writer.commit().await?;
    Ok((StatusCode::CREATED, Json(link)))
}

/// Change a person's access. If they lose a role, their sessions, tokens and waiting changes end
#[utoipa::path(put, path = "/people/{id}", params(("id" = String, Path)), request_body = Grant, responses((status = OK, body = Departure)))]
pub async fn change_access(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
    Body(grant): Body<Grant>,
) -> Result<Json<Departure>> {
    let (mut writer, before) = open_account(&app, &caller, &id).await?;
    require_local(&before, "Their access follows their groups, as the config file maps them.")?;
    if grant.base.is_some_and(|base| base != before.access) {
        let now = describe(&before.access);
        let refusal = format!("Someone else has changed this meanwhile, to {now}. Open it again.");
        return Err(ApiError::unavailable(refusal));
    }
    let person = Person {
        access: access(grant.role, grant.connections, &app.engine.connection_names())?,
        ..before.clone()
    };
    if person == before {
        return Ok(Json(Departure::none(person)));
    }
    writer.put_person(&person).await?;
    let summary = format!("Changed from {} to {}", describe(&before.access), describe(&person.access));
    let entry = caller.entry("person.edit", &person.name, summary);
    let departure = follow_through(&app.engine, &mut writer, &before.access, person, entry).await?;
    commit_keeping_an_admin(writer, &before).await?;
    Ok(Json(departure))
}

/// Remove a person, with their sessions, links, tokens and waiting changes. Someone who comes by single sign-on
/// stays on the list, and is kept out whatever their groups
#[utoipa::path(delete, path = "/people/{id}", params(("id" = String, Path)), responses((status = OK, body = Departure)))]
pub async fn remove_person(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<Json<Departure>> {
    let (mut writer, before) = open_account(&app, &caller, &id).await?;
    let mut person = Person { access: Access::nothing(), ..before.clone() };
    if let Some(identity) = &mut person.sso {
        identity.removed = true;
        writer.put_person(&person).await?;
        writer.put_identity(&person, None, now()).await?;
    } else {
        writer.remove_person(&id).await?;
    }
    let entry =
        caller.entry("person.delete", &person.name, format!("Removed; was {}", describe(&before.access)));
    let departure = follow_through(&app.engine, &mut writer, &before.access, person, entry).await?;
    commit_keeping_an_admin(writer, &before).await?;
    Ok(Json(departure))
}

/// Let someone who was removed come by single sign-on again
#[utoipa::path(post, path = "/people/{id}/readmit", params(("id" = String, Path)), responses((status = OK, body = Person)))]
pub async fn readmit_person(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<Json<Person>> {
    let (mut writer, mut person) = open_account(&app, &caller, &id).await?;
    let identity = person.sso.as_mut().filter(|identity| identity.removed);
    let identity = identity.ok_or_else(|| ApiError::unavailable("They have not been removed."))?;
    // Their groups are whatever they next sign in with.
    (identity.removed, identity.groups) = (false, vec![]);
    writer.put_person(&person).await?;
    writer.audit(caller.entry("person.readmit", &person.name, "May sign in again")).await?;
    writer.commit().await?;
    Ok(Json(person))
}

/// The kubeconfigs and certificates that a person or their tokens took, newest first, even after their removal
#[utoipa::path(get, path = "/people/{id}/kubeconfigs", params(("id" = String, Path), PageParams), responses((status = OK, body = Page<Handout>)))]
pub async fn list_handouts(
    State(app): State<App>,
    _: AccountAdmin,
    Id(id): Id,
    Paged(paging): Paged,
) -> Result<Json<Page<Handout>>> {
    Ok(Json(app.store().read().await?.handouts(&id, &paging).await?))
}

/// A new link with which a person sets a password. Their old password works until they use it
#[utoipa::path(post, path = "/people/{id}/reset", params(("id" = String, Path)), responses((status = OK, body = IssuedLink)))]
pub async fn reset_password(
    State(app): State<App>,
    AccountAdmin(caller): AccountAdmin,
    Id(id): Id,
) -> Result<Json<IssuedLink>> {
    let (mut writer, person) = open_account(&app, &caller, &id).await?;
    require_local(&person, "They have no password here.")?;
    writer.audit(caller.entry("person.reset", &person.name, "Made a link to set a password")).await?;
    let link = link_for(&mut writer, &app.site, person, Some(&caller.actor.id)).await?;
    writer.commit().await?;
    Ok(Json(link))
}

async fn open_account(app: &App, caller: &Caller, id: &str) -> Result<(Writer, Person)> {
    let mut writer = write_as(app.store(), Some(&caller.actor.id)).await?;
    let person = writer.person(id).await?.ok_or_else(|| ApiError::not_found("person"))?;
    Ok((writer, person))
}

fn require_local(person: &Person, otherwise: &str) -> Result<()> {
    let refusal =
        |_| Err(ApiError::unavailable(format!("{} comes by single sign-on. {otherwise}", person.name)));
    person.sso.as_ref().map_or(Ok(()), refusal)
}

async fn commit_keeping_an_admin(mut writer: Writer, before: &Person) -> Result<()> {
    if before.is_admin() && before.has_access() && !writer.admins().await?.iter().any(Person::has_access) {
        let refusal = format!("{} is the last admin. Make someone else one first.", before.name);
        return Err(ApiError::unavailable(refusal));
    }
    Ok(writer.commit().await?)
}
