//! Resources and their documents.

use std::collections::{BTreeMap, HashMap};

use quarterdeck_core::resource::{Kind, Reading, Summary};
use quarterdeck_core::task::Fault;
use quarterdeck_core::text::fold;
use quarterdeck_core::time::Time;
use quarterdeck_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::Row;

use crate::search::haystack;
use crate::sql::{json, parse, sql};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub kind: Kind,
    /// No two resources that are not deleted have the same.
    pub identity: String,
    /// The cluster or shelf that it is in; for one of those, its own id.
    pub cluster_id: String,
    pub parent_id: Option<String>,
    pub provider: String,
    pub account: String,
    pub region: String,
    pub provider_id: String,
    pub summary: Summary,
    pub phase_since: Time,
    /// When the read that this came from began. An older read must not replace it.
    pub as_of: Time,
    /// When the last deep read of a cluster began.
    pub read_at: Option<Time>,
    /// Why the last deep read failed.
    pub read_error: Option<String>,
    /// The kinds of item that the last deep read of a cluster could not read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gaps: BTreeMap<Kind, Gap>,
    /// How the reads of a cluster's own Kubernetes API have gone, for its Viziers and its kubelets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inside: BTreeMap<Kind, Visit>,
    /// When the next deep read is due, and whether it goes before the sweep.
    pub read_due: Time,
    pub read_urgent: bool,
    #[serde(default, skip_serializing_if = "crate::LastRead::is_unset")]
    pub last_read: crate::LastRead,
    pub deleted_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    pub reason: String,
    /// When they were last read, if ever.
    pub read_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    /// Through which it was made.
    pub connection_id: String,
    /// When the last try began.
    pub tried_at: Time,
    /// When the last one that worked did.
    pub read_at: Option<Time>,
    pub error: Option<Fault>,
}

impl Record {
    pub fn location(&self) -> &str {
        self.summary.location.as_deref().unwrap_or(&self.region)
    }

    /// The resource as it was read, without what is inside it.
    pub fn reading(&self, document: Value) -> Reading {
        let Self { kind, provider_id, account, summary, .. } = self.clone();
        Reading { account, ..Reading::new(kind, provider_id, summary, document) }
    }
}

impl Reader {
    pub async fn resource(&mut self, id: &str) -> Result<Option<Record>> {
        sql!("SELECT body FROM resources WHERE id = ?", id).body(self).await
    }

    pub async fn resources(&mut self, ids: &[&str]) -> Result<HashMap<String, Record>> {
        let mut select = sql!("SELECT body FROM resources WHERE id");
        select.among(ids.iter().copied());
        let records: Vec<Record> = select.bodies(self).await?;
        Ok(records.into_iter().map(|record| (record.id.clone(), record)).collect())
    }

    /// The resource that has this identity, or else the last one that had it.
    pub async fn resource_by_identity(&mut self, identity: &str) -> Result<Option<Record>> {
        let select = sql!(
            "SELECT body FROM resources WHERE identity = ? ORDER BY deleted_at DESC NULLS FIRST LIMIT 1",
            identity
        );
        select.body(self).await
    }

    pub async fn document(&mut self, id: &str) -> Result<Value> {
        Ok(sql!("SELECT body FROM documents WHERE resource_id = ?", id).body(self).await?.unwrap_or_default())
    }

    pub async fn documents(&mut self, ids: &[&str]) -> Result<HashMap<String, Value>> {
        let mut select = sql!("SELECT resource_id, body FROM documents WHERE resource_id");
        select.among(ids.iter().copied());
        select.rows(self).await?.iter().map(|row| Ok((row.try_get(0)?, parse(row, 1)?))).collect()
    }

    /// All that is in a cluster or on a shelf, with their documents, by name.
    pub async fn contents(&mut self, cluster_id: &str) -> Result<Vec<(Record, Value)>> {
        self.some_contents(cluster_id, Kind::ALL).await
    }

    /// The same, of these kinds.
    pub async fn some_contents(&mut self, cluster_id: &str, kinds: &[Kind]) -> Result<Vec<(Record, Value)>> {
        let mut select = sql!(
            "SELECT r.body, d.body FROM resources r JOIN documents d ON d.resource_id = r.id
             WHERE r.cluster_id = ? AND r.id <> r.cluster_id AND r.deleted_at IS NULL AND r.kind",
            cluster_id
        );
        select.among(kinds.iter().map(|kind| kind.as_str()));
        sql!(select, " ORDER BY r.name_key, r.id");
        select.rows(self).await?.iter().map(|row| Ok((parse(row, 0)?, parse(row, 1)?))).collect()
    }

