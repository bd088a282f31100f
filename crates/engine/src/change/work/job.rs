//! A change as the queue has it: its place in line, and the ways in which it ends.

use std::time::Duration;

use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Fault, Origin, Stage, TaskDetail, TaskState};
use quarterdeck_store::{Reader, TaskFilter, TaskRecord, Writer, now};

use super::{Delivery, Work};
use crate::Result;

/// For how long after a task ends as unknown a read may still settle it.
pub(crate) const SETTLE_WINDOW: Duration = Duration::from_secs(24 * 60 * 60);

/// A task together with its work.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub connection_id: String,
    pub detail: TaskDetail,
    pub work: Work,
}

impl Job {
    pub fn of(record: TaskRecord) -> Result<Option<Self>> {
        let work = Work::of(&record)?;
        Ok(work.map(|work| Self { connection_id: record.connection_id, detail: record.detail, work }))
    }

    /// `None` if there is no such task, or it is not a change of ours.
    pub async fn find(reader: &mut Reader, id: &str) -> Result<Option<Self>> {
        reader.task(id).await?.map_or(Ok(None), Self::of)
    }

    /// Our changes in the given states, oldest first: all of them, or those on one cluster.
    pub async fn all(
        reader: &mut Reader,
        cluster_id: Option<&str>,
        states: &[TaskState],
    ) -> Result<Vec<Self>> {
        let records = reader.task_records(&open_filter(cluster_id, states)).await?;
        let mut jobs: Vec<Self> =
            records.into_iter().filter_map(|record| Self::of(record).transpose()).collect::<Result<_>>()?;
        jobs.retain(|job| states.contains(&job.state()));
        Ok(jobs)
    }

    pub fn id(&self) -> &str {
        &self.detail.task.id
    }

    /// One that its provider has paused shows as paused, but is still followed and keeps its place in the queue.
    pub fn state(&self) -> TaskState {
        if self.detail.is_held() { TaskState::Running } else { self.detail.task.state }
    }

    /// Whether what was decided from the earlier read `seen` no longer holds. Notes and events do not count.
    pub fn has_moved_since(&self, seen: &Self) -> bool {
        self.state() != seen.state() || self.work != seen.work
    }

    /// Whether it is open, and the provider has been sent nothing of it.
    pub fn is_unsent(&self) -> bool {
        self.state().is_open() && self.work.step == 0 && self.work.delivery == Delivery::Unsent
    }

    pub fn is_between_steps(&self) -> bool {
        self.state().is_open() && self.work.step > 0 && self.work.delivery == Delivery::Unsent
    }

    /// The names of the steps that have yet to succeed.
    pub fn left_to_do(&self) -> String {
        let left: Vec<&str> =
            self.detail.stages.iter().skip(self.work.step).map(|stage| stage.name.as_str()).collect();
        format!(
            "The earlier steps were made, and stay. Left to do, each from its own page: {}.",
            left.join("; ")
        )
    }

    /// For one that has no write under way.
    pub fn withdraw(&mut self, note: String) {
        self.end(TaskState::Cancelled, None);
        self.detail.task.note = Some(note);
    }

    pub fn stage(&mut self) -> Option<&mut Stage> {
        self.detail.stages.get_mut(self.work.step)
    }

    /// What its changes queue for: its cluster, or else the item that it is about. Steering a
    /// provider's task waits for nothing, and holds nothing up. Changes inside a cluster have a queue of their own.
    fn lane(&self) -> Option<(&String, bool)> {
        let subject = &self.work.intent.subject;
        let lane =
            self.detail.task.cluster.as_ref().or((subject.kind != Kind::Connection).then_some(&subject.id));
        lane.filter(|_| subject.kind != Kind::Task).zip(Some(Kind::names_inside(&self.work.intent.action)))
    }

    /// Whether this change must wait for `other`. One that is paused has stepped out of the queue.
    pub fn waits_for(&self, other: &Self) -> bool {
        let ahead = other.state() == TaskState::Running
            || (other.state() == TaskState::Queued && other.id() < self.id());
        self.state() == TaskState::Queued
            && !self.work.jumps_queue()
            && self.lane().is_some()
            && self.lane() == other.lane()
            && ahead
    }

    pub fn end(&mut self, state: TaskState, mut error: Option<Fault>) {
        let is_partial = state == TaskState::Failed && self.work.step > 0;
        if let Some(fault) = error.as_mut().filter(|_| is_partial) {
            let rest = self.left_to_do();
            fault.remedy = Some(fault.remedy.take().map_or(rest.clone(), |own| format!("{own} {rest}")));
        }
        self.detail.end(now(), state, error);
    }

    pub fn fail(&mut self, code: &str, message: impl Into<String>) {
        self.end(TaskState::Failed, Some(Fault::new(code, message)));
    }

    pub fn pause(&mut self, reason: String) {
        self.detail.log(now(), format!("Paused. {reason}"));
        self.detail.task.state = TaskState::Paused;
        self.detail.task.note = Some(reason);
    }

    /// Puts a paused one back in line, as if it had just been confirmed.
    pub fn requeue(&mut self) {
        (self.detail.task.state, self.detail.task.note) = (TaskState::Queued, None);
        self.work.confirmed_at = now();
    }

    pub async fn save(&self, writer: &mut Writer) -> Result<()> {
        let work = Some(serde_json::to_value(&self.work)?);
        let record =
            TaskRecord { connection_id: self.connection_id.clone(), detail: self.detail.clone(), work };
        Ok(writer.put_task(&record).await?)
    }

    /// Saves it, and pauses what was queued behind it if it has just ended without a known good result.
    pub async fn save_after(&self, before: &Self, writer: &mut Writer) -> Result<()> {
        self.save(writer).await?;
        let outcome = match (before.state(), self.state()) {
            (TaskState::Queued | TaskState::Running, TaskState::Failed) => "failed",
            (TaskState::Running, TaskState::Unknown) => "could not be confirmed",
            (TaskState::Running, TaskState::Cancelled) => "was cancelled, or is no longer followed",
            _ => return Ok(()),
        };
        for mut behind in Self::all(writer, self.detail.task.cluster.as_deref(), &[TaskState::Queued]).await?
        {
            if behind.waits_for(before) {
                behind.pause(format!("The change before it, “{}”, {outcome}.", self.detail.task.title));
                behind.save(writer).await?;
            }
        }
        Ok(())
    }
}

/// Console tasks that may be in these states (see [`Job::state`]), leaving out those that ended too long ago to matter.
pub(crate) fn open_filter(cluster_id: Option<&str>, states: &[TaskState]) -> TaskFilter {
    let held = states.contains(&TaskState::Running).then_some(TaskState::Paused);
    TaskFilter {
        cluster_id: cluster_id.map(str::to_owned),
        states: states.iter().copied().chain(held).collect(),
        origins: vec![Origin::Console],
        ended_after: Some(now() - SETTLE_WINDOW),
        ..TaskFilter::default()
    }
}

/// Ends the changes that were waiting to be made to a cluster that is now gone.
pub(crate) async fn drop_unsent(writer: &mut Writer, cluster_id: &str) -> Result<()> {
    for mut job in Job::all(writer, Some(cluster_id), &[TaskState::Queued, TaskState::Paused]).await? {
        job.fail("gone", "The cluster was deleted before this was sent.");
        job.save(writer).await?;
    }
    Ok(())
}
