//! Selectel Managed Kubernetes v1: its actions, and the names that this crate and the adapter share.
//!
//! Fields and their meanings are those of Selectel's OpenAPI file. What that leaves out follows
//! <https://github.com/selectel/mks-go> and <https://github.com/selectel/terraform-provider-selectel>.

mod cluster_edit;
mod cluster_forms;
mod cluster_plans;
mod copy;
mod describe;
mod group_forms;
mod group_plans;
mod habits;
mod node_plans;
mod options;
mod registries;
mod states;
#[cfg(test)]
mod tests;
mod upgrade;

use serde_json::Value;

use crate::action::{Action, Style};
use crate::document::list;
use crate::facts::Facts;
use crate::form::Control;
use crate::provider::{Provider, Shelf};
use crate::resource::Kind;

/// The Kubernetes versions. Each choice's document has `is_default`.
pub const VERSIONS: &str = "versions";
/// Each choice is `offered_for` minor versions, such as `1.33`.
pub const FEATURE_GATES: &str = "feature_gates";
/// The same.
pub const ADMISSION_CONTROLLERS: &str = "admission_controllers";

/// The names of the writes that plans ask of the adapter. A body is Selectel's, without its envelope.
pub mod operation {
    /// The adapter adds `region`.
    pub const CREATE_CLUSTER: &str = "create_cluster";
    /// The body is a merge patch of the cluster.
    pub const EDIT_CLUSTER: &str = "edit_cluster";
    pub const UPGRADE_PATCH: &str = "upgrade_patch";
    pub const UPGRADE_MINOR: &str = "upgrade_minor";
    pub const ROTATE_CERTIFICATES: &str = "rotate_certificates";
    pub const DELETE_CLUSTER: &str = "delete_cluster";
    pub const CREATE_GROUP: &str = "create_group";
    /// The body is a merge patch of the group.
    pub const EDIT_GROUP: &str = "edit_group";
    pub const RESIZE_GROUP: &str = "resize_group";
    pub const DELETE_GROUP: &str = "delete_group";
    pub const REINSTALL_NODE: &str = "reinstall_node";
    pub const DELETE_NODE: &str = "delete_node";
    /// The body has only the new ones. The adapter keeps those that are there.
    pub const ADD_REGISTRIES: &str = "add_registries";
    pub const REPLACE_REGISTRIES: &str = "replace_registries";
    pub const CLEAR_REGISTRIES: &str = "clear_registries";
    pub const DELETE_REGISTRY: &str = "delete_registry";
}

/// The types of the tasks in a cluster's feed.
pub mod task_type {
    pub const CREATE_CLUSTER: &str = "CREATE_CLUSTER";
    pub const DELETE_CLUSTER: &str = "DELETE_CLUSTER";
    pub const ROTATE_CERTS: &str = "ROTATE_CERTS";
    pub const UPGRADE_PATCH: &str = "UPGRADE_PATCH_VERSION";
    pub const UPGRADE_MINOR: &str = "UPGRADE_MINOR_VERSION";
    pub const CONFIGURE_CLUSTER: &str = "UPGRADE_CLUSTER_CONFIGURATION";
    pub const CONFIGURE_MASTERS: &str = "UPGRADE_MASTERS_CONFIGURATION";
    pub const ADD_OR_REMOVE_GROUP: &str = "CLUSTER_RESIZE";
    pub const RESIZE_GROUP: &str = "NODE_GROUP_RESIZE";
    pub const SET_LABELS: &str = "UPDATE_NODEGROUP_LABELS";
    pub const SET_TAINTS: &str = "UPDATE_NODEGROUP_TAINTS";
    pub const REINSTALL_NODE: &str = "NODE_REINSTALL";
    pub const SET_REGISTRIES: &str = "UPDATE_REGISTRIES_INTEGRATION";
}

const TEXT: Control = Control::Text { max_len: 255 };

const EXAMPLE_CONFIG: &str = "[connections.shop]\nprovider = \"selectel\"\naccount_id = \"123456\"\n\
    username = \"deck\"\npassword = { env = \"SELECTEL_PASSWORD\" }\n\
    project_id = \"c1f35d51fbfc4ba595830d5416fea58a\"\n";

