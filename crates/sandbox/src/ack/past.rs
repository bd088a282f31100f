//! A cluster's oldest tasks, which are made up when they are read, so that millions take no room.

use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::document::{new_id, text};
use super::model::Cluster;
use super::task::Task;
use super::work::Work;
use crate::invent::{self, DAY, MINUTE, shifted};

/// A task's id is `T-`, this many digits of its cluster's id, and as many of its own.
const DIGITS: usize = 12;

const FAILURES: [&str; 3] = [
    "OperationDenied.NoStock: the requested instance type is sold out in this zone",
    "InvalidVSwitchId.IpNotEnough: the vSwitch has no free addresses",
    "timed out waiting for the nodes to become Ready",
];

#[derive(Default)]
pub struct Past {
    count: usize,
    /// They go back from this time, this many milliseconds apart.
    spacing: Option<(Timestamp, i64)>,
}

/// Its own digits begin with a 6, and a made-up task's with a 0.
pub fn new_task_id(rng: &mut Rng, cluster_id: &str) -> String {
    new_id(rng, &format!("{}6", prefix(cluster_id)), DIGITS - 1)
}

/// How the id of a task's cluster begins.
pub fn cluster_prefix(task_id: &str) -> Option<String> {
    Some(format!("c{}", task_id.strip_prefix("T-")?.get(..DIGITS)?))
}

fn prefix(cluster_id: &str) -> String {
    format!("T-{}", cluster_id.get(1..=DIGITS).unwrap_or_default())
}

impl Cluster {
    /// They are older than all of its other tasks.
    pub fn add_past_tasks(&mut self, count: usize, now: Timestamp) {
        let until = self.tasks.first().map_or(now, |task| task.created);
        let created: Timestamp = text(&self.fields, "/created").parse().unwrap_or(until);
        let room = until.as_millisecond() - created.as_millisecond();
        let gap = room / i64::try_from(count).unwrap_or(i64::MAX).saturating_add(1);
        self.past.spacing.get_or_insert((until, gap.clamp(1000, 3 * DAY)));
        self.past.count = self.past.count.saturating_add(count);
    }

    pub fn task_count(&self) -> usize {
        self.tasks.len().saturating_add(self.past.count)
    }

    /// Shows the task at this place in the feed, which begins with the newest.
    pub fn show_task(&self, place: usize, show: impl Fn(&Task) -> Value) -> Option<Value> {
        match place.checked_sub(self.tasks.len()) {
            None => self.tasks.iter().nth_back(place).map(show),
            Some(index) => self.past_task(index).as_ref().map(show),
        }
    }

    pub fn task_detail(&self, id: &str) -> Option<Value> {
        let made_up = || {
            let index = usize::from_str_radix(id.strip_prefix(&prefix(&self.id))?, 16).ok()?;
            index.checked_add(self.tasks.len())
        };
        let place = self.tasks.iter().rev().position(|task| task.id == id).or_else(made_up)?;
        self.show_task(place, |task| task.detail(&self.id)).filter(|task| task["task_id"] == id)
    }

    fn past_task(&self, index: usize) -> Option<Task> {
        let (until, gap) = self.past.spacing.filter(|_| index < self.past.count)?;
        let id = format!("{}{index:0DIGITS$x}", prefix(&self.id));
        let rng = &mut invent::rng_for(&id);
        let began = shifted(until, -gap.saturating_mul(i64::try_from(index).ok()? + 1));
        let pool = self.pools.first().map(|pool| pool.id.as_str());
        let nodes = Vec::from_iter((0..rng.usize(1..4)).map(|_| new_id(rng, "i-bp1", 17)));
        let (work, pool, items) = match rng.u8(..5) {
            0 | 1 if pool.is_some() => (Work::ScaleOut(Value::Null), pool, nodes),
            2 if pool.is_some() => (Work::ScaleIn(Value::Null), pool, nodes),
            3 if pool.is_some() => (Work::ModifyPool(Value::Null), pool, Vec::new()),
            _ => (Work::ModifyCluster(Value::Null), None, Vec::new()),
        };
        let parameters = if items.is_empty() { json!({}) } else { json!({"count": items.len()}) };
        let mut task = Task::new(work, pool, items, parameters, began);
        task.id = id;
        task.pace = Duration::from_millis(rng.i64(MINUTE / 3..3 * MINUTE).min(gap / 4).unsigned_abs());
        if matches!(task.work, Work::ScaleOut(_)) && rng.u8(..5) == 0 {
            task.fail_at(None, invent::pick(rng, FAILURES));
        }
        task.start();
        while task.is_open() {
            task.advance(task.due);
        }
        Some(task)
    }
}
