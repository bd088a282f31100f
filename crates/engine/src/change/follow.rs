//! Watches for the result of a step that has been sent.

use quarterdeck_core::plan::{Goal, Sighting, Verdict};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_store::{TaskFilter, now};

use super::glance::Sign;
use super::look::Found;
use super::work::{Delivery, Job};
use crate::link::Link;
use crate::{Engine, Error, Result};

const UNCORROBORATED: &str =
    "The provider's own task cannot be read in full, so an item that failed would not show.";

impl Engine {
    /// Looks once. If the provider is still at work, returns what shows that.
    pub(super) async fn follow(&self, job: &Job, link: &Link) -> Result<Option<Sign>> {
        let (Some(step), Delivery::Sent { at, active_at, doubt }) =
            (job.work.current_step(), &job.work.delivery)
        else {
            return Ok(None);
        };
        if self.is_still_held(job).await? {
            return Ok(None);
        }
        let overdue = now().since(*at) > step.deadline;
        let mut progress = job.work.progress.clone();
        let found = match self.look(job, step, link, &mut progress).await {
            Err(Error::Provider(_)) if job.state() == TaskState::Unknown => return Ok(None),
            Err(Error::Provider(fault)) if overdue && !job.detail.is_held() => {
                return self
                    .advance(job, |job| give_up(job, &format!("it cannot be read: {}", fault.message)))
                    .await
                    .map(|()| None);
            }
            Err(Error::Provider(fault)) => {
                return self
                    .note(job, format!("Cannot read the result yet: {}", fault.message))
                    .await
                    .map(|()| None);
            }
            other => other?,
        };
        // What is in a cluster goes with it, which says nothing of a deletion that may never have arrived.
        let is_in_doubt = doubt.is_some() || job.state() == TaskState::Unknown;
        if is_in_doubt
            && step.evidence.goal == Goal::Gone
            && step.evidence.watched.kind() != Kind::Cluster
            && found.is_going()
        {
            return self.advance(job, lose_with_cluster).await.map(|()| None);
        }
        let (root, cluster_id, feed) = match &found {
            Found::Root(reading, id) => (
                Sighting::Present(reading),
                (reading.kind == Kind::Cluster).then(|| id.clone()),
                reading.tasks.as_deref(),
            ),
            Found::Nothing => (Sighting::Absent, None, None),
            Found::OnlyTask(task) => (Sighting::Absent, None, Some(std::slice::from_ref(&**task))),
            Found::Deleted => (Sighting::Deleted, None, None),
        };
        let watched = step.evidence.locate(&progress, root);
        let verdict = step.evidence.judge(&mut progress, watched, feed);
        let own = step.evidence.own_task(&progress, feed);
        // A task that is only steered is not this change's own work.
        let started = own.filter(|_| progress.task_id.is_some());
        let task_is_missing = progress.task_id.is_some() && started.is_none();
        // A rollout takes as long as it takes, and may be paused for days.
        let under_way = started.is_some_and(|task| task.state.is_open());
        let failed_items = started.map_or(0, |task| task.failed_items().count());
        let (status, shown) = match watched {
            _ if step.evidence.watched.kind() == Kind::Task => {
                (own.and_then(|task| task.provider_status.clone()), false)
            }
            Sighting::Present(reading) => {
                (reading.summary.provider_status.clone(), step.evidence.is_shown_by(&progress, reading))
            }
            _ => (None, false),
        };
        // Once we have given up on it, a failure is this change's only if the change is seen to have been taken.
        let shown = shown || started.is_some();
        if job.state() == TaskState::Unknown && verdict != Verdict::Succeeded && !shown {
            return Ok(None);
        }
        if let Some(cluster_id) = &cluster_id {
            let caused = step.evidence.caused(&progress, feed);
            self.adopt_tasks(job.id(), cluster_id, &caused, progress.task_id.is_none()).await?;
        }
        // A request that may never have arrived gets less time to show than one that was accepted.
        let quiet = if doubt.is_some() { self.timing.quiet / 3 } else { self.timing.quiet };
        let silence = now().since(*active_at);
        let silence_tells = doubt.is_some() || !step.evidence.silent;
        let is_at_work = job.state() == TaskState::Running && verdict == Verdict::Working;
        let sign = match root {
            Sighting::Present(root) if is_at_work && !step.evidence.watched.kind().is_inside() => {
                Sign::of(root, started)
            }
            _ => None,
        };

        self.advance(job, |job| {
            job.work.progress = progress;
            job.detail.task.cluster = job.detail.task.cluster.take().or(cluster_id);
            if let Some(status) =
                status.filter(|status| job.detail.task.provider_status.as_ref() != Some(status))
            {
                job.detail.log(now(), format!("The provider reports {status}."));
                job.detail.task.provider_status = Some(status);
            }
            job.detail.task.failed_items = u32::try_from(failed_items).unwrap_or(u32::MAX);
            let was_held = hold(job, verdict == Verdict::Paused);
            match verdict {
                Verdict::Succeeded => finish_step(job),
                Verdict::Uncorroborated if silence > quiet => {
                    job.detail.log(now(), UNCORROBORATED);
                    finish_step(job);
                }
                Verdict::Cancelled => {
                    job.end(TaskState::Cancelled, None);
                    job.detail.task.note = Some(
                        "It was cancelled at the provider. What had been done by then stays.".to_owned(),
                    );
                }
                Verdict::Failed(reason) => job.fail("provider_failed", reason),
                Verdict::StillFailed(reason) if silence > 2 * self.timing.quiet => {
                    job.fail("provider_failed", reason)
                }
                _ if job.state() == TaskState::Unknown => {}
                Verdict::Paused => {}
                _ if under_way || was_held => note_task_open(job, was_held || now().since(*at) > quiet / 4),
                _ if overdue => give_up(job, "it has not finished in the time allowed"),
                Verdict::NoSign if silence_tells && silence > quiet && task_is_missing => {
                    give_up(job, "the provider does not find the task that it named")
                }
                Verdict::NoSign if silence_tells && silence > quiet => {
                    give_up(job, "the provider does not show the wanted result")
                }
                Verdict::NoSign | Verdict::Uncorroborated => {}
                Verdict::StillFailed(_) => {
                    job.detail.task.note = Some(
                        "The provider has the new values, and still reports the old failure.".to_owned(),
                    );
                }
                Verdict::Working => note_activity(job, silence > quiet / 4),
            }
        })
        .await?;
        Ok(sign)
    }

