//! Pixie's Viziers, and whether a cluster is fit for one.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Offer, Page, Resource};
use crate::task::Fault;
use crate::time::Time;
use crate::words::words;

/// `provider_status` is Pixie's own phase, and `reason` its code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Vizier {
    #[serde(flatten)]
    pub resource: Resource,
    pub namespace: String,
    pub cluster: String,
    pub cluster_name: String,
    /// How far the operator is with deploying it: `Updating`, `Ready` or `Failed`.
    pub reconciliation: Option<String>,
    /// What is wrong, in plain words.
    pub explanation: Option<String>,
    pub remedy: Option<String>,
    /// Whether no operator is running, so that its status no longer moves.
    pub frozen: bool,
    /// Empty in the list of all Viziers.
    pub actions: Vec<Offer>,
    /// The whole object, without its secrets and `managedFields`.
    pub document: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Viziers {
    #[serde(flatten)]
    pub page: Page<Vizier>,
    /// When they were last read; null until they have been.
    pub synced_at: Option<Time>,
    /// Why they cannot be read. The code `off` means that the connection does not reach into its clusters.
    pub error: Option<Fault>,
    pub checks: Vec<Check>,
    /// Their target is the cluster.
    pub actions: Vec<Offer>,
}

/// One thing that a Vizier needs of its cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Check {
    pub title: String,
    pub result: CheckResult,
    pub detail: String,
    /// Lines for a shell that mend it.
    pub commands: Option<String>,
}

words! {
    CheckResult {
        Passed = "passed",
        Warning = "warning",
        Failed = "failed",
        /// The credential may not look.
        Unknown = "unknown",
    }
}
