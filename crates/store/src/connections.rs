//! What is known about each connection. A row outlives its entry in the config file.

use std::collections::BTreeMap;

use quarterdeck_core::api::Collection;
use quarterdeck_core::lifecycle::Ends;
use quarterdeck_core::task::Fault;
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sql::{json, sql};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ConnectionRecord {
    pub id: String,
    pub name: String,
    pub provider: String,
    /// The provider's id of the account or project, once a login has told it.
    pub account: Option<String>,
    pub account_name: Option<String>,
    /// Why the last login failed.
    pub error: Option<Fault>,
    /// Clusters that it no longer sees, but that are not known to be deleted.
    pub missing: i64,
    pub regions: BTreeMap<String, RegionRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RegionRecord {
    /// When the last complete listing began.
    pub synced_at: Option<Time>,
    /// Why the last listing failed.
    pub error: Option<Fault>,
    pub traits: Value,
    pub clusters: i64,
    /// When the last try at a listing or a login ended, and when the next will be overdue.
    pub tried_at: Option<Time>,
    pub late_at: Option<Time>,
    pub outage: Option<Outage>,
    /// The provider's own dates, if it gives any.
    pub ends_of_life: Ends,
}

/// Tries that have failed, one after another, up to the last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub since: Time,
    pub failures: u32,
    pub message: String,
}

impl Reader {
    pub async fn connections(&mut self) -> Result<Vec<ConnectionRecord>> {
        sql!("SELECT body FROM connections ORDER BY name").bodies(self).await
    }

    pub async fn connection_record(&mut self, id: &str) -> Result<Option<ConnectionRecord>> {
        sql!("SELECT body FROM connections WHERE id = ?", id).body(self).await
    }
}

impl Writer {
    pub async fn put_connection(&mut self, record: &ConnectionRecord) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO connections (id, name, body) VALUES (?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            &record.id,
            &record.name,
            json(record)?,
        );
        upsert.run(self).await?;
        self.announce(&record.id, Collection::Connections).await
    }

    /// Hands everything of a connection that was renamed to its new self, and forgets the old name.
    pub async fn inherit_connection(&mut self, old_id: &str, new_id: &str) -> Result<()> {
        self.be_patient();
        // How each cluster in a rollout's body names its connection.
        let [old_field, new_field] = [old_id, new_id].map(|id| format!(r#""connection_id":"{id}""#));
        for statement in [
            sql!("UPDATE tasks SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!("UPDATE gaps SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!("UPDATE guards SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!("UPDATE handouts SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!("UPDATE rollouts SET body = REPLACE(body, ?, ?)", old_field, new_field),
            sql!("UPDATE rollout_connections SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!("UPDATE audit SET connection_id = ? WHERE connection_id = ?", new_id, old_id),
            sql!(
                "UPDATE sightings SET connection_id = ? WHERE connection_id = ?
                 AND cluster_id NOT IN (SELECT cluster_id FROM sightings WHERE connection_id = ?)",
                new_id,
                old_id,
                new_id,
            ),
            sql!("DELETE FROM sightings WHERE connection_id = ?", old_id),
            sql!("DELETE FROM outcomes WHERE connection_id = ?", old_id),
            sql!("DELETE FROM leases WHERE connection_id = ?", old_id),
            sql!("DELETE FROM connections WHERE id = ?", old_id),
        ] {
            statement.run(self).await?;
        }
        self.announce(new_id, Collection::Tasks).await
    }
}
