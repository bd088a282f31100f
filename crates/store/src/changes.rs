//! Counters that rise with each change, from which every server makes its live events.

use std::collections::BTreeMap;

use quarterdeck_core::api::Collection;
use sqlx::Row;

use crate::sql::sql;
use crate::{Reader, Result, Writer};

/// By connection id. That is empty for what belongs to no connection, and several joined by commas for what
/// is visible only with all of them.
pub type Counters = BTreeMap<(String, Collection), i64>;

impl Reader {
    pub async fn counters(&mut self) -> Result<Counters> {
        let mut counters = Counters::new();
        for row in sql!("SELECT connection_id, collection, counter FROM changes").rows(self).await? {
            if let Ok(collection) = row.try_get::<String, _>(1)?.parse() {
                counters.insert((row.try_get(0)?, collection), row.try_get(2)?);
            }
        }
        Ok(counters)
    }
}

impl Writer {
    pub async fn announce(&mut self, connection_id: &str, collection: Collection) -> Result<()> {
        let raise = sql!(
            "INSERT INTO changes (connection_id, collection, counter) VALUES (?, ?, 1)
             ON CONFLICT (connection_id, collection) DO UPDATE SET counter = changes.counter + 1",
            connection_id,
            collection.as_str(),
        );
        raise.run(self).await.map(drop)
    }

    pub(crate) async fn announce_everywhere(&mut self, collection: Collection) -> Result<()> {
        let raise = sql!(
            "INSERT INTO changes (connection_id, collection, counter) SELECT id, ?, 1 FROM connections WHERE 1 = 1
             ON CONFLICT (connection_id, collection) DO UPDATE SET counter = changes.counter + 1",
            collection.as_str(),
        );
        raise.run(self).await.map(drop)
    }

    /// Announces a change for every connection that sees the cluster.
    pub async fn announce_for_cluster(&mut self, cluster_id: &str, collection: Collection) -> Result<()> {
        let raise = sql!(
            "INSERT INTO changes (connection_id, collection, counter)
             SELECT connection_id, ?, 1 FROM sightings WHERE cluster_id = ?
             ON CONFLICT (connection_id, collection) DO UPDATE SET counter = changes.counter + 1",
            collection.as_str(),
            cluster_id,
        );
        raise.run(self).await.map(drop)
    }
}
