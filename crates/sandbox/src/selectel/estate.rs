//! The ready-made clusters, and the tasks that made them what they are.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use jiff::Timestamp;
use jiff::civil::time;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::Cloud;
use super::catalog::{self, REGIONS};
use super::conductor::{Conductor, Operation, Outcome, QUOTA_FAILURE};
use super::model::{Cluster, Group, Task, new_id, registries, stamp};
use crate::certificates::first_expiry;
use crate::invent::{self, DAY, HOUR, MINUTE, pick, shifted};

const NAMES: [&str; 12] = [
    "storefront",
    "checkout",
    "product-search",
    "warehouse",
    "legacy-erp",
    "recommendations",
    "load-test",
    "loyalty",
    "delivery",
    "billing",
    "reviews",
    "partner-api",
];

const FAILURES: [&str; 3] = [
    QUOTA_FAILURE,
    "Timed out waiting for the node to become Ready",
    "Unable to drain the node: an eviction would violate a PodDisruptionBudget",
];

pub fn seed(cloud: &mut Cloud, clusters: usize, now: Timestamp) {
    for index in 0..clusters {
        let name = invent::name(NAMES, index);
        cloud.conductor.rng = invent::rng_for(&format!("selectel {name}"));
        let mut cluster = ordinary(&mut cloud.conductor.rng, REGIONS[index % 2], &name, now);
        let conductor = &mut cloud.conductor;
        // In a large estate, most clusters have nothing going on.
        match index % 48 {
            0 => equip(&mut cluster, conductor, &cloud.oidc_authority, now),
            1 => maintain(&mut cluster, conductor, now),
            2 => resize(&mut cluster, conductor, shifted(now, -3 * HOUR), Some(QUOTA_FAILURE)),
            3 => resize(&mut cluster, conductor, shifted(now, -2 * MINUTE), None),
            4 => neglect(&mut cluster),
            5 => upgrade(&mut cluster, conductor, now),
            6 => cluster = create(&cluster, conductor, shifted(now, -5 * HOUR), Some(QUOTA_FAILURE)),
            7 => cluster = create(&cluster, conductor, shifted(now, -MINUTE), None),
            _ => {}
        }
        cloud.clusters.insert(cluster.id.clone(), cluster);
        // What has already ended does so now, while the ids that it draws are repeatable.
        cloud.conductor.catch_up(&mut cloud.clusters, now);
    }
    cloud.conductor.rng = Rng::new();
}

/// OIDC, feature gates and admission controllers: all that a careless edit would switch off.
pub fn rich_options(oidc_authority: &str) -> Value {
    json!({
        "enable_pod_security_policy": false,
        "feature_gates": ["HPAScaleToZero", "ImageVolume"],
        "admission_controllers": ["AlwaysPullImages", "PodNodeSelector"],
        "audit_logs": {"enabled": false, "secret_name": ""},
        "oidc": {
            "enabled": true, "provider_name": "keycloak", "issuer_url": "https://sso.example.com/realms/shop",
            "client_id": "kubernetes", "username_claim": "email", "groups_claim": "groups",
            "ca_certs": oidc_authority, "ca_certs_expiration": first_expiry(oidc_authority),
        },
    })
}

fn ordinary(rng: &mut Rng, region: &'static str, name: &str, now: Timestamp) -> Cluster {
    let created = shifted(now, -rng.i64(60 * DAY..500 * DAY));
    let version = pick(rng, ["1.32.7", "1.32.10", "1.33.4", "1.33.6"]);
    let mut cluster = Cluster::new(rng, region, name, version, created);
    cluster.set_window(time(rng.i8(0..5), 0, 0, 0));
    cluster.record.set("kubernetes_options", super::api::default_options());
    for (role, zone) in [("general", 'a'), ("batch", 'b')].into_iter().take(rng.usize(1..=2)) {
        let (count, zone) = (rng.u32(2..6), format!("{region}{zone}"));
        let mut group = Group::new(rng, &cluster, count, created);
        group.record.set_all(json!({
            "labels": {"role": role}, "preemptible": role == "batch", "flavor_id": pick(rng, ["1013", "1015", "1018"]),
            "volume_type": format!("universal.{zone}"), "availability_zone": zone,
        }));
        cluster.groups.push(group);
    }
    cluster.come_up(rng, created);
    cluster.record.set("status", "ACTIVE");
    remember(&mut cluster, rng, created, now);
    cluster
}

