//! Cloudfleet's Kubernetes Engine: its actions, and the names that this crate and the adapter share.
//!
//! Its concepts are described at <https://cloudfleet.ai/docs/platform/terraform/resources/>.

mod clouds;
mod cluster_forms;
mod cluster_plans;
mod cluster_rules;
mod describe;
mod fleet_forms;
mod fleet_plans;
mod fleet_rules;
mod habits;
mod networking;
mod overwrite;
mod states;
#[cfg(test)]
mod tests;

pub use clouds::enabled_clouds;
pub use overwrite::{CLUSTER, FLEET, Shape};
use serde_json::Value;

use crate::action::{Action, Style};
use crate::document::take;
use crate::provider::{Provider, Shelf};
use crate::resource::Kind;

/// The lists in the organization's quota, by their names there.
pub const REGIONS: &str = "regions";
pub const TIERS: &str = "cluster_tiers";
pub const VERSIONS: &str = "versions";

/// The names of the writes that plans ask of the adapter.
pub mod operation {
    /// The body is Cloudfleet's.
    pub const CREATE_CLUSTER: &str = "create_cluster";
    /// The body is a merge patch, and the options are for [`super::Shape::body`].
    pub const EDIT_CLUSTER: &str = "edit_cluster";
    pub const DELETE_CLUSTER: &str = "delete_cluster";
    /// The body is Cloudfleet's.
    pub const CREATE_FLEET: &str = "create_fleet";
    /// As [`EDIT_CLUSTER`].
    pub const EDIT_FLEET: &str = "edit_fleet";
    pub const DELETE_FLEET: &str = "delete_fleet";
}

const EXAMPLE_CONFIG: &str = "[connections.edge]\nprovider = \"cloudfleet\"\norganization_id = \"...\"\n\
     token_id = \"...\"\ntoken_secret = { env = \"CLOUDFLEET_ACCESS_TOKEN_SECRET\" }\n";

pub(crate) static PROVIDER: Provider = Provider::new("cloudfleet", "Cloudfleet", "fleet", EXAMPLE_CONFIG)
    .actions(ACTIONS)
    .shelves(SHELVES)
    .no_nodes("Cloudfleet adds and removes nodes as pods need them, and only Kubernetes lists them.")
    .copy(drop_own)
    .habits(&habits::HABITS)
    .describe(describe::sections)
    .kubeconfig(states::kubeconfig);

const SHELVES: &[Shelf] = &[Shelf::new(
    Kind::Quota,
    Kind::Connection,
    "Quota",
    "The regions, tiers and versions that the organization may use, and its limits.",
)
.cells(describe::quota_cells)];

const ACTIONS: &[Action] = &[
    Action::new("cluster.create", Kind::Connection, "Create cluster", Style::Create)
        .catalogs(&[REGIONS, TIERS, VERSIONS])
        .fields(cluster_forms::create)
        .notes(cluster_forms::create_notes)
        .rules(cluster_rules::check)
        .availability(states::create_cluster)
        .plan(cluster_plans::create),
    Action::new("cluster.edit", Kind::Cluster, "Edit", Style::Edit)
        .catalogs(&[TIERS, VERSIONS])
        .fields(cluster_forms::edit)
        .rules(cluster_rules::check)
        .availability(states::when_at_rest)
        .plan(cluster_plans::edit),
    Action::new("cluster.upgrade", Kind::Cluster, "Upgrade", Style::Command)
        .availability(states::upgrade_cluster),
    Action::new("cluster.delete", Kind::Cluster, "Delete cluster", Style::Delete).plan(cluster_plans::delete),
    Action::new("fleet.create", Kind::Cluster, "Add fleet", Style::Create)
        .fields(fleet_forms::create)
        .notes(fleet_forms::notes)
        .rules(fleet_rules::check)
        .availability(states::create_fleet)
        .plan(fleet_plans::create),
    Action::new("fleet.edit", Kind::Fleet, "Edit", Style::Edit)
        .fields(fleet_forms::edit)
        .notes(fleet_forms::notes)
        .rules(fleet_rules::check)
        .plan(fleet_plans::edit),
    Action::new("fleet.scale", Kind::Fleet, "Scale", Style::Command)
        .fields(fleet_forms::scale)
        .availability(states::scale_fleet),
    Action::new("fleet.delete", Kind::Fleet, "Delete fleet", Style::Delete).plan(fleet_plans::delete),
];

/// A fleet's id is its name, and every cluster has IPv6 ranges, which only a dual-stack one may be given.
fn drop_own(document: &mut Value) {
    take(document, "/id");
    networking::drop_unused(document);
}

/// The pattern that Cloudfleet gives for a cluster's name and a fleet's id.
fn name_problem(name: &Value) -> Option<&'static str> {
    let name = name.as_str()?;
    let right =
        name.trim_matches('-') == name && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    (!right).then_some("Use lower-case letters, digits and hyphens, with no hyphen at either end.")
}
