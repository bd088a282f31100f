//! Listing, creating, changing, scaling and deleting node pools.

use serde_json::{Value, json};

use super::input::{check_name, one_of, optional, required, within};
use super::{Answer, Scope, nodes};
use crate::ack::document::{list, merge, only, put, take, text};
use crate::ack::model::Cluster;
use crate::ack::pool::{DESIRED_SIZE, KUBELET, Pool};
use crate::ack::refusal::{Refusal, require};
use crate::ack::task::Task;
use crate::ack::work::Work;

const MOST_NODES: usize = 2000;

/// `node_config` is not among them: only a new pool takes it.
const GROUPS: [&str; 5] = ["auto_scaling", "kubernetes_config", "management", "scaling_group", "tee_config"];

pub fn list_all(scope: &mut Scope) -> Answer {
    let (name, is_brief) = (scope.call.parameter("NodepoolName"), scope.cloud.brief_pool_lists);
    let pools = scope.cluster()?.pools.iter().filter(|pool| name.is_none_or(|name| name == pool.name()));
    let mut pools = Vec::from_iter(pools.map(Pool::document));
    for pool in pools.iter_mut().filter(|_| is_brief) {
        take(pool, "", "node_config");
    }
    Ok(json!({"nodepools": pools}))
}

pub fn show(scope: &mut Scope) -> Answer {
    Ok(scope.pool()?.document())
}

pub fn create(scope: &mut Scope) -> Answer {
    let (body, now, mut rng) = (scope.body()?, scope.now, scope.cloud.conductor.rng.fork());
    let cluster = scope.running_cluster()?;
    let pool = Pool::new(&mut rng, cluster, &new_settings(cluster, &body)?, now);
    let (id, nodes) = (pool.id.clone(), pool.node_ids());
    cluster.pools.push(pool);
    let reply = json!({"nodepool_id": id, "request_id": scope.request_id});
    scope.begin(Task::new(Work::CreatePool, Some(&id), nodes, body, now), reply)
}

pub fn modify(scope: &mut Scope) -> Answer {
    let body = scope.body()?;
    let (mut patch, pool) = (settings(&body)?, scope.idle_pool()?);
    let size = within(&body, DESIRED_SIZE, 0..=MOST_NODES)?;
    // Even a request that turns autoscaling off may not give a size.
    refuse_size(size.is_some() && pool.autoscales())?;
    take(&mut patch, "/scaling_group", "desired_size");
    let present = pool.nodes.len();
    let size = match bounds(&patch)? {
        Some((least, most)) => Some(present.clamp(least, most)),
        None => size.or((pool.autoscales() && patch["auto_scaling"].is_object()).then_some(present)),
    };
    let reply = json!({"nodepool_id": scope.second, "request_id": scope.request_id});
    resize(scope, size, patch, reply)
}

pub fn scale(scope: &mut Scope) -> Answer {
    let body = scope.body()?;
    within(&body, "/count", 1..=500)?;
    let pool = scope.idle_pool()?;
    refuse_size(pool.autoscales())?;
    let size = pool.nodes.len() + required::<usize>(&body, "/count")?;
    resize(scope, Some(size), Value::Null, json!({}))
}

pub fn delete(scope: &mut Scope) -> Answer {
    let (force, nodes) = (scope.flag("force")?, scope.idle_pool()?.node_ids());
    if !force && !nodes.is_empty() {
        return Err(Refusal::new(
            400,
            "ErrorNodePoolNotEmpty",
            "the nodepool still has nodes; remove them or use force",
        ));
    }
    scope.begin(scope.task(Work::DeletePool, nodes), json!({"request_id": scope.request_id}))
}

/// Checks a new pool, and returns what it lays over the defaults.
pub fn new_settings(cluster: &Cluster, body: &Value) -> Answer {
    let name: String = required(body, "/nodepool_info/name")?;
    require(cluster.pools.iter().all(|pool| pool.name() != name), format!("nodepool {name} already exists"))?;
    let mut wanted = settings(body)?;
    for key in ["instance_types", "vswitch_ids", "instance_charge_type"] {
        required::<Value>(&wanted, &format!("/scaling_group/{key}"))?;
    }
    if let Some(kubelet) = body.pointer(KUBELET) {
        nodes::check_kubelet(kubelet)?;
        put(&mut wanted, KUBELET, kubelet.clone());
    }
    Ok(wanted)
}

