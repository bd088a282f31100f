//! A task, which goes stage by stage and batch by batch. It knows nothing of what it changes.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::document::{fine_stamp, merge, stamp, zoneless};
use super::work::Work;
use crate::invent;

/// The stage that works on the items. Only `PreCheck` is before it.
const MAIN_STAGE: usize = 1;

pub struct Task {
    pub id: String,
    pub work: Work,
    /// None if its target is the cluster.
    pub pool: Option<String>,
    pub parameters: Value,
    pub rolling: Rolling,
    pub state: &'static str,
    pub created: Timestamp,
    /// How long a stage or a batch takes, and when the present one ends.
    pub pace: Duration,
    pub due: Timestamp,
    pub error: Option<String>,
    /// The items that will fail when their turn comes.
    pub doomed: Vec<String>,
    /// What a test has laid over its documents.
    pub overrides: Value,
    updated: Timestamp,
    stages: Vec<Stage>,
    current: usize,
    /// Instance ids, with `initial`, `success` or `failed`.
    items: Vec<(String, &'static str)>,
    batches_done: usize,
    events: Vec<Value>,
    failure: Option<(usize, String)>,
}

#[derive(Clone, Copy)]
pub struct Rolling {
    pub batch: usize,
    pub most_failures: usize,
    /// It pauses itself after each of this many first batches.
    pub pauses: usize,
}

struct Stage {
    name: String,
    began: Option<Timestamp>,
    ended: Option<Timestamp>,
}

impl Task {
    /// One that does all its items at once, and succeeds whichever of them fail.
    pub fn new(
        work: Work,
        pool: Option<&str>,
        items: Vec<String>,
        parameters: Value,
        now: Timestamp,
    ) -> Self {
        let names = std::iter::once(&"PreCheck").chain(work.outline().2);
        Self {
            id: String::new(),
            stages: names.map(|name| Stage { name: (*name).to_owned(), began: None, ended: None }).collect(),
            work,
            pool: pool.map(str::to_owned),
            parameters,
            rolling: Rolling { batch: usize::MAX, most_failures: usize::MAX, pauses: 0 },
            state: "running",
            created: now,
            updated: now,
            pace: Duration::ZERO,
            due: now,
            error: None,
            doomed: Vec::new(),
            overrides: json!({}),
            current: 0,
            items: items.into_iter().map(|item| (item, "initial")).collect(),
            batches_done: 0,
            events: Vec::new(),
            failure: None,
        }
    }

    /// A name that no stage has is given to the main one.
    pub fn fail_at(&mut self, stage: Option<&str>, message: &str) {
        let index = self.stages.iter().position(|known| Some(&*known.name) == stage).unwrap_or(MAIN_STAGE);
        if let Some(name) = stage {
            self.stages[index].name = name.to_owned();
        }
        self.failure = Some((index, message.to_owned()));
    }

    /// `PreCheck` takes no time.
    pub fn start(&mut self) {
        self.begin_stage(self.created);
        self.advance(self.created);
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.state, "success" | "fail" | "failed" | "canceled")
    }

    pub fn is_moving(&self) -> bool {
        self.is_open() && self.state != "paused"
    }

    pub fn items(&self, status: &str) -> Vec<String> {
        self.items.iter().filter(|item| item.1 == status).map(|item| item.0.clone()).collect()
    }

    /// Enters `pausing`, `resuming` or `cancelling`, which lasts for `wait` at most.
    pub fn steer(&mut self, state: &'static str, wait: Duration, now: Timestamp) {
        let soon = invent::after(now, wait);
        self.due = if self.is_moving() { self.due.min(soon) } else { soon };
        // A paused task has no batch to finish.
        self.enter(if state == "cancelling" && !self.is_moving() { "canceled" } else { state }, now);
    }

    /// Ends the present batch or stage.
    pub fn advance(&mut self, now: Timestamp) {
        (self.updated, self.due) = (now, invent::after(now, self.pace));
        if self.state == "resuming" {
            return self.enter("running", now);
        }
        if let Some((_, message)) = self.failure.take_if(|(stage, _)| *stage == self.current) {
            return self.fail(message, now);
        }
        if self.current == MAIN_STAGE {
            self.run_batch(now);
            let (failed, allowed) = (self.items("failed").len(), self.rolling.most_failures);
            if failed > allowed {
                return self
                    .fail(format!("{failed} of the nodes failed, and max_failed_nodes is {allowed}"), now);
            }
        }
        let has_more = self.current == MAIN_STAGE && !self.items("initial").is_empty();
        if !has_more {
            self.stages[self.current].ended = Some(now);
            if self.current + 1 == self.stages.len() {
                return self.enter("success", now);
            }
            self.current += 1;
            self.begin_stage(now);
        }
        match self.state {
            "cancelling" => self.enter("canceled", now),
            "pausing" => self.enter("paused", now),
            _ if has_more && self.batches_done <= self.rolling.pauses => self.enter("paused", now),
            _ => {}
        }
    }

