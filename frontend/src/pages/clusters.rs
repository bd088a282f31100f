//! Clusters across all connections.

use leptos::prelude::*;
use quarterdeck_core::api::{Cluster, Connection, ConnectionState, Page, Sort};
use quarterdeck_core::text::count;

use super::lists::{self, ESTATE, RESOURCE_FILTERS};
use super::{labels, resource, rollouts, selection};
use crate::change::create_cluster;
use crate::query::Query;
use crate::route::{Route, adjust};
use crate::router;
use crate::ui::{Action, Cell, Column, Empty, Head, Icon, Look, list_path, page, paged_table, watch};

type Of = Column<Cluster>;

/// The first is only for those who may label.
const COLUMNS: &[Of] = &[
    Of::pick(|it| Cell::Pick(it.resource.id.clone(), it.resource.name.clone())),
    Of::new("Name", |it| Cell::link(&Route::cluster(&it.resource.id), &it.resource.name))
        .first_sort(Sort::Name),
    Of::new("Status", |it| resource::status(&it.resource)).sort(Sort::Phase),
    Of::new("Version", |it| Cell::maybe(&it.resource.version)).sort(Sort::Version).minor(),
    Of::new("Nodes", |it| Cell::number(it.nodes)).sort(Sort::Size).number().minor(),
    Of::new("Connection", |it| Cell::text(&it.resource.connection)).minor(),
    Of::new("Region", |it| Cell::text(&it.resource.region)).sort(Sort::Region).wide(),
    Of::new("Labels", |it| labels::few_tags(&it.labels)).wide(),
    Of::new("Created", |it| Cell::ago(it.resource.created_at)).sort(Sort::Created).wide(),
];

pub fn view() -> AnyView {
    let clusters = Query::<Page<Cluster>>::live(ESTATE, || lists::resource_path("/clusters", Sort::Name));
    let connections = lists::connections();
    let head = move || Head::new("Clusters", "").offer(connections.map(|page| create_cluster(&page.items)));
    // A name that finds nothing may be that of a cluster that is gone.
    let by_name = || !router::param("q").is_empty() && router::param("deleted").is_empty();
    let unlisted = Query::<Page<Cluster>>::live(&[], move || {
        let none = clusters.map(|page| page.items.is_empty()) && !clusters.source.is_behind();
        let path = list_path("/clusters", &["q", "connection", "label", "phase", "version", "stale"])
            + "&deleted=true";
        if none && by_name() { path } else { String::new() }
    });
    let empty = move || {
        let gone = unlisted.map(|page| page.total);
        if gone > 0 && !unlisted.source.is_behind() && by_name() {
            return only_gone(gone);
        }
        let empty = connections.map(|page| Some(none_yet(&page.items))).unwrap_or_else(no_clusters);
        lists::unless_filtered(RESOURCE_FILTERS, empty)
    };
    let table = watch(labels::may_label, move |may| {
        paged_table("Clusters", clusters, |it| &it.resource.id, &COLUMNS[usize::from(!may)..], empty)
    });
    let filters = lists::resource_filters("Search clusters", connections);
    page(head, vec![filters, table, selection::bar(clusters), labels::overlay(), rollouts::overlay()])
}

fn only_gone(total: i64) -> Empty {
    let show = Action::new(
        &format!("Show {}", count(total, "former cluster")),
        adjust(&[("deleted", "true")]),
        Look::Button,
    );
    let text = "Deleted clusters, and those of removed connections, keep their history.";
    Empty::new(Icon::Search, "No current cluster matches", text).offer(Some(show))
}

fn no_clusters() -> Empty {
    Empty::new(
        Icon::Cluster,
        "No clusters yet",
        "Clusters appear here by themselves, wherever they were made.",
    )
}

/// An empty list means "none" only when every connection has been read.
fn none_yet(connections: &[Connection]) -> Empty {
    let see = |label| Some(Action::new(label, Route::Connections.href(), Look::Button));
    if connections.is_empty() {
        Empty::new(
            Icon::Connection,
            "No connections yet",
            "Give Quarterdeck a credential, and its clusters appear.",
        )
        .offer(see("Add a connection"))
    } else if connections.iter().any(|connection| connection.state != ConnectionState::Ok) {
        Empty::new(
            Icon::Connection,
            "No clusters seen so far",
            "Not every connection has been read, so there may be some.",
        )
        .offer(see("See the connections"))
    } else {
        no_clusters().offer(create_cluster(connections).map(Action::first_step))
    }
}
