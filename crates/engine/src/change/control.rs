//! What people can do to a change after applying it: withdraw it, stop following it, confirm it again.

use quarterdeck_core::access::Role;
use quarterdeck_core::api::Cancel;
use quarterdeck_core::task::{TaskDetail, TaskState};
use quarterdeck_store::{TaskRecord, now};

use super::Caller;
use super::work::Job;
use crate::{Engine, Error, Result};

const HELD: &str = "It is paused at the provider. Plan and apply `task.resume` with this task as the target.";

impl Engine {
    pub async fn cancel(&self, caller: &Caller, task_id: &str, how: Cancel) -> Result<TaskDetail> {
        self.control(caller, task_id, "change.cancel", |job| {
            let (deed, note) = match job.state() {
                TaskState::Queued | TaskState::Paused => {
                    ("Withdrawn", "It was withdrawn before it was sent.")
                }
                TaskState::Running if how.only_unsent => {
                    return Err(Error::Unavailable("It is too late: the change has been sent.".to_owned()));
                }
                TaskState::Running => (
                    "Following stopped",
                    "It was sent, and the provider may carry it out. It is no longer followed here.",
                ),
                ended => {
                    return Err(Error::Unavailable(format!("The task has already ended: it is {ended}.")));
                }
            };
            job.end(TaskState::Cancelled, None);
            job.detail.task.note = Some(note.to_owned());
            Ok(deed)
        })
        .await
    }

    pub async fn resume(&self, caller: &Caller, task_id: &str) -> Result<TaskDetail> {
        self.control(caller, task_id, "change.resume", |job| {
            if job.detail.is_held() {
                return Err(Error::Unavailable(HELD.to_owned()));
            }
            if job.detail.awaits_approval() {
                return Err(Error::Unavailable("It waits for a second person's approval.".to_owned()));
            }
            if job.state() != TaskState::Paused {
                return Err(Error::Unavailable(format!("The task is not paused: it is {}.", job.state())));
            }
            job.requeue();
            Ok("Confirmed again")
        })
        .await
    }

    /// A task that is in sight through a connection on which the caller holds `role`.
    pub(crate) async fn task_as(
        &self,
        caller: &Caller,
        role: Role,
        deed: &str,
        id: &str,
    ) -> Result<TaskRecord> {
        caller
            .find_as(role, deed, |access| async move { self.viewpoint(&access).await?.task_record(id).await })
            .await
    }

    async fn control(
        &self,
        caller: &Caller,
        task_id: &str,
        action: &str,
        change: impl FnOnce(&mut Job) -> Result<&'static str>,
    ) -> Result<TaskDetail> {
        let visible = self.task_as(caller, Role::Operator, "make changes", task_id).await?;
        let mut writer = self.store.write().await?;
        // The task may be in sight only because its cluster is shared with another connection.
        let connection = writer.connection_record(&visible.connection_id).await?.unwrap_or_default();
        if !caller.actor.access.holds(Role::Operator, &connection.name) {
            let refusal = "It takes the operator role on the connection that it was made through.";
            return Err(Error::Forbidden(refusal.to_owned()));
        }
        let before = Job::find(&mut writer, task_id)
            .await?
            .ok_or_else(|| Error::Unavailable("Only a change made here can be steered from here.".into()))?;
        let mut job = before.clone();
        let deed = change(&mut job)?;
        job.detail.log(now(), format!("{deed} by {}.", caller.actor.name));
        if job.state() == TaskState::Queued {
            self.admit(&mut writer, &mut job).await?;
        }
        job.save_after(&before, &mut writer).await?;
        writer.audit(caller.entry_about(action, &job)).await?;
        writer.commit().await?;
        self.queue_changed.notify_one();
        Ok(job.detail)
    }
}
