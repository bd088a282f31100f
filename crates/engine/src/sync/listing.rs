//! One listing of a region's clusters, and what follows from it.

use std::collections::HashMap;

use quarterdeck_core::api::Collection;
use quarterdeck_core::resource::{Reading, Summary};
use quarterdeck_core::task::Fault;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, RegionRecord, Sighting, digest, now};

use super::record::Recorder;
use crate::link::Link;
use crate::{Engine, Error, Result};

/// Clusters written in one transaction, so that other writers never wait long.
const BATCH: usize = 100;

impl Engine {
    pub(crate) async fn list_region(&self, link: &Link, region: &str) -> Result<()> {
        let listed = self.take_listing(link, region).await;
        if let Err(Error::Provider(fault)) = &listed {
            self.update_region(link, region, |record| record.error = Some(fault.clone())).await?;
        }
        listed
    }

    async fn take_listing(&self, link: &Link, region: &str) -> Result<()> {
        let began = now();
        let (standing, clusters) = loop {
            let before = link.connection.standing(region).await?;
            let clusters = link.connection.list_clusters(region).await?;
            // A new login on the way may have brought other roles, and with them another view.
            if link.connection.standing(region).await?.scope == before.scope {
                break (before, clusters);
            }
        };

        let mut reader = self.store.read().await?;
        let last = reader
            .connection_record(&link.id)
            .await?
            .and_then(|record| record.regions.get(region)?.synced_at);
        let sighted = reader.sighted(&link.id, region).await?;
        drop(reader);
        let mut unlisted: HashMap<String, (Record, Sighting)> =
            sighted.into_iter().map(|pair| (pair.0.provider_id.clone(), pair)).collect();

        let mut changed = Vec::new();
        for cluster in &clusters {
            let sighting = Sighting {
                scope: standing.scope.clone(),
                digest: digest(&cluster.document.to_string()),
                missing_since: None,
            };
            let known = unlisted.remove(&cluster.provider_id);
            if !known
                .is_some_and(|(record, seen)| seen == sighting && agrees(&record.summary, &cluster.summary))
            {
                changed.push((cluster, sighting));
            }
        }
        for batch in changed.chunks(BATCH) {
            let mut recorder = Recorder::begin(&self.store, link, region, began).await?;
            for (cluster, sighting) in batch {
                recorder.listed(cluster, sighting, last).await?;
            }
            recorder.commit().await?;
        }

        // One that was first read while this listing was under way is not missing from it.
        let missing: Vec<_> = unlisted.into_values().filter(|(record, _)| record.as_of < began).collect();
        let newly: Vec<_> = missing.iter().filter(|(_, sighting)| sighting.missing_since.is_none()).collect();
        for batch in newly.chunks(BATCH) {
            self.mark_missing(link, batch, last.unwrap_or(began)).await?;
        }
        let synced = RegionRecord {
            synced_at: Some(began),
            error: None,
            traits: standing.traits,
            clusters: clusters.len() as i64,
        };
        self.update_region(link, region, |record| *record = synced).await?;

        for (record, sighting) in missing.iter().filter(|(_, sighting)| sighting.scope == standing.scope) {
            // Only this cluster is in doubt if its read fails; it stays, marked as no longer visible.
            match self.confirm_deleted(link, record, &sighting.scope).await {
                Err(Error::Provider(Fault { message, .. })) => {
                    tracing::warn!(
                        connection = link.name(),
                        cluster = record.id,
                        error = message,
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

    async fn mark_missing(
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
    async fn confirm_deleted(&self, link: &Link, cluster: &Record, scope: &str) -> Result<()> {
        let found: Option<Reading> =
            link.connection.read_cluster(&cluster.region, &cluster.provider_id, &[]).await?;
        if found.is_none() && link.connection.standing(&cluster.region).await?.scope == scope {
            let mut recorder = Recorder::begin(&self.store, link, &cluster.region, now()).await?;
            recorder.deleted(&cluster.id).await?;
            recorder.commit().await?;
            self.queue_changed.notify_one();
        }
        Ok(())
    }

    async fn update_region(
        &self,
        link: &Link,
        region: &str,
        update: impl FnOnce(&mut RegionRecord),
    ) -> Result<()> {
        let mut writer = self.store.write().await?;
        let mut record = writer.connection_record(&link.id).await?.ok_or(Error::NotFound("connection"))?;
        update(record.regions.entry(region.to_owned()).or_default());
        writer.put_connection(&record).await?;
        Ok(writer.commit().await?)
    }
}

/// Whether a listing says the same as what is stored. Its reason may be shorter than a deep read's.
fn agrees(stored: &Summary, listed: &Summary) -> bool {
    let core = |summary: &Summary| Summary { reason: None, ..summary.clone() };
    core(stored) == core(listed)
}
