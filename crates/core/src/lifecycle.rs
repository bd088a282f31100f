//! When Kubernetes versions stop getting fixes.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::time::Time;
use crate::version::Minor;

/// The list of a provider that gives its own dates. A choice's value is a version, and its document the moment, in RFC 3339.
pub const ENDS_OF_LIFE: &str = "ends_of_life";

/// How long before an end of life the warnings begin.
pub const NOTICE: Duration = Duration::from_secs(60 * 24 * 60 * 60);

pub type Ends = BTreeMap<Minor, Time>;

/// From <https://kubernetes.io/releases/patch-releases/>.
const UPSTREAM: [(u32, &str); 10] = [
    (28, "2024-10-22"),
    (29, "2025-02-28"),
    (30, "2025-07-15"),
    (31, "2025-11-11"),
    (32, "2026-02-28"),
    (33, "2026-06-28"),
    (34, "2026-10-27"),
    (35, "2027-02-28"),
    (36, "2027-06-28"),
    (37, "2027-10-28"),
];

pub fn upstream_end(minor: Minor) -> Option<Time> {
    day(UPSTREAM.iter().find(|(number, _)| Minor(1, *number) == minor)?.1)
}

/// The start, in UTC, of a day written `2027-02-28`.
pub fn day(text: &str) -> Option<Time> {
    humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).ok().map(Time::from)
}
