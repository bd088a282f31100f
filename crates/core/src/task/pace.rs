//! How long a task has run, and how long one of its kind may.

use std::time::Duration;

use super::{Fault, Origin, TaskDetail, TaskState};
use crate::time::Time;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(60 * 60);

/// How long a task of this kind may run before it counts as stalled. docs/support.md lists these.
pub fn limit(kind: &str) -> Duration {
    let (noun, verb) = kind.split_once('.').unwrap_or((kind, ""));
    let node_by_node = ["upgrade", "rotate", "configure", "repair"].iter().any(|it| verb.starts_with(it));
    match noun {
        "cluster" | "fleet" if node_by_node => 6 * HOUR,
        "cluster" | "fleet" => HOUR,
        _ => 30 * MINUTE,
    }
}

impl TaskDetail {
    /// How long it ran, or has been running. A change made here runs from its first send, not while it waits in
    /// the queue. `None` if it was never sent, or was only seen when it was already over.
    pub fn ran_for(&self, now: Time) -> Option<Duration> {
        let task = &self.task;
        let began = match self.stages.first() {
            Some(first) if task.origin == Origin::Console => first.started_at?,
            _ => task.started_at,
        };
        let span = task.ended_at.unwrap_or(now).since(began);
        let unseen = task.origin != Origin::Console && task.ended_at.is_some() && span.as_secs() == 0;
        Some(span).filter(|_| !unseen && task.folded == 0)
    }

    pub fn is_stalled(&self, now: Time) -> bool {
        let runs = match self.task.state {
            TaskState::Running => true,
            // In our own queue it waits for a reason that it gives, and pauses after an hour.
            TaskState::Queued => self.task.origin == Origin::Provider,
            _ => false,
        };
        runs && self.ran_for(now).is_some_and(|span| span > limit(&self.task.kind))
    }

    /// With what is worked out at each reading, and not stored.
    pub fn served(mut self, now: Time) -> Self {
        self.task.stalled = self.is_stalled(now);
        self.task.error.iter_mut().for_each(Fault::diagnose);
        self
    }
}
