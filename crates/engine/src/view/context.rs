//! A task beside others: those that have stalled, those of its kind, and those that failed like it.

use quarterdeck_core::api::Page;
use quarterdeck_core::task::{Task, TaskState};
use quarterdeck_store::TaskFilter;

use super::Viewpoint;
use crate::Result;

impl Viewpoint<'_> {
    /// Oldest first. A change stands for the provider's tasks under it.
    pub(super) async fn stalled(&self, rows: u32) -> Result<Page<Task>> {
        let states = vec![TaskState::Queued, TaskState::Running];
        let filter = TaskFilter { connection_ids: self.scope(), states, ..TaskFilter::default() };
        let open = self.engine.store.read().await?.task_records(&filter).await?;
        let tasks = open.into_iter().map(|record| record.detail.served(self.now).task);
        let mut stalled: Vec<Task> = tasks.filter(|task| task.stalled).collect();
        let ids: Vec<String> = stalled.iter().map(|task| task.id.clone()).collect();
        stalled.retain(|task| task.parent.as_ref().is_none_or(|parent| !ids.contains(parent)));
        let mut page = Page::whole(stalled);
        page.items.truncate(rows as usize);
        Ok(page)
    }
}
