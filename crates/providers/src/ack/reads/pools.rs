//! A cluster's pools and their nodes. What cannot be read of them is a gap, so that the cluster can still be
//! edited and deleted, and its tasks stopped.

use std::collections::HashSet;

use quarterdeck_core::document::{at, is_empty};
use quarterdeck_core::resource::{Kind, Phase, Reading};
use serde_json::Value;

use super::find_cluster;
use super::paging::NODES;
use super::translate::{self, is_deleted, pool_id};
use crate::ack::api::{Api, entries};
use crate::ack::calls::{Ids, LIST_POOLS, READ_POOL};
use crate::ack::fault::{Fault, POOL_NOT_FOUND, nonsense};
use crate::{Error, ErrorKind};

/// A pool that is left out takes its nodes along.
const BOTH: &[Kind] = &[Kind::Fleet, Kind::Node];

/// A node outside any pool, such as a dedicated cluster's master, is left out.
pub async fn add(api: &Api<'_>, cluster: &mut Reading, known: &[String]) -> Result<(), Error> {
    let id = cluster.provider_id.clone();
    let listed = match listed(api, &id).await {
        Err(error) if !matches!(cluster.summary.phase, Phase::Ready | Phase::Updating) => {
            return leave_gap(api, cluster, BOTH, error).await;
        }
        listed => listed?,
    };
    let (mut reads, mut seen) = (Vec::new(), HashSet::new());
    for pool in listed {
        if seen.insert(pool_id(&pool).to_owned()) && !is_deleted(&pool["status"]["state"]) {
            reads.push(completed(api, &id, pool).await.map(Some));
        }
    }
    for unlisted in known.iter().filter(|id| !seen.contains(*id)) {
        reads.push(find(api, &id, unlisted, Fault::finds_no_pool).await);
    }
    let mut pools = Vec::new();
    for read in reads {
        match read {
            Ok(pool) => pools.extend(pool.map(translate::pool)),
            Err(error) => leave_gap(api, cluster, BOTH, error).await?,
        }
    }
    if pools.is_empty() {
        return Ok(());
    }
    match NODES.all(api, Ids::cluster(&id)).await {
        Ok(nodes) => {
            for node in nodes {
                if let Some(pool) = pools.iter_mut().find(|pool| node["nodepool_id"] == pool.provider_id) {
                    pool.children.extend(translate::node(node));
                }
            }
        }
        Err(error) => leave_gap(api, cluster, &[Kind::Node], error).await?,
    }
    cluster.children = pools;
    Ok(())
}

pub async fn find_pool(api: &Api<'_>, cluster: &str, id: &str) -> Result<Option<Value>, Error> {
    find(api, cluster, id, |fault| fault.is(POOL_NOT_FOUND)).await
}

async fn find(
    api: &Api<'_>,
    cluster: &str,
    id: &str,
    is_gone: fn(&Fault) -> bool,
) -> Result<Option<Value>, Error> {
    let ids = Ids { pool: Some(id), ..Ids::cluster(cluster) };
    match api.find(&READ_POOL, ids, &Value::Null, is_gone).await? {
        Some(other) if pool_id(&other) != id => Err(nonsense(&READ_POOL)),
        found => Ok(found.filter(|pool| !is_deleted(&pool["status"]["state"]))),
    }
}

async fn listed(api: &Api<'_>, cluster: &str) -> Result<Vec<Value>, Error> {
    let mut reply = api.get(&LIST_POOLS, Ids::cluster(cluster), &Value::Null).await?;
    let listed =
        reply.as_object_mut().and_then(|reply| entries(reply.remove("nodepools").unwrap_or_default()));
    listed.filter(|all| all.iter().all(|pool| !pool_id(pool).is_empty())).ok_or_else(|| nonsense(&LIST_POOLS))
}

/// The published list has no kubelet settings, so their absence says nothing. A pool that is listed is not gone.
async fn completed(api: &Api<'_>, cluster: &str, listed: Value) -> Result<Value, Error> {
    let settings = at(&listed, "/node_config/kubelet_configuration");
    if settings.is_object() && !is_empty(settings) {
        return Ok(listed);
    }
    Ok(find_pool(api, cluster, pool_id(&listed)).await?.unwrap_or(listed))
}

/// Passes `error` on only if the cluster itself has gone.
async fn leave_gap(api: &Api<'_>, cluster: &mut Reading, kinds: &[Kind], error: Error) -> Result<(), Error> {
    if error.kind == ErrorKind::NotFound && find_cluster(api, &cluster.provider_id).await?.is_none() {
        return Err(error);
    }
    cluster.gaps.extend(kinds.iter().map(|kind| (*kind, error.message.clone())));
    Ok(())
}
