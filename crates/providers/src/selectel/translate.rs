//! From Selectel's documents to the common model. Any field but `id` may be missing, null or odd.

use std::time::Duration;

use jiff::Timestamp;
use quarterdeck_core::document::{list, put, text};
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::selectel::{short_id, task_type};
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use serde_json::Value;

/// What follows `PENDING_` in the statuses of Selectel's Go clients, apart from creating and deleting.
const UPDATES: [&str; 15] = [
    "UPDATE",
    "UPGRADE",
    "ROTATE_CERTS",
    "RESIZE",
    "SCALE_UP",
    "SCALE_DOWN",
    "NODE_REINSTALL",
    "NODES_UNSHELVE",
    "REINSTALL_MASTERS",
    "UPDATE_NODEGROUP",
    "UPDATE_REGISTRIES_INTEGRATION",
    "UPGRADE_PATCH_VERSION",
    "UPGRADE_MINOR_VERSION",
    "UPGRADE_MASTERS_CONFIGURATION",
    "UPGRADE_CLUSTER_CONFIGURATION",
];

/// The summary takes only what a listing has too, so that the two kinds of read agree.
pub fn cluster(document: Value, project: &str) -> Reading {
    let summary = Summary {
        version: text(&document["kube_version"]),
        address: text(&document["kube_api_ip"]),
        ..summary(&document, "name")
    };
    Reading { account: project.to_owned(), ..reading(Kind::Cluster, summary, document) }
}

/// A group has no name and no count. Its document gains `count`, as in the body that creates one, so
/// that a resize has a path to start from.
pub fn group(mut document: Value) -> Reading {
    let nodes = list(&document["nodes"]).iter().filter(|node| text(&node["id"]).is_some());
    let children: Vec<Reading> = nodes.cloned().map(node).collect();
    let size = children.len() as i64;
    put(&mut document, "/count", size.into());
    let bound = |key: &str| document[key].as_i64().filter(|_| document["enable_autoscale"] == true);
    let summary = Summary {
        name: group_name(&document),
        statusless: text(&document["status"]).is_none(),
        size: Some(size),
        min: bound("autoscale_min_nodes"),
        max: bound("autoscale_max_nodes"),
        machine: text(&document["flavor_id"]),
        ..summary(&document, "id")
    };
    Reading { children, ..reading(Kind::Fleet, summary, document) }
}

/// They share the integration's status, which does not say which of them is coming or going.
pub fn registries(integration: &Value) -> Vec<Reading> {
    let provider_status = text(&integration["status"]);
    let phase = match provider_status.as_deref() {
        Some("DELETED") => return vec![],
        Some("INACTIVE") => Phase::Disabled,
        status if phase(status).is_busy() => Phase::Updating,
        status => phase(status),
    };
    let registry = |document: &Value| {
        let summary =
            Summary { phase, provider_status: provider_status.clone(), ..summary(document, "name") };
        reading(Kind::Registry, summary, document.clone())
    };
    list(&integration["registries"]).iter().filter(|one| text(&one["id"]).is_some()).map(registry).collect()
}

/// `ERROR` comes with no reason, so the cluster and its groups each take that of their last task, if it failed.
pub fn explain_failures(cluster: &mut Reading) {
    let newest_first = || cluster.tasks.iter().flatten().rev();
    let of_groups = |task: &ProviderTask| task.provider_kind == task_type::ADD_OR_REMOVE_GROUP;
    let groups = cluster.children.iter_mut().filter(|child| child.kind == Kind::Fleet);
    for group in groups.filter(|group| group.summary.phase == Phase::Failed) {
        // The task that adds a group does not name it, but begins with it.
        let began_with = |task: &ProviderTask| {
            let apart = |born: Time| born.since(task.started_at).max(task.started_at.since(born));
            group.summary.created_at.is_some_and(|born| apart(born) < Duration::from_secs(10))
        };
        let own = newest_first().find(|task| match &task.fleet_id {
            Some(id) => *id == group.provider_id,
            None => of_groups(task) && began_with(task),
        });
        group.summary.reason = own.and_then(|task| task.error.clone());
    }
    if cluster.summary.phase == Phase::Failed {
        cluster.summary.reason =
            newest_first().find(|task| task.fleet_id.is_none()).and_then(|task| task.error.clone());
    }
}

/// Go writes "never" as the year 1.
pub fn time(value: &Value) -> Option<Time> {
    let millis = value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond();
    (millis > 0).then(|| Time::from_millis(millis))
}

/// Selectel reports no status for a node.
fn node(document: Value) -> Reading {
    let summary = Summary { address: text(&document["ip"]), ..summary(&document, "hostname") };
    reading(Kind::Node, summary, document)
}

/// Such as `ru-3a · 1013 · a376745a`. A flavor made from vCPUs and memory has a UUID, which is cut.
fn group_name(group: &Value) -> String {
    let cut = |flavor: String| if flavor.chars().count() > 20 { format!("{flavor:.4}…") } else { flavor };
    let id = group["id"].as_str().map(short_id);
    let parts = [text(&group["availability_zone"]), text(&group["flavor_id"]).map(cut), id];
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

fn reading(kind: Kind, summary: Summary, document: Value) -> Reading {
    let updated_at = time(&document["updated_at"]).or(summary.created_at);
    Reading { updated_at, ..Reading::new(kind, text(&document["id"]).unwrap_or_default(), summary, document) }
}

fn summary(document: &Value, name: &str) -> Summary {
    let provider_status = text(&document["status"]);
    Summary {
        name: text(&document[name]).or_else(|| text(&document["id"])).unwrap_or_default(),
        phase: phase(provider_status.as_deref()),
        provider_status,
        created_at: time(&document["created_at"]),
        ..Summary::default()
    }
}

fn phase(status: Option<&str>) -> Phase {
    match status.unwrap_or_default() {
        "ACTIVE" => Phase::Ready,
        "ERROR" => Phase::Failed,
        "PENDING_CREATE" | "CREATING" => Phase::Creating,
        "PENDING_DELETE" | "DELETED" => Phase::Deleting,
        // Every cluster enters it every day, and keeps serving.
        "MAINTENANCE" => Phase::Updating,
        status if status.strip_prefix("PENDING_").is_some_and(|work| UPDATES.contains(&work)) => {
            Phase::Updating
        }
        _ => Phase::Unknown,
    }
}
