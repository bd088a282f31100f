//! A cluster's feed of tasks. Error details come with the list, but `task_data` takes a call for each task.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quarterdeck_core::document::{put, text};
use quarterdeck_core::selectel::task_type::*;
use quarterdeck_core::task::{ProviderTask, Report, TaskState};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::api::{Api, resources};
use super::translate::time;

/// The OpenAPI file's prose spells these in camel case, but its parameters and Selectel's v2 client do not.
const ERROR_DETAILS: &str = "with_error_details";
const TASK_DETAILS: &str = "with_task_details";
/// Details are fetched for this many of a cluster's latest tasks,
const DETAILED: usize = 50;
/// and for this many in one read, so that a long history does not hold up a plan.
const DETAILS_PER_READ: usize = 3;
/// A feed that hangs must leave a plan time to be made without it.
const PATIENCE: Duration = Duration::from_secs(15);

/// Each task's `task_data`, as JSON text to keep it small, by the task's fingerprint.
type Details = HashMap<u64, Box<str>>;

/// The details fetched so far, by cluster.
#[derive(Default)]
pub struct Feeds(Mutex<HashMap<String, Details>>);

impl Feeds {
    /// Oldest first. `None` if the feed cannot be read, which says nothing about the cluster.
    pub async fn read(&self, api: &Api<'_>, cluster: &str) -> Option<Vec<ProviderTask>> {
        let deadline = Instant::now() + PATIENCE;
        let reply = timeout_at(deadline, api.get(&["clusters", cluster, "tasks"], &[ERROR_DETAILS]))
            .await
            .ok()?
            .ok()?;
        let mut tasks: Vec<ProviderTask> =
            resources(&reply, "tasks").ok()?.into_iter().filter_map(task).collect();
        // Selectel does not say in which order it lists them.
        tasks.sort_by(|one, other| {
            (one.started_at, &one.provider_id).cmp(&(other.started_at, &other.provider_id))
        });

        let mut known = self.lock().get(cluster).cloned().unwrap_or_default();
        let (mut kept, mut calls_left) = (Details::new(), DETAILS_PER_READ);
        for task in tasks.iter_mut().rev().take(DETAILED) {
            let (key, path) = (fingerprint(task), ["clusters", cluster, "tasks", &task.provider_id]);
            let mut details = known.remove(&key);
            if details.is_none() && calls_left > 0 {
                let found =
                    timeout_at(deadline, api.find(&path, "task", &[ERROR_DETAILS, TASK_DETAILS])).await;
                let found = found.ok().and_then(Result::ok);
                calls_left = if found.is_some() { calls_left - 1 } else { 0 };
                details = found.map(|task| task.unwrap_or_default()["task_data"].to_string().into());
            }
            let Some(details) = details else { continue };
            if let Ok(data @ Value::Object(_)) = serde_json::from_str(&details) {
                put(&mut task.document, "/task_data", data);
            }
            kept.insert(key, details);
        }
        self.lock().insert(cluster.to_owned(), kept);
        Some(tasks)
    }

    pub fn forget(&self, cluster: &str) {
        self.lock().remove(cluster);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Details>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fingerprint(task: &ProviderTask) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&task.provider_id, &task.provider_status).hash(&mut hasher);
    hasher.finish()
}

/// `None` for a task with no time, which has no place in a history.
fn task(document: Value) -> Option<ProviderTask> {
    let provider_kind = text(&document["type"]).unwrap_or_default();
    let (kind, title) = meaning(&provider_kind);
    let provider_status = text(&document["status"]);
    let state = match provider_status.as_deref() {
        Some("IN_QUEUE") => TaskState::Queued,
        Some("IN_PROGRESS") => TaskState::Running,
        Some("DONE") => TaskState::Succeeded,
        Some("ERROR") => TaskState::Failed,
        Some("CANCELED") => TaskState::Cancelled,
        _ => TaskState::Unknown,
    };
    let updated_at = time(&document["updated_at"]);
    Some(ProviderTask {
        provider_id: text(&document["id"])?,
        kind: kind.to_owned(),
        title: title.to_owned(),
        provider_kind,
        state,
        provider_status,
        fleet_id: text(&document["nodegroup_id"]),
        started_at: time(&document["started_at"]).or(updated_at)?,
        ended_at: updated_at.filter(|_| !state.is_open()),
        error: error(&document["error_details"]).filter(|_| state == TaskState::Failed),
        report: Report::None,
        document,
    })
}

/// The nearest of our actions, and a title.
fn meaning(provider_kind: &str) -> (&'static str, &str) {
    match provider_kind {
        CREATE_CLUSTER => ("cluster.create", "Create the cluster"),
        DELETE_CLUSTER => ("cluster.delete", "Delete the cluster"),
        ROTATE_CERTS => ("cluster.rotate_certificates", "Rotate the certificates"),
        UPGRADE_PATCH => ("cluster.upgrade", "Upgrade to the newest patch"),
        UPGRADE_MINOR => ("cluster.upgrade", "Upgrade to the next minor version"),
        CONFIGURE_CLUSTER => ("cluster.edit", "Reconfigure the cluster"),
        CONFIGURE_MASTERS => ("cluster.edit", "Reconfigure the masters"),
        ADD_OR_REMOVE_GROUP => ("cluster.update", "Add or remove a node group"),
        RESIZE_GROUP => ("fleet.scale", "Resize a node group"),
        SET_LABELS => ("fleet.edit", "Set a node group's labels"),
        SET_TAINTS => ("fleet.edit", "Set a node group's taints"),
        REINSTALL_NODE => ("node.reinstall", "Reinstall a node"),
        SET_REGISTRIES => ("registry.replace", "Change the registries"),
        "" => ("cluster.update", "A task of Selectel's"),
        other => ("cluster.update", other),
    }
}

fn error(details: &Value) -> Option<String> {
    let name = text(&details["name"]).filter(|name| name != "NO_ERROR");
    match (text(&details["details"]), name) {
        (Some(words), Some(name)) => Some(format!("{words} ({name})")),
        (words, name) => words.or(name),
    }
}
