//! The server's offers, as buttons.

use quarterdeck_core::api::{ClusterDetail, Connection, Fleet, Offer};
use quarterdeck_core::task::{TaskDetail, TaskState};

use super::KUBECONFIG;
use super::flow::AGAIN;
use crate::route::{Overlay, Route};
use crate::ui::{Action, Icon, Look};

pub const CREATE_CLUSTER: &str = "cluster.create";
const LIKE: &str = "Create like this one";

/// The day's work has buttons; the rest is in the menu.
fn action(offer: &Offer, target: &str) -> Action {
    let look = match offer.action.rsplit('.').next() {
        Some("scale" | "upgrade" | "create") => Look::Button,
        Some("delete") => Look::Danger,
        _ => Look::Item,
    };
    Action::new(&offer.label, Overlay::link(&offer.action, target), look).unless(offer.unavailable.clone())
}

fn find<'a>(offers: &'a [Offer], name: &str) -> Option<&'a Offer> {
    offers.iter().find(|offer| offer.action == name)
}

/// Unavailable only if it is at every one of the connections.
pub fn create_cluster(connections: &[Connection]) -> Option<Action> {
    let offers = connections.iter().filter_map(|connection| find(&connection.actions, CREATE_CLUSTER));
    let offer = offers.min_by_key(|offer| offer.unavailable.is_some())?;
    let only = if let [only] = connections { only.id.as_str() } else { "" };
    let action = Action::new(&offer.label, Route::NewCluster.with(&[("connection", only)]), Look::Primary);
    Some(action.icon(Icon::Plus).unless(offer.unavailable.clone()))
}

pub fn cluster_actions(detail: &ClusterDetail, connections: &[Connection]) -> Vec<Action> {
    let resource = &detail.cluster.resource;
    let kubeconfig = Action::new("Kubeconfig", Overlay::link(KUBECONFIG, &resource.id), Look::Button);
    let mut actions = vec![kubeconfig.icon(Icon::Download).unless(detail.kubeconfig.unavailable.clone())];
    actions.extend(detail.actions.iter().map(|offer| action(offer, &resource.id)));

    let own = connections.iter().find(|connection| connection.id == detail.connection_id);
    if let Some(offer) = own.and_then(|connection| find(&connection.actions, CREATE_CLUSTER)) {
        let params =
            [("connection", &*detail.connection_id), ("region", &resource.region), ("like", &resource.id)];
        actions.push(
            Action::new(LIKE, Route::NewCluster.with(&params), Look::Item).unless(offer.unavailable.clone()),
        );
    }
    actions
}

/// The form of a create that failed, as it was filled in. Other forms are too short to need it.
pub fn try_again(TaskDetail { task, region, .. }: &TaskDetail) -> Option<Action> {
    let (region, like) = (region.as_deref()?, format!("{AGAIN}{}", task.id));
    let href = match task.kind.as_str() {
        CREATE_CLUSTER => {
            Route::NewCluster.with(&[("connection", &task.target), ("region", region), ("like", &like)])
        }
        kind if kind.ends_with(".create") => {
            Overlay { name: kind.to_owned(), on: task.target.clone(), like }.href()
        }
        _ => return None,
    };
    (task.state == TaskState::Failed).then(|| Action::new("Edit and try again", href, Look::Button))
}

/// `cluster_offers` say whether another fleet can be made beside this one.
pub fn fleet_actions(fleet: &Fleet, cluster_offers: &[Offer]) -> Vec<Action> {
    let id = &fleet.resource.id;
    let mut actions: Vec<_> = fleet.actions.iter().map(|offer| action(offer, id)).collect();
    if let Some(offer) = find(cluster_offers, "fleet.create") {
        let overlay = Overlay { name: offer.action.clone(), on: fleet.cluster.clone(), like: id.clone() };
        actions.push(Action::new(LIKE, overlay.href(), Look::Item).unless(offer.unavailable.clone()));
    }
    actions
}
