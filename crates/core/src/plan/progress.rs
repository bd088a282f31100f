//! Decides from the reads after a write whether it did what was wanted.

mod tasks;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Evidence, Goal, Wanted, Watched};
use crate::resource::{Phase, Reading};
use crate::task::ProviderTask;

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
    /// The resource shows the result, but the provider's task for it cannot be read in full. That may pass.
    Uncorroborated,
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
            progress.before = Some(tasks::standing(task));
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
        let vouched = self.on_record || (progress.task_id.is_some() && progress.seen);
        let as_it_was = !phase.is_busy() && progress.before.as_ref() == Some(&standing(telling));
        let phase = if shown && vouched && as_it_was { Phase::Ready } else { phase };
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
