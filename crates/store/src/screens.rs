//! Wall screens.

use quarterdeck_core::api::{Collection, Page, Screen};
use quarterdeck_core::text::fold;
use quarterdeck_core::time::Time;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::paging::{Counting, Key, Listing};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer, digest};

impl Reader {
    /// By name.
    pub async fn screens(&mut self, paging: &Paging) -> Result<Page<Screen>> {
        let (source, keys) =
            (sql!(" FROM screens WHERE 1 = 1"), vec![Key::Text("name_key"), Key::Text("id")]);
        let columns = "body, heard_at, address";
        Listing { columns, source, keys, descending: false, counting: Counting::All }
            .page(self, paging, screen)
            .await
    }

    pub async fn screen(&mut self, id: &str) -> Result<Option<Screen>> {
        let select = sql!("SELECT body, heard_at, address FROM screens WHERE id = ?", id);
        select.row(self).await?.as_ref().map(screen).transpose()
    }

    pub async fn screens_made_by(&mut self, person_id: &str) -> Result<Vec<Screen>> {
        sql!("SELECT body FROM screens WHERE person_id = ? ORDER BY name_key", person_id).bodies(self).await
    }

    /// Unless it has expired.
    pub async fn screen_by_secret(&mut self, secret: &str, now: Time) -> Result<Option<Screen>> {
        let select =
            sql!("SELECT body, heard_at, address FROM screens WHERE secret_hash = ?", digest(secret));
        Ok(select.row(self).await?.as_ref().map(screen).transpose()?.filter(|it| it.expires_at() > now))
    }
}

impl Writer {
    /// `secret_hash` is the [`digest`] of its credential; `maker_id` is the person or token that asks.
    pub async fn add_screen(
        &mut self,
        screen: &Screen,
        secret_hash: &str,
        maker_id: Option<&str>,
    ) -> Result<()> {
        let person_id = match maker_id {
            Some(id) => Some(self.behind(id).await?),
            None => None,
        };
        let insert = sql!(
            "INSERT INTO screens (id, secret_hash, name_key, heard_at, address, person_id, body)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            &screen.id,
            secret_hash,
            fold(&screen.name),
            screen.heard_at,
            screen.address.as_deref(),
            person_id.as_deref(),
            json(screen)?,
        );
        insert.run(self).await?;
        self.announce("", Collection::Accounts).await
    }

    pub async fn update_screen(&mut self, screen: &Screen) -> Result<()> {
        let (key, body) = (fold(&screen.name), json(screen)?);
        sql!("UPDATE screens SET name_key = ?, body = ? WHERE id = ?", key, body, &screen.id)
            .run(self)
            .await?;
        self.announce("", Collection::Accounts).await
    }

    /// It is not announced: with many screens it happens all the time.
    pub async fn hear_screen(&mut self, id: &str, at: Time, address: &str) -> Result<()> {
        sql!("UPDATE screens SET heard_at = ?, address = ? WHERE id = ?", at, address, id)
            .run(self)
            .await
            .map(drop)
    }

    pub async fn remove_screen(&mut self, id: &str) -> Result<()> {
        sql!("DELETE FROM screens WHERE id = ?", id).run(self).await?;
        self.announce("", Collection::Accounts).await
    }
}

fn screen(row: &AnyRow) -> Result<Screen> {
    let heard_at = row.try_get::<Option<i64>, _>(1)?.map(Time::from_millis);
    Ok(Screen { heard_at, address: row.try_get(2)?, ..parse(row, 0)? })
}