    /// The fleets and Viziers of all clusters that are failed, degraded or in a state that is not known.
    pub async fn unwell_parts(&mut self) -> Result<Vec<Record>> {
        let select = sql!(
            "SELECT body FROM resources WHERE kind IN ('fleet', 'vizier') AND phase IN ('failed', 'degraded', 'unknown')
             AND deleted_at IS NULL"
        );
        let mut parts: Vec<Record> = select.bodies(self).await?;
        parts.retain(|part| !part.summary.statusless);
        Ok(parts)
    }

    /// What these clusters hold of one kind.
    pub async fn held(&mut self, cluster_ids: &[&str], kind: Kind) -> Result<Vec<Record>> {
        let mut select = sql!(
            "SELECT body FROM resources WHERE kind = ? AND deleted_at IS NULL AND cluster_id",
            kind.as_str()
        );
        select.among(cluster_ids.iter().copied());
        select.bodies(self).await
    }

    /// Every fleet that a cluster has had.
    pub async fn fleets_ever(&mut self, cluster_id: &str) -> Result<Vec<Record>> {
        sql!("SELECT body FROM resources WHERE cluster_id = ? AND kind = 'fleet'", cluster_id)
            .bodies(self)
            .await
    }

    /// The cluster or shelf whose deep read has been due for longest.
    pub async fn most_overdue(
        &mut self,
        kind: Kind,
        connection_id: &str,
        region: &str,
        urgent: bool,
        now: Time,
    ) -> Result<Option<Record>> {
        let select = sql!(
            "SELECT r.body FROM resources r
             WHERE r.kind = ? AND r.deleted_at IS NULL AND r.read_urgent = ? AND r.read_due <= ?
             AND r.region = ? AND EXISTS (
                 SELECT 1 FROM sightings s WHERE s.cluster_id = r.id AND s.connection_id = ? AND s.missing = 0)
             ORDER BY r.read_due LIMIT 1",
            kind.as_str(),
            urgent,
            now,
            region,
            connection_id,
        );
        select.body(self).await
    }
}

/// An index entry has a size limit, and a provider's texts need not.
fn cut(text: &str, bytes: usize) -> String {
    // A NUL grows to three bytes when it is stored.
    let text = text.replace('\0', "\u{fffd}");
    text[..text.floor_char_boundary(bytes)].to_owned()
}

impl Writer {
    pub async fn put_resource(&mut self, record: &Record) -> Result<()> {
        let summary = &record.summary;
        let own =
            [&record.id, &record.provider_id, &record.region, &summary.name].map(|text| Some(text.as_str()));
        let optional = [
            &summary.version,
            &summary.provider_status,
            &summary.machine,
            &summary.address,
            &summary.location,
        ];
        let upsert = sql!(
            "INSERT INTO resources (id, kind, identity, cluster_id, parent_id, region, location, phase, phase_key,
                 name_key, version_key, size_key, created_key, search, read_at, read_due, read_urgent, read_failed,
                 deleted_at, body)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET phase = excluded.phase, phase_key = excluded.phase_key,
                 name_key = excluded.name_key, version_key = excluded.version_key, size_key = excluded.size_key,
                 created_key = excluded.created_key, search = excluded.search, read_at = excluded.read_at,
                 read_due = excluded.read_due, location = excluded.location,
                 read_urgent = excluded.read_urgent, read_failed = excluded.read_failed,
                 deleted_at = excluded.deleted_at, body = excluded.body",
            &record.id,
            record.kind.as_str(),
            &record.identity,
            &record.cluster_id,
            record.parent_id.as_deref(),
            &record.region,
            cut(record.location(), 200),
            summary.phase.as_str(),
            summary.phase as i64,
            cut(&fold(&summary.name), 600),
            summary.version.as_deref().and_then(Version::parse).map(Version::sort_key).unwrap_or_default(),
            summary.size.unwrap_or(-1),
            summary.created_at.unwrap_or_default(),
            cut(&haystack(own.into_iter().chain(optional.map(Option::as_deref))), 1600),
            record.read_at,
            record.read_due,
            record.read_urgent,
            record.read_error.is_some(),
            record.deleted_at,
            json(record)?,
        );
        upsert.run(self).await?;
        self.remember_names(record).await
    }

    /// Returns whether it differed from the stored one.
    pub async fn put_document(&mut self, id: &str, document: &Value) -> Result<bool> {
        let upsert = sql!(
            "INSERT INTO documents (resource_id, body) VALUES (?, ?)
             ON CONFLICT (resource_id) DO UPDATE SET body = excluded.body WHERE documents.body <> excluded.body",
            id,
            json(document)?,
        );
        Ok(upsert.run(self).await? > 0)
    }
}
