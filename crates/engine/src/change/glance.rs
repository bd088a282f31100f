//! Waits out a provider's work with one request at a time. A deep read takes several, so following ten changes
//! by deep reads alone would spend a whole default budget, and each would be slow to see its end.

use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::{ProviderTask, TaskState};
use tokio::time::Instant;

use crate::Engine;
use crate::link::Link;

/// Between two deep reads, which bound the delay when a change ends and its sign stays.
const GLANCES: u32 = 8;

/// What showed in the last deep read that the provider is at work.
pub(super) enum Sign {
    Task { id: String },
    Cluster { id: String, status: String },
}

impl Sign {
    /// `task` is the one that the write started.
    pub fn of(root: &Reading, task: Option<&ProviderTask>) -> Option<Self> {
        match task {
            Some(task) => {
                (task.state == TaskState::Running).then(|| Self::Task { id: task.provider_id.clone() })
            }
            None => (root.kind == Kind::Cluster && root.summary.phase.is_busy())
                .then(|| Self::Cluster { id: root.provider_id.clone(), status: root.status().to_owned() }),
        }
    }

    /// A failure counts as a change, for the deep read to explain.
    async fn stands(&self, link: &Link, region: &str) -> bool {
        match self {
            Self::Task { id } => {
                let read = link.connection.read_task(region, id).await;
                matches!(read, Ok(Some(task)) if task.state == TaskState::Running)
            }
            Self::Cluster { id, status } => link.connection.still_has(region, id, status).await,
        }
    }
}

impl Engine {
    /// Returns when the deep read after the one that `began` is due. Nothing is judged by a glance.
    pub(super) async fn wait_while(&self, sign: &Sign, began: Instant, link: &Link, region: &str) {
        let mut beats = tokio::time::interval_at(began + self.timing.poll, self.timing.poll);
        beats.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        for glance in 1..=GLANCES {
            beats.tick().await;
            if glance == GLANCES || !sign.stands(link, region).await {
                return;
            }
        }
    }
}
