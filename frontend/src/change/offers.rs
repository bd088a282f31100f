//! The server's offers, as buttons.

use quarterdeck_core::action::{self, Style};
use quarterdeck_core::api::{ClusterDetail, Connection, Fleet, Item, Node, Offer, Vizier};
use quarterdeck_core::provider::{provider, providers};
use quarterdeck_core::resource::Kind;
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
        Some("scale" | "create") => Look::Button,
        _ if offer.action == "cluster.upgrade" => Look::Button,
        Some("delete") => Look::Danger,
        _ => Look::Item,
    };
    Action::new(&offer.label, Overlay::link(&offer.action, target), look).unless(offer.unavailable.clone())
}

/// An action by its name alone, for when its provider is not at hand.
pub fn known(name: &str) -> Option<&'static action::Action> {
    providers().iter().find_map(|provider| provider.action(name))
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

/// An action that is about one of the provider's shelves is on that shelf's list instead.
fn unshelved(offers: &[Offer], provider_name: &str, target: &str) -> Vec<Action> {
    let shelf = |offer: &Offer| provider(provider_name)?.shelf(offer.action.split('.').next()?.parse().ok()?);
    let own = offers.iter().filter(|offer| shelf(offer).is_none() && offer.action != CREATE_CLUSTER);
    own.map(|offer| action(offer, target)).collect()
}

pub fn connection_actions(connection: &Connection) -> Vec<Action> {
    let create = create_cluster(std::slice::from_ref(connection))
        .map(|create| Action { look: Look::Button, ..create });
    create.into_iter().chain(unshelved(&connection.actions, &connection.provider, &connection.id)).collect()
}

/// What can be done to a list as a whole. `parent` is its connection or cluster.
pub fn shelf_actions(offers: &[Offer], parent: &str) -> Vec<Action> {
    let button = |offer: &Offer| match action(offer, parent) {
        create if creates(offer) => Action { look: Look::Primary, ..create }.icon(Icon::Plus),
        other => other,
    };
    offers.iter().map(button).collect()
}

fn creates(offer: &Offer) -> bool {
    offer.action.ends_with(".create")
}

/// `shelf_offers` say whether another can be made beside this one.
pub fn item_actions(item: &Item, shelf_offers: &[Offer]) -> Vec<Action> {
    let resource = &item.resource;
    let region = if item.cluster.is_none() { resource.region.as_str() } else { "" };
    let like = shelf_offers
        .iter()
        .find(|offer| creates(offer))
        .map(|offer| copy(offer, &item.parent, &resource.id, region));
    item.actions.iter().map(|offer| on_item(offer, &resource.id)).chain(like).collect()
}

pub fn vizier_actions(vizier: &Vizier) -> Vec<Action> {
    vizier.actions.iter().map(|offer| on_item(offer, &vizier.resource.id)).collect()
}

fn on_item(offer: &Offer, id: &str) -> Action {
    match action(offer, id) {
        edit if offer.action.ends_with(".edit") => Action { look: Look::Button, ..edit },
        other => other,
    }
}

pub fn node_actions(node: &Node) -> Vec<Action> {
    node.actions.iter().map(|offer| action(offer, &node.resource.id)).collect()
}

fn copy(create: &Offer, parent: &str, original: &str, region: &str) -> Action {
    let [name, on, like, region] = [&create.action, parent, original, region].map(str::to_owned);
    Action::new(LIKE, Overlay { name, on, like, region, ..Overlay::default() }.href(), Look::Item)
        .unless(create.unavailable.clone())
}

pub fn cluster_actions(detail: &ClusterDetail, connections: &[Connection]) -> Vec<Action> {
    let resource = &detail.cluster.resource;
    let kubeconfig = Action::new("Kubeconfig", Overlay::link(KUBECONFIG, &resource.id), Look::Button);
    let mut actions = vec![kubeconfig.icon(Icon::Download).unless(detail.kubeconfig.unavailable.clone())];
    actions.extend(unshelved(&detail.actions, &resource.provider, &resource.id));

    let own = connections.iter().find(|connection| connection.id == detail.connection_id);
    if let Some(offer) = own.and_then(|connection| find(&connection.actions, CREATE_CLUSTER)) {
        // Where a cluster runs need not be one of its connection's regions.
        let is_ours = own.iter().flat_map(|own| &own.regions).any(|region| region.name == resource.region);
        let region = if is_ours { resource.region.as_str() } else { "" };
        let params = [("connection", &*detail.connection_id), ("region", region), ("like", &resource.id)];
        actions.push(
            Action::new(LIKE, Route::NewCluster.with(&params), Look::Item).unless(offer.unavailable.clone()),
        );
    }
    actions
}

/// The form of a change that failed, as it was filled in.
pub fn try_again(TaskDetail { task, region, stages, .. }: &TaskDetail) -> Option<Action> {
    let (region, like) = (region.as_deref()?, format!("{AGAIN}{}", task.id));
    let href = match task.kind.as_str() {
        CREATE_CLUSTER => {
            Route::NewCluster.with(&[("connection", &task.target), ("region", region), ("like", &like)])
        }
        kind if known(kind)?.target == Kind::Task => return None,
        // Its form would now ask for something else, such as the version after the one that it reached.
        kind if known(kind)?.style == Style::Command
            && stages.iter().any(|it| it.state == TaskState::Succeeded) =>
        {
            return None;
        }
        kind if matches!(known(kind)?.style, Style::Create | Style::Edit | Style::Command) => Overlay {
            name: kind.to_owned(),
            on: task.target.clone(),
            like,
            region: region.to_owned(),
            ..Overlay::default()
        }
        .href(),
        _ => return None,
    };
    (task.state == TaskState::Failed).then(|| Action::new("Edit and try again", href, Look::Button))
}

/// `cluster_offers` say whether another fleet can be made beside this one.
pub fn fleet_actions(fleet: &Fleet, cluster_offers: &[Offer]) -> Vec<Action> {
    let id = &fleet.resource.id;
    let like = find(cluster_offers, "fleet.create").map(|offer| copy(offer, &fleet.cluster, id, ""));
    // A fleet with no size is steered by editing it.
    let own = fleet.actions.iter().map(|offer| match offer.action == "fleet.edit" && fleet.size.is_none() {
        true => Action { look: Look::Button, ..action(offer, id) },
        false => action(offer, id),
    });
    own.chain(like).collect()
}
