//! The engine's own record of a change, stored beside its task, and the ways in which a change ends.

use std::time::Duration;

use quarterdeck_core::api::Subject;
use quarterdeck_core::form::Submission;
use quarterdeck_core::plan::{Draft, Goal, Progress, Step};
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::{Fault, Origin, Stage, TaskDetail, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Reader, TaskFilter, TaskRecord, Writer, now};
use serde::{Deserialize, Serialize};

use crate::{Engine, Result};

/// For how long after a task ends as unknown a read may still settle it.
pub(crate) const SETTLE_WINDOW: Duration = Duration::from_secs(24 * 60 * 60);

/// What a person was shown and asked for: the body of a stored plan. Secrets in it are marks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub actor_id: String,
    pub connection_id: String,
    pub action: String,
    pub subject: Subject,
    pub submission: Submission,
    pub secret_paths: Vec<String>,
    pub draft: Draft,
    /// The ids of the "managed elsewhere" marks that it warned of.
    #[serde(default)]
    pub marks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub intent: Intent,
    /// The server that has the secrets in its memory, if there are any.
    pub secret_holder: Option<String>,
    /// When a person last said that it should be sent.
    pub confirmed_at: Time,
    /// The index of the step that is being sent or followed.
    pub step: usize,
    pub delivery: Delivery,
    pub progress: Progress,
    /// Whether a later change could have caused what this one is waiting to see.
    pub superseded: bool,
    #[serde(default)]
    pub approver_id: Option<String>,
}

/// How far the current step has got. It only goes back to `Unsent` on a definite refusal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Delivery {
    Unsent,
    /// Stored before the first byte. Only the server that stored it sends.
    Claimed {
        server: String,
        at: Time,
    },
    Sent {
        /// What the deadline counts from: the send, or when the provider's task for it was last seen open.
        at: Time,
        /// When the provider was last seen working on it.
        active_at: Time,
        /// What went wrong with the reply, if we do not know that the write was accepted.
        doubt: Option<Fault>,
    },
}

impl Work {
    /// `None` for a task that is not a change of ours.
    pub fn of(record: &TaskRecord) -> Result<Option<Self>> {
        Ok(record.work.as_ref().map(Self::deserialize).transpose()?)
    }

    pub fn current_step(&self) -> Option<&Step> {
        self.intent.draft.steps.get(self.step)
    }

    pub fn on_last_step(&self) -> bool {
        self.step + 1 >= self.intent.draft.steps.len()
    }

    /// Whether a read may still settle it after it has ended as unknown.
    pub fn can_settle_late(&self) -> bool {
        !self.superseded
            && self.delivery != Delivery::Unsent
            && self.on_last_step()
            && self.current_step().is_some_and(|step| !step.evidence.is_circumstantial())
    }

    /// What the next step is read from: the subject, or its cluster once an earlier step has deleted it.
    pub(super) fn subject(&self) -> Subject {
        let (subject, mut made) =
            (self.intent.subject.clone(), self.intent.draft.steps.iter().take(self.step));
        let is_gone =
            made.any(|step| step.evidence.goal == Goal::Gone && step.evidence.watched.kind() == subject.kind);
        if is_gone && subject.kind.is_inside() { Subject { kind: Kind::Cluster, ..subject } } else { subject }
    }

    /// Deleting a cluster or a Vizier is how people get rid of one that is stuck, so it waits for nothing.
    pub fn jumps_queue(&self) -> bool {
        ["cluster.delete", "vizier.delete"].contains(&self.intent.action.as_str())
    }

    /// Whether any of it may have reached the provider. A write that was refused keeps its claim.
    pub fn may_have_acted(&self, state: TaskState) -> bool {
        self.step > 0
            || match self.delivery {
                Delivery::Unsent => false,
                Delivery::Claimed { .. } => state != TaskState::Failed,
                Delivery::Sent { .. } => true,
            }
    }

    /// Whether `resource` is, or may be, what the current step creates.
    pub fn is_making(&self, resource: &Reading) -> bool {
        let Some(watched) = self.current_step().map(|step| &step.evidence.watched) else { return false };
        let by_id = self.progress.created_id.as_ref().map(|id| *id == resource.provider_id);
        watched.kind() == resource.kind && by_id.unwrap_or_else(|| watched.fits(resource))
    }
}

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
        Ok(writer
            .put_task(&TaskRecord {
                connection_id: self.connection_id.clone(),
                detail: self.detail.clone(),
                work,
            })
            .await?)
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
pub(super) fn open_filter(cluster_id: Option<&str>, states: &[TaskState]) -> TaskFilter {
    TaskFilter {
        cluster_id: cluster_id.map(str::to_owned),
        states: states
            .iter()
            .copied()
            .chain(states.contains(&TaskState::Running).then_some(TaskState::Paused))
            .collect(),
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

impl Engine {
    /// Changes the task as it is now, in one transaction.
    pub(super) async fn amend(&self, id: &str, change: impl FnOnce(&mut Job)) -> Result<()> {
        let mut writer = self.store.write().await?;
        let Some(before) = Job::find(&mut writer, id).await? else { return Ok(()) };
        let mut job = before.clone();
        change(&mut job);
        if job == before {
            return Ok(());
        }
        job.save_after(&before, &mut writer).await?;
        writer.commit().await?;
        if job.state() != before.state() {
            let task = &job.detail.task;
            tracing::info!(task = task.id, kind = task.kind, state = %task.state, "task changed state");
        }
        Ok(())
    }

    /// The same, unless someone has moved the task on since `seen` was read.
    pub(super) async fn advance(&self, seen: &Job, change: impl FnOnce(&mut Job)) -> Result<()> {
        self.amend(seen.id(), |job| {
            if !job.has_moved_since(seen) {
                change(job);
            }
        })
        .await
    }

    /// Says what an open task is waiting for.
    pub(super) async fn note(&self, seen: &Job, note: String) -> Result<()> {
        if seen.detail.task.note.as_ref() == Some(&note) {
            return Ok(());
        }
        self.advance(seen, |job| job.detail.task.note = Some(note)).await
    }
}
