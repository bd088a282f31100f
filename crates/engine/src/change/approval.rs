//! A second person's approval. What they approve is the task's stored plan, which nothing can edit.

use std::time::Duration;

use quarterdeck_core::access::{Access, Actor, Role};
use quarterdeck_core::api::{Approval, ApprovalState, Decision, MAX_REASON, Page, Request};
use quarterdeck_core::task::{Origin, TaskDetail, TaskState};
use quarterdeck_store::{Reader, TaskFilter, TaskRecord, now};

use super::Caller;
use super::work::Job;
use crate::notes::written;
use crate::{Engine, Error, Result};

/// How long a request waits, and how long an approval then holds.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

impl Engine {
    /// The changes that wait for approval, oldest first.
    pub async fn inbox(&self, actor: &Actor) -> Result<Page<Request>> {
        let mut requests = Vec::new();
        for record in self.awaiting_approval(&actor.access).await? {
            let TaskDetail { task, approval, .. } = record.detail.clone();
            let Some((job, approval)) = Job::of(record)?.zip(approval) else { continue };
            let unavailable = self.objection(&mut self.store.read().await?, actor, &job).await?;
            requests.push(Request { task, approval: Approval { unavailable, ..approval } });
        }
        Ok(Page::whole(requests))
    }

    pub(crate) async fn awaiting_approval(&self, access: &Access) -> Result<Vec<TaskRecord>> {
        let filter = TaskFilter {
            states: vec![TaskState::Paused],
            origins: vec![Origin::Console],
            ..TaskFilter::default()
        };
        let filter = self.viewpoint(access).await?.confine(filter);
        let mut records = self.store.read().await?.task_records(&filter).await?;
        records.retain(|record| record.detail.awaits_approval());
        Ok(records)
    }

    /// With whether this caller can approve it.
    pub async fn task(&self, actor: &Actor, id: &str) -> Result<TaskDetail> {
        let mut detail = self.viewpoint(&actor.access).await?.task(id).await?;
        if detail.awaits_approval() {
            let mut reader = self.store.read().await?;
            if let Some((job, approval)) = Job::find(&mut reader, id).await?.zip(detail.approval.as_mut()) {
                approval.unavailable = self.objection(&mut reader, actor, &job).await?;
            }
        }
        Ok(detail)
    }

    pub async fn approve(&self, caller: &Caller, task_id: &str, decision: Decision) -> Result<TaskDetail> {
        self.decide(caller, task_id, ApprovalState::Approved, decision).await
    }

    pub async fn reject(&self, caller: &Caller, task_id: &str, decision: Decision) -> Result<TaskDetail> {
        self.decide(caller, task_id, ApprovalState::Rejected, decision).await
    }

    async fn decide(
        &self,
        caller: &Caller,
        task_id: &str,
        state: ApprovalState,
        decision: Decision,
    ) -> Result<TaskDetail> {
        self.task_as(caller, Role::Operator, "approve and reject changes", task_id).await?;
        let comment = written("/comment", decision.comment.as_deref(), MAX_REASON)?;
        let mut writer = self.store.write().await?;
        let before = Job::find(&mut writer, task_id).await?;
        let before = before.filter(|job| job.detail.awaits_approval() && !job.has_waited_in_vain());
        let before =
            before.ok_or_else(|| Error::Unavailable("It is not waiting for approval.".to_owned()))?;
        if let Some(objection) = self.objection(&mut writer, &caller.actor, &before).await? {
            return Err(Error::Forbidden(objection));
        }

        let (mut job, name) = (before.clone(), &caller.actor.name);
        job.detail.approval = Some(Approval { state, by: Some(name.clone()), at: now(), unavailable: None });
        let said = comment.as_ref().map_or(".".to_owned(), |comment| format!(": {comment}"));
        let action = if state == ApprovalState::Approved {
            job.detail.log(now(), format!("Approved by {name}{said}"));
            job.work.approver_id = Some(caller.actor.id.clone());
            job.requeue();
            self.admit(&mut writer, &mut job).await?;
            "change.approve"
        } else {
            comment.ok_or_else(|| Error::invalid("/comment", "Say why, for whoever asked."))?;
            job.detail.log(now(), format!("Rejected by {name}{said}"));
            job.withdraw(format!("Rejected by {name}{said}"));
            "change.reject"
        };
        job.save_after(&before, &mut writer).await?;
        writer.audit(caller.entry_about(action, &job)).await?;
        writer.commit().await?;
        self.queue_changed.notify_one();
        self.task(&caller.actor, task_id).await
    }

    /// Why this actor cannot be the second person.
    async fn objection(&self, reader: &mut Reader, actor: &Actor, job: &Job) -> Result<Option<String>> {
        let guards = self.guards_on(reader, job.detail.task.cluster.as_deref(), &job.connection_id).await?;
        let link = self.link(&job.connection_id);
        let mut approvers = guards.approvers(&job.work.intent.action);
        // The config file may have stopped asking for it since.
        if approvers.is_empty() {
            approvers.extend(link.as_deref().map(|link| link.name()));
        }
        let objection = if !may_approve(&actor.access, &approvers) {
            "It takes the operator role on the connection that asks for approval."
        } else if reader.person(&actor.id).await?.is_none() {
            "It takes a person, not a token."
        } else if reader.behind(&job.work.intent.actor_id).await? == actor.id {
            "You asked for this change, so someone else must approve it."
        } else {
            return Ok(None);
        };
        Ok(Some(objection.to_owned()))
    }

    /// An approval lapses with time, and with its giver's role.
    pub(super) async fn is_approved(
        &self,
        reader: &mut Reader,
        job: &Job,
        approvers: &[&str],
    ) -> Result<bool> {
        let is_current =
            |it: &Approval| it.state == ApprovalState::Approved && now().since(it.at) <= LIFETIME;
        let Some(id) =
            job.work.approver_id.as_ref().filter(|_| job.detail.approval.as_ref().is_some_and(is_current))
        else {
            return Ok(false);
        };
        Ok(reader
            .standing(id, now())
            .await?
            .is_some_and(|approver| may_approve(&approver.actor.access, approvers)))
    }
}

fn may_approve(access: &Access, connections: &[&str]) -> bool {
    connections.iter().any(|name| access.holds(Role::Operator, name))
}

impl Job {
    pub(super) fn ask_approval(&mut self) {
        self.detail.approval =
            Some(Approval { state: ApprovalState::Waiting, by: None, at: now(), unavailable: None });
        self.work.approver_id = None;
        self.pause("It waits for a second person's approval.".to_owned());
    }

    pub(super) fn has_waited_in_vain(&self) -> bool {
        self.detail.awaits_approval()
            && self.detail.approval.as_ref().is_some_and(|it| now().since(it.at) > LIFETIME)
    }
}
