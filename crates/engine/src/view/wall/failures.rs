//! Which of the last day's failed tasks still stand.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use quarterdeck_core::resource::Phase;
use quarterdeck_core::task::{Origin, Task, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Reader, Record, TaskFilter, TaskRecord};

use crate::Result;
use crate::view::resources::Context;

/// How long a failed task stays pinned, if nothing makes it good.
pub(super) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// What befalls a resource this close to a task on it is that task's doing.
const TOGETHER: Duration = Duration::from_secs(5 * 60);
/// How many later creations are looked through for another try.
const LATER: u32 = 200;

pub(super) struct Failure {
    pub record: TaskRecord,
    /// The id of its target, or of the fleet that it made.
    subject: String,
}

impl Failure {
    /// Whether it is why this resource has been failed since then.
    pub fn explains(&self, id: &str, since: Time) -> bool {
        let task = &self.record.detail.task;
        // Another's work may be seen only after the failure that it caused.
        let is_in_time =
            around(task).contains(&since) && (task.origin != Origin::Console || since >= task.started_at);
        is_in_time && (id == self.subject || task.cluster.as_deref() == Some(id))
    }
}

/// `clusters` are all that there are.
pub(super) async fn read(
    reader: &mut Reader,
    clusters: &[Record],
    context: &Context,
    now: Time,
) -> Result<Vec<Failure>> {
    let mut failures = vec![];
    for record in reader.unmended_tasks(now - DAY).await? {
        let task = &record.detail.task;
        let is_there =
            |id| context.sightings.get(id).is_some_and(|by| by.contains_key(&record.connection_id));
        let is_made = |it: &Record| it.summary.name == task.cluster_name && born(it) >= task.started_at;
        let is_over = task.kind == "cluster.kubeconfig"
            || (task.cluster.is_none() && clusters.iter().any(|it| is_made(it) && is_there(&it.id)))
            || was_tried_again(reader, task).await?;
        if !is_over {
            let subject = fleet_made_by(reader, task).await?.unwrap_or_else(|| task.target.clone());
            failures.push(Failure { record, subject });
        }
    }

    let mut subjects = HashMap::new();
    for some in failures.chunks(1000) {
        let ids: Vec<&str> = some.iter().map(|failure| failure.subject.as_str()).collect();
        subjects.extend(reader.resources(&ids).await?);
    }
    failures.retain(|Failure { record, subject }| {
        let Some(subject) = subjects.get(subject) else { return true };
        // An observed update is only a resource seen failing, with no work that we know of.
        let task = &record.detail.task;
        let is_only_state = task.origin == Origin::Observed && task.kind.ends_with(".update");
        subject.deleted_at.is_none() && (!is_only_state || subject.summary.outcome() == Phase::Failed)
    });
    Ok(failures)
}

fn around(task: &Task) -> RangeInclusive<Time> {
    task.started_at - TOGETHER..=task.ended_at.unwrap_or(task.started_at) + TOGETHER
}

fn born(record: &Record) -> Time {
    record.summary.created_at.unwrap_or(record.phase_since)
}

/// The store has done this for all but creations, which only their titles tell apart.
async fn was_tried_again(reader: &mut Reader, task: &Task) -> Result<bool> {
    if !task.kind.ends_with(".create") {
        return Ok(false);
    }
    let filter = TaskFilter {
        target: Some(task.target.clone()),
        kinds: vec![task.kind.clone()],
        states: vec![TaskState::Succeeded, TaskState::Failed],
        from: Some(task.started_at + Duration::from_millis(1)),
        ..TaskFilter::default()
    };
    let later = reader.some_tasks(&filter, true, LATER).await?;
    Ok(later.iter().any(|other| other.task.parent.is_none() && other.task.title == task.title))
}

/// A provider that takes a new fleet and then fails leaves that behind, until someone deletes it.
async fn fleet_made_by(reader: &mut Reader, task: &Task) -> Result<Option<String>> {
    let was_taken = task.error.as_ref().is_some_and(|fault| fault.code == "provider_failed");
    if task.kind != "fleet.create" || !was_taken {
        return Ok(None);
    }
    let fleets = reader.fleets_ever(&task.target).await?.into_iter();
    let wrecks = fleets.filter(|fleet| fleet.summary.phase == Phase::Failed || fleet.deleted_at.is_some());
    let nearest = wrecks.min_by_key(|fleet| born(fleet).millis().abs_diff(task.started_at.millis()));
    Ok(nearest.filter(|fleet| around(task).contains(&born(fleet))).map(|fleet| fleet.id))
}
