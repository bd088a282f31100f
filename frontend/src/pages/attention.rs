//! What needs attention, worst first.

use quarterdeck_core::api::{ConnectionState, Overview, Page, Resource};
use quarterdeck_core::text::count;

use super::{lists, tasks};
use crate::route::Route;
use crate::ui::{Cell, Empty, Icon, Notice, Row, Status, Tone};
use crate::wording::place;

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
        let name = Cell::link(&Route::connection(&it.id), &format!("Connection {}", it.name));
        row(&it.id, name, detail, Status::of_connection(it.state), Cell::ago(it.synced_at))
    });
    let stale = (overview.stale > 0).then(|| {
        let name = Cell::Link {
            href: Route::Clusters.with(&[("stale", "true")]),
            text: count(overview.stale, "cluster"),
        };
        row("stale", name, "Not confirmed by the provider lately.", Status::stale(), Cell::Blank)
    });
    let clusters = overview.troubled_clusters.items.iter().map(|it| &it.resource);
    let clusters = clusters.map(|it| resource(it, Cell::link(&Route::cluster(&it.id), &it.name)));
    let fleets = overview.troubled_fleets.items.iter().map(|it| {
        let name = format!("{} in {}", it.resource.name, it.cluster_name);
        resource(&it.resource, Cell::link(&Route::fleet(&it.resource.id), &name))
    });
    let viziers = overview.troubled_viziers.items.iter().map(|it| {
        let name = Cell::link(&Route::pixie(&it.cluster), &format!("Pixie in {}", it.cluster_name));
        resource(&Resource { reason: it.explanation.clone(), ..it.resource.clone() }, name)
    });
    let tasks = overview.troubled_tasks.items.iter().map(|task| {
        let why = task.error.as_ref().map(|fault| &fault.message).or(task.note.as_ref());
        let detail = place(&[task.place(), why.map_or("", String::as_str)]);
        tasks::feed_row(task, &Some(detail))
    });

    let stalled = overview.stalled.items.iter();
    let stalled =
        stalled.filter(|task| overview.troubled_tasks.items.iter().all(|other| other.id != task.id));
    let stalled = stalled.map(|task| {
        let detail = place(&[task.place(), "It has run for longer than its kind should."]);
        tasks::feed_row(task, &Some(detail))
    });

    let rollouts = overview.stopped_rollouts.iter().map(|it| {
        let name = Cell::link(&Route::Rollout(it.id.clone()), &it.title);
        let status = Status::new(Tone::Bad, Icon::Paused, "stopped");
        row(&it.id, name, &it.detail, status, Cell::Blank)
    });
    let is_bad = |row: &Row| matches!(row.cells.get(1), Some(Cell::Status(Status { tone: Tone::Bad, .. })));
    let (worst, rest): (Vec<_>, Vec<_>) = connections
        .chain(rollouts)
        .chain(stale)
        .chain(clusters)
        .chain(fleets)
        .chain(viziers)
        .partition(is_bad);
    // What is broken now comes before what went wrong earlier.
    worst.into_iter().chain(stalled).chain(rest).chain(tasks).collect()
}

/// It is apart from the faults, since it may stand for months.
pub fn ending_versions(overview: &Overview) -> Vec<Notice> {
    let minors: Vec<&str> = overview.ending_versions.iter().map(|it| it.id.as_str()).collect();
    let Some(oldest) = overview.ending_versions.first() else { return vec![] };
    let title = format!("Kubernetes {}: at or near the end of life", minors.join(", "));
    let line = Cell::Line(vec![Cell::text(&oldest.detail), Cell::link(&Route::Versions, "See all versions")]);
    vec![Notice::new(Tone::Warn, &title).line(line)]
}

/// Links to what did not fit.
pub fn more(overview: &Overview) -> Cell {
    fn rest<T>(page: &Page<T>, noun: &str, href: String) -> Cell {
        let left = page.total - page.items.len() as i64;
        if left > 0 { Cell::Link { href, text: count(left, noun) } } else { Cell::Blank }
    }
    Cell::Line(vec![
        rest(
            &overview.troubled_clusters,
            "more cluster",
            Route::Clusters.with(&[("phase", lists::TROUBLED)]),
        ),
        rest(&overview.troubled_fleets, "more fleet", Route::Fleets.with(&[("phase", "failed,degraded")])),
        rest(&overview.troubled_viziers, "more Vizier", Route::Viziers.with(&[("phase", lists::TROUBLED)])),
        rest(&overview.stalled, "more stalled task", Route::Tasks.with(&[("state", "running")])),
        rest(&overview.troubled_tasks, "more task", Route::Tasks.with(&[("state", "paused,failed,unknown")])),
    ])
}

pub fn all_clear(overview: &Overview) -> Empty {
    if overview.connections.iter().any(|connection| connection.state == ConnectionState::Connecting) {
        Empty::new(Icon::Clock, "Too early to say", "Not every connection has been read yet.")
    } else {
        Empty::new(
            Icon::Done,
            "Nothing needs attention",
            "No cluster, fleet, Vizier, task or connection reports trouble.",
        )
    }
}
