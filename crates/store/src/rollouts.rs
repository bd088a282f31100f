//! Rollouts, from their review to their end.

use quarterdeck_core::api::{Collection, Page, Rollout, RolloutState};
use quarterdeck_core::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::paging::{Counting, Key, Listing};
use crate::sql::{Bound, Sql, json, parse, sql};
use crate::{Paging, Reader, Result, Writer};

#[derive(Clone, Debug, PartialEq)]
pub struct RolloutRecord<T> {
    pub summary: Rollout,
    /// The engine's own.
    pub body: T,
}

impl Reader {
    /// `None` too if it has a connection outside `scope`.
    pub async fn rollout<T: DeserializeOwned>(
        &mut self,
        id: &str,
        scope: Option<&[String]>,
    ) -> Result<Option<RolloutRecord<T>>> {
        let mut select = sql!("SELECT summary, body FROM rollouts r WHERE id = ?", id);
        require_within(&mut select, scope);
        let row = select.row(self).await?;
        row.map(|row| Ok(RolloutRecord { summary: parse(&row, 0)?, body: parse(&row, 1)? })).transpose()
    }

    /// Those that have been started, newest first.
    pub async fn rollouts(&mut self, scope: Option<&[String]>, paging: &Paging) -> Result<Page<Rollout>> {
        let mut source = sql!(" FROM rollouts r WHERE state NOT IN ('reviewing', 'draft')");
        require_within(&mut source, scope);
        let keys = vec![Key::Integer("started_at"), Key::Text("id")];
        let listing = Listing { columns: "summary", source, keys, descending: true, counting: Counting::All };
        listing.page(self, paging, |row| parse(row, 0)).await
    }

    /// Those in one of these states that have not ended, oldest first.
    pub async fn open_rollouts(
        &mut self,
        states: &[RolloutState],
        scope: Option<&[String]>,
    ) -> Result<Vec<Rollout>> {
        let mut select = sql!("SELECT summary FROM rollouts r WHERE ended_at IS NULL AND state");
        select.among(states.iter().map(|state| state.as_str()));
        require_within(&mut select, scope);
        sql!(select, " ORDER BY started_at");
        select.bodies(self).await
    }

    async fn connections_of_rollout(&mut self, id: &str) -> Result<Vec<String>> {
        sql!("SELECT DISTINCT connection_id FROM rollout_connections WHERE rollout_id = ? ORDER BY connection_id", id)
            .texts(self)
            .await
    }
}

impl Writer {
    pub async fn put_rollout<T: Serialize>(
        &mut self,
        RolloutRecord { summary, body }: &RolloutRecord<T>,
    ) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO rollouts (id, state, started_at, ended_at, summary, body) VALUES (?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET state = excluded.state, started_at = excluded.started_at,
                 ended_at = excluded.ended_at, summary = excluded.summary, body = excluded.body",
            &summary.id,
            summary.state.as_str(),
            summary.started_at,
            summary.ended_at,
            json(summary)?,
            json(body)?,
        );
        upsert.run(self).await?;
        let connections = self.connections_of_rollout(&summary.id).await?;
        self.announce(&connections.join(","), Collection::Rollouts).await
    }

    /// There must be one.
    pub async fn set_rollout_connections(&mut self, id: &str, connection_ids: &[&str]) -> Result<()> {
        sql!("DELETE FROM rollout_connections WHERE rollout_id = ?", id).run(self).await?;
        let mut insert = sql!("INSERT INTO rollout_connections (rollout_id, connection_id)");
        insert.values(connection_ids.iter().map(|connection| [id, connection].map(Bound::from)));
        insert.run(self).await.map(drop)
    }

    /// Those that were asked for before `time`, and never started.
    pub async fn forget_drafts(&mut self, time: Time) -> Result<()> {
        self.remove_rollouts(sql!(
            "DELETE FROM rollouts WHERE state IN ('reviewing', 'draft') AND started_at < ?",
            time
        ))
        .await
    }

    pub async fn remove_rollouts_before(&mut self, time: Time) -> Result<()> {
        self.remove_rollouts(sql!("DELETE FROM rollouts WHERE ended_at < ?", time)).await
    }

    async fn remove_rollouts(&mut self, delete: Sql) -> Result<()> {
        delete.run(self).await?;
        sql!("DELETE FROM rollout_connections WHERE rollout_id NOT IN (SELECT id FROM rollouts)")
            .run(self)
            .await
            .map(drop)
    }
}

fn require_within(statement: &mut Sql, scope: Option<&[String]>) {
    if let Some(ids) = scope {
        sql!(
            statement,
            " AND NOT EXISTS (SELECT 1 FROM rollout_connections c WHERE c.rollout_id = r.id AND c.connection_id NOT"
        );
        statement.among(ids);
        sql!(statement, ")");
    }
}
