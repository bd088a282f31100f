//! What a cluster's or a node group's page says, picked from its document.

use serde_json::Value;

use super::is_well;
use crate::api::{Detail, Section};
use crate::resource::{Kind, Reading};
use crate::text::plain;

const CLUSTER: &[(&str, &str)] = &[
    ("API address", "/api_address"),
    ("Control plane nodes", "/master_count"),
    ("Control plane flavor", "/master_flavor_id"),
    ("Default worker flavor", "/flavor_id"),
    ("Network", "/fixed_network"),
    ("Subnet", "/fixed_subnet"),
    ("API load balancer", "/master_lb_enabled"),
    ("Floating IPs", "/floating_ip_enabled"),
    ("SSH key pair", "/keypair"),
    ("Template", "/cluster_template_id"),
    ("Project", "/project_id"),
    ("Created by", "/user_id"),
];

const GROUP: &[(&str, &str)] = &[
    ("Image", "/image_id"),
    ("Container volume (GB)", "/docker_volume_size"),
    ("Default group", "/is_default"),
    ("Stack", "/stack_id"),
];

pub fn sections(reading: &Reading) -> Vec<Section> {
    let pick = |table: &[(&str, &str)]| -> Vec<Detail> {
        table.iter().filter_map(|(label, path)| detail(label, reading.at(path))).collect()
    };
    let entries = |path: &str| -> Vec<Detail> {
        reading
            .at(path)
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(key, value)| detail(key, value))
            .collect()
    };
    let mut health = pick(&[("Status", "/health_status")]);
    // There is a check for each node, and only those that fail tell anything.
    let checks = reading.at("/health_status_reason").as_object();
    let (passing, failing): (Vec<_>, Vec<_>) =
        checks.into_iter().flatten().partition(|(_, check)| is_well(check));
    if !passing.is_empty() {
        let value = format!("{} of {}", passing.len(), passing.len() + failing.len());
        health.push(Detail { label: "Checks passed".to_owned(), value });
    }
    health.extend(failing.into_iter().filter_map(|(name, check)| detail(name, check)));
    let all = [
        ("Faults", true, entries("/faults")),
        ("Health", reading.at("/health_status") == "UNHEALTHY", health),
        ("Settings", false, pick(if reading.kind == Kind::Cluster { CLUSTER } else { GROUP })),
        ("Labels", false, entries("/labels")),
    ];
    let filled = all.into_iter().filter(|(_, _, rows)| !rows.is_empty());
    filled.map(|(title, alarming, rows)| Section { title: title.to_owned(), alarming, rows }).collect()
}

fn detail(label: &str, value: &Value) -> Option<Detail> {
    let value = match value {
        Value::Null => return None,
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        other => plain(other),
    };
    Some(Detail { label: label.to_owned(), value })
}
