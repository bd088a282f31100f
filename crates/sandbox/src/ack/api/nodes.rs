//! Listing nodes, and the work that goes over them: upgrades, kubelet settings, repairs and removals.

use serde_json::{Map, Value, json};

use super::input::{one_of, optional, within};
use super::{Answer, Scope, paging};
use crate::ack::catalog::{IMAGE, NEWER_IMAGE, RUNTIMES};
use crate::ack::document::{put, text};
use crate::ack::pool::{KUBELET, Node, Phase, Pool, kubelet_at};
use crate::ack::refusal::{Refusal, require};
use crate::ack::task::Rolling;
use crate::ack::work::Work;

type Check = fn(&Value) -> bool;

/// The type of each kubelet setting. The documented ranges are advice, so none is enforced.
const KUBELET_TYPES: [(Check, &str); 5] = [
    (
        Value::is_i64,
        "registryPullQPS registryBurst eventRecordQPS eventBurst kubeAPIQPS kubeAPIBurst containerLogMaxFiles \
         containerLogMaxWorkers imageGCHighThresholdPercent imageGCLowThresholdPercent maxPods podPidsLimit readOnlyPort",
    ),
    (Value::is_boolean, "serializeImagePulls cpuCFSQuota serverTLSBootstrap"),
    (
        Value::is_string,
        "cpuManagerPolicy containerLogMaxSize containerLogMonitorInterval cpuCFSQuotaPeriod memoryManagerPolicy \
         topologyManagerPolicy",
    ),
    (
        Value::is_object,
        "evictionHard evictionSoft evictionSoftGracePeriod systemReserved kubeReserved featureGates tracing",
    ),
    (Value::is_array, "allowedUnsafeSysctls clusterDNS reservedMemory"),
];

pub fn list_all(scope: &mut Scope) -> Answer {
    let call = scope.call;
    let among =
        |name, value: &str| call.parameter(name).is_none_or(|list| list.split(',').any(|item| item == value));
    let is_wanted = |(pool, node): &(&Pool, &Node)| {
        let state = match node.phase {
            Phase::Joining => "initial",
            Phase::Serving => "running",
            Phase::Leaving => "removing",
        };
        among("nodepool_id", &pool.id)
            && among("instanceIds", &node.id)
            && among("nodeNames", &node.name)
            && (among("state", state) || among("state", "all"))
    };
    scope.cluster()?;
    let pools = scope.cloud.clusters.get(scope.first).into_iter().flat_map(|cluster| &cluster.pools);
    let nodes = pools.flat_map(|pool| pool.nodes.iter().map(move |node| (pool, node)));
    let found = Vec::from_iter(nodes.filter(is_wanted));
    let (places, info) = scope.page(&paging::NODES, found.len())?;
    let nodes = Value::from_iter(found[places].iter().map(|(pool, node)| pool.node_document(node)));
    Ok(json!({"nodes": nodes, "page": info}))
}

pub fn upgrade(scope: &mut Scope) -> Answer {
    let (body, control_plane) = (scope.body()?, scope.cluster()?.version().to_owned());
    let nodes = named(scope.idle_pool()?, &body, "/node_names")?;
    let version: Option<String> = optional(&body, "/kubernetes_version")?;
    let message = format!("kubernetes_version must be the control plane's, which is {control_plane}");
    require(version.as_ref().is_none_or(|version| *version == control_plane), message)?;
    let patch = json!({
        "node_components": version.as_deref().map(kubelet_at),
        "scaling_group": {"image_id": one_of(&body, "/image_id", &[IMAGE, NEWER_IMAGE])?},
        "kubernetes_config": {"runtime_version": one_of(&body, "/runtime_version", &RUNTIMES)?},
    });
    let pauses =
        match one_of(&body, "/rolling_policy/pause_policy", &["FirstBatch", "EveryBatch", "NotPause"])?
            .as_deref()
        {
            Some("FirstBatch") => 1,
            Some("EveryBatch") => usize::MAX,
            _ => 0,
        };
    let interval = within(&body, "/rolling_policy/batch_interval", 0..=120)?.unwrap_or(0);
    require(
        interval == 0 || (interval >= 5 && pauses == 0),
        "batch_interval is 5 to 120, and only for NotPause",
    )?;

    let mut task = scope.task(Work::UpgradePool(patch), nodes);
    task.rolling = Rolling { pauses, ..rolling(&body)? };
    scope.begin(task, json!({"RequestId": scope.request_id}))
}

