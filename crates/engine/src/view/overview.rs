//! The overview of the whole estate.

use std::time::Duration;

use quarterdeck_core::api::{Headline, Overview, PhaseCount, Rollout, RolloutState, Sort};
use quarterdeck_core::resource::Phase::{self, Creating, Degraded, Deleting, Failed, Ready, Updating};
use quarterdeck_core::task::TaskState;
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
        Ok(Overview {
            connections: self.connections(),
            phases,
            stale,
            troubled_clusters: self
                .clusters(&worst_first(&[Failed, Degraded, Phase::Unknown]), &rows)
                .await?,
            troubled_fleets: self.fleets(&hidden_trouble, &rows).await?,
            troubled_viziers: self.viziers(&worst_first(&[Failed, Degraded, Phase::Unknown]), &rows).await?,
            troubled_tasks: self
                .tasks(in_last_day(&[TaskState::Paused, TaskState::Failed, TaskState::Unknown]), &rows)
                .await?,
            ending_versions: self.version_warnings().await?,
            stopped_rollouts: self.stopped_rollouts().await?,
            stalled: self.stalled(OVERVIEW_ROWS).await?,
            running: self.tasks(in_last_day(&[TaskState::Queued, TaskState::Running]), &rows).await?,
            busy_clusters: self.clusters(&worst_first(&[Creating, Updating, Deleting]), &rows).await?,
            recent: self.tasks(in_last_day(&ended), &rows).await?,
        })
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
