//! Tasks, and what can be done to those that a provider is running.

use quarterdeck_core::api::{Offer, Page};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Origin, ProviderTask, RowLabel, Task, TaskDetail};
use quarterdeck_store::{Paging, Record, TaskFilter, TaskRecord};
use serde::de::IgnoredAny;

use super::{Route, Viewpoint};
use crate::{Error, Result};

/// A provider's task as the target of an action.
pub(crate) struct Steered {
    pub task: Task,
    pub cluster: Record,
    pub routes: Vec<Route>,
}

impl<'a> Viewpoint<'a> {
    pub async fn tasks(&self, filter: TaskFilter, paging: &Paging) -> Result<Page<Task>> {
        let filter = self.confine(filter);
        Ok(self.engine.store.read().await?.tasks(&filter, paging).await?)
    }

    pub async fn task(&self, id: &str) -> Result<TaskDetail> {
        let (mut detail, children) = self.family(id).await?;
        let actions = self.task_offers(at_provider(&detail, &children)).await?;
        detail.task.children = children.into_iter().map(|child| child.served(self.now).task).collect();
        let row_labels = self.row_labels(&detail).unwrap_or_default();
        Ok(TaskDetail { actions, row_labels, ..detail.served(self.now) })
    }

    fn row_labels(&self, TaskDetail { task, changes, .. }: &TaskDetail) -> Option<Vec<RowLabel>> {
        let link = self.connections.iter().find(|seen| seen.is_called(&task.connection))?.link()?;
        let mut labels = Vec::new();
        for field in (link.provider.action(&task.kind)?.fields)(&Facts::default()) {
            let Control::Rows { fields, .. } = field.control else { continue };
            if changes.iter().any(|change| change.path == field.path) {
                let label =
                    |it: Field| RowLabel { change: field.path.clone(), path: it.path, label: it.label };
                labels.extend(fields.into_iter().map(label));
            }
        }
        Some(labels)
    }

    pub(crate) async fn task_record(&self, id: &str) -> Result<TaskRecord> {
        let filter = self.confine(TaskFilter { id: Some(id.to_owned()), ..TaskFilter::default() });
        self.engine.store.read().await?.task_records(&filter).await?.pop().ok_or(Error::NotFound("task"))
    }

    /// `id` is a provider's task, or a change of ours that has one under way.
    pub(crate) async fn steered(&self, id: &str) -> Result<Steered> {
        let (detail, children) = self.family(id).await?;
        let none = || {
            Error::Unavailable("The provider has named no running task for this. If one is inferred, among its `children`, aim at that.".to_owned())
        };
        self.aim_at(at_provider(&detail, &children).ok_or_else(none)?).await
    }

    async fn family(&self, id: &str) -> Result<(TaskDetail, Vec<TaskDetail>)> {
        let mut detail = self.task_record(id).await?.detail;
        if let Some(rollout) = &detail.rollout {
            let mut reader = self.engine.store.read().await?;
            let found = reader.rollout::<IgnoredAny>(rollout, self.visible.as_deref()).await?;
            detail.rollout = found.map(|record| record.summary.id);
        }
        let visible_ids = self.visible.clone();
        let filter = TaskFilter { parent_id: Some(id.to_owned()), visible_ids, ..TaskFilter::default() };
        let caused = self.engine.store.read().await?.task_records(&filter).await?;
        Ok((detail, caused.into_iter().map(|record| record.detail).collect()))
    }

    async fn aim_at(&self, detail: &TaskDetail) -> Result<Steered> {
        let cluster_id = detail.task.cluster.as_deref().unwrap_or_default();
        let cluster = self.engine.store.read().await?.resource(cluster_id).await?.ok_or_else(Route::none)?;
        let mut routes = self.routes(&cluster).await?;
        for route in &mut routes {
            route.facts.task = ProviderTask::stored(detail).map(|task| task.reading());
        }
        Ok(Steered { task: detail.task.clone(), cluster, routes })
    }

    async fn task_offers(&self, detail: Option<&TaskDetail>) -> Result<Vec<Offer>> {
        let Some(detail) = detail.filter(|detail| detail.task.state.is_open()) else { return Ok(vec![]) };
        let Steered { cluster, routes, .. } = self.aim_at(detail).await?;
        Ok(self.offers(Kind::Task, &cluster.provider, &routes))
    }
}

/// The task itself if it is a provider's. A child that is only inferred may be someone else's work, so it is
/// steered from its own page alone.
fn at_provider<'d>(detail: &'d TaskDetail, children: &'d [TaskDetail]) -> Option<&'d TaskDetail> {
    let ours = |child: &&TaskDetail| child.task.state.is_open() && !child.task.parent_inferred;
    Some(detail)
        .filter(|detail| detail.task.origin == Origin::Provider)
        .or_else(|| children.iter().rfind(ours))
}
