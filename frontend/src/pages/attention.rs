//! What needs attention, worst first.

use quarterdeck_core::api::{ConnectionState, Overview, Resource};
use quarterdeck_core::text::count;

use super::{lists, tasks};
use crate::route::Route;
use crate::ui::{Cell, Empty, Icon, Row, Status, Tone};

pub fn rows(overview: &Overview) -> Vec<Row> {
    let row = |key: &str, name, detail: &str, status, when| Row {
        key: key.to_owned(),
        cells: vec![Cell::Stack(vec![name, Cell::dim(detail)]), Cell::Status(status), when],
    };
    let resource = |it: &Resource, name| {
        let detail = it.reason.as_deref().or(it.provider_status.as_deref()).unwrap_or_default();
        row(&it.id, name, detail, Status::of_resource(it), Cell::Since(it.phase_since))
    };

    let unwell = overview
        .connections
        .iter()
        .filter(|it| matches!(it.state, ConnectionState::Failing | ConnectionState::Stale));
    let connections = unwell.map(|it| {
        let detail = it.error.as_ref().map_or("It has not been read lately.", |fault| &fault.message);
        let name = Cell::link(&Route::Connections, &format!("Connection {}", it.name));
        row(&it.id, name, detail, Status::of_connection(it.state), Cell::ago(it.synced_at))
    });
    let stale = (overview.stale > 0).then(|| {
        let name = Cell::Link {
            href: Route::Clusters.with(&[("stale", "true")]),
            text: count(overview.stale, "cluster"),
        };
        row("stale", name, "The provider has not confirmed them lately.", Status::stale(), Cell::Blank)
    });
    let clusters = overview.troubled_clusters.items.iter().map(|it| &it.resource);
    let clusters = clusters.map(|it| resource(it, Cell::link(&Route::cluster(&it.id), &it.name)));
    let fleets = overview.troubled_fleets.items.iter().map(|it| {
        let name = format!("{} in {}", it.resource.name, it.cluster_name);
        resource(&it.resource, Cell::link(&Route::fleet(&it.resource.id), &name))
    });
    let tasks = overview.troubled_tasks.items.iter().map(|task| {
        tasks::feed_row(task, &task.error.as_ref().map(|fault| fault.message.clone()).or(task.note.clone()))
    });

    let is_bad = |row: &Row| matches!(row.cells.get(1), Some(Cell::Status(Status { tone: Tone::Bad, .. })));
    let (worst, rest): (Vec<_>, Vec<_>) =
        connections.chain(stale).chain(clusters).chain(fleets).partition(is_bad);
    // What is broken now comes before what went wrong earlier.
    worst.into_iter().chain(rest).chain(tasks).collect()
}

/// Links to what did not fit.
pub fn more(
    Overview { troubled_clusters: clusters, troubled_fleets: fleets, troubled_tasks: tasks, .. }: &Overview,
) -> Cell {
    let lists = [
        (
            clusters.total - clusters.items.len() as i64,
            "more cluster",
            Route::Clusters.with(&[("phase", lists::TROUBLED)]),
        ),
        (
            fleets.total - fleets.items.len() as i64,
            "more fleet",
            Route::Fleets.with(&[("phase", "failed,degraded")]),
        ),
        (
            tasks.total - tasks.items.len() as i64,
            "more task",
            Route::Tasks.with(&[("state", "paused,failed,unknown")]),
        ),
    ];
    let links = lists.into_iter().filter(|(left, ..)| *left > 0);
    Cell::Line(links.map(|(left, noun, href)| Cell::Link { href, text: count(left, noun) }).collect())
}

pub fn all_clear(overview: &Overview) -> Empty {
    if overview.connections.iter().any(|connection| connection.state == ConnectionState::Connecting) {
        Empty::new(Icon::Clock, "Too early to say", "Not every connection has been read yet.")
    } else {
        Empty::new(
            Icon::Done,
            "Nothing needs attention",
            "No cluster, fleet, task or connection reports trouble.",
        )
    }
}