pub(crate) static PROVIDER: Provider = Provider::new("selectel", "Selectel", "node group", EXAMPLE_CONFIG)
    .actions(ACTIONS)
    .shelves(SHELVES)
    .copy(copy::as_input)
    .ladder(upgrade::LADDER)
    .habits(&habits::HABITS)
    .describe(describe::sections)
    .kubeconfig(states::kubeconfig);

const SHELVES: &[Shelf] = &[Shelf::new(
    Kind::Registry,
    Kind::Cluster,
    "Registries",
    "The Selectel container registries that this cluster is set up to pull images from.",
)
.cells(describe::registry)];

const CATALOGS: &[&str] = &[VERSIONS, FEATURE_GATES, ADMISSION_CONTROLLERS];

const ACTIONS: &[Action] = &[
    Action::new("cluster.create", Kind::Connection, "Create cluster", Style::Create)
        .catalogs(CATALOGS)
        .fields(cluster_forms::create)
        .rules(cluster_forms::create_rules)
        .plan(cluster_plans::create),
    Action::new("cluster.upgrade", Kind::Cluster, "Upgrade", Style::Command)
        .catalogs(CATALOGS)
        .fields(upgrade::fields)
        .rules(upgrade::rules)
        .availability(states::healthy_cluster)
        .plan(upgrade::plan),
    Action::new("cluster.edit", Kind::Cluster, "Edit", Style::Edit)
        .catalogs(&[FEATURE_GATES, ADMISSION_CONTROLLERS])
        .fields(cluster_forms::edit)
        .rules(|submission, _| options::errors(&submission.input))
        .availability(states::healthy_cluster)
        .plan(cluster_edit::plan),
    Action::new("cluster.rotate_certificates", Kind::Cluster, "Rotate certificates", Style::Command)
        .availability(states::idle_cluster)
        .plan(cluster_plans::rotate_certificates),
    Action::new("cluster.delete", Kind::Cluster, "Delete cluster", Style::Delete)
        .availability(states::delete_cluster)
        .plan(cluster_plans::delete),
    Action::new("fleet.create", Kind::Cluster, "Add node group", Style::Create)
        .fields(group_forms::create)
        .rules(|submission, facts| group_forms::create_errors(&submission.input, facts))
        .availability(states::healthy_cluster)
        .plan(group_plans::create),
    Action::new("fleet.scale", Kind::Fleet, "Scale", Style::Command)
        .fields(group_forms::scale)
        .availability(states::scale_group)
        .plan(group_plans::scale),
    Action::new("fleet.edit", Kind::Fleet, "Edit", Style::Edit)
        .fields(group_forms::edit)
        .rules(group_forms::edit_rules)
        .availability(states::idle_group)
        .plan(group_plans::edit),
    Action::new("fleet.delete", Kind::Fleet, "Delete node group", Style::Delete)
        .availability(states::delete_group)
        .plan(group_plans::delete),
    Action::new("node.reinstall", Kind::Node, "Reinstall", Style::Command)
        .availability(states::idle_group)
        .plan(node_plans::reinstall),
    Action::new("node.delete", Kind::Node, "Delete node", Style::Delete)
        .availability(states::idle_group)
        .plan(node_plans::delete),
    Action::new("registry.create", Kind::Cluster, "Add registries", Style::Create)
        .fields(registries::add_fields)
        .rules(registries::rules)
        .availability(states::idle_cluster)
        .plan(registries::add),
    Action::new("registry.replace", Kind::Cluster, "Replace registries", Style::Command)
        .fields(registries::replace_fields)
        .rules(registries::rules)
        .availability(states::with_registries)
        .plan(registries::replace),
    Action::new("registry.clear", Kind::Cluster, "Remove all registries", Style::Delete)
        .availability(states::with_registries)
        .plan(registries::clear),
    Action::new("registry.delete", Kind::Registry, "Remove registry", Style::Delete)
        .availability(states::idle_cluster)
        .plan(registries::delete),
];

/// As much of an id as tells node groups apart, since they have no names.
pub fn short_id(id: &str) -> String {
    id.chars().take(8).collect()
}

/// The region that is acted in, which the adapter gives as a trait.
fn region(facts: &Facts) -> &str {
    facts.traits["region"].as_str().unwrap_or_default()
}

/// Whether a cluster, or the body that creates one, has a single master. The type outranks the older flag.
fn is_basic(cluster: &Value) -> bool {
    match cluster["cluster_type"].as_str() {
        None | Some("") => cluster["zonal"] == true,
        Some(kind) => kind == "BASIC",
    }
}
