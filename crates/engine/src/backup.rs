//! Makes a copy of the store safe to run. Whatever was waiting in it may have been sent since, by the original.

use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Entry, Writer, now};

use crate::change::Job;
use crate::{Result, rollout};

const COPY: &str = "This store is a copy";

/// Pauses every waiting change and running rollout, and returns how many of each. What has been sent is still followed.
pub async fn hold_all_work(writer: &mut Writer, by: &Entry) -> Result<(u32, u32)> {
    let why = reason(now());
    let rollouts = rollout::pause_all(writer, &why).await?;
    let mut changes = 0;
    for mut job in Job::all(writer, None, &[TaskState::Queued, TaskState::Running, TaskState::Paused]).await?
    {
        match job.state() {
            TaskState::Queued => job.pause(why.clone()),
            TaskState::Paused => {
                job.detail.log(now(), why.clone());
                let earlier = job.detail.task.note.take().filter(|note| !note.contains(COPY));
                job.detail.task.note = Some(earlier.map_or(why.clone(), |note| format!("{note} {why}")));
            }
            _ if job.work.on_last_step() && !job.is_between_steps() => continue,
            _ => {
                let fault = Fault::new("unconfirmed", why.clone())
                    .with_remedy("Its other steps will not be sent from here.");
                job.work.superseded = true;
                job.end(TaskState::Unknown, Some(fault));
            }
        }
        job.save(writer).await?;
        changes += 1;
    }
    writer.forget_the_moment().await?;
    let summary = format!("Held {changes} waiting changes and {rollouts} rollouts, and signed everyone out");
    writer.audit(by.about("store.hold", "The store", summary)).await?;
    Ok((changes, rollouts))
}

fn reason(at: Time) -> String {
    format!("{COPY}, held on {at}. The original may have gone on with this: look at the cluster first.")
}
