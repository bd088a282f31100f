//! All that follows for a rollout from the store alone: what its tasks came to, whether it stops, and when it ends.

use std::time::Duration;

use quarterdeck_core::access::Role;
use quarterdeck_core::api::{RolloutState, Turn};
use quarterdeck_core::task::TaskState;
use quarterdeck_store::{Reader, Writer, now};

use super::{Member, Run};
use crate::change::{Job, NOT_PERMITTED};
use crate::{Engine, Result};

/// What a step's task means for its cluster.
enum Outcome {
    UnderWay,
    Made,
    /// It has been sent, and is paused at the provider.
    Held,
    /// Nothing was sent, and the step can be planned again.
    Hindered(String),
    Failed(String),
}

impl Engine {
    pub(super) async fn settle(&self, writer: &mut Writer, run: &mut Run) -> Result<()> {
        let mut stops = Vec::new();
        for member in &mut run.course.members {
            let Some(id) = member.task() else { continue };
            let job = Job::find(writer, id).await?;
            match Outcome::of(job.as_ref()) {
                Outcome::UnderWay => member.shown.note = job.and_then(|job| job.detail.task.note),
                Outcome::Held => {
                    stops.push(format!("The upgrade of {} is paused at its provider.", member.shown.name));
                    member.shown.note = job.and_then(|job| job.detail.task.note);
                }
                Outcome::Made => {
                    member.made += 1;
                    member.set(Turn::Checking, None);
                }
                Outcome::Hindered(why) => {
                    stops.push(member.hindered(&why));
                    member.take_back(writer, job).await?;
                }
                Outcome::Failed(why) => {
                    stops.push(format!("{} failed. {why}", member.shown.name));
                    member.set(Turn::Failed, Some(why));
                }
            }
        }
        if run.head.state == RolloutState::Running {
            stops.extend(self.obstacle(writer, run).await?);
        }
        stops.into_iter().for_each(|why| run.stop(why));

        if run.head.state == RolloutState::Running {
            run.turn_wave();
        } else {
            for member in &mut run.course.members {
                member.hold_back(writer, run.head.state == RolloutState::Cancelled).await?;
            }
        }
        run.end_if_over();
        Ok(())
    }

    pub(crate) async fn settle_running(&self, writer: &mut Writer) -> Result<()> {
        for head in writer.open_rollouts(&[RolloutState::Running], None).await? {
            let before = Run::find(writer, &head.id, None).await?;
            let mut run = before.clone();
            self.settle(writer, &mut run).await?;
            if run != before {
                run.save(writer).await?;
            }
        }
        Ok(())
    }

    /// Asked in the transaction that claims a write, so that none is sent after a failure that has yet to be settled.
    pub(crate) async fn rollout_lets(&self, reader: &mut Reader, job: &Job) -> Result<bool> {
        let Some(id) = &job.detail.rollout else { return Ok(true) };
        let run = Run::find(reader, id, None).await?;
        for id in run.course.members.iter().filter_map(Member::task) {
            if !matches!(
                Outcome::of(Job::find(reader, id).await?.as_ref()),
                Outcome::UnderWay | Outcome::Made
            ) {
                return Ok(false);
            }
        }
        Ok(run.head.state == RolloutState::Running)
    }

    /// What is in the way of any step that is left, however far off its turn is.
    async fn obstacle(&self, reader: &mut Reader, run: &Run) -> Result<Option<String>> {
        let left = || {
            run.course.members.iter().filter(|member| member.is_open() && member.made < member.rungs.len())
        };
        let starter = reader.standing(&run.course.actor_id, now()).await?;
        if left().next().is_some() && starter.as_ref().is_some_and(|it| self.has_lapsed_for_long(it)) {
            return Ok(Some(format!("{}, who started it, must sign in again.", run.head.actor)));
        }
        let actor = starter.map(|starter| starter.actor);
        let is_permitted = |member: &Member| {
            let link = self.link(&member.connection_id);
            actor
                .as_ref()
                .is_some_and(|actor| link.is_none_or(|link| actor.access.holds(Role::Operator, link.name())))
        };
        if !left().all(is_permitted) {
            return Ok(Some(format!(
                "{}, who started it, may no longer upgrade its clusters.",
                run.head.actor
            )));
        }
        let ids: Vec<&str> = left().map(|member| member.shown.id.as_str()).collect();
        let frozen = self.first_frozen(reader, &ids).await?;
        Ok(frozen.and_then(|(id, freeze)| {
            Some(left().find(|it| it.shown.id == id)?.hindered(&freeze.for_the_record()))
        }))
    }
}

