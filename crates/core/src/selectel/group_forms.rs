//! The fields and rules for creating, scaling and editing a node group.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cluster_forms::unchangeable;
use super::{TEXT, region};
use crate::document::{is_empty, patched};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, FieldError, MAX_LINES, Submission, with_current};
use crate::kubernetes::{label_errors, taint_errors, taints_field};

pub const AUTOSCALE: &str = "/enable_autoscale";
pub const BOUNDS: [&str; 2] = ["/autoscale_min_nodes", "/autoscale_max_nodes"];
const ZONE: &str = "/availability_zone";
const DISK_TYPES: [&str; 6] = ["fast", "fast2", "universal", "universal2", "basicssd", "basic"];

/// Also a row of a new cluster's groups. No call lists zones, flavors or disk types, so these only suggest.
pub fn create(facts: &Facts) -> Vec<Field> {
    let in_use = |path: &str| -> BTreeSet<String> {
        facts.fleets().filter_map(|group| group.at(path).as_str()).map(str::to_owned).collect()
    };
    let mut zones = in_use(ZONE);
    let zone = zones.first().cloned().unwrap_or_else(|| format!("{}a", region(facts)));
    zones.extend(["a", "b"].map(|letter| format!("{}{letter}", region(facts))));
    let disks = zones.iter().flat_map(|zone| {
        DISK_TYPES
            .map(|kind| format!("{kind}.{zone}"))
            .map(|disk| Choice { offered_for: vec![zone.clone()], ..Choice::new(&disk, &disk) })
    });
    let suggest = |values: &BTreeSet<String>| Control::One {
        choices: values.iter().map(|value| Choice::new(value, value)).collect(),
        open: true,
    };
    let without_flavor = |field: Field| field.when("/flavor_id", [Value::Null]).required();

    let mut fields = vec![
        Field::new("/count", "Nodes", Control::at_least(0)).initial(2).required(),
        Field::new(ZONE, "Zone", suggest(&zones))
            .help("The region and a letter. Not every region has every letter.")
            .initial(zone.clone())
            .required(),
        Field::new("/flavor_id", "Flavor", suggest(&in_use("/flavor_id")))
            .help("A flavor's id. Leave it empty to choose the vCPUs and memory."),
        without_flavor(Field::new("/cpus", "vCPUs", Control::at_least(1)).initial(2)),
        without_flavor(Field::new("/ram_mb", "Memory (MB)", Control::at_least(1)).initial(4096)),
        Field::new("/local_volume", "Local boot disk", Control::Boolean)
            .help("On the node's own host, in place of a network volume.")
            .initial(false),
        Field::new("/volume_type", "Disk type", Control::One { choices: disks.collect(), open: true })
            .offered_by(ZONE)
            .when("/local_volume", [Value::Bool(false), Value::Null])
            .initial(format!("fast.{zone}"))
            .required(),
        Field::new("/volume_gb", "Disk size (GB)", Control::at_least(1))
            .help("May be empty for a flavor that has a local disk.")
            .initial(32),
    ];
    fields.extend(changeable());
    fields.extend([
        Field::new("/preemptible", "Preemptible", Control::Boolean)
            .help("Cheaper, but Selectel stops each node within 24 hours.")
            .initial(false)
            .advanced(),
        Field::new("/install_nvidia_device_plugin", "NVIDIA device plugin", Control::Boolean)
            .help("For flavors with a GPU.")
            .initial(false)
            .advanced(),
        Field::new(
            "/affinity_policy",
            "Placement",
            Control::one_of(&["soft-anti-affinity", "soft-affinity"]),
        )
        .help("Whether the nodes go on different hosts, as by default, or on one.")
        .advanced(),
        Field::new("/keypair_name", "SSH key pair", TEXT).advanced(),
        Field::new("/user_data", "Start-up script", Control::Base64 { max_len: MAX_LINES })
            .help("Run by each node at its first boot. Quarterdeck does not keep it.")
            .secret()
            .advanced(),
    ]);
    fields
}

