//! From ACK's documents to the common model. Any field but an id may be missing, null or odd.

use quarterdeck_core::document::{list, text};
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use serde_json::Value;

use crate::ack::times::time;

/// A cluster's id is unique in all of Alibaba Cloud, and no call here says whose it is. So one cluster stays
/// one, whichever key sees it.
const ACCOUNT: &str = "alibaba-cloud";

/// The summary takes only what a listing has too, so that the two kinds of read agree.
pub fn cluster(document: Value) -> Option<Reading> {
    let id = text(&document["cluster_id"])?;
    let summary = Summary {
        version: text(&document["current_version"]),
        size: document["size"].as_i64(),
        ..summary(&id, &document["name"], &document["state"], &document["created"])
    };
    let updated_at = time(&document["updated"]).or(summary.created_at);
    Some(Reading {
        account: ACCOUNT.to_owned(),
        updated_at,
        ..Reading::new(Kind::Cluster, id, summary, document)
    })
}

pub fn pool_id(pool: &Value) -> &str {
    pool["nodepool_info"]["nodepool_id"].as_str().unwrap_or_default()
}

pub fn pool(document: Value) -> Reading {
    let (id, info, scaling) =
        (pool_id(&document).to_owned(), &document["nodepool_info"], &document["auto_scaling"]);
    let bound = |key: &str| scaling[key].as_i64().filter(|_| scaling["enable"] == true);
    let kubelet = list(&document["node_components"]).iter().find(|component| component["name"] == "kubelet");
    let machines = Vec::from_iter(list(&document["scaling_group"]["instance_types"]).iter().filter_map(text));
    let summary = Summary {
        version: kubelet.and_then(|kubelet| text(&kubelet["version"])),
        size: document["status"]["total_nodes"].as_i64(),
        min: bound("min_instances"),
        max: bound("max_instances"),
        machine: (!machines.is_empty()).then(|| machines.join(", ")),
        ..summary(&id, &info["name"], &document["status"]["state"], &info["created"])
    };
    let updated_at = time(&info["updated"]).or(summary.created_at);
    Reading { updated_at, ..Reading::new(Kind::Fleet, id, summary, document) }
}

/// A running machine's status is what Kubernetes says of its node. One that is not Alibaba's has only a name.
pub fn node(document: Value) -> Option<Reading> {
    let id = text(&document["instance_id"]).or_else(|| text(&document["node_name"]))?;
    let running = text(&document["state"]).is_none_or(|state| state.eq_ignore_ascii_case("running"));
    let status = if running && text(&document["node_status"]).is_some() { "node_status" } else { "state" };
    let mut summary = Summary {
        role: text(&document["instance_role"]).map(|role| role.to_lowercase()),
        machine: text(&document["instance_type"]),
        address: list(&document["ip_address"]).iter().find_map(text),
        ..summary(&id, &document["node_name"], &document[status], &document["creation_time"])
    };
    summary.reason = text(&document["error_message"]).filter(|_| summary.phase != Phase::Ready);
    Some(Reading::new(Kind::Node, id, summary, document))
}

pub fn event(id: String, document: Value) -> Reading {
    let summary = Summary {
        name: text(&document["data"]["reason"])
            .or_else(|| text(&document["type"]))
            .unwrap_or_else(|| id.clone()),
        statusless: true,
        created_at: time(&document["time"]),
        ..Summary::default()
    };
    Reading::new(Kind::Event, id, summary, document)
}

/// ACK may go on showing what it has deleted.
pub fn is_deleted(state: &Value) -> bool {
    state.as_str().is_some_and(|state| state.eq_ignore_ascii_case("deleted"))
}

fn summary(id: &str, name: &Value, state: &Value, created: &Value) -> Summary {
    Summary {
        name: text(name).unwrap_or_else(|| id.to_owned()),
        phase: phase(state.as_str().unwrap_or_default()),
        provider_status: text(state),
        created_at: time(created),
        ..Summary::default()
    }
}

/// The states of clusters, pools and nodes. No word means one thing in one and another in the next.
fn phase(state: &str) -> Phase {
    match state.to_ascii_lowercase().as_str() {
        "running" | "active" | "ready" => Phase::Ready,
        "initial" | "pending" | "starting" => Phase::Creating,
        // It is nodes that are being removed, and not what holds them.
        "removing" | "removing_nodes" | "draining" => Phase::Updating,
        "updating" | "upgrading" | "scaling" | "repairing" | "migrating" | "stopping" => Phase::Updating,
        "deleting" => Phase::Deleting,
        // A registered cluster is `waiting` until its agent first connects.
        "notready" | "offline" | "disconnected" | "waiting" => Phase::Degraded,
        "inactive" | "stopped" => Phase::Disabled,
        "failed" | "unavailable" => Phase::Failed,
        other if other.ends_with("_failed") => Phase::Failed,
        _ => Phase::Unknown,
    }
}
