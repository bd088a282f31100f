//! Reading and changing clusters behind the console's back, from Rust and from the control API.
//!
//! A `field` is a top-level name, known to ACK or not, or a pointer such as `/status/state`.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::catalog::VERSIONS;
use super::document::{put, text};
use super::model::Cluster;
use super::pool::Pool;
use super::{Ack, Cloud, estate};
use crate::invent::{DAY, shifted};
use crate::provider::NotFound;

impl Ack {
    /// Adds a finished, public cluster to `cn-hangzhou` and returns its id. It runs 1.32.1-aliyun.1, from which
    /// both a patch and a minor upgrade exist, and has no pools, policies, tasks or events.
    pub fn add_cluster(&self, name: &str) -> String {
        self.add_cluster_in(Self::REGIONS[0], name)
    }

    /// The same in any region.
    pub fn add_cluster_in(&self, region: &str, name: &str) -> String {
        let (cloud, created) = (&mut *self.meddle(), shifted(Timestamp::now(), -90 * DAY));
        let cluster = estate::running(&mut cloud.conductor.rng, region, name, VERSIONS[2], created);
        let id = cluster.id.clone();
        cloud.clusters.insert(id.clone(), cluster);
        id
    }

    /// Removes a cluster at once, with its tasks.
    pub fn remove_cluster(&self, cluster: &str) -> Result<(), NotFound> {
        let id = self.change(cluster, |cluster, _| Ok(cluster.id.clone()))?;
        self.cloud().clusters.remove(&id);
        Ok(())
    }

    /// Adds a finished pay-as-you-go pool of a fixed size, and returns its id.
    pub fn add_pool(&self, cluster: &str, name: &str, count: u32) -> Result<String, NotFound> {
        self.change(cluster, |cluster, rng| {
            Ok(estate::add_pool(rng, cluster, name, count, &json!({}), Timestamp::now()))
        })
    }

