//! One listing of a region's clusters, and what follows from it.

use std::collections::HashMap;

use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, RegionRecord, Sighting, digest, now};

use super::gaps::Attempt;
use super::record::Recorder;
use crate::link::Link;
use crate::{Engine, Error, Result};

/// Clusters written in one transaction, so that other writers never wait long.
const BATCH: usize = 100;

/// A listed cluster with its document as text, which takes a fifth of the memory while thousands wait for the store.
struct Packed {
    reading: Reading,
    document: Box<str>,
}

impl Packed {
    fn of(mut reading: Reading) -> Self {
        Self { document: reading.document.take().to_string().into(), reading }
    }

    fn unpack(&self) -> Result<Reading> {
        Ok(Reading { document: serde_json::from_str(&self.document)?, ..self.reading.clone() })
    }
}

impl Engine {
    pub(crate) async fn list_region(&self, link: &Link, region: &str) -> Result<()> {
        let began = now();
        let listed = self.take_listing(link, region, began).await;
        if let Err(Error::Provider(fault)) = &listed {
            let attempt = Some(Attempt { began, failure: Some(fault) });
            self.update_region(link, region, attempt, |record| record.error = Some(fault.clone())).await?;
        }
        listed
    }

    async fn take_listing(&self, link: &Link, region: &str, began: Time) -> Result<()> {
        let (standing, mut clusters): (_, Vec<Packed>) = loop {
            let before = link.connection.standing(region).await?;
            let clusters = link.connection.list_clusters_as(region, Packed::of).await?;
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
        for cluster in clusters.iter_mut().filter(|it| it.reading.account.is_empty()) {
            cluster.reading.account = last_account(&cluster.reading, &sighted).unwrap_or_default();
        }
        let mut unlisted: HashMap<_, Box<(Record, Sighting)>> = sighted
            .into_iter()
            .map(|pair| ((pair.0.account.clone(), pair.0.provider_id.clone()), Box::new(pair)))
            .collect();

        let mut changed = Vec::new();
        for packed in &clusters {
            tokio::task::coop::consume_budget().await;
            let cluster = &packed.reading;
            let sighting = Sighting {
                scope: standing.scope.clone(),
                digest: digest(&packed.document),
                missing_since: None,
                blind: cluster.gaps.get(&Kind::Cluster).cloned(),
            };
            let known =
                unlisted.remove(&(cluster.account.clone(), cluster.provider_id.clone())).map(|pair| *pair);
            // How a cluster is, is for the connections that can see it to say.
            let tells = match (&known, &sighting.blind) {
                (Some((record, _)), Some(_)) => !self.is_seen_by_another(link, &record.id).await?,
                (_, blind) => blind.is_none(),
            };
            if !known.is_some_and(|(record, seen)| {
                seen == sighting && (!tells || agrees(&record.summary, &cluster.summary))
            }) {
                changed.push((packed, sighting, tells));
            }
        }
        for batch in changed.chunks(BATCH) {
            let mut recorder = Recorder::begin(&self.store, link, region, began).await?;
            for (packed, sighting, tells) in batch {
                recorder.listed(&packed.unpack()?, sighting, last, *tells).await?;
            }
            recorder.commit().await?;
        }

        // One that was first read while this listing was under way is not missing from it.
        let missing: Vec<_> =
            unlisted.into_values().map(|pair| *pair).filter(|(record, _)| record.as_of < began).collect();
        let newly: Vec<_> = missing.iter().filter(|(_, sighting)| sighting.missing_since.is_none()).collect();
        for batch in newly.chunks(BATCH) {
            self.mark_missing(link, batch, last.unwrap_or(began)).await?;
        }
        self.put_up_shelves(link, region, &standing).await?;
        let synced = |record: &mut RegionRecord| {
            (record.synced_at, record.error) = (Some(began), None);
            (record.traits, record.clusters) = (standing.traits, clusters.len() as i64);
        };
        self.update_region(link, region, Some(Attempt { began, failure: None }), synced).await?;

        if !missing.is_empty() {
            self.explain_missing(link, &missing, &standing.scope, began, last).await?;
            // For the count of those that are still missing.
            self.update_region(link, region, None, |_| {}).await?;
        }
        Ok(())
    }

    pub(super) async fn update_region(
        &self,
        link: &Link,
        region: &str,
        attempt: Option<Attempt<'_>>,
        update: impl FnOnce(&mut RegionRecord),
    ) -> Result<()> {
        let mut writer = self.store.write().await?;
        let mut record = writer.connection_record(&link.id).await?.ok_or(Error::NotFound("connection"))?;
        let stored = record.regions.entry(region.to_owned()).or_default();
        if let Some(attempt) = attempt {
            self.account_for(&mut writer, link, region, stored, &attempt).await?;
        }
        update(stored);
        record.missing = writer.count_missing(&link.id).await?;
        writer.put_connection(&record).await?;
        Ok(writer.commit().await?)
    }
}

/// One that cannot say where it is, as a context with a slip in it, is taken for the one that it was.
fn last_account(cluster: &Reading, sighted: &[(Record, Sighting)]) -> Option<String> {
    let mut listed = sighted.iter().filter(|(_, seen)| seen.missing_since.is_none());
    listed.find(|(old, _)| old.provider_id == cluster.provider_id).map(|(old, _)| old.account.clone())
}

/// Whether a listing says the same as what is stored. Its reason may be shorter than a deep read's,
/// and it may not count nodes, or know the version.
fn agrees(stored: &Summary, listed: &Summary) -> bool {
    let version =
        listed.version.clone().or(stored.version.clone().filter(|_| listed.phase == Phase::Unknown));
    *stored
        == Summary {
            reason: stored.reason.clone(),
            size: listed.size.or(stored.size),
            version,
            ..listed.clone()
        }
}
