//! A field for all that the CRD's spec has. Its defaults are applied downstream, and never stand in the object.

use std::sync::LazyLock;

use serde_json::Value;

use super::{
    ANNOTATIONS, CLOUD, DEPLOY_KEY, DEV_CLOUD, ETCD, FLAGS, Ground, KEY_SECRET, LABELS, LIMITS, MEMORY_LIMIT,
    MEMORY_REQUEST, NAME, NAMESPACE, OPERATORS_KEY, PATCHES, REQUESTS, SELECTOR, TOLERATIONS, USUAL_CLOUD,
    USUAL_NAME, USUAL_NAMESPACE, VERSION,
};
use crate::document::{at, take};
use crate::facts::Facts;
use crate::form::{Control, Field, with_current};

const TEXT: Control = Control::Text { max_len: 253 };
const LABEL: Control = Control::Text { max_len: 63 };
/// The CRD says int32, and the operator reads it unsigned.
const INT32: Control = Control::at_least(0);
const CLUSTER_NAME: &str = "/spec/clusterName";
const NO_UPDATES: &str = "/spec/disableAutoUpdate";
/// These go into a Secret or a ConfigMap that only the first deploy writes.
const ONCE: [&str; 5] = [DEPLOY_KEY, CLOUD, DEV_CLOUD, CLUSTER_NAME, NO_UPDATES];

pub fn create(facts: &Facts) -> Vec<Field> {
    let home = Ground::of(facts).map(|ground| ground.namespace);
    let is_missing = home.as_ref().is_some_and(|home| home.exists == Some(false));
    let own = [
        Field::new("/apiVersion", "API version", Control::one_of(&["px.dev/v1alpha1"])).api_only(),
        Field::new("/kind", "Kind", Control::one_of(&["Vizier"])).api_only(),
        Field::new(NAME, "Name", LABEL).initial(USUAL_NAME),
        Field::new(NAMESPACE, "Namespace", LABEL)
            .initial(home.map_or(USUAL_NAMESPACE.to_owned(), |home| home.name)),
        Field::new("/create_namespace", "Create the namespace if it is missing", Control::Boolean)
            .initial(is_missing)
            .option(),
    ];
    let start = |field: Field| if field.path == CLOUD { field.initial(USUAL_CLOUD) } else { field };
    own.into_iter().chain(spec_in(facts).map(start)).collect()
}

pub fn edit(facts: &Facts) -> Vec<Field> {
    let lock = |field: Field| match ONCE.contains(&field.path.as_str()) {
        true => field
            .fixed("Only the first deploy reads this. To change it, delete the Vizier and install it again."),
        false => field,
    };
    let mut fields = with_current(spec_in(facts).map(lock), facts);
    for field in fields.iter_mut().filter(|field| [LABELS, ANNOTATIONS].contains(&field.path.as_str())) {
        field.initial.as_object_mut().and_then(|map| map.remove(OPERATORS_KEY));
    }
    fields
}

pub fn spec_paths() -> impl Iterator<Item = &'static str> {
    static PATHS: LazyLock<Vec<String>> =
        LazyLock::new(|| spec().into_iter().map(|field| field.path).collect());
    PATHS.iter().map(String::as_str)
}

/// The operator writes the whole spec back without its `false`, `0` and `""`. So they mean the same as nothing.
fn is_zero(value: &Value) -> bool {
    *value == false || *value == 0 || *value == ""
}

pub fn clear_zeros(input: &mut Value) {
    for path in spec_paths() {
        input.pointer_mut(path).filter(|value| is_zero(value)).map(Value::take);
    }
}

pub fn drop_zeros(vizier: &mut Value) {
    for path in spec_paths() {
        if is_zero(at(vizier, path)) {
            take(vizier, path);
        }
    }
}

fn spec_in(facts: &Facts) -> impl Iterator<Item = Field> + use<> {
    let lacks = Ground::of(facts).unwrap_or_default().lacks;
    spec().into_iter().map(move |field| match lacks.contains(&field.path) {
        true => {
            field.fixed("This cluster's Vizier CRD is too old to have this. Upgrade Pixie's operator first.")
        }
        false => field,
    })
}

