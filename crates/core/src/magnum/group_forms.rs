//! The fields and rules for creating, scaling and editing a node group.

use serde_json::Value;

use super::{FLAVORS, IMAGES, SERVERS, TEXT, least_nodes, states, uses_capi_helm};
use crate::action::Availability;
use crate::document::list;
use crate::facts::{Choice, Facts, find_choice};
use crate::form::{Control, Field, FieldError, Submission, with_current};
use crate::kubernetes::{label_errors, taint_errors, taints_field};
use crate::text::{count, is_uuid, plain};

const MIN: &str = "/min_node_count";
const MAX: &str = "/max_node_count";
pub const LABELS: &str = "/node_labels";
pub const TAINTS: &str = "/node_taints";

fn bounds() -> [Field; 2] {
    [
        Field::new(MIN, "Minimum size", Control::at_least(0))
            .help("Neither a person nor the autoscaler can go below it."),
        // Magnum reads a maximum of 0 as no maximum.
        Field::new(MAX, "Maximum size", Control::at_least(1)).help("Leave empty for no limit."),
    ]
}

/// Before Magnum 23, which brought microversion 1.14, they are not drawn, and a script is told why.
fn node_settings(facts: &Facts) -> [Field; 2] {
    let labels =
        Field::new(LABELS, "Node labels", Control::Map).help("Kubernetes labels on the group's nodes.");
    [labels, taints_field(TAINTS)].map(|field| {
        match states::since_microversion(facts, 14, "Node labels and taints") {
            Availability::Never(reason) => field.fixed(&reason).api_only(),
            _ => field,
        }
    })
}

fn node_setting_errors(input: &Value) -> Vec<FieldError> {
    [label_errors(input, LABELS), taint_errors(input, TAINTS)].concat()
}

pub fn create(facts: &Facts) -> Vec<Field> {
    let ([min, max], [labels, taints]) = (bounds(), node_settings(facts));
    vec![
        Field::new("/name", "Name", TEXT).required(),
        Field::new("/node_count", "Nodes", Control::at_least(least_nodes(facts))).initial(1),
        Field::new("/flavor_id", "Flavor", Control::suggesting(facts, FLAVORS))
            .help("Leave empty to use the cluster's."),
        min,
        max,
        labels,
        taints,
        Field::new("/role", "Role", TEXT).help("A label on the nodes; worker if empty.").advanced(),
        Field::new("/image_id", "Image", Control::suggesting(facts, IMAGES))
            .help("Leave empty to use the template's.")
            .advanced(),
        Field::new("/docker_volume_size", "Container volume (GB)", Control::at_least(1)).advanced(),
        Field::new("/labels", "Labels", Control::Map).help("Settings for the cluster's driver.").advanced(),
        Field::new("/merge_labels", "Keep the cluster's labels", Control::Boolean)
            .help("If not, the labels above replace all of the cluster's.")
            .initial(true)
            .advanced(),
    ]
}

pub fn create_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let input = &submission.input;
    let mut errors = node_setting_errors(input);
    if facts.fleets().any(|group| input["name"] == group.summary.name) {
        errors.push(FieldError::new("/name", "This cluster already has a node group of that name."));
    }
    if input["role"] == "master" {
        errors.push(FieldError::new("/role", "Magnum cannot add a control plane group."));
    }
    let (min, max) = (input["min_node_count"].as_i64(), input["max_node_count"].as_i64());
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        errors.push(FieldError::new(MAX, "Must not be below the minimum."));
    } else {
        errors.extend(outside_bounds("/node_count", input["node_count"].as_i64().unwrap_or(1), min, max));
    }
    errors
}

pub fn scale(facts: &Facts) -> Vec<Field> {
    let least = if is_master(facts) { 1 } else { least_nodes(facts) };
    let size =
        Field::new("/size", "Nodes", Control::at_least(least)).initial(facts.current("/node_count").clone());
    let choices = facts.catalog(SERVERS).to_vec();
    let help = if choices.is_empty() {
        "When scaling down: the servers' ids, from “openstack server list”. If empty, the driver chooses."
    } else {
        "When scaling down. If none are chosen, the driver chooses."
    };
    let remove = Field::new("/nodes_to_remove", "Nodes to remove", Control::Many { choices, open: true });
    vec![size.required(), remove.help(help).option()]
}

