//! Records a deep read of a cluster or a shelf, and when the next is due.

use std::time::Duration;

use quarterdeck_core::api::Collection;
use quarterdeck_core::difference::Footing;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::task::TaskState;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Gap, LastRead, Record, Sighting, now};
use serde_json::Value;

use super::{BUSY_INTERVAL, Contents, Recorder, SKEW, SWEEP};
use crate::Result;
use crate::sync::feed::Import;
use crate::sync::observe::{Transition, observe};
use crate::sync::reports::Backlog;

/// After this long a busy cluster is probably stuck, and is read only at each refresh.
const BUSY_PATIENCE: Duration = Duration::from_secs(30 * 60);

impl Recorder<'_> {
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