pub(super) fn spec() -> Vec<Field> {
    let usual = [
        Field::new(DEPLOY_KEY, "Deploy key", TEXT)
            .help("From Pixie's admin page, or `px deploy-key create`. It goes into a Secret, and is not kept here.")
            .secret()
            .heading("Pixie cloud"),
        Field::new(KEY_SECRET, "Deploy key Secret", TEXT)
            .help("In place of a key: a Secret in the same namespace that has it under `deploy-key`."),
        Field::new(CLOUD, "Cloud address", TEXT).help("host:port of the cloud that issued the key. New Relic's is withpixie.ai:443."),
        Field::new(CLUSTER_NAME, "Cluster name", TEXT).help("How Pixie lists this cluster. Without one it picks a name."),
        Field::new(VERSION, "Version", LABEL).help("Such as 0.14.15. An install without one takes the newest."),
        Field::new(NO_UPDATES, "No automatic updates", Control::Boolean).help("Otherwise the cloud raises the version."),
        Field::new(MEMORY_LIMIT, "Memory limit", LABEL)
            .help("For the collector (PEM) on each node. At least 1Gi.")
            .fallback("2Gi")
            .heading("Collectors"),
        Field::new(MEMORY_REQUEST, "Memory request", LABEL).help("If only one of the two is set, the other copies it."),
        Field::new("/spec/dataAccess", "Data access", Control::one_of(&["Full", "Restricted"]))
            .help("Restricted hides the columns that may hold sensitive data.")
            .fallback("Full"),
    ];
    let rare = [
        Field::new(FLAGS, "Collector flags", Control::Map).help("Variables for the collectors' environment."),
        Field::new("/spec/dataCollectorParams/datastreamBufferSize", "Stream buffer (bytes)", INT32).fallback(1 << 20),
        Field::new("/spec/dataCollectorParams/datastreamBufferSpikeSize", "Stream spike buffer (bytes)", INT32)
            .fallback(50 << 20),
        Field::new("/spec/clockConverter", "Clock converter", Control::one_of(&["default", "grpc"])).fallback("default"),
        Field::new(ETCD, "Keep metadata in etcd", Control::Boolean)
            .help("Otherwise it is on a 16Gi volume. The operator turns this on if there is no default storage class.")
            .disruptive("Deletes the workload that holds Pixie's metadata now, and starts the other kind afresh.")
            .heading("Deployment"),
        Field::new("/spec/registry", "Image registry", TEXT)
            .help("A mirror, in which the slashes of each upstream image's path are dashes."),
        Field::new(DEV_CLOUD, "In-cluster cloud namespace", LABEL).help("For a Pixie cloud that runs in this cluster."),
        Field::new("/spec/autopilot", "GKE Autopilot", Control::Boolean).help("Pixie's documentation calls it unsupported."),
        Field::new("/spec/leadershipElectionParams/electionPeriodMs", "Election period (ms)", Control::Integer { min: 0, max: i64::MAX })
            .fallback(7500),
        Field::new(PATCHES, "Patches", Control::Map)
            .help("A resource's name, such as vizier-pem, and a strategic merge patch for it in JSON."),
    ];
    usual.into_iter().chain(rare.into_iter().chain(pod()).map(Field::advanced)).collect()
}

fn pod() -> Vec<Field> {
    let unsupported = |field: Field| {
        field.disruptive(
            "Pixie's documentation says that the node selector, tolerations and resources cannot be changed after the \
             install. Its operator does apply them again.",
        )
    };
    let toleration = vec![
        Field::new("/key", "Key", Control::Text { max_len: 317 }),
        Field::new("/operator", "Operator", Control::one_of(&["Equal", "Exists"])).fallback("Equal"),
        Field::new("/value", "Value", LABEL),
        Field::new("/effect", "Effect", Control::one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"])),
        Field::new("/tolerationSeconds", "Seconds", Control::Integer { min: 0, max: i64::MAX }),
    ];
    let rows = |noun: &str, fields| Control::Rows { noun: noun.to_owned(), fields };
    let placement = [
        Field::new(SELECTOR, "Node selector", Control::Map)
            .help("It skips the collectors. Place those with a patch for vizier-pem."),
        Field::new(TOLERATIONS, "Tolerations", rows("toleration", toleration))
            .help("They replace each workload's own."),
        Field::new(LIMITS, "Resource limits", Control::Map)
            .help("Such as cpu and 500m, for containers that have none."),
        Field::new(REQUESTS, "Resource requests", Control::Map),
        Field::new(
            "/spec/pod/resources/claims",
            "Resource claims",
            rows("claim", vec![Field::new("/name", "Claim", LABEL).required()]),
        )
        .help("The operator does not use them."),
    ];
    let identity =
        [("runAsUser", "Run as user"), ("runAsGroup", "Run as group"), ("fsGroup", "File system group")]
            .map(|(key, label)| Field::new(&format!("/spec/pod/securityContext/{key}"), label, INT32));
    let marks = [
        Field::new(LABELS, "Labels", Control::Map)
            .help("Put on every object that is deployed.")
            .heading("Pods"),
        Field::new(ANNOTATIONS, "Annotations", Control::Map),
    ];
    let context = Field::new("/spec/pod/securityContext/enabled", "Set a security context", Control::Boolean)
        .help("On pods that have none, with the three ids that follow.");
    marks.into_iter().chain(placement.map(unsupported)).chain([context]).chain(identity).collect()
}
