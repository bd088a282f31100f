//! Prunes the history, if a retention period is configured.

use std::time::Duration;

use quarterdeck_core::time::Time;
use quarterdeck_store::now;

use crate::{Engine, Result};

const INTERVAL: Duration = Duration::from_secs(60 * 60);
/// Rows removed in one transaction, so that other writers never wait long.
const BATCH: i64 = 200;

impl Engine {
    /// Never returns. Several servers may do this at once.
    pub(crate) async fn keep_pruning(&self) {
        while let Some(horizon) = self.horizon() {
            if let Err(error) = self.prune(horizon).await {
                tracing::warn!(%error, "could not prune the history");
            }
            tokio::time::sleep(INTERVAL).await;
        }
        std::future::pending().await
    }

    /// What ended before this is not kept.
    pub(crate) fn horizon(&self) -> Option<Time> {
        self.timing.retention.map(|period| now() - period)
    }

    async fn prune(&self, before: Time) -> Result<()> {
        loop {
            let mut writer = self.store.write().await?;
            let more =
                writer.prune_tasks(before, BATCH).await? || writer.prune_resources(before, BATCH).await?;
            writer.remove_gaps_before(before).await?;
            writer.remove_rollouts_before(before).await?;
            writer.commit().await?;
            if !more {
                return Ok(());
            }
            tokio::time::sleep(self.timing.poll / 20).await;
        }
    }
}
