//! A cluster's feed of tasks, and one task's stages, events and results.

use quarterdeck_core::document::{is_empty, list, text};
use quarterdeck_core::task::{Event, ItemResult, ProviderTask, Report, Stage, TaskReport, TaskState};
use quarterdeck_core::time::Time;
use serde_json::Value;
use tokio::time::Instant;

use super::paging::TASKS;
use crate::Error;
use crate::ack::api::Api;
use crate::ack::calls::{Ids, READ_TASK};
use crate::ack::fault::{CLUSTER_NOT_FOUND, Fault, field, nonsense, with_code};
use crate::ack::times::{time, wall_clock};

/// Oldest first, and at least back to `since`.
pub async fn feed(
    api: &Api<'_>,
    cluster: &str,
    since: Option<Time>,
    deadline: Instant,
) -> Result<Vec<ProviderTask>, Error> {
    // Strictly older, since several may begin in one second.
    let is_older =
        |task: &Value| time(&task["created"]).zip(since).is_some_and(|(began, since)| began < since);
    let enough = |tasks: &[Value]| tasks.iter().any(is_older);
    let listed = TASKS.latest(api, Ids::cluster(cluster), "created", enough, deadline).await?;
    Ok(listed.into_iter().filter_map(|entry| task(entry, None)).collect())
}

pub async fn read(api: &Api<'_>, id: &str) -> Result<Option<ProviderTask>, Error> {
    let ids = Ids { item: Some(id), ..Ids::default() };
    let Some(document) = api.find(&READ_TASK, ids, &Value::Null, is_unknown_task).await? else {
        return Ok(None);
    };
    // Whoever asks for a task by its id knows when it began.
    let task = task(document, Some(Time::default()));
    let mut task = task.filter(|task| task.provider_id == id).ok_or_else(|| nonsense(&READ_TASK))?;
    let report = report(&task.document);
    if task.state == TaskState::Failed && task.error.is_none() {
        let failed = report.stages.iter().rfind(|stage| stage.state == TaskState::Failed);
        task.error = failed.and_then(|stage| stage.message.clone());
    }
    Ok(Some(ProviderTask { fleet_id: pool_of(&task.document), report: Report::Read(report), ..task }))
}

/// ACK does not publish its code for this.
fn is_unknown_task(fault: &Fault) -> bool {
    let code = fault.code.to_ascii_lowercase();
    let about_task = code.contains("task") && (code.contains("notfound") || code.contains("notexist"));
    about_task || ["404", "NotFound", CLUSTER_NOT_FOUND].iter().any(|code| fault.is(code))
}

/// A task with no time has no place in a history, so it is `None` unless it may start at `undated`.
fn task(document: Value, undated: Option<Time>) -> Option<ProviderTask> {
    let provider_kind = text(&document["task_type"]).unwrap_or_default();
    let (kind, title) = meaning(&provider_kind);
    let (state, updated) = (state(&document["state"]), time(&document["updated"]));
    let [message, code] = ["message", "code"].map(|name| field(&document["error"], name).unwrap_or_default());
    Some(ProviderTask {
        provider_id: text(&document["task_id"])?,
        kind: kind.to_owned(),
        title: title.to_owned(),
        provider_kind,
        state,
        provider_status: text(&document["state"]),
        fleet_id: None,
        started_at: time(&document["created"]).or(updated).or(undated)?,
        ended_at: updated.filter(|_| !state.is_open()),
        error: with_code(&message, &code).filter(|_| state == TaskState::Failed),
        report: Report::Unread,
        document,
    })
}

/// Of a task, a stage or an item. Until a pause or a resumption has taken hold, the task is as it was.
fn state(word: &Value) -> TaskState {
    match word.as_str().unwrap_or_default().to_ascii_lowercase().as_str() {
        "pending" | "initial" | "waiting" => TaskState::Queued,
        "running" | "pausing" | "cancelling" | "canceling" => TaskState::Running,
        "paused" | "resuming" => TaskState::Paused,
        "success" | "succeeded" => TaskState::Succeeded,
        "fail" | "failed" | "error" => TaskState::Failed,
        "canceled" | "cancelled" => TaskState::Cancelled,
        _ => TaskState::Unknown,
    }
}

