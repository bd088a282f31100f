//! Moves rollouts on. One server does it, but any may: every move is a compare-and-set.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use quarterdeck_core::api::{Rollout, RolloutState, Turn};
use quarterdeck_core::ladder::{Health, laggards};
use quarterdeck_core::task::Fault;
use quarterdeck_core::version::Version;
use quarterdeck_store::now;
use tokio_util::task::AbortOnDropHandle;

use super::draft::LIFETIME;
use super::step::{Outlook, reason};
use super::{Member, Run, is_started};
use crate::change::{Remarks, UNCONFIRMED};
use crate::supervisor::ROLLOUTS;
use crate::{Caller, Engine, Error, Result};

const DIFFERS: &str = "Its upgrade is no longer the one that was reviewed, so nothing was sent.";

impl Engine {
    /// Never returns. Each rollout has a task of its own, so that a slow provider holds up no other.
    pub(crate) async fn keep_rolling(self: &Arc<Self>) {
        let mut turns: HashMap<String, AbortOnDropHandle<()>> = HashMap::new();
        loop {
            turns.retain(|_, turn| !turn.is_finished());
            match self.rollouts_to_move().await {
                Ok(ids) => ids.into_iter().for_each(|id| {
                    let spawn =
                        |id: &String| AbortOnDropHandle::new(tokio::spawn(self.clone().roll(id.clone())));
                    turns.entry(id).or_insert_with_key(spawn);
                }),
                Err(error) => tracing::error!(%error, "cannot read the rollouts"),
            }
            let _ = tokio::time::timeout(self.timing.poll, self.rollouts_changed.notified()).await;
        }
    }

    async fn rollouts_to_move(&self) -> Result<Vec<String>> {
        let mut open = self.store.read().await?.open_rollouts(RolloutState::ALL, None).await?;
        let is_under_review =
            |it: &Rollout| it.state == RolloutState::Reviewing && now().since(it.started_at) < LIFETIME;
        open.retain(|it| is_started(it) || is_under_review(it));
        if open.is_empty() || !self.leads(ROLLOUTS).await? {
            return Ok(vec![]);
        }
        Ok(open.into_iter().map(|it| it.id).collect())
    }

    async fn roll(self: Arc<Self>, id: String) {
        if let Err(error) = self.take_rollout_turn(&id).await {
            tracing::error!(rollout = id, %error, "cannot move a rollout on");
        }
    }

    async fn take_rollout_turn(&self, id: &str) -> Result<()> {
        let mut run = Run::find(&mut self.store.read().await?, id, None).await?;
        while run.head.state == RolloutState::Reviewing {
            self.review_some(&run).await?;
            run = Run::find(&mut self.store.read().await?, id, None).await?;
        }
        // One that waits for a person has nothing to settle.
        let is_idle =
            run.head.state != RolloutState::Running && run.count(&[Turn::Upgrading, Turn::Checking]) == 0;
        if is_idle {
            return Ok(());
        }
        let run = self.amend_run(id, |_| {}).await?;
        let checking = run.course.members.iter().filter(|member| member.shown.state == Turn::Checking);
        for checked in join_all(checking.map(|member| self.check(id, member)).collect::<Vec<_>>()).await {
            checked?;
        }
        let run = Run::find(&mut self.store.read().await?, id, None).await?;
        for member in run.due() {
            self.launch(&run, member).await?;
        }
        Ok(())
    }

    /// Changes the rollout as it is now, and settles it, in one transaction.
    async fn amend_run(&self, id: &str, change: impl FnOnce(&mut Run)) -> Result<Run> {
        let mut writer = self.store.write().await?;
        let before = Run::find(&mut writer, id, None).await?;
        let mut run = before.clone();
        change(&mut run);
        self.settle(&mut writer, &mut run).await?;
        if run != before {
            run.save(&mut writer).await?;
            writer.commit().await?;
        }
        if run.head.state != before.head.state {
            tracing::info!(rollout = id, state = %run.head.state, "rollout changed state");
        }
        Ok(run)
    }

    /// `change` is made only if the member is still as `seen`. It gives a reason to stop, if there is one.
    async fn amend_member(
        &self,
        id: &str,
        seen: &Member,
        change: impl FnOnce(&mut Member) -> Option<String>,
    ) -> Result<()> {
        let amend = |run: &mut Run| {
            if let Some(why) = run.member(&seen.shown.id).filter(|member| *member == seen).and_then(change) {
                run.stop(why);
            }
        };
        self.amend_run(id, amend).await.map(drop)
    }

