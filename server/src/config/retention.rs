//! How long the history is kept.

use std::time::Duration;

use serde::Deserialize;

/// Pruning cannot be undone, and `6m` is six minutes, not six months.
const LEAST: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Retention(pub Duration);

impl TryFrom<String> for Retention {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let period = humantime::parse_duration(&text).ok().filter(|period| *period >= LEAST);
        period.map(Self).ok_or("must be a period of a week or more, such as \"90d\", \"18months\" or \"2y\"")
    }
}