pub fn scale_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let size = submission.input["size"].as_i64().unwrap_or_default();
    let mut errors = Vec::new();
    if !is_master(facts) {
        let max = facts.current(MAX).as_i64().filter(|max| *max > 0);
        errors.extend(outside_bounds("/size", size, facts.current(MIN).as_i64(), max));
    } else if size % 2 == 0 {
        errors.push(FieldError::new("/size", "Must be odd, so that etcd can form a majority."));
    }
    let surplus = facts.current("/node_count").as_i64().unwrap_or_default().saturating_sub(size);
    let problem = removal_problem(&nodes_to_remove(submission, facts), surplus, facts);
    errors.extend(problem.map(|message| FieldError::new("/options/nodes_to_remove", message)));
    errors
}

/// A driver that does not recognise a chosen node removes another in its place, so doubt is refused.
fn removal_problem(chosen: &[Choice], surplus: i64, facts: &Facts) -> Option<String> {
    let known = facts.catalog(SERVERS);
    let all_known = !known.is_empty() && *facts.current("/node_count") == known.len();
    let doubtful = |node: &&Choice| !known.contains(node) && (all_known || !is_uuid(&node.value));
    let repeated = |(index, node): (usize, &Choice)| chosen.iter().take(index).any(|earlier| earlier == node);
    if chosen.is_empty() {
        None
    } else if uses_capi_helm(facts) {
        Some("This cluster's driver (capi-helm) ignores the choice, and would remove other nodes.".to_owned())
    } else if let Some(node) = chosen.iter().find(doubtful) {
        Some(format!("`{}` is not the server id of a node in this group.", node.value))
    } else if chosen.iter().enumerate().any(repeated) {
        Some("The same node is chosen twice.".to_owned())
    } else if chosen.len() as i64 > surplus {
        Some(format!(
            "The new size removes {}, but {} chosen.",
            count(surplus.max(0), "node"),
            match chosen.len() {
                1 => "1 is".to_owned(),
                n => format!("{n} are"),
            }
        ))
    } else {
        None
    }
}

/// The chosen nodes. Magnum takes only server ids, so a name or an address is looked up.
pub fn nodes_to_remove(submission: &Submission, facts: &Facts) -> Vec<Choice> {
    let known = facts.catalog(SERVERS);
    let resolve = |entry: &Value| {
        let text = plain(entry);
        let found =
            find_choice(known, &text).or_else(|| known.iter().find(|n| n.document["address"] == text));
        found.cloned().unwrap_or(Choice { value: text.clone(), label: text, ..Choice::default() })
    };
    list(&submission.options["nodes_to_remove"]).iter().map(resolve).collect()
}

pub fn edit(facts: &Facts) -> Vec<Field> {
    let [min, max] = bounds();
    let size =
        Field::new("/node_count", "Nodes", Control::at_least(0)).fixed("Scale the group to change its size.");
    with_current([size, min.required(), max].into_iter().chain(node_settings(facts)), facts)
}

pub fn edit_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let after = |path: &str| submission.input.pointer(path).unwrap_or(facts.current(path)).as_i64();
    let Some(size) = after("/node_count") else { return node_setting_errors(&submission.input) };
    let error = |path: &str, side: &str| {
        FieldError::new(
            path,
            format!("Must not be {side} the group's {}. Scale it first.", count(size, "node")),
        )
    };
    let too_high = after(MIN).filter(|min| *min > size).map(|_| error(MIN, "above"));
    let too_low = after(MAX).filter(|max| *max > 0 && *max < size).map(|_| error(MAX, "below"));
    too_high.into_iter().chain(too_low).chain(node_setting_errors(&submission.input)).collect()
}

pub fn is_master(facts: &Facts) -> bool {
    facts.current("/role") == "master"
}

fn outside_bounds(path: &str, size: i64, min: Option<i64>, max: Option<i64>) -> Option<FieldError> {
    let below =
        min.filter(|min| size < *min).map(|min| format!("Must be at least {min}, the group's minimum."));
    let above =
        max.filter(|max| size > *max).map(|max| format!("Must be at most {max}, the group's maximum."));
    below.or(above).map(|message| FieldError::new(path, message))
}
