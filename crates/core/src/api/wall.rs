//! The picture that a wall shows, and the faults on it.
//!
//! A picture holds moments and never ages, so it stays the same for as long as the estate does.

use serde::{Deserialize, Serialize};

use crate::resource::Kind;
use crate::time::Time;
use crate::words::words;

words! {
    /// How something stands, as it is told from across a room. Declared worst first.
    Condition {
        Failed = "failed",
        Stalled = "stalled",
        Degraded = "degraded",
        /// Stale, or in a state that we do not recognise.
        Unknown = "unknown",
        Paused = "paused",
        Queued = "queued",
        Busy = "busy",
        Disabled = "disabled",
        Ready = "ready",
    }
}

words! {
    /// The answer to "is anything wrong?". Only `well` is green.
    Verdict {
        Failed = "failed",
        Degraded = "degraded",
        Unknown = "unknown",
        /// There are faults, but none that nobody knows of.
        Acknowledged = "acknowledged",
        Empty = "empty",
        Well = "well",
    }
}

/// The server holds a request for a wall this long, in seconds, while the picture stays the same.
pub const WALL_HOLD: u64 = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct WallUpdate<P = Picture> {
    /// The server's clock, so that ages do not depend on the screen's.
    pub now: Time,
    /// Differs between builds of the console.
    pub release: String,
    /// The screen's name, or that of the person who is signed in.
    pub name: String,
    pub is_screen: bool,
    pub simulated: bool,
    /// Of the picture. Give it as `seen` to wait for the next.
    pub version: String,
    /// Null if it is the one that was `seen`.
    pub picture: Option<P>,
}

/// Its size is bounded, however large the estate is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Picture {
    pub verdict: Verdict,
    pub headline: String,
    pub summary: String,
    /// What is shown, in words; empty for everything.
    pub scope: String,
    /// Of clusters, worst first.
    pub counts: Vec<Count>,
    /// The worst faults, and how many there are in all.
    pub pins: Vec<Pin>,
    pub faults: u32,
    /// The tasks that began last, and how many are open in all.
    pub runs: Vec<Pin>,
    pub running: u32,
    /// One for each cluster or, in a large estate, for each group of them.
    pub tiles: Vec<Tile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Count {
    pub condition: Condition,
    pub count: u32,
}

/// A fault, or work under way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Pin {
    pub name: String,
    pub place: String,
    pub condition: Condition,
    /// The fault's reason, or the work's stage.
    pub detail: String,
    pub since: Option<Time>,
    pub acknowledgement: Option<Acknowledgement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Tile {
    pub name: String,
    pub place: String,
    /// For a group, the worst of its clusters'.
    pub condition: Condition,
    /// For a stale cluster, when it was last confirmed.
    pub seen_at: Option<Time>,
    /// Empty for a single cluster.
    pub counts: Vec<Count>,
}

/// A fault that walls pin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Trouble {
    /// The id of the connection, cluster, fleet or task that has it.
    pub id: String,
    pub kind: Kind,
    /// Differs when the fault does.
    pub signature: String,
    pub pin: Pin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Acknowledgement {
    pub note: String,
    pub by: String,
    /// Null if it lasts until the fault changes.
    pub until: Option<Time>,
}

/// A wall has one line for it.
pub const MAX_WALL_NOTE: usize = 100;
pub const MAX_ACKNOWLEDGED_MINUTES: u32 = 30 * 24 * 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewAcknowledgement {
    pub note: String,
    /// Left out, it lasts until the fault changes.
    pub minutes: Option<u32>,
    /// The fault's, as the form saw it. If it has changed since, this is refused.
    pub signature: Option<String>,
}
