//! From Magnum's documents to the common model. Any field but `uuid` may be missing, null or odd.

use std::collections::BTreeSet;

use jiff::Timestamp;
use quarterdeck_core::document::{take, text};
use quarterdeck_core::magnum::is_well;
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::text::plain;
use quarterdeck_core::time::Time;
use serde_json::{Value, json};

/// `project` owns the cluster if the document does not say who does.
pub fn cluster(document: Value, project: &str) -> Reading {
    let summary = Summary {
        version: text(&document["coe_version"]).or_else(|| kube_tag(&document)),
        address: text(&document["api_address"]),
        ..summary(&document)
    };
    let account = text(&document["project_id"]).unwrap_or_else(|| project.to_owned());
    Reading {
        kind: Kind::Cluster,
        provider_id: uuid(&document),
        account,
        summary,
        updated_at: updated_at(&document),
        document,
        children: vec![],
        tasks: None,
        gaps: Default::default(),
    }
}

pub fn group(document: Value) -> Reading {
    let summary = Summary {
        version: kube_tag(&document),
        min: document["min_node_count"].as_i64(),
        // Magnum reads a maximum of 0 as no maximum.
        max: document["max_node_count"].as_i64().filter(|max| *max > 0),
        role: text(&document["role"]),
        machine: text(&document["flavor_id"]),
        ..summary(&document)
    };
    let children = addresses(&document).into_iter().map(node).collect();
    Reading {
        kind: Kind::Fleet,
        provider_id: uuid(&document),
        account: String::new(),
        summary,
        updated_at: updated_at(&document),
        document,
        children,
        tasks: None,
        gaps: Default::default(),
    }
}

pub fn template(document: Value) -> Reading {
    let name = text(&document["name"]).unwrap_or_else(|| uuid(&document));
    let mut reading = item(Kind::Template, uuid(&document), name, document);
    reading.summary.version = kube_tag(&reading.document);
    reading
}

/// Magnum knows a project only by its id.
pub fn quota(document: Value, project_name: Option<&str>) -> Reading {
    let project = text(&document["project_id"]).unwrap_or_default();
    item(Kind::Quota, project.clone(), project_name.map_or(project, str::to_owned), document)
}

pub fn usage(id: &str, name: &str, document: Value) -> Reading {
    item(Kind::Usage, id.to_owned(), name.to_owned(), document)
}

pub fn service(mut document: Value) -> Reading {
    let state = text(&document["state"]);
    // Each heartbeat moves these.
    if state.as_deref() != Some("down") {
        take(&mut document, "/report_count");
        take(&mut document, "/updated_at");
    }
    let (phase, reason) = match state.as_deref() {
        _ if document["disabled"] == true => (Phase::Disabled, text(&document["disabled_reason"])),
        Some("up") => (Phase::Ready, None),
        Some("down") => (Phase::Failed, Some("It has stopped reporting to Magnum.".to_owned())),
        _ => (Phase::Unknown, None),
    };
    let name = format!("{} on {}", plain(&document["binary"]), plain(&document["host"]));
    let mut reading = item(Kind::Service, plain(&document["id"]), name, document);
    reading.summary = Summary { phase, reason, provider_status: state, ..reading.summary };
    reading
}

pub fn federation(document: Value) -> Reading {
    Reading {
        summary: summary(&document),
        ..item(Kind::Federation, uuid(&document), String::new(), document)
    }
}

/// Something that has no status.
fn item(kind: Kind, id: String, name: String, document: Value) -> Reading {
    let created_at = time(&document["created_at"]);
    let summary = Summary { name, phase: Phase::Ready, created_at, ..Summary::default() };
    Reading { updated_at: updated_at(&document), ..Reading::new(kind, id, summary, document) }
}

/// A group's node addresses, each once.
pub fn addresses(group: &Value) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let all = group["node_addresses"].as_array().into_iter().flatten().filter_map(text);
    all.filter(|address| seen.insert(address.clone())).collect()
}