    /// As a list gives it.
    pub fn summary(&self) -> Value {
        let mut summary = json!({
            "task_id": self.id, "task_type": self.work.outline().0, "state": self.state, "created": stamp(self.created),
            "updated": fine_stamp(self.updated), "error": self.error.as_ref().map(|text| json!({"code": "400", "message": text})),
        });
        merge(&mut summary, &self.overrides);
        summary
    }

    /// As DescribeTaskInfo gives it.
    pub fn detail(&self, cluster_id: &str) -> Value {
        let target = match &self.pool {
            Some(pool) => json!({"id": pool, "type": "nodepool"}),
            None => json!({"id": cluster_id, "type": "cluster"}),
        };
        let mut detail = self.summary();
        let rest = json!({
            "cluster_id": cluster_id, "target": target, "parameters": self.parameters, "events": self.events,
            "current_stage": self.stages[self.current].name, "outputs": {},
            "stages": Value::from_iter((0..self.stages.len()).map(|index| self.stage(index))),
            "task_result": Value::from_iter(self.items.iter().map(|(id, status)| json!({"data": id, "status": status}))),
        });
        merge(&mut detail, &rest);
        merge(&mut detail, &self.overrides);
        detail
    }

    fn stage(&self, index: usize) -> Value {
        let Stage { name, began, ended } = &self.stages[index];
        let state = match index.cmp(&self.current) {
            std::cmp::Ordering::Less => "success",
            std::cmp::Ordering::Equal if self.is_moving() => "running",
            std::cmp::Ordering::Equal => self.state,
            std::cmp::Ordering::Greater => "pending",
        };
        let message = match (&self.error, self.items.len()) {
            (Some(error), _) if index == self.current => format!("{name}: {error}"),
            (_, all @ 1..) if index == MAIN_STAGE => {
                format!("{name}: {} of {all} nodes done", self.items("success").len())
            }
            _ => name.clone(),
        };
        let [start, end] = [began, ended].map(|time| time.map(zoneless).unwrap_or_default());
        json!({"state": state, "message": message, "start_time": start, "end_time": end, "outputs": {}})
    }

    fn run_batch(&mut self, now: Timestamp) {
        self.batches_done += 1;
        let waiting = self.items.iter_mut().filter(|item| item.1 == "initial").take(self.rolling.batch);
        for (id, status) in waiting {
            let (outcome, reason, message) = match self.doomed.contains(id) {
                true => ("failed", "NodeFailed", format!("node {id} did not become Ready in time")),
                false => ("success", "NodeDone", format!("node {id} is done (batch {})", self.batches_done)),
            };
            *status = outcome;
            self.events.push(event(outcome, reason, &message, now));
        }
    }

    fn begin_stage(&mut self, now: Timestamp) {
        let stage = &mut self.stages[self.current];
        stage.began = Some(now);
        self.events.push(event(
            "start",
            &format!("{}Start", stage.name),
            &format!("start to {}", stage.name),
            now,
        ));
    }

    fn fail(&mut self, message: String, now: Timestamp) {
        self.error = Some(message);
        // Both spellings occur.
        self.enter(if self.pool.is_some() { "failed" } else { "fail" }, now);
    }

    fn enter(&mut self, state: &'static str, now: Timestamp) {
        (self.state, self.updated) = (state, now);
        let message = self.error.clone().unwrap_or_else(|| format!("the task's state is now {state}"));
        self.events.push(event(state, "TaskStateChanged", &message, now));
        if !self.is_open() {
            self.stages[self.current].ended = Some(now);
        }
    }
}

fn event(action: &str, reason: &str, message: &str, at: Timestamp) -> Value {
    json!({
        "action": action, "level": if action.starts_with("fail") { "Warning" } else { "Normal" }, "reason": reason,
        "message": message, "source": "ACK", "timestamp": at.as_millisecond().to_string(),
    })
}
