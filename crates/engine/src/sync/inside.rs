//! Reads each cluster's own Kubernetes API. That goes on beside the provider's reads, so that neither waits for the other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use quarterdeck_core::facts::Facts;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::task::Fault;
use quarterdeck_providers::{Interior, Look};
use quarterdeck_store::{Entry, Record, now};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::record::{BUSY_INTERVAL, Recorder, SWEEP};
use crate::link::Link;
use crate::{Engine, Error, Result};

/// How many clusters of a region are read at once, in each of the two lanes.
const AT_ONCE: usize = 8;

/// Clusters that answered the last time have a lane of their own, where no private endpoint holds them up.
struct Lanes {
    answering: Semaphore,
    others: Semaphore,
}

impl Engine {
    /// Keeps a watch on each cluster that the region's listings have.
    pub(super) async fn keep_looking_inside(
        self: &Arc<Self>,
        link: &Arc<Link>,
        region: &str,
        mut listed: watch::Receiver<bool>,
    ) {
        let lanes = Arc::new(Lanes { answering: Semaphore::new(AT_ONCE), others: Semaphore::new(AT_ONCE) });
        let mut watches = HashMap::new();
        while link.settings().kubernetes_access && listed.changed().await.is_ok() {
            let sighted = async { self.store.read().await?.sighted(&link.id, region).await };
            let Ok(mut sighted) = sighted.await else { continue };
            sighted.retain(|(_, sighting)| sighting.missing_since.is_none());
            link.connection.keep_access_to(
                region,
                &HashSet::from_iter(sighted.iter().map(|(it, _)| it.provider_id.as_str())),
            );
            // A new phase starts a new watch, which looks at once.
            let mut old = std::mem::take(&mut watches);
            watches.extend(sighted.into_iter().map(|(cluster, _)| {
                let key = (cluster.id, cluster.summary.phase);
                let start = || {
                    AbortOnDropHandle::new(tokio::spawn(self.clone().watch_inside(
                        link.clone(),
                        key.0.clone(),
                        lanes.clone(),
                    )))
                };
                let watch = old.remove(&key).unwrap_or_else(start);
                (key, watch)
            }));
        }
    }

    async fn watch_inside(self: Arc<Self>, link: Arc<Link>, cluster_id: String, lanes: Arc<Lanes>) {
        let (refresh, mut relist) = (link.settings().refresh, link.relist.subscribe());
        let sweep = refresh.saturating_mul(SWEEP);
        let (mut swept_at, mut failures) = (None::<Instant>, 0);
        loop {
            let lane = if swept_at.is_some() && failures == 0 { &lanes.answering } else { &lanes.others };
            let turn = lane.acquire().await;
            let is_sweep = failures > 0 || swept_at.is_none_or(|at| at.elapsed() >= sweep);
            swept_at = if is_sweep { Some(Instant::now()) } else { swept_at };
            let read = self
                .read_inside(&link, &cluster_id, if is_sweep { Look::Thorough } else { Look::Brief })
                .await;
            drop(turn);
            match read {
                Ok((_, cluster)) => {
                    failures = 0;
                    let is_busy = cluster.children_of(Kind::Vizier).any(|it| it.summary.phase.is_busy());
                    tokio::time::sleep(if is_busy { BUSY_INTERVAL.min(refresh) } else { refresh }).await;
                }
                Err(error) => {
                    if failures == 0 {
                        tracing::info!(connection = link.name(), cluster = cluster_id, %error, "cannot read a cluster's Kubernetes");
                    }
                    failures = SWEEP.min(failures + 1);
                    let _ = tokio::time::timeout(refresh.saturating_mul(failures), relist.changed()).await;
                }
            }
        }
    }

    /// Reads the cluster's Viziers, and with a thorough look its nodes, and records the outcome, whatever it is. The
    /// reading has the Viziers and the ground alone.
    pub(crate) async fn read_inside<'a>(
        &self,
        link: &'a Link,
        cluster_id: &str,
        look: Look,
    ) -> Result<(Interior<'a>, Reading)> {
        let mut reader = self.store.read().await?;
        let cluster = reader.resource(cluster_id).await?.filter(|cluster| cluster.deleted_at.is_none());
        let cluster =
            cluster.ok_or_else(|| Error::Unavailable("The cluster has been deleted.".to_owned()))?;
        let reading = cluster.reading(reader.document(cluster_id).await?);
        drop(reader);

        let began = now();
        let interior = self.enter(link, &cluster, &reading).await;
        let viziers = match &interior {
            Ok(interior) => interior.viziers(look).await.map_err(|error| error.fault()),
            Err(fault) => Err(fault.clone()),
        };
        let kubelets = match (&interior, &viziers) {
            _ if !link.connection.issues_access() => None,
            (Ok(interior), read) if read.as_ref().err().is_none_or(|fault| fault.code != "unreachable") => {
                match look {
                    Look::Thorough => Some(interior.kubelets().await.map_err(|error| error.fault())),
                    Look::Brief => None,
                }
            }
            _ => Some(viziers.clone()),
        };
        let mut recorder = Recorder::begin(&self.store, link, &cluster.region, began).await?;
        recorder.inside(cluster_id, Kind::Vizier, &viziers).await?;
        if let Some(kubelets) = &kubelets {
            recorder.inside(cluster_id, Kind::Kubelet, kubelets).await?;
        }
        recorder.commit().await?;
        let (interior, children) =
            interior.and_then(|interior| Ok((interior, viziers?))).map_err(Error::Provider)?;
        Ok((interior, Reading { children, ..reading }))
    }

    async fn enter<'a>(
        &self,
        link: &'a Link,
        cluster: &Record,
        reading: &Reading,
    ) -> std::result::Result<Interior<'a>, Fault> {
        // Where a person could have no kubeconfig, the provider is not asked for ours.
        if link.connection.issues_access() {
            let stored = async { self.store.read().await?.connection_record(&link.id).await }.await;
            let traits = stored
                .ok()
                .flatten()
                .and_then(|mut it| it.regions.remove(&cluster.region))
                .unwrap_or_default()
                .traits;
            let obstacle = match cluster.summary.phase {
                Phase::Creating => Some("The cluster is still being created.".to_owned()),
                Phase::Deleting => Some("The cluster is being deleted.".to_owned()),
                _ => (link.provider.kubeconfig)(&Facts {
                    traits,
                    cluster: Some(reading.clone()),
                    ..Facts::default()
                })
                .err(),
            };
            obstacle.map_or(Ok(()), |reason| Err(Fault::new("unavailable", reason)))?;
        }
        let record = async { self.audit_access(link, cluster).await.is_ok() };
        link.connection.enter(&cluster.region, reading, record).await.map_err(|error| error.fault())
    }

    async fn audit_access(&self, link: &Link, cluster: &Record) -> Result<()> {
        let name = &cluster.summary.name;
        let system =
            Entry { actor: "system".to_owned(), connection_id: Some(link.id.clone()), ..Entry::default() };
        let summary = format!("Asked for access to the Kubernetes API of {name}, for Quarterdeck's own use");
        let mut writer = self.store.write().await?;
        writer.audit(system.about("cluster.access", name, summary)).await?;
        Ok(writer.commit().await?)
    }
}
