//! Plans a change again from a fresh read, claims its step, and sends it, at most once.

use backon::{ConstantBuilder, Retryable};
use quarterdeck_core::action::Availability;
use quarterdeck_core::form::check;
use quarterdeck_core::ladder::Health;
use quarterdeck_core::plan::{Progress, Step, compare, overtaken};
use quarterdeck_core::resource::{Phase, Reading};
use quarterdeck_core::task::{Conflict, Fault, TaskState};
use quarterdeck_providers::{Interior, TypedSecrets, while_permitted};
use quarterdeck_store::{Writer, now};
use tokio_util::sync::CancellationToken;

use super::fresh::{Fresh, read_catalogs};
use super::inside::read_objects;
use super::outcome::{put_back, record_doubt, record_outcome};
use super::queue::LONGEST_CALL;
use super::secrets::Typed;
use super::work::{Delivery, Job};
use crate::link::Link;
use crate::{Engine, Error, Result};

/// What a fresh look says about a change that is first in line.
enum Outlook<'a> {
    Go { step: &'a Step, progress: Progress, cluster: Option<Box<Reading>>, interior: Option<Interior<'a>> },
    AlreadySo,
    Wait(String),
    Stop(Fault, Vec<Conflict>),
}

impl Outlook<'_> {
    fn conflict(message: String, conflicts: Vec<Conflict>) -> Self {
        let fault =
            Fault::new("conflict", message).with_remedy("Look at the new values, and make the change again.");
        Self::Stop(fault, conflicts)
    }
}

impl Engine {
    pub(super) async fn send(&self, job: &Job, link: &Link, stop: &CancellationToken) -> Result<()> {
        let secrets = self.secrets.lock().get(job.id()).cloned().unwrap_or_default();
        let permit = self.permit_from_now();
        let Some(outlook) = stop.run_until_cancelled(self.look_again(job, link, &secrets)).await else {
            return Ok(());
        };
        let (step, progress, cluster, interior) = match outlook {
            Ok(Outlook::Go { step, progress, cluster, interior }) => (step, progress, cluster, interior),
            Ok(Outlook::AlreadySo) => {
                let done = |job: &mut Job| {
                    job.detail.log(now(), "A read shows that it is already so. Nothing was sent.");
                    job.end(TaskState::Succeeded, None);
                };
                return self.advance(job, done).await;
            }
            Ok(Outlook::Wait(state)) => return self.note(job, format!("Waiting, because {state}.")).await,
            Ok(Outlook::Stop(fault, conflicts)) => {
                let stop = |job: &mut Job| {
                    job.detail.conflicts = conflicts;
                    job.end(TaskState::Failed, Some(fault));
                };
                return self.advance(job, stop).await;
            }
            Err(Error::Unavailable(reason)) => {
                return self.advance(job, |job| job.fail("unavailable", reason)).await;
            }
            Err(Error::Provider(fault)) => {
                return self.note(job, format!("Waiting for the provider: {}", fault.message)).await;
            }
            Err(error) => return Err(error),
        };

        if !permit() {
            return Ok(());
        }
        let claim = Delivery::Claimed { server: self.server_id.clone(), at: now() };
        match self.claim(job, link, &claim, progress).await {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            // It may have been stored, though the database's reply was lost.
            Err(error) => {
                let unsent = |job: &mut Job| put_back(job, "Waiting for the database.".to_owned());
                return self.release(job, &claim, unsent).await.and(Err(error));
            }
        }
        let region = &job.work.intent.subject.region;
        let secrets = TypedSecrets::new(secrets);
        let write = async {
            match (&interior, &cluster) {
                (Some(interior), Some(cluster)) => interior.send(cluster, step, &secrets).await,
                _ => {
                    link.connection
                        .send(region, cluster.as_ref().map(|it| it.provider_id.as_str()), step, &secrets)
                        .await
                }
            }
        };
        let outcome = while_permitted(permit, write).await;
        self.release(job, &claim, |job| record_outcome(job, outcome.clone())).await
    }

    /// Stores what became of our claim, for as long as that takes: only this server knows, and the others
    /// leave the claim alone while it lives.
    async fn release(&self, job: &Job, claim: &Delivery, record: impl Fn(&mut Job) + Sync) -> Result<()> {
        let store = || {
            self.amend(job.id(), |job| {
                if job.work.delivery == *claim {
                    record(job);
                }
            })
        };
        store
            .retry(ConstantBuilder::new().with_delay(self.timing.poll).without_max_times())
            .notify(|error, _| tracing::error!(task = job.id(), %error, "cannot store how a send went"))
            .await
    }

    /// Whether what is read and claimed from now on still holds. Once this server has seemed dead, or has taken too long, another may give the
    /// change up and send later ones, which a late write would undo. None is given up within a third of `quiet`.
    fn permit_from_now(&self) -> impl Fn() -> bool + use<> {
        let (at, presence, safe) = (now(), self.presence.clone(), self.timing.quiet / 4);
        move || now().since(at) < safe || (presence.is_unbroken_since(at) && now().since(at) < LONGEST_CALL)
    }

    /// A claim whose server went away: the write may or may not have left it.
    pub(super) async fn lose_reply(&self, job: &Job) -> Result<()> {
        let fault = Fault::new("interrupted", "The server stopped while sending it.");
        self.advance(job, |job| record_doubt(job, fault)).await
    }

