//! Lists clusters, and reads one with all that it holds.

pub mod catalogs;
mod paging;
pub mod policies;
mod pools;
pub mod tasks;
mod translate;

use std::time::Duration;

use paging::{CLUSTERS, EVENTS};
pub use pools::find_pool;
use quarterdeck_core::document::text;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use serde_json::Value;
use tokio::time::{Instant, timeout};
use translate::is_deleted;

use super::api::Api;
use super::calls::{Ids, LIST_CLUSTERS, READ_CLUSTER};
use super::fault::{CLUSTER_NOT_FOUND, nonsense};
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
        pools::add(api, &mut cluster, &known.fleets).await?;
        // Last, so that a change seen in a pool has its task.
        match feed(api, id, known.newest_task).await {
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

pub async fn feed(api: &Api<'_>, id: &str, since: Option<Time>) -> Result<Vec<ProviderTask>, Error> {
    patiently(tasks::feed(api, id, since, last_page_by())).await
}

/// The cluster without what it holds.
pub async fn bare_cluster(api: &Api<'_>, id: &str) -> Result<Reading, Error> {
    existing(find_cluster(api, id).await?.and_then(translate::cluster), "cluster")
}

pub fn existing<T>(found: Option<T>, noun: &str) -> Result<T, Error> {
    let message = format!("ACK no longer has the {noun}.");
    found.ok_or_else(|| Error::gone(message))
}

pub async fn find_cluster(api: &Api<'_>, id: &str) -> Result<Option<Value>, Error> {
    match api.find(&READ_CLUSTER, Ids::cluster(id), &Value::Null, |fault| fault.is(CLUSTER_NOT_FOUND)).await?
    {
        Some(other) if other["cluster_id"] != id => Err(nonsense(&READ_CLUSTER)),
        found => Ok(found.filter(|cluster| !is_deleted(&cluster["state"]))),
    }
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
