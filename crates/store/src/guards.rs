//! Locks, freezes and marks. Those of a deleted cluster, and freezes that have ended, are never returned.

use quarterdeck_core::api::{Collection, GuardKind, Page};
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::paging::{Counting, Key, Listing};
use crate::sql::{Sql, json, parse, sql};
use crate::{Paging, Reader, Result, Writer, now};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuardRecord {
    pub id: String,
    pub kind: GuardKind,
    pub cluster_id: Option<String>,
    /// It has a column, which follows a renamed connection.
    #[serde(skip)]
    pub connection_id: Option<String>,
    /// Its name and value.
    pub label: Option<(String, String)>,
    pub reason: Option<String>,
    pub until: Option<Time>,
    pub by: String,
    pub at: Time,
}

impl Reader {
    pub async fn guard(&mut self, id: &str) -> Result<Option<GuardRecord>> {
        Ok(self.guards_where(sql!(" AND g.id = ?", id)).await?.pop())
    }

    /// Those on connections and labels.
    pub async fn wide_guards(&mut self) -> Result<Vec<GuardRecord>> {
        self.guards_where(sql!(" AND g.cluster_id IS NULL")).await
    }

    pub async fn guards_of(&mut self, cluster_id: &str) -> Result<Vec<GuardRecord>> {
        self.guards_where(sql!(" AND g.cluster_id = ?", cluster_id)).await
    }

    /// The wide guards with these ids, and after them those on the clusters that the connections see.
    pub async fn guard_page(
        &mut self,
        wide_ids: &[&str],
        connection_ids: &[String],
        paging: &Paging,
    ) -> Result<Page<GuardRecord>> {
        let mut source = in_force();
        sql!(source, " AND (g.id");
        source.among(wide_ids.iter().copied());
        sql!(
            source,
            " OR EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = g.cluster_id AND s.connection_id"
        );
        source.among(connection_ids);
        sql!(source, "))");
        let keys = vec![Key::Text("COALESCE(c.name_key, '')"), Key::Text("g.id")];
        let listing = Listing {
            columns: "g.body, g.connection_id",
            source,
            keys,
            descending: false,
            counting: Counting::All,
        };
        listing.page(self, paging, record).await
    }

    async fn guards_where(&mut self, condition: Sql) -> Result<Vec<GuardRecord>> {
        let mut select = sql!("SELECT g.body, g.connection_id");
        select.append(&in_force());
        select.append(&condition);
        sql!(select, " ORDER BY g.id");
        select.rows(self).await?.iter().map(record).collect()
    }
}

impl Writer {
    pub async fn add_guard(&mut self, guard: &GuardRecord) -> Result<()> {
        sql!("DELETE FROM guards WHERE ends_at <= ?", now()).run(self).await?;
        let insert = sql!(
            "INSERT INTO guards (id, cluster_id, connection_id, ends_at, body) VALUES (?, ?, ?, ?, ?)",
            &guard.id,
            guard.cluster_id.as_deref(),
            guard.connection_id.as_deref(),
            guard.until,
            json(guard)?,
        );
        insert.run(self).await?;
        self.announce_guard(guard).await
    }

    pub async fn remove_guard(&mut self, guard: &GuardRecord) -> Result<()> {
        sql!("DELETE FROM guards WHERE id = ?", &guard.id).run(self).await?;
        self.announce_guard(guard).await
    }

    async fn announce_guard(&mut self, guard: &GuardRecord) -> Result<()> {
        for collection in [Collection::Clusters, Collection::Connections] {
            match (&guard.cluster_id, &guard.connection_id) {
                (Some(id), _) => self.announce_for_cluster(id, collection).await?,
                (None, Some(id)) => self.announce(id, collection).await?,
                (None, None) => self.announce_everywhere(collection).await?,
            }
        }
        Ok(())
    }
}

fn in_force() -> Sql {
    sql!(
        " FROM guards g LEFT JOIN resources c ON c.id = g.cluster_id
          WHERE c.deleted_at IS NULL AND (g.ends_at IS NULL OR g.ends_at > ?)",
        now()
    )
}

fn record(row: &AnyRow) -> Result<GuardRecord> {
    Ok(GuardRecord { connection_id: row.try_get(1)?, ..parse(row, 0)? })
}
