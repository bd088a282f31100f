//! Keeps each person's access what their groups give.

use std::time::Duration;

use quarterdeck_core::access::Access;
use quarterdeck_core::api::{Identity, MAX_NAME, Person, SsoRefusal};
use quarterdeck_core::time::Time;
use quarterdeck_engine::Engine;
use quarterdeck_store::{Entry, Writer, now};

use super::Sso;
use super::issuer::Arrival;
use crate::accounts::{describe, new_person};
use crate::departure::follow_through;
use crate::problem::Result;
use crate::request::Visitor;

/// How long what the issuer said of a person's groups is believed.
const TRUST: Duration = Duration::from_secs(60 * 60);

/// The actor of what follows from the issuer's word, or from the config file.
pub(super) fn by_sso() -> Entry {
    Entry { actor: "system:single sign-on".to_owned(), ..Entry::default() }
}

impl Sso {
    /// The person to open a session for, or why not. A stranger with no role gets no account.
    pub(crate) async fn admit(
        &self,
        engine: &Engine,
        writer: &mut Writer,
        visitor: &Visitor,
        arrival: Arrival,
    ) -> Result<std::result::Result<Person, SsoRefusal>> {
        let Arrival { subject, name, groups, refresh_token, at } = arrival;
        let (name, access) =
            (plain_name(name.as_deref().unwrap_or(&subject)), self.settings.access_of(&groups));
        let person = match writer.person_known_as(&self.settings.issuer, &subject).await? {
            Some(person) if person.sso.as_ref().is_some_and(|identity| identity.removed) => {
                return refuse(writer, visitor, &person.name, SsoRefusal::Removed, "they were removed").await;
            }
            Some(person) => person,
            None if access.is_nothing() => {
                let why = format!(
                    "none of their {} groups has a role (subject {})",
                    groups.len(),
                    plain_name(&subject)
                );
                return refuse(writer, visitor, &name, SsoRefusal::NoGroup, &why).await;
            }
            None => self.enrol(writer, &name, &subject, access, at).await?,
        };
        let person = self.confirm(engine, writer, person, groups, at).await?;
        if refresh_token.is_none() {
            tracing::warn!(
                person = person.name,
                "the identity provider gave no refresh token, so this sign-in lasts an hour"
            );
        }
        let sealed = refresh_token
            .and_then(|token| self.seal(&subject, &token))
            .filter(|_| !person.access.is_nothing());
        writer.put_identity(&person, sealed.as_deref(), at + self.settings.recheck).await?;
        if person.access.is_nothing() {
            let why = "none of their groups has a role";
            return refuse(writer, visitor, &person.name, SsoRefusal::NoGroup, why).await;
        }
        Ok(Ok(person))
    }

    /// An account for someone who has come for the first time. It is not stored yet.
    async fn enrol(
        &self,
        writer: &mut Writer,
        name: &str,
        subject: &str,
        access: Access,
        at: Time,
    ) -> Result<Person> {
        let name = free_name(writer, name).await?;
        let person = new_person(writer, &name, access).await?;
        let summary = format!("Came by single sign-on, as {}", describe(&person.access));
        writer.audit(by_sso().about("person.create", &name, summary)).await?;
        let (issuer, subject) = (self.settings.issuer.clone(), subject.to_owned());
        let identity =
            Identity { issuer, subject, groups: vec![], confirmed_until: at, refused: false, removed: false };
        Ok(Person { sso: Some(identity), ..person })
    }

    /// Takes the issuer's word, as of `at`, that these are the person's groups.
    pub(super) async fn confirm(
        &self,
        engine: &Engine,
        writer: &mut Writer,
        mut person: Person,
        mut groups: Vec<String>,
        at: Time,
    ) -> Result<Person> {
        groups.sort();
        groups.dedup();
        let access = self.settings.access_of(&groups);
        if let Some(identity) = &mut person.sso {
            // All of them, since the config file may give any a role at the next start.
            (identity.groups, identity.confirmed_until, identity.refused) = (groups, at + TRUST, false);
        }
        writer.put_person_quietly(&person).await?;
        regrade(engine, writer, person, access, "their groups changed").await
    }
}

/// At each start, since the config file may give groups other roles, name another issuer, or have none.
pub async fn regrade_all(engine: &Engine, sso: Option<&Sso>) -> Result<()> {
    let mut writer = engine.store().write().await?;
    for person in writer.people_with_identities().await? {
        let Some(identity) = person.sso.as_ref().filter(|identity| !identity.removed) else { continue };
        let settings = sso.map(|sso| &sso.settings).filter(|settings| settings.issuer == identity.issuer);
        if settings.is_none() {
            writer.put_identity(&person, None, now()).await?;
        }
        let access = settings.map_or_else(Access::nothing, |settings| settings.access_of(&identity.groups));
        regrade(engine, &mut writer, person, access, "the config file changed").await?;
    }
    Ok(writer.commit().await?)
}

async fn regrade(
    engine: &Engine,
    writer: &mut Writer,
    mut person: Person,
    access: Access,
    why: &str,
) -> Result<Person> {
    if access == person.access {
        return Ok(person);
    }
    let before = std::mem::replace(&mut person.access, access);
    writer.put_person(&person).await?;
    let summary =
        format!("Changed from {} to {}, because {why}", describe(&before), describe(&person.access));
    let entry = by_sso().about("person.edit", &person.name, summary);
    Ok(follow_through(engine, writer, &before, person, entry).await?.person)
}

async fn refuse<T>(
    writer: &mut Writer,
    visitor: &Visitor,
    name: &str,
    refusal: SsoRefusal,
    why: &str,
) -> Result<std::result::Result<T, SsoRefusal>> {
    // The name is only their own claim, and may be someone else's here.
    let by = visitor.entry(&format!("sso:{name}"));
    let entry = by.about("session.create", name, format!("Single sign-on was refused: {why}"));
    writer.audit(Entry { refused: true, ..entry }).await?;
    Ok(Err(refusal))
}

/// One that `check_name` accepts, with room for a number.
fn plain_name(claimed: &str) -> String {
    let letters = claimed.trim().chars().map(|c| if c.is_control() || c == ':' { '_' } else { c });
    let name: String = letters.take(MAX_NAME - 8).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

/// A namesake is another person.
async fn free_name(writer: &mut Writer, wanted: &str) -> Result<String> {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while writer.person_named(&name).await?.is_some() {
        number += 1;
        name = format!("{wanted} ({number})");
    }
    Ok(name)
}
