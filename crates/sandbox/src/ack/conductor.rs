//! Begins tasks, moves them on as time passes, and carries out what they did.
//! Nothing runs in the background: what is due is done whenever the cloud is used.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::json;

use super::document::{put, text};
use super::model::Cluster;
use super::past;
use super::task::Task;
use super::work::Work;

pub struct Conductor {
    pub rng: Rng,
    pub delay: Duration,
    /// While true, time moves no task.
    pub held: bool,
    /// The stage and the message with which the next task fails.
    pub next_failure: Option<(Option<String>, String)>,
    /// The ids or names of the nodes that fail in the next task.
    pub next_failed_items: Vec<String>,
    /// The clusters that may have an open task.
    busy: BTreeSet<String>,
}

impl Conductor {
    pub fn new(delay: Duration) -> Self {
        let (rng, busy) = (Rng::new(), BTreeSet::new());
        Self { rng, delay, held: false, next_failure: None, next_failed_items: Vec::new(), busy }
    }

    /// Returns the task's id. A rollout takes the delay for each batch, and another task for all of its stages.
    pub fn begin(&mut self, cluster: &mut Cluster, mut task: Task) -> String {
        let parts = if task.work.can_be_steered() { 1 } else { task.work.outline().2.len() };
        task.pace = self.delay / u32::try_from(parts).unwrap_or(1);
        self.schedule(cluster, task)
    }

    /// The same, at the task's own pace.
    pub fn schedule(&mut self, cluster: &mut Cluster, mut task: Task) -> String {
        let (id, now) = (past::new_task_id(&mut self.rng, &cluster.id), task.created);
        task.id = id.clone();
        if let Some((stage, message)) = self.next_failure.take() {
            task.fail_at(stage.as_deref(), &message);
        }
        let chosen = std::mem::take(&mut self.next_failed_items);
        let nodes = cluster.pools.iter().flat_map(|pool| &pool.nodes);
        let doomed = nodes.filter(|node| chosen.contains(&node.id) || chosen.contains(&node.name));
        task.doomed = doomed.map(|node| node.id.clone()).collect();

        let state = task.work.outline().1;
        match task.pool.as_ref().and_then(|pool| cluster.pool(pool)) {
            Some(pool) => put(&mut pool.fields, "/status/state", state),
            None => put(&mut cluster.fields, "/state", state),
        }
        self.announce(cluster, &task, now);
        self.busy.insert(cluster.id.clone());
        cluster.tasks.push(task);
        self.change(cluster, cluster.tasks.len() - 1, now, Task::start);
        id
    }

    /// Changes an open task, and sees to what follows if that ends it.
    pub fn change(
        &mut self,
        cluster: &mut Cluster,
        index: usize,
        now: Timestamp,
        change: impl FnOnce(&mut Task),
    ) {
        let mut task = cluster.tasks.remove(index);
        change(&mut task);
        if !task.is_open() {
            conclude(cluster, &task, now);
            self.announce(cluster, &task, now);
        }
        cluster.tasks.insert(index, task);
    }

    pub fn catch_up(&mut self, clusters: &mut BTreeMap<String, Cluster>, now: Timestamp) {
        if self.held {
            return;
        }
        for id in self.busy.clone() {
            let Some(cluster) = clusters.get_mut(&id) else { continue };
            self.catch_up_with(cluster, now);
        }
    }

    pub fn catch_up_with(&mut self, cluster: &mut Cluster, now: Timestamp) {
        while let Some((due, index)) = moving(cluster).min().filter(|(due, _)| *due <= now) {
            self.change(cluster, index, due, |task| task.advance(due));
        }
        if !cluster.tasks.iter().any(Task::is_open) {
            self.busy.remove(&cluster.id);
        }
    }

    /// Ends the present batch or stage of every task that is not paused.
    pub fn step(&mut self, clusters: &mut BTreeMap<String, Cluster>, now: Timestamp) {
        for cluster in clusters.values_mut() {
            for (_, index) in Vec::from_iter(moving(cluster)) {
                self.change(cluster, index, now, |task| task.advance(now));
            }
        }
    }

    fn announce(&mut self, cluster: &mut Cluster, task: &Task, now: Timestamp) {
        let (kind, subject) = (task.work.outline().0, task.pool.as_ref().unwrap_or(&cluster.id));
        let (level, reason) = match task.state {
            "running" => ("info", "Started"),
            "success" => ("info", "Succeeded"),
            "canceled" => ("warning", "Canceled"),
            _ => ("error", "Failed"),
        };
        let message = format!("Task {}: {}", task.id, task.error.as_deref().unwrap_or(reason));
        let data = json!({"level": level, "reason": reason, "message": message});
        cluster.record(
            &mut self.rng,
            &json!({"type": kind, "source": "task", "subject": subject, "data": data}),
            now,
        );
    }
}

fn moving(cluster: &Cluster) -> impl Iterator<Item = (Timestamp, usize)> {
    cluster
        .tasks
        .iter()
        .enumerate()
        .filter(|(_, task)| task.is_moving())
        .map(|(index, task)| (task.due, index))
}

fn conclude(cluster: &mut Cluster, task: &Task, now: Timestamp) {
    let (succeeded, busy_state) = (task.state == "success", task.work.outline().1);
    // A state that a test has set outlasts the task.
    let rest = |fields: &mut _, pointer, usual| {
        if text(fields, pointer) == busy_state {
            put(fields, pointer, task.work.failed_state().filter(|_| !succeeded).unwrap_or(usual));
        }
    };
    let Some(id) = &task.pool else {
        if succeeded {
            task.work.finish_cluster(cluster, now);
        }
        return rest(&mut cluster.fields, "/state", "running");
    };
    let Some(pool) = cluster.pool(id) else { return };
    rest(&mut pool.fields, "/status/state", "active");
    if !succeeded {
        pool.settle(&pool.node_ids());
        return;
    }
    let released = task.work.finish_pool(pool, &task.items("success"), &task.items("failed"), now);
    cluster.released.extend(released);
    if matches!(task.work, Work::DeletePool) {
        cluster.pools.retain(|pool| pool.id != *id);
    }
}