/// Fills the feed: the creation, and then changes that crowd towards the present. Each failure was made good.
fn remember(cluster: &mut Cluster, rng: &mut Rng, created: Timestamp, now: Timestamp) {
    let mut past = vec![("CREATE_CLUSTER", created, None)];
    for days in [50, 27, 12, 5, 1] {
        let kinds =
            ["NODE_GROUP_RESIZE", "NODE_REINSTALL", "UPDATE_NODEGROUP_LABELS", "UPGRADE_PATCH_VERSION"];
        let (kind, began) = (pick(rng, kinds), shifted(now, -days * DAY + rng.i64(-12 * HOUR..12 * HOUR)));
        if rng.u8(..5) == 0 && kind != "UPDATE_NODEGROUP_LABELS" {
            past.push((kind, shifted(began, -HOUR), Some(pick(rng, FAILURES).to_owned())));
        }
        past.push((kind, began, None));
    }
    for (kind, began, failure) in past {
        let group = rng.choice(&cluster.groups).filter(|_| kind.contains("NODE")).map(|group| &*group.id);
        let ended = shifted(began, rng.i64(2 * MINUTE..14 * MINUTE));
        cluster.tasks.push(Task { ended_at: Some(ended), failure, ..Task::new(rng, kind, group, began) });
        cluster.record.set("updated_at", stamp(ended));
    }
}

fn equip(cluster: &mut Cluster, conductor: &mut Conductor, oidc_authority: &str, now: Timestamp) {
    let rng = &mut conductor.rng;
    cluster.record.set_all(json!({
        "cluster_type": "HIGH_AVAILABILITY_MULTI_AZ", "kubernetes_options": rich_options(oidc_authority),
        "cni_type": "CILIUM", "cni_cilium_settings": {"envoy_daemonset": true, "hubble_relay": false},
        "registries_integration": registries(&[new_id(rng), new_id(rng)], "ACTIVE"),
    }));
    let token = invent::secret();
    let script = BASE64_STANDARD.encode(format!("#!/bin/sh\nmonitoring-agent enrol --token {token}\n"));
    if let Some(group) = cluster.groups.first_mut() {
        group.record.set_all(json!({
            "enable_autoscale": true, "autoscale_min_nodes": 2, "autoscale_max_nodes": 12, "user_data": script,
        }));
    }
    let mut gpu = Group::new(rng, cluster, 1, shifted(now, -40 * DAY));
    gpu.record.set_all(json!({
        "status": "ACTIVE", "nodegroup_type": "GPU", "flavor_id": "3031", "install_nvidia_device_plugin": true,
        "local_volume": true, "volume_type": "", "volume_gb": 256, "labels": {"role": "image-search"},
        "taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}],
    }));
    gpu.boot(rng);
    cluster.groups.push(gpu);
    conductor.secrets.extend([token, script]);
}

fn maintain(cluster: &mut Cluster, conductor: &mut Conductor, now: Timestamp) {
    let began = shifted(now, -(now.as_millisecond() % HOUR));
    cluster.set_window(TimeZone::UTC.to_datetime(began).time());
    cluster.record.set_all(json!({"maintenance_last_start": stamp(began), "private_kube_api": true, "kube_api_ip": "192.0.2.10"}));
    let operation = Operation::new("MAINTENANCE", &[], Outcome::Nothing);
    conductor.schedule(cluster, operation, began, shifted(now, 15 * MINUTE));
}

fn resize(cluster: &mut Cluster, conductor: &mut Conductor, began: Timestamp, failure: Option<&str>) {
    let Some(group) = cluster.groups.first_mut() else { return };
    group.resize(&mut conductor.rng, 8, began);
    let id = group.id.clone();
    conductor.next_failure = failure.map(str::to_owned);
    let operation = Operation::new("PENDING_SCALE_UP", &["NODE_GROUP_RESIZE"], Outcome::Size(8)).on(&id);
    conductor.schedule(cluster, operation, began, shifted(began, 10 * MINUTE));
}

/// An old cluster: its version is no longer listed, and its documents lack the newer fields.
fn neglect(cluster: &mut Cluster) {
    cluster.record.set_all(
        json!({"kube_version": "1.30.14", "zonal": true, "enable_patch_version_auto_upgrade": false}),
    );
    for field in ["cluster_type", "cni_type", "private_kube_api", "kubernetes_options"] {
        cluster.record.remove(field);
    }
    for group in &mut cluster.groups {
        group.record.set("nodegroup_type", "standard");
    }
}

fn upgrade(cluster: &mut Cluster, conductor: &mut Conductor, now: Timestamp) {
    let Some(version) = catalog::next_minor(cluster.record.text("kube_version")) else { return };
    let outcome = Outcome::Field("kube_version", version.into());
    let operation = Operation::new("PENDING_UPGRADE_MINOR_VERSION", &["UPGRADE_MINOR_VERSION"], outcome);
    conductor.schedule(cluster, operation, shifted(now, -6 * MINUTE), shifted(now, 12 * MINUTE));
}

fn create(like: &Cluster, conductor: &mut Conductor, began: Timestamp, failure: Option<&str>) -> Cluster {
    let rng = &mut conductor.rng;
    let mut cluster = Cluster::new(rng, like.region, like.record.text("name"), "1.34.2", began);
    cluster.groups.push(Group::new(rng, &cluster, 3, began));
    conductor.next_failure = failure.map(str::to_owned);
    let operation = Operation::new("PENDING_CREATE", &["CREATE_CLUSTER"], Outcome::ClusterUp);
    conductor.schedule(&mut cluster, operation, began, shifted(began, 8 * MINUTE));
    cluster
}
