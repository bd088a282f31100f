//! Plans for creating, scaling, editing and deleting a node group.

use serde_json::{Value, json};

use super::cluster_plans::HOUR;
use super::creation::{creation, label_consequences};
use super::group_forms::{self, is_master, nodes_to_remove};
use super::operation;
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Evidence, Goal, Step, Wanted, Watched};
use crate::resource::Phase;
use crate::task::Change;
use crate::text::{count, plain};

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    let (body, changes) = creation(&group_forms::create(facts), submission);
    let name = plain(&body["name"]);
    let flavor = if body["flavor_id"].is_null() { facts.current("/flavor_id") } else { &body["flavor_id"] };
    let mut consequences = vec![starts(body["node_count"].as_i64().unwrap_or(1), flavor)];
    consequences.extend(label_consequences(&body, facts.current("/labels"), "cluster"));
    let step = Step {
        label: "Create the node group".to_owned(),
        operation: operation::CREATE_GROUP.to_owned(),
        fleet_id: None,
        body,
        evidence: Evidence { watched: Watched::NewFleet { name: name.clone() }, goal: Goal::Settled(vec![]) },
        deadline: 2 * HOUR,
    };
    Draft { title: format!("Add node group {name}"), changes, consequences, confirm: None, steps: vec![step] }
}

pub fn scale(submission: &Submission, facts: &Facts) -> Draft {
    let from = facts.current("/node_count").as_i64().unwrap_or_default();
    let to = submission.input["size"].as_i64().unwrap_or(from);
    let title = format!("Scale {} from {from} to {to}", facts.target_name());
    // Magnum keeps the size that it failed to reach, so asking for it again is how to retry.
    let retry = facts.fleet().is_some_and(|group| group.summary.outcome() == Phase::Failed);
    if to == from && !retry {
        return Draft::nothing(title);
    }

    // Without `nodegroup`, Magnum resizes default-worker.
    let mut body = json!({"node_count": to, "nodegroup": facts.fleet_id});
    let mut wanted = vec![Wanted::value("/node_count", to)];
    let mut consequences = Vec::new();
    if to == from {
        consequences.push(format!("The last update failed. This asks again for {}.", count(to, "node")));
    } else if to > from {
        consequences.push(starts(to.saturating_sub(from), facts.current("/flavor_id")));
    } else {
        consequences.push(format!("Removes {}. {LOSS}", count(from - to, "node")));
        let chosen = nodes_to_remove(submission, facts);
        if !chosen.is_empty() {
            let names: Vec<&str> = chosen.iter().map(|node| node.label.as_str()).collect();
            consequences.push(format!("Chosen to go: {}.", names.join(", ")));
            body["nodes_to_remove"] = chosen.iter().map(|node| node.value.clone()).collect();
        }
        for node in &chosen {
            match node.document["address"].as_str() {
                Some(address) => wanted.push(Wanted::NoNode { address: address.to_owned() }),
                None => consequences.push(format!(
                    "{} cannot be checked against this group. If it is not one of its servers, another node goes.",
                    node.value
                )),
            }
        }
        let unchosen = from - to - chosen.len() as i64;
        if to == 0 {
            consequences.push("The group will have no nodes left.".to_owned());
        } else if unchosen > 0 {
            consequences.push(format!("The driver chooses {} to remove.", count(unchosen, "node")));
        }
    }
    if is_master(facts) {
        consequences
            .push("This changes the control plane and etcd's members. Some drivers refuse it.".to_owned());
    } else if autoscales(facts) {
        consequences.push("The autoscaler is on, and may move the size again within the bounds.".to_owned());
    }

    let step = on_group(facts, "Resize the node group", operation::RESIZE_GROUP, body, Goal::Settled(wanted));
    let changes = vec![Change::new("/node_count", "Nodes", from, to)];
    Draft { title, changes, consequences, confirm: None, steps: vec![step] }
}

pub fn edit(submission: &Submission, facts: &Facts) -> Draft {
    let title = format!("Edit the bounds of {}", facts.target_name());
    let changes: Vec<Change> = group_forms::edit(facts)
        .iter()
        .filter_map(|field| {
            let to = submission.get(field).filter(|to| **to != field.initial)?;
            Some(Change::new(field.path, field.label, field.initial.clone(), to.clone()))
        })
        .collect();
    if changes.is_empty() {
        return Draft::nothing(title);
    }

    // Null is not a value in Magnum's patches, and a null field is set with `add`.
    let operations = changes.iter().map(|Change { path, from, to, .. }| match (from, to) {
        (_, Value::Null) => json!({"op": "remove", "path": path}),
        (Value::Null, _) => json!({"op": "add", "path": path, "value": to}),
        _ => json!({"op": "replace", "path": path, "value": to}),
    });
    let goal =
        Goal::Settled(changes.iter().map(|change| Wanted::value(&change.path, change.to.clone())).collect());
    let step = on_group(facts, "Set the bounds", operation::PATCH_GROUP, operations.collect(), goal);
    let consequence = if autoscales(facts) {
        "The autoscaler is on, and may add or remove nodes within the new bounds."
    } else {
        "No node is added or removed. The bounds limit later scaling."
    };
    Draft { title, changes, consequences: vec![consequence.to_owned()], confirm: None, steps: vec![step] }
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let name = facts.target_name();
    let nodes = count(facts.current("/node_count").as_i64().unwrap_or_default(), "node");
    Draft {
        title: format!("Delete node group {name}"),
        changes: vec![Change::new("", "Node group", name.clone(), Value::Null)],
        consequences: vec![format!("Destroys the group and its {nodes}. {LOSS}")],
        confirm: Some(name),
        steps: vec![on_group(
            facts,
            "Delete the node group",
            operation::DELETE_GROUP,
            Value::Null,
            Goal::Gone,
        )],
    }
}

const LOSS: &str = "Pods there are stopped and local disks are erased; not every driver drains a node first.";

fn starts(nodes: i64, flavor: &Value) -> String {
    let flavor = flavor.as_str().map(|flavor| format!(" ({flavor})")).unwrap_or_default();
    match nodes {
        0 => "Starts no nodes yet.".to_owned(),
        _ => format!(
            "Starts {}{flavor}, counted against the project's quota and possibly billed.",
            count(nodes, "node")
        ),
    }
}

fn autoscales(facts: &Facts) -> bool {
    facts
        .current("/labels/auto_scaling_enabled")
        .as_str()
        .is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
}

fn on_group(facts: &Facts, label: &str, operation: &str, body: Value, goal: Goal) -> Step {
    let watched = Watched::Fleet { id: facts.fleet_id.clone().unwrap_or_default() };
    Step {
        label: label.to_owned(),
        operation: operation.to_owned(),
        fleet_id: facts.fleet_id.clone(),
        body,
        evidence: Evidence { watched, goal },
        deadline: 2 * HOUR,
    }
}
