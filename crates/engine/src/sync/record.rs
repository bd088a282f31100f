//! Writes what one read found into the store, in one transaction with the tasks that it implies.

mod contents;
mod inside;

use std::time::Duration;

use contents::Contents;
pub(super) use contents::is_sought;
use quarterdeck_core::api::Collection;
use quarterdeck_core::difference::Footing;
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::task::{ProviderTask, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Gap, LastRead, Record, Sighting, Store, Writer, new_id, now};
use serde_json::{Value, json};

use super::feed::{self, Import};
use super::observe::{Transition, observe};
use super::reports::Backlog;
use crate::Result;
use crate::change::drop_unsent;
use crate::link::Link;

/// Between deep reads of a busy cluster.
pub(super) const BUSY_INTERVAL: Duration = Duration::from_secs(3);
/// After this long a busy cluster is probably stuck, and is read only at each refresh.
const BUSY_PATIENCE: Duration = Duration::from_secs(30 * 60);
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
            for shelf in self
                .writer
                .shelves(&self.link.id)
                .await?
                .into_iter()
                .filter(|shelf| shelf.region == self.region)
            {
                let read_due = shelf.read_due.min(now() + self.link.settings().refresh.min(BUSY_INTERVAL));
                self.writer.put_resource(&Record { read_due, read_urgent: true, ..shelf }).await?;
            }
        }
        Ok(self.writer.commit().await?)
    }

    /// A cluster's entry in a listing. `last_listing` is when the one before it began. What has changed is told by
    /// the deep read that follows, which has the whole document and the provider's tasks. Unless it `tells`, only the
    /// sighting is kept.
    pub async fn listed(
        &mut self,
        reading: &Reading,
        sighting: &Sighting,
        last_listing: Option<Time>,
        tells: bool,
    ) -> Result<()> {
        let Some((before, mut cluster)) = self.find_cluster(reading).await? else { return Ok(()) };
        if cluster.as_of <= self.began && (tells || before.is_none()) {
            // A listing may say less than a deep read did; what it leaves out stays until the next one.
            let old_document = self.writer.document(&cluster.id).await?;
            let mut document = reading.document.clone();
            if let (Some(listed), Some(old)) = (document.as_object_mut(), old_document.as_object()) {
                for (key, value) in old {
                    listed.entry(key).or_insert_with(|| value.clone());
                }
            }
            self.writer.put_document(&cluster.id, &document).await?;
            // A first listing, or one with wider roles, shows clusters that are new only to us.
            let born_since = |last: &Time| reading.summary.created_at.is_none_or(|born| born + SKEW >= *last);
            match before {
                Some(old) => {
                    cluster.last_read.overwritten.get_or_insert(old.snapshot(old_document).into());
                }
                // A new context is no new cluster.
                None if !self.link.connection.issues_access() => {}
                None => cluster.last_read.absent_at = last_listing.filter(born_since),
            }
            let size = reading.summary.size.or(cluster.summary.size);
            let version = reading.summary.version.clone().or(cluster
                .summary
                .version
                .clone()
                .filter(|_| sighting.blind.is_some()));
            self.take_summary(&mut cluster, &Summary { size, version, ..reading.summary.clone() });
            cluster.read_due = Time::default();
            cluster.read_urgent = last_listing.is_some() || cluster.summary.phase != Phase::Ready;
            self.writer.put_resource(&cluster).await?;
        }
        self.writer.put_sighting(&cluster.id, &self.link.id, sighting).await?;
        Ok(self.writer.announce_for_cluster(&cluster.id, Collection::Clusters).await?)
    }

    /// A shelf that the connection can see, to be read soon.
    pub async fn sighted(&mut self, shelf: &Reading) -> Result<()> {
        let Some((_, record)) = self.find_cluster(shelf).await? else { return Ok(()) };
        let record = Record { read_due: Time::default(), read_urgent: true, ..record };
        self.writer.put_resource(&record).await?;
        Ok(self.writer.put_sighting(&record.id, &self.link.id, &Sighting::default()).await?)
    }

    pub async fn out_of_sight(&mut self, shelf_id: &str) -> Result<()> {
        Ok(self.writer.remove_sighting(shelf_id, &self.link.id).await?)
    }

    /// A deep read that also looked for `known_fleets`. Returns the cluster's id, unless it has been
    /// deleted since.
    pub async fn read(
        &mut self,
        reading: &Reading,
        backlog: &Backlog,
        scope: String,
        known_fleets: &[String],
    ) -> Result<Option<String>> {
        let Some((before, mut cluster)) = self.find_cluster(reading).await? else { return Ok(None) };
        if cluster.read_at > Some(self.began) {
            return Ok(Some(cluster.id));
        }
        if cluster.kind == Kind::Cluster && self.writer.sighting(&cluster.id, &self.link.id).await?.is_none()
        {
            let sighting = Sighting { scope: scope.clone(), ..Sighting::default() };
            self.writer.put_sighting(&cluster.id, &self.link.id, &sighting).await?;
        }
        let mut changed = cluster.read_at.is_none() || cluster.read_error.is_some();
        let earlier = cluster.clone();
        if earlier.last_read.scope.as_ref().is_some_and(|last| *last != scope) {
            self.footing = Footing::OtherRoles;
        }
        let mut transitions = Vec::new();
        if cluster.as_of <= self.began {
            let stored = self.writer.document(&cluster.id).await?;
            changed |= self.writer.put_document(&cluster.id, &reading.document).await?;
            self.take_summary(&mut cluster, &reading.summary);
            self.schedule(&mut cluster, reading);
            cluster.last_read = LastRead { scope: Some(scope), ..LastRead::default() };
            transitions.extend(before.map(|old| self.transition(&old, stored, &cluster, &reading.document)));
        }
        if backlog.remains {
            cluster.read_due = now();
        }
        let gap = |(kind, reason): (&Kind, &String)| {
            let read_at = cluster.gaps.get(kind).map_or(cluster.read_at, |gap| gap.read_at);
            (*kind, Gap { reason: reason.clone(), read_at })
        };
        let gaps = reading.gaps.iter().map(gap).collect();
        changed |= gaps != cluster.gaps;
        (cluster.read_at, cluster.read_error, cluster.gaps) = (Some(self.began), None, gaps);
        self.writer.put_resource(&cluster).await?;

        // Fleets that come with a new cluster, or go with a deleted one, are no events of their own.
        let was = earlier.last_read.overwritten.as_ref().map_or(&earlier.summary, |old| &old.summary);
        let settled =
            [was, &reading.summary].iter().all(|it| !matches!(it.phase, Phase::Creating | Phase::Deleting));
        let since =
            |kind| earlier.gaps.get(&kind).map_or(earlier.read_at, |gap| gap.read_at).filter(|_| settled);
        let covers = Vec::from_iter(Kind::ALL.iter().copied().filter(|kind| !kind.is_inside()));
        let read = Contents { reading, known_fleets, covers: &covers };
        changed |= self.contents(&cluster, read, since, &mut transitions).await?;
        // After the contents, since a task can name a fleet only once that is stored.
        let mut news = Vec::new();
        if let Some(listed) = &reading.tasks {
            let import = Import::of(self.link, &cluster, &transitions);
            let last = earlier.read_at.or(earlier.last_read.absent_at);
            news = import.whole(&mut self.writer, listed, backlog, last.map(|last| last - SKEW)).await?;
        }
        observe(&mut self.writer, self.link, &cluster, &transitions, &news).await?;
        if changed {
            self.writer.announce_for_cluster(&cluster.id, Collection::Clusters).await?;
        }
        // Forms choose from what is on the shelves, such as a template that has just been made.
        if changed && cluster.kind == Kind::Shelf {
            self.link.forget_catalogs().await;
        }
        Ok(Some(cluster.id))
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

    /// From the cluster's last deep read, or else its first listing, to this read. `old` is as it is stored.
    fn transition<'r>(
        &self,
        old: &Record,
        stored: Value,
        new: &Record,
        document: &'r Value,
    ) -> Transition<'r> {
        let LastRead { overwritten, absent_at, .. } = old.last_read.clone();
        let before = overwritten.map_or_else(|| old.snapshot(stored), |snapshot| *snapshot);
        Transition {
            since: absent_at.or(Some(before.as_of)),
            before: absent_at.is_none().then_some(before),
            after: new.clone(),
            document,
            footing: if old.last_read.scope.is_none() { Footing::Listing } else { self.footing },
        }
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

    fn schedule(&self, cluster: &mut Record, reading: &Reading) {
        let refresh = self.link.settings().refresh;
        let tasks = || reading.tasks.iter().flatten();
        let running = || tasks().filter(|task| matches!(task.state, TaskState::Queued | TaskState::Running));
        let busy = [reading].into_iter().chain(&reading.children).any(|one| one.summary.phase.is_busy());
        cluster.read_urgent = busy || tasks().any(|task| task.state.is_open());
        let is_old = |since: Time| self.began.since(since) > BUSY_PATIENCE;
        let stuck = match running().map(|task| task.started_at).max() {
            Some(latest) => is_old(latest),
            None if !busy || tasks().any(|task| task.state == TaskState::Paused) => true,
            None => cluster.summary.phase.is_busy() && is_old(cluster.phase_since),
        };
        cluster.read_due = now()
            + match (cluster.read_urgent, stuck) {
                (true, false) => BUSY_INTERVAL.min(refresh),
                (true, true) => refresh,
                (false, _) => refresh.saturating_mul(SWEEP),
            };
    }
}
