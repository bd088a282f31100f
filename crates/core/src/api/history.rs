//! What surrounds the tasks: their spread over time, what we could not see, and what people add.

use serde::{Deserialize, Serialize};

use crate::resource::Kind;
use crate::task::Task;
use crate::time::Time;
use crate::words::words;

/// The longest search, in characters.
pub const MAX_SEARCH: usize = 200;
/// The longest ticket number, reason and note, in characters.
pub const MAX_TICKET: usize = 100;
pub const MAX_REASON: usize = 1000;
pub const MAX_NOTE: usize = 4000;

/// How many of a search's tasks began when.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Histogram {
    /// Oldest first, each starting where the one before ends. Empty if nothing matches.
    pub bars: Vec<Bar>,
    /// Set if the search was not taken to its end: tasks that began before this are not counted.
    pub scanned_to: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Bar {
    pub from: Time,
    /// The first moment that is not in it.
    pub to: Time,
    pub total: i64,
    pub failed: i64,
}

words! {
    GapCause {
        /// The provider did not answer, or refused us.
        Provider = "provider",
        /// No server was watching the connection.
        Server = "server",
    }
}

/// A time during which a connection could not be seen. What was done and undone within it may have no task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Gap {
    pub id: String,
    pub connection: String,
    /// The regions concerned; empty for all of the connection's.
    pub regions: Vec<String>,
    pub cause: GapCause,
    /// Why, as a sentence that keeps the provider's words.
    pub message: String,
    pub from: Time,
    /// Null while it lasts.
    pub to: Option<Time>,
}

/// A cluster, fleet or node that a word of a search names, or once named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Named {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub address: Option<String>,
    /// The id of a node's fleet.
    pub fleet: Option<String>,
    pub cluster: String,
    pub cluster_name: String,
    pub connection: String,
    pub deleted_at: Option<Time>,
}

/// What someone working on a task wrote down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Note {
    pub id: String,
    pub author: String,
    pub author_id: String,
    pub at: Time,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NewNote {
    pub text: String,
}

/// A task beside others like it, and its notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct TaskContext {
    /// How long it ran, or has been running, without its wait in the queue. Null if that is not known.
    pub seconds: Option<u64>,
    /// The median for the latest successful tasks of its kind, origin and connection. Null if there are too few.
    pub usual_seconds: Option<u64>,
    /// How many tasks that is the median of.
    pub usual_of: u32,
    /// How long a task of its kind may run before it counts as stalled.
    pub limit_seconds: u64,
    /// The nearest tasks that failed in the same way, within half a day of this one.
    pub similar: Vec<Task>,
    /// How many of those were found, on how many clusters.
    pub similar_total: u32,
    pub similar_clusters: u32,
    /// When its cluster was found to be deleted.
    pub cluster_deleted_at: Option<Time>,
    /// Whether its connection has left the config file.
    pub connection_removed: bool,
    /// Oldest first.
    pub notes: Vec<Note>,
}
