//! Tasks: all of them, and those of one cluster.

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Page};
use quarterdeck_core::task::{Origin, Task, TaskState};

use super::lists;
use crate::query::Query;
use crate::route::{Route, with_params};
use crate::ui::{
    Cell, Column, Empty, Head, Icon, Row, Table, card, choice_filter, icon, list_path, nothing, page,
    paged_table, search_filter, toolbar, when,
};
use crate::{api, router};

type Of = Column<Task>;

const FILTERS: &[&str] = &["q", "connection", "cluster", "state", "origin"];
pub const OPEN: &str = "queued,running,paused";

const TITLE: Of = Of::new("Task", link);
const STATE: Of = Of::new("State", Cell::task);
const BY: Of = Of::new("By", actor).wide();
const STARTED: Of = Of::new("Started", |it| Cell::Relative(it.started_at)).minor();
const TOOK: Of = Of::new("Took", took).number().wide();
const EVERYWHERE: &[Of] = &[TITLE, Of::new("Cluster", place).minor(), STATE, BY, STARTED, TOOK];
const IN_CLUSTER: &[Of] = &[TITLE, STATE, BY, STARTED, TOOK];

pub fn view() -> AnyView {
    let tasks = Query::<Page<Task>>::live(&[Collection::Tasks], || list_path("/tasks", FILTERS));
    let states =
        [lists::options(&[(OPEN, "Not ended")]), lists::words(TaskState::ALL.iter().map(|it| it.as_str()))]
            .concat();
    let origins =
        Origin::ALL.iter().map(|origin| (origin.as_str().to_owned(), origin_title(*origin).to_owned()));
    let export = || router::forward(&format!("{}/tasks.csv", api::ROOT), FILTERS);
    let export = view! {
        <a class="button last" href=export download="tasks.csv">{icon(Icon::Download)}"Export CSV"</a>
    };
    let filters = toolbar(vec![
        search_filter("Search tasks", "Search by name, person or any id"),
        lists::connection_filter(lists::connections()),
        choice_filter("State", "state", "Any state", states.into()),
        choice_filter("Origin", "origin", "Any origin", origins.collect::<Vec<_>>().into()),
        export.into_any(),
    ]);
    let table =
        paged_table("Tasks", tasks, |it| &it.id, EVERYWHERE, || lists::unless_filtered(FILTERS, none_yet()));
    page(
        || Head::new("Tasks", "Everything that took time or changed something, whoever asked for it."),
        vec![filters, table],
    )
}

pub fn of_cluster(id: &str) -> AnyView {
    let id = id.to_owned();
    let tasks = Query::<Page<Task>>::live(&[Collection::Tasks], move || {
        format!("{}&cluster={id}", list_path("/tasks", &[]))
    });
    paged_table("Tasks", tasks, |it| &it.id, IN_CLUSTER, none_yet)
}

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

/// A task with no cluster, such as a template's, shows its connection.
fn place(task: &Task) -> Cell {
    if task.cluster_name.is_empty() {
        Cell::Dim(format!("Connection {}", task.connection))
    } else {
        cluster(task)
    }
}

/// The cluster's name, or else the connection's.
pub fn place_name(task: &Task) -> &str {
    if task.cluster_name.is_empty() { &task.connection } else { &task.cluster_name }
}

pub fn cluster(task: &Task) -> Cell {
    task.cluster.as_ref().map_or_else(
        || Cell::text(&task.cluster_name),
        |id| Cell::link(&Route::cluster(id), &task.cluster_name),
    )
}

pub fn actor(task: &Task) -> Cell {
    task.actor.as_deref().map_or_else(|| Cell::dim(origin_title(task.origin)), Cell::text)
}

pub fn took(task: &Task) -> Cell {
    Cell::Elapsed(task.started_at, task.ended_at)
}

pub fn origin_title(origin: Origin) -> &'static str {
    match origin {
        Origin::Console => "Asked for here",
        Origin::Provider => "Reported by the provider",
        Origin::Observed => "Seen at the provider",
    }
}
