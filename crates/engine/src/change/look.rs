//! Finds what a step that has been sent is about, even when that is new.

use quarterdeck_core::plan::{Progress, Step};
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::{Report, TaskState};

use super::target::require_read;
use super::work::{Delivery, Job};
use crate::link::Link;
use crate::{Engine, Result};

/// The cluster or shelf that a step is about, as one look found it.
pub(super) enum Found {
    /// With our id for it.
    Root(Box<Reading>, String),
    Nothing,
    Deleted,
}

impl Engine {
    /// Reads what the step is about, and the provider's task for it even if the feed does not list that yet.
    pub(super) async fn look(
        &self,
        job: &Job,
        step: &Step,
        link: &Link,
        progress: &mut Progress,
    ) -> Result<Found> {
        let mut found = self.look_for(job, step, link, progress).await?;
        if let Found::Root(reading, _) = &found {
            require_read(reading, |kind| step.evidence.needs(kind))?;
        }
        if let (Found::Root(reading, cluster_id), Some(id)) =
            (&mut found, step.evidence.own_task_id(progress))
        {
            let feed = reading.tasks.get_or_insert_default();
            feed.retain(|task| task.provider_id != id || task.report != Report::Unread);
            if !feed.iter().any(|task| task.provider_id == id) {
                feed.extend(self.read_unlisted(link, cluster_id, id).await?);
            }
        }
        Ok(found)
    }

    async fn look_for(&self, job: &Job, step: &Step, link: &Link, progress: &mut Progress) -> Result<Found> {
        let region = &job.work.intent.subject.region;
        let taken = self.taken_by_rivals(job, step).await?;
        let root = match (&job.detail.task.cluster, step.evidence.watched.kind()) {
            (Some(cluster_id), _) => self.store.read().await?.resource(cluster_id).await?,
            (None, Kind::Cluster) => {
                if let Some(taken) = &taken {
                    step.evidence.adopt(progress, &link.connection.list_clusters(region).await?, taken);
                }
                let Some(provider_id) = &progress.created_id else { return Ok(Found::Nothing) };
                let read = self.read_new(link, region, provider_id).await?;
                return Ok(read.map_or(Found::Nothing, |(reading, id)| Found::Root(reading.into(), id)));
            }
            (None, kind) => self.stored_root(link, &job.work.intent.subject, Some(kind)).await?,
        };
        let Some(root) = root else { return Ok(Found::Nothing) };
        if root.deleted_at.is_some() {
            return Ok(Found::Deleted);
        }
        let Some(reading) = self.read_known(link, &root).await? else { return Ok(Found::Nothing) };
        if let Some(taken) = &taken {
            step.evidence.adopt(progress, &reading.children, taken);
        }
        Ok(Found::Root(reading.into(), root.id))
    }

    /// For a create whose reply named nothing: the ids that our other creates like it made. `None` if there
    /// is nothing to adopt, or if one of those does not know its own either, so that either may be the maker.
    async fn taken_by_rivals(&self, job: &Job, step: &Step) -> Result<Option<Vec<String>>> {
        let watched = &step.evidence.watched;
        if !watched.is_new() || job.work.progress.created_id.is_some() {
            return Ok(None);
        }
        let within = job.work.intent.subject.cluster.as_deref();
        let mut rivals = Job::all(&mut self.store.read().await?, within, TaskState::ALL).await?;
        rivals.retain(|other| {
            let sent = other.work.delivery != Delivery::Unsent;
            let refused = other.state() == TaskState::Failed && other.work.progress.created_id.is_none();
            // One that was given up on before ours was accepted most likely made nothing.
            let given_up = matches!(&job.work.delivery, Delivery::Sent { at, doubt: None, .. }
                if other.work.progress.created_id.is_none() && other.detail.task.ended_at.is_some_and(|end| end <= *at));
            let alike = other.work.current_step().is_some_and(|step| step.evidence.watched == *watched);
            other.id() != job.id() && alike && sent && !refused && !given_up
        });
        Ok(rivals.into_iter().map(|rival| rival.work.progress.created_id).collect())
    }
}
