//! Moves a change on, in a transaction of its own.

use super::work::Job;
use crate::{Engine, Result};

impl Engine {
    /// Changes the task as it is now, in one transaction.
    pub(super) async fn amend(&self, id: &str, change: impl FnOnce(&mut Job)) -> Result<()> {
        let mut writer = self.store.write().await?;
        let Some(before) = Job::find(&mut writer, id).await? else { return Ok(()) };
        let mut job = before.clone();
        change(&mut job);
        if job == before {
            return Ok(());
        }
        job.save_after(&before, &mut writer).await?;
        writer.commit().await?;
        if job.state() != before.state() {
            let task = &job.detail.task;
            tracing::info!(task = task.id, kind = task.kind, state = %task.state, "task changed state");
        }
        Ok(())
    }

    /// The same, unless someone has moved the task on since `seen` was read.
    pub(super) async fn advance(&self, seen: &Job, change: impl FnOnce(&mut Job)) -> Result<()> {
        self.amend(seen.id(), |job| {
            if !job.has_moved_since(seen) {
                change(job);
            }
        })
        .await
    }

    /// Says what an open task is waiting for.
    pub(super) async fn note(&self, seen: &Job, note: String) -> Result<()> {
        if seen.detail.task.note.as_ref() == Some(&note) {
            return Ok(());
        }
        self.advance(seen, |job| job.detail.task.note = Some(note)).await
    }
}
