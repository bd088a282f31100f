//! What stands in the way of changes, and approving those that need it.

use serde::{Deserialize, Serialize};

use crate::task::Task;
use crate::time::Time;
use crate::words::words;

pub const MAX_GUARD_REASON: usize = 200;
pub const MAX_FREEZE_DAYS: u64 = 366;

words! {
    GuardKind {
        /// The cluster cannot be deleted.
        Lock = "lock",
        /// Nothing can be changed.
        Freeze = "freeze",
        /// Another tool manages it, and every plan says so.
        Managed = "managed",
        /// A second person must approve each change. It is set in the config file.
        Approval = "approval",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Guard {
    /// Null for one that is set in the config file, or on a connection that the caller does not see.
    pub id: Option<String>,
    pub kind: GuardKind,
    /// What it does and why, in a sentence or two.
    pub summary: String,
    pub cluster: Option<String>,
    pub cluster_name: Option<String>,
    pub connection: Option<String>,
    /// `name=value`.
    pub label: Option<String>,
    pub reason: Option<String>,
    pub until: Option<Time>,
    pub created_by: Option<String>,
    pub created_at: Option<Time>,
    /// Whether this caller may lift it.
    pub liftable: bool,
}

/// A lock takes a `cluster`, and a `managed` mark a `cluster` or a `connection`. A freeze takes a `connection`, a
/// `label` or both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewGuard {
    pub kind: GuardKind,
    /// Its id.
    pub cluster: Option<String>,
    /// Its name or id.
    pub connection: Option<String>,
    /// `name=value`.
    pub label: Option<String>,
    /// Why. For `managed`, what manages it, such as "Terraform". A lock needs none.
    pub reason: Option<String>,
    /// When a freeze ends.
    pub until: Option<Time>,
}

words! {
    ApprovalState {
        Waiting = "waiting",
        Approved = "approved",
        Rejected = "rejected",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Approval {
    pub state: ApprovalState,
    /// Who decided.
    pub by: Option<String>,
    /// When it was asked for, or decided.
    pub at: Time,
    /// Why this caller cannot decide one that is waiting; null if they can. It is worked out when served.
    #[serde(default)]
    pub unavailable: Option<String>,
}

/// A change in the inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Request {
    pub task: Task,
    pub approval: Approval,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// It stays with the task. A rejection needs one.
    pub comment: Option<String>,
}
