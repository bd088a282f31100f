//! Which connections see which clusters and shelves.

use std::collections::HashMap;

use quarterdeck_core::api::Collection;
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::sql::{json, parse, sql};
use crate::{Reader, Record, Result, Writer};

/// One connection's knowledge of one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    /// The scope and roles under which it was last seen.
    pub scope: String,
    /// Of the cluster's entry in the last listing.
    pub digest: String,
    /// Set while listings lack the cluster: when one last had it.
    pub missing_since: Option<Time>,
    /// Why the connection knows of the cluster, but cannot see how it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blind: Option<String>,
}

/// By cluster id and then connection id.
pub type Sightings = HashMap<String, HashMap<String, Sighting>>;

impl Reader {
    /// The clusters that a connection has seen in a region, and that are not known to be deleted.
    pub async fn sighted(&mut self, connection_id: &str, region: &str) -> Result<Vec<(Record, Sighting)>> {
        let select = sql!(
            "SELECT r.body, s.body FROM sightings s JOIN resources r ON r.id = s.cluster_id
             WHERE s.connection_id = ? AND r.kind = 'cluster' AND r.region = ? AND r.deleted_at IS NULL",
            connection_id,
            region,
        );
        let mut all = vec![];
        let take = |row: &AnyRow| {
            all.push((parse(row, 0)?, parse(row, 1)?));
            Ok(())
        };
        select.each(self, take).await?;
        Ok(all)
    }

    /// The shelves that a connection sees, in all its regions.
    pub async fn shelves(&mut self, connection_id: &str) -> Result<Vec<Record>> {
        let select = sql!(
            "SELECT r.body FROM resources r WHERE r.kind = 'shelf'
             AND EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = r.id AND s.connection_id = ?)",
            connection_id,
        );
        select.bodies(self).await
    }

    /// The clusters that are not known to be deleted, by name, and who lists each.
    pub async fn all_sighted(&mut self) -> Result<(Vec<Record>, Sightings)> {
        let select = sql!(
            "SELECT r.body, s.connection_id, s.body FROM resources r JOIN sightings s ON s.cluster_id = r.id
             WHERE r.kind = 'cluster' AND r.deleted_at IS NULL AND s.forgotten = 0 ORDER BY r.name_key, r.id"
        );
        let (mut clusters, mut sightings) = (vec![], Sightings::new());
        let take = |row: &AnyRow| {
            let cluster: Record = parse(row, 0)?;
            let listers = sightings.entry(cluster.id.clone()).or_default();
            if listers.is_empty() {
                clusters.push(cluster);
            }
            listers.insert(row.try_get(1)?, parse(row, 2)?);
            Ok(())
        };
        select.each(self, take).await?;
        Ok((clusters, sightings))
    }

    pub async fn sightings(&mut self, cluster_ids: &[&str]) -> Result<Sightings> {
        let mut select = sql!("SELECT cluster_id, connection_id, body FROM sightings WHERE cluster_id");
        select.among(cluster_ids.iter().copied());
        let mut all = Sightings::new();
        for row in select.rows(self).await? {
            all.entry(row.try_get(0)?).or_default().insert(row.try_get(1)?, parse(&row, 2)?);
        }
        Ok(all)
    }

    pub async fn sighting(&mut self, cluster_id: &str, connection_id: &str) -> Result<Option<Sighting>> {
        sql!(
            "SELECT body FROM sightings WHERE cluster_id = ? AND connection_id = ?",
            cluster_id,
            connection_id
        )
        .body(self)
        .await
    }

    /// How many clusters the connection's listings lack that are neither deleted nor forgotten.
    pub async fn count_missing(&mut self, connection_id: &str) -> Result<i64> {
        let count = sql!(
            "SELECT COUNT(*) FROM sightings s JOIN resources r ON r.id = s.cluster_id
             WHERE s.connection_id = ? AND s.missing = 1 AND s.forgotten = 0 AND r.deleted_at IS NULL",
            connection_id
        );
        count.number(self).await
    }
}

impl Writer {
    pub async fn put_sighting(
        &mut self,
        cluster_id: &str,
        connection_id: &str,
        sighting: &Sighting,
    ) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO sightings (cluster_id, connection_id, missing, forgotten, body) VALUES (?, ?, ?, 0, ?)
             ON CONFLICT (cluster_id, connection_id)
             DO UPDATE SET missing = excluded.missing, forgotten = 0, body = excluded.body",
            cluster_id,
            connection_id,
            sighting.missing_since.is_some(),
            json(sighting)?,
        );
        upsert.run(self).await.map(drop)
    }

    /// Returns how many clusters that takes off the lists.
    pub async fn forget_missing(&mut self, connection_id: &str) -> Result<i64> {
        let count = self.count_missing(connection_id).await?;
        sql!("UPDATE sightings SET forgotten = 1 WHERE connection_id = ? AND missing = 1", connection_id)
            .run(self)
            .await?;
        self.announce(connection_id, Collection::Clusters).await.map(|()| count)
    }

    pub async fn remove_sighting(&mut self, cluster_id: &str, connection_id: &str) -> Result<()> {
        sql!("DELETE FROM sightings WHERE cluster_id = ? AND connection_id = ?", cluster_id, connection_id)
            .run(self)
            .await?;
        // Lists rely on every cluster having a sighting, if only a forgotten one of nobody's.
        let stand_in = sql!(
            "INSERT INTO sightings (cluster_id, connection_id, missing, forgotten, body) SELECT ?, '', 1, 1, '{}'
             WHERE NOT EXISTS (SELECT 1 FROM sightings WHERE cluster_id = ?)",
            cluster_id,
            cluster_id,
        );
        stand_in.run(self).await?;
        self.announce(connection_id, Collection::Clusters).await
    }
}
