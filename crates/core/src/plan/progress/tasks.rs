//! What the provider's own tasks say of a write: the one that it started or was aimed at, or those that came after it.

use super::{Evidence, Goal, Progress, Sighting, Verdict, Watched};
use crate::task::{ProviderTask, Report, TaskState};

impl Evidence {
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
            return own.map_or(Verdict::NoSign, |task| steered(task, before, wanted));
        }
        progress.seen |= self.caused(progress, feed).iter().any(|task| task.state == TaskState::Succeeded);
        if progress.task_id.is_none() {
            return self.judge_with_new_tasks(progress, sighting, feed);
        }
        match (self.judge_resource(progress, sighting), own) {
            (seen, _) if matches!(sighting, Sighting::Deleted) => seen,
            (seen, Some(task)) => started(task, seen),
            (seen, None) => unproven(seen),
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
}

/// For a write that started `task`. `seen` is what the resource itself shows.
fn started(task: &ProviderTask, seen: Verdict) -> Verdict {
    match (task.state, task.shortfall()) {
        (TaskState::Queued | TaskState::Running, _) => Verdict::Working,
        (TaskState::Paused, _) => Verdict::Paused,
        (TaskState::Cancelled, _) => Verdict::Cancelled,
        // Its report has the reason, and tells whether every item went well.
        _ if task.report == Report::Unread && task.error.is_none() => Verdict::Working,
        (TaskState::Failed, _) => Verdict::Failed(task.failure()),
        (TaskState::Succeeded, _) if task.report == Report::Unread => Verdict::Working,
        (TaskState::Succeeded, Some(shortfall)) => Verdict::Failed(shortfall),
        (TaskState::Succeeded, None) => seen,
        // The resource has the new values long before its nodes do, so alone it proves nothing.
        (TaskState::Unknown, _) => unproven(seen),
    }
}

/// For a write whose task cannot be found, or is in a state that we do not know.
fn unproven(seen: Verdict) -> Verdict {
    if seen == Verdict::Succeeded { Verdict::NoSign } else { seen }
}

/// For a write that is to bring `task` from the status `before` to one of `wanted`.
fn steered(task: &ProviderTask, before: Option<&str>, wanted: &[String]) -> Verdict {
    let status = task.provider_status.as_deref().unwrap_or_default();
    match task.state {
        _ if wanted.iter().any(|word| word.eq_ignore_ascii_case(status)) => Verdict::Succeeded,
        TaskState::Succeeded | TaskState::Failed | TaskState::Cancelled => {
            Verdict::Failed(format!("The task ended first: the provider reports {status}."))
        }
        _ if before == Some(status) => Verdict::NoSign,
        _ => Verdict::Working,
    }
}
