//! The overview of the whole estate.

use std::time::Duration;

use quarterdeck_core::api::{
    Cluster, Headline, MAX_LIMIT, Overview, Page, PhaseCount, Rollout, RolloutState, Sort,
};
use quarterdeck_core::resource::Phase::{self, Creating, Degraded, Deleting, Failed, Ready, Updating};
use quarterdeck_core::task::{TaskState, limit};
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
        let mut busy_clusters =
            self.clusters(&worst_first(&[Creating, Updating, Deleting]), &Paging::first(MAX_LIMIT)).await?;
        let overdue = self.overdue(&busy_clusters.items).await?;
        troubled_clusters.total += overdue.len() as i64;
        troubled_clusters.items.extend(overdue);
        busy_clusters.items.truncate(OVERVIEW_ROWS as usize);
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
            stalled: self.stalled(OVERVIEW_ROWS).await?,
            running: self.tasks(in_last_day(&[TaskState::Queued, TaskState::Running]), &rows).await?,
            busy_clusters: Page { next: None, ..busy_clusters },
            recent: self.tasks(in_last_day(&ended), &rows).await?,
        })
    }

    /// Those that have been busy for too long, with no task that would show as stalled.
    async fn overdue(&self, busy: &[Cluster]) -> Result<Vec<Cluster>> {
        let is_late = |Cluster { resource: it, .. }: &&Cluster| {
            !it.stale && self.now.since(it.phase_since) > phase_limit(it.phase)
        };
        let states = vec![TaskState::Queued, TaskState::Running, TaskState::Paused];
        let mut overdue = Vec::new();
        for cluster in busy.iter().filter(is_late).take(OVERVIEW_ROWS as usize) {
            let open = TaskFilter {
                cluster_id: Some(cluster.resource.id.clone()),
                states: states.clone(),
                ..Default::default()
            };
            if self.engine.store.read().await?.task_records(&open).await?.is_empty() {
                let mut cluster = cluster.clone();
                cluster.resource.reason =
                    Some(format!("It has been {} for longer than that should take.", cluster.resource.phase));
                overdue.push(cluster);
            }
        }
        Ok(overdue)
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

/// How long a cluster may be in a busy phase. What an update is for is not known, so it gets the longest limit.
pub(super) fn phase_limit(phase: Phase) -> Duration {
    limit(match phase {
        Creating => "cluster.create",
        Deleting => "cluster.delete",
        _ => "cluster.upgrade",
    })
}
