//! Tasks: the history, and the ways in which other pages show a task.

mod gaps;
mod histogram;
mod list;
mod named;
mod question;
mod range;
mod search;

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Page};
use quarterdeck_core::task::{Origin, Task};
pub use search::{of_resource, view};

use super::lists;
use crate::query::Query;
use crate::route::{Route, with_params};
use crate::ui::{Cell, Empty, Icon, Row, Table, card, nothing, when};

pub const OPEN: &str = "queued,running,paused";

/// Shown only while there are some.
pub fn open_in_cluster(id: &str) -> AnyView {
    let path = with_params("/tasks", &[("cluster", id), ("state", OPEN)]);
    let tasks = Query::<Page<Task>>::live(&[Collection::Tasks], move || path.clone());
    let rows = Signal::derive(move || {
        tasks.map(|page| page.items.iter().map(|task| feed_row(task, &task.note)).collect::<Vec<_>>())
    });
    let table = move || card("Under way", nothing(), feed("Under way").view(rows, none_yet().into()));
    when(move || !rows.with(Vec::is_empty), table)
}

pub fn none_yet() -> Empty {
    Empty::new(
        Icon::Task,
        "No tasks yet",
        "Changes made here, and those seen at the provider, are kept in this list.",
    )
}

pub fn feed(label: &str) -> Table {
    Table::feed(label, &["What", "Status", "When"])
}

pub fn feed_row(task: &Task, detail: &Option<String>) -> Row {
    let what = Cell::Stack(vec![link(task), Cell::note(detail)]);
    let when = task.ended_at.map_or(Cell::Elapsed(task.started_at, None), Cell::Relative);
    Row { key: task.id.clone(), cells: vec![what, Cell::task(task), when] }
}

fn link(task: &Task) -> Cell {
    Cell::link(&Route::Task(task.id.clone()), &task.title)
}

pub fn cluster(task: &Task) -> Cell {
    task.cluster.as_ref().map_or_else(
        || Cell::text(&task.cluster_name),
        |id| Cell::link(&Route::cluster(id), &task.cluster_name),
    )
}

pub fn origin_title(origin: Origin) -> &'static str {
    match origin {
        Origin::Console => "Asked for here",
        Origin::Provider => "Reported by the provider",
        Origin::Observed => "Seen at the provider",
    }
}
