//! The bodies of `/api/v1`.

mod accounts;
mod alerts;
mod changes;
mod estate;
mod guards;
mod history;
mod items;
mod overview;
mod rollouts;
mod screens;
mod versions;
mod viziers;
mod wall;

pub use accounts::*;
pub use alerts::*;
pub use changes::*;
pub use estate::*;
pub use guards::*;
pub use history::*;
pub use items::*;
pub use overview::*;
pub use rollouts::*;
pub use screens::*;
use serde::{Deserialize, Serialize};
pub use versions::*;
pub use viziers::*;
pub use wall::*;

use crate::form::FieldError;
use crate::task::Conflict;
use crate::time::Time;
use crate::words::words;

/// The most items on one page.
pub const MAX_LIMIT: u32 = 500;
/// The largest request body, in bytes.
pub const MAX_BODY: usize = 256 * 1024;
/// Where the count of tasks and audit entries stops.
pub const MAX_TOTAL: i64 = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: i64,
    /// Whether there are more than `total`.
    pub total_capped: bool,
    /// The `cursor` of the next page; null on the last.
    pub next: Option<String>,
    /// Set when a search of tasks stopped short: those that began before this are yet to be looked at, and
    /// `next` goes on from there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scanned_to: Option<Time>,
}

impl<T> Page<T> {
    /// A list that fits on one page.
    pub fn whole(items: Vec<T>) -> Self {
        Self { total: items.len() as i64, items, total_capped: false, next: None, scanned_to: None }
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { items, total, total_capped, next, scanned_to } = self;
        Page { items: items.into_iter().map(convert).collect(), total, total_capped, next, scanned_to }
    }
}

/// An error, as RFC 9457 describes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Problem {
    pub r#type: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// A word for scripts, such as `invalid`, `conflict`, `unavailable`, `guarded` or `plan_expired`.
    pub code: String,
    /// What to try.
    pub remedy: Option<String>,
    /// Finds this request in the server's log.
    pub request_id: String,
    pub errors: Vec<FieldError>,
    pub conflicts: Vec<Conflict>,
}

words! {
    /// What a `changed` event on `/events` names. Fleets, nodes, items, labels, guards and acknowledgements count as
    /// `clusters`, and screens as `accounts`.
    Collection {
        Connections = "connections",
        Clusters = "clusters",
        Tasks = "tasks",
        Rollouts = "rollouts",
        Accounts = "accounts",
        Alerts = "alerts",
        Audit = "audit",
    }
}

/// The data of a `changed` event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Changed {
    pub collection: Collection,
}
