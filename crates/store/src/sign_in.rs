//! Sessions, one-time links, and the count of attempts to sign in.

use quarterdeck_core::api::{LinkPurpose, Person};
use quarterdeck_core::text::fold;
use quarterdeck_core::time::Time;
use sqlx::Row;

use crate::sql::sql;
use crate::{Reader, Result, Writer, digest, new_secret};

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub purpose: LinkPurpose,
    /// None for the first admin, who has no account yet.
    pub person_id: Option<String>,
}

/// Recent attempts to sign in that have not succeeded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempts {
    pub by_name_and_address: i64,
    pub by_name: i64,
    pub by_address: i64,
}

/// A password is sometimes typed where the name belongs, so the name is not kept.
fn name_hash(name: &str) -> String {
    digest(&fold(name.trim()))
}

impl Reader {
    pub async fn person_in_session(&mut self, secret: &str, now: Time) -> Result<Option<Person>> {
        let select = sql!(
            "SELECT p.body FROM sessions s JOIN people p ON p.id = s.person_id
             WHERE s.secret_hash = ? AND s.expires_at > ?",
            digest(secret),
            now,
        );
        Ok(select.body(self).await?.filter(|person: &Person| person.is_admitted(now)))
    }

    /// A link is no better than whoever made it.
    pub async fn link(&mut self, secret: &str, now: Time) -> Result<Option<Link>> {
        let select = sql!(
            "SELECT purpose, person_id, maker_id FROM links WHERE secret_hash = ? AND expires_at > ?",
            digest(secret),
            now
        );
        let Some(row) = select.row(self).await? else { return Ok(None) };
        if let Some(maker_id) = row.try_get::<Option<String>, _>(2)?
            && self.actor(&maker_id, now).await?.is_none()
        {
            return Ok(None);
        }
        let person_id = row.try_get(1)?;
        Ok(row.try_get::<String, _>(0)?.parse().ok().map(|purpose| Link { purpose, person_id }))
    }

    pub async fn attempts(&mut self, name: &str, address: &str, since: Time) -> Result<Attempts> {
        let name = name_hash(name);
        let select = sql!(
            "SELECT COUNT(CASE WHEN name_hash = ? AND address = ? THEN 1 END),
                    COUNT(CASE WHEN name_hash = ? THEN 1 END), COUNT(CASE WHEN address = ? THEN 1 END)
             FROM sign_in_attempts WHERE made_at > ?",
            &name,
            address,
            &name,
            address,
            since,
        );
        let row = select.row(self).await?.ok_or(sqlx::Error::RowNotFound)?;
        Ok(Attempts {
            by_name_and_address: row.try_get(0)?,
            by_name: row.try_get(1)?,
            by_address: row.try_get(2)?,
        })
    }
}

impl Writer {
    /// Returns the session's secret.
    pub async fn open_session(&mut self, person_id: &str, now: Time, expires_at: Time) -> Result<String> {
        sql!("DELETE FROM sessions WHERE expires_at <= ?", now).run(self).await?;
        let secret = new_secret();
        let insert = sql!(
            "INSERT INTO sessions (secret_hash, person_id, expires_at) VALUES (?, ?, ?)",
            digest(&secret),
            person_id,
            expires_at
        );
        insert.run(self).await.map(|_| secret)
    }

    pub async fn close_session(&mut self, secret: &str) -> Result<()> {
        sql!("DELETE FROM sessions WHERE secret_hash = ?", digest(secret)).run(self).await.map(drop)
    }

    /// Returns the link's secret. An earlier link for the same person stops working.
    pub async fn issue_link(
        &mut self,
        link: &Link,
        maker_id: Option<&str>,
        expires_at: Time,
    ) -> Result<String> {
        let person_id = link.person_id.as_deref();
        sql!("DELETE FROM links WHERE person_id = ?", person_id).run(self).await?;
        let secret = new_secret();
        let insert = sql!(
            "INSERT INTO links (secret_hash, purpose, person_id, maker_id, expires_at) VALUES (?, ?, ?, ?, ?)",
            digest(&secret),
            link.purpose.as_str(),
            person_id,
            maker_id,
            expires_at,
        );
        insert.run(self).await.map(|_| secret)
    }

    /// Ends every link that would make a first admin.
    pub async fn close_setup_links(&mut self) -> Result<()> {
        sql!("DELETE FROM links WHERE person_id IS NULL").run(self).await.map(drop)
    }

    /// Counts an attempt, and forgets those from before `since`.
    pub async fn count_attempt(&mut self, name: &str, address: &str, since: Time, now: Time) -> Result<()> {
        sql!("DELETE FROM sign_in_attempts WHERE made_at <= ?", since).run(self).await?;
        let insert = sql!(
            "INSERT INTO sign_in_attempts (name_hash, address, made_at) VALUES (?, ?, ?)",
            name_hash(name),
            address,
            now
        );
        insert.run(self).await.map(drop)
    }

    pub async fn forget_attempts(&mut self, name: &str) -> Result<()> {
        sql!("DELETE FROM sign_in_attempts WHERE name_hash = ?", name_hash(name)).run(self).await.map(drop)
    }
}
