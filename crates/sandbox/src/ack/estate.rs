//! The ready-made clusters, and the tasks that made them what they are.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::catalog::VERSIONS;
use super::conductor::Conductor;
use super::document::{merge, put};
use super::model::Cluster;
use super::pool::{KUBELET, Pool};
use super::task::{Rolling, Task};
use super::work::Work;
use super::{Ack, Cloud};
use crate::invent::{self, DAY, HOUR, MINUTE, pick, shifted};

const NAMES: [&str; 8] = [
    "trade-hangzhou",
    "gateway-singapore",
    "订单中心",
    "live-video",
    "数据平台-测试",
    "wallet-sea",
    "risk-control",
    "logistics-sea",
];

const DRAIN_FAILURE: &str =
    "failed to drain the node: evicting pod trade/matching-0 would violate its PodDisruptionBudget";

/// One cluster in the making.
struct Seed<'a> {
    cluster: Cluster,
    conductor: &'a mut Conductor,
    now: Timestamp,
}

pub fn seed(cloud: &mut Cloud, clusters: usize, now: Timestamp) {
    for index in 0..clusters {
        let name = invent::name(NAMES, index);
        cloud.conductor.rng = invent::rng_for(&format!("ack {name}"));
        let rng = &mut cloud.conductor.rng;
        let version = [VERSIONS[2], VERSIONS[4], VERSIONS[3], VERSIONS[5], VERSIONS[0]][index % 5];
        let created = shifted(now, -rng.i64(90 * DAY..500 * DAY));
        let cluster = running(rng, Ack::REGIONS[index % 2], &name, version, created);
        let mut seed = Seed { cluster, conductor: &mut cloud.conductor, now };
        seed.furnish(created);
        // In a large estate, most clusters have nothing going on.
        match index % 48 {
            0 => cloud.secrets.extend(seed.flagship(created)),
            1 => seed.ail(),
            2 => seed.subscribe(created),
            4 => seed.neglect(),
            _ => {}
        }
        cloud.clusters.insert(seed.cluster.id.clone(), seed.cluster);
    }
    cloud.conductor.rng = Rng::new();
}

/// A finished cluster with a public address and no pools.
pub fn running(rng: &mut Rng, region: &str, name: &str, version: &str, created: Timestamp) -> Cluster {
    let mut cluster = Cluster::new(rng, region, name, version, created);
    cluster.come_up(true);
    cluster
}

/// Adds a finished pool, with `wanted` over the defaults, and returns its id.
pub fn add_pool(
    rng: &mut Rng,
    cluster: &mut Cluster,
    name: &str,
    size: u32,
    wanted: &Value,
    at: Timestamp,
) -> String {
    let base =
        json!({"nodepool_info": {"name": name}, "scaling_group": {"desired_size": size, "key_pair": "ops"}});
    let mut pool = Pool::new(rng, cluster, &base, at);
    pool.settle(&[]);
    put(&mut pool.fields, "/status/state", "active");
    merge(&mut pool.fields, wanted);
    let id = pool.id.clone();
    cluster.pools.push(pool);
    id
}

