//! People's accounts.

use quarterdeck_core::access::Actor;
use quarterdeck_core::api::{Collection, Page, Person, Token};
use quarterdeck_core::text::fold;
use quarterdeck_core::time::Time;
use sqlx::Row;

use crate::paging::{Counting, Key, Listing};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer};

pub struct Standing {
    pub actor: Actor,
    /// Since when the identity provider's word on the person has been too old, if it is. It may yet be renewed.
    pub lapsed_at: Option<Time>,
}

impl Reader {
    pub async fn people(&mut self, paging: &Paging) -> Result<Page<Person>> {
        let (source, keys) = (sql!(" FROM people WHERE 1 = 1"), vec![Key::Text("name_key")]);
        let listing = Listing { columns: "body", source, keys, descending: false, counting: Counting::All };
        listing.page(self, paging, |row| parse(row, 0)).await
    }

    pub async fn person(&mut self, id: &str) -> Result<Option<Person>> {
        sql!("SELECT body FROM people WHERE id = ?", id).body(self).await
    }

    /// Names match in any letter case.
    pub async fn person_named(&mut self, name: &str) -> Result<Option<Person>> {
        sql!("SELECT body FROM people WHERE name_key = ?", fold(name.trim())).body(self).await
    }

    pub async fn password_hash(&mut self, person_id: &str) -> Result<Option<String>> {
        let row = sql!("SELECT password_hash FROM people WHERE id = ?", person_id).row(self).await?;
        Ok(row.map(|row| row.try_get(0)).transpose()?.flatten())
    }

    /// Those who manage accounts, whether or not the identity provider vouches for them now.
    pub async fn admins(&mut self) -> Result<Vec<Person>> {
        let people: Vec<Person> = sql!("SELECT body FROM people").bodies(self).await?;
        Ok(people.into_iter().filter(Person::is_admin).collect())
    }

    pub async fn has_admin(&mut self) -> Result<bool> {
        Ok(!self.admins().await?.is_empty())
    }

    /// The person or unexpired token with this id, with the access that it has now, if it may act.
    pub async fn actor(&mut self, id: &str, now: Time) -> Result<Option<Actor>> {
        Ok(self.standing(id, now).await?.filter(|it| it.lapsed_at.is_none()).map(|it| it.actor))
    }

    /// A token stands and falls with the person behind it.
    pub async fn standing(&mut self, id: &str, now: Time) -> Result<Option<Standing>> {
        let (token, behind) = (self.token(id).await?, self.behind(id).await?);
        if token.as_ref().is_some_and(|token| token.expires_at <= now) {
            return Ok(None);
        }
        let Some(person) = self.person(&behind).await? else {
            let is_rooted = behind == id || self.token(&behind).await?.is_some();
            return Ok(token
                .filter(|_| is_rooted)
                .map(|token| Standing { actor: token.actor(), lapsed_at: None }));
        };
        let has_access = person.has_access();
        let lapsed_at = person.sso.as_ref().map(|it| it.confirmed_until).filter(|until| *until <= now);
        let actor = token.map_or_else(|| person.actor(), Token::actor);
        Ok(has_access.then_some(Standing { actor, lapsed_at }))
    }

    /// The id of whoever made this token, or the token that made it. A person stands for themselves, as does a token
    /// from the command line.
    pub async fn behind(&mut self, actor_id: &str) -> Result<String> {
        let mut id = actor_id.to_owned();
        while let Some(maker) = sql!("SELECT maker_id FROM tokens WHERE id = ? AND maker_id IS NOT NULL", &id)
            .texts(self)
            .await?
            .pop()
        {
            id = maker;
        }
        Ok(id)
    }
}

impl Writer {
    pub async fn put_person(&mut self, person: &Person) -> Result<()> {
        self.put_person_quietly(person).await?;
        self.announce("", Collection::Accounts).await
    }

    /// For what happens all the time, and takes nothing away.
    pub async fn put_person_quietly(&mut self, person: &Person) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO people (id, name_key, body) VALUES (?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            &person.id,
            fold(&person.name),
            json(person)?,
        );
        upsert.run(self).await.map(drop)
    }

    /// Sets the password, and ends every session and link that the old one stood behind.
    pub async fn set_password_hash(&mut self, person: &mut Person, hash: &str) -> Result<()> {
        person.has_password = true;
        self.put_person(person).await?;
        sql!("UPDATE people SET password_hash = ? WHERE id = ?", hash, &person.id).run(self).await?;
        self.end_sessions_and_links(&person.id).await
    }

    pub async fn remove_person(&mut self, id: &str) -> Result<()> {
        sql!("DELETE FROM people WHERE id = ?", id).run(self).await?;
        self.end_sessions_and_links(id).await?;
        self.revoke_made_by(id).await
    }

    pub async fn end_sessions(&mut self, person_id: &str) -> Result<()> {
        sql!("DELETE FROM sessions WHERE person_id = ?", person_id).run(self).await?;
        self.announce("", Collection::Accounts).await
    }

    async fn end_sessions_and_links(&mut self, person_id: &str) -> Result<()> {
        self.end_sessions(person_id).await?;
        sql!("DELETE FROM links WHERE person_id = ?", person_id).run(self).await.map(drop)
    }
}
