//! Times, now over, when a connection could not be seen.

use std::collections::BTreeSet;

use quarterdeck_core::api::{Collection, GapCause};
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};

use crate::sql::{json, sql};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GapRecord {
    pub id: String,
    pub regions: BTreeSet<String>,
    pub cause: GapCause,
    pub message: String,
    pub from: Time,
    pub to: Time,
    /// How many outages it stands for, and when the last of them began.
    pub spells: u32,
    pub last_from: Time,
}

impl Reader {
    /// The connection's gaps that reach into the range, oldest first. `to` is not in it.
    pub async fn gaps(
        &mut self,
        connection_id: &str,
        from: Option<Time>,
        to: Option<Time>,
    ) -> Result<Vec<GapRecord>> {
        let mut select = sql!("SELECT body FROM gaps WHERE connection_id = ?", connection_id);
        if let Some(from) = from {
            sql!(select, " AND ended_at > ?", from);
        }
        if let Some(to) = to {
            sql!(select, " AND began_at < ?", to);
        }
        sql!(select, " ORDER BY began_at, id");
        select.bodies(self).await
    }
}

impl Writer {
    pub async fn put_gap(&mut self, connection_id: &str, gap: &GapRecord) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO gaps (id, connection_id, began_at, ended_at, body) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET began_at = excluded.began_at, ended_at = excluded.ended_at,
                 body = excluded.body",
            &gap.id,
            connection_id,
            gap.from,
            gap.to,
            json(gap)?,
        );
        upsert.run(self).await?;
        self.announce(connection_id, Collection::Tasks).await
    }

    /// Removes the gaps that ended before `time`, and returns how many.
    pub async fn remove_gaps_before(&mut self, time: Time) -> Result<u64> {
        sql!("DELETE FROM gaps WHERE ended_at < ?", time).run(self).await
    }
}
