//! Fleets: across all connections, and in one cluster.

use leptos::prelude::*;
use quarterdeck_core::api::{ClusterDetail, Fleet, MAX_LIMIT, Page, Sort};
use quarterdeck_core::version::Version;

use super::lists::{self, ESTATE, RESOURCE_FILTERS};
use super::resource;
use crate::change::fleet_actions;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Column, Empty, Head, Icon, Row, Table, card, cell, loaded, page, paged_table};
use crate::wording::{fleet_word, fleets_title, no_nodes};

type Of = Column<Fleet>;

const NAME: Of = Of::new("Name", |it| Cell::link(&Route::fleet(&it.resource.id), &it.resource.name));
const STATUS: Of = Of::new("Status", |it| resource::status(&it.resource));
const SIZE: Of = Of::new("Nodes", size).number().minor();
const BOUNDS: Of = Of::new("Bounds", bounds).wide();
const MACHINE: Of = Of::new("Machine", |it| Cell::maybe(&it.machine)).minor();
const ACTIONS: Of = Of::new("", |it| Cell::Actions(it.resource.name.clone(), fleet_actions(it, &[])));

const EVERYWHERE: &[Of] = &[
    NAME.sort(Sort::Name),
    Of::new("Cluster", |it| Cell::link(&Route::cluster(&it.cluster), &it.cluster_name))
        .first_sort(Sort::Cluster)
        .minor(),
    STATUS.sort(Sort::Phase),
    SIZE.sort(Sort::Size),
    BOUNDS,
    MACHINE,
    Of::new("Connection", |it| Cell::text(&it.resource.connection)).wide(),
];

const IN_CLUSTER: &[Of] =
    &[NAME, STATUS, SIZE, BOUNDS, Of::new("Role", |it| Cell::maybe(&it.role)).wide(), MACHINE, ACTIONS];

/// For a provider that tells nothing of nodes.
const WITHOUT_NODES: &[Of] = &[NAME, STATUS, MACHINE, SIZE, ACTIONS];

pub fn view() -> AnyView {
    let fleets = Query::<Page<Fleet>>::live(ESTATE, || lists::resource_path("/fleets", Sort::Cluster));
    let about = "Sets of nodes that scale together. Some providers call them node groups or node pools.";
    let empty = || {
        let empty = Empty::new(
            Icon::Fleet,
            "No fleets seen so far",
            "A cluster's fleets appear here once it has been read.",
        );
        lists::unless_filtered(RESOURCE_FILTERS, empty)
    };
    let table = paged_table("Fleets", fleets, |it| &it.resource.id, EVERYWHERE, empty);
    page(
        move || Head::new("Fleets", about),
        vec![lists::resource_filters("Search fleets", lists::connections()), table],
    )
}

/// An upgrade that stopped half way leaves every status green.
fn lag(fleet: &Fleet, control_plane: Option<String>) -> Option<String> {
    let own = fleet.resource.version.as_deref()?;
    (Version::parse(own)? < Version::parse(&control_plane?)?)
        .then(|| format!("{own}, behind the control plane"))
}

pub fn of_cluster(id: &str, cluster: Query<ClusterDetail>) -> AnyView {
    let path = format!("/clusters/{id}/fleets?limit={MAX_LIMIT}");
    let fleets = Query::<Page<Fleet>>::live(ESTATE, move || path.clone());
    let provider = cluster.map(|detail| detail.cluster.resource.provider.clone());
    let (title, word) = (fleets_title(&provider), fleet_word(&provider));
    let columns = if no_nodes(&provider).is_some() { WITHOUT_NODES } else { IN_CLUSTER };
    let read_at = move || cluster.map(|detail| detail.cluster.fleets_synced_at);

    let row = move |fleet: &Fleet| {
        let mut row = Row::of(&fleet.resource.id, fleet, columns);
        let control_plane = cluster.map(|detail| detail.cluster.resource.version.clone());
        if let (Some(note), Some(status)) = (lag(fleet, control_plane), row.cells.get_mut(1)) {
            *status = Cell::Stack(vec![status.clone(), Cell::Dim(note)]);
        }
        // Whether a fleet can be copied is the cluster's to say, which a column cannot see.
        if let Some(Cell::Actions(_, actions)) = row.cells.last_mut() {
            *actions = cluster.map(|detail| fleet_actions(fleet, &detail.actions));
        }
        row
    };
    let rows = Signal::derive(move || fleets.map(|page| page.items.iter().map(row).collect()));
    let empty = Signal::derive(move || match read_at() {
        _ if let Some(why) = cluster.map(|detail| detail.fleets_error.clone()) => {
            Empty::new(Icon::Key, &format!("The {word}s cannot be listed"), &why)
        }
        Some(_) => {
            Empty::new(Icon::Fleet, &format!("No {word}s"), "The provider lists none for this cluster.")
        }
        None => Empty::new(
            Icon::Clock,
            "Not read yet",
            &format!("This cluster's {word}s have yet to be read from the provider."),
        ),
    });
    let age = cell(move || resource::read_ago(read_at()));
    let table = Table::new(&title, columns);
    card(&title, age, loaded(fleets.source, move || table.clone().view(rows, empty)))
}

/// Where a provider gives no size, it is not zero.
pub fn size(fleet: &Fleet) -> Cell {
    fleet.size.map_or(Cell::dim("No set size"), |size| Cell::number(Some(size)))
}

pub fn bounds(fleet: &Fleet) -> Cell {
    match (fleet.min, fleet.max) {
        (Some(min), Some(max)) => Cell::Text(format!("{min} to {max}")),
        (Some(0), None) => Cell::dim("None"),
        (Some(min), None) => Cell::Text(format!("{min} or more")),
        (None, Some(max)) => Cell::Text(format!("Up to {max}")),
        (None, None) => Cell::Absent,
    }
}