/// The Python SDK sends empty lists that nobody set. Where a list cannot be empty, that means no change.
pub fn drop_empty_lists(document: &mut Value, parent: &str, keys: &[&str]) {
    for key in keys {
        if list(document, &format!("{parent}/{key}")).is_empty() {
            take(document, parent, key);
        }
    }
}

/// A size takes effect at once, and the nodes follow. The rest of `patch` waits for the task's success.
fn resize(scope: &mut Scope, size: Option<usize>, patch: Value, reply: Value) -> Answer {
    let (now, mut rng) = (scope.now, scope.cloud.conductor.rng.fork());
    let pool = scope.pool()?;
    let work = match size.map(|size| size.cmp(&pool.nodes.len())) {
        Some(std::cmp::Ordering::Greater) => Work::ScaleOut(patch),
        Some(std::cmp::Ordering::Less) => Work::ScaleIn(patch),
        _ => Work::ModifyPool(patch),
    };
    let nodes = size.map(|size| pool.resize(&mut rng, size, now)).unwrap_or_default();
    scope.begin(scope.task(work, nodes), reply)
}

/// Checks the groups that both creating and changing take, and returns them as a patch.
fn settings(body: &Value) -> Answer {
    let mut patch = only(body, &GROUPS);
    for group in GROUPS {
        optional::<serde_json::Map<_, _>>(body, &format!("/{group}"))?;
    }
    optional::<String>(body, "/nodepool_info/name")?.as_deref().map(check_name).transpose()?;
    put(&mut patch, "/nodepool_info", only(&body["nodepool_info"], &["name", "resource_group_id"]));

    drop_empty_lists(&mut patch, "/scaling_group", &["instance_types", "vswitch_ids", "security_group_ids"]);
    for (key, most) in [("instance_types", 10), ("vswitch_ids", 8)] {
        let items: Vec<String> = optional(body, &format!("/scaling_group/{key}"))?.unwrap_or_default();
        require(items.len() <= most, format!("scaling_group.{key} takes at most {most}"))?;
    }
    one_of(body, "/scaling_group/instance_charge_type", &["PostPaid", "PrePaid"])?;
    within(body, "/scaling_group/system_disk_size", 20..=2048)?;
    for key in ["labels", "taints"] {
        let entries: Vec<Value> = optional(body, &format!("/kubernetes_config/{key}"))?.unwrap_or_default();
        require(entries.iter().all(|entry| !text(entry, "/key").is_empty()), format!("{key} need a key"))?;
    }
    for taint in list(body, "/kubernetes_config/taints") {
        one_of(taint, "/effect", &["NoSchedule", "NoExecute", "PreferNoSchedule"])?;
    }

    if body["auto_scaling"].is_object() {
        // What it leaves out is reset, not kept.
        let mut whole = json!({"enable": false, "min_instances": 0, "max_instances": 0});
        merge(&mut whole, &body["auto_scaling"]);
        put(&mut patch, "/auto_scaling", whole);
    }
    let (size, bounds) = (within(body, DESIRED_SIZE, 0..=MOST_NODES)?, bounds(&patch)?);
    refuse_size(size.is_some() && bounds.is_some())?;
    Ok(patch)
}

/// None unless the patch turns autoscaling on, or leaves it on.
fn bounds(patch: &Value) -> Result<Option<(usize, usize)>, Refusal> {
    let least = within(patch, "/auto_scaling/min_instances", 0..=MOST_NODES)?.unwrap_or(0);
    let most = within(patch, "/auto_scaling/max_instances", 0..=MOST_NODES)?.unwrap_or(0);
    let is_on = optional(patch, "/auto_scaling/enable")?.unwrap_or(false);
    require(!is_on || least <= most, "auto_scaling.min_instances must not exceed max_instances")?;
    Ok(is_on.then_some((least, most)))
}

fn refuse_size(is_refused: bool) -> Result<(), Refusal> {
    let message = "desired_size and count cannot be set on an autoscaling nodepool";
    if is_refused { Err(Refusal::new(400, "InvalidDesiredSizeOrCount.NotNull", message)) } else { Ok(()) }
}