impl Seed<'_> {
    fn furnish(&mut self, created: Timestamp) {
        let rng = &mut self.conductor.rng;
        let team = pick(rng, ["platform", "交易", "growth"]);
        self.cluster
            .add_tags(&[json!({"key": "env", "value": "prod"}), json!({"key": "team", "value": team})]);
        self.cluster.add_policy(
            rng,
            "ACKAllowedRepos",
            "repos:\n- registry.cn-hangzhou.aliyuncs.com/shop/\n",
        );
        let size = rng.u32(2..5);
        let managed = json!({
            "kubernetes_config": {"labels": [{"key": "role", "value": "general"}]},
            "management": {"enable": true, "auto_repair": true, "auto_repair_policy": {"restart_node": true}},
        });
        let pool = self.pool("default-nodepool", size, &managed, created);
        let patch = json!({"maintenance_window": {
            "enable": true, "maintenance_time": "2025-03-04T02:00:00.000+08:00", "duration": "3h", "weekly_period": "Tuesday,Thursday",
        }});
        self.run(Task::new(Work::ModifyCluster(patch.clone()), None, Vec::new(), patch, self.ago(12 * DAY)));
        let (began, size) = (self.ago(5 * DAY), size as usize + 1);
        let added = self.cluster.pool(&pool).map(|pool| pool.resize(&mut self.conductor.rng, size, began));
        let parameters = json!({"scaling_group": {"desired_size": size}});
        self.run(Task::new(
            Work::ScaleOut(Value::Null),
            Some(&pool),
            added.unwrap_or_default(),
            parameters,
            began,
        ));
    }

    /// Protected, with a task of each outcome and a long rollout. Returns the secrets in it.
    fn flagship(&mut self, created: Timestamp) -> [String; 3] {
        let (token, password) = (invent::secret(), invent::secret());
        let script = BASE64_STANDARD.encode(format!("#!/bin/sh\nlogtail enrol --token {token}\n"));
        put(&mut self.cluster.fields, "/deletion_protection", true);
        let rng = &mut self.conductor.rng;
        self.cluster.add_policy(rng, "ACKBlockNodePort", "");
        self.cluster.add_policy(rng, "ACKRestrictNamespaces", r#""restrictedNamespaces": [ "default" ]"#);

        let settings = json!({
            "kubernetes_config": {
                "user_data": script, "labels": [{"key": "workload", "value": "matching"}],
                "taints": [{"key": "dedicated", "value": "matching", "effect": "NoSchedule"}],
            },
            "scaling_group": {"instance_types": ["ecs.c7.2xlarge"], "key_pair": "", "login_password": password},
        });
        let matching = self.pool("matching", 4, &settings, created);
        self.run(Task::new(
            Work::ModifyPool(Value::Null),
            Some(&matching),
            Vec::new(),
            settings,
            self.ago(3 * DAY),
        ));
        let elastic = json!({
            "auto_scaling": {"enable": true, "min_instances": 2, "max_instances": 20},
            "kubernetes_config": {"labels": [{"key": "workload", "value": "batch"}]},
            "scaling_group": {"spot_strategy": "SpotAsPriceGo"},
        });
        self.pool("弹性计算", 3, &elastic, created);
        let web = self.pool("web", 80, &json!({}), created);

        self.conductor.next_failed_items = self.nodes(&matching).split_off(3);
        self.roll_out(&matching, json!({"cpuManagerPolicy": "static"}), [2, 1], 2 * DAY);
        self.conductor.next_failure = Some((None, DRAIN_FAILURE.to_owned()));
        let mut node = self.nodes(&matching);
        node.truncate(1);
        let parameters = json!({"instance_ids": node, "drain_node": true, "release_node": true});
        let work = Work::RemoveNodes { drain: true, release: true };
        self.run(Task::new(work, Some(&matching), node, parameters, self.ago(3 * HOUR)));
        // At a node a minute, it has 74 minutes to go.
        let settings = json!({"registryPullQPS": 10, "registryBurst": 20, "kubeReserved": {"cpu": "200m", "memory": "1Gi"}});
        self.roll_out(&web, settings, [1, 0], 6 * MINUTE);
        [token, password, script]
    }

    /// A private cluster with a node that is not ready.
    fn ail(&mut self) {
        self.cluster.come_up(false);
        let Some(node) = self.cluster.pools.iter_mut().flat_map(|pool| &mut pool.nodes).next() else {
            return;
        };
        node.overrides = json!({"node_status": "NotReady", "error_message": "PLEG is not healthy"});
        let data = json!({"level": "warning", "reason": "NodeNotReady", "message": format!("{} is not ready", node.name)});
        let event = json!({"type": "node_status", "source": "system", "subject": node.id, "data": data});
        let at = self.ago(40 * MINUTE);
        self.cluster.record(&mut self.conductor.rng, &event, at);
    }

    fn subscribe(&mut self, created: Timestamp) {
        let prepaid = json!({"scaling_group": {
            "instance_charge_type": "PrePaid", "period": 12, "period_unit": "Month", "auto_renew": true, "auto_renew_period": 1,
            "instance_types": ["ecs.r7.2xlarge"], "data_disks": [{"category": "cloud_essd", "size": 500, "encrypted": "true"}],
        }});
        self.pool("database", 3, &prepaid, created);
    }

    /// An old cluster of the basic kind, without the policy add-on, whose upgrade failed.
    fn neglect(&mut self) {
        put(&mut self.cluster.fields, "/cluster_spec", "ack.standard");
        self.cluster.policies = None;
        let message = "the cluster still uses flowcontrol.apiserver.k8s.io/v1beta2";
        self.conductor.next_failure = Some((Some("PreCheck".to_owned()), message.to_owned()));
        let work = Work::UpgradeCluster { version: VERSIONS[1].to_owned(), with_pools: false };
        let parameters = json!({"next_version": VERSIONS[1], "master_only": true});
        self.run(Task::new(work, None, Vec::new(), parameters, self.ago(DAY)));
    }

    fn roll_out(&mut self, pool: &str, settings: Value, [batch, most_failures]: [usize; 2], ago: i64) {
        let policy = json!({"max_parallelism": batch, "max_failed_nodes": most_failures});
        let parameters = json!({"kubelet_config": settings, "rolling_policy": policy});
        if let Some(pool) = self.cluster.pool(pool) {
            put(&mut pool.fields, KUBELET, settings);
        }
        let mut task =
            Task::new(Work::ConfigureKubelet, Some(pool), self.nodes(pool), parameters, self.ago(ago));
        task.rolling = Rolling { batch, most_failures, pauses: 0 };
        self.run(task);
    }

    fn run(&mut self, mut task: Task) {
        task.pace = Duration::from_secs(60);
        self.conductor.schedule(&mut self.cluster, task);
        self.conductor.catch_up_with(&mut self.cluster, self.now);
    }

    fn pool(&mut self, name: &str, size: u32, wanted: &Value, at: Timestamp) -> String {
        add_pool(&mut self.conductor.rng, &mut self.cluster, name, size, wanted, at)
    }

    fn nodes(&mut self, pool: &str) -> Vec<String> {
        self.cluster.pool(pool).map(|pool| pool.node_ids()).unwrap_or_default()
    }

    fn ago(&self, milliseconds: i64) -> Timestamp {
        shifted(self.now, -milliseconds)
    }
}
