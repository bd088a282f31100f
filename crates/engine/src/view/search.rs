//! The quick search, and what surrounds a search of tasks: its histogram and the kinds to filter by.

use std::time::Duration;

use jiff::tz::TimeZone;
use quarterdeck_core::api::{Cluster, Histogram, Matches, Named};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Paging, Record, ResourceFilter, TaskFilter};

use super::{Viewpoint, bars};
use crate::Result;

/// Rows in each of the quick search's lists.
const ROWS: u32 = 6;

impl Viewpoint<'_> {
    pub async fn search(&self, words: &str) -> Result<Matches> {
        let rows = Paging::first(ROWS);
        let filter = ResourceFilter { words: words.to_owned(), uncounted: true, ..Default::default() };
        let named = self.named(words).await?;
        let tasks = self.confine(TaskFilter { words: words.to_owned(), ..Default::default() });
        let (clusters, fleets, tasks) =
            tokio::try_join!(self.matching_clusters(&filter, &named), self.fleets(&filter, &rows), async {
                Ok(self.engine.store.read().await?.task_batch(&tasks, &rows).await?)
            },)?;
        Ok(Matches { named, clusters, fleets: fleets.items, tasks: tasks.items })
    }

    /// Present ones first. One that has this very name, or had it, is shown however many others have it in theirs.
    async fn matching_clusters(&self, filter: &ResourceFilter, named: &[Named]) -> Result<Vec<Cluster>> {
        let ever = ResourceFilter { with_deleted: true, ..filter.clone() };
        let ever = self.clusters(&ever, &Paging::first(2 * ROWS)).await?.items;
        // One match has no order to find, and a narrow search passes over every cluster.
        let mut clusters = match ever.len() {
            0 | 1 => Vec::new(),
            _ => self.clusters(filter, &Paging::first(ROWS)).await?.items,
        };
        let has = |clusters: &[Cluster], id: &str| clusters.iter().any(|shown| shown.resource.id == id);
        for exact in named.iter().filter(|named| named.kind == Kind::Cluster).take(ROWS as usize) {
            if !has(&clusters, &exact.id) {
                let cluster_id = Some(exact.id.clone());
                let only = ResourceFilter { cluster_id, with_deleted: true, ..Default::default() };
                clusters.extend(self.clusters(&only, &Paging::first(1)).await?.items);
            }
        }
        for cluster in ever {
            if clusters.len() < ROWS as usize && !has(&clusters, &cluster.resource.id) {
                clusters.push(cluster);
            }
        }
        Ok(clusters)
    }

    async fn named(&self, words: &str) -> Result<Vec<Named>> {
        let records = self.engine.store.read().await?.named(words, self.scope().as_deref()).await?;
        let context = self.context(&records).await?;
        let is_repeat = |record: &Record| records.iter().any(|other| stands_for(other, record));
        let show = |record: &Record| {
            let (seen, _) = self.seer(record, &context)?;
            (!record.kind.is_inside() || seen.reaches_inside()).then(|| Named {
                id: record.id.clone(),
                kind: if record.kind == Kind::Kubelet { Kind::Node } else { record.kind },
                name: record.summary.name.clone(),
                address: record.summary.address.clone(),
                fleet: record.parent_id.clone().filter(|_| record.kind == Kind::Node),
                cluster: record.cluster_id.clone(),
                cluster_name: context.root_of(record).summary.name.clone(),
                connection: seen.record.name.clone(),
                deleted_at: record.deleted_at,
            })
        };
        Ok(records.iter().filter(|record| !is_repeat(record)).filter_map(show).collect())
    }

    /// Over the filter's range, which by default is from the first match until now.
    pub async fn histogram(&self, filter: TaskFilter, zone: &TimeZone) -> Result<Histogram> {
        let filter = self.confine(filter);
        let edges = |first: Time, last: Time| {
            // A provider's clock may be ahead of ours.
            let end = filter.to.unwrap_or(self.now.max(last) + Duration::from_millis(1));
            let edges = bars::edges(filter.from.unwrap_or(first), end, zone).into_iter();
            edges
                .map(|edge| filter.to.unwrap_or(edge).min(edge).max(filter.from.unwrap_or_default()))
                .collect()
        };
        Ok(self.engine.store.read().await?.histogram(&filter, edges).await?)
    }

    pub async fn task_kinds(&self) -> Result<Vec<String>> {
        Ok(self.engine.store.read().await?.task_kinds(self.scope().as_deref()).await?)
    }
}

/// Of the provider's and Kubernetes's records of one machine, the provider's is shown, since it knows the fleet.
fn stands_for(node: &Record, kubelet: &Record) -> bool {
    let (one, other) = (&node.summary, &kubelet.summary);
    (node.kind, kubelet.kind) == (Kind::Node, Kind::Kubelet)
        && node.cluster_id == kubelet.cluster_id
        && (one.name == other.name || (one.address.is_some() && one.address == other.address))
        && (node.deleted_at.is_none() || kubelet.deleted_at.is_some())
}
