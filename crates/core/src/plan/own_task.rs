//! What the provider's task that a write started, or was aimed at, says of that write.

use super::Verdict;
use crate::task::{ProviderTask, Report, TaskState};

/// For a write that started `task`. `seen` is what the resource itself shows.
pub(super) fn started(task: &ProviderTask, seen: Verdict) -> Verdict {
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
pub(super) fn unproven(seen: Verdict) -> Verdict {
    if seen == Verdict::Succeeded { Verdict::NoSign } else { seen }
}

/// For a write that is to bring `task` from the status `before` to one of `wanted`.
pub(super) fn steered(task: &ProviderTask, before: Option<&str>, wanted: &[String]) -> Verdict {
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
