//! Tasks: anything that took time or changed something.

mod diagnosis;
mod feed;
mod pace;

pub use diagnosis::Symptom;
pub use feed::{ItemResult, ProviderTask, Report, TaskReport};
pub use pace::limit;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{Approval, ApprovalState, Offer};
use crate::time::Time;
use crate::words::words;

words! {
    TaskState {
        Queued = "queued",
        Running = "running",
        Paused = "paused",
        Succeeded = "succeeded",
        Failed = "failed",
        Cancelled = "cancelled",
        Unknown = "unknown",
    }
}

impl TaskState {
    /// Whether the task has yet to end.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Paused)
    }
}

words! {
    Origin {
        /// Asked for here, by someone we know.
        Console = "console",
        /// Read from the provider's own task feed.
        Provider = "provider",
        /// Inferred from two reads; nobody is named.
        Observed = "observed",
    }
}

words! {
    /// What kind of trouble a failure is, which decides who can mend it.
    ErrorClass {
        Quota = "quota",
        Credential = "credential",
        Capacity = "capacity",
        InvalidInput = "invalid_input",
        Provider = "provider",
    }
}

/// What went wrong with a task or a connection.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Fault {
    pub code: String,
    /// Keeps the provider's words.
    pub message: String,
    /// What to try.
    pub remedy: Option<String>,
    /// The provider's id for the request that failed.
    pub request_id: Option<String>,
    /// For a task that failed at the provider. It is worked out from the code and the words when served.
    pub class: Option<ErrorClass>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), ..Self::default() }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

/// One field, before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Change {
    /// A JSON Pointer into the resource's document; empty for the resource as a whole.
    pub path: String,
    pub label: String,
    pub from: Value,
    pub to: Value,
}

impl Change {
    pub fn new(path: &str, label: &str, from: impl Into<Value>, to: impl Into<Value>) -> Self {
        Self { path: path.to_owned(), label: label.to_owned(), from: from.into(), to: to.into() }
    }
}

/// A field that someone else changed after it was shown to the person who is changing it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Conflict {
    pub path: String,
    pub label: String,
    pub base: Value,
    pub theirs: Value,
    pub mine: Value,
}

/// A task as lists show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Task {
    pub id: String,
    /// The provider's id for the task, where it has a task feed.
    pub provider_id: Option<String>,
    pub connection: String,
    /// Null until a new cluster has been seen.
    pub cluster: Option<String>,
    pub cluster_name: String,
    /// The id of what the task acts on.
    pub target: String,
    /// An action, such as `fleet.scale`, or `cluster.kubeconfig`.
    pub kind: String,
    /// One line, such as "Scale workers from 2 to 5".
    pub title: String,
    pub state: TaskState,
    pub provider_status: Option<String>,
    /// What an open task is waiting for, why it is paused, how far a cancelled one had got, or what a
    /// successful one left undone.
    pub note: Option<String>,
    /// How many of the things that a provider's task worked on failed. It may succeed in spite of them.
    #[serde(default)]
    pub failed_items: u32,
    pub origin: Origin,
    /// For a provider's task: the change made here that caused it.
    #[serde(default)]
    pub parent: Option<String>,
    /// Whether `parent` is only the one change that fits, and not the provider's word.
    #[serde(default)]
    pub parent_inferred: bool,
    pub actor: Option<String>,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub error: Option<Fault>,
    /// Why a change was made, and for which ticket, in the words of whoever made it.
    pub reason: Option<String>,
    pub ticket: Option<String>,
    /// How many routine steps, such as an autoscaler's, this one task stands for; 0 for any other task.
    #[serde(default)]
    pub folded: u32,
    /// Whether it has run past the limit for its kind. It is worked out when served.
    #[serde(default)]
    pub stalled: bool,
    /// The provider's tasks that it caused, oldest first. They are added when served.
    #[serde(default)]
    #[cfg_attr(feature = "server", schema(no_recursion))]
    pub children: Vec<Task>,
}

impl Task {
    /// A running task that is not yet about anything.
    pub fn new(id: String, origin: Origin, kind: &str, title: String, started_at: Time) -> Self {
        Self {
            id,
            provider_id: None,
            connection: String::new(),
            cluster: None,
            cluster_name: String::new(),
            target: String::new(),
            kind: kind.to_owned(),
            title,
            state: TaskState::Running,
            provider_status: None,
            note: None,
            failed_items: 0,
            origin,
            parent: None,
            parent_inferred: false,
            actor: None,
            started_at,
            ended_at: None,
            error: None,
            reason: None,
            ticket: None,
            folded: 0,
            stalled: false,
            children: vec![],
        }
    }

    /// Whether it only records how something was found, and is nobody's work.
    pub fn is_sighting(&self) -> bool {
        self.kind.ends_with(".health") || self.kind.ends_with(".fields")
    }

    /// Its cluster's name or, for one with no cluster, its connection's.
    pub fn place(&self) -> &str {
        if self.cluster_name.is_empty() { &self.connection } else { &self.cluster_name }
    }
}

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

/// A task as its own page shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct TaskDetail {
    #[serde(flatten)]
    pub task: Task,
    pub stages: Vec<Stage>,
    pub events: Vec<Event>,
    pub changes: Vec<Change>,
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
