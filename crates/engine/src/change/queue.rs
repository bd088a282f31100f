//! Decides which changes this server should move on, and gives each one turn at a time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_providers::ahead_of_others;
use quarterdeck_store::{TaskRecord, now};
use tokio::task::{self, JoinSet};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::work::{Delivery, Job, open_filter};
use crate::link::Link;
use crate::{Engine, Result};

/// How long a shutdown waits for the reply to a write.
const GRACE: Duration = Duration::from_secs(8);
/// Longer than any one call to a provider, with its login, can take.
pub(super) const LONGEST_CALL: Duration = Duration::from_secs(5 * 60);

impl Engine {
    pub(crate) async fn run_queue(self: &Arc<Self>, stop: &CancellationToken) {
        let mut turns = JoinSet::new();
        let mut taking_turn: HashMap<task::Id, String> = HashMap::new();
        let mut waited = HashSet::new();
        while !stop.is_cancelled() {
            let began = Instant::now();
            match self.jobs_to_move().await {
                Ok(jobs) => {
                    for (job, link) in jobs {
                        if !taking_turn.values().any(|id| id == job.id()) {
                            let id = job.id().to_owned();
                            let turn = self.clone().take_turn(job, link, waited.contains(&id), stop.clone());
                            taking_turn.insert(turns.spawn(turn).id(), id);
                        }
                    }
                }
                Err(error) => tracing::error!(%error, "cannot read the queue"),
            }
            // Every turn asks for a new look at every task, so with hundreds open this loop would never rest.
            tokio::time::sleep((began.elapsed() * 3).min(self.timing.poll / 4)).await;
            let mut done = None;
            tokio::select! {
                Some(first) = turns.join_next_with_id() => done = Some(first),
                () = self.queue_changed.notified() => {}
                () = tokio::time::sleep(self.timing.poll) => {}
                () = stop.cancelled() => {}
            }
            waited.clear();
            for turn in done.into_iter().chain(std::iter::from_fn(|| turns.try_join_next_with_id())) {
                let (turn, has_waited) = turn.unwrap_or_else(|error| (error.id(), false));
                waited.extend(taking_turn.remove(&turn).filter(|_| has_waited));
            }
        }
        let _ = tokio::time::timeout(GRACE, async { while turns.join_next().await.is_some() {} }).await;
    }

    /// The jobs that are this server's to move and that wait for nothing.
    async fn jobs_to_move(&self) -> Result<Vec<(Job, Arc<Link>)>> {
        // Taken first: a secret is held from just before its task is stored.
        let held: Vec<String> = self.secrets.lock().keys().cloned().collect();
        let states = [TaskState::Queued, TaskState::Running, TaskState::Unknown];
        let records = self.store.read().await?.task_records(&open_filter(None, &states)).await?;
        let mut jobs = Vec::new();
        for record in records {
            if record.work.is_none() {
                self.close_if_abandoned(record).await?;
                continue;
            }
            match Job::of(record)? {
                Some(job) if job.has_waited_in_vain() => {
                    self.advance(&job, |job| job.withdraw("Nobody approved it within a day.".to_owned()))
                        .await?;
                }
                job => jobs.extend(job.filter(|job| job.state() != TaskState::Paused)),
            }
        }
        self.release_secrets(held).await?;

        let mut movable = Vec::new();
        for job in &jobs {
            let ahead = jobs.iter().find(|other| job.waits_for(other));
            if let Some(link) = self.review(job, ahead).await? {
                movable.push((job.clone(), link));
            }
        }
        Ok(movable)
    }

    /// Settles what needs no provider. Returns the connection if the job needs a turn on this server.
    async fn review(&self, job: &Job, ahead: Option<&Job>) -> Result<Option<Arc<Link>>> {
        let work = &job.work;
        if job.state() == TaskState::Unknown && !work.can_settle_late() {
            return Ok(None);
        }
        if job.state() == TaskState::Queued && now().since(work.confirmed_at) > self.timing.queue_limit {
            let reason = "It has waited too long to be sent without being confirmed again.".to_owned();
            return self.advance(job, |job| job.pause(reason)).await.map(|()| None);
        }
        let holder = work.secret_holder.as_ref().filter(|_| work.delivery == Delivery::Unsent);
        if let Some(holder) = holder.filter(|holder| **holder != self.server_id) {
            if !self.store.read().await?.is_alive(holder, now()).await? {
                let message = "The server that held the secret typed into the form stopped before sending it. \
                               Nothing was sent; make the change again.";
                self.advance(job, |job| job.fail("secret_lost", message)).await?;
            }
            return Ok(None);
        }
        let Some(link) = self.link(&job.connection_id) else {
            return self.orphaned(job).await.map(|()| None);
        };
        if let Some(ahead) = ahead {
            return self
                .note(job, format!("Waiting for “{}”.", ahead.detail.task.title))
                .await
                .map(|()| None);
        }
        if job.is_between_steps() && !self.rollout_lets(&mut self.store.read().await?, job).await? {
            return self
                .note(job, "The rest waits until its rollout is resumed.".to_owned())
                .await
                .map(|()| None);
        }
        let leased = self.leads(&link.id).await?;
        Ok((leased || holder.is_some()).then(|| link.clone()))
    }

