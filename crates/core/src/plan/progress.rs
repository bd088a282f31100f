//! Decides from the reads after a write whether it did what was wanted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Evidence, Goal, Wanted, Watched, own_task};
use crate::resource::{Phase, Reading};
use crate::task::{ProviderTask, Report, TaskState};

/// What a read found of the watched resource.
#[derive(Clone, Copy, Debug)]
pub enum Sighting<'a> {
    Present(&'a Reading),
    /// Not found, which a new resource is for a while.
    Absent,
    /// Known to be deleted.
    Deleted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The provider is at work.
    Working,
    /// At rest, with no sign of the wanted result.
    NoSign,
    /// The provider's task for it is paused.
    Paused,
    /// The provider's task for it was cancelled.
    Cancelled,
    Succeeded,
    Failed(String),
    /// It has the wanted values, and the very failure that it had before. The provider may not have looked yet.
    StillFailed(String),
}

/// What has been learnt since just before the write. It is stored, so following survives a restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The provider's id of a new resource, once it is known.
    pub created_id: Option<String>,
    /// The provider's id of the task that the write started, if its reply named one.
    pub task_id: Option<String>,
    /// Resources that were there before the write, and so cannot be the new one.
    namesakes: Vec<String>,
    /// The watched resource's status and reason before the write.
    before: Option<(String, Option<String>)>,
    /// The values then of what must move, by path.
    values_before: BTreeMap<String, Value>,
    /// The provider's tasks then, of the kinds that the write causes. `None` if they are not known.
    tasks_before: Option<Vec<String>>,
    /// Whether the provider's feed has been readable, so that a read without it proves nothing.
    had_feed: bool,
    /// Whether it had the wanted values even then.
    shown_before: bool,
    /// Whether some read has differed from `before`, and so reflects the write.
    moved: bool,
    /// Whether what `Wanted::Seen` asks for has been.
    seen: bool,
    /// Whether the last read showed the wanted result without any read having shown the work.
    unconfirmed: bool,
}

impl Evidence {
    /// Notes how things stand before the write. `root` is the cluster or the shelf; `peers` are the
    /// region's clusters, for a new cluster.
    pub fn begin(&self, root: Option<&Reading>, peers: &[Reading]) -> Progress {
        let mut progress = Progress::default();
        let kin = root.into_iter().flat_map(|root| root.children_of(self.watched.kind()));
        // An old fleet may be edited to look like the new one; a region may have thousands of clusters.
        let namesakes = kin.chain(peers.iter().filter(|peer| self.watched.fits(peer)));
        if self.watched.is_new() {
            progress.namesakes = namesakes.map(|one| one.provider_id.clone()).collect();
        }
        let feed = root.map_or(Some(&[][..]), |root| root.tasks.as_deref());
        let alike = |feed: &[ProviderTask]| {
            feed.iter()
                .filter(|task| self.tasks.contains(&task.provider_kind))
                .map(|task| task.provider_id.clone())
                .collect()
        };
        progress.tasks_before = feed.map(alike);
        progress.had_feed = root.is_some_and(|root| root.tasks.is_some());
        if let Sighting::Present(watched) =
            self.locate(&progress, root.map_or(Sighting::Absent, Sighting::Present))
        {
            for wanted in self.signs() {
                if let Wanted::Moved { path } = wanted {
                    progress.values_before.insert(path.clone(), watched.at(path).clone());
                }
            }
            progress.before = Some(standing(self.telling(watched)));
            progress.shown_before = self.is_shown_by(&progress, watched);
        }
        if let Some(task) = self.own_task(&progress, feed) {
            progress.before = Some(standing(&task.reading()));
        }
        progress
    }

    /// Whether the watched resource has the wanted values, whatever its status.
    pub fn is_shown_by(&self, progress: &Progress, reading: &Reading) -> bool {
        matches!(self.goal, Goal::Settled(_))
            && self.wanted().iter().all(|wanted| progress.shows(wanted, reading))
    }

    /// Where no reply named the new resource: takes it as ours, if it is the sole new one that fits.
    /// `taken` are the ids of those that other changes made.
    pub fn adopt(&self, progress: &mut Progress, candidates: &[Reading], taken: &[String]) {
        let mut new = candidates
            .iter()
            .filter(|one| self.watched.fits(one) && !progress.namesakes.contains(&one.provider_id))
            .filter(|one| !taken.contains(&one.provider_id));
        if let (None, Some(sole), None) = (&progress.created_id, new.next(), new.next()) {
            progress.created_id = Some(sole.provider_id.clone());
        }
    }