    /// The sync keeps a paused task up to date, so the provider is not asked again until that has moved.
    async fn is_still_held(&self, job: &Job) -> Result<bool> {
        if !job.detail.is_held() {
            return Ok(false);
        }
        let filter = TaskFilter {
            parent_id: Some(job.id().to_owned()),
            states: vec![TaskState::Paused],
            ..TaskFilter::default()
        };
        Ok(!self.store.read().await?.task_records(&filter).await?.is_empty())
    }
}

/// The time is stored only now and then, since each write makes every open page read the task again.
fn note_activity(job: &mut Job, store_time: bool) {
    job.detail.task.note = None;
    if let (Delivery::Sent { active_at, .. }, true) = (&mut job.work.delivery, store_time) {
        *active_at = now();
    }
}

fn note_task_open(job: &mut Job, store_time: bool) {
    note_activity(job, store_time);
    if let (Delivery::Sent { at, .. }, true) = (&mut job.work.delivery, store_time) {
        *at = now();
    }
}

/// Shows the change as paused for as long as the provider's task is. Returns whether that has just ended.
fn hold(job: &mut Job, paused: bool) -> bool {
    if job.state() != TaskState::Running || paused == job.detail.is_held() {
        return false;
    }
    let state = if paused { TaskState::Paused } else { TaskState::Running };
    job.detail.log(
        now(),
        format!("The provider's task is {}.", if paused { "paused" } else { "no longer paused" }),
    );
    job.detail.task.note = paused.then(|| "It is paused at the provider.".to_owned());
    job.detail.task.state = state;
    job.stage().into_iter().for_each(|stage| stage.state = state);
    !paused
}

fn finish_step(job: &mut Job) {
    job.detail.log(now(), "A read shows the wanted result.");
    if job.work.on_last_step() {
        return job.end(TaskState::Succeeded, None);
    }
    if let Some(stage) = job.stage() {
        (stage.state, stage.ended_at) = (TaskState::Succeeded, Some(now()));
    }
    job.work.step += 1;
    job.work.delivery = Delivery::Unsent;
}

fn lose_with_cluster(job: &mut Job) {
    job.work.superseded = true;
    if job.state() != TaskState::Unknown {
        give_up(job, "its cluster was deleted meanwhile");
    }
}

fn give_up(job: &mut Job, why: &str) {
    let fault = match &job.work.delivery {
        Delivery::Sent { doubt: Some(doubt), .. } => Fault {
            message: format!("Sent without a clear reply, and cannot be confirmed: {why}. {}", doubt.message),
            ..doubt.clone()
        },
        _ => Fault { message: format!("Accepted, but cannot be confirmed: {why}."), ..Fault::default() },
    };
    let caveat = job.work.current_step().and_then(|step| step.evidence.caveat.clone());
    let later = if job.work.can_settle_late() {
        " If the result shows within a day, this task will say so."
    } else {
        ""
    };
    let remedy = caveat.unwrap_or_else(|| format!("Look at the resource before trying again.{later}"));
    job.end(TaskState::Unknown, Some(Fault { code: "unconfirmed".to_owned(), ..fault }.with_remedy(remedy)));
}
