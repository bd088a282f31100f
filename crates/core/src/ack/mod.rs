//! Alibaba Cloud Container Service for Kubernetes (ACK): its actions, and the names that this crate and the
//! adapter share.
//!
//! A step's operation is ACK's own name for the call. Fields and their meanings are those of the models in
//! Alibaba's Python SDK, `alibabacloud-cs20151215`.

mod cluster_create;
mod cluster_delete;
mod cluster_edit;
mod controls;
mod copy;
mod describe;
mod editing;
mod habits;
mod kubeconfig;
mod kubelet;
mod labels;
mod nodes;
mod policies;
mod pool_create;
mod pool_edit;
mod pool_keys;
mod pool_settings;
mod pool_size;
mod states;
mod steering;
mod tags;
#[cfg(test)]
mod tests;
mod upgrade;

use serde_json::Value;

use crate::action::Action;
use crate::document::list;
use crate::form::FieldError;
use crate::provider::{Provider, Shelf};
use crate::resource::Kind;
use crate::text::said;

/// The versions that a new cluster can have.
pub const VERSIONS: &str = "versions";
/// The versions that the cluster can be upgraded to.
pub const UPGRADES: &str = "upgrades";
/// The cloud resources that belong to the cluster. Each choice's document is ACK's entry.
pub const RESOURCES: &str = "resources";

const EXAMPLE_CONFIG: &str = r#"[connections.asia]
provider = "ack"
regions = ["cn-hangzhou"]
access_key_id = "..."
access_key_secret = { env = "ALIBABA_CLOUD_ACCESS_KEY_SECRET" }
"#;

pub(crate) static PROVIDER: Provider = Provider::new("ack", "Alibaba Cloud ACK", "node pool", EXAMPLE_CONFIG)
    .actions(ACTIONS)
    .shelves(SHELVES)
    .copy(copy::as_input)
    .ladder(upgrade::LADDER)
    .habits(&habits::HABITS)
    .describe(describe::sections)
    .kubeconfig(kubeconfig::notices);

const ACTIONS: &[Action] = &[
    cluster_create::CREATE,
    upgrade::CLUSTER,
    cluster_edit::EDIT,
    kubeconfig::GRANT,
    cluster_delete::DELETE,
    pool_create::CREATE,
    pool_size::SCALE,
    pool_edit::EDIT,
    kubelet::CONFIGURE,
    upgrade::POOL,
    nodes::REPAIR_SOME,
    nodes::REMOVE_SOME,
    pool_size::DELETE,
    nodes::REPAIR_ONE,
    nodes::REMOVE_ONE,
    policies::EDIT,
    steering::PAUSE,
    steering::RESUME,
    steering::CANCEL,
];

const SHELVES: &[Shelf] = &[
    Shelf::new(
        Kind::Policy,
        Kind::Cluster,
        "Policies",
        "The security policy instances that check what is deployed to this cluster.",
    )
    .cells(describe::policy),
    Shelf::new(
        Kind::Event,
        Kind::Cluster,
        "Events",
        "The latest that ACK reports of its work on this cluster.",
    )
    .newest_first()
    .cells(describe::event),
];

/// The text of a value; empty if it is none.
fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An error for each rule that is broken.
fn broken(rules: &[(bool, &str, &str)]) -> Vec<FieldError> {
    rules.iter().filter(|rule| rule.0).map(|(_, path, message)| FieldError::new(*path, *message)).collect()
}

/// What is wrong with the name of a cluster or a pool, if `input` gives one.
fn name_errors(input: &Value, path: &str) -> Vec<FieldError> {
    let name = word(crate::document::at(input, path));
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '\u{3400}'..='\u{9fff}');
    let message = "Use only Latin letters, digits, Chinese characters and hyphens, and no hyphen first.";
    broken(&[(name.starts_with('-') || !name.chars().all(fits), path, message)])
}
