//! The ready-made clusters and fleets.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cloud::{Cloud, Work};
use super::model::{CHANNELS, Cluster, Fleet, MASK, REGIONS, stamp};
use crate::invent::{self, DAY, HOUR, MINUTE, pick, shifted};
use crate::kubernetes::Interior;

const NAMES: [&str; 10] = [
    "inference",
    "telemetry",
    "ci-runners",
    "video-ingest",
    "preview",
    "field-trial",
    "map-tiles",
    "device-gateway",
    "simulation",
    "ota-updates",
];

pub fn seed(cloud: &mut Cloud, clusters: usize, now: Timestamp) {
    for index in 0..clusters {
        let name = invent::name(NAMES, index);
        let rng = &mut invent::rng_for(&format!("cloudfleet {name}"));
        let (id, created) = (invent::uuid(rng).to_string(), shifted(now, -rng.i64(40 * DAY..300 * DAY)));
        // In a large estate, most clusters have nothing going on.
        let case = index % 40;
        if case == 4 {
            cloud
                .clusters
                .insert(id.clone(), Cluster::new(id.clone(), &name, REGIONS[0], shifted(now, -MINUTE)));
            cloud.schedule(Work::Deploy(id), shifted(now, 5 * MINUTE));
            continue;
        }
        let mut cluster = Cluster::new(id.clone(), &name, REGIONS[index % 2], created);
        cluster.record.overwrite(json!({"updated_at": stamp(shifted(now, -rng.i64(HOUR..3 * DAY)))}));
        let mut fleet = hetzner_fleet("hetzner", shifted(created, 10 * MINUTE), &mut cloud.hetzner_keys);
        fleet.record.overwrite(json!({"limits": {"cpu": pick(rng, [16, 24, 48, 96])}}));
        cluster.fleets.insert("hetzner".into(), fleet);
        furnish(&mut cluster, case, shifted(created, 9 * DAY));
        cluster.deploy(&cloud.apis);
        cluster.interior = Interior::seeded(&name, if case == 0 { 0 } else { case + 1 });
        match case {
            3 => cluster.record.overwrite(json!({"status": "updating"})),
            5 => cluster.record.overwrite(json!({"status": "disabled", "ready": false})),
            _ => {}
        }
        cloud.clusters.insert(id.clone(), cluster);
        if case == 3 {
            cloud.schedule(Work::Deploy(id.clone()), shifted(now, 9 * MINUTE));
            cloud.schedule(Work::Reconcile(id, "hetzner".into()), shifted(now, 4 * MINUTE));
        }
    }
}

/// The `pro` tier, a version pin and GPU sharing: all that a careless edit would reset.
pub fn rich_settings() -> Value {
    let features = json!({
        "gpu_sharing_strategy": "time_slicing", "gpu_max_shared_clients_per_gpu": 8,
        "cilium_socket_lb_host_namespace_only": true,
    });
    json!({"tier": "pro", "version_channel": CHANNELS[1].0, "features": features})
}

/// A ready fleet with a key, which is added to `keys`, and a CPU limit.
pub fn hetzner_fleet(id: &str, created: Timestamp, keys: &mut Vec<String>) -> Fleet {
    let key = invent::secret() + &invent::secret();
    keys.push(key.clone());
    let settings = json!({"hetzner": {"enabled": true, "apiKey": MASK}, "limits": {"cpu": 24}});
    let mut fleet = Fleet { hetzner_key: Some(key), ..fleet(id, created, settings) };
    fleet.reconcile();
    fleet
}

fn fleet(id: &str, created: Timestamp, settings: Value) -> Fleet {
    let mut fleet = Fleet::new(id, created);
    fleet.record.overwrite(json!({
        "scalingProfile": "conservative", "ready": true,
        "constraints": {"karpenter.sh/capacity-type": ["on-demand", "spot"], "kubernetes.io/arch": ["amd64"]},
    }));
    fleet.record.overwrite(settings);
    fleet
}

/// Gives the first few clusters more than the defaults, and a second fleet.
fn furnish(cluster: &mut Cluster, case: usize, added: Timestamp) {
    let aws = json!({"enabled": true, "controllerRoleArn": "arn:aws:iam::123456789012:role/cfke-controller"});
    let gcp = json!({"enabled": true, "project": "edge-robotics-prod"});
    let (settings, id, fleet_settings) = match case {
        0 => (
            rich_settings(),
            "gpu",
            json!({
                "aws": aws, "limits": {"cpu": 192}, "taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}],
                "constraints": {
                    "karpenter.sh/capacity-type": ["on-demand"], "kubernetes.io/arch": ["amd64"],
                    "cfke.io/instance-family": ["g4dn", "g5"], "topology.kubernetes.io/region": ["eu-central-1"],
                },
            }),
        ),
        1 => (
            json!({
                "tier": "enterprise", "release_channel": "extended", "version_channel": CHANNELS[2].0,
                "networking": {
                    "pod_cidr": "10.128.0.0/14", "service_cidr": "172.20.0.0/16", "dual_stack": true,
                    "pod_cidr_v6": "fd00:10:128::/48", "service_cidr_v6": "fd00:172:20::/112",
                },
            }),
            "multi-cloud",
            json!({"aws": aws, "gcp": gcp}),
        ),
        2 => (
            json!({}),
            "gcp-spot",
            json!({
                "gcp": gcp, "limits": {"cpu": 64}, "scalingProfile": "aggressive",
                "constraints": {"karpenter.sh/capacity-type": ["spot"], "kubernetes.io/arch": ["amd64", "arm64"]},
                "ready": false, "status_message": "Invalid provider permissions.",
            }),
        ),
        _ => return,
    };
    cluster.record.overwrite(settings);
    cluster.fleets.insert(id.into(), fleet(id, added, fleet_settings));
}
