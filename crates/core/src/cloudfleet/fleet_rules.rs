//! The rules across a fleet's fields, for creating and editing alike.

use serde_json::Value;

use super::clouds::{AWS_ROLE, CLOUDS, HETZNER_KEY, enabled_clouds};
use super::{FLEET, name_problem};
use crate::document::{at, list};
use crate::facts::Facts;
use crate::form::{FieldError, Submission};
use crate::kubernetes::taint_errors;

pub const CAPACITY_TYPES: &str = "/constraints/karpenter.sh~1capacity-type";
pub const ARCHITECTURES: &str = "/constraints/kubernetes.io~1arch";
pub const TAINTS: &str = "/taints";

const RESERVED_DOMAINS: [&str; 5] =
    ["node.kubernetes.io", "node.cloudprovider.kubernetes.io", "node.cilium.io", "karpenter.sh", "cfke.io"];

pub fn check(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let input = &submission.input;
    let before = facts.fleet().map_or(&Value::Null, |fleet| &fleet.document);
    let mut errors = taint_errors(input, TAINTS);
    let mut refuse = |path: &str, message: &str| errors.push(FieldError::new(path, message));

    if before.is_null() {
        name_problem(&input["id"]).into_iter().for_each(|problem| refuse("/id", problem));
        if facts.fleets().any(|fleet| input["id"] == fleet.provider_id) {
            refuse("/id", "The cluster already has a fleet of this name.");
        }
    }
    if input.is_object() {
        let after = FLEET.body(before.clone(), input, &submission.options);
        if enabled_clouds(&after).is_empty() {
            refuse("/hetzner/enabled", "Switch on at least one cloud.");
        }
        for (key, name) in CLOUDS.into_iter().filter(|(key, _)| input[key].is_object()) {
            if after[key].is_object() && !after[key]["enabled"].is_boolean() {
                refuse(&format!("/{key}/enabled"), &format!("Say whether {name} is enabled."));
            }
        }
    }
    if at(input, HETZNER_KEY).as_str().is_some_and(|key| key.contains('*')) {
        refuse(HETZNER_KEY, "Asterisks are how Cloudfleet hides a token. Enter the token itself.");
    }
    if at(input, AWS_ROLE).as_str().is_some_and(|arn| !is_role_arn(arn)) {
        refuse(AWS_ROLE, "Must look like arn:aws:iam::123456789012:role/NAME.");
    }
    for path in [CAPACITY_TYPES, ARCHITECTURES] {
        if at(input, path).as_array().is_some_and(Vec::is_empty) {
            refuse(path, "Choose at least one.");
        }
    }
    let kept = list(at(before, TAINTS));
    for (index, taint) in list(at(input, TAINTS)).iter().enumerate() {
        let domain = taint["key"].as_str().and_then(|key| key.split_once('/')).map(|(domain, _)| domain);
        if let Some(domain) =
            domain.filter(|domain| RESERVED_DOMAINS.contains(domain) && !kept.contains(taint))
        {
            refuse(
                &format!("{TAINTS}/{index}/key"),
                &format!("Cloudfleet reserves the keys under {domain}."),
            );
        }
    }
    errors
}

fn is_role_arn(arn: &str) -> bool {
    let parts: Vec<&str> = arn.splitn(6, ':').collect();
    matches!(parts.as_slice(), ["arn", _, "iam", "", account, role]
        if account.len() == 12
            && account.chars().all(|c| c.is_ascii_digit())
            && role.strip_prefix("role/").is_some_and(|name| !name.is_empty()))
}
