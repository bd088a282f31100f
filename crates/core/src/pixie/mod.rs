//! Pixie's Vizier, which is the same inside every provider's clusters.
//!
//! Its CRD is at <https://github.com/pixie-io/pixie/tree/main/k8s/operator/crd/base>.

mod checks;
mod describe;
mod fields;
mod ground;
mod objects;
mod plans;
mod reasons;
mod rules;
mod states;
mod status;
#[cfg(test)]
mod tests;

pub use checks::checks;
pub use describe::sections;
pub use fields::{drop_zeros, spec_paths};
pub use ground::{Ground, Namespace, Operator, Right};
pub use objects::{KEY_NAME, REVISION, is_ours, namespace_id, secret_id};
pub use status::{Trouble, summary, trouble};

use crate::action::{Action, Style};
use crate::difference::Shape;
use crate::provider::Shelf;
use crate::resource::Kind;

/// Where Pixie's own tools put a Vizier.
pub const USUAL_NAMESPACE: &str = "pl";
const USUAL_NAME: &str = "pixie";
/// The one that Pixie's CLI and its documentation use.
const USUAL_CLOUD: &str = "getcosmic.ai:443";

pub const NAME: &str = "/metadata/name";
pub const NAMESPACE: &str = "/metadata/namespace";
pub const DEPLOY_KEY: &str = "/spec/deployKey";
pub const KEY_SECRET: &str = "/spec/customDeployKeySecret";
/// Pixie's own phase.
pub const HEALTH: &str = "/status/vizierPhase";
pub const RECONCILIATION: &str = "/status/reconciliationPhase";
const VERSION: &str = "/spec/version";
const CLOUD: &str = "/spec/cloudAddr";
const DEV_CLOUD: &str = "/spec/devCloudNamespace";
const MEMORY_LIMIT: &str = "/spec/pemMemoryLimit";
const MEMORY_REQUEST: &str = "/spec/pemMemoryRequest";
const ETCD: &str = "/spec/useEtcdOperator";
const PATCHES: &str = "/spec/patches";
const FLAGS: &str = "/spec/dataCollectorParams/customPEMFlags";
const LABELS: &str = "/spec/pod/labels";
const ANNOTATIONS: &str = "/spec/pod/annotations";
const SELECTOR: &str = "/spec/pod/nodeSelector";
const TOLERATIONS: &str = "/spec/pod/tolerations";
const LIMITS: &str = "/spec/pod/resources/limits";
const REQUESTS: &str = "/spec/pod/resources/requests";
/// The label and the annotation that the operator sets on each deploy.
const OPERATORS_KEY: &str = "vizier-name";

/// The names of the writes that plans ask for. A step's options have the `namespace` and the `name`.
pub mod operation {
    pub const CREATE_NAMESPACE: &str = "create_namespace";
    /// The body has the key where a Vizier would, and the options have the Secret's `metadata`.
    pub const CREATE_SECRET: &str = "create_secret";
    /// As [`CREATE_SECRET`].
    pub const REPLACE_SECRET: &str = "replace_secret";
    pub const DELETE_SECRET: &str = "delete_secret";
    /// The body is the object.
    pub const CREATE: &str = "create_vizier";
    /// The body is a merge patch.
    pub const EDIT: &str = "edit_vizier";
    pub const DELETE: &str = "delete_vizier";
}

pub(crate) static SHELF: Shelf = Shelf::new(
    Kind::Vizier,
    Kind::Cluster,
    "Pixie",
    "A Vizier is the part of Pixie that runs in a cluster and collects its telemetry.",
);

pub(crate) const SHAPE: Shape = Shape {
    churn: "/metadata /status /spec/pod/labels/vizier-name /spec/pod/annotations/vizier-name",
    late: VERSION,
    version: VERSION,
    ..Shape::of(Kind::Vizier)
};

pub(crate) static ACTIONS: &[Action] = &[
    Action::new("vizier.create", Kind::Cluster, "Install Pixie", Style::Create)
        .fields(fields::create)
        .notes(checks::notes)
        .tidy(fields::clear_zeros)
        .rules(rules::check)
        .cautions(rules::cautions)
        .seeks(objects::sought)
        .vet(objects::vet)
        .availability(states::create)
        .plan(plans::create),
    Action::new("vizier.edit", Kind::Vizier, "Edit", Style::Edit)
        .fields(fields::edit)
        .tidy(fields::clear_zeros)
        .rules(rules::check)
        .cautions(rules::cautions)
        .seeks(objects::sought)
        .vet(objects::vet)
        .availability(states::edit)
        .plan(plans::edit),
    Action::new("vizier.delete", Kind::Vizier, "Delete Vizier", Style::Delete)
        .seeks(objects::sought)
        .availability(states::delete)
        .plan(plans::delete),
];
