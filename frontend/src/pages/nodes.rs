//! The nodes of a cluster or of a fleet, with what Kubernetes says of them where it can be reached.

use leptos::prelude::*;
use quarterdeck_core::api::{ClusterDetail, Kubelet, Node, Page};

use super::lists::ESTATE;
use super::resource;
use crate::change::node_actions;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Column, Empty, Icon, Status, Tone, all, list_path, notices, paged_table, watch};
use crate::wording::no_nodes;

type Of = Column<Node>;

const NAME: Of = Of::new("Node", name);
const FLEET: Of = Of::new("Member of", |it| match it.fleet.as_ref().zip(it.fleet_name.as_ref()) {
    Some((id, name)) => Cell::link(&Route::fleet(id), name),
    None => Cell::Absent,
})
.minor();
const ROLE: Of = Of::new("Role", |it| Cell::maybe(&it.role)).wide();
const MACHINE: Of = Of::new("Machine", |it| Cell::maybe(&it.machine)).wide();
const ACTIONS: Of = Of::new("", |it| Cell::Actions(it.resource.name.clone(), node_actions(it)));

const COLUMNS: &[Of] = &[NAME, Of::new("Status", status), FLEET, ROLE, MACHINE, ACTIONS];

const WITH_KUBELETS: &[Of] = &[
    NAME,
    Of::new("Status", readiness),
    FLEET,
    Of::new("Kubelet", |it| of_kubelet(it, |kubelet| &kubelet.version)).minor(),
    Of::new("Capacity", |it| of_kubelet(it, |kubelet| &kubelet.capacity)).minor(),
    Of::new("Architecture", |it| of_kubelet(it, |kubelet| &kubelet.architecture)).wide(),
    MACHINE,
    ACTIONS,
];

/// `parent` is the API's path of the cluster or the fleet.
pub fn table(parent: String, provider: &str, cluster: Query<ClusterDetail>) -> AnyView {
    let nodes = Query::<Page<Node>>::live(ESTATE, move || list_path(&format!("{parent}/nodes"), &[]));
    let reason = no_nodes(provider);
    let error = move || cluster.map(|detail| detail.nodes_error.clone());
    let empty = move || match reason {
        _ if error().is_some_and(|fault| fault.code != "off") => {
            Empty::new(Icon::Node, "The nodes are not known", "They could not be read from Kubernetes.")
        }
        Some(reason) => Empty::new(Icon::Node, "No nodes to list", reason),
        None if cluster.map(|detail| detail.cluster.fleets_synced_at.is_none()) => {
            Empty::new(Icon::Clock, "Not read yet", "The nodes have yet to be read from the provider.")
        }
        None => Empty::new(
            Icon::Node,
            "No nodes listed",
            "Some providers give a count of nodes without listing them.",
        ),
    };
    let has_kubelets = move || nodes.map(|page| page.items.iter().any(|it| it.kubelet.is_some()));
    let table = move |has: bool| {
        paged_table("Nodes", nodes, |it| &it.resource.id, if has { WITH_KUBELETS } else { COLUMNS }, empty)
    };
    // That access is off is only a hint, and so comes last.
    let why = move |is_off: bool| {
        notices(move || {
            Vec::from_iter(
                error()
                    .filter(|fault| (fault.code == "off") == is_off)
                    .filter(|fault| !cluster.map(|it| resource::is_told(&it.cluster.resource, fault)))
                    .as_ref()
                    .map(resource::unreached),
            )
        })
    };
    all([why(false), watch(has_kubelets, table), why(true)])
}

/// Some providers know a node only by its address.
fn name(Node { resource, address, .. }: &Node) -> Cell {
    let address = address.clone().filter(|address| *address != resource.name).map(Cell::Id);
    Cell::Line([Cell::link(&Route::item(&resource.id), &resource.name)].into_iter().chain(address).collect())
}

fn status(Node { resource, .. }: &Node) -> Cell {
    if resource::has_status(resource) { resource::status(resource) } else { Cell::dim("Not reported") }
}

/// Kubernetes' word, with the provider's beside it if that is another.
fn readiness(node: &Node) -> Cell {
    let Some(kubelet) = &node.kubelet else {
        return Cell::Line(vec![status(node), Cell::dim("not in Kubernetes")]);
    };
    let (state, cordon) =
        kubelet.status.split_once(',').map_or((&*kubelet.status, ""), |(state, _)| (state, "cordoned"));
    let badge = match kubelet {
        Kubelet { stale: true, .. } => {
            return Cell::Line(vec![Cell::Status(Status::stale()), Cell::Dim(format!("was {state}"))]);
        }
        Kubelet { ready: true, .. } => Status::new(Tone::Good, Icon::Done, "ready"),
        _ => Status::new(Tone::Warn, Icon::Warning, "not ready"),
    };
    let other =
        node.resource.provider_status.clone().filter(|word| !word.eq_ignore_ascii_case(&kubelet.status));
    Cell::Line(vec![Cell::Status(badge), Cell::dim(cordon), Cell::note(&other)])
}

fn of_kubelet(node: &Node, pick: fn(&Kubelet) -> &Option<String>) -> Cell {
    Cell::maybe(node.kubelet.as_ref().map_or(&None, pick))
}
