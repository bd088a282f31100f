//! Searching and listing tasks, each on SQLite and on PostgreSQL.
#![cfg(test)]

mod lists;
#[path = "../../../core/tests/properties/noise.rs"]
mod noise;
mod old;
mod properties;
mod random;
mod terms;

use quarterdeck_core::resource::{Kind, Summary};
use quarterdeck_core::task::{Origin, Task, TaskDetail};
use quarterdeck_core::time::Time;
use quarterdeck_store::testing::{Backend, fresh};
use quarterdeck_store::*;
use serde_json::json;

const DAY: i64 = 24 * 60 * 60 * 1000;

struct History {
    store: Store,
    _dir: tempfile::TempDir,
}

impl History {
    async fn on(backend: Backend) -> Option<Self> {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(&fresh(backend, dir.path()).await?).await.unwrap();
        Some(Self { store, _dir: dir })
    }

    async fn put(&self, records: &[TaskRecord]) {
        let mut writer = self.store.write().await.unwrap();
        writer.put_tasks(records).await.unwrap();
        writer.commit().await.unwrap();
    }

    async fn see(&self, connection: &str, record: &Record) {
        let mut writer = self.store.write().await.unwrap();
        writer.put_resource(record).await.unwrap();
        writer.put_sighting(&record.cluster_id, connection, &Sighting::default()).await.unwrap();
        writer.commit().await.unwrap();
    }

    /// Follows `next` to the end.
    async fn all(&self, filter: &TaskFilter, limit: u32) -> Vec<Task> {
        let (mut reader, mut tasks, mut cursor) = (self.store.read().await.unwrap(), vec![], None);
        loop {
            let page = reader.task_batch(filter, &Paging { limit, cursor }).await.unwrap();
            tasks.extend(page.items);
            cursor = page.next;
            if cursor.is_none() {
                return tasks;
            }
        }
    }

    async fn titles(&self, filter: &TaskFilter) -> Vec<String> {
        self.all(filter, 50).await.into_iter().map(|task| task.title).collect()
    }
}

fn words(words: &str) -> TaskFilter {
    TaskFilter { words: words.to_owned(), ..TaskFilter::default() }
}

/// Through the connection `north`, at `millis`.
fn task(millis: i64, title: &str, change: impl FnOnce(&mut TaskDetail)) -> TaskRecord {
    let at = Time::from_millis(millis);
    let task = Task::new(ordered_id("t", at), Origin::Observed, "fleet.scale", title.to_owned(), at);
    let mut detail = TaskDetail::new(task);
    change(&mut detail);
    TaskRecord { connection_id: "north".into(), detail, work: None }
}

fn on(target: &Record) -> impl FnOnce(&mut TaskDetail) {
    |detail| (detail.task.cluster, detail.task.target) = (Some(target.cluster_id.clone()), target.id.clone())
}

fn resource(kind: Kind, name: &str, parent: Option<&Record>) -> Record {
    let id = new_id("r");
    let record = json!({
        "id": id, "kind": kind, "identity": id, "provider_id": new_id("their"),
        "cluster_id": parent.map_or(&id, |parent| &parent.cluster_id), "parent_id": parent.map(|parent| &parent.id),
        "provider": "any", "account": "account", "region": "region",
        "summary": Summary { name: name.into(), ..Summary::default() },
        "phase_since": now(), "as_of": now(), "read_due": now(), "read_urgent": false,
    });
    serde_json::from_value(record).unwrap()
}
