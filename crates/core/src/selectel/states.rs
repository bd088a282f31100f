//! Which action Selectel takes in which status.
//!
//! The rules for v1 are not published, and Selectel refuses a call that comes in the wrong status. So a
//! change waits for work under way, as in Selectel's Terraform provider, and a status that we do not know
//! is left for Selectel to judge.

use super::group_forms::AUTOSCALE;
use crate::action::Availability::{self, Later, Never, Now};
use crate::document::is_empty;
use crate::facts::Facts;
use crate::resource::{Kind, Reading};

/// Selectel does one thing at a time to a cluster and its groups.
pub fn idle_cluster(facts: &Facts) -> Availability {
    let busy = facts.fleets().find(|group| is_pending(group));
    let groups =
        busy.map(|group| Later(format!("the node group {} is {}", group.summary.name, group.status())));
    Availability::worst([at_rest(facts.cluster.as_ref(), "cluster"), groups.unwrap_or(Now)])
}

pub fn healthy_cluster(facts: &Facts) -> Availability {
    let failed = cluster_status(facts) == "ERROR";
    let reason = "Selectel does not do this to a cluster in ERROR. Ask its support, or delete the cluster.";
    Availability::worst([Availability::never_if(failed, reason), idle_cluster(facts)])
}

pub fn delete_cluster(facts: &Facts) -> Availability {
    if cluster_status(facts) == "MAINTENANCE" { Now } else { at_rest(facts.cluster.as_ref(), "cluster") }
}

pub fn idle_group(facts: &Facts) -> Availability {
    Availability::worst([at_rest(facts.fleet(), "node group"), idle_cluster(facts)])
}

pub fn scale_group(facts: &Facts) -> Availability {
    let reason = "The autoscaler sets this group's size. Edit its bounds, or switch autoscaling off.";
    Availability::worst([Availability::never_if(facts.current(AUTOSCALE) == true, reason), idle_group(facts)])
}

/// It does not wait for other groups, since one that is stuck must not keep this one running.
pub fn delete_group(facts: &Facts) -> Availability {
    Availability::worst([at_rest(facts.fleet(), "node group"), at_rest(facts.cluster.as_ref(), "cluster")])
}

pub fn with_registries(facts: &Facts) -> Availability {
    let none = facts.held(Kind::Registry).next().is_none();
    Availability::worst([Availability::never_if(none, "The cluster has no registries."), idle_cluster(facts)])
}

pub fn kubeconfig(facts: &Facts) -> Result<Vec<String>, String> {
    if is_empty(facts.current("/kube_api_ip")) {
        return Err("The cluster has no Kubernetes API yet.".to_owned());
    }
    let mut notices = vec![
        "It gives full control of the cluster, even after your access here ends.".to_owned(),
        "It cannot be revoked by itself, only by rotating the cluster's certificates.".to_owned(),
        "Quarterdeck keeps no copy, and records who took it.".to_owned(),
    ];
    if facts.current("/private_kube_api") == true {
        notices.push("The cluster's API is private, so it works only from the cluster's network.".to_owned());
    }
    Ok(notices)
}

fn at_rest(resource: Option<&Reading>, noun: &str) -> Availability {
    let Some(resource) = resource else { return Now };
    match resource.status() {
        "PENDING_DELETE" | "DELETED" => Never(format!("The {noun} is being deleted.")),
        "MAINTENANCE" => Later(format!("the {noun} is in its daily MAINTENANCE")),
        status if is_pending(resource) => Later(format!("the {noun} is {status}")),
        _ => Now,
    }
}

fn is_pending(resource: &Reading) -> bool {
    resource.status().starts_with("PENDING_") || resource.status() == "CREATING"
}

fn cluster_status(facts: &Facts) -> &str {
    facts.cluster.as_ref().map_or("", Reading::status)
}
