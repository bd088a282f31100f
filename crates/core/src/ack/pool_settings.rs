//! The settings that a pool is both created and edited with: its name, autoscaling and management.

use serde_json::Value;

use super::controls::{NAME, TEXT, scripted};
use super::{broken, labels, name_errors};
use crate::document::at;
use crate::form::{Control, Field, FieldError};

pub const POOL_NAME: &str = "/nodepool_info/name";
pub const DESIRED: &str = "/scaling_group/desired_size";
pub const AUTOSCALE: &str = "/auto_scaling/enable";
pub const BOUNDS: [&str; 2] = ["/auto_scaling/min_instances", "/auto_scaling/max_instances"];
pub const MANAGED: &str = "/management/enable";

pub fn name() -> Field {
    Field::new(POOL_NAME, "Name", NAME).help("Letters, digits, Chinese characters and hyphens.").required()
}

pub fn autoscaling() -> [Field; 3] {
    let bound =
        |path, label| Field::new(path, label, Control::Integer { min: 0, max: 2000 }).when(AUTOSCALE, [true]);
    [
        Field::new(AUTOSCALE, "Autoscaling", Control::Boolean)
            .help("Adds and removes nodes as pods need them.")
            .initial(false)
            .heading("Size"),
        bound(BOUNDS[0], "Fewest nodes").fallback(0),
        bound(BOUNDS[1], "Most nodes").required(),
    ]
}

pub fn management() -> Vec<Field> {
    let switch = |key: &str, label, by_default: bool| {
        let field = Field::new(&format!("/management/{key}"), label, Control::Boolean);
        field.when(MANAGED, [true]).fallback(by_default)
    };
    let mut fields = vec![
        Field::new(MANAGED, "Managed by ACK", Control::Boolean)
            .help("Lets ACK repair, upgrade and patch the nodes by itself.")
            .initial(false)
            .heading("Management"),
        switch("auto_repair", "Repair nodes", true),
        switch("auto_repair_policy/restart_node", "Restart a node to repair it", true).advanced(),
        switch("auto_upgrade", "Upgrade nodes", true),
        switch("auto_upgrade_policy/auto_upgrade_kubelet", "Upgrade kubelet", true).advanced(),
        switch("auto_vul_fix", "Fix vulnerabilities", true),
        switch("auto_vul_fix_policy/restart_node", "Restart a node to fix it", true).advanced(),
        Field::new("/management/auto_vul_fix_policy/vul_level", "Severities to fix", TEXT)
            .help("Any of asap (high), later (medium) and nntf (low), with commas between.")
            .when(MANAGED, [true])
            .fallback("asap")
            .advanced(),
    ];
    let rare = [
        (Control::Boolean, "auto_fault_diagnosis drift_enabled"),
        (
            TEXT,
            "auto_repair_policy/max_parallel_repairing_nodes auto_repair_policy/max_unhealthy_nodes_threshold",
        ),
    ];
    fields.extend(scripted("/management", &rare));
    fields
}

/// The keys of `management` that ACK does not take for a pool inside a new cluster.
pub fn later_management() -> Vec<Field> {
    let switches = "auto_repair_policy/approval_required auto_upgrade_policy/auto_upgrade_os \
        auto_upgrade_policy/auto_upgrade_runtime";
    scripted("/management", &[(Control::Boolean, switches), (TEXT, "auto_vul_fix_policy/exclude_packages")])
}

/// The fewest and the most nodes that `pool`'s autoscaler keeps.
pub fn bounds(pool: &Value) -> [i64; 2] {
    BOUNDS.map(|path| at(pool, path).as_i64().unwrap_or(0))
}

/// What is wrong with `input`, which makes `after` of the pool `before`.
pub fn errors(input: &Value, before: &Value, after: &Value) -> Vec<FieldError> {
    let ([min, max], autoscales) = (bounds(after), at(after, AUTOSCALE) == true);
    let mut errors = broken(&[
        (
            autoscales && min > max && !input["auto_scaling"].is_null(),
            BOUNDS[1],
            "Must be at least the minimum.",
        ),
        (
            autoscales && !at(input, DESIRED).is_null(),
            DESIRED,
            "With autoscaling on, the autoscaler sets the size.",
        ),
    ]);
    errors.extend(name_errors(input, POOL_NAME));
    errors.extend(labels::errors(input, before));
    errors
}

/// What ACK does by itself to the nodes of `pool`. Each kind of work is on unless it is switched off.
pub fn management_consequence(pool: &Value) -> String {
    let work = [("auto_repair", "repair"), ("auto_upgrade", "upgrade"), ("auto_vul_fix", "patch")];
    let on = work.iter().filter(|(key, _)| at(pool, MANAGED) == true && pool["management"][key] != false);
    match on.map(|(_, verb)| *verb).collect::<Vec<_>>().as_slice() {
        [] => "ACK will not repair, upgrade or patch the nodes by itself.".to_owned(),
        verbs => format!(
            "ACK will {} the nodes by itself, which may restart them.",
            verbs.join(" and ").replacen(" and ", ", ", verbs.len().saturating_sub(2))
        ),
    }
}
