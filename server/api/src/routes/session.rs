//! Signing in and out, one-time links, and changing one's own password.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::Cookie;
use quarterdeck_core::access::{Access, Actor, Role};
use quarterdeck_core::api::{
    LinkInfo, LinkPurpose, LinkSecret, PasswordChange, Person, Redeem, Session, SignIn,
};
use quarterdeck_engine::Caller;
use quarterdeck_store::{Reader, Writer, now};

use crate::accounts::new_person;
use crate::extract::Body;
use crate::guard::Credential;
use crate::passwords::{hash_new, verify};
use crate::problem::Result;
use crate::request::Visitor;
use crate::{ApiError, App};

const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);

/// Who you are
#[utoipa::path(get, path = "/session", responses((status = OK, body = Session)))]
pub async fn get_session(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Session>> {
    let person = app.store().read().await?.person(&caller.actor.id).await?;
    Ok(Json(session(&app, caller.actor, person.is_some_and(|person| person.has_password))))
}

/// Sign in with a password
#[utoipa::path(post, path = "/session", request_body = SignIn, security(()), responses((status = OK, body = Session)))]
pub async fn sign_in(
    State(app): State<App>,
    Extension(visitor): Extension<Visitor>,
    Body(request): Body<SignIn>,
) -> Result<(CookieJar, Json<Session>)> {
    let wrong =
        || ApiError::new(StatusCode::UNAUTHORIZED, "wrong_password", "The name or the password is wrong.");
    let (person, writer) =
        verify(app.store(), &visitor, &request.name, request.password).await?.ok_or_else(wrong)?;
    open(&app, writer, &visitor, person, ("session.create", "Signed in")).await
}

/// Sign out
#[utoipa::path(delete, path = "/session", responses((status = NO_CONTENT)))]
pub async fn sign_out(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Extension(credential): Extension<Credential>,
) -> Result<(CookieJar, StatusCode)> {
    let mut writer = app.store().write().await?;
    writer.close_session(session_secret(&credential)?).await?;
    writer.audit(caller.entry("session.delete", &caller.actor.name, "Signed out")).await?;
    writer.commit().await?;
    let mut removal = cookie(&app, String::new());
    removal.make_removal();
    Ok((CookieJar::new().add(removal), StatusCode::NO_CONTENT))
}

/// What a one-time link is for. This does not use it up
#[utoipa::path(post, path = "/session/link", request_body = LinkSecret, security(()), responses((status = OK, body = LinkInfo)))]
pub async fn inspect_link(State(app): State<App>, Body(request): Body<LinkSecret>) -> Result<Json<LinkInfo>> {
    let (purpose, person) = valid_link(&mut app.store().read().await?, &request.secret).await?;
    Ok(Json(LinkInfo { purpose, name: person.map(|person| person.name) }))
}

/// Use a one-time link: set a password and sign in
#[utoipa::path(post, path = "/session/redeem", request_body = Redeem, security(()), responses((status = OK, body = Session)))]
pub async fn redeem_link(
    State(app): State<App>,
    Extension(visitor): Extension<Visitor>,
    Body(request): Body<Redeem>,
) -> Result<(CookieJar, Json<Session>)> {
    // Checked before the slow hash, and again where it is used up.
    valid_link(&mut app.store().read().await?, &request.secret).await?;
    let hash = hash_new(request.password).await?;
    let mut writer = app.store().write().await?;
    let (purpose, person) = valid_link(&mut writer, &request.secret).await?;
    let mut person = match person {
        Some(person) => person,
        None => {
            new_person(&mut writer, &request.name.unwrap_or_default(), Access::everywhere(Role::Admin))
                .await?
        }
    };
    writer.set_password_hash(&mut person, &hash).await?;
    writer.forget_attempts(&person.name).await?;
    if person.access.manages_accounts() {
        writer.close_setup_links().await?;
    }
    open(
        &app,
        writer,
        &visitor,
        person,
        ("session.redeem", &format!("Set a password with the {purpose} link")),
    )
    .await
}

/// Change your password. Your other sessions end
#[utoipa::path(put, path = "/session/password", request_body = PasswordChange, responses((status = NO_CONTENT)))]
pub async fn change_password(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
    Extension(credential): Extension<Credential>,
    Extension(visitor): Extension<Visitor>,
    Body(request): Body<PasswordChange>,
) -> Result<(CookieJar, StatusCode)> {
    session_secret(&credential)?;
    let hash = hash_new(request.password).await?;
    let verified = verify(app.store(), &visitor, &caller.actor.name, request.current).await?;
    let (mut person, mut writer) =
        verified.ok_or_else(|| ApiError::invalid("/current", "This is not your password."))?;
    writer.set_password_hash(&mut person, &hash).await?;
    let (jar, _) =
        open(&app, writer, &visitor, person, ("session.password", "Changed their password")).await?;
    Ok((jar, StatusCode::NO_CONTENT))
}

async fn valid_link(reader: &mut Reader, secret: &str) -> Result<(LinkPurpose, Option<Person>)> {
    let spent = || {
        ApiError::new(StatusCode::UNAUTHORIZED, "link_spent", "This link has been used, or has expired.")
            .with_remedy(
                "Ask an admin for a new one. If there is no admin yet, restart the server: it prints one.",
            )
    };
    let link = reader.link(secret, now()).await?.ok_or_else(spent)?;
    match link.person_id {
        Some(id) => Ok((link.purpose, Some(reader.person(&id).await?.ok_or_else(spent)?))),
        None if reader.has_admin().await? => Err(spent()),
        None => Ok((link.purpose, None)),
    }
}

/// Opens a session, records what led to it, and commits.
pub(super) async fn open(
    app: &App,
    mut writer: Writer,
    visitor: &Visitor,
    mut person: Person,
    (action, summary): (&str, &str),
) -> Result<(CookieJar, Json<Session>)> {
    person.signed_in_at = Some(now());
    writer.put_person(&person).await?;
    let secret = writer.open_session(&person.id, now(), now() + LIFETIME).await?;
    writer.audit(visitor.entry(&person.name).about(action, &person.name, summary)).await?;
    writer.commit().await?;
    let has_password = person.has_password;
    Ok((CookieJar::new().add(cookie(app, secret)), Json(session(app, person.actor(), has_password))))
}

fn cookie(app: &App, secret: String) -> Cookie<'static> {
    app.site.cookie(app.site.cookie_name(), secret, LIFETIME)
}

fn session(app: &App, actor: Actor, has_password: bool) -> Session {
    let (simulated, notice) = (app.site.simulated, app.site.notice.clone());
    Session {
        actor,
        has_password,
        simulated,
        notice,
        now: now(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    }
}

fn session_secret(credential: &Credential) -> Result<&str> {
    match credential {
        Credential::Session(secret) => Ok(secret),
        Credential::Token(_) => Err(ApiError::forbidden("A token has no session and no password.")),
    }
}
