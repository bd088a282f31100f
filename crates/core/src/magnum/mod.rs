//! OpenStack Magnum: its actions, and the names that this crate and the adapter share.
//!
//! The API reference is at <https://docs.openstack.org/api-ref/container-infrastructure-management/>.

mod actions;
mod certificates;
mod cluster_forms;
mod cluster_plans;
mod creation;
mod csr;
mod describe;
mod federations;
mod group_forms;
mod group_plans;
mod group_upgrade;
mod habits;
mod quotas;
mod rotations;
mod shelves;
mod states;
mod succession;
mod template_forms;
mod template_plans;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crate::facts::{Choice, Facts};
use crate::form::{Control, FieldError, Submission};
use crate::provider::Provider;

/// Kubernetes templates. Each choice's document is the template.
pub const TEMPLATES: &str = "templates";
/// The target group's servers in Nova. Each choice's document has the node's `address`.
pub const SERVERS: &str = "servers";
pub const FLAVORS: &str = "flavors";
pub const KEYPAIRS: &str = "keypairs";
pub const IMAGES: &str = "images";
pub const EXTERNAL_NETWORKS: &str = "external_networks";
pub const NETWORKS: &str = "networks";
pub const SUBNETS: &str = "subnets";
/// One choice, whose document is the project's quota.
pub const QUOTA: &str = "quota";

/// The key that the adapter adds to a template's and a quota's document: how many clusters use it.
pub const CLUSTER_COUNT: &str = "cluster_count";

/// The names of the writes that plans ask of the adapter.
pub mod operation {
    /// The body is Magnum's.
    pub const CREATE_CLUSTER: &str = "create_cluster";
    /// The body is Magnum's.
    pub const UPGRADE_CLUSTER: &str = "upgrade_cluster";
    pub const DELETE_CLUSTER: &str = "delete_cluster";
    /// The body is Magnum's.
    pub const CREATE_GROUP: &str = "create_group";
    /// The body is a merge patch.
    pub const PATCH_GROUP: &str = "patch_group";
    /// The body is Magnum's, and names the group.
    pub const RESIZE_GROUP: &str = "resize_group";
    pub const DELETE_GROUP: &str = "delete_group";
    /// The body is Magnum's, and names the group.
    pub const UPGRADE_GROUP: &str = "upgrade_group";
    pub const ROTATE_CA: &str = "rotate_ca";
    pub const ROTATE_CREDENTIAL: &str = "rotate_credential";
    /// A download. The body has `ca_cert_type`.
    pub const SHOW_CA: &str = "show_ca";
    /// A download. The body has `ca_cert_type` and `csr`.
    pub const SIGN_CSR: &str = "sign_csr";
    /// The body is Magnum's.
    pub const CREATE_TEMPLATE: &str = "create_template";
    /// The body is a merge patch.
    pub const PATCH_TEMPLATE: &str = "patch_template";
    pub const DELETE_TEMPLATE: &str = "delete_template";
    /// The body is Magnum's.
    pub const CREATE_QUOTA: &str = "create_quota";
    /// The body is Magnum's: a plain object.
    pub const PATCH_QUOTA: &str = "patch_quota";
    pub const DELETE_QUOTA: &str = "delete_quota";
    /// The body is Magnum's.
    pub const CREATE_FEDERATION: &str = "create_federation";
    pub const DELETE_FEDERATION: &str = "delete_federation";
}

/// What the adapter knows of the credential and of one region's API; `Facts::traits` holds it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Traits {
    pub project_id: String,
    pub user_id: String,
    /// In lower case.
    pub roles: Vec<String>,
    /// The minor number of the highest microversion that the server offers.
    pub max_microversion: u32,
    /// Whether the login is by a restricted application credential.
    pub restricted: bool,
}

const TEXT: Control = Control::Text { max_len: 255 };
const UPDATING: &str = "UPDATE_IN_PROGRESS";
/// The deadline of a write that Magnum carries out before it answers.
const AT_ONCE: Duration = Duration::from_secs(600);

const EXAMPLE_CONFIG: &str =
    "[connections.science]\nprovider = \"magnum\"\nclouds_yaml = \"clouds.yaml\"\ncloud = \"science\"\n";

pub(crate) static PROVIDER: Provider =
    Provider::new("magnum", "OpenStack Magnum", "node group", EXAMPLE_CONFIG)
        .actions(actions::ACTIONS)
        .shelves(shelves::SHELVES)
        .copy(copy)
        .ladder(succession::LADDER)
        .habits(&habits::HABITS)
        .describe(describe::sections)
        .kubeconfig(states::kubeconfig);

fn copy(document: &mut serde_json::Value) {
    // A copy of a public template is private until someone says otherwise, and etcd's discovery is used up.
    // `merge_labels` reads as false whatever was asked for.
    for path in ["/public", "/hidden", "/uuid", "/discovery_url", "/merge_labels"] {
        crate::document::take(document, path);
    }
    // There can be only one control plane group.
    if document["role"] == "master" {
        crate::document::take(document, "/role");
    }
    // An inherited `kube_tag` would pin the old version under any other template.
    let own = ["labels_added", "labels_overridden"].map(|key| document[key].clone());
    if let Some(labels) = document.get_mut("labels").and_then(|labels| labels.as_object_mut()) {
        labels.retain(|key, _| own.iter().any(|own| own.is_null() || own.get(key).is_some()));
    }
}

/// Whether an entry of a cluster's `health_status_reason` is good news.
pub fn is_well(check: &serde_json::Value) -> bool {
    matches!(crate::text::plain(check).to_lowercase().as_str(), "true" | "ok" | "ready")
}

/// The smallest size of a worker group: zero came with microversion 1.10.
fn least_nodes(facts: &Facts) -> i64 {
    i64::from(facts.traits["max_microversion"].as_u64().is_some_and(|minor| minor < 10))
}

/// Rules ask this too, so it does without the parser of `Traits`.
fn is_admin(facts: &Facts) -> bool {
    facts.traits["roles"].as_array().is_some_and(|roles| roles.iter().any(|role| role == "admin"))
}

/// How many clusters are known to use the template that is acted on.
fn clusters_using(facts: &Facts) -> i64 {
    facts.current("")[CLUSTER_COUNT].as_i64().unwrap_or_default()
}

/// The cluster's template, unless it has been hidden since.
fn own_template(facts: &Facts) -> Option<&Choice> {
    let id = facts.cluster.as_ref()?.at("/cluster_template_id");
    facts.catalog(TEMPLATES).iter().find(|choice| *id == choice.value)
}

fn driver(facts: &Facts) -> Option<&str> {
    own_template(facts)?.document["driver"].as_str()
}

/// That driver differs from the others.
fn uses_capi_helm(facts: &Facts) -> bool {
    driver(facts).is_some_and(|driver| driver.contains("capi_helm"))
}

/// The rule for the names of clusters and federations.
fn name_error(submission: &Submission) -> Option<FieldError> {
    let name = submission.input["name"].as_str().unwrap_or_default();
    let right = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    let message = "Start with a letter, and use only letters, digits, dots, hyphens and underscores.";
    (!right).then(|| FieldError::new("/name", message))
}
