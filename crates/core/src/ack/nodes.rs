//! Removing and repairing nodes: those chosen in a pool's form, or the one that is acted on.

use serde_json::{Value, json};

use super::controls::{WORDS, hinted, rows};
use super::pool_settings::{AUTOSCALE, DESIRED};
use super::{list, said, states, word};
use crate::action::{Action, Style};
use crate::document::is_empty;
use crate::facts::{Choice, Facts, find_choice};
use crate::form::{Control, Field, FieldError, Submission};
use crate::plan::{Draft, Goal, Step, Wanted};
use crate::resource::{Kind, Reading};
use crate::task::Change;
use crate::text::count;

pub const REMOVE_NODES: &str = "fleet.remove_nodes";
pub const SUBSCRIBED: &str =
    "Subscription (PrePaid) nodes that ACK does not release, and that are still billed";

const REPAIRS: [(&str, &str); 8] = [
    ("restart.kubelet", "restart kubelet"),
    ("restart.containerd", "restart containerd"),
    ("restart.docker", "restart Docker"),
    ("restart.ntp", "restart the time service"),
    ("remove.containerdContainer", "delete a container"),
    ("remove.containerdContainerInSandbox", "delete a sandbox's container"),
    ("remove.dockerContainer", "delete a Docker container"),
    ("remove.dockerContainerInSandbox", "delete a Docker sandbox's container"),
];

pub const REMOVE_SOME: Action = Action::new(REMOVE_NODES, Kind::Fleet, "Remove nodes", Style::Command)
    .fields(remove_fields)
    .availability(states::remove_nodes)
    .plan(remove);

pub const REMOVE_ONE: Action = Action {
    name: "node.remove",
    target: Kind::Node,
    label: "Remove node",
    style: Style::Delete,
    ..REMOVE_SOME
};

pub const REPAIR_SOME: Action = Action::new("fleet.repair", Kind::Fleet, "Repair nodes", Style::Command)
    .fields(repair_fields)
    .rules(repair_rules)
    .availability(states::repair_nodes)
    .plan(repair);

pub const REPAIR_ONE: Action =
    Action { name: "node.repair", target: Kind::Node, label: "Repair", ..REPAIR_SOME };

pub fn of_pool(facts: &Facts) -> impl Iterator<Item = &Reading> {
    facts.fleet().into_iter().flat_map(|pool| pool.children_of(Kind::Node))
}

pub fn is_subscribed(node: &Reading) -> bool {
    node.at("/instance_charge_type") == "PrePaid"
}

/// Their names, in an order that does not depend on ACK's.
pub fn names(resources: &[&Reading]) -> String {
    let mut names: Vec<&str> = resources.iter().map(|one| one.summary.name.as_str()).collect();
    names.sort_unstable();
    names.join(", ")
}

/// A choice among the pool's nodes, for the calls that take their names.
pub fn by_name(facts: &Facts) -> Control {
    Control::Many { choices: choices(facts, |node| &node.summary.name), open: false }
}

/// What becomes of the instances of `nodes` when ACK is told to release them.
pub fn release_consequences(nodes: &[&Reading]) -> Vec<String> {
    let (kept, released): (Vec<&Reading>, Vec<&Reading>) = nodes.iter().partition(|node| is_subscribed(node));
    said(&[
        (!released.is_empty(), &format!("Released for good, with their disks: {}.", names(&released))),
        (!kept.is_empty(), &format!("{SUBSCRIBED}: {}.", names(&kept))),
    ])
}

fn choices(facts: &Facts, value: fn(&Reading) -> &str) -> Vec<Choice> {
    let choice =
        |node: &Reading| Choice::new(value(node), &node.summary.name).hint(word(node.at("/node_status")));
    of_pool(facts).map(choice).collect()
}

/// The node that is acted on, or else those that `given` names, by instance id or by name.
fn chosen<'a>(given: &Value, facts: &'a Facts) -> Vec<&'a Reading> {
    let all = choices(facts, |node| &node.provider_id);
    let named = list(given).iter().filter_map(|text| find_choice(&all, word(text))).map(|one| &one.value);
    let ids: Vec<&String> = named.chain(facts.item.iter().map(|(_, id)| id)).collect();
    let mut nodes: Vec<&Reading> = of_pool(facts).filter(|node| ids.contains(&&node.provider_id)).collect();
    nodes.sort_by_key(|node| &node.provider_id);
    nodes
}

/// What a title calls them.
fn called(nodes: &[&Reading]) -> String {
    match nodes {
        [one] => format!("node {}", one.summary.name),
        all => count(all.len() as i64, "node"),
    }
}

fn remove_fields(facts: &Facts) -> Vec<Field> {
    let control = Control::Many { choices: choices(facts, |node| &node.provider_id), open: false };
    let which = facts.item.is_none().then(|| Field::new("/instance_ids", "Nodes", control).required());
    let how = [
        Field::new("/drain_node", "Drain first", Control::Boolean)
            .help("Evicts the pods within their disruption budgets.")
            .initial(true),
        Field::new("/release_node", "Release the ECS instance", Control::Boolean)
            .help("Destroys it with its disks. Otherwise it goes on running, and being billed.")
            .initial(false),
    ];
    which.into_iter().chain(how.map(Field::option)).collect()
}

