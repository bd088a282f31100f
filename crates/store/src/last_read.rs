//! What a cluster's next deep read is compared with. A listing says less, so it is never the measure.

use quarterdeck_core::resource::Summary;
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastRead {
    /// The scope and roles of the last deep read.
    pub scope: Option<String>,
    /// What was stored, while a listing has written over it and no deep read has followed.
    pub overwritten: Option<Box<Snapshot>>,
    /// For a new cluster, until its first deep read: when the last listing without it began.
    pub absent_at: Option<Time>,
}

/// A resource as one read found it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub summary: Summary,
    pub phase_since: Time,
    pub as_of: Time,
    pub document: Value,
}

impl LastRead {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl crate::Record {
    pub fn snapshot(&self, document: Value) -> Snapshot {
        Snapshot { summary: self.summary.clone(), phase_since: self.phase_since, as_of: self.as_of, document }
    }
}
