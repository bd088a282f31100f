//! Clusters that a complete listing lacks: gone, or only out of sight.

use quarterdeck_core::api::Collection;
use quarterdeck_core::time::Time;
use quarterdeck_providers::Known;
use quarterdeck_store::{Record, Sighting, now};

use super::record::Recorder;
use crate::link::Link;
use crate::{Engine, Error, Result};

impl Engine {
    /// `scope` is that of the listing, which began at `began`. The one before began at `last`.
    pub(super) async fn explain_missing(
        &self,
        link: &Link,
        missing: &[(Record, Sighting)],
        scope: &str,
        began: Time,
        last: Option<Time>,
    ) -> Result<()> {
        for (cluster, sighting) in missing {
            let explained = match sighting.scope == scope {
                true => self.confirm_deleted(link, cluster, scope, sighting.missing_since.or(last)).await,
                false => self.hand_over(link, cluster).await,
            };
            match explained {
                // Only this cluster is in doubt; it stays, marked as no longer visible.
                Err(Error::Provider(fault)) => {
                    tracing::warn!(
                        connection = link.name(),
                        cluster = cluster.id,
                        error = fault.message,
                        "cannot tell if it is gone"
                    );
                }
                other => other?,
            }
            // The rest can wait for the next listing, which must not be late for their sake.
            if now().since(began) > link.settings().refresh {
                break;
            }
        }
        Ok(())
    }

    /// A cluster that has left this connection's scope, and that another keeps current, is that one's
    /// alone. Otherwise people limited to this connection would go on seeing its news.
    ///
    /// One that was never known to be anywhere just goes.
    async fn hand_over(&self, link: &Link, cluster: &Record) -> Result<()> {
        if cluster.account.is_empty() || self.is_seen_by_another(link, &cluster.id).await? {
            let mut writer = self.store.write().await?;
            writer.remove_sighting(&cluster.id, &link.id).await?;
            writer.commit().await?;
        }
        Ok(())
    }

    pub(super) async fn is_seen_by_another(&self, link: &Link, cluster_id: &str) -> Result<bool> {
        let sightings = self.store.read().await?.sightings(&[cluster_id]).await?;
        let sees = |sighting: &Sighting| sighting.missing_since.is_none() && sighting.blind.is_none();
        Ok(sightings
            .values()
            .flatten()
            .any(|(id, sighting)| *id != link.id && self.link(id).is_some() && sees(sighting)))
    }

    pub(super) async fn mark_missing(
        &self,
        link: &Link,
        clusters: &[&(Record, Sighting)],
        last_listed: Time,
    ) -> Result<()> {
        let mut writer = self.store.write().await?;
        for (record, sighting) in clusters {
            let sighting =
                Sighting { missing_since: Some(last_listed.max(record.as_of)), ..sighting.clone() };
            writer.put_sighting(&record.id, &link.id, &sighting).await?;
        }
        writer.announce(&link.id, Collection::Clusters).await?;
        Ok(writer.commit().await?)
    }

    /// A cluster that a complete listing lacks is deleted if a direct read, under the scope that last
    /// saw it, agrees.
    async fn confirm_deleted(
        &self,
        link: &Link,
        cluster: &Record,
        scope: &str,
        last_listed: Option<Time>,
    ) -> Result<()> {
        let found =
            link.connection.read_cluster(&cluster.region, &cluster.provider_id, &Known::default()).await?;
        if found.is_none() && link.connection.standing(&cluster.region).await?.scope == scope {
            // The tasks since its last read may say why it went. Its deletion does not wait for them.
            let since = self.store.read().await?.newest_imported(&cluster.id).await?.max(self.horizon());
            let feed = link.connection.last_tasks(&cluster.region, &cluster.provider_id, since).await;
            let mut feed = feed.unwrap_or_default();
            let backlog = self.fetch_reports(link, &cluster.region, Some(&cluster.id), &mut feed).await?;
            let mut recorder = Recorder::begin(&self.store, link, &cluster.region, now()).await?;
            recorder.deleted(&cluster.id, last_listed, &feed, &backlog).await?;
            recorder.commit().await?;
            self.queue_changed.notify_one();
        }
        Ok(())
    }
}
