//! Finds what a step that has been sent is about, even when that is new.

use quarterdeck_core::plan::{Progress, Step, Watched};
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::task::{ProviderTask, Report, TaskState};

use super::fresh::require_read;
use super::work::{Delivery, Job};
use crate::link::Link;
use crate::{Engine, Error, Result};

/// The cluster or shelf that a step is about, as one look found it.
pub(super) enum Found {
    /// With our id for it.
    Root(Box<Reading>, String),
    Nothing,
    /// Nothing but the provider's task for the step.
    OnlyTask(Box<ProviderTask>),
    Deleted,
}

impl Found {
    /// Whether the cluster is deleted, or being deleted.
    pub fn is_going(&self) -> bool {
        match self {
            Self::Root(root, _) => root.summary.phase == Phase::Deleting,
            other => matches!(other, Self::Deleted),
        }
    }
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
        if let Watched::Task { id } = &step.evidence.watched {
            let cluster_id = job.detail.task.cluster.clone().unwrap_or_default();
            let found = self.read_task_alone(link, &cluster_id, id).await?;
            return Ok(found.map_or(Found::Deleted, |cluster| Found::Root(cluster.into(), cluster_id)));
        }
        let (mut reading, cluster_id) =
            match (self.look_for(job, step, link, progress).await?, &progress.task_id) {
                (Found::Root(reading, cluster_id), _) => (reading, cluster_id),
                // A cluster whose creation fails may never be there to read.
                (Found::Nothing, Some(id)) => {
                    let read = link.connection.read_task(&job.work.intent.subject.region, id).await;
                    return Ok(read
                        .ok()
                        .flatten()
                        .map_or(Found::Nothing, |task| Found::OnlyTask(task.into())));
                }
                (other, _) => return Ok(other),
            };

        require_read(&reading, |kind| step.evidence.needs(kind))?;
        if let Some(id) = &progress.task_id {
            let feed = reading.tasks.get_or_insert_default();
            self.complete_feed(link, &cluster_id, id, feed).await?;
        }
        Ok(Found::Root(reading, cluster_id))
    }

    /// Gives `feed` the task `id` with its report, as far as the provider will tell.
    async fn complete_feed(
        &self,
        link: &Link,
        cluster_id: &str,
        id: &str,
        feed: &mut Vec<ProviderTask>,
    ) -> Result<()> {
        let listed = feed.iter().find(|task| task.provider_id == id);
        if listed.is_some_and(|task| task.report != Report::Unread) {
            return Ok(());
        }
        match self.read_unlisted(link, cluster_id, id).await {
            Ok(Some(task)) => {
                feed.retain(|other| other.provider_id != id);
                feed.push(task);
            }
            Ok(None) => {}
            Err(Error::Provider(fault)) if listed.is_some() || fault.code == "forbidden" => {}
            Err(error) => return Err(error),
        }
        Ok(())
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
        let read = match step.evidence.watched.kind().is_inside() {
            true => Some(self.read_for_evidence(link, &root.id, step).await?),
            false => self.read_known(link, &root).await?,
        };
        let Some(reading) = read else { return Ok(Found::Nothing) };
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
