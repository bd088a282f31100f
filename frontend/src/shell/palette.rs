//! Ctrl+K: jump to a page, a connection's list, a cluster, a fleet or a task.

use leptos::prelude::*;
use quarterdeck_core::api::{Connection, MAX_LIMIT, Matches, Page, Resource};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::text::fold;

use super::picker::{Hit, Picker};
use super::sidebar::destinations;
use crate::pages::shelf_tabs;
use crate::query::Query;
use crate::route::{Route, Tab, with_params};
use crate::router;
use crate::ui::{Cell, Icon, Notice, Status, Tone, notices};

pub fn view(open: RwSignal<bool>) -> AnyView {
    let typed = RwSignal::new(String::new());
    let matches = Query::<Matches>::once(move || match typed.get().trim() {
        "" => String::new(),
        text => with_params("/search", &[("q", text)]),
    });
    let connections = Query::<Page<Connection>>::once(|| format!("/connections?limit={MAX_LIMIT}"));
    let hits = Memo::new(move |_| {
        let text = typed.get();
        hits(
            text.trim(),
            matches.get().as_deref(),
            connections.map(|page| connection_hits(text.trim(), &page.items)),
        )
    });
    let failure = move || {
        let problem = matches.source.problem();
        Vec::from_iter(problem.map(|problem| Notice::new(Tone::Bad, "The search failed").problem(&problem)))
    };
    let picker = Picker {
        title: "Search",
        placeholder: "A name, an address, an id or a page",
        typed,
        hits,
        ready: Signal::derive(move || !matches.source.is_behind() && connections.source.has_answered()),
        take: router::go,
    };
    picker.view(open, notices(failure))
}

/// The connections, and their shelves, whose names hold every word of `text`.
fn connection_hits(text: &str, connections: &[Connection]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for Connection { id, name, provider, .. } in connections {
        let shelves =
            shelf_tabs(provider, Kind::Connection).map(|(title, tab)| (Icon::Shelf, title, &**name, tab));
        for (icon, title, place, tab) in
            [(Icon::Connection, &**name, "connection", Tab::Summary)].into_iter().chain(shelves)
        {
            let words = fold(&format!("{title} {name}"));
            if fold(text).split_whitespace().all(|word| words.contains(word)) {
                let label = Cell::Line(vec![Cell::text(title), Cell::dim(place)]);
                hits.push(Hit {
                    icon,
                    label,
                    status: Cell::Blank,
                    value: Route::Connection(id.clone(), tab).href(),
                });
            }
        }
    }
    hits
}

fn hits(text: &str, matches: Option<&Matches>, connections: Vec<Hit>) -> Vec<Hit> {
    let page = |icon, title: &str, value| Hit { icon, label: Cell::text(title), status: Cell::Blank, value };
    let found = |icon, name: &str, place: &str, status, route: Route| Hit {
        icon,
        label: Cell::Line(vec![Cell::text(name), Cell::dim(place)]),
        status,
        value: route.href(),
    };
    let resource = |icon, it: &Resource, place: &str, route| {
        found(icon, &it.name, place, Cell::Status(Status::of_resource(it)), route)
    };

    let pages = destinations().into_iter().filter(|place| fold(place.title).contains(&fold(text)));
    let mut hits: Vec<_> = pages.map(|place| page(place.icon, place.title, place.route.href())).collect();
    if text.is_empty() {
        return hits;
    }
    if let Some(Matches { clusters, fleets, tasks, named }) = matches {
        let clusters = clusters.iter().map(|cluster| &cluster.resource);
        hits.extend(clusters.map(|it| resource(Icon::Cluster, it, &it.connection, Route::cluster(&it.id))));
        hits.extend(connections);
        hits.extend(
            fleets.iter().map(|it| {
                resource(Icon::Fleet, &it.resource, &it.cluster_name, Route::fleet(&it.resource.id))
            }),
        );
        // What the lists above leave out: nodes, and fleets that are gone.
        for it in named {
            let route = Route::of(it.kind, &it.id);
            if hits.iter().all(|hit| hit.value != route.href()) {
                let icon = if it.kind == Kind::Node { Icon::Node } else { Icon::Fleet };
                let status = it.deleted_at.map_or(Cell::Blank, |_| Cell::Status(Status::deleted()));
                hits.push(found(icon, &it.name, &it.cluster_name, status, route));
            }
        }
        hits.extend(tasks.iter().map(|it| {
            found(Icon::Task, &it.title, &it.cluster_name, Cell::task(it), Route::Task(it.id.clone()))
        }));
    }
    for (noun, route) in [("clusters", Route::Clusters), ("tasks", Route::Tasks)] {
        let title = format!("Search all {noun} for “{text}”");
        hits.push(page(Icon::Search, &title, route.with(&[("q", text)])));
    }
    hits
}
