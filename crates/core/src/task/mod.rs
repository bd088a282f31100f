//! Tasks: anything that took time or changed something.

mod detail;
mod diagnosis;
mod feed;
mod pace;

pub use detail::{Event, RowLabel, Stage, TaskDetail};
pub use diagnosis::Symptom;
pub use feed::{ItemResult, ProviderTask, Report, TaskReport};
pub use pace::limit;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