    /// Its connection may only have been renamed, in which case the first login brings it back.
    async fn orphaned(&self, job: &Job) -> Result<()> {
        // Servers get a new config one after another.
        if self.store.read().await?.is_leased(&job.connection_id, now()).await? {
            return Ok(());
        }
        let message = "Its connection is no longer configured.";
        let since = job.work.confirmed_at.max(*self.linked_at.borrow());
        if job.state() == TaskState::Running && now().since(since) > self.timing.queue_limit {
            self.advance(job, |job| job.end(TaskState::Unknown, Some(Fault::new("unconfirmed", message))))
                .await
        } else if job.state().is_open() {
            self.note(job, message.to_owned()).await
        } else {
            Ok(())
        }
    }

    /// Returns whether it waited out the provider's work. The next turn may well find the end, so its read goes
    /// first. Such reads cannot crowd out the rest, since the glances between them go in the ordinary way.
    async fn take_turn(
        self: Arc<Self>,
        job: Job,
        link: Arc<Link>,
        has_waited: bool,
        stop: CancellationToken,
    ) -> bool {
        let began = Instant::now();
        let turn = match &job.work.delivery {
            Delivery::Unsent => self.send(&job, &link, &stop).await.map(|()| None),
            Delivery::Sent { .. } => {
                let follow = self.follow(&job, &link);
                let look = async { if has_waited { ahead_of_others(follow).await } else { follow.await } };
                stop.run_until_cancelled(look).await.unwrap_or(Ok(None))
            }
            Delivery::Claimed { server, at } => match self.is_in_flight(server, now().since(*at)).await {
                Ok(false) => self.lose_reply(&job).await.map(|()| None),
                other => other.map(|_| None),
            },
        };
        let sign = turn.unwrap_or_else(|error| {
            tracing::error!(task = job.id(), %error, "cannot move a task on");
            None
        });
        // Others may have been waiting for this one.
        self.queue_changed.notify_one();
        let rest = async {
            match (&sign, job.state()) {
                (Some(sign), _) => self.wait_while(sign, began, &link, &job.work.intent.subject.region).await,
                (None, TaskState::Unknown) => tokio::time::sleep(link.settings().refresh).await,
                (None, _) => tokio::time::sleep(self.timing.poll).await,
            }
        };
        stop.run_until_cancelled(rest).await;
        sign.is_some()
    }

    /// Our own claim is never in flight when a new turn begins: turns do not overlap.
    async fn is_in_flight(&self, server: &str, age: Duration) -> Result<bool> {
        Ok(server != self.server_id
            && age < LONGEST_CALL
            && self.store.read().await?.is_alive(server, now()).await?)
    }

    /// A download whose server stopped half way.
    async fn close_if_abandoned(&self, mut record: TaskRecord) -> Result<()> {
        let task = &record.detail.task;
        if task.state == TaskState::Running && now().since(task.started_at) > LONGEST_CALL {
            let fault = Fault::new("unconfirmed", "The server stopped before recording how this ended.");
            record.detail.end(now(), TaskState::Unknown, Some(fault));
            let mut writer = self.store.write().await?;
            writer.put_task(&record).await?;
            writer.commit().await?;
        }
        Ok(())
    }

    /// Forgets the secrets of tasks that will send nothing more.
    async fn release_secrets(&self, task_ids: Vec<String>) -> Result<()> {
        for id in task_ids {
            // As a writer, so that an apply that is about to commit has done so.
            let job = Job::find(&mut *self.store.write().await?, &id).await?;
            let sent =
                |job: &Job| job.work.on_last_step() && matches!(job.work.delivery, Delivery::Sent { .. });
            if job.is_none_or(|job| !job.state().is_open() || sent(&job)) {
                self.secrets.lock().remove(&id);
            }
        }
        Ok(())
    }
}