/// What is wrong with a new group, across its fields.
pub fn create_errors(group: &Value, facts: &Facts) -> Vec<FieldError> {
    let has = |key: &str| !is_empty(&group[key]);
    let (zone, local) =
        (group["availability_zone"].as_str().unwrap_or_default(), group["local_volume"] == true);
    let disk_place =
        group["volume_type"].as_str().and_then(|disk| disk.split_once('.')).map(|(_, place)| place);
    let disk_fits = disk_place.is_some_and(|place| place == zone || place == region(facts));
    let in_region =
        zone.strip_prefix(region(facts)).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let rules = [
        (!in_region, ZONE, format!("Must be a zone of {0}, such as {0}a.", region(facts))),
        (
            has("flavor_id") && (has("cpus") || has("ram_mb")),
            "/flavor_id",
            "Give a flavor, or vCPUs and memory, but not both.".to_owned(),
        ),
        (local && has("volume_type"), "/volume_type", "A local disk has no type.".to_owned()),
        (
            !local && in_region && !disk_fits,
            "/volume_type",
            format!("Must be a type and the group's zone, such as fast.{zone}."),
        ),
        (
            !(has("volume_gb") || local && has("flavor_id")),
            "/volume_gb",
            "Give a size. Only a flavor with a local disk has its own.".to_owned(),
        ),
    ];
    let broken = rules.into_iter().filter(|(broken, ..)| *broken);
    let errors = broken.map(|(_, path, message)| FieldError::new(path, message));
    errors.chain(changeable_errors(group, group)).collect()
}

pub fn scale(facts: &Facts) -> Vec<Field> {
    vec![
        Field::new("/size", "Nodes", Control::at_least(0))
            .initial(facts.current("/count").clone())
            .required(),
    ]
}

pub fn edit(facts: &Facts) -> Vec<Field> {
    let for_life =
        ["availability_zone", "flavor_id", "local_volume", "volume_type", "volume_gb", "preemptible"];
    let fixed = for_life.map(|key| unchangeable(key, "This cannot be changed. Add another node group."));
    let count = unchangeable("count", "Scale the group to change its size.");
    with_current(changeable().into_iter().chain(fixed).chain([count]), facts)
}

pub fn edit_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let (input, after) = (&submission.input, patched(facts.current(""), &submission.input));
    let mut errors = changeable_errors(input, &after);
    if after["enable_autoscale"] != true && facts.current(AUTOSCALE) != true {
        let moved = BOUNDS.into_iter().filter(|path| after.pointer(path) != facts.current("").pointer(path));
        errors.extend(moved.map(|path| FieldError::new(path, "Bounds need autoscaling to be on.")));
    }
    errors
}

/// All that Selectel can change in a group that exists.
fn changeable() -> [Field; 5] {
    let bound = |path, label, least| {
        Field::new(path, label, Control::at_least(least)).when(AUTOSCALE, [true]).required()
    };
    [
        Field::new(AUTOSCALE, "Autoscaling", Control::Boolean)
            .help("Adds and removes nodes as pods need them. Not offered for GPU groups without drivers.")
            .initial(false),
        bound(BOUNDS[0], "Fewest nodes", 0),
        bound(BOUNDS[1], "Most nodes", 0),
        Field::new("/labels", "Labels", Control::Map)
            .help("Kubernetes labels for each of the group's nodes."),
        taints_field("/taints"),
    ]
}

/// `after` is the group as `input` leaves it.
fn changeable_errors(input: &Value, after: &Value) -> Vec<FieldError> {
    let mut errors = [label_errors(input, "/labels"), taint_errors(input, "/taints")].concat();
    let [min, max] = BOUNDS.map(|path| after.pointer(path).and_then(Value::as_i64).unwrap_or(0));
    let touched = BOUNDS.into_iter().chain([AUTOSCALE]).any(|path| input.pointer(path).is_some());
    if touched && after["enable_autoscale"] == true && max < min.max(1) {
        errors.push(FieldError::new(BOUNDS[1], format!("Must be at least {}.", min.max(1))));
    }
    errors
}
