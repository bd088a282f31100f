//! What is asked of the history. The list, its histogram, its gaps and its exports all ask the same.

use std::time::Duration;

use quarterdeck_core::api::MAX_SEARCH;
use quarterdeck_core::text::pasted_id;
use quarterdeck_core::time::Time;

use crate::route::with_params;
use crate::{clock, router};

/// The filters that the address holds. `last` stands for a `from` that moves with the clock.
pub const FILTERS: &[&str] =
    &["q", "connection", "label", "cluster", "target", "kind", "state", "origin", "from", "to", "last"];

/// The values of `last`, with their words and their length in hours.
pub const PRESETS: [(&str, &str, u64); 4] = [
    ("1h", "Last hour", 1),
    ("24h", "Last 24 hours", 24),
    ("7d", "Last 7 days", 7 * 24),
    ("30d", "Last 30 days", 30 * 24),
];

#[derive(Clone, Default, PartialEq)]
pub struct Question(Vec<(&'static str, String)>);

impl Question {
    pub fn in_address() -> Self {
        let asked = FILTERS.iter().fold(Self::default(), |asked, name| asked.and(name, &router::param(name)));
        let asked = asked.and("q", &searchable(&router::param("q")));
        let preset = PRESETS.iter().find(|(value, ..)| *value == asked.get("last"));
        let Some((.., hours)) = preset else { return asked.and("last", "") };
        // It moves once a minute, since each move is a new question.
        let minute = Time::from_millis(clock::now().millis() / 60_000 * 60_000);
        let from = minute - Duration::from_secs(hours * 3600);
        asked.and("last", "").and("from", &from.to_string()).and("to", "")
    }

    /// An empty value takes the filter away.
    pub fn and(mut self, name: &'static str, value: &str) -> Self {
        self.0.retain(|(known, _)| *known != name);
        self.0.extend((!value.is_empty()).then(|| (name, value.to_owned())));
        self
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    pub fn time(&self, name: &str) -> Option<Time> {
        serde_json::from_value(self.get(name).into()).ok()
    }

    pub fn at(&self, path: &str) -> String {
        with_params(path, &self.0.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>())
    }
}

/// Of a paste that is too long, its id or else its first words.
pub fn searchable(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(MAX_SEARCH) else { return text.to_owned() };
    let start = text.get(..end).unwrap_or_default();
    pasted_id(text).filter(|id| id.len() <= MAX_SEARCH).unwrap_or(start).to_owned()
}
