//! The overview of the whole estate.

use std::collections::HashSet;
use std::time::Duration;

use quarterdeck_core::api::{
    Cluster, Headline, MAX_LIMIT, Overview, Page, PhaseCount, Rollout, RolloutState, Sort,
};
use quarterdeck_core::resource::Phase::{self, Creating, Degraded, Deleting, Failed, Ready, Updating};
use quarterdeck_core::task::{Task, TaskState, limit};
use quarterdeck_store::{Paging, ResourceFilter, TaskFilter};

use super::Viewpoint;
use crate::Result;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Rows in each of the overview's lists.
const OVERVIEW_ROWS: u32 = 10;

impl Viewpoint<'_> {
    pub async fn overview(&self) -> Result<Overview> {
        let rows = Paging::first(OVERVIEW_ROWS);
        let worst_first = |phases: &[Phase]| ResourceFilter {
            phases: phases.into(),
            sort: Sort::Phase,
            ..Default::default()
        };
        let in_last_day = |states: &[TaskState]| TaskFilter {
            states: states.into(),
            ended_after: Some(self.now - DAY),
            ..Default::default()
        };
        let hidden_trouble =
            ResourceFilter { cluster_phases: vec![Ready, Updating], ..worst_first(&[Failed, Degraded]) };
        let ended = [TaskState::Succeeded, TaskState::Failed, TaskState::Cancelled, TaskState::Unknown];
        let (phases, stale) = self.census().await?;
        let mut troubled_clusters =
            self.clusters(&worst_first(&[Failed, Degraded, Phase::Unknown]), &rows).await?;
        let busy = worst_first(&[Creating, Updating, Deleting]);
        let open = self.open_tasks().await?;
        let overdue = self.overdue(self.clusters(&busy, &Paging::first(MAX_LIMIT)).await?.items, &open);
        troubled_clusters.total += overdue.len() as i64;
        troubled_clusters.items.extend(overdue.into_iter().take(OVERVIEW_ROWS as usize));
        Ok(Overview {
            connections: self.connections(),
            phases,
            stale,
            troubled_clusters,
            troubled_fleets: self.fleets(&hidden_trouble, &rows).await?,
            troubled_viziers: self.viziers(&worst_first(&[Failed, Degraded, Phase::Unknown]), &rows).await?,
            troubled_tasks: self
                .tasks(in_last_day(&[TaskState::Paused, TaskState::Failed, TaskState::Unknown]), &rows)
                .await?,
            ending_versions: self.version_warnings().await?,
            stopped_rollouts: self.stopped_rollouts().await?,
            stalled: stalled(open),
            running: self.tasks(in_last_day(&[TaskState::Queued, TaskState::Running]), &rows).await?,
            busy_clusters: self.clusters(&busy, &rows).await?,
            recent: self.tasks(in_last_day(&ended), &rows).await?,
        })
    }

    /// Oldest first.
    async fn open_tasks(&self) -> Result<Vec<Task>> {
        let states = vec![TaskState::Queued, TaskState::Running, TaskState::Paused];
        let filter = self.confine(TaskFilter { states, ..TaskFilter::default() });
        let open = self.engine.store.read().await?.task_records(&filter).await?;
        Ok(open.into_iter().map(|record| record.detail.served(self.now).task).collect())
    }

    /// Those that have been busy for too long, with no task that would show as stalled.
    fn overdue(&self, mut busy: Vec<Cluster>, open: &[Task]) -> Vec<Cluster> {
        let with_task: HashSet<&String> = open.iter().filter_map(|task| task.cluster.as_ref()).collect();
        busy.retain(|Cluster { resource: it, .. }| {
            !it.stale && self.now.since(it.phase_since) > phase_limit(it.phase) && !with_task.contains(&it.id)
        });
        for Cluster { resource, .. } in &mut busy {
            resource.reason =
                Some(format!("It has been {} for longer than that should take.", resource.phase));
        }
        busy
    }

    pub(crate) async fn stopped_rollouts(&self) -> Result<Vec<Headline>> {
        let mut reader = self.engine.store.read().await?;
        let stopped = reader.open_rollouts(&[RolloutState::Stopped], self.scope().as_deref()).await?;
        let headline = |Rollout { id, version, note, .. }| Headline {
            id,
            title: format!("The rollout of {version} has stopped"),
            detail: note.unwrap_or_default(),
        };
        Ok(stopped.into_iter().map(headline).collect())
    }

    /// Current clusters by phase, and the number of stale ones.
    pub async fn census(&self) -> Result<(Vec<PhaseCount>, i64)> {
        Ok(self.engine.store.read().await?.count_phases(&self.store_view(false)).await?)
    }
}

/// A change stands for the provider's tasks under it.
fn stalled(mut open: Vec<Task>) -> Page<Task> {
    open.retain(|task| task.stalled && task.state != TaskState::Paused);
    let ids: HashSet<String> = open.iter().map(|task| task.id.clone()).collect();
    open.retain(|task| task.parent.as_ref().is_none_or(|parent| !ids.contains(parent)));
    let mut page = Page::whole(open);
    page.items.truncate(OVERVIEW_ROWS as usize);
    page
}

/// How long a cluster may be in a busy phase. What an update is for is not known, so it gets the longest limit.
pub(super) fn phase_limit(phase: Phase) -> Duration {
    limit(match phase {
        Creating => "cluster.create",
        Deleting => "cluster.delete",
        _ => "cluster.upgrade",
    })
}