/// The nearest of our actions, and a title.
fn meaning(provider_kind: &str) -> (&'static str, &str) {
    match provider_kind {
        "cluster_create" => ("cluster.create", "Create the cluster"),
        "cluster_delete" => ("cluster.delete", "Delete the cluster"),
        "cluster_modify" => ("cluster.edit", "Reconfigure the cluster"),
        "cluster_upgrade" => ("cluster.upgrade", "Upgrade the cluster"),
        "cluster_scaleout" => ("fleet.scale", "Add nodes to the cluster"),
        "cluster_addon_install" => ("cluster.update", "Install add-ons"),
        "nodepool_create" => ("fleet.create", "Create a node pool"),
        "nodepool_delete" => ("fleet.delete", "Delete a node pool"),
        "nodepool_update" => ("fleet.edit", "Reconfigure a node pool"),
        "nodepool_scaleout" => ("fleet.scale", "Scale a node pool up"),
        "nodepool_scalein" => ("fleet.scale", "Scale a node pool down"),
        "nodepool_upgrade" => ("fleet.upgrade", "Upgrade a node pool"),
        "nodepool_repair" => ("fleet.repair", "Repair nodes"),
        "nodepool_node_remove" => ("fleet.remove_nodes", "Remove nodes"),
        "nodepool_node_kubelet_config_rollout" => ("fleet.configure_kubelet", "Roll out kubelet settings"),
        "" => ("cluster.update", "A task of ACK's"),
        other => ("cluster.update", other),
    }
}

/// The words for a target's type are not published, but a pool's id has its own prefix.
fn pool_of(task: &Value) -> Option<String> {
    let is_pool = |id: &String| {
        id.starts_with("np")
            || text(&task["target"]["type"]).is_some_and(|it| it.to_lowercase().contains("pool"))
    };
    text(&task["target"]["id"]).filter(is_pool).or_else(|| field(&task["parameters"], "nodepoolid"))
}

fn report(task: &Value) -> TaskReport {
    let current_stage = text(&task["current_stage"]);
    let mut stages: Vec<Stage> = list(&task["stages"]).iter().zip(1..).map(stage).collect();
    // A stage has no name. The current one can be told only if no other is under way, or has stopped short.
    let unsettled = |stage: &&mut Stage| {
        !matches!(stage.state, TaskState::Queued | TaskState::Succeeded | TaskState::Unknown)
    };
    let mut unsettled = stages.iter_mut().filter(unsettled);
    if let (Some(name), Some(only), None) = (&current_stage, unsettled.next(), unsettled.next())
        && (only.state.is_open() || only.state == state(&task["state"]))
    {
        only.name = name.clone();
    }
    TaskReport {
        current_stage,
        stages,
        events: list(&task["events"]).iter().map(event).collect(),
        results: list(&task["task_result"]).iter().map(result).collect(),
        parameters: Some(&task["parameters"]).filter(|given| !is_empty(given)).cloned(),
    }
}

fn stage((stage, number): (&Value, usize)) -> Stage {
    let (start, end) = (&stage["start_time"], &stage["end_time"]);
    let took = wall_clock(start).zip(wall_clock(end)).map(|(start, end)| end.duration_since(start).as_secs());
    Stage {
        started_at: time(start),
        ended_at: time(end),
        local_start: wall_clock(start).and(text(start)),
        local_end: wall_clock(end).and(text(end)),
        seconds: took.filter(|seconds| *seconds >= 0),
        message: text(&stage["message"]),
        provider_status: text(&stage["state"]),
        ..Stage::new(format!("Stage {number}"), state(&stage["state"]))
    }
}

fn event(event: &Value) -> Event {
    Event {
        at: time(&event["timestamp"]),
        message: ["message", "reason", "action"].iter().find_map(|key| text(&event[key])).unwrap_or_default(),
        level: text(&event["level"]),
        reason: text(&event["reason"]),
    }
}

fn result(result: &Value) -> ItemResult {
    ItemResult {
        item: field(result, "data").unwrap_or_else(|| "an unnamed item".to_owned()),
        state: state(&result["status"]),
        provider_status: text(&result["status"]),
    }
}
