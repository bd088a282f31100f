//! The people who come by single sign-on, and when to ask about their groups again.

use quarterdeck_core::api::Person;
use quarterdeck_core::time::Time;
use sqlx::Row;

use crate::sql::{parse, sql};
use crate::{Reader, Result, Writer};

impl Reader {
    pub async fn person_known_as(&mut self, issuer: &str, subject: &str) -> Result<Option<Person>> {
        let select = sql!(
            "SELECT p.body FROM identities i JOIN people p ON p.id = i.person_id WHERE i.issuer = ? AND i.subject = ?",
            issuer,
            subject
        );
        select.body(self).await
    }

    pub async fn people_with_identities(&mut self) -> Result<Vec<Person>> {
        sql!("SELECT p.body FROM identities i JOIN people p ON p.id = i.person_id").bodies(self).await
    }

    /// Whoever has been due for a check the longest, with their encrypted refresh token.
    pub async fn next_to_check(&mut self, now: Time) -> Result<Option<(Person, String)>> {
        let select = sql!(
            "SELECT p.body, i.refresh_token FROM identities i JOIN people p ON p.id = i.person_id
             WHERE i.refresh_token IS NOT NULL AND i.check_due <= ? ORDER BY i.check_due LIMIT 1",
            now
        );
        select.row(self).await?.map(|row| Ok((parse(&row, 0)?, row.try_get(1)?))).transpose()
    }

    pub async fn refresh_token(&mut self, person_id: &str) -> Result<Option<String>> {
        let select = sql!(
            "SELECT refresh_token FROM identities WHERE person_id = ? AND refresh_token IS NOT NULL",
            person_id
        );
        Ok(select.texts(self).await?.pop())
    }
}

impl Writer {
    /// Does nothing for someone with a password.
    pub async fn put_identity(
        &mut self,
        person: &Person,
        refresh_token: Option<&str>,
        check_due: Time,
    ) -> Result<()> {
        let Some(identity) = &person.sso else { return Ok(()) };
        let upsert = sql!(
            "INSERT INTO identities (issuer, subject, person_id, refresh_token, check_due) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (issuer, subject)
             DO UPDATE SET refresh_token = excluded.refresh_token, check_due = excluded.check_due",
            &identity.issuer,
            &identity.subject,
            &person.id,
            refresh_token,
            check_due,
        );
        upsert.run(self).await.map(drop)
    }
}
