//! What the provider's own tasks say of a write: the one that it started or was aimed at, or those that came after it.

use super::{Evidence, Goal, Progress, Sighting, Verdict, Watched};
use crate::task::{ProviderTask, Report, TaskReport, TaskState};

impl Evidence {
    /// The provider's id of the task that the write is aimed at, or is known to have started.
    fn own_task_id<'a>(&'a self, progress: &'a Progress) -> Option<&'a str> {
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
            return own.map_or(Verdict::NoSign, |task| steered(task, progress.before.as_ref(), wanted));
        }
        progress.seen |= self.caused(progress, feed).iter().any(|task| task.state == TaskState::Succeeded);
        let seen = self.judge_resource(progress, sighting);
        if progress.task_id.is_none() {
            return self.with_new_tasks(progress, seen, feed);
        }
        match own {
            _ if matches!(sighting, Sighting::Deleted) => seen,
            // Its work may go on in another task.
            Some(task) if task.state == TaskState::Succeeded && seen == Verdict::NoSign => {
                self.with_new_tasks(progress, seen, feed)
            }
            Some(task) => started(task, seen),
            None if seen == Verdict::Succeeded => Verdict::Uncorroborated,
            None => seen,
        }
    }

    /// Any new task of a fitting kind may be the write's. `seen` is what the resource itself shows.
    fn with_new_tasks(
        &self,
        progress: &mut Progress,
        seen: Verdict,
        feed: Option<&[ProviderTask]>,
    ) -> Verdict {
        let new = self.new_tasks(progress, feed);
        let all_of_its_kind_failed = |task: &&&ProviderTask| {
            new.iter().all(|one| one.provider_kind != task.provider_kind || one.state == TaskState::Failed)
        };
        // Until its report is read, a task may be about another fleet.
        let failed = new.iter().find(all_of_its_kind_failed).filter(|task| task.report != Report::Unread);
        let caused = self.caused(progress, feed);
        let failure =
            failed.map(|task| task.failure()).or_else(|| caused.iter().find_map(|task| task.shortfall()));
        // The resource may keep the new values although its nodes never got them.
        let cancelled = caused.iter().any(|task| task.state == TaskState::Cancelled);
        progress.had_feed |= feed.is_some();
        let running = new.iter().any(|task| task.state.is_open());
        let unread = new.iter().any(|task| task.report == Report::Unread);
        let doubtful =
            new.iter().any(|task| task.report == Report::Unread && task.state != TaskState::Succeeded);
        let unreadable = feed.is_none() && progress.had_feed && !self.tasks.is_empty();
        match (seen, failure) {
            (Verdict::Succeeded, _) if self.goal == Goal::Gone => Verdict::Succeeded,
            // The task has the provider's reason, where a status has none.
            (_, Some(reason)) => Verdict::Failed(reason),
            (_, None) if cancelled && !running => Verdict::Cancelled,
            (_, None) if caused.iter().any(|task| task.state == TaskState::Paused) => Verdict::Paused,
            (Verdict::Succeeded, None) if unreadable => Verdict::Working,
            (Verdict::Succeeded | Verdict::NoSign | Verdict::StillFailed(_), None) if running => {
                Verdict::Working
            }
            (Verdict::Succeeded, None) if doubtful => Verdict::NoSign,
            (Verdict::Succeeded, None) if unread => Verdict::Uncorroborated,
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
        (TaskState::Failed, _) => Verdict::Failed(task.failure()),
        (TaskState::Succeeded, Some(shortfall)) => Verdict::Failed(shortfall),
        _ if seen != Verdict::Succeeded => seen,
        // Only its report tells whether every item went well.
        (TaskState::Succeeded, None) if task.report == Report::Unread => Verdict::Uncorroborated,
        (TaskState::Succeeded, None) => seen,
        // The resource has the new values long before its nodes do.
        (TaskState::Unknown, _) => Verdict::NoSign,
    }
}

/// A task's status, and how many of its stages and items have ended.
pub(super) fn standing(task: &ProviderTask) -> (String, Option<String>) {
    let ended = |report: &TaskReport| {
        let states = report.stages.iter().map(|it| it.state).chain(report.results.iter().map(|it| it.state));
        states.filter(|state| !state.is_open()).count().to_string()
    };
    let ended = if let Report::Read(report) = &task.report { Some(ended(report)) } else { None };
    (task.provider_status.clone().unwrap_or_default(), ended)
}

/// For a write that is to bring `task` from where it stood `before` to one of the statuses `wanted`.
fn steered(task: &ProviderTask, before: Option<&(String, Option<String>)>, wanted: &[String]) -> Verdict {
    let (status, ended) = standing(task);
    let is_wanted = |status: &str| wanted.iter().any(|word| word.eq_ignore_ascii_case(status));
    match (task.state, before) {
        _ if is_wanted(&status) => Verdict::Succeeded,
        (TaskState::Succeeded | TaskState::Failed | TaskState::Cancelled, _) => {
            Verdict::Failed(format!("The task ended first: the provider reports {status}."))
        }
        // One that pauses after each batch may have run between two reads.
        (TaskState::Paused, Some((was, done)))
            if *was == status && *done != ended && is_wanted(TaskState::Running.as_str()) =>
        {
            Verdict::Succeeded
        }
        (_, Some((was, _))) if *was == status => Verdict::NoSign,
        _ => Verdict::Working,
    }
}
