//! Clusters, node groups, nodes and tasks. Documents are kept as JSON objects, so that any field can be set.

use fastrand::Rng;
use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};

use super::catalog::{NODE_LIMIT, PROJECT};
use crate::agenda::Ticket;
use crate::certificates::Authority;
use crate::{invent, keystone};

const ONLY_IN_DETAIL: [&str; 6] = [
    "cni_cilium_settings",
    "maintenance_last_start",
    "maintenance_window_end",
    "maintenance_window_start",
    "pki_tree_updated_at",
    "registries_integration",
];

pub struct Cluster {
    pub id: String,
    pub region: &'static str,
    pub record: Record,
    pub groups: Vec<Group>,
    /// Oldest first.
    pub tasks: Vec<Task>,
    /// Made at the first download of a kubeconfig after each rotation.
    pub authority: Option<Box<Authority>>,
}

pub struct Group {
    pub id: String,
    pub record: Record,
    pub nodes: Vec<Node>,
    /// A new group is not in replies until then.
    pub visible_at: Timestamp,
    /// The beginning of its nodes' names.
    hostname: String,
}

/// The document of a cluster or group.
pub struct Record {
    pub fields: Value,
    /// The work whose end may change the status.
    pub work: Option<Ticket>,
}

#[derive(Serialize)]
pub struct Node {
    pub id: String,
    created_at: String,
    pub updated_at: String,
    hostname: String,
    /// Empty until the server is up.
    pub ip: String,
    nodegroup_id: String,
    os_server_id: String,
}

pub struct Task {
    pub id: String,
    pub kind: &'static str,
    pub group: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub failure: Option<String>,
}

/// As Go writes it: microseconds, without trailing zeros.
pub fn stamp(time: Timestamp) -> String {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time).to_string()
}

pub fn new_id(rng: &mut Rng) -> String {
    invent::uuid(rng).to_string()
}

impl Record {
    pub fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub fn set(&mut self, field: &str, value: impl Serialize) {
        self.fields[field] = json!(value);
    }

    /// Sets each field of the object `values` that is not null.
    pub fn set_all(&mut self, values: Value) {
        for (field, value) in values.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.set(field, value);
        }
    }

    pub fn remove(&mut self, field: &str) -> Option<Value> {
        self.fields.as_object_mut()?.remove(field)
    }
}

impl Cluster {
    /// A cluster with the default settings, whose creation has not ended.
    pub fn new(rng: &mut Rng, region: &'static str, name: &str, version: &str, now: Timestamp) -> Self {
        let id = new_id(rng);
        let fields = json!({
            "id": id, "name": name.to_lowercase(), "status": "PENDING_CREATE", "region": region,
            "project_id": keystone::project_id(PROJECT), "created_at": stamp(now), "updated_at": null,
            "network_id": "", "subnet_id": "", "kube_api_ip": "", "kube_version": version,
            "additional_software": null, "pki_tree_updated_at": null, "maintenance_last_start": null,
            "maintenance_window_start": "01:00:00", "maintenance_window_end": "03:00:00",
            "enable_autorepair": true, "enable_patch_version_auto_upgrade": true,
            "cluster_type": "HIGH_AVAILABILITY", "zonal": false, "private_kube_api": false, "cni_type": "CALICO",
            "registries_integration": registries(&[], "INACTIVE"),
        });
        let record = Record { fields, work: None };
        Self { id, region, record, groups: Vec::new(), tasks: Vec::new(), authority: None }
    }

    /// Gives it what it lacks while it is being created.
    pub fn come_up(&mut self, rng: &mut Rng, now: Timestamp) {
        for field in ["network_id", "subnet_id"] {
            if self.record.text(field).is_empty() {
                self.record.set(field, new_id(rng));
            }
        }
        let network = if self.record.fields["private_kube_api"] == true { "192.0.2" } else { "203.0.113" };
        self.record.set("kube_api_ip", format!("{network}.{}", rng.u8(2..255)));
        self.record.set("pki_tree_updated_at", stamp(now));
        for group in &mut self.groups {
            group.record.set("status", "ACTIVE");
            group.boot(rng);
        }
    }

    pub fn set_window(&mut self, start: Time) {
        for (field, hours) in [("maintenance_window_start", 0), ("maintenance_window_end", 2)] {
            let time = start.wrapping_add(SignedDuration::from_hours(hours));
            self.record.set(field, format!("{time:.0}"));
        }
    }

