//! The estate by Kubernetes version.

use serde::{Deserialize, Serialize};

use crate::time::Time;
use crate::words::words;

words! {
    /// Declared worst first.
    Support {
        Ended = "ended",
        /// Within 60 days.
        Ending = "ending",
        Unknown = "unknown",
        Supported = "supported",
    }
}

words! {
    DateSource {
        Provider = "provider",
        Config = "config",
        Upstream = "upstream",
    }
}

/// One connection's clusters on one minor version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct VersionGroup {
    /// Such as `1.35`; null where the provider tells no version.
    pub minor: Option<String>,
    pub connection: String,
    pub provider: String,
    pub clusters: i64,
    pub support: Support,
    pub ends_at: Option<Time>,
    pub source: Option<DateSource>,
}
