//! The work on accounts that the API and the command line share.

use std::time::Duration;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{
    DEFAULT_TOKEN_DAYS, IssuedLink, IssuedToken, LinkPurpose, MAX_TOKEN_DAYS, NewToken, Person, Token,
    check_name,
};
use quarterdeck_store::{Entry, Link, Store, Writer, new_id, now, ordered_id};

use crate::problem::Result;
use crate::{ApiError, Site};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// The actor of what is done by a command on the server's machine.
pub fn command_line() -> Entry {
    Entry { actor: "system:command line".to_owned(), ..Entry::default() }
}

/// A link that makes the first admin, if there is none.
pub async fn setup_link(store: &Store, site: &Site) -> Result<Option<String>> {
    let mut writer = store.write().await?;
    if writer.has_admin().await? {
        return Ok(None);
    }
    let secret = writer
        .issue_link(&Link { purpose: LinkPurpose::Setup, person_id: None }, None, now() + HOUR / 2)
        .await?;
    writer.commit().await?;
    Ok(Some(site.link(&secret)))
}

/// Makes `name` an admin of everything, with a new account if need be, and gives them a link.
pub async fn recover_admin(store: &Store, site: &Site, name: &str) -> Result<IssuedLink> {
    let mut writer = store.write().await?;
    let access = Access::everywhere(Role::Admin);
    let person = match writer.person_named(name).await? {
        Some(person) if person.sso.is_some() => {
            return Err(ApiError::invalid(
                "/name",
                "That person comes by single sign-on. Choose another name.",
            ));
        }
        Some(person) => Person { access, ..person },
        None => new_person(&mut writer, name, access).await?,
    };
    writer.put_person(&person).await?;
    writer
        .audit(command_line().about("person.recover", &person.name, "Made an admin, and given a link"))
        .await?;
    let link = link_for(&mut writer, site, person, None).await?;
    writer.commit().await?;
    Ok(link)
}

/// `maker_id` is the person or token that asks; `configured` are the connections' names.
pub async fn create_token(
    store: &Store,
    by: &Entry,
    maker_id: Option<&str>,
    request: NewToken,
    configured: &[String],
) -> Result<IssuedToken> {
    let name = checked_name(&request.name)?;
    let days = request.expires_in_days.unwrap_or(DEFAULT_TOKEN_DAYS);
    if !(1..=MAX_TOKEN_DAYS).contains(&days) {
        return Err(ApiError::invalid("/expires_in_days", format!("Must be from 1 to {MAX_TOKEN_DAYS}.")));
    }
    let mut token = Token {
        id: ordered_id("y", now()),
        name,
        access: access(request.role, request.connections, configured)?,
        created_by: by.actor.clone(),
        created_at: now(),
        expires_at: now() + HOUR * 24 * days,
        used_at: None,
    };
    let mut writer = write_as(store, maker_id).await?;
    if let Some(maker) = writer.token(maker_id.unwrap_or_default()).await? {
        token.expires_at = token.expires_at.min(maker.expires_at);
    }
    let secret = writer.issue_token(&token, maker_id).await?;
    writer
        .audit(by.about("token.create", &token.name, format!("Made a token: {}", describe(&token.access))))
        .await?;
    writer.commit().await?;
    Ok(IssuedToken { token, secret })
}

/// A transaction in which this person or token still manages accounts. `None` is the command line.
pub(crate) async fn write_as(store: &Store, admin_id: Option<&str>) -> Result<Writer> {
    let mut writer = store.write().await?;
    if let Some(id) = admin_id
        && !writer.actor(id, now()).await?.is_some_and(|actor| actor.access.manages_accounts())
    {
        return Err(ApiError::signed_out());
    }
    Ok(writer)
}

pub(crate) fn checked_name(name: &str) -> Result<String> {
    check_name(name).map(|()| name.trim().to_owned()).map_err(|message| ApiError::invalid("/name", message))
}

pub(crate) fn access(role: Role, connections: Option<Vec<String>>, configured: &[String]) -> Result<Access> {
    Ok(Access::new(role, self::connections("/connections", connections, configured)?))
}

/// The names in order, each once. `None` means all, and `path` is the field that an error is about.
pub(crate) fn connections(
    path: &str,
    names: Option<Vec<String>>,
    configured: &[String],
) -> Result<Option<Vec<String>>> {
    let refuse = |message| Err(ApiError::invalid(path, message));
    let Some(mut names) = names else { return Ok(None) };
    if let Some(stranger) = names.iter().find(|name| !configured.contains(name)) {
        return refuse(format!("There is no connection named `{stranger}`."));
    }
    if names.is_empty() {
        return refuse("Name at least one connection, or choose all of them.".to_owned());
    }
    names.sort();
    names.dedup();
    Ok(Some(names))
}

pub(crate) fn describe(access: &Access) -> String {
    if access.is_nothing() {
        return "no access".to_owned();
    }
    let place = access.connections.as_ref().map_or("all connections".to_owned(), |names| names.join(", "));
    let higher = access.higher.iter().map(|one| format!("; {} on {}", one.role, one.connection));
    format!("{} on {place}{}", access.role, higher.collect::<String>())
}

/// An account with a valid name that nobody has. It is not stored yet.
pub(crate) async fn new_person(writer: &mut Writer, name: &str, access: Access) -> Result<Person> {
    let name = checked_name(name)?;
    if writer.person_named(&name).await?.is_some() {
        return Err(ApiError::invalid("/name", "Someone already has this name."));
    }
    Ok(Person {
        id: new_id("u"),
        name,
        access,
        has_password: false,
        created_at: now(),
        signed_in_at: None,
        sso: None,
    })
}

/// An invitation for someone with no password yet, and otherwise a reset link.
pub(crate) async fn link_for(
    writer: &mut Writer,
    site: &Site,
    person: Person,
    maker_id: Option<&str>,
) -> Result<IssuedLink> {
    let (purpose, lifetime) = if person.has_password {
        (LinkPurpose::Reset, HOUR * 2)
    } else {
        (LinkPurpose::Invitation, HOUR * 72)
    };
    let expires_at = now() + lifetime;
    let secret = writer
        .issue_link(&Link { purpose, person_id: Some(person.id.clone()) }, maker_id, expires_at)
        .await?;
    Ok(IssuedLink { person, url: site.link(&secret), expires_at })
}
