//! A task beside others: those of its kind, and those that failed like it.

use std::collections::HashSet;
use std::time::Duration;

use quarterdeck_core::api::{Note, TaskContext};
use quarterdeck_core::task::{Symptom, Task, TaskDetail, TaskState, limit};
use quarterdeck_store::{Record, TaskFilter, TaskRecord};

use super::Viewpoint;
use crate::Result;

/// The usual duration is the median of this many tasks at most, and at least.
const SAMPLE: u32 = 100;
const LEAST_SAMPLE: usize = 3;
/// How far to each side failures are compared: in time, and in number.
const AROUND: Duration = Duration::from_secs(12 * 60 * 60);
const COMPARED: u32 = 500;
const SIMILAR_ROWS: usize = 10;

impl Viewpoint<'_> {
    pub async fn task_context(&self, id: &str) -> Result<TaskContext> {
        let record = self.task_record(id).await?;
        let durations = self.durations_like(&record).await?;
        let usual = durations.get(durations.len() / 2).filter(|_| durations.len() >= LEAST_SAMPLE);
        let detail = record.detail.served(self.now);
        let mut similar = self.failures_like(&detail.task).await?;
        let clusters = similar.iter().filter_map(|task| task.cluster.as_ref()).collect::<HashSet<_>>().len();
        let (similar_total, similar_clusters) = (similar.len() as u32, clusters as u32);
        similar.truncate(SIMILAR_ROWS);
        let notes = self.notes_around(&detail.task).await?;
        Ok(TaskContext {
            seconds: detail.ran_for(self.now).map(|span| span.as_secs()),
            usual_seconds: usual.map(Duration::as_secs),
            usual_of: durations.len() as u32,
            limit_seconds: limit(&detail.task.kind).as_secs(),
            similar,
            similar_total,
            similar_clusters,
            cluster_deleted_at: self.cluster_of(&detail.task).await?.and_then(|cluster| cluster.deleted_at),
            connection_removed: self.engine.link(&record.connection_id).is_none(),
            notes,
        })
    }

    /// The change that caused it. A row of routine steps is no cause.
    pub(super) async fn cause_of(&self, task: &Task) -> Result<Option<TaskDetail>> {
        let Some(id) = &task.parent else { return Ok(None) };
        let parent = self.engine.store.read().await?.task(id).await?;
        Ok(parent.map(|record| record.detail).filter(|parent| parent.task.folded == 0))
    }

    /// A change and the provider's tasks under it are one matter, whichever of them a ticket led to.
    async fn notes_around(&self, task: &Task) -> Result<Vec<Note>> {
        let head = self.cause_of(task).await?.map_or(task.id.clone(), |cause| cause.task.id);
        Ok(self.engine.store.read().await?.notes_under(&head).await?)
    }

    pub(super) async fn cluster_of(&self, task: &Task) -> Result<Option<Record>> {
        Ok(self.engine.store.read().await?.resource(task.cluster.as_deref().unwrap_or_default()).await?)
    }

    /// Shortest first. An observed task is timed by our reads, so it is not compared with a provider's.
    async fn durations_like(&self, record: &TaskRecord) -> Result<Vec<Duration>> {
        let task = &record.detail.task;
        let is_visible = self.visible.as_ref().is_none_or(|ids| ids.contains(&record.connection_id));
        let filter = TaskFilter {
            connection_ids: Some(vec![record.connection_id.clone()]),
            // Of another's connection, only the cluster that is shared is in sight.
            cluster_id: task.cluster.clone().filter(|_| !is_visible),
            kinds: vec![task.kind.clone()],
            origins: vec![task.origin],
            states: vec![TaskState::Succeeded],
            ..TaskFilter::default()
        };
        let latest = self.engine.store.read().await?.some_tasks(&filter, false, SAMPLE).await?;
        let others = latest.iter().filter(|other| other.task.id != task.id);
        let mut durations: Vec<Duration> = others.filter_map(|other| other.ran_for(self.now)).collect();
        durations.sort();
        Ok(durations)
    }

    /// Nearest first. A change and the provider's tasks under it are one failure.
    async fn failures_like(&self, task: &Task) -> Result<Vec<Task>> {
        let Some(symptom) = Symptom::of(task).filter(|_| task.state == TaskState::Failed) else {
            return Ok(vec![]);
        };
        let at = task.started_at;
        let mut failures = Vec::new();
        for (from, to, oldest_first) in [(at - AROUND, at, false), (at, at + AROUND, true)] {
            let filter = TaskFilter {
                states: vec![TaskState::Failed],
                from: Some(from),
                to: Some(to),
                ..TaskFilter::default()
            };
            let mut reader = self.engine.store.read().await?;
            failures.extend(reader.some_tasks(&self.confine(filter), oldest_first, COMPARED).await?);
        }
        let mut alike: Vec<Task> = failures.into_iter().map(|other| other.served(self.now).task).collect();
        alike.retain(|other| Symptom::of(other).is_some_and(|theirs| symptom.is_like(&theirs)));
        let family = |task: &Task| task.parent.as_ref().unwrap_or(&task.id).clone();
        alike.sort_by_key(|other| other.parent.is_some());
        let mut families = HashSet::from([family(task)]);
        alike.retain(|other| families.insert(family(other)));
        alike.sort_by_key(|other| other.started_at.millis().abs_diff(at.millis()));
        Ok(alike)
    }
}
