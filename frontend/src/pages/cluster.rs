//! One cluster.

use leptos::prelude::*;
use quarterdeck_core::api::ClusterDetail;
use quarterdeck_core::resource::Kind;

use super::lists::{self, ESTATE};
use super::{fleets, guards, items, labels, nodes, resource, tasks, viziers};
use crate::change::cluster_actions;
use crate::query::Query;
use crate::route::{Route, Tab};
use crate::router;
use crate::ui::{Cell, Column, Head, all, document_view, figures, loaded, notices, page, tabs, watch};
use crate::wording::fleets_title;

const FIGURES: &[Column<ClusterDetail>] = &[
    Column::new("Kubernetes", |it| Cell::maybe(&it.cluster.resource.version)),
    Column::new("Worker nodes", |it| Cell::number(it.cluster.nodes)),
    Column::new("Provider's status", |it| Cell::code(&it.cluster.resource.provider_status)),
    Column::new("Created", |it| Cell::ago(it.cluster.resource.created_at)),
    Column::new("Confirmed by the provider", |it| Cell::ago(it.cluster.resource.synced_at)),
];

pub fn view(id: String) -> AnyView {
    let path = format!("/clusters/{id}");
    let cluster = Query::<ClusterDetail>::live(ESTATE, move || path.clone());
    let connections = lists::connections();
    let head = move || {
        let parents = vec![Cell::link(&Route::Clusters, "Clusters")];
        let Some(detail) = cluster.get() else { return Head { parents, ..Head::new("Cluster", "") } };
        let mut actions =
            cluster_actions(&detail, connections.get().as_ref().map_or(&[], |page| &page.items));
        actions.extend(guards::cluster_actions(&detail));
        // The buttons come all at once, as a late one would close an open menu.
        let actions = if connections.source.has_answered() { actions } else { vec![] };
        resource::head(&detail.cluster.resource, parents, actions)
    };
    page(
        head,
        vec![loaded(cluster.source, move || body(id.clone(), cluster)), labels::overlay(), guards::dialogs()],
    )
}

fn body(id: String, cluster: Query<ClusterDetail>) -> AnyView {
    let provider = cluster.map(|detail| detail.cluster.resource.provider.clone());
    let fleets = fleets_title(&provider);
    let mut titles = vec![("Summary", Tab::Summary), (&fleets, Tab::Fleets), ("Nodes", Tab::Nodes)];
    for shelf in items::tabs(&provider, Kind::Cluster) {
        titles.push(shelf);
    }
    titles.extend([("Tasks", Tab::Tasks), ("Document", Tab::Document)]);
    all([
        notices(move || cluster.map(|detail| resource::warnings(&detail.cluster.resource))),
        guards::lines(move || cluster.map(|detail| detail.guards.clone())),
        tabs(
            titles
                .into_iter()
                .map(|(title, tab)| (title.to_owned(), Route::Cluster(id.clone(), tab)))
                .collect(),
        ),
        watch(|| router::route().tab(), move |tab| content(&id, &provider, tab, cluster)),
    ])
}

fn content(id: &str, provider: &str, tab: Tab, cluster: Query<ClusterDetail>) -> AnyView {
    match tab {
        Tab::Summary => all([
            figures(move |make| cluster.map(make), FIGURES),
            labels::of_cluster(cluster),
            tasks::open_in_cluster(id),
            fleets::of_cluster(id, cluster),
            resource::sections(move || cluster.map(|detail| detail.sections.clone())),
        ]),
        Tab::Fleets => fleets::of_cluster(id, cluster),
        Tab::Nodes => nodes::table(format!("/clusters/{id}"), provider, cluster),
        Tab::Shelf(Kind::Vizier) => viziers::of_cluster(id, cluster),
        Tab::Shelf(kind) => items::view(provider, kind, id.to_owned()),
        Tab::Tasks => tasks::of_resource(id, ""),
        Tab::Document => document_view(move || cluster.map(|detail| detail.document.clone())),
    }
}
