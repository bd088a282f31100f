//! How observed tasks end, and failures that no task accounts for.

use quarterdeck_core::resource::{Kind, Phase, Summary};
use quarterdeck_core::task::{Fault, Origin, TaskState};

use super::ledger::{Entry, Ledger};
use super::{AFTERMATH, Transition};

impl Transition<'_> {
    pub(super) fn has_failed(&self) -> bool {
        self.after.summary.outcome() == Phase::Failed
            && self.before.as_ref().is_none_or(|before| before.summary.outcome() != Phase::Failed)
    }
}

impl Ledger<'_> {
    /// An observed task runs for as long as its resource is busy.
    pub fn follow(&mut self, transition: &Transition<'_>) {
        let resource = &transition.after;
        let fell = transition.has_failed() && transition.before.is_some() && transition.since.is_some();
        if fell
            && resource.deleted_at.is_none()
            && !self.entries.iter().any(|it| tells_failure(it, transition))
        {
            let title = format!("Update {}", resource.summary.name);
            self.add(transition, &format!("{}.update", resource.kind), title, self.now);
        }
        for entry in &mut self.entries {
            let task = entry.task();
            if task.origin == Origin::Observed
                && task.state == TaskState::Running
                && task.target == resource.id
            {
                let ending = ending(entry, transition);
                if ending.is_none() && task.provider_status == resource.summary.provider_status {
                    continue;
                }
                let detail = entry.edit();
                detail.task.provider_status =
                    resource.summary.provider_status.clone().filter(|_| resource.deleted_at.is_none());
                if let Some((state, error)) = ending {
                    detail.end(self.now, state, error);
                }
            }
        }
    }
}

/// Whether the task has the resource's new failure, or will have it when it ends.
fn tells_failure(entry: &Entry, transition: &Transition<'_>) -> bool {
    let (task, resource) = (entry.task(), &transition.after);
    let is_near = match resource.kind {
        Kind::Cluster => task.cluster.as_ref() == Some(&resource.id),
        _ if task.target == resource.id => true,
        // Our change may be about one of the fleet's nodes, or be making it.
        _ => {
            task.target == resource.cluster_id
                || (task.origin == Origin::Console && !task.kind.starts_with("fleet."))
        }
    };
    // A status can trail a task, or another resource's status. A second failure of its own is another.
    let is_own = task.origin == Origin::Observed && task.target == resource.id;

    is_near
        && match task.state {
            // A provider's task on one fleet ends as its feed says, and that is not about the whole cluster.
            TaskState::Running if task.origin == Origin::Provider && resource.kind == Kind::Cluster => {
                task.target == resource.id
            }
            TaskState::Running => true,
            TaskState::Failed | TaskState::Unknown => entry.reaches(transition.since, AFTERMATH) && !is_own,
            _ => entry.detail().is_held(),
        }
}

fn ending(entry: &Entry, transition: &Transition<'_>) -> Option<(TaskState, Option<Fault>)> {
    let (summary, is_gone) = (&transition.after.summary, transition.after.deleted_at.is_some());
    let verb = entry.task().kind.rsplit('.').next().unwrap_or_default();
    let deleting = verb == "delete";
    // What is first seen when it is already over has happened, whatever else ails the resource. But a new size or
    // version is only what was asked for.
    let is_done = entry.is_news && !deleting && !transition.has_failed();
    let takes_work = matches!(verb, "scale" | "upgrade");
    let words = |it: &Summary| it.reason.clone().or(it.provider_status.clone()).unwrap_or_default();
    let reason = words(summary);
    let is_old_failure = transition.before.as_ref().is_some_and(|old| words(&old.summary) == reason);
    Some(match summary.outcome() {
        _ if (is_gone && deleting) || matches!(verb, "health" | "fields") => (TaskState::Succeeded, None),
        phase if is_gone || (phase == Phase::Deleting && !deleting) => {
            (TaskState::Unknown, Some(Fault::new("gone", "It was deleted before this was seen to finish.")))
        }
        Phase::Creating | Phase::Updating | Phase::Deleting => return None,
        Phase::Failed if is_done && takes_work && is_old_failure => {
            let message = format!("It still shows an earlier failure, so this may have failed too: {reason}");
            (TaskState::Unknown, Some(Fault::new("unconfirmed", message)))
        }
        Phase::Failed if !is_done || takes_work => {
            (TaskState::Failed, Some(Fault::new("provider_failed", reason)))
        }
        _ if is_done => (TaskState::Succeeded, None),
        Phase::Ready | Phase::Degraded | Phase::Disabled if !deleting => (TaskState::Succeeded, None),
        _ => (TaskState::Unknown, None),
    })
}
