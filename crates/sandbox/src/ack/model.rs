//! A cluster, and all that belongs to it.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::catalog::{self, ACCOUNT};
use super::document::{list, merge, new_id, only, put, stamp, text};
use super::past::Past;
use super::pool::Pool;
use super::task::Task;
use crate::invent;

/// The tag that ACK gives every cluster.
pub const OWN_TAG: &str = "ack.aliyun.com";

/// What only the single read of a cluster has.
const DETAILS: [&str; 6] = [
    "master_url",
    "maintenance_window",
    "meta_data",
    "operation_policy",
    "node_cidr_mask",
    "worker_ram_role_name",
];

pub struct Cluster {
    pub id: String,
    pub fields: Value,
    pub is_gone: bool,
    pub pools: Vec<Pool>,
    /// Oldest first, as the events are.
    pub tasks: Vec<Task>,
    pub past: Past,
    pub events: Vec<Value>,
    /// None without the policy add-on.
    pub policies: Option<Vec<Value>>,
    pub resources: Vec<Value>,
    /// The ids of the instances and other resources that are no longer billed.
    pub released: Vec<String>,
}

impl Cluster {
    /// A cluster that is being created.
    pub fn new(rng: &mut Rng, region: &str, name: &str, version: &str, now: Timestamp) -> Self {
        let id = new_id(rng, "c", 32);
        let fields = json!({
            "cluster_id": id, "name": name, "region_id": region, "state": "initial", "cluster_type": "ManagedKubernetes",
            "cluster_spec": "ack.pro.small", "profile": "Default", "init_version": version, "current_version": version,
            "created": stamp(now), "updated": stamp(now), "deletion_protection": false, "cluster_domain": "cluster.local",
            "ip_stack": "ipv4", "proxy_mode": "ipvs", "timezone": "Asia/Shanghai", "node_cidr_mask": "26",
            "container_cidr": "", "service_cidr": "172.21.0.0/20", "vpc_id": new_id(rng, "vpc-bp1", 18),
            "vswitch_ids": [new_id(rng, "vsw-bp1", 18), new_id(rng, "vsw-bp1", 18)],
            "security_group_id": new_id(rng, "sg-bp1", 17), "resource_group_id": "rg-acfmyvw3wjmb3ya",
            "worker_ram_role_name": format!("KubernetesWorkerRole-{}", invent::uuid(rng)),
            "tags": [{"key": OWN_TAG, "value": id}], "master_url": "",
            "meta_data": json!({"Capabilities": {"AnyAZ": true}, "KubernetesVersion": version}).to_string(),
            "maintenance_window": {"enable": false, "maintenance_time": "", "duration": "", "weekly_period": ""},
            "operation_policy": {"cluster_auto_upgrade": {"enabled": false}},
        });
        let resources = [
            ("SLB", new_id(rng, "lb-bp1", 18), true, true),
            ("ALIYUN::ECS::SecurityGroup", text(&fields, "/security_group_id").to_owned(), true, false),
            ("ALIYUN::VPC::NatGateway", new_id(rng, "ngw-bp1", 18), true, true),
            ("ALB", new_id(rng, "alb-", 18), false, true),
            ("SLS_Data", format!("k8s-log-{id}"), false, true),
            ("SLS_ControlPlane", format!("k8s-control-{id}"), false, true),
            ("PrivateZone", new_id(rng, "", 32), false, true),
            ("ALIYUN::ECS::VPC", text(&fields, "/vpc_id").to_owned(), false, false),
        ];
        let resources = resources.map(|(kind, instance, deleted, changeable)| {
            json!({
                "cluster_id": id, "instance_id": instance, "resource_type": kind, "state": "CREATE_COMPLETE",
                "created": stamp(now), "resource_info": json!({"Id": instance}).to_string(),
                "auto_create": u8::from(deleted || changeable), "creator_type": if kind == "ALB" { "addon" } else { "system" },
                "delete_behavior": {"delete_by_default": deleted, "changeable": changeable},
            })
        });
        Self {
            id,
            fields,
            is_gone: false,
            pools: Vec::new(),
            tasks: Vec::new(),
            past: Past::default(),
            events: Vec::new(),
            policies: Some(Vec::new()),
            resources: resources.into(),
            released: Vec::new(),
        }
    }

    pub fn come_up(&mut self, is_public: bool) {
        let public = if is_public { "https://203.0.113.24:6443" } else { "" };
        let urls = json!({"api_server_endpoint": public, "intranet_api_server_endpoint": "https://192.168.0.251:6443"});
        merge(&mut self.fields, &json!({"state": "running", "master_url": urls.to_string()}));
        for pool in &mut self.pools {
            pool.settle(&[]);
            put(&mut pool.fields, "/status/state", "active");
        }
    }

    pub fn region(&self) -> &str {
        text(&self.fields, "/region_id")
    }

    pub fn version(&self) -> &str {
        text(&self.fields, "/current_version")
    }

    pub fn pool(&mut self, id: &str) -> Option<&mut Pool> {
        self.pools.iter_mut().find(|pool| pool.id == id)
    }

    /// As DescribeClusterDetail gives it.
    pub fn detail(&self) -> Value {
        let size: usize = self.pools.iter().map(|pool| pool.nodes.len()).sum();
        let next = catalog::upgrades(self.version()).pop().unwrap_or_default();
        let mut detail = self.fields.clone();
        if let Some(fields) = detail.as_object_mut() {
            fields.entry("size").or_insert(size.into());
            fields.entry("next_version").or_insert(next.into());
        }
        detail
    }

    /// As a list gives it.
    pub fn summary(&self) -> Value {
        let mut summary = self.detail();
        if let Some(fields) = summary.as_object_mut() {
            fields.retain(|key, _| !DETAILS.contains(&key.as_str()));
        }
        summary
    }

    pub fn keep_tags(&mut self, keep: impl Fn(&str) -> bool) {
        let kept = list(&self.fields, "/tags").iter().filter(|tag| keep(text(tag, "/key")));
        let kept = Value::from_iter(kept.cloned());
        put(&mut self.fields, "/tags", kept);
    }

    /// A key that is there already takes the new value.
    pub fn add_tags(&mut self, new: &[Value]) {
        self.keep_tags(|key| new.iter().all(|tag| tag["key"] != key));
        let new = new.iter().map(|tag| json!({"key": tag["key"], "value": text(tag, "/value")}));
        let tags = Value::from_iter(list(&self.fields, "/tags").iter().cloned().chain(new));
        put(&mut self.fields, "/tags", tags);
    }

    /// `event` gives `type`, `source`, `subject` and `data`.
    pub fn record(&mut self, rng: &mut Rng, event: &Value, at: Timestamp) {
        let mut entry = only(event, &["type", "source", "subject", "data"]);
        let id = format!("e-{}", invent::uuid(rng));
        merge(&mut entry, &json!({"event_id": id, "cluster_id": self.id, "time": stamp(at)}));
        self.events.push(entry);
    }

    /// Returns the instance's name.
    pub fn add_policy(&mut self, rng: &mut Rng, policy: &str, parameters: &str) -> String {
        let name = new_id(rng, &format!("{}-", policy.trim_start_matches("ACK").to_lowercase()), 5);
        self.policies.get_or_insert_default().push(json!({
            "ali_uid": ACCOUNT, "cluster_id": self.id, "instance_name": name, "policy_name": policy,
            "policy_category": "k8s-general", "policy_description": format!("Admits only what {policy} allows."),
            "policy_severity": "high", "policy_action": "warn", "policy_scope": "*", "policy_parameters": parameters,
        }));
        name
    }
}