pub fn kube_tag(document: &Value) -> Option<String> {
    text(&document["labels"]["kube_tag"])
}

/// These maps are keyed by the names of nodes and groups, which may well hold "token" or "secret".
pub fn is_public(path: &str, value: &Value) -> bool {
    let verdict = is_well(value) || matches!(plain(value).to_lowercase().as_str(), "false" | "unknown");
    path.starts_with("/faults/") || (path.starts_with("/health_status_reason/") && verdict)
}

/// Magnum knows a node only by its address, and reports no status for it.
fn node(address: String) -> Reading {
    Reading {
        kind: Kind::Node,
        account: String::new(),
        summary: Summary { name: address.clone(), address: Some(address.clone()), ..Summary::default() },
        updated_at: None,
        document: json!({"address": address}),
        provider_id: address,
        children: vec![],
        tasks: None,
        gaps: Default::default(),
    }
}

fn uuid(document: &Value) -> String {
    text(&document["uuid"]).unwrap_or_default()
}

fn time(value: &Value) -> Option<Time> {
    Some(Time::from_millis(value.as_str()?.parse::<Timestamp>().ok()?.as_millisecond()))
}

/// Magnum leaves it null until the first change.
fn updated_at(document: &Value) -> Option<Time> {
    time(&document["updated_at"]).or_else(|| time(&document["created_at"]))
}

/// What clusters and groups have in common.
fn summary(document: &Value) -> Summary {
    let provider_status =
        Some(&document["status"]).filter(|status| !status.is_null() && *status != "").map(plain);
    let (phase, reason) = condition(provider_status.as_deref(), document);
    Summary {
        name: text(&document["name"]).unwrap_or_else(|| uuid(document)),
        phase,
        rolled_back: document["status"] == "ROLLBACK_COMPLETE",
        provider_status,
        reason,
        size: document["node_count"].as_i64(),
        created_at: time(&document["created_at"]),
        ..Summary::default()
    }
}

/// The statuses are those of `ClusterStatus` in `magnum/objects/fields.py`.
fn condition(status: Option<&str>, document: &Value) -> (Phase, Option<String>) {
    let said = text(&document["status_reason"]);
    match status {
        None | Some("CREATE_IN_PROGRESS") => (Phase::Creating, None),
        Some("UPDATE_IN_PROGRESS" | "ROLLBACK_IN_PROGRESS") => (Phase::Updating, None),
        Some("DELETE_IN_PROGRESS" | "DELETE_COMPLETE") => (Phase::Deleting, None),
        Some("CREATE_FAILED" | "UPDATE_FAILED" | "DELETE_FAILED" | "ROLLBACK_FAILED" | "RESUME_FAILED") => {
            (Phase::Failed, said.or_else(|| entries(&document["faults"], |fault| !fault.is_null())))
        }
        Some("ROLLBACK_COMPLETE") => {
            (Phase::Degraded, said.or_else(|| Some("An update failed and was rolled back.".to_owned())))
        }
        Some(
            "CREATE_COMPLETE" | "UPDATE_COMPLETE" | "RESUME_COMPLETE" | "RESTORE_COMPLETE"
            | "SNAPSHOT_COMPLETE" | "CHECK_COMPLETE" | "ADOPT_COMPLETE",
        ) => match document["health_status"].as_str() {
            Some("UNHEALTHY") => {
                let failing = entries(&document["health_status_reason"], |check| !is_well(check));
                (Phase::Degraded, failing.or_else(|| Some("Magnum reports it as UNHEALTHY.".to_owned())))
            }
            _ => (Phase::Ready, None),
        },
        Some(_) => (Phase::Unknown, said),
    }
}

/// The wanted entries of a map as one line, if there are any.
fn entries(map: &Value, is_wanted: fn(&Value) -> bool) -> Option<String> {
    let wanted = map.as_object()?.iter().filter(|(_, value)| is_wanted(value));
    let lines: Vec<String> = wanted.map(|(key, value)| format!("{key}: {}", plain(value))).collect();
    (!lines.is_empty()).then(|| lines.join("; "))
}
