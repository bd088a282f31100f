//! One fleet.

use leptos::prelude::*;
use quarterdeck_core::api::{ClusterDetail, FleetDetail};

use super::lists::ESTATE;
use super::{fleets, nodes, resource, tasks};
use crate::change::fleet_actions;
use crate::query::Query;
use crate::route::{Route, Tab};
use crate::router;
use crate::ui::{Cell, Column, Head, all, document_view, figures, loaded, notices, page, tabs, watch};

const FIGURES: &[Column<FleetDetail>] = &[
    Column::new("Nodes", |it| fleets::size(&it.fleet)),
    Column::new("Bounds", |it| fleets::bounds(&it.fleet)),
    Column::new("Machine", |it| Cell::maybe(&it.fleet.machine)),
    Column::new("Kubernetes", |it| it.fleet.resource.version.clone().map_or(Cell::Blank, Cell::Text)),
    Column::new("Role", |it| it.fleet.role.clone().map_or(Cell::Blank, Cell::Text)),
    Column::new("Provider's status", |it| Cell::code(&it.fleet.resource.provider_status)),
    Column::new("Confirmed by the provider", |it| Cell::ago(it.fleet.resource.synced_at)),
];

const TABS: [(&str, Tab); 4] =
    [("Summary", Tab::Summary), ("Nodes", Tab::Nodes), ("Tasks", Tab::Tasks), ("Document", Tab::Document)];

pub fn view(id: String) -> AnyView {
    let path = format!("/fleets/{id}");
    let fleet = Query::<FleetDetail>::live(ESTATE, move || path.clone());
    let cluster = Query::<ClusterDetail>::live(ESTATE, move || {
        fleet.map(|detail| format!("/clusters/{}", detail.fleet.cluster))
    });
    let head = move || {
        let Some(detail) = fleet.get() else { return Head::new("Fleet", "") };
        let fleet = &detail.fleet;
        let parents = vec![
            Cell::link(&Route::Clusters, "Clusters"),
            Cell::link(&Route::cluster(&fleet.cluster), &fleet.cluster_name),
        ];
        let actions = fleet_actions(fleet, &cluster.map(|cluster| cluster.actions.clone()));
        // The buttons come all at once, as a late one would close an open menu.
        let actions = if cluster.source.has_answered() { actions } else { vec![] };
        resource::head(&fleet.resource, parents, actions)
    };
    page(head, vec![loaded(fleet.source, move || body(id.clone(), fleet, cluster))])
}

fn body(id: String, fleet: Query<FleetDetail>, cluster: Query<ClusterDetail>) -> AnyView {
    let links = tabs(TABS.map(|(title, tab)| (title.to_owned(), Route::Fleet(id.clone(), tab))).into());
    let content = move |tab| match tab {
        Tab::Nodes => nodes::table(
            format!("/fleets/{id}"),
            &fleet.map(|detail| detail.fleet.resource.provider.clone()),
            cluster,
        ),
        Tab::Tasks => tasks::of_resource(&fleet.map(|detail| detail.fleet.cluster.clone()), &id),
        Tab::Document => document_view(move || fleet.map(|detail| detail.document.clone())),
        _ => all([
            figures(move |make| fleet.map(make), FIGURES),
            tasks::open_in_cluster(&fleet.map(|detail| detail.fleet.cluster.clone())),
            resource::sections(move || fleet.map(|detail| detail.sections.clone())),
        ]),
    };
    let warnings = notices(move || fleet.map(|detail| resource::warnings(&detail.fleet.resource)));
    all([warnings, links, watch(|| router::route().tab(), content)])
}
