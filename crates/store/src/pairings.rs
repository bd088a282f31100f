//! Screens that are showing a code, and waiting for an admin to enter it.

use quarterdeck_core::time::Time;
use sqlx::Row;

use crate::ids::new_code;
use crate::sql::sql;
use crate::{Reader, Result, Writer, digest};

pub struct Waiting {
    pub secret_hash: String,
    pub address: String,
}

impl Reader {
    /// The latest code for this secret, and when it expires.
    pub async fn pairing(&mut self, secret: &str, now: Time) -> Result<Option<(String, Time)>> {
        let select = sql!(
            "SELECT code, expires_at FROM pairings WHERE secret_hash = ? AND expires_at > ? ORDER BY expires_at",
            digest(secret),
            now
        );
        select
            .row(self)
            .await?
            .map(|row| Ok((row.try_get(0)?, Time::from_millis(row.try_get(1)?))))
            .transpose()
    }

    /// How many codes are valid: those given to this address, and all.
    pub async fn count_pairings(&mut self, address: &str, now: Time) -> Result<(i64, i64)> {
        let select = sql!(
            "SELECT COUNT(CASE WHEN address = ? THEN 1 END), COUNT(*) FROM pairings WHERE expires_at > ?",
            address,
            now
        );
        let row = select.row(self).await?.ok_or(sqlx::Error::RowNotFound)?;
        Ok((row.try_get(0)?, row.try_get(1)?))
    }
}

impl Writer {
    /// Returns the code.
    pub async fn open_pairing(
        &mut self,
        secret: &str,
        address: &str,
        now: Time,
        expires_at: Time,
    ) -> Result<String> {
        sql!("DELETE FROM pairings WHERE expires_at <= ?", now).run(self).await?;
        loop {
            let code = new_code();
            let insert = sql!(
                "INSERT INTO pairings (code, secret_hash, address, expires_at) VALUES (?, ?, ?, ?)
                 ON CONFLICT (code) DO NOTHING",
                &code,
                digest(secret),
                address,
                expires_at,
            );
            if insert.run(self).await? > 0 {
                return Ok(code);
            }
        }
    }

    /// Uses up the code, and any other that its screen has.
    pub async fn take_pairing(&mut self, code: &str, now: Time) -> Result<Option<Waiting>> {
        let select =
            sql!("SELECT secret_hash, address FROM pairings WHERE code = ? AND expires_at > ?", code, now);
        let Some(row) = select.row(self).await? else { return Ok(None) };
        let waiting = Waiting { secret_hash: row.try_get(0)?, address: row.try_get(1)? };
        sql!("DELETE FROM pairings WHERE secret_hash = ?", &waiting.secret_hash).run(self).await?;
        Ok(Some(waiting))
    }
}
