//! A task in full: its stages, its events, and what it changed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Change, Conflict, Fault, ItemResult, Origin, Task, TaskState};
use crate::api::{Approval, ApprovalState, Offer};
use crate::time::Time;

/// One part of a task: for a console change, one write to the provider and the wait for its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Stage {
    pub name: String,
    pub state: TaskState,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    /// The provider's id for the request.
    pub request_id: Option<String>,
    pub message: Option<String>,
    pub provider_status: Option<String>,
    /// Times that the provider gave without a zone, as it wrote them. `started_at` and `ended_at` are then null.
    pub local_start: Option<String>,
    pub local_end: Option<String>,
    /// How long it took by those times, which needs no zone.
    pub seconds: Option<i64>,
}

impl Stage {
    pub fn new(name: String, state: TaskState) -> Self {
        Self {
            name,
            state,
            started_at: None,
            ended_at: None,
            request_id: None,
            message: None,
            provider_status: None,
            local_start: None,
            local_end: None,
            seconds: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Event {
    /// Null if the provider gave no time that names a moment.
    pub at: Option<Time>,
    pub message: String,
    /// For a provider's event: its words, such as `Warning` and `DrainFailed`.
    pub level: Option<String>,
    pub reason: Option<String>,
}

/// What the form calls a field of the rows that a change holds, such as a new cluster's node groups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct RowLabel {
    /// The change's path.
    pub change: String,
    /// Within a row.
    pub path: String,
    pub label: String,
}

/// A task as its own page shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct TaskDetail {
    #[serde(flatten)]
    pub task: Task,
    pub stages: Vec<Stage>,
    pub events: Vec<Event>,
    pub changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row_labels: Vec<RowLabel>,
    pub consequences: Vec<String>,
    /// Filled when `error.code` is `conflict`.
    pub conflicts: Vec<Conflict>,
    /// For a change made here: where, and what was asked for, without its secrets.
    pub region: Option<String>,
    pub input: Option<Value>,
    pub options: Option<Value>,
    /// For a provider's task: its own description.
    #[serde(default)]
    pub document: Option<Value>,
    /// For an observed task: the last read that did not show it. It happened between this and `started_at`.
    pub not_before: Option<Time>,
    /// The provider's word for the stage that its task is in, or ended in.
    pub current_stage: Option<String>,
    #[serde(default)]
    pub results: Vec<ItemResult>,
    /// What a provider's task was given, without its secrets.
    pub parameters: Option<Value>,
    /// The provider's word for what its task does, and its id of the fleet concerned.
    pub provider_kind: Option<String>,
    pub provider_fleet: Option<String>,
    /// Whether the provider's stages, events and results have yet to be read, or are older than `state`.
    #[serde(default)]
    pub unread: bool,
    /// For a change that needs a second person's.
    #[serde(default)]
    pub approval: Option<Approval>,
    /// The id of the rollout that it is a step of.
    #[serde(default)]
    pub rollout: Option<String>,
    /// What can be planned with this task as the target, such as pausing it at the provider.
    #[serde(default)]
    pub actions: Vec<Offer>,
}

impl TaskDetail {
    pub fn new(task: Task) -> Self {
        Self {
            task,
            stages: vec![],
            events: vec![],
            changes: vec![],
            row_labels: vec![],
            consequences: vec![],
            conflicts: vec![],
            region: None,
            input: None,
            options: None,
            document: None,
            not_before: None,
            current_stage: None,
            results: vec![],
            parameters: None,
            provider_kind: None,
            provider_fleet: None,
            unread: false,
            approval: None,
            rollout: None,
            actions: vec![],
        }
    }

    /// Whether it is the provider that has it paused. Any other pause is before sending, and waits for a person.
    pub fn is_held(&self) -> bool {
        let sent =
            self.task.origin != Origin::Console || self.stages.iter().any(|it| it.state == TaskState::Paused);
        self.task.state == TaskState::Paused && sent
    }

    pub fn awaits_approval(&self) -> bool {
        let is_asked = self.approval.as_ref().is_some_and(|it| it.state == ApprovalState::Waiting);
        is_asked && self.task.state == TaskState::Paused
    }

    pub fn log(&mut self, at: Time, message: impl Into<String>) {
        self.events.push(Event { at: Some(at), message: message.into(), ..Event::default() });
    }

    /// Ends the task. A stage under way shares its fate, and those not begun are cancelled.
    pub fn end(&mut self, at: Time, state: TaskState, error: Option<Fault>) {
        self.task = Task { state, error, note: None, ended_at: Some(at), ..self.task.clone() };
        for stage in &mut self.stages {
            match stage.state {
                TaskState::Running | TaskState::Paused | TaskState::Unknown => {
                    (stage.state, stage.ended_at) = (state, Some(at))
                }
                TaskState::Queued => stage.state = TaskState::Cancelled,
                _ => {}
            }
        }
    }
}
