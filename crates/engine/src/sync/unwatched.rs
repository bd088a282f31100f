//! Ends the provider's and observed tasks that were under way when their connection left the config file.

use quarterdeck_core::task::{Fault, Origin, TaskState};
use quarterdeck_store::{ConnectionRecord, TaskFilter, TaskRecord, now};

use crate::{Engine, Result};

/// In polls. By the first look, a renamed connection has logged in and taken over its history.
const INTERVAL: u32 = 30;

impl Engine {
    /// Never returns.
    pub(crate) async fn keep_closing_unwatched(&self) {
        loop {
            tokio::time::sleep(self.timing.poll * INTERVAL).await;
            if let Err(error) = self.close_unwatched().await {
                tracing::warn!(%error, "could not end the tasks of removed connections");
            }
        }
    }

    async fn close_unwatched(&self) -> Result<()> {
        // Another server may still have it, and is then not late with its listings.
        let is_removed = |it: &ConnectionRecord| {
            self.link(&it.id).is_none() && it.regions.values().all(|region| region.late_at < Some(now()))
        };
        let connections = self.store.read().await?.connections().await?;
        let removed: Vec<String> = connections.into_iter().filter(is_removed).map(|it| it.id).collect();
        if removed.is_empty() {
            return Ok(());
        }
        let filter = TaskFilter {
            connection_ids: Some(removed.clone()),
            states: TaskState::ALL.iter().copied().filter(|state| state.is_open()).collect(),
            origins: vec![Origin::Provider, Origin::Observed],
            ..TaskFilter::default()
        };
        let mut writer = self.store.write().await?;
        for TaskRecord { connection_id, mut detail, work } in writer.task_records(&filter).await? {
            let cluster = detail.task.cluster.clone().unwrap_or_default();
            let seers = writer.sightings(&[&cluster]).await?.remove(&cluster).unwrap_or_default();
            if seers.keys().all(|id| removed.contains(id)) {
                let fault =
                    Fault::new("unconfirmed", "Its connection was removed before this was seen to finish.");
                detail.end(now(), TaskState::Unknown, Some(fault));
                writer.put_task(&TaskRecord { connection_id, detail, work }).await?;
            }
        }
        Ok(writer.commit().await?)
    }
}
