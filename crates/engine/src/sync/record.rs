//! Writes what one read found into the store, in one transaction with the tasks that it implies.

mod contents;
mod inside;
mod listed;
mod read;

use std::time::Duration;

use contents::Contents;
pub(super) use contents::is_sought;
use quarterdeck_core::api::Collection;
use quarterdeck_core::difference::Footing;
use quarterdeck_core::resource::{Kind, Reading, Summary};
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, Store, Writer, new_id, now};
use serde_json::json;

use super::feed::{self, Import};
use super::observe::observe;
use super::reports::Backlog;
use crate::Result;
use crate::change::drop_unsent;
use crate::link::Link;

/// Between deep reads of a busy cluster.
pub(super) const BUSY_INTERVAL: Duration = Duration::from_secs(3);
/// Refreshes between the sweep's reads of one cluster.
pub(super) const SWEEP: u32 = 4;
/// How far a provider's clock may be behind ours, when asking whether a cluster is new.
const SKEW: Duration = Duration::from_secs(5 * 60);

pub(super) struct Recorder<'a> {
    writer: Writer,
    link: &'a Link,
    region: &'a str,
    /// When the read began.
    began: Time,
    /// Whether a cluster came, went or was upgraded, which shows on shelves such as quotas and templates.
    estate_changed: bool,
    /// How a deep read stands to the one before it.
    footing: Footing,
}

impl<'a> Recorder<'a> {
    pub async fn begin(store: &Store, link: &'a Link, region: &'a str, began: Time) -> Result<Self> {
        Ok(Self {
            writer: store.write().await?,
            link,
            region,
            began,
            estate_changed: false,
            footing: Footing::Equal,
        })
    }

    pub async fn commit(mut self) -> Result<()> {
        if self.estate_changed {
            let shelves = self.writer.shelves(&self.link.id).await?;
            for shelf in shelves.into_iter().filter(|shelf| shelf.region == self.region) {
                let read_due = shelf.read_due.min(now() + self.link.settings().refresh.min(BUSY_INTERVAL));
                self.writer.put_resource(&Record { read_due, read_urgent: true, ..shelf }).await?;
            }
        }
        Ok(self.writer.commit().await?)
    }

    /// `last_listed` is when a listing last had it, and `last_tasks` is what could still be read of its feed.
    pub async fn deleted(
        &mut self,
        cluster_id: &str,
        last_listed: Option<Time>,
        last_tasks: &[ProviderTask],
        backlog: &Backlog,
    ) -> Result<()> {
        let Some(before) =
            self.writer.resource(cluster_id).await?.filter(|record| record.deleted_at.is_none())
        else {
            return Ok(());
        };
        let mut transitions = vec![self.bury(&before, last_listed.max(Some(before.as_of))).await?];
        if let (Some(whole), Some(absent_at)) = (transitions.first_mut(), before.last_read.absent_at) {
            (whole.before, whole.since) = (None, Some(absent_at));
        }
        for (record, _) in self.writer.contents(cluster_id).await? {
            transitions.push(self.bury(&record, None).await?);
        }
        let mut news = Vec::new();
        if !last_tasks.is_empty() {
            let since = before.read_at.or(before.last_read.absent_at).map(|last| last - SKEW);
            news = Import::of(self.link, &before, &transitions)
                .whole(&mut self.writer, last_tasks, backlog, since)
                .await?;
        }
        observe(&mut self.writer, self.link, &before, &transitions, &news).await?;
        self.estate_changed = true;
        drop_unsent(&mut self.writer, cluster_id).await?;
        feed::close_all(&mut self.writer, cluster_id).await?;
        Ok(self.writer.announce_for_cluster(cluster_id, Collection::Clusters).await?)
    }

    /// The cluster as stored, if it is, and a record to update. `None` if the read is older than the
    /// cluster's deletion, and so must not bring it back.
    async fn find_cluster(&mut self, reading: &Reading) -> Result<Option<(Option<Record>, Record)>> {
        let identity = self.identity(reading, &reading.account, None);
        Ok(match self.writer.resource_by_identity(&identity).await? {
            Some(record) if record.deleted_at.is_none() => Some((Some(record.clone()), record)),
            Some(record) if record.deleted_at >= Some(self.began) => None,
            _ => {
                self.estate_changed |= reading.kind == Kind::Cluster;
                Some((None, self.mint(reading, identity, None)))
            }
        })
    }

    fn identity(&self, reading: &Reading, account: &str, parent_id: Option<&str>) -> String {
        json!([self.link.provider.name, account, self.region, reading.kind, parent_id, reading.provider_id])
            .to_string()
    }

    fn mint(&self, reading: &Reading, identity: String, within: Option<(&Record, String)>) -> Record {
        let id = new_id(reading.kind.as_str().get(..1).unwrap_or_default());
        let (cluster, parent_id) = within.unzip();
        Record {
            cluster_id: cluster.map_or(&id, |cluster| &cluster.id).clone(),
            id,
            kind: reading.kind,
            identity,
            parent_id,
            provider: self.link.provider.name.to_owned(),
            account: cluster.map_or(&reading.account, |cluster| &cluster.account).clone(),
            region: self.region.to_owned(),
            provider_id: reading.provider_id.clone(),
            summary: reading.summary.clone(),
            phase_since: reading.updated_at.map_or(self.began, |at| at.min(self.began)),
            as_of: self.began,
            read_at: None,
            read_error: None,
            gaps: Default::default(),
            inside: Default::default(),
            read_due: Time::default(),
            read_urgent: false,
            last_read: Default::default(),
            deleted_at: None,
        }
    }

    fn take_summary(&mut self, record: &mut Record, summary: &Summary) {
        self.estate_changed |= record.kind == Kind::Cluster && record.summary.version != summary.version;
        if record.summary.phase != summary.phase {
            record.phase_since = self.began;
        }
        record.summary = summary.clone();
        record.as_of = self.began;
    }
}
