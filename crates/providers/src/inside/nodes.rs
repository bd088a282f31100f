//! From Node objects to the common model.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use quarterdeck_core::document::{self, at, put, text};
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::time::Time;
use serde_json::{Value, json};

use super::Api;
use crate::Error;

/// A node is not ready while its network starts.
const JOINING: Duration = Duration::from_secs(5 * 60);
/// The rest is large, as its images are, or moves with each heartbeat.
const KEPT: [&str; 10] = [
    "/metadata/name",
    "/metadata/uid",
    "/metadata/creationTimestamp",
    "/metadata/labels",
    "/spec/providerID",
    "/spec/taints",
    "/spec/unschedulable",
    "/status/capacity",
    "/status/addresses",
    "/status/nodeInfo",
];

pub async fn list(api: &Api, kind: Kind) -> Result<Vec<Reading>, Error> {
    api.list(&["api", "v1", "nodes"], &[], |node| translate(&node, kind)).await
}

pub(super) fn time(value: &Value) -> Option<Time> {
    Some(SystemTime::from(value.as_str()?.parse::<Timestamp>().ok()?).into())
}

/// How long ago the object was created.
pub(super) fn age(object: &Value) -> Duration {
    Time::from(SystemTime::now()).since(time(&object["metadata"]["creationTimestamp"]).unwrap_or_default())
}

fn translate(node: &Value, kind: Kind) -> Reading {
    let conditions = document::list(&node["status"]["conditions"]);
    let ready = conditions.iter().find(|it| it["type"] == "Ready").unwrap_or(&Value::Null);
    let phase = match ready["status"].as_str() {
        Some("True") => Phase::Ready,
        _ if !node["metadata"]["deletionTimestamp"].is_null() => Phase::Deleting,
        Some("False") | None if age(node) < JOINING => Phase::Creating,
        _ => Phase::Degraded,
    };
    let status = if phase == Phase::Ready { "Ready" } else { "NotReady" };
    let cordon = if node["spec"]["unschedulable"] == true { ",SchedulingDisabled" } else { "" };
    let (labels, addresses) = (&node["metadata"]["labels"], document::list(&node["status"]["addresses"]));
    let is_control = ["control-plane", "master"]
        .iter()
        .any(|role| !labels[format!("node-role.kubernetes.io/{role}")].is_null());
    let summary = Summary {
        name: text(&node["metadata"]["name"]).unwrap_or_default(),
        phase,
        provider_status: Some(format!("{status}{cordon}")),
        reason: text(&ready["message"]).filter(|_| phase != Phase::Ready),
        version: text(&node["status"]["nodeInfo"]["kubeletVersion"]),
        role: Some(if is_control { "control-plane" } else { "worker" }.to_owned()),
        machine: text(&labels["node.kubernetes.io/instance-type"]),
        address: addresses.iter().find(|it| it["type"] == "InternalIP").and_then(|it| text(&it["address"])),
        created_at: time(&node["metadata"]["creationTimestamp"]),
        ..Summary::default()
    };

    let mut kept = json!({"kind": "Node"});
    for path in KEPT.into_iter().filter(|path| !at(node, path).is_null()) {
        put(&mut kept, path, at(node, path).clone());
    }
    let steady = |it: &Value| {
        Value::from_iter(
            ["type", "status", "reason", "message", "lastTransitionTime"].map(|key| (key, it[key].clone())),
        )
    };
    put(&mut kept, "/status/conditions", conditions.iter().map(steady).collect());
    let id = text(&node["metadata"]["uid"]).unwrap_or_default();
    Reading { updated_at: time(&ready["lastTransitionTime"]), ..Reading::new(kind, id, summary, kept) }
}
