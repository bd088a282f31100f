//! Reads from providers into the store. Nothing here ever writes to a provider.

mod deep_read;
mod feed;
pub(crate) mod gaps;
mod inside;
mod lifecycle;
mod listing;
mod missing;
mod observe;
mod record;
mod reports;
mod shelves;
mod unwatched;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use observe::observed_task;
use quarterdeck_core::api::Collection;
use quarterdeck_providers::Login;
use quarterdeck_store::{ConnectionRecord, Sighting, Writer, now};
pub(crate) use shelves::holds;
use tokio_util::task::AbortOnDropHandle;

use crate::link::Link;
use crate::{Engine, Error, Result};

/// The least time between two listings of a region, however often one is asked for.
const LISTING_GAP: Duration = Duration::from_millis(500);

impl Engine {
    /// Keeps a worker going for each region for as long as the login holds.
    pub(crate) async fn sync_connection(self: Arc<Self>, link: Arc<Link>) {
        let mut relist = link.relist.subscribe();
        let mut workers: HashMap<String, AbortOnDropHandle<()>> = HashMap::new();
        loop {
            let regions = self.log_in(&link).await.unwrap_or_else(|error| {
                tracing::warn!(connection = link.name(), %error, "cannot log in");
                Vec::new()
            });
            workers.retain(|region, worker| regions.contains(region) && !worker.is_finished());
            for region in regions {
                let sync = self.clone().sync_region(link.clone(), region.clone());
                workers.entry(region).or_insert_with(|| AbortOnDropHandle::new(tokio::spawn(sync)));
            }
            let _ = tokio::time::timeout(link.settings().refresh, relist.changed()).await;
        }
    }

    async fn sync_region(self: Arc<Self>, link: Arc<Link>, region: String) {
        let reachable = tokio::sync::watch::Sender::new(false);
        let listings = async {
            let mut relist = link.relist.subscribe();
            loop {
                let began = Instant::now();
                let listed = self.list_region(&link, &region).await;
                if let Err(error) = &listed {
                    tracing::warn!(connection = link.name(), region, %error, "cannot list clusters");
                }
                reachable.send_replace(listed.is_ok());
                // Listings get at most half of the time, whoever asks for them.
                tokio::time::sleep(began.elapsed().max(LISTING_GAP).min(link.settings().refresh)).await;
                let left = link.settings().refresh.saturating_sub(began.elapsed());
                let _ = tokio::time::timeout(left, relist.changed()).await;
            }
        };
        // Each loop has one request waiting for the budget at a time, so none can starve the others.
        tokio::join!(
            listings,
            self.keep_reading(&link, &region, true, reachable.subscribe()),
            self.keep_reading(&link, &region, false, reachable.subscribe()),
            self.keep_ends_of_life(&link, &region, reachable.subscribe()),
            self.keep_watching(&link, &region, reachable.subscribe()),
        );
    }

    /// Logs in if need be, records how that went, and returns the regions.
    pub(crate) async fn log_in(&self, link: &Link) -> Result<Vec<String>> {
        let began = now();
        let login = link.connection.log_in().await;
        let mut writer = self.store.write().await?;
        let before = writer.connection_record(&link.id).await?.ok_or(Error::NotFound("connection"))?;
        let mut record = before.clone();
        record.error = login.as_ref().err().map(|error| error.fault());
        if let Ok(login) = &login {
            self.note_login(&mut writer, &mut record, login).await?;
        }
        if record != before {
            writer.announce(&link.id, Collection::Clusters).await?;
        }
        if let Some(fault) = &record.error {
            let attempt = gaps::Attempt { began, failure: Some(fault) };
            for (name, region) in &mut record.regions {
                self.account_for(&mut writer, link, name, region, &attempt).await?;
            }
        }
        if record != before {
            writer.put_connection(&record).await?;
            writer.commit().await?;
        }
        Ok(login?.regions)
    }

    async fn note_login(
        &self,
        writer: &mut Writer,
        record: &mut ConnectionRecord,
        login: &Login,
    ) -> Result<()> {
        let first_login = record.account.is_none();
        record.account = Some(login.account.clone());
        record.account_name = Some(login.account_name.clone());
        if first_login {
            // The same account under a name that has left the config file: it was renamed.
            for old in writer.connections().await? {
                if self.link(&old.id).is_none()
                    && (&old.provider, &old.account) == (&record.provider, &record.account)
                {
                    writer.inherit_connection(&old.id, &record.id).await?;
                    record.regions = old.regions;
                }
            }
        }
        for (region, was) in
            record.regions.extract_if(.., |region, _| !login.regions.contains(region)).collect::<Vec<_>>()
        {
            for (cluster, sighting) in writer.sighted(&record.id, &region).await? {
                let missing_since = sighting.missing_since.or(was.synced_at).or(Some(cluster.as_of));
                writer.put_sighting(&cluster.id, &record.id, &Sighting { missing_since, ..sighting }).await?;
            }
        }
        for region in &login.regions {
            record.regions.entry(region.clone()).or_default();
        }
        Ok(())
    }
}
