//! Writes into a change what came of sending its step.

use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_providers::{Receipt, SendError};
use quarterdeck_store::now;

use super::work::{Delivery, Job};

pub(super) fn record_outcome(job: &mut Job, outcome: Result<Receipt, SendError>) {
    // Someone may have stopped following it while the write was in flight.
    let followed = job.state() == TaskState::Running;
    match outcome {
        Ok(Receipt { created_id, task_id, request_id }) => {
            job.work.delivery = Delivery::Sent { at: now(), active_at: now(), doubt: None };
            (job.work.progress.created_id, job.work.progress.task_id) = (created_id, task_id);
            job.detail.log(now(), "The provider accepted the request.");
            if let Some(stage) = job.stage() {
                stage.request_id = request_id;
            }
        }
        Err(SendError::Unknown(error)) => record_doubt(job, error.fault()),
        Err(SendError::Refused(error) | SendError::NotNow(error)) if !followed => {
            job.detail.log(now(), format!("The provider did not take the request: {}", error.message));
        }
        Err(SendError::Refused(error)) => job.end(TaskState::Failed, Some(error.fault())),
        Err(SendError::NotNow(error)) => {
            put_back(job, format!("Waiting for the provider: {}", error.message))
        }
    }
}

/// It was certainly not carried out, so it goes back in line, to be planned again before it is sent.
pub(super) fn put_back(job: &mut Job, note: String) {
    job.work.delivery = Delivery::Unsent;
    if job.state() != TaskState::Running {
        return job.detail.log(now(), "The request was not sent.");
    }
    job.detail.task.note = Some(note);
    if job.work.step == 0 {
        job.detail.task.state = TaskState::Queued;
    }
    if let Some(stage) = job.stage() {
        (stage.state, stage.started_at) = (TaskState::Queued, None);
    }
}

pub(super) fn record_doubt(job: &mut Job, fault: Fault) {
    job.detail.log(
        now(),
        format!(
            "It is not known whether the request was carried out, and it will not be sent again. {}",
            fault.message
        ),
    );
    if job.state() == TaskState::Running {
        job.detail.task.note =
            Some("Looking for the result of a request that got no clear reply.".to_owned());
    }
    if let Some(stage) = job.stage() {
        (stage.state, stage.request_id) = (TaskState::Unknown, fault.request_id.clone());
    }
    job.work.delivery = Delivery::Sent { at: now(), active_at: now(), doubt: Some(fault) };
}
