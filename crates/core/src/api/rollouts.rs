//! Upgrading many clusters, in waves.

use serde::{Deserialize, Serialize};

use crate::label::Labels;
use crate::time::Time;
use crate::words::words;

pub const MAX_ROLLOUT_CLUSTERS: usize = 200;
pub const MAX_AT_ONCE: u32 = 50;
pub const MAX_WAIT_SECONDS: u32 = 30 * 24 * 60 * 60;

words! {
    RolloutState {
        /// Its clusters are being read from their providers.
        Reviewing = "reviewing",
        /// It is ready to be started, for an hour.
        Draft = "draft",
        Running = "running",
        /// By a person.
        Paused = "paused",
        /// By a failure or an obstacle. A person may resume it.
        Stopped = "stopped",
        Succeeded = "succeeded",
        /// Nothing is left to do, and a cluster failed.
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

words! {
    /// How far one cluster of a rollout has got.
    Turn {
        Reading = "reading",
        /// It cannot go.
        Blocked = "blocked",
        /// There is nothing to send.
        UpToDate = "up_to_date",
        Waiting = "waiting",
        Upgrading = "upgrading",
        /// Its health is being read.
        Checking = "checking",
        Succeeded = "succeeded",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Rollout {
    pub id: String,
    /// The minor version that its clusters go to.
    pub version: String,
    pub state: RolloutState,
    /// Why it is not going on.
    pub note: Option<String>,
    /// Whoever started it. Each step is made in their name.
    pub actor: String,
    pub reason: Option<String>,
    pub ticket: Option<String>,
    pub at_once: u32,
    pub wait_seconds: u32,
    /// The one that it is in, from 1, and how many there are.
    pub wave: u32,
    pub waves: u32,
    /// Set while it waits between two waves.
    pub next_wave_at: Option<Time>,
    /// Clusters that have the version, and all of them.
    pub done: u32,
    pub total: u32,
    /// For a draft, when it was asked for.
    pub started_at: Time,
    pub ended_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct RolloutDetail {
    #[serde(flatten)]
    pub rollout: Rollout,
    /// Why this caller cannot pause, resume or cancel it; null if they can.
    pub unavailable: Option<String>,
    pub clusters: Vec<RolloutCluster>,
    /// Those that were reviewed and put in no wave, as far as the caller may see them.
    pub left_out: Vec<RolloutCluster>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct RolloutCluster {
    pub id: String,
    pub name: String,
    pub connection: String,
    pub provider: String,
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub labels: Labels,
    /// What it ran when it was reviewed.
    pub version: Option<String>,
    /// From 1; 0 in a draft.
    pub wave: u32,
    pub state: Turn,
    /// Why it cannot go, what it waits for, or how it failed.
    pub note: Option<String>,
    pub steps: Vec<RolloutStep>,
    /// What its guards say.
    pub warnings: Vec<String>,
    /// Those of the first step's plan. Later steps can be planned only when their turn comes.
    pub consequences: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct RolloutStep {
    pub to: String,
    /// Null until it has been applied.
    pub task: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewRollout {
    /// Their ids.
    pub clusters: Vec<String>,
    /// A minor version, such as `1.35`. A cluster that runs it already gets its newest patch.
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct StartRollout {
    /// The ids of the draft's clusters that are to go, wave by wave. No other cluster is changed.
    pub waves: Vec<Vec<String>>,
    /// How many clusters may be under way together; 1 if left out.
    pub at_once: Option<u32>,
    /// Between the end of a wave and the start of the next; 600 if left out.
    pub wait_seconds: Option<u32>,
    pub reason: Option<String>,
    pub ticket: Option<String>,
}
