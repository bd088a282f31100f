//! A node pool and its nodes.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::catalog::{IMAGE, RUNTIMES};
use super::document::{fine_stamp, merge, new_id, number, put, stamp, take, text};
use super::model::Cluster;

pub const KUBELET: &str = "/node_config/kubelet_configuration";
pub const DESIRED_SIZE: &str = "/scaling_group/desired_size";

pub struct Pool {
    pub id: String,
    pub fields: Value,
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub id: String,
    pub name: String,
    pub phase: Phase,
    created: Timestamp,
    /// What differs from an ordinary node in its phase.
    pub overrides: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Joining,
    Serving,
    Leaving,
}

impl Pool {
    /// A pool that is being created, with `wanted` over the defaults.
    pub fn new(rng: &mut Rng, cluster: &Cluster, wanted: &Value, now: Timestamp) -> Self {
        let id = new_id(rng, "np", 32);
        let mut fields = json!({
            "nodepool_info": {
                "nodepool_id": id, "type": "ess", "is_default": cluster.pools.is_empty(), "region_id": cluster.region(),
                "resource_group_id": cluster.fields["resource_group_id"], "created": fine_stamp(now), "updated": fine_stamp(now),
            },
            "status": {"state": "scaling"},
            "auto_scaling": {"enable": false, "min_instances": 0, "max_instances": 0, "type": "cpu"},
            "kubernetes_config": {
                "cms_enabled": false, "cpu_policy": "none", "labels": null, "taints": null, "node_name_mode": "nodeip",
                "runtime": "containerd", "runtime_version": RUNTIMES[0], "unschedulable": false, "user_data": "",
            },
            "management": {"enable": false, "auto_repair": false, "auto_upgrade": false, "auto_vul_fix": false},
            "node_components": kubelet_at(cluster.version()),
            "node_config": {"kubelet_configuration": {}},
            "scaling_group": {
                "scaling_group_id": new_id(rng, "asg-bp1", 17), "instance_types": ["ecs.g7.xlarge"],
                "vswitch_ids": cluster.fields["vswitch_ids"], "instance_charge_type": "PostPaid", "desired_size": 0,
                "image_id": IMAGE, "image_type": "AliyunLinux3", "system_disk_category": "cloud_essd",
                "system_disk_size": 120, "data_disks": [], "key_pair": "", "login_password": "", "period": 0,
                "multi_az_policy": "BALANCE", "scaling_policy": "release", "spot_strategy": "NoSpot", "tags": null,
                "security_group_ids": [cluster.fields["security_group_id"]],
            },
            "tee_config": {"tee_enable": false},
        });
        merge(&mut fields, wanted);
        let mut pool = Self { id, fields, nodes: Vec::new() };
        let size = if pool.autoscales() { "/auto_scaling/min_instances" } else { DESIRED_SIZE };
        pool.resize(rng, number(&pool.fields, size).unwrap_or(0), now);
        pool
    }

    pub fn name(&self) -> &str {
        text(&self.fields, "/nodepool_info/name")
    }

    pub fn autoscales(&self) -> bool {
        self.fields["auto_scaling"]["enable"] == true
    }

    pub fn is_prepaid(&self) -> bool {
        self.fields["scaling_group"]["instance_charge_type"] == "PrePaid"
    }

    pub fn node_ids(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.id.clone()).collect()
    }

    /// Starts nodes joining, or the newest ones leaving, and returns their ids.
    pub fn resize(&mut self, rng: &mut Rng, size: usize, now: Timestamp) -> Vec<String> {
        let before = self.nodes.len();
        while self.nodes.len() < size {
            let region = text(&self.fields, "/nodepool_info/region_id");
            let name = format!("{region}.10.{}.{}.{}", rng.u8(..), rng.u8(..), rng.u8(2..250));
            let id = new_id(rng, "i-bp1", 17);
            self.nodes.push(Node { id, name, phase: Phase::Joining, created: now, overrides: json!({}) });
        }
        self.nodes.iter_mut().skip(size).for_each(|node| node.phase = Phase::Leaving);
        put(&mut self.fields, DESIRED_SIZE, size);
        self.node_ids().split_off(before.min(size))
    }

    /// Nodes finish joining and leaving, but for those that `failed`. Returns the ids of those that left.
    pub fn settle(&mut self, failed: &[String]) -> Vec<String> {
        let is_out = |node: &mut Node| match node.phase {
            Phase::Joining => failed.contains(&node.id),
            Phase::Serving => false,
            Phase::Leaving => !failed.contains(&node.id),
        };
        let left = self.nodes.extract_if(.., is_out).map(|node| node.id).collect();
        self.nodes.iter_mut().for_each(|node| node.phase = Phase::Serving);
        left
    }

    pub fn document(&self) -> Value {
        let count = |phase| self.nodes.iter().filter(|node| node.phase == phase).count();
        let is_sick =
            |node: &&Node| node.overrides.get("node_status").is_some_and(|status| status != "Ready");
        let (serving, sick) = (count(Phase::Serving), self.nodes.iter().filter(is_sick).count());
        let mut status = json!({
            "total_nodes": self.nodes.len(), "serving_nodes": serving, "healthy_nodes": serving.saturating_sub(sick),
            "initial_nodes": count(Phase::Joining), "removing_nodes": count(Phase::Leaving), "offline_nodes": sick,
            "failed_nodes": 0,
        });
        merge(&mut status, &self.fields["status"]);
        let mut document = self.fields.clone();
        put(&mut document, "/status", status);
        if !text(&document, "/scaling_group/login_password").is_empty() {
            put(&mut document, "/scaling_group/login_password", "******");
        }
        if self.autoscales() {
            take(&mut document, "/scaling_group", "desired_size");
        }
        document
    }

    pub fn node_document(&self, node: &Node) -> Value {
        let (state, instance, status) = match node.phase {
            Phase::Joining => ("pending", "Starting", "Unknown"),
            Phase::Serving => ("running", "Running", "Ready"),
            Phase::Leaving => ("stopping", "Stopping", "NotReady"),
        };
        let (group, kind) =
            (&self.fields["scaling_group"], text(&self.fields, "/scaling_group/instance_types/0"));
        let expires =
            if self.is_prepaid() { "2028-03-01T00:00:00+08:00" } else { "2099-12-31T23:59:00+08:00" };
        let mut document = json!({
            "instance_id": node.id, "node_name": node.name, "nodepool_id": self.id, "state": state,
            "instance_status": instance, "node_status": status, "error_message": "", "creation_time": stamp(node.created),
            "expired_time": expires, "host_name": format!("iZ{}Z", node.id.trim_start_matches("i-")),
            "instance_name": format!("worker-k8s-for-cs-{}", self.name()), "instance_role": "Worker",
            "instance_type": kind, "instance_type_family": kind.rsplit_once('.').map(|(family, _)| family),
            "ip_address": [node.name.split_once('.').map(|(_, address)| address)], "is_aliyun_node": true,
            "image_id": group["image_id"], "instance_charge_type": group["instance_charge_type"],
            "spot_strategy": group["spot_strategy"], "source": "ess",
        });
        merge(&mut document, &node.overrides);
        document
    }
}

/// A pool's `node_components`.
pub fn kubelet_at(version: &str) -> Value {
    json!([{"name": "kubelet", "version": version, "config_revision": "1"}])
}
