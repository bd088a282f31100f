//! Reading rollouts, and pausing, resuming and cancelling them.

use std::collections::BTreeMap;

use quarterdeck_core::access::{Access, Actor, Role};
use quarterdeck_core::api::{Page, Rollout, RolloutDetail, RolloutState};
use quarterdeck_store::{Entry, Paging, Writer, now};

use super::draft::DEED;
use super::{Member, Run, is_started};
use crate::{Caller, Engine, Error, Result};

impl Engine {
    pub async fn rollouts(&self, access: &Access, paging: &Paging) -> Result<Page<Rollout>> {
        let scope = self.scope(access).await?;
        Ok(self.store.read().await?.rollouts(scope.as_deref(), paging).await?)
    }

    /// It takes sight of all of its connections. A draft is its author's alone.
    pub async fn rollout(&self, actor: &Actor, id: &str) -> Result<RolloutDetail> {
        let run = self.visible_run(&actor.access, id).await?;
        if !is_started(&run.head) && run.course.actor_id != actor.id {
            return Err(Error::NotFound("rollout"));
        }
        let unavailable = match self.visible_run(&actor.access.where_held(Role::Operator), id).await {
            Err(Error::NotFound(_)) => {
                Some("It takes the operator role on all of its connections.".to_owned())
            }
            other => other.map(|_| None)?,
        };
        let clusters = run.course.members.into_iter().map(|member| member.shown).collect();
        let scope = self.scope(&actor.access).await?;
        let is_seen = |member: &Member| scope.as_ref().is_none_or(|ids| ids.contains(&member.connection_id));
        let left_out = run.course.left_out.into_iter().filter(is_seen).map(|member| member.shown).collect();
        Ok(RolloutDetail { rollout: run.head, unavailable, clusters, left_out })
    }

    /// Writes that have been sent go on. Unsent steps are withdrawn, and planned again when it is resumed.
    pub async fn pause_rollout(&self, caller: &Caller, id: &str) -> Result<RolloutDetail> {
        let from = [RolloutState::Running];
        self.steer(caller, id, &from, RolloutState::Paused, ("rollout.pause", "Paused")).await
    }

    /// A cluster that has failed is left as it is.
    pub async fn resume_rollout(&self, caller: &Caller, id: &str) -> Result<RolloutDetail> {
        let from = [RolloutState::Paused, RolloutState::Stopped];
        self.steer(caller, id, &from, RolloutState::Running, ("rollout.resume", "Resumed")).await
    }

    pub async fn cancel_rollout(&self, caller: &Caller, id: &str) -> Result<RolloutDetail> {
        let from = [RolloutState::Running, RolloutState::Paused, RolloutState::Stopped];
        self.steer(caller, id, &from, RolloutState::Cancelled, ("rollout.cancel", "Cancelled")).await
    }

    async fn visible_run(&self, access: &Access, id: &str) -> Result<Run> {
        let scope = self.scope(access).await?;
        Run::find(&mut self.store.read().await?, id, scope.as_deref()).await
    }

    async fn steer(
        &self,
        caller: &Caller,
        id: &str,
        from: &[RolloutState],
        to: RolloutState,
        (action, deed): (&str, &str),
    ) -> Result<RolloutDetail> {
        caller.require(Role::Operator, DEED)?;
        if let Some(why) = self.rollout(&caller.actor, id).await?.unavailable {
            return Err(Error::Forbidden(why));
        }
        let mut writer = self.store.write().await?;
        let mut run = Run::find(&mut writer, id, None).await?;
        if !from.contains(&run.head.state) {
            return Err(Error::Unavailable(format!("The rollout is {}.", run.head.state)));
        }
        let is_resumed = to == RolloutState::Running;
        (run.head.state, run.head.note) =
            (to, (!is_resumed).then(|| format!("{deed} by {}.", caller.actor.name)));
        // So that the last wave is read again before the next begins.
        run.head.next_wave_at = run.head.next_wave_at.map(|at| at.max(now()));
        run.course.members.iter_mut().for_each(|member| member.held_since = None);
        self.settle(&mut writer, &mut run).await?;
        // A failure that nobody has been shown yet is not passed over.
        if is_resumed && run.head.state == RolloutState::Stopped {
            return Err(Error::Unavailable(run.head.note.unwrap_or_default()));
        }
        run.save(&mut writer).await?;
        run.audit(&mut writer, caller, action, deed).await?;
        writer.commit().await?;
        self.rollouts_changed.notify_one();
        self.rollout(&caller.actor, id).await
    }
}

impl Run {
    /// One entry for each connection, which names only that one's clusters.
    pub(super) async fn audit(
        &self,
        writer: &mut Writer,
        caller: &Caller,
        action: &str,
        deed: &str,
    ) -> Result<()> {
        let mut names = BTreeMap::<&String, Vec<&str>>::new();
        for member in &self.course.members {
            names.entry(&member.connection_id).or_default().push(&member.shown.name);
        }
        for (connection_id, names) in names {
            let summary = format!("{deed} a rollout ({}) of {}", self.head.id, names.join(", "));
            let entry = caller.entry(action, &format!("Kubernetes {}", self.head.version), summary);
            writer.audit(Entry { connection_id: Some(connection_id.clone()), ..entry }).await?;
        }
        Ok(())
    }
}

/// Returns how many were running.
pub(crate) async fn pause_all(writer: &mut Writer, why: &str) -> Result<u32> {
    let running = writer.open_rollouts(&[RolloutState::Running], None).await?;
    for head in &running {
        let mut run = Run::find(writer, &head.id, None).await?;
        (run.head.state, run.head.note) = (RolloutState::Paused, Some(why.to_owned()));
        for member in &mut run.course.members {
            member.hold_back(writer, false).await?;
        }
        run.save(writer).await?;
    }
    Ok(running.len() as u32)
}
