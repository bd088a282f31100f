//! Looking across the estate: the first page, and the search.

use serde::{Deserialize, Serialize};

use super::{Cluster, Connection, Fleet, Named, Page, Vizier};
use crate::resource::Phase;
use crate::task::Task;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Overview {
    pub connections: Vec<Connection>,
    /// Clusters by phase, worst first, stale ones left out.
    pub phases: Vec<PhaseCount>,
    /// Clusters whose phase we cannot vouch for.
    pub stale: i64,
    /// Failed, degraded and unknown clusters, worst first.
    pub troubled_clusters: Page<Cluster>,
    /// Failed and degraded fleets, in clusters that do not show it themselves.
    pub troubled_fleets: Page<Fleet>,
    /// Viziers that are failed, degraded or unknown.
    pub troubled_viziers: Page<Vizier>,
    /// Changes that wait for a person, and the last day's that failed or could not be confirmed.
    pub troubled_tasks: Page<Task>,
    /// The minor versions in use whose end of life is near or past, oldest first. The `id` is such as `1.35`.
    pub ending_versions: Vec<Headline>,
    pub stopped_rollouts: Vec<Headline>,
    /// Tasks that have run past the limit for their kind, oldest first.
    pub stalled: Page<Task>,
    pub running: Page<Task>,
    /// Clusters that their provider is working on. Work begun before we first looked has no task.
    pub busy_clusters: Page<Cluster>,
    /// Tasks that ended in the last day.
    pub recent: Page<Task>,
}

/// Something that waits for a person, as the overview and alerts word it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Headline {
    pub id: String,
    pub title: String,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct PhaseCount {
    pub phase: Phase,
    pub count: i64,
}

/// The best few matches of each kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Matches {
    pub clusters: Vec<Cluster>,
    pub fleets: Vec<Fleet>,
    pub tasks: Vec<Task>,
    /// What one of the words names exactly, or once named, whether or not it still exists.
    pub named: Vec<Named>,
}
