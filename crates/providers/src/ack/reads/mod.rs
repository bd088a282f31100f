//! Lists clusters, and reads one with all that it holds.

pub mod catalogs;
mod paging;
pub mod policies;
pub mod tasks;
mod translate;

use std::collections::HashSet;
use std::time::Duration;

use paging::{CLUSTERS, EVENTS, NODES};
use quarterdeck_core::document::text;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use serde_json::Value;
use tokio::time::{Instant, timeout};
use translate::{is_deleted, pool_id};

use super::api::{Api, entries};
use super::calls::{Ids, LIST_CLUSTERS, LIST_POOLS, READ_CLUSTER, READ_POOL};
use super::fault::{CLUSTER_NOT_FOUND, POOL_NOT_FOUND, nonsense};
use crate::{Error, ErrorKind, Known};

/// Tasks, events or policies that hang must leave a plan time to be made without them.
const PATIENCE: Duration = Duration::from_secs(10);
const KEPT_EVENTS: usize = 100;

/// The region is the one that was asked: in ACK's own example, a cluster's `region_id` is a zone.
pub async fn list(api: &Api<'_>) -> Result<Vec<Reading>, Error> {
    let listed = CLUSTERS.all(api, Ids::default()).await?;
    // One without an id spoils the list, since leaving it out would look like a deletion.
    let clusters =
        listed.into_iter().filter(|cluster| !is_deleted(&cluster["state"])).map(translate::cluster);
    clusters.collect::<Option<_>>().ok_or_else(|| nonsense(&LIST_CLUSTERS))
}

pub async fn cluster(api: &Api<'_>, id: &str, known: &Known) -> Result<Option<Reading>, Error> {
    let Some(mut cluster) = find_cluster(api, id).await?.and_then(translate::cluster) else {
        return Ok(None);
    };
    let main = async {
        add_pools(api, &mut cluster, &known.fleets).await?;
        // Last, so that a change seen in a pool has its task.
        match patiently(tasks::feed(api, id, known.newest_task, last_page_by())).await {
            Ok(tasks) => cluster.tasks = Some(tasks),
            Err(error) => drop(cluster.gaps.insert(Kind::Task, error.message)),
        }
        Ok::<_, Error>(())
    };
    let extras = async { Ok(tokio::join!(patiently(events(api, id)), patiently(policies::list(api, id)))) };
    let (events, policies) = match tokio::try_join!(main, extras) {
        // The cluster went between two calls.
        Err(error) if error.kind == ErrorKind::NotFound && find_cluster(api, id).await?.is_none() => {
            return Ok(None);
        }
        read => read?.1,
    };
    for (kind, read) in [(Kind::Policy, policies), (Kind::Event, events)] {
        match read {
            Ok(items) => cluster.children.extend(items),
            Err(error) => drop(cluster.gaps.insert(kind, error.message)),
        }
    }
    Ok(Some(cluster))
}

/// The cluster without what it holds.
pub async fn bare_cluster(api: &Api<'_>, id: &str) -> Result<Reading, Error> {
    existing(find_cluster(api, id).await?.and_then(translate::cluster), "cluster")
}

pub fn existing<T>(found: Option<T>, noun: &str) -> Result<T, Error> {
    let message = format!("ACK no longer has the {noun}.");
    found.ok_or_else(|| Error::new(ErrorKind::NotFound, message, "It may have been deleted. Look again."))
}

pub async fn find_cluster(api: &Api<'_>, id: &str) -> Result<Option<Value>, Error> {
    match api.find(&READ_CLUSTER, Ids::cluster(id), &Value::Null, |fault| fault.is(CLUSTER_NOT_FOUND)).await?
    {
        Some(other) if other["cluster_id"] != id => Err(nonsense(&READ_CLUSTER)),
        found => Ok(found.filter(|cluster| !is_deleted(&cluster["state"]))),
    }
}

pub async fn find_pool(api: &Api<'_>, cluster: &str, id: &str) -> Result<Option<Value>, Error> {
    let ids = Ids { pool: Some(id), ..Ids::cluster(cluster) };
    match api.find(&READ_POOL, ids, &Value::Null, |fault| fault.is(POOL_NOT_FOUND)).await? {
        Some(other) if pool_id(&other) != id => Err(nonsense(&READ_POOL)),
        found => Ok(found.filter(|pool| !is_deleted(&pool["status"]["state"]))),
    }
}

/// A node outside any pool, such as a dedicated cluster's master, is left out.
async fn add_pools(api: &Api<'_>, cluster: &mut Reading, known: &[String]) -> Result<(), Error> {
    let mut pools = pools(api, &cluster.provider_id, known).await?;
    if pools.is_empty() {
        return Ok(());
    }
    let nodes = match NODES.all(api, Ids::cluster(&cluster.provider_id)).await {
        // ACK may not be able to ask such a cluster for its nodes, and it must still be possible to delete it.
        Err(error)
            if !matches!(cluster.summary.phase, Phase::Ready | Phase::Updating)
                && error.kind != ErrorKind::NotFound =>
        {
            cluster.gaps.insert(Kind::Node, error.message);
            vec![]
        }
        nodes => nodes?,
    };
    for node in nodes {
        if let Some(pool) = pools.iter_mut().find(|pool| node["nodepool_id"] == pool.provider_id) {
            pool.children.extend(translate::node(node));
        }
    }
    cluster.children = pools;
    Ok(())
}

async fn pools(api: &Api<'_>, cluster: &str, known: &[String]) -> Result<Vec<Reading>, Error> {
    let mut reply = api.get(&LIST_POOLS, Ids::cluster(cluster), &Value::Null).await?;
    let listed =
        reply.as_object_mut().and_then(|reply| entries(reply.remove("nodepools").unwrap_or_default()));
    let listed = listed.filter(|all| all.iter().all(|pool| !pool_id(pool).is_empty()));
    let (mut pools, mut seen) = (Vec::new(), HashSet::new());
    for pool in listed.ok_or_else(|| nonsense(&LIST_POOLS))? {
        if !seen.insert(pool_id(&pool).to_owned()) || is_deleted(&pool["status"]["state"]) {
            continue;
        }
        // The published list has no kubelet settings.
        match pool.get("node_config") {
            Some(_) => pools.push(pool),
            None => pools.extend(find_pool(api, cluster, pool_id(&pool)).await?),
        }
    }
    for id in known.iter().filter(|id| !seen.contains(*id)) {
        pools.extend(find_pool(api, cluster, id).await?);
    }
    Ok(pools.into_iter().map(translate::pool).collect())
}

async fn events(api: &Api<'_>, cluster: &str) -> Result<Vec<Reading>, Error> {
    let enough = |events: &[Value]| events.len() >= KEPT_EVENTS;
    let events = EVENTS.latest(api, Ids::cluster(cluster), "time", enough, last_page_by()).await?;
    let named = events.into_iter().rev().filter_map(|event| Some((text(&event["event_id"])?, event)));
    Ok(named.take(KEPT_EVENTS).map(|(id, event)| translate::event(id, event)).collect())
}

/// On a slow connection, a long history is cut short rather than never read.
fn last_page_by() -> Instant {
    Instant::now() + PATIENCE / 2
}

async fn patiently<T>(read: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let late = || Error::provider(format!("ACK did not answer within {} seconds.", PATIENCE.as_secs()));
    timeout(PATIENCE, read).await.unwrap_or_else(|_| Err(late()))
}
