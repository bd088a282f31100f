//! What the page of a cluster, a fleet or the quota says, picked from its document.

use serde_json::Value;

use super::clouds::{AWS_ROLE, GCP_PROJECT, aws_principal, enabled_clouds};
use super::cluster_rules::{GPU_CLIENTS, GPU_SHARING, RELEASE_CHANNEL, TIER, VERSION_CHANNEL};
use super::fleet_forms::{CPU_LIMIT, FAMILIES, NODE_REGIONS, PROFILE};
use super::fleet_rules::{ARCHITECTURES, CAPACITY_TYPES, TAINTS};
use super::{REGIONS, TIERS, VERSIONS, networking};
use crate::api::{Detail, Section};
use crate::describe::{self, entries, pick};
use crate::document::{is_empty, list};
use crate::kubernetes::describe_taints;
use crate::resource::{Kind, Reading};

const QUOTA_LISTS: [(&str, &str); 3] = [("Regions", REGIONS), ("Tiers", TIERS), ("Versions", VERSIONS)];

pub fn sections(reading: &Reading) -> Vec<Section> {
    match reading.kind {
        Kind::Cluster => cluster(reading),
        Kind::Fleet => fleet(reading),
        _ => {
            let mut limits = entries(&reading.document);
            limits.retain(|row| QUOTA_LISTS.iter().all(|(_, key)| row.label != *key));
            describe::sections([("On offer", false, quota_cells(reading)), ("Limits", false, limits)])
        }
    }
}

pub fn quota_cells(quota: &Reading) -> Vec<Detail> {
    let cell = |(label, key): (&str, &str)| {
        let items = list(&quota.document[key]).iter();
        Detail::new(label, &items.map(|item| item.get("id").unwrap_or(item).clone()).collect())
    };
    QUOTA_LISTS.map(cell).into()
}

fn cluster(cluster: &Reading) -> Vec<Section> {
    let mut settings = pick(
        cluster,
        &[
            ("Tier", TIER),
            ("Version channel", VERSION_CHANNEL),
            ("Release channel", RELEASE_CHANNEL),
            ("API address", "/endpoint"),
        ],
    );
    settings.push(Detail::new("AWS roles must trust", &aws_principal(cluster).into()));

    let mut features = vec![("GPU sharing", GPU_SHARING)];
    if cluster.at(GPU_SHARING) != "none" {
        features.push(("Pods per GPU", GPU_CLIENTS));
    }
    features
        .push(("Cilium socket LB in host namespace only", "/features/cilium_socket_lb_host_namespace_only"));

    let in_use = networking::fields()
        .into_iter()
        .filter(|field| field.when.as_ref().is_none_or(|when| when.is_met_by(cluster.at(&when.path))));
    let ranges = in_use.map(|field| Detail::new(&field.label, cluster.at(&field.path))).collect();
    describe::sections([
        ("Settings", false, settings),
        ("Features", false, pick(cluster, &features)),
        ("Networking", false, ranges),
    ])
}

fn fleet(fleet: &Reading) -> Vec<Section> {
    let or = |label, path, absent: &str| match fleet.at(path) {
        value if is_empty(value) => Detail::new(label, &absent.into()),
        value => Detail::new(label, value),
    };
    let mut accounts = vec![Detail::new("Clouds", &Value::from(enabled_clouds(&fleet.document)))];
    accounts.extend(pick(fleet, &[("AWS role", AWS_ROLE), ("Google Cloud project", GCP_PROJECT)]));
    let constraints = [
        ("Capacity types", CAPACITY_TYPES),
        ("Architectures", ARCHITECTURES),
        ("Instance families", FAMILIES),
        ("Node regions", NODE_REGIONS),
    ];
    describe::sections([
        ("Cloud accounts", false, accounts),
        ("Scaling", false, vec![or("CPU limit", CPU_LIMIT, "no limit"), or("Scaling profile", PROFILE, "")]),
        ("Constraints", false, constraints.map(|(label, path)| or(label, path, "any")).into()),
        ("Taints", false, describe_taints(fleet.at(TAINTS))),
    ])
}