    async fn look_again<'a>(&self, job: &'a Job, link: &'a Link, secrets: &Typed) -> Result<Outlook<'a>> {
        let intent = &job.work.intent;
        let action = link
            .provider
            .action(&intent.action)
            .ok_or_else(|| Error::Unavailable("The action is gone.".into()))?;
        let Fresh { mut facts, peers, interior } =
            self.read_subject(link, &job.work.subject(), Some(action)).await?;
        let next = job.work.current_step().filter(|_| job.work.step > 0);
        read_objects(interior.as_ref(), action, &intent.submission, next, &mut facts).await?;
        let forbidden = match (action.availability)(&facts) {
            Availability::Now => None,
            Availability::Later(state) => return Ok(Outlook::Wait(state)),
            Availability::Never(reason) => Some(reason),
        };

        // A rollout's step may have waited long since its cluster was found well.
        if job.detail.rollout.is_some() {
            match Health::of(&facts) {
                Health::Unwell(how) => return Err(Error::Unavailable(format!("{how} {}", job.unsent()))),
                Health::Unsettled(_) if job.work.step == 0 => {
                    return Ok(Outlook::Wait("the cluster is not at rest".to_owned()));
                }
                Health::Well | Health::Unsettled(_) => {}
            }
        }
        // After the first step the resource differs from the plan by our own doing.
        if job.work.step == 0 {
            read_catalogs(link, &intent.subject.region, action.catalogs, &mut facts).await?;
            let fresh = (action.plan)(&intent.submission, &facts);
            let conflicts = compare(action.style, &intent.draft, &fresh, &facts);
            // Someone else's change to the same field may be why it is now forbidden, and says more.
            if let Some(reason) =
                forbidden.clone().filter(|_| conflicts.iter().all(|one| one.path.is_empty()))
            {
                return Err(Error::Unavailable(reason));
            }
            let mut whole = intent.submission.clone();
            for (path, secret) in secrets {
                whole.input.pointer_mut(path).into_iter().for_each(|place| *place = secret.clone());
            }
            let errors = check(action, &whole, &facts);
            if !conflicts.is_empty() || !errors.is_empty() || fresh.steps != intent.draft.steps {
                let mut message =
                    "Things have changed since this was confirmed, so nothing was sent.".to_owned();
                message.extend(errors.iter().map(|error| format!(" {}: {}", error.path, error.message)));
                return Ok(Outlook::conflict(message, conflicts));
            }
        } else if let conflicts @ [_, ..] = overtaken(&intent.draft, &facts).as_slice() {
            let message = "Things changed while this was under way. Its earlier steps were made, and the rest were not sent.";
            return Ok(Outlook::conflict(message.to_owned(), conflicts.to_vec()));
        }
        if let Some(reason) = forbidden {
            return Err(Error::Unavailable(reason));
        }
        let Some(step) = job.work.current_step() else {
            // Providers store a wanted value before they work on it, so the value alone proves nothing.
            return match facts.target().filter(|target| target.summary.outcome() == Phase::Failed) {
                Some(target) => Err(Error::Unavailable(format!(
                    "There is nothing to send: the provider has these values already, but reports {}.",
                    target.status()
                ))),
                None => Ok(Outlook::AlreadySo),
            };
        };
        let progress = step.evidence.begin(facts.root(), &peers);
        Ok(Outlook::Go { step, progress, cluster: facts.cluster.map(Box::new), interior })
    }

    /// The durable compare-and-set. Returns whether this server won it and may send.
    async fn claim(&self, seen: &Job, link: &Link, claim: &Delivery, progress: Progress) -> Result<bool> {
        let mut writer = self.store.write().await?;
        let Some(before) = Job::find(&mut writer, seen.id()).await? else {
            return Ok(false);
        };
        let cluster = before.detail.task.cluster.as_deref();
        let others =
            Job::all(&mut writer, cluster, &[TaskState::Queued, TaskState::Running, TaskState::Unknown])
                .await?;
        // Having lost the lease, this server may have been frozen, and its fresh read be old.
        let entitled = before.work.secret_holder.is_some()
            || writer.lease_epoch(&link.id, &self.server_id).await?.is_some();
        // What it read through a connection that has been reloaded since may be of another account.
        let entitled = entitled && self.is_current(link);
        let is_due = [TaskState::Queued, TaskState::Running].contains(&before.state())
            && !before.has_moved_since(seen);
        if !is_due || !entitled || others.iter().any(|other| before.waits_for(other)) {
            return Ok(false);
        }

        let mut job = before.clone();
        let bar = self.bar(&mut writer, &job).await?;
        if bar.is_none() && !self.rollout_lets(&mut writer, &job).await? {
            return Ok(false);
        }
        let won = bar.is_none();
        match bar {
            Some(bar) => job.heed(bar),
            None => {
                (job.work.delivery, job.work.progress) = (claim.clone(), progress);
                (job.detail.task.state, job.detail.task.note) = (TaskState::Running, None);
                if let Some(stage) = job.stage() {
                    (stage.state, stage.started_at) = (TaskState::Running, Some(now()));
                }
                supersede(&mut writer, &job, others).await?;
            }
        }
        if job != before {
            job.save_after(&before, &mut writer).await?;
            writer.commit().await?;
        }
        Ok(won)
    }
}

/// Keeps earlier changes with an unknown outcome from taking this one's result for their own.
async fn supersede(writer: &mut Writer, job: &Job, others: Vec<Job>) -> Result<()> {
    let watched = |job: &Job| job.work.current_step().map(|step| step.evidence.watched.clone());
    for mut other in others {
        let alike = other.id() != job.id()
            && other.detail.task.cluster == job.detail.task.cluster
            && watched(&other) == watched(job);
        if alike
            && other.state() != TaskState::Queued
            && !other.work.superseded
            && other.work.progress.created_id.is_none()
        {
            other.work.superseded = true;
            other.save(writer).await?;
        }
    }
    Ok(())
}
