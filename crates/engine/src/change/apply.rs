//! Turns a plan into a queued task. The intent, the audit entry and the task are one transaction.

use std::sync::Arc;

use quarterdeck_core::access::Role;
use quarterdeck_core::action::Action;
use quarterdeck_core::api::{Apply, MAX_REASON, MAX_TICKET};
use quarterdeck_core::plan::{Progress, Watched};
use quarterdeck_core::task::{Stage, TaskDetail, TaskState};
use quarterdeck_store::{PlanRecord, Store, Writer, now};

use super::Caller;
use super::secrets::check_given;
use super::work::{Delivery, Intent, Job, Work};
use crate::link::Link;
use crate::notes::written;
use crate::view::permit;
use crate::{Engine, Error, Result};

/// What stays with a task, and is never sent to the provider.
pub(crate) struct Remarks {
    pub reason: Option<String>,
    pub ticket: Option<String>,
    pub rollout: Option<String>,
}

impl Remarks {
    pub fn checked(reason: Option<&str>, ticket: Option<&str>) -> Result<Self> {
        let (reason, ticket) =
            (written("/reason", reason, MAX_REASON)?, written("/ticket", ticket, MAX_TICKET)?);
        Ok(Self { reason, ticket, rollout: None })
    }
}

impl Engine {
    /// Applying the same plan again returns the same task.
    pub async fn apply(&self, caller: &Caller, plan_id: &str, apply: Apply) -> Result<TaskDetail> {
        let (mut writer, mut plan) = own_plan(&self.store, caller, plan_id).await?;
        if let Some(task_id) = &plan.task_id {
            drop(writer);
            return self.task(&caller.actor, task_id).await;
        }
        let intent = &plan.body;
        let (ref link, action) = self.planned_on(&plan)?;
        permit(&caller.actor.access, link)?;
        if action.style.gives_file() {
            return Err(Error::Unavailable("This plan changes nothing. Download its file.".to_owned()));
        }
        if let Some(name) = intent.draft.confirm.as_ref().filter(|name| apply.confirm.as_ref() != Some(name))
        {
            return Err(Error::invalid("/confirm", format!("Type {name} to confirm.")));
        }
        let secrets = apply.secrets.unwrap_or_default();
        check_given(&intent.secret_paths, &secrets)?;
        let remarks = Remarks::checked(apply.reason.as_deref(), apply.ticket.as_deref())?;
        let job = self.enqueue(&mut writer, caller, intent.clone(), remarks, !secrets.is_empty()).await?;
        plan.task_id = Some(job.id().to_owned());
        writer.put_plan(&plan).await?;
        if !secrets.is_empty() {
            self.secrets.lock().insert(job.id().to_owned(), secrets);
        }
        writer.commit().await?;
        self.queue_changed.notify_one();
        Ok(job.detail)
    }

    /// The one way into the queue, for a person's plan and for a rollout's step.
    pub(crate) async fn enqueue(
        &self,
        writer: &mut Writer,
        caller: &Caller,
        intent: Intent,
        remarks: Remarks,
        has_secrets: bool,
    ) -> Result<Job> {
        let mut detail = queued_task(caller, &intent);
        (detail.task.reason, detail.task.ticket, detail.rollout) =
            (remarks.reason, remarks.ticket, remarks.rollout);
        let how = if detail.rollout.is_some() { ", as a step of a rollout" } else { "" };
        detail.log(detail.task.started_at, format!("Confirmed by {}{how}.", caller.actor.name));
        let guards = self.guards_on(writer, intent.subject.cluster.as_deref(), &intent.connection_id).await?;
        detail.consequences.splice(..0, guards.marks().map(|mark| mark.for_the_record()));
        let connection_id = intent.connection_id.clone();
        let work = Work {
            intent,
            secret_holder: Some(self.server_id.clone()).filter(|_| has_secrets),
            confirmed_at: now(),
            step: 0,
            delivery: Delivery::Unsent,
            progress: Progress::default(),
            superseded: false,
            approver_id: None,
        };
        let mut job = Job { connection_id, detail, work };
        self.admit(writer, &mut job).await?;
        writer.audit(caller.entry_for(&job.detail.task, &job.connection_id)).await?;
        job.save(writer).await?;
        Ok(job)
    }

    /// The connection and the action of a plan that still holds.
    pub(super) fn planned_on(&self, plan: &PlanRecord<Intent>) -> Result<(Arc<Link>, &'static Action)> {
        let link = self.link(&plan.body.connection_id).filter(|_| plan.expires_at > now());
        let action = link.as_ref().and_then(|link| link.provider.action(&plan.body.action));
        link.zip(action).ok_or(Error::PlanExpired)
    }
}

/// A plan is what one person reviewed, so it is theirs alone to use. It comes with the transaction that read it.
pub(super) async fn own_plan(
    store: &Store,
    caller: &Caller,
    id: &str,
) -> Result<(Writer, PlanRecord<Intent>)> {
    caller.require(Role::Operator, "make changes")?;
    let mut writer = store.write().await?;
    let plan: Option<PlanRecord<Intent>> = writer.plan(id).await?;
    let plan = plan.filter(|plan| plan.body.actor_id == caller.actor.id).ok_or(Error::NotFound("plan"))?;
    Ok((writer, plan))
}

fn queued_task(caller: &Caller, intent: &Intent) -> TaskDetail {
    let draft = &intent.draft;
    let new_cluster = draft.steps.iter().find_map(|step| match &step.evidence.watched {
        Watched::NewCluster { name } => Some(name.clone()),
        _ => None,
    });
    let cluster_name = intent.subject.cluster_name.clone().or(new_cluster).unwrap_or_default();
    let mut detail =
        caller.task(&intent.subject, cluster_name, &intent.action, draft.title.clone(), TaskState::Queued);
    detail.stages =
        draft.steps.iter().map(|step| Stage::new(step.label.clone(), TaskState::Queued)).collect();
    detail.region = Some(intent.subject.region.clone());
    detail.input = Some(intent.submission.input.clone());
    detail.options = Some(intent.submission.options.clone());
    detail.changes = draft.changes.clone();
    detail.consequences = [&draft.consequences[..], &draft.warnings].concat();
    detail
}
