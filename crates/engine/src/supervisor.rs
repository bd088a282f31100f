//! Keeps this server's leases, and runs the background work that they entitle it to.

use std::collections::HashMap;
use std::sync::Arc;

use quarterdeck_store::now;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::link::Link;
use crate::{Engine, Result};

/// Leases on work that belongs to no connection.
pub(crate) const ROLLOUTS: &str = "rollouts";
pub(crate) const ALERTS: &str = "alerts";

impl Engine {
    /// Syncs and carries out changes until `stop`. A write in flight is given time to be answered.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        tokio::select! {
            () = self.run_queue(&stop) => {}
            () = self.keep_leases(&stop) => {}
            () = self.keep_rolling() => {}
            () = self.keep_alerting() => {}
            () = self.keep_pruning() => {}
            () = self.keep_closing_unwatched() => {}
        }
        if let Err(error) = self.retire().await {
            tracing::warn!(%error, "could not hand back the leases; they will run out");
        }
    }

    /// Goes on through a shutdown, so that no other server takes a write in flight for lost.
    async fn keep_leases(self: &Arc<Self>, stop: &CancellationToken) {
        let mut syncs: HashMap<(String, i64), (Arc<Link>, AbortOnDropHandle<_>)> = HashMap::new();
        let mut reloads = self.linked_at.subscribe();
        loop {
            match self.renew_leases().await {
                Ok(held) => {
                    syncs.retain(|lease, (link, sync)| {
                        held.contains(lease) && self.is_current(link) && !sync.is_finished()
                    });
                    for lease in held {
                        let Some(link) = self.link(&lease.0) else { continue };
                        syncs.entry(lease).or_insert_with(|| {
                            let sync = stop
                                .clone()
                                .run_until_cancelled_owned(self.clone().sync_connection(link.clone()));
                            (link, AbortOnDropHandle::new(tokio::spawn(sync)))
                        });
                    }
                    self.queue_changed.notify_one();
                }
                // Without the store there is nowhere to put what we would read.
                Err(error) => {
                    tracing::error!(%error, "could not renew the leases; sync stops until the database is back");
                    syncs.clear();
                }
            }
            let _ = tokio::time::timeout(self.timing.lease / 3, reloads.changed()).await;
        }
    }

    /// The connection id and epoch of each lease that this server holds.
    async fn renew_leases(&self) -> Result<Vec<(String, i64)>> {
        let mut writer = self.store.write().await?;
        let until = now() + self.timing.lease;
        writer.keep_alive(&self.server_id, now(), until).await?;
        let mut held = Vec::new();
        for link in &self.links() {
            held.extend(
                writer.take_lease(&link.id, &self.server_id).await?.map(|epoch| (link.id.clone(), epoch)),
            );
        }
        writer.take_lease(ROLLOUTS, &self.server_id).await?;
        if !self.policy.webhooks.is_empty() {
            writer.take_lease(ALERTS, &self.server_id).await?;
        }
        writer.commit().await?;
        self.presence.extend(until);
        Ok(held)
    }

    pub(crate) async fn leads(&self, work: &str) -> Result<bool> {
        Ok(self.store.read().await?.lease_epoch(work, &self.server_id).await?.is_some())
    }

    async fn retire(&self) -> Result<()> {
        let mut writer = self.store.write().await?;
        writer.retire(&self.server_id).await?;
        Ok(writer.commit().await?)
    }
}
