//! The one way to change anything: plan, apply, plan again, send, follow.

mod admission;
mod amend;
mod apply;
mod approval;
mod control;
mod download;
mod follow;
mod fresh;
mod glance;
mod inside;
mod look;
mod outcome;
mod planning;
mod queue;
mod secrets;
mod send;
mod target;
mod work;

pub(crate) use admission::{NOT_PERMITTED, UNCONFIRMED};
pub(crate) use apply::Remarks;
pub use download::Download;
pub(crate) use fresh::read_catalogs;
pub(crate) use planning::in_time;
use quarterdeck_core::access::{Access, Actor, Role};
use quarterdeck_core::api::Subject;
use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};
use quarterdeck_store::{Entry, now, ordered_id};
pub(crate) use secrets::HeldSecrets;
pub(crate) use target::Target;
pub(crate) use work::{Intent, Job, SETTLE_WINDOW, Work, drop_unsent};

use crate::{Error, Result};

/// Who is asking, and what the audit log says about their request.
#[derive(Clone, Debug)]
pub struct Caller {
    pub actor: Actor,
    pub address: Option<String>,
    pub request_id: Option<String>,
}

impl Caller {
    pub fn require(&self, role: Role, deed: &str) -> Result<()> {
        require_somewhere(&self.actor.access, role, deed)
    }

    /// What `find` gives through the connections on which the caller holds `role`. If it is in sight only through
    /// others, that is forbidden, and not absent.
    pub async fn find_as<T, F: Future<Output = Result<T>>>(
        &self,
        role: Role,
        deed: &str,
        find: impl Fn(Access) -> F,
    ) -> Result<T> {
        self.require(role, deed)?;
        let access = &self.actor.access;
        match find(access.where_held(role)).await {
            Err(Error::NotFound(_)) if access.role < role => {}
            found => return found,
        }
        find(access.clone()).await?;
        Err(Error::Forbidden(format!("It takes the {role} role on its connection to {deed}.")))
    }

    /// An audit entry that so far says only who asked.
    pub fn signature(&self) -> Entry {
        let Self { actor, address, request_id } = self.clone();
        Entry { actor: actor.name, actor_id: Some(actor.id), address, request_id, ..Entry::default() }
    }

    pub fn entry(&self, action: &str, target: &str, summary: impl Into<String>) -> Entry {
        self.signature().about(action, target, summary)
    }

    fn task(
        &self,
        subject: &Subject,
        cluster_name: String,
        kind: &str,
        title: String,
        state: TaskState,
    ) -> TaskDetail {
        let started_at = now();
        TaskDetail::new(Task {
            connection: subject.connection.clone(),
            cluster: subject.cluster.clone(),
            cluster_name,
            target: subject.id.clone(),
            state,
            actor: Some(self.actor.name.clone()),
            ..Task::new(ordered_id("t", started_at), Origin::Console, kind, title, started_at)
        })
    }

    /// The entry for something done to a change, such as approving or cancelling it.
    fn entry_about(&self, action: &str, job: &Job) -> Entry {
        let task = &job.detail.task;
        let entry = self.entry(action, task.place(), format!("{} ({})", task.title, task.id));
        Entry { connection_id: Some(job.connection_id.clone()), ..entry }
    }

    /// The entry whose outcome is the task's.
    fn entry_for(&self, task: &Task, connection_id: &str) -> Entry {
        let (connection_id, task_id) = (Some(connection_id.to_owned()), Some(task.id.clone()));
        Entry { connection_id, task_id, ..self.entry(&task.kind, task.place(), &task.title) }
    }
}

/// `deed` ends the sentence "It takes the support role to".
fn require_somewhere(access: &Access, role: Role, deed: &str) -> Result<()> {
    if !access.holds_somewhere(role) {
        return Err(Error::Forbidden(format!("It takes the {role} role to {deed}.")));
    }
    Ok(())
}