impl Outcome {
    fn of(job: Option<&Job>) -> Self {
        let Some(job) = job else { return Self::Failed("Its task is no longer in the history.".to_owned()) };
        let task = &job.detail.task;
        let why =
            task.error.as_ref().map(|fault| fault.message.clone()).or(task.note.clone()).unwrap_or_default();
        let lost_role = task.error.as_ref().is_some_and(|fault| fault.code == NOT_PERMITTED);
        match job.state() {
            _ if job.detail.is_held() => Self::Held,
            TaskState::Succeeded => Self::Made,
            TaskState::Queued | TaskState::Running => Self::UnderWay,
            TaskState::Paused if job.detail.awaits_approval() => Self::UnderWay,
            TaskState::Paused => Self::Hindered(why),
            TaskState::Failed if lost_role && job.work.step == 0 => Self::Hindered(why),
            TaskState::Failed | TaskState::Cancelled | TaskState::Unknown => Self::Failed(why),
        }
    }
}

impl Member {
    /// For a rollout that is not running. A task of several writes waits between two of them, unless that is for good.
    pub(super) async fn hold_back(&mut self, writer: &mut Writer, for_good: bool) -> Result<()> {
        let Some(id) = self.task() else { return Ok(()) };
        match Job::find(writer, id).await? {
            Some(job) if job.is_unsent() => self.take_back(writer, Some(job)).await,
            Some(before) if for_good && before.is_between_steps() => {
                let mut job = before.clone();
                job.withdraw(format!("Its rollout was cancelled. {}", before.left_to_do()));
                self.set(Turn::Cancelled, Some(before.left_to_do()));
                job.save_after(&before, writer).await
            }
            _ => Ok(()),
        }
    }

    /// Withdraws the task of a step that was never sent.
    async fn take_back(&mut self, writer: &mut Writer, job: Option<Job>) -> Result<()> {
        if let Some(mut job) = job.filter(Job::is_unsent) {
            job.withdraw(
                "It was withdrawn before it was sent, because its rollout is not running.".to_owned(),
            );
            job.save(writer).await?;
        }
        self.shown.steps.get_mut(self.made).into_iter().for_each(|step| step.task = None);
        self.set(Turn::Waiting, None);
        Ok(())
    }
}

impl Run {
    /// After a wave comes the wait, then another look at the wave's clusters, and only then the next wave.
    fn turn_wave(&mut self) {
        let (head, members) = (&mut self.head, &mut self.course.members);
        if members.iter().find(|member| member.is_open()).is_none_or(|first| first.shown.wave <= head.wave) {
            return;
        }
        let due = *head.next_wave_at.get_or_insert(now() + Duration::from_secs(head.wait_seconds.into()));
        if now() < due {
            return;
        }
        let mut is_clear = true;
        for member in members.iter_mut().filter(|member| member.shown.wave == head.wave) {
            if [Turn::Succeeded, Turn::UpToDate].contains(&member.shown.state)
                && member.checked_at < Some(due)
            {
                member.set(Turn::Checking, None);
                is_clear = false;
            }
        }
        if is_clear {
            (head.wave, head.next_wave_at) = (head.wave + 1, None);
        }
    }

    fn end_if_over(&mut self) {
        let is_cancelled = self.head.state == RolloutState::Cancelled;
        if is_cancelled {
            let waiting = self.course.members.iter_mut().filter(|member| member.shown.state == Turn::Waiting);
            waiting.for_each(|member| member.set(Turn::Cancelled, None));
            self.head.next_wave_at = None;
        }
        if self.head.ended_at.is_some() || self.course.members.iter().any(Member::is_open) {
            return;
        }
        (self.head.ended_at, self.head.next_wave_at) = (Some(now()), None);
        if !is_cancelled {
            let failed = self.course.members.iter().filter(|it| it.shown.state == Turn::Failed);
            let names: Vec<&str> = failed.map(|member| member.shown.name.as_str()).collect();
            (self.head.state, self.head.note) = match names.as_slice() {
                [] => (RolloutState::Succeeded, None),
                names => (RolloutState::Failed, Some(format!("It failed for {}.", names.join(", ")))),
            };
        }
    }
}