    /// Removes a pool at once.
    pub fn remove_pool(&self, cluster: &str, pool: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            let id = pool_of(cluster, pool)?.id.clone();
            cluster.pools.retain(|pool| pool.id != id);
            Ok(())
        })
    }

    /// Resizes a pool at once and with no task, as the autoscaler does.
    pub fn resize_pool(&self, cluster: &str, pool: &str, count: u32) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let pool = pool_of(cluster, pool)?;
            pool.resize(rng, count as usize, Timestamp::now());
            pool.settle(&[]);
            Ok(())
        })
    }

    /// Replaces a pool's oldest node by a new one at once and with no task, as when a spot instance is reclaimed.
    pub fn replace_node(&self, cluster: &str, pool: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let pool = pool_of(cluster, pool)?;
            let count = pool.nodes.len();
            pool.nodes.drain(..count.min(1));
            pool.resize(rng, count, Timestamp::now());
            pool.settle(&[]);
            Ok(())
        })
    }

    /// Sets a field of a cluster. A `state` outlasts running tasks.
    pub fn set_cluster(&self, cluster: &str, field: &str, value: impl Into<Value>) -> Result<(), NotFound> {
        self.set(cluster, field, value.into(), |cluster| Some(&mut cluster.fields))
    }

    /// The same for a pool.
    pub fn set_pool(
        &self,
        cluster: &str,
        pool: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.set(cluster, field, value.into(), |cluster| Some(&mut pool_of(cluster, pool).ok()?.fields))
    }

    /// The same for a node, until it is repaired.
    pub fn set_node(
        &self,
        cluster: &str,
        node: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.set(cluster, field, value.into(), |cluster| {
            let mut nodes = cluster.pools.iter_mut().flat_map(|pool| &mut pool.nodes);
            Some(&mut nodes.find(|known| known.id == node || known.name == node)?.overrides)
        })
    }

    /// The same for a policy instance.
    pub fn set_policy(
        &self,
        cluster: &str,
        instance: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.set(cluster, field, value.into(), |cluster| {
            cluster.policies.iter_mut().flatten().find(|policy| policy["instance_name"] == instance)
        })
    }

    /// Sets what the replies say of a task. The task itself goes on as before.
    pub fn set_task(
        &self,
        cluster: &str,
        task: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.set(cluster, field, value.into(), |cluster| {
            Some(&mut cluster.tasks.iter_mut().find(|known| known.id == task)?.overrides)
        })
    }

    /// Adds a policy instance that warns in every namespace, and returns its name.
    pub fn add_policy(&self, cluster: &str, policy: &str, parameters: &str) -> Result<String, NotFound> {
        self.change(cluster, |cluster, rng| Ok(cluster.add_policy(rng, policy, parameters)))
    }

    /// Makes the policy calls fail, and drops the instances, until a policy is added.
    pub fn remove_policy_addon(&self, cluster: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            cluster.policies = None;
            Ok(())
        })
    }

    /// Adds an event that belongs to no task.
    pub fn add_event(&self, cluster: &str, level: &str, reason: &str, message: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let data = json!({"level": level, "reason": reason, "message": message});
            let event =
                json!({"type": "cluster_status", "source": "system", "subject": cluster.id, "data": data});
            cluster.record(rng, &event, Timestamp::now());
            Ok(())
        })
    }

    /// Adds ended tasks, some of them failed, that are older than all the others.
    pub fn add_past_tasks(&self, cluster: &str, count: usize) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            cluster.add_past_tasks(count, Timestamp::now());
            Ok(())
        })
    }

    /// Divides `total` past tasks among all clusters.
    pub(crate) fn spread_past_tasks(&self, mut total: usize) {
        let (clusters, now) = (&mut self.cloud().clusters, Timestamp::now());
        for (left, cluster) in (1..=clusters.len()).rev().zip(clusters.values_mut()) {
            let share = total.div_ceil(left);
            cluster.add_past_tasks(share, now);
            total -= share;
        }
    }

    /// Every cluster, as in a single read.
    pub fn clusters(&self) -> Vec<Value> {
        self.cloud().clusters.values().filter(|cluster| !cluster.is_gone).map(Cluster::detail).collect()
    }

    /// A cluster, as in a single read. None once it is deleted.
    pub fn cluster(&self, cluster: &str) -> Option<Value> {
        self.read(cluster, |cluster| (!cluster.is_gone).then(|| cluster.detail()))
    }

    /// A pool, as in a single read.
    pub fn pool(&self, cluster: &str, pool: &str) -> Option<Value> {
        self.read(cluster, |cluster| Some(pool_of(cluster, pool).ok()?.document()))
    }

    /// Every pool of a cluster, oldest first.
    pub fn pools(&self, cluster: &str) -> Vec<Value> {
        self.read(cluster, |cluster| cluster.pools.iter().map(Pool::document).collect())
    }

    /// Every node of a pool, in the order of a rollout.
    pub fn nodes(&self, cluster: &str, pool: &str) -> Vec<Value> {
        let nodes = |pool: &mut Pool| pool.nodes.iter().map(|node| pool.node_document(node)).collect();
        self.read(cluster, |cluster| pool_of(cluster, pool).map(nodes).unwrap_or_default())
    }

    /// Every task of a cluster, oldest first, as in a single read.
    pub fn tasks(&self, cluster: &str) -> Vec<Value> {
        self.read(cluster, |cluster| {
            let places = (0..cluster.task_count()).rev();
            places.filter_map(|place| cluster.show_task(place, |task| task.detail(&cluster.id))).collect()
        })
    }

    /// Every policy instance of a cluster.
    pub fn policies(&self, cluster: &str) -> Vec<Value> {
        self.read(cluster, |cluster| cluster.policies.clone().unwrap_or_default())
    }

    /// What DescribeClusterResources lists, with the resources of add-ons.
    pub fn resources(&self, cluster: &str) -> Vec<Value> {
        self.read(cluster, |cluster| cluster.resources.clone())
    }

    /// The ids of the instances and resources that tasks have released, even after the cluster's deletion.
    pub fn released(&self, cluster: &str) -> Vec<String> {
        self.read(cluster, |cluster| cluster.released.clone())
    }

    fn read<T: Default>(&self, cluster: &str, read: impl FnOnce(&mut Cluster) -> T) -> T {
        self.find(cluster, |cluster, _| Ok(read(cluster))).unwrap_or_default()
    }

    fn set(
        &self,
        cluster: &str,
        field: &str,
        value: Value,
        find: impl FnOnce(&mut Cluster) -> Option<&mut Value>,
    ) -> Result<(), NotFound> {
        self.change(cluster, |found, _| {
            put(find(found).ok_or_else(|| NotFound(format!("such item in {cluster}")))?, field, value);
            Ok(())
        })
    }

    fn change<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Cluster, &mut Rng) -> Result<T, NotFound>,
    ) -> Result<T, NotFound> {
        drop(self.meddle());
        self.find(name, change)
    }

    /// Of two clusters with one name, the one that is not deleted is meant.
    fn find<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Cluster, &mut Rng) -> Result<T, NotFound>,
    ) -> Result<T, NotFound> {
        let Cloud { clusters, conductor, .. } = &mut *self.cloud();
        let named = clusters
            .values_mut()
            .filter(|cluster| cluster.id == name || text(&cluster.fields, "/name") == name);
        let found = named.min_by_key(|cluster| cluster.is_gone);
        change(found.ok_or_else(|| NotFound(format!("cluster {name}")))?, &mut conductor.rng)
    }
}

fn pool_of<'a>(cluster: &'a mut Cluster, name: &str) -> Result<&'a mut Pool, NotFound> {
    let found = cluster.pools.iter_mut().find(|pool| pool.id == name || pool.name() == name);
    found.ok_or_else(|| NotFound(format!("node pool {name}")))
}
