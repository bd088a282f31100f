//! The engine's own record of a change, which is stored beside its task.

mod job;

pub(crate) use job::{Job, SETTLE_WINDOW, drop_unsent, open_filter};
use quarterdeck_core::api::Subject;
use quarterdeck_core::form::Submission;
use quarterdeck_core::plan::{Draft, Goal, Progress, Step};
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::TaskRecord;
use serde::{Deserialize, Serialize};

use crate::Result;

/// What a person was shown and asked for: the body of a stored plan. Secrets in it are marks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub actor_id: String,
    pub connection_id: String,
    pub action: String,
    pub subject: Subject,
    pub submission: Submission,
    pub secret_paths: Vec<String>,
    pub draft: Draft,
    /// The ids of the "managed elsewhere" marks that it warned of.
    #[serde(default)]
    pub marks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub intent: Intent,
    /// The server that has the secrets in its memory, if there are any.
    pub secret_holder: Option<String>,
    /// When a person last said that it should be sent.
    pub confirmed_at: Time,
    /// The index of the step that is being sent or followed.
    pub step: usize,
    pub delivery: Delivery,
    pub progress: Progress,
    /// Whether a later change could have caused what this one is waiting to see.
    pub superseded: bool,
    #[serde(default)]
    pub approver_id: Option<String>,
}

/// How far the current step has got. It goes back to `Unsent` only when it was certainly not carried out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Delivery {
    Unsent,
    /// Stored before the first byte. Only the server that stored it sends.
    Claimed {
        server: String,
        at: Time,
    },
    Sent {
        /// What the deadline counts from: the send, or when the provider's task for it was last seen open.
        at: Time,
        /// When the provider was last seen working on it.
        active_at: Time,
        /// What went wrong with the reply, if we do not know that the write was accepted.
        doubt: Option<Fault>,
    },
}

impl Work {
    /// `None` for a task that is not a change of ours.
    pub fn of(record: &TaskRecord) -> Result<Option<Self>> {
        Ok(record.work.as_ref().map(Self::deserialize).transpose()?)
    }

    pub fn current_step(&self) -> Option<&Step> {
        self.intent.draft.steps.get(self.step)
    }

    pub fn on_last_step(&self) -> bool {
        self.step + 1 >= self.intent.draft.steps.len()
    }

    /// Whether a read may still settle it after it has ended as unknown.
    pub fn can_settle_late(&self) -> bool {
        !self.superseded
            && self.delivery != Delivery::Unsent
            && self.on_last_step()
            && self.current_step().is_some_and(|step| !step.evidence.is_circumstantial())
    }

    /// What the next step is read from: the subject, or its cluster once an earlier step has deleted it.
    pub(super) fn subject(&self) -> Subject {
        let (subject, mut made) =
            (self.intent.subject.clone(), self.intent.draft.steps.iter().take(self.step));
        let is_gone =
            made.any(|step| step.evidence.goal == Goal::Gone && step.evidence.watched.kind() == subject.kind);
        if is_gone && subject.kind.is_inside() { Subject { kind: Kind::Cluster, ..subject } } else { subject }
    }

    /// Deleting a cluster or a Vizier is how people get rid of one that is stuck, so it waits for nothing.
    pub fn jumps_queue(&self) -> bool {
        ["cluster.delete", "vizier.delete"].contains(&self.intent.action.as_str())
    }

    /// Whether any of it may have reached the provider. A write that was refused keeps its claim.
    pub fn may_have_acted(&self, state: TaskState) -> bool {
        self.step > 0
            || match self.delivery {
                Delivery::Unsent => false,
                Delivery::Claimed { .. } => state != TaskState::Failed,
                Delivery::Sent { .. } => true,
            }
    }

    /// Whether `resource` is, or may be, what the current step creates.
    pub fn is_making(&self, resource: &Reading) -> bool {
        let Some(watched) = self.current_step().map(|step| &step.evidence.watched) else { return false };
        let by_id = self.progress.created_id.as_ref().map(|id| *id == resource.provider_id);
        watched.kind() == resource.kind && by_id.unwrap_or_else(|| watched.fits(resource))
    }
}
