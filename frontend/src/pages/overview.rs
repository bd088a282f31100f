//! The first page: what needs attention, what is running, what changed, and how fresh it all is.

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Connection, Overview, Page};
use quarterdeck_core::task::Task;
use quarterdeck_core::text::count;

use super::{attention, connections, lists, tasks};
use crate::change::create_cluster;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Empty, Head, Icon, Row, Status, all, card, cell, loaded, notices, page, watch};
use crate::wording;

/// The most rows in one card.
const SHOWN: usize = 6;

pub fn view() -> AnyView {
    const FOLLOWS: &[Collection] =
        &[Collection::Connections, Collection::Clusters, Collection::Tasks, Collection::Rollouts];
    let overview = Query::<Overview>::live(FOLLOWS, || "/overview".to_owned());
    let head = move || Head::new("Overview", "").offer(overview.map(|it| create_cluster(&it.connections)));
    let unconnected = move || overview.map(|it| it.connections.is_empty());
    let content = move || {
        watch(unconnected, move |none| if none { connections::how_to_add(true) } else { body(overview) })
    };
    page(head, vec![loaded(overview.source, content)])
}

fn body(overview: Query<Overview>) -> AnyView {
    let feed = move |title,
                     rows: fn(&Overview) -> Vec<Row>,
                     more: fn(&Overview) -> Cell,
                     empty: fn(&Overview) -> Empty| {
        let empty =
            Signal::derive(move || overview.map(|it| Some(empty(it))).unwrap_or_else(nothing_running));
        let table = tasks::feed(title).view(Signal::derive(move || overview.map(rows)), empty);
        card(title, cell(move || overview.map(more)), table)
    };
    let attention = feed("Needs attention", attention::rows, attention::more, attention::all_clear);
    let running = feed("Running now", running_rows, more_running, |_| nothing_running());
    let recent = feed(
        "Changed in the last day",
        |it| task_rows(&it.recent),
        |it| more(&it.recent, "task", Route::Tasks.href()),
        |_| Empty::new(Icon::Clock, "A quiet day", "No task has ended in the last 24 hours."),
    );
    let connections = feed(
        "Connections",
        |it| it.connections.iter().map(connection_row).collect(),
        |_| Cell::link(&Route::Connections, "Details"),
        |_| Empty::new(Icon::Connection, "No connections", ""),
    );
    view! {
        {watch(move || overview.map(shares), tally)}
        {notices(move || overview.map(attention::ending_versions))}
        <div class="split"><div>{attention}{recent}</div><div>{running}{connections}</div></div>
    }
    .into_any()
}

/// Each status, its number of clusters, and the list that shows them.
fn shares(overview: &Overview) -> Vec<(Status, i64, String)> {
    let phases = overview.phases.iter().map(|it| {
        (Status::of_phase(it.phase), it.count, Route::Clusters.with(&[("phase", it.phase.as_str())]))
    });
    let stale = (Status::stale(), overview.stale, Route::Clusters.with(&[("stale", "true")]));
    std::iter::once(stale).chain(phases).filter(|(_, count, _)| *count > 0).collect()
}

fn tally(shares: Vec<(Status, i64, String)>) -> AnyView {
    let total: i64 = shares.iter().map(|(_, count, _)| count).sum();
    let noun = if total == 1 { "Cluster" } else { "Clusters" };
    let bar = all(shares.iter().map(|(status, count, _)| {
        let (class, share) = (status.tone.class(), count.to_string());
        view! { <i class=class style:flex-grow=share></i> }.into_any()
    }));
    let legend = all(shares.into_iter().map(|(status, count, href)| {
        view! { <a href=href><strong>{count.to_string()}</strong>" "{status.view()}</a> }.into_any()
    }));
    view! {
        <section class="card tally" aria-label="Clusters by status">
            <div class="legend">
                <a class="total" href=Route::Clusters.href()>
                    <strong>{total.to_string()}</strong>" "<span class="dim">{noun}</span>
                </a>
                {legend}
            </div>
            <div class="bar" aria-hidden="true">{bar}</div>
        </section>
    }
    .into_any()
}

fn nothing_running() -> Empty {
    Empty::new(Icon::Task, "Nothing is running", "Work in progress shows here as it happens.")
}

/// Work that began before we first looked has no task, and shows as its cluster.
fn running_rows(overview: &Overview) -> Vec<Row> {
    let has_task = |id: &String| overview.running.items.iter().any(|task| task.cluster.as_ref() == Some(id));
    let busy = overview.busy_clusters.items.iter().map(|it| &it.resource).filter(|it| !has_task(&it.id));
    let busy = busy.take(SHOWN).map(|it| {
        let name =
            Cell::Stack(vec![Cell::link(&Route::cluster(&it.id), &it.name), Cell::dim(&it.connection)]);
        Row {
            key: it.id.clone(),
            cells: vec![name, Cell::Status(Status::of_resource(it)), Cell::Since(it.phase_since)],
        }
    });
    task_rows(&overview.running).into_iter().chain(busy).collect()
}

fn more_running(overview: &Overview) -> Cell {
    Cell::Line(vec![
        more(&overview.running, "task", Route::Tasks.with(&[("state", tasks::OPEN)])),
        more(&overview.busy_clusters, "cluster", Route::Clusters.with(&[("phase", lists::BUSY)])),
    ])
}

fn task_rows(page: &Page<Task>) -> Vec<Row> {
    let place = |task: &Task| wording::place(&[task.place(), task.actor.as_deref().unwrap_or_default()]);
    page.items.iter().take(SHOWN).map(|task| tasks::feed_row(task, &Some(place(task)))).collect()
}

fn more<T>(page: &Page<T>, noun: &str, href: String) -> Cell {
    let text = format!("All {}{} {noun}s", page.total, if page.total_capped { "+" } else { "" });
    if page.total > page.items.len().min(SHOWN) as i64 { Cell::Link { href, text } } else { Cell::Blank }
}

fn connection_row(connection: &Connection) -> Row {
    let name = Cell::link(&Route::connection(&connection.id), &connection.name);
    let clusters = if connection.synced_at.is_some() {
        count(connection.clusters, "cluster")
    } else {
        "Not read yet".to_owned()
    };
    let cells = vec![
        Cell::Stack(vec![name, Cell::Dim(clusters)]),
        Cell::Status(Status::of_connection(connection.state)),
        Cell::ago(connection.synced_at),
    ];
    Row { key: connection.id.clone(), cells }
}
