//! A watch on each cluster's own Kubernetes API. It goes on beside the provider's reads, so that neither waits for the
//! other, and no cluster for another.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_providers::Look;
use quarterdeck_store::{Record, now};
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;

use super::record::{BUSY_INTERVAL, SWEEP};
use crate::link::Link;
use crate::{Engine, Error, Result};

/// How many clusters of a region are read at once, in each of the two lanes.
const AT_ONCE: usize = 8;

/// Clusters that are known to answer have a lane of their own, where no private endpoint holds them up.
struct Lanes {
    answering: Semaphore,
    others: Semaphore,
}

impl Engine {
    /// Keeps a watch on each cluster that the region's listings have.
    pub(super) async fn keep_watching(
        self: &Arc<Self>,
        link: &Arc<Link>,
        region: &str,
        mut listed: watch::Receiver<bool>,
    ) {
        let lanes = Arc::new(Lanes { answering: Semaphore::new(AT_ONCE), others: Semaphore::new(AT_ONCE) });
        let is_needed = link.settings().kubernetes_access || !link.connection.issues_access();
        let mut watches = HashMap::new();
        while is_needed && listed.changed().await.is_ok() {
            let sighted = async { self.store.read().await?.sighted(&link.id, region).await };
            let Ok(mut sighted) = sighted.await else { continue };
            sighted.retain(|(_, sighting)| sighting.missing_since.is_none());
            link.connection.keep_access_to(
                region,
                &HashSet::from_iter(sighted.iter().map(|(it, _)| it.provider_id.as_str())),
            );
            // A new phase starts a new watch, which looks at once.
            let mut old = std::mem::take(&mut watches);
            watches.extend(sighted.into_iter().map(|(cluster, sighting)| {
                let answers = !link.connection.issues_access() && sighting.blind.is_none();
                let key = (cluster.id, cluster.summary.phase, answers);
                let start =
                    || tokio::spawn(self.clone().watch(link.clone(), key.0.clone(), answers, lanes.clone()));
                let watch = old.remove(&key).unwrap_or_else(|| AbortOnDropHandle::new(start()));
                (key, watch)
            }));
        }
    }

    /// Of the connections that reach into a cluster, the one that last read it goes on while that works. Otherwise each
    /// would write its own permissions and failures over the other's. One that may write comes before one that may not.
    pub(super) fn is_watched_by_another(&self, link: &Link, cluster: &Record) -> bool {
        let visit = cluster
            .inside
            .get(&Kind::Vizier)
            .filter(|visit| visit.error.is_none() && visit.connection_id != link.id);
        let Some((visit, other)) = visit.and_then(|visit| Some((visit, self.link(&visit.connection_id)?)))
        else {
            return false;
        };
        let yields = other.settings().read_only && !link.settings().read_only;
        now().since(visit.tried_at) < other.settings().refresh.saturating_mul(SWEEP) && !yields
    }

    async fn watch(
        self: Arc<Self>,
        link: Arc<Link>,
        cluster_id: String,
        mut answers: bool,
        lanes: Arc<Lanes>,
    ) {
        let (refresh, mut relist) = (link.settings().refresh, link.relist.subscribe());
        let (mut swept_at, mut failures) = (None::<Instant>, 0);
        loop {
            let turn = if answers { &lanes.answering } else { &lanes.others }.acquire().await;
            let is_sweep =
                failures > 0 || swept_at.is_none_or(|at| at.elapsed() >= refresh.saturating_mul(SWEEP));
            swept_at = if is_sweep { Some(Instant::now()) } else { swept_at };
            let outcome = self
                .take_turn_inside(&link, &cluster_id, if is_sweep { Look::Thorough } else { Look::Brief })
                .await;
            drop(turn);
            answers = outcome.is_ok();
            match outcome {
                Ok(rest) => {
                    failures = 0;
                    tokio::time::sleep(rest).await;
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

    /// Returns how long to rest.
    async fn take_turn_inside(&self, link: &Link, cluster_id: &str, look: Look) -> Result<Duration> {
        let (refresh, mut reader) = (link.settings().refresh, self.store.read().await?);
        let cluster = reader.resource(cluster_id).await?.ok_or(Error::NotFound("cluster"))?;
        let is_blind = reader.sighting(cluster_id, &link.id).await?.is_some_and(|it| it.blind.is_some());
        drop(reader);
        if self.is_watched_by_another(link, &cluster)
            || (is_blind && self.is_seen_by_another(link, cluster_id).await?)
        {
            return Ok(refresh);
        }
        let is_due = cluster.read_due <= now()
            || cluster.read_error.is_some()
            || cluster.summary.phase == Phase::Unknown;
        let deep = if is_due && !link.connection.issues_access() {
            self.read_known(link, &cluster).await.map(drop)
        } else {
            Ok(())
        };
        if !link.settings().kubernetes_access {
            return deep.map(|()| refresh);
        }
        let is_busy = match self.read_inside(link, cluster_id, look).await {
            Ok((_, read)) => read.children_of(Kind::Vizier).any(|it| it.summary.phase.is_busy()),
            // It answers, and may well give its nodes.
            Err(Error::Provider(fault)) if fault.code == "forbidden" => false,
            Err(error) => return Err(error),
        };
        deep.map(|()| if is_busy { BUSY_INTERVAL.min(refresh) } else { refresh })
    }
}
