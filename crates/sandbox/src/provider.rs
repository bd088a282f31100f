//! What the sandbox asks of each simulated provider.

use serde_json::Value;

pub(crate) trait Provider: Send + Sync {
    /// The provider's path in the control API.
    fn name(&self) -> &'static str;
    /// The credential files that its connections name, as file name and text.
    fn files(&self) -> Vec<(&'static str, String)>;
    /// One `[connections.NAME]` table for each connection, ending in a newline.
    fn connections(&self) -> Vec<String>;
    fn secrets(&self) -> Vec<String>;
    fn cluster_count(&self) -> usize;
    fn meddlings(&self) -> usize;
    /// Whether it is asked for a history. One with a feed of tasks keeps its past there.
    fn has_invented_past(&self) -> bool {
        true
    }
    fn history(&self, events: usize) -> Box<dyn Iterator<Item = PastEvent> + Send>;
    /// Runs one command of the control API.
    fn control(&self, command: Value) -> Result<Value, ControlError>;
}

/// Something that happened to a cluster before the sandbox started.
#[derive(Clone, Debug, PartialEq)]
pub struct PastEvent {
    /// The name of the connection that sees the cluster.
    pub connection: String,
    /// The provider's id.
    pub cluster_id: String,
    pub cluster_name: String,
    /// `cluster.create`, `cluster.edit`, `cluster.upgrade`, `fleet.create`, `fleet.scale` or `fleet.edit`.
    pub kind: String,
    pub fleet_name: Option<String>,
    pub started_at_ms: i64,
    pub ended_at_ms: i64,
    /// The provider's words, if it failed.
    pub error: Option<String>,
    /// JSON pointer, old value and new value.
    pub changes: Vec<(String, Value, Value)>,
    pub request_id: Option<String>,
    /// Set for a change that was made in the console.
    pub asker: Option<Asker>,
}

impl PastEvent {
    pub(crate) fn is_later(&self, other: &Self) -> bool {
        self.started_at_ms > other.started_at_ms
    }
}

/// Who asked for a change, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Asker {
    pub name: &'static str,
    pub ticket: Option<String>,
    pub reason: Option<&'static str>,
}

/// The cluster, group, region or user that a change names does not exist.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the sandbox has no {0}")]
pub struct NotFound(pub(crate) String);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ControlError {
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
    #[error(transparent)]
    NotFound(#[from] NotFound),
}
