//! What a task can be found by.

use std::collections::{BTreeSet, HashSet};
use std::net::Ipv4Addr;

use quarterdeck_core::task::{TaskDetail, TaskState};
use serde_json::Value;

use super::Facet;
use super::terms::{normal, runs};

/// The most characters of one task that are searched. PostgreSQL takes a megabyte of terms.
const MOST_TEXT: usize = 100_000;

#[derive(Default)]
pub(crate) struct Searchable {
    /// The text without its ids, so that a short word or number does not match inside one.
    pub wording: String,
    /// Whatever has an id in it, and each IPv4 address, on lines of their own.
    pub ids: String,
    /// For the word index.
    pub terms: BTreeSet<String>,
    /// The terms that can be found by a part.
    pub words: BTreeSet<String>,
}

impl Searchable {
    /// `besides` is what is known about the task but kept elsewhere, such as its notes.
    pub fn of(detail: &TaskDetail, besides: &[&str]) -> Self {
        let mut searchable = Self { ids: "\n".to_owned(), ..Self::default() };
        let (mut seen, mut room) = (HashSet::new(), MOST_TEXT);
        for part in parts(detail, besides).filter(|part| seen.insert(*part)) {
            let text: String = normal(part).chars().take(room).collect();
            room -= text.chars().count();
            text.split_whitespace().for_each(|chunk| searchable.add(chunk));
        }
        searchable.terms.extend(searchable.words.iter().cloned().chain(Facet::terms_of(&detail.task)));
        searchable
    }

    fn add(&mut self, chunk: &str) {
        let mut copied = 0;
        for run in runs(chunk) {
            if run.is_id() {
                self.terms.insert(run.head());
                if run.start >= copied {
                    self.wording.extend([&chunk[copied..run.start], " "]);
                    // The short groups in the middle of a UUID would pass for words.
                    copied = if run.starts_uuid(chunk) { run.start + 24 } else { run.end() };
                }
            } else if run.start >= copied {
                self.words.extend(run.pieces());
                if run.text.parse::<Ipv4Addr>().is_ok() {
                    self.ids.extend([run.text, "\n"]);
                }
            }
        }
        self.wording.extend([&chunk[copied..], " "]);
        if copied > 0 {
            self.ids.extend([chunk, "\n"]);
        }
    }
}

fn strings(value: &Value) -> Vec<&String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => vec![],
    }
}

/// What matters most comes first, in case there is too much.
fn parts<'a>(detail: &'a TaskDetail, besides: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    let task = &detail.task;
    let own = [&task.id, &task.kind, &task.title, &task.cluster_name, &task.target];
    let optional =
        [&task.provider_id, &detail.provider_fleet, &task.cluster, &task.actor, &task.ticket, &task.reason];
    let error =
        task.error.iter().flat_map(|error| error.request_id.iter().chain([&error.code, &error.message]));
    let stages = detail.stages.iter().flat_map(|stage| stage.request_id.iter().chain(&stage.message));
    let failed = detail.results.iter().filter(|result| result.state == TaskState::Failed);
    let first = own.into_iter().chain(optional.into_iter().flatten()).chain(error);
    let events = detail.events.iter().map(|event| &event.message);
    // The nodes that came and went are among the changes.
    let values = detail.changes.iter().flat_map(|change| [&change.from, &change.to]).flat_map(strings);
    let fields = detail.changes.iter().flat_map(|change| [&change.label, &change.path]);
    let last = failed.map(|result| &result.item).chain(stages).chain(values).chain(fields).chain(events);
    first.map(String::as_str).chain(besides.iter().copied()).chain(last.map(String::as_str))
}