    /// Finds the watched resource in a deep read of its cluster or shelf.
    pub fn locate<'a>(&self, progress: &Progress, root: Sighting<'a>) -> Sighting<'a> {
        let Sighting::Present(reading) = root else { return root };
        let child = |id: &String| reading.child(self.watched.kind(), id);
        match &self.watched {
            Watched::Cluster | Watched::NewCluster { .. } | Watched::Task { .. } => root,
            // A deep read leaves out what we know of only when the provider says that it is gone.
            Watched::Fleet { id } | Watched::Item { id, .. } => {
                child(id).map_or(Sighting::Deleted, Sighting::Present)
            }
            _ => match progress.created_id.as_ref().and_then(child) {
                Some(new) => Sighting::Present(new),
                None if progress.moved => Sighting::Deleted,
                None => Sighting::Absent,
            },
        }
    }

    /// The provider's id of the task that the write is aimed at, or is known to have started.
    pub fn own_task_id<'a>(&'a self, progress: &'a Progress) -> Option<&'a str> {
        match &self.watched {
            Watched::Task { id } => Some(id),
            _ => progress.task_id.as_deref(),
        }
    }

    pub fn own_task<'a>(
        &self,
        progress: &Progress,
        feed: Option<&'a [ProviderTask]>,
    ) -> Option<&'a ProviderTask> {
        let id = self.own_task_id(progress)?;
        feed?.iter().find(|task| task.provider_id == id)
    }

    /// The provider's tasks that the write must have caused: the one that its reply named, or else each that
    /// is the only new one of its kind that fits.
    pub fn caused<'a>(&self, progress: &Progress, feed: Option<&'a [ProviderTask]>) -> Vec<&'a ProviderTask> {
        if progress.task_id.is_some() {
            return Vec::from_iter(self.own_task(progress, feed));
        }
        let new = self.new_tasks(progress, feed);
        let alone = |task: &&ProviderTask| {
            task.report != Report::Unread
                && new.iter().filter(|one| one.provider_kind == task.provider_kind).count() == 1
        };
        new.iter().copied().filter(alone).collect()
    }

    /// `feed` is the cluster's tasks, from the same read.
    pub fn judge(
        &self,
        progress: &mut Progress,
        sighting: Sighting<'_>,
        feed: Option<&[ProviderTask]>,
    ) -> Verdict {
        let own = self.own_task(progress, feed);
        if let Goal::Status(wanted) = &self.goal {
            let before = progress.before.as_ref().map(|(status, _)| status.as_str());
            return own.map_or(Verdict::NoSign, |task| own_task::steered(task, before, wanted));
        }
        progress.seen |= self.caused(progress, feed).iter().any(|task| task.state == TaskState::Succeeded);
        if progress.task_id.is_none() {
            return self.judge_with_new_tasks(progress, sighting, feed);
        }
        match (self.judge_resource(progress, sighting), own) {
            (seen, _) if matches!(sighting, Sighting::Deleted) => seen,
            (seen, Some(task)) => own_task::started(task, seen),
            (seen, None) => own_task::unproven(seen),
        }
    }

    /// Where no reply named a task, any new one of a fitting kind may be the write's.
    fn judge_with_new_tasks(
        &self,
        progress: &mut Progress,
        sighting: Sighting<'_>,
        feed: Option<&[ProviderTask]>,
    ) -> Verdict {
        let new = self.new_tasks(progress, feed);
        let all_of_its_kind_failed = |task: &&&ProviderTask| {
            new.iter().all(|one| one.provider_kind != task.provider_kind || one.state == TaskState::Failed)
        };
        let failed = new.iter().find(all_of_its_kind_failed).filter(|task| task.report != Report::Unread);
        let caused = self.caused(progress, feed);
        let failure =
            failed.map(|task| task.failure()).or_else(|| caused.iter().find_map(|task| task.shortfall()));
        // The resource may keep the new values although its nodes never got them.
        let cancelled = caused.iter().any(|task| task.state == TaskState::Cancelled);
        progress.had_feed |= feed.is_some();
        let running = new.iter().any(|task| task.state.is_open() || task.report == Report::Unread);
        let unreadable = feed.is_none() && progress.had_feed && !self.tasks.is_empty();
        match (self.judge_resource(progress, sighting), failure) {
            (Verdict::Succeeded, _) if self.goal == Goal::Gone => Verdict::Succeeded,
            // The task has the provider's reason, where a status has none.
            (_, Some(reason)) => Verdict::Failed(reason),
            (_, None) if cancelled && !running => Verdict::Cancelled,
            (Verdict::Succeeded, None) if unreadable => Verdict::Working,
            (Verdict::Succeeded | Verdict::NoSign | Verdict::StillFailed(_), None) if running => {
                Verdict::Working
            }
            (verdict, None) => verdict,
        }
    }

    /// The reading whose status counts: a wanted part that is busy or has failed, or else the resource itself.
    fn telling<'a>(&self, reading: &'a Reading) -> &'a Reading {
        let counts = |part: &&Reading| {
            self.signs().any(|one| matches!(one, Wanted::Parts { kind, .. } if *kind == part.kind))
        };
        let parts = || reading.children.iter().filter(counts);
        let at_work = parts().find(|part| matches!(part.summary.phase, Phase::Creating | Phase::Updating));
        let troubled = at_work.or_else(|| parts().find(|part| part.summary.phase == Phase::Failed));
        troubled
            .filter(|_| matches!(reading.summary.outcome(), Phase::Ready | Phase::Degraded))
            .unwrap_or(reading)
    }

    fn new_tasks<'a>(&self, progress: &Progress, feed: Option<&'a [ProviderTask]>) -> Vec<&'a ProviderTask> {
        let Some((before, feed)) = progress.tasks_before.as_ref().zip(feed) else { return vec![] };
        let elsewhere = |fleet: &String| match &self.watched {
            Watched::Fleet { id } => fleet != id,
            Watched::NewFleet { .. } | Watched::NewFleetLike { .. } => match &progress.created_id {
                Some(id) => fleet != id,
                // One that fails may never be listed.
                None => progress.namesakes.contains(fleet),
            },
            _ => false,
        };
        let new = feed
            .iter()
            .filter(|task| self.tasks.contains(&task.provider_kind) && !before.contains(&task.provider_id));
        new.filter(|task| !task.fleet_id.as_ref().is_some_and(elsewhere)).collect()
    }

    fn judge_resource(&self, progress: &mut Progress, sighting: Sighting<'_>) -> Verdict {
        let reading = match (sighting, &self.goal) {
            (Sighting::Present(reading), _) => reading,
            (Sighting::Absent, _) => return Verdict::NoSign,
            (Sighting::Deleted, Goal::Gone) => return Verdict::Succeeded,
            (Sighting::Deleted, _) => return Verdict::Failed("It was deleted before this finished.".into()),
        };
        let telling = self.telling(reading);
        // Just after a write, providers still report the old status, be it success or failure.
        progress.moved |= progress.before.as_ref() != Some(&standing(telling));
        progress.seen |=
            self.signs().any(|one| matches!(one, Wanted::Seen(status) if status == reading.status()));
        let was_unconfirmed = std::mem::take(&mut progress.unconfirmed);
        let phase = telling.summary.outcome();
        let reason = || match (&telling.summary.reason, telling.kind == reading.kind) {
            (Some(reason), _) => reason.clone(),
            (None, true) => telling.status().to_owned(),
            (None, false) => format!("{} is {}.", telling.summary.name, telling.status()),
        };
        let failure = || Verdict::Failed(reason());

        if self.goal == Goal::Gone {
            return match phase {
                Phase::Failed if progress.moved => failure(),
                Phase::Deleting => Verdict::Working,
                _ => Verdict::NoSign,
            };
        }
        let shown = self.is_shown_by(progress, reading);
        match phase {
            Phase::Deleting => Verdict::Failed("It is being deleted.".into()),
            Phase::Creating | Phase::Updating => Verdict::Working,
            Phase::Failed if progress.moved => failure(),
            Phase::Ready | Phase::Degraded if shown && (progress.moved || was_unconfirmed) => {
                progress.unconfirmed = was_unconfirmed;
                match self.wanted().iter().find_map(|one| one.survivor(reading)) {
                    Some(address) => Verdict::Failed(format!(
                        "The size is as asked, but the provider removed other nodes: {address} is still there."
                    )),
                    None => Verdict::Succeeded,
                }
            }
            // The new value may be stored a moment before the status changes: look once more.
            Phase::Ready | Phase::Degraded if shown => {
                progress.unconfirmed = true;
                Verdict::Working
            }
            // A retry after a failure looks the same until the provider starts on it.
            Phase::Failed if progress.shown_before => Verdict::NoSign,
            Phase::Failed if shown => Verdict::StillFailed(reason()),
            _ => Verdict::NoSign,
        }
    }
}

impl Progress {
    fn shows(&self, wanted: &Wanted, reading: &Reading) -> bool {
        match wanted {
            Wanted::Moved { path } => self.values_before.get(path).is_some_and(|old| old != reading.at(path)),
            Wanted::Seen(_) => self.seen,
            Wanted::Any(all) => all.iter().any(|one| self.shows(one, reading)),
            other => other.shows(reading),
        }
    }
}

fn standing(reading: &Reading) -> (String, Option<String>) {
    let failed = reading.summary.outcome() == Phase::Failed;
    // A healthy resource's reason changes with its health, which says nothing about our write.
    (reading.status().to_owned(), reading.summary.reason.clone().filter(|_| failed))
}

#[cfg(test)]
mod tests;
