//! Reading and steering tasks, and a cluster's events. Both feeds begin with the newest.

use serde_json::Value;

use super::{Answer, Scope, paging, require_state};
use crate::ack::document::{put, text};
use crate::ack::refusal::Refusal;
use crate::ack::task::Task;
use crate::ack::{Cloud, past};

pub fn list_all(scope: &mut Scope) -> Answer {
    // A deleted cluster still has its tasks.
    let id = scope.first;
    let total = scope.cloud.clusters.get(id).ok_or_else(|| super::no_cluster(id))?.task_count();
    let (places, mut reply) = scope.feed_page(&paging::TASKS, total)?;
    put(&mut reply, "/requestId", scope.request_id);
    let cluster = scope.cloud.clusters.get(id).ok_or_else(|| super::no_cluster(id))?;
    put(
        &mut reply,
        "/tasks",
        Value::from_iter(places.filter_map(|place| cluster.show_task(place, Task::summary))),
    );
    Ok(reply)
}

pub fn show(scope: &mut Scope) -> Answer {
    let id = scope.first;
    let found = past::cluster_prefix(id).and_then(|prefix| {
        let clusters = scope.cloud.clusters.range(prefix.clone()..);
        clusters
            .take_while(|(known, _)| known.starts_with(&prefix))
            .find_map(|(_, cluster)| cluster.task_detail(id))
    });
    found.ok_or_else(|| Refusal::new(404, "ErrorTaskNotFound", format!("task {id} not found")))
}

pub fn steer(scope: &mut Scope, from: &[&str], to: &'static str) -> Answer {
    let (detail, now) = (show(scope)?, scope.now);
    let Cloud { clusters, conductor, .. } = &mut *scope.cloud;
    let found = clusters.get_mut(text(&detail, "/cluster_id")).and_then(|cluster| {
        let index =
            cluster.tasks.iter().position(|task| task.id == scope.first && task.work.can_be_steered())?;
        Some((cluster, index))
    });
    let Some((cluster, index)) = found else {
        let message = format!("a {} task does not take {}", text(&detail, "/task_type"), scope.action);
        return Err(Refusal::new(400, "ErrorTaskNotSupported", message));
    };
    require_state("ErrorTaskState", "task", cluster.tasks[index].state, from)?;
    let wait = conductor.delay;
    conductor.change(cluster, index, now, |task| task.steer(to, wait, now));
    Ok(Value::Null)
}

pub fn events(scope: &mut Scope) -> Answer {
    // An event names its task only in its message.
    let task = scope.call.parameter("task_id").unwrap_or_default();
    let events =
        scope.cluster()?.events.iter().rev().filter(|event| text(event, "/data/message").contains(task));
    let found = Vec::from_iter(events.cloned());
    let (places, mut reply) = scope.feed_page(&paging::EVENTS, found.len())?;
    put(&mut reply, "/events", &found[places]);
    Ok(reply)
}
