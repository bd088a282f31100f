//! The kinds of task: what each is called, the stages that it has, and what it does in the end.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::document::{fine_stamp, merge, put, stamp};
use super::model::Cluster;
use super::pool::{DESIRED_SIZE, Pool, kubelet_at};

#[derive(Clone)]
pub enum Work {
    CreateCluster {
        is_public: bool,
    },
    ModifyCluster(Value),
    UpgradeCluster {
        version: String,
        with_pools: bool,
    },
    /// With the ids of what it releases.
    DeleteCluster(Vec<String>),
    CreatePool,
    ModifyPool(Value),
    ScaleOut(Value),
    ScaleIn(Value),
    UpgradePool(Value),
    ConfigureKubelet,
    Repair,
    RemoveNodes {
        drain: bool,
        release: bool,
    },
    DeletePool,
}

impl Work {
    /// The task's type, its target's state meanwhile, and its stages after `PreCheck`.
    /// The first of those works on the task's items.
    pub fn outline(&self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::CreateCluster { .. } => {
                ("cluster_create", "initial", &["CreateControlPlane", "InstallAddons"])
            }
            Self::ModifyCluster(_) => ("cluster_modify", "updating", &["ModifyCluster"]),
            Self::UpgradeCluster { with_pools: false, .. } => {
                ("cluster_upgrade", "upgrading", &["UpgradeControlPlane", "PostCheck"])
            }
            Self::UpgradeCluster { .. } => {
                ("cluster_upgrade", "upgrading", &["UpgradeControlPlane", "UpgradeNodes", "PostCheck"])
            }
            Self::DeleteCluster(_) => {
                ("cluster_delete", "deleting", &["ReleaseResources", "DeleteControlPlane"])
            }
            Self::CreatePool => ("nodepool_create", "scaling", &["CreateInstances", "JoinNodes"]),
            Self::ModifyPool(_) => ("nodepool_update", "updating", &["UpdateNodePool"]),
            Self::ScaleOut(_) => ("nodepool_scaleout", "scaling", &["CreateInstances", "JoinNodes"]),
            Self::ScaleIn(_) => ("nodepool_scalein", "removing", &["RemoveNodes"]),
            Self::UpgradePool(_) => ("nodepool_upgrade", "upgrading", &["UpgradeNodes", "PostCheck"]),
            Self::ConfigureKubelet => {
                ("nodepool_node_kubelet_config_rollout", "updating", &["RestartKubelet", "PostCheck"])
            }
            Self::Repair => ("nodepool_repair", "repairing", &["RepairNodes", "PostCheck"]),
            Self::RemoveNodes { drain: true, .. } => {
                ("nodepool_node_remove", "removing", &["DrainNodes", "RemoveNodes"])
            }
            Self::RemoveNodes { .. } => ("nodepool_node_remove", "removing", &["RemoveNodes"]),
            Self::DeletePool => ("nodepool_delete", "deleting", &["RemoveNodes", "DeleteScalingGroup"]),
        }
    }

    pub fn can_be_steered(&self) -> bool {
        matches!(self, Self::UpgradeCluster { .. } | Self::UpgradePool(_) | Self::ConfigureKubelet)
    }

    /// The state of its target after a failure, if that is not the usual one.
    pub fn failed_state(&self) -> Option<&'static str> {
        match self {
            Self::CreateCluster { .. } | Self::CreatePool => Some("failed"),
            Self::DeleteCluster(_) => Some("delete_failed"),
            _ => None,
        }
    }

    pub fn finish_cluster(&self, cluster: &mut Cluster, now: Timestamp) {
        match self {
            Self::CreateCluster { is_public } => cluster.come_up(*is_public),
            Self::ModifyCluster(patch) => merge(&mut cluster.fields, patch),
            Self::UpgradeCluster { version, with_pools } => {
                put(&mut cluster.fields, "/current_version", version.as_str());
                for pool in cluster.pools.iter_mut().filter(|_| *with_pools) {
                    put(&mut pool.fields, "/node_components", kubelet_at(version));
                }
            }
            Self::DeleteCluster(released) => {
                cluster.released.extend_from_slice(released);
                cluster.is_gone = true;
            }
            _ => {}
        }
        put(&mut cluster.fields, "/updated", stamp(now));
    }

    /// Returns the ids of the instances that it releases.
    pub fn finish_pool(
        &self,
        pool: &mut Pool,
        done: &[String],
        failed: &[String],
        now: Timestamp,
    ) -> Vec<String> {
        let mut released = pool.settle(failed);
        match self {
            Self::ModifyPool(patch)
            | Self::ScaleOut(patch)
            | Self::ScaleIn(patch)
            | Self::UpgradePool(patch) => {
                merge(&mut pool.fields, patch);
            }
            Self::Repair => {
                let repaired = pool.nodes.iter_mut().filter(|node| done.contains(&node.id));
                repaired.for_each(|node| node.overrides = json!({}));
            }
            Self::RemoveNodes { release, .. } => {
                put(&mut pool.fields, DESIRED_SIZE, pool.nodes.len());
                released.retain(|_| *release);
            }
            Self::DeletePool => released = pool.node_ids(),
            _ => {}
        }
        put(&mut pool.fields, "/nodepool_info/updated", fine_stamp(now));
        released.retain(|_| !pool.is_prepaid());
        released
    }
}