    async fn check(&self, id: &str, seen: &Member) -> Result<()> {
        let began = now();
        let read = self.read_member(&seen.shown.id).await;
        let lagging = read.as_ref().ok().and_then(laggards);
        let health = match read {
            Ok(facts) => Health::of(&facts),
            Err(error @ Error::Store(_)) => return Err(error),
            Err(Error::Provider(fault)) => Health::Unsettled(fault.message),
            Err(error) => Health::Unwell(reason(error)),
        };
        self.amend_member(id, seen, |member| match health {
            Health::Well => {
                member.checked_at = Some(began);
                match member.shown.steps.last() {
                    _ if member.made < member.rungs.len() => member.set(Turn::Waiting, None),
                    Some(step) if step.task.is_some() => member.set(Turn::Succeeded, lagging),
                    _ => member.set(Turn::UpToDate, Some("It got there by other means.".to_owned())),
                }
                None
            }
            Health::Unsettled(why) if !self.has_waited_enough(member, &why) => None,
            Health::Unsettled(why) | Health::Unwell(why) => {
                member.set(Turn::Failed, Some(format!("It is not well after its upgrade. {why}")));
                Some(format!("{} is not well after its upgrade. {why}", member.shown.name))
            }
        })
        .await
    }

    async fn launch(&self, run: &Run, seen: &Member) -> Result<()> {
        let Err(error) = self.apply_next(run, seen).await else { return Ok(()) };
        if let Error::Store(_) = error {
            return Err(error);
        }
        self.amend_member(&run.head.id, seen, |member| {
            let state = match &error {
                Error::Provider(fault) if !self.has_waited_enough(member, &fault.message) => return None,
                // These pass, and the step is then planned again.
                Error::Provider(_) | Error::Guarded(_) | Error::Forbidden(_) | Error::NotFound(_) => {
                    Turn::Waiting
                }
                _ => Turn::Failed,
            };
            let why = reason(error);
            member.set(state, Some(why.clone()));
            Some(member.hindered(&why))
        })
        .await
    }

    async fn apply_next(&self, run: &Run, seen: &Member) -> Result<()> {
        // Settling stops one whose starter has gone, so this one may yet be back.
        let actor = self.store.read().await?.actor(&run.course.actor_id, now()).await?;
        let actor = actor.ok_or_else(|| Error::Provider(Fault::new("unconfirmed", UNCONFIRMED)))?;
        let Outlook { version, next, .. } = self.outlook(&actor, &seen.shown.id, run.course.target).await?;
        let Some((rungs, intent)) = next else {
            // Nothing may be left to send only because the upgrade is no longer on offer.
            let [reviewed, running] =
                [&seen.shown.version, &version].map(|it| Version::parse(it.as_deref()?));
            if running <= reviewed {
                return Err(Error::Unavailable(DIFFERS.to_owned()));
            }
            let pass_over = |member: &mut Member| {
                member.made = member.rungs.len();
                member.set(Turn::Checking, None);
                None
            };
            return self.amend_member(&run.head.id, seen, pass_over).await;
        };
        let is_reviewed =
            seen.rungs.get(seen.made).zip(rungs.first()).is_some_and(|(shown, fresh)| shown.admits(fresh))
                && intent.marks.iter().all(|mark| seen.marks.contains(mark))
                && (seen.made > 0
                    || (&intent.draft.changes, &intent.draft.consequences)
                        == (&seen.changes, &seen.shown.consequences));
        if !is_reviewed {
            return Err(Error::Unavailable(DIFFERS.to_owned()));
        }

        let mut writer = self.store.write().await?;
        let mut run = Run::find(&mut writer, &run.head.id, None).await?;
        self.settle(&mut writer, &mut run).await?;
        if !run.due().contains(&seen) {
            return Ok(());
        }
        let head = run.head.clone();
        let remarks = Remarks { reason: head.reason, ticket: head.ticket, rollout: Some(head.id) };
        let caller = Caller { actor, address: None, request_id: None };
        let job = self.enqueue(&mut writer, &caller, intent, remarks, false).await?;
        if let Some(member) = run.member(&seen.shown.id) {
            if let Some(step) = member.shown.steps.get_mut(member.made) {
                step.task = Some(job.id().to_owned());
            }
            member.set(Turn::Upgrading, job.detail.task.note.clone());
        }
        run.save(&mut writer).await?;
        writer.commit().await?;
        self.queue_changed.notify_one();
        Ok(())
    }

    /// Notes what the member is waiting for.
    fn has_waited_enough(&self, member: &mut Member, why: &str) -> bool {
        member.shown.note = Some(format!("Waiting. {why}"));
        now().since(*member.held_since.get_or_insert(now())) > self.timing.queue_limit
    }
}

impl Run {
    /// The members whose next step may be applied now. One that is between two steps keeps its place.
    fn due(&self) -> Vec<&Member> {
        let room =
            (self.head.at_once as usize).saturating_sub(self.count(&[Turn::Upgrading, Turn::Checking]));
        let is_due =
            |member: &&Member| member.shown.state == Turn::Waiting && member.shown.wave == self.head.wave;
        let is_running = self.head.state == RolloutState::Running;
        self.course.members.iter().filter(|_| is_running).filter(is_due).take(room).collect()
    }
}
