//! The nodes of a cluster or of a fleet.

use leptos::prelude::*;
use quarterdeck_core::api::{Node, Page};
use quarterdeck_core::resource::Phase;

use super::lists::ESTATE;
use super::resource;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Column, Empty, Icon, list_path, paged_table};

type Of = Column<Node>;

const COLUMNS: &[Of] = &[
    Of::new("Node", name),
    Of::new("Status", status),
    Of::new("Member of", |it| Cell::link(&Route::fleet(&it.fleet), &it.fleet_name)).minor(),
    Of::new("Role", |it| Cell::maybe(&it.role)).wide(),
    Of::new("Machine", |it| Cell::maybe(&it.machine)).wide(),
];

/// `parent` is the API's path of the cluster or the fleet.
pub fn table(parent: String, has_been_read: Signal<bool>) -> AnyView {
    let nodes = Query::<Page<Node>>::live(ESTATE, move || list_path(&format!("{parent}/nodes"), &[]));
    let empty = move || match has_been_read.get() {
        true => Empty::new(
            Icon::Node,
            "No nodes listed",
            "Some providers give a count of nodes without listing them.",
        ),
        false => Empty::new(Icon::Clock, "Not read yet", "The nodes have yet to be read from the provider."),
    };
    paged_table("Nodes", nodes, |it| &it.resource.id, COLUMNS, empty)
}

/// Some providers know a node only by its address.
fn name(Node { resource, address, .. }: &Node) -> Cell {
    let name = (address.as_ref() != Some(&resource.name)).then(|| Cell::text(&resource.name));
    Cell::Line(name.into_iter().chain(address.clone().map(Cell::Id)).collect())
}

/// A provider that gives its nodes no status is not reporting an unknown one.
fn status(Node { resource, .. }: &Node) -> Cell {
    let unreported =
        resource.phase == Phase::Unknown && resource.provider_status.is_none() && !resource.stale;
    if unreported { Cell::dim("Not reported") } else { resource::status(resource) }
}