fn remove(Submission { input, options }: &Submission, facts: &Facts) -> Draft {
    let nodes = chosen(&input["instance_ids"], facts);
    let Some(pool) = facts.fleet().filter(|_| !nodes.is_empty()) else {
        return Draft::nothing("Remove nodes".to_owned());
    };
    let (drain, release) = (options["drain_node"] != false, options["release_node"] == true);
    let autoscales = pool.at(AUTOSCALE) == true;
    let mut consequences = said(&[
        (drain, "Drains each node first: its pods are evicted within their disruption budgets."),
        (
            !drain,
            "Removes each node without draining: its pods are stopped, whatever their disruption budgets.",
        ),
        (
            !release,
            "The ECS instances are not released. They go on running outside the cluster, and are still billed.",
        ),
    ]);
    consequences.extend(release_consequences(if release { &nodes } else { &[] }));
    consequences.extend(said(&[
        (autoscales, "The autoscaler may start others in their place."),
        (
            !autoscales && !pool.at(DESIRED).is_null(),
            "The pool's desired size goes down, so none is replaced.",
        ),
        (nodes.len() == of_pool(facts).count(), "That leaves the pool with no nodes."),
    ]));

    let ids: Vec<&str> = nodes.iter().map(|node| node.provider_id.as_str()).collect();
    let gone = ids.iter().map(|id| Wanted::Holds { kind: Kind::Node, id: (*id).to_owned(), present: false });
    let query = json!({"instance_ids": ids, "drain_node": drain, "release_node": release});
    let step =
        Step::new("Remove the nodes", "RemoveNodePoolNodes", facts, query, Goal::Settled(gone.collect()))
            .causing(&["nodepool_node_remove"]);
    let changes = vec![Change::new("", "Nodes", names(&nodes), Value::Null)];
    let title = format!("Remove {} from {}", called(&nodes), pool.summary.name);
    Draft { confirm: release.then(|| facts.target_name()), ..Draft::new(title, changes, consequences, step) }
}

/// Both lists are required, since ACK takes an empty one to mean all.
fn repair_fields(facts: &Facts) -> Vec<Field> {
    let which = facts.item.is_none().then(|| Field::new("/nodes", "Nodes", by_name(facts)).required());
    let deleting = REPAIRS.map(|(id, _)| id).into_iter().filter(|id| id.starts_with("remove."));
    let operation = vec![
        Field::new("/operation_id", "Operation", hinted(&REPAIRS, false)).initial(REPAIRS[0].0).required(),
        Field::new("/args", "Containers", WORDS).when("/operation_id", deleting).required(),
    ];
    let what = Field::new("/operations", "Operations", rows("operation", operation)).initial(json!([{}]));
    which.into_iter().chain([what.required()]).collect()
}

fn repair_rules(submission: &Submission, _: &Facts) -> Vec<FieldError> {
    let operations = list(&submission.input["operations"]).iter().enumerate();
    let stray = operations
        .filter(|(_, one)| word(&one["operation_id"]).starts_with("restart.") && !is_empty(&one["args"]));
    stray
        .map(|(index, _)| FieldError::new(format!("/operations/{index}/args"), "A restart takes none."))
        .collect()
}

fn repair(Submission { input, .. }: &Submission, facts: &Facts) -> Draft {
    let (nodes, operations) = (chosen(&input["nodes"], facts), list(&input["operations"]));
    if nodes.is_empty() || operations.is_empty() {
        return Draft::nothing("Repair nodes".to_owned());
    }
    let told = |operation: &Value| {
        let what = REPAIRS.iter().find(|(id, _)| operation["operation_id"] == *id).map_or("", |one| one.1);
        let containers = list(&operation["args"]).iter().map(word);
        [what].into_iter().chain(containers).collect::<Vec<_>>().join(" ")
    };
    let work = operations.iter().map(told).collect::<Vec<_>>().join(", ");
    let consequences = vec![format!(
        "On {} ACK will {work}, and no other repair. Pods there may be interrupted.",
        names(&nodes)
    )];
    let node_names: Vec<&str> = nodes.iter().map(|node| node.summary.name.as_str()).collect();
    let body = json!({"nodes": node_names, "operations": operations});
    // A repair leaves no trace in any document.
    let goal = Goal::Settled(vec![Wanted::Seen("repairing".to_owned())]);
    let step = Step::new("Repair the nodes", "RepairClusterNodePool", facts, body, goal)
        .causing(&["nodepool_repair"]);
    let changes = vec![Change::new("", "Nodes", names(&nodes), "repaired")];
    Draft::new(format!("Repair {}", called(&nodes)), changes, consequences, step)
}