    pub fn group(&mut self, id: &str) -> Option<&mut Group> {
        self.groups.iter_mut().find(|group| group.id == id)
    }

    /// The document as a listing has it.
    pub fn summary(&self) -> Value {
        let fields = self.record.fields.as_object().into_iter().flatten();
        let listed = fields.filter(|(field, _)| !ONLY_IN_DETAIL.contains(&field.as_str()));
        listed.map(|(field, value)| (field.clone(), value.clone())).collect()
    }
}

/// A cluster's integration with these container registries.
pub fn registries(ids: &[String], status: &str) -> Value {
    let named = |id: &String| json!({"id": id, "name": format!("images-{}", id.get(..8).unwrap_or(id))});
    json!({"registries": Value::from_iter(ids.iter().map(named)), "status": status})
}

impl Group {
    /// A group with the default settings, whose nodes are not up yet.
    pub fn new(rng: &mut Rng, cluster: &Cluster, count: u32, now: Timestamp) -> Self {
        let (id, zone) = (new_id(rng), format!("{}a", cluster.region));
        let fields = json!({
            "id": id, "cluster_id": cluster.id, "status": "PENDING_CREATE",
            "created_at": stamp(now), "updated_at": null,
            "availability_zone": zone, "flavor_id": "1013", "nodegroup_type": "STANDARD",
            "local_volume": false, "volume_gb": 50, "volume_type": format!("fast.{zone}"),
            "labels": {}, "taints": [], "user_data": "", "install_nvidia_device_plugin": false, "preemptible": false,
            "enable_autoscale": false, "autoscale_min_nodes": 0, "autoscale_max_nodes": 0,
        });
        let hostname = format!("{}-node-", cluster.record.text("name"));
        let mut group = Self {
            id,
            record: Record { fields, work: None },
            nodes: Vec::new(),
            visible_at: Timestamp::MIN,
            hostname,
        };
        group.resize(rng, count, now);
        group
    }

    /// Removes the newest nodes, or adds some that are not up yet.
    pub fn resize(&mut self, rng: &mut Rng, count: u32, now: Timestamp) {
        self.nodes.resize_with(count.min(NODE_LIMIT) as usize, || Node {
            id: new_id(rng),
            created_at: stamp(now),
            updated_at: stamp(now),
            hostname: self.hostname.chars().chain((0..5).map(|_| rng.digit(36))).collect(),
            ip: String::new(),
            nodegroup_id: self.id.clone(),
            os_server_id: new_id(rng),
        });
    }

    pub fn boot(&mut self, rng: &mut Rng) {
        for node in self.nodes.iter_mut().filter(|node| node.ip.is_empty()) {
            node.ip = format!("10.10.{}.{}", rng.u8(..), rng.u8(2..255));
        }
    }

    pub fn document(&self) -> Value {
        let mut document = self.record.fields.clone();
        document["nodes"] = json!(self.nodes);
        document
    }

    /// A listing says only whether there is a boot script.
    pub fn summary(&self) -> Value {
        let mut summary = Record { fields: self.document(), work: None };
        let has_script = summary.remove("user_data").is_some_and(|script| script != "");
        summary.set("available_additional_info", json!({"user_data": has_script}));
        summary.fields
    }
}

impl Task {
    pub fn new(rng: &mut Rng, kind: &'static str, group: Option<&str>, started_at: Timestamp) -> Self {
        // Adding or removing a group is a change of the cluster, whose task does not name the group.
        let group = group.filter(|_| kind != "CLUSTER_RESIZE").map(str::to_owned);
        Self { id: new_id(rng), kind, group, started_at, ended_at: None, failure: None }
    }

    pub fn document(&self, cluster: &str, with_error_details: bool) -> Value {
        let (status, code, name) = match (self.ended_at, &self.failure) {
            (None, _) => ("IN_PROGRESS", 0, "NO_ERROR"),
            (Some(_), None) => ("DONE", 0, "NO_ERROR"),
            (Some(_), Some(_)) => ("ERROR", 13, "OPERATION_FAILED"),
        };
        let mut document = json!({
            "id": self.id, "cluster_id": cluster, "type": self.kind, "status": status,
            "started_at": stamp(self.started_at), "updated_at": stamp(self.ended_at.unwrap_or(self.started_at)),
        });
        if let Some(group) = &self.group {
            document["nodegroup_id"] = json!(group);
        }
        if with_error_details {
            let details = self.failure.as_deref().unwrap_or_default();
            document["error_details"] = json!({"code": code, "name": name, "details": details});
        }
        document
    }
}
