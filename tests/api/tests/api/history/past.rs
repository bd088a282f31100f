//! Tasks put straight into the store, for what would take hours or days to happen.

use quarterdeck_core::task::{Fault, Origin, Task, TaskDetail, TaskState};
use quarterdeck_store::{TaskRecord, now, ordered_id};

use crate::prelude::*;

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A task on `cluster`, as the API shows it, that began `ago` and still runs.
pub fn running(cluster: &Value, kind: &str, ago: Duration) -> TaskDetail {
    let at = now() - ago;
    TaskDetail::new(Task {
        connection: cluster["connection"].as_str().unwrap().to_owned(),
        cluster: Some(id(cluster).to_owned()),
        cluster_name: cluster["name"].as_str().unwrap().to_owned(),
        target: id(cluster).to_owned(),
        ..Task::new(ordered_id("t", at), Origin::Observed, kind, "Something".to_owned(), at)
    })
}

pub fn succeeded(cluster: &Value, kind: &str, ago: Duration, took: Duration) -> TaskDetail {
    let mut detail = running(cluster, kind, ago);
    detail.end(detail.task.started_at + took, TaskState::Succeeded, None);
    detail
}

pub fn failed(cluster: &Value, ago: Duration, message: &str) -> TaskDetail {
    let mut detail = running(cluster, "fleet.scale", ago);
    detail.end(
        detail.task.started_at + MINUTE,
        TaskState::Failed,
        Some(Fault::new("provider_failed", message)),
    );
    detail
}

pub fn under(parent: &TaskDetail, mut child: TaskDetail) -> TaskDetail {
    (child.task.parent, child.task.origin) = (Some(parent.task.id.clone()), Origin::Provider);
    child
}

/// Returns their ids.
pub async fn store(world: &World, tasks: impl IntoIterator<Item = TaskDetail>) -> Vec<String> {
    let mut writer = world.store.write().await.unwrap();
    let (connections, mut ids) = (writer.connections().await.unwrap(), Vec::new());
    for detail in tasks {
        let connection_id =
            connections.iter().find(|it| it.name == detail.task.connection).unwrap().id.clone();
        ids.push(detail.task.id.clone());
        writer.put_task(&TaskRecord { connection_id, detail, work: None }).await.unwrap();
    }
    writer.commit().await.unwrap();
    ids
}

/// Magnum's refusal of the next resize.
pub fn refusal(status: u16, message: &str) -> quarterdeck_sandbox::Fault {
    let body = json!({"errors": [{"status": status, "title": message, "detail": message}]});
    quarterdeck_sandbox::Fault::new("resize", Effect::fail(status, body.to_string())).times(1)
}