pub fn configure(scope: &mut Scope) -> Answer {
    let (body, replaces) = (scope.body()?, scope.cloud.kubelet_replaces);
    let pool = scope.idle_pool()?;
    let (nodes, rolling) = (named(pool, &body, "/node_names")?, rolling(&body)?);
    let Some(wanted) = optional::<Map<_, _>>(&body, "/kubelet_config")? else {
        return Err(Refusal::invalid("kubelet_config is missing, so there is nothing to change"));
    };
    check_kubelet(&body["kubelet_config"])?;
    // The pool shows the settings at once, long before its nodes have them, and keeps them after a failure.
    let kept = pool.fields.pointer(KUBELET).and_then(Value::as_object).filter(|_| !replaces);
    let mut settings = kept.cloned().unwrap_or_default();
    settings.extend(wanted.into_iter().filter(|(_, value)| !value.is_null()));
    put(&mut pool.fields, KUBELET, settings);

    let mut task = scope.task(Work::ConfigureKubelet, nodes);
    task.rolling = rolling;
    scope.begin(task, json!({"nodepool_id": scope.second, "request_id": scope.request_id}))
}

pub fn repair(scope: &mut Scope) -> Answer {
    let body = scope.body()?;
    let operations: Vec<Value> = optional(&body, "/operations")?.unwrap_or_default();
    require(
        operations.iter().all(|operation| !text(operation, "/operation_id").is_empty()),
        "operations need an id",
    )?;
    let nodes = named(scope.idle_pool()?, &body, "/nodes")?;
    scope.begin(scope.task(Work::Repair, nodes), json!({"request_id": scope.request_id}))
}

pub fn remove(scope: &mut Scope) -> Answer {
    let work = Work::RemoveNodes { drain: scope.flag("drain_node")?, release: scope.flag("release_node")? };
    let ids: Vec<String> = scope.json_parameter("instance_ids")?.unwrap_or_default();
    require(!ids.is_empty(), "instance_ids must name a node")?;
    let pool = scope.idle_pool()?;
    if let Some(id) = ids.iter().find(|id| pool.nodes.iter().all(|node| node.id != **id)) {
        return Err(no_node(id));
    }
    pool.nodes.iter_mut().filter(|node| ids.contains(&node.id)).for_each(|node| node.phase = Phase::Leaving);
    scope.begin(scope.task(work, ids), json!({"request_id": scope.request_id}))
}

pub fn check_kubelet(settings: &Value) -> Result<(), Refusal> {
    for (fits, keys) in KUBELET_TYPES {
        for key in keys.split(' ') {
            require(
                settings[key].is_null() || fits(&settings[key]),
                format!("kubelet's {key} has the wrong type"),
            )?;
        }
    }
    Ok(())
}

/// The ids of the nodes that a list in the body names, or of all if it is empty.
fn named(pool: &Pool, body: &Value, pointer: &str) -> Result<Vec<String>, Refusal> {
    let names: Vec<String> = optional(body, pointer)?.unwrap_or_default();
    let id_of = |name: &String| pool.nodes.iter().find(|node| node.name == *name).map(|node| node.id.clone());
    match names.is_empty() {
        true => Ok(pool.node_ids()),
        false => names.iter().map(|name| id_of(name).ok_or_else(|| no_node(name))).collect(),
    }
}

fn rolling(body: &Value) -> Result<Rolling, Refusal> {
    Ok(Rolling {
        batch: within(body, "/rolling_policy/max_parallelism", 1..=10)?.unwrap_or(10),
        most_failures: optional(body, "/rolling_policy/max_failed_nodes")?.unwrap_or(0),
        pauses: 0,
    })
}

fn no_node(name: &str) -> Refusal {
    Refusal::new(404, "ErrorNodeNotFound", format!("node {name} is not in the nodepool"))
}
