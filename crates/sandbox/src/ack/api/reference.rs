//! Reads that plans and forms need: regions, versions, a cluster's resources and its kubeconfig.

use serde_json::{Value, json};

use super::{Answer, Scope};
use crate::ack::Ack;
use crate::ack::catalog::{self, VERSIONS};
use crate::ack::document::{put, text, utc};
use crate::ack::refusal::{Refusal, require};
use crate::certificates;
use crate::invent::{DAY, MINUTE, shifted};

pub fn regions(scope: &mut Scope) -> Answer {
    let regions = Ack::REGIONS.into_iter().zip(["华东1（杭州）", "新加坡"]);
    let regions = Value::from_iter(regions.map(|(id, name)| json!({"regionId": id, "localName": name})));
    Ok(json!({"regions": regions, "requestId": scope.request_id}))
}

pub fn versions(scope: &mut Scope) -> Answer {
    scope.required("Region")?;
    scope.required("ClusterType")?;
    let (wanted, with_upgrades) =
        (scope.call.parameter("KubernetesVersion"), scope.flag("QueryUpgradableVersion")?);
    require(wanted.is_some() || !with_upgrades, "QueryUpgradableVersion needs KubernetesVersion")?;
    let is_listed = |version: &&str| match wanted {
        Some(wanted) => *version == wanted,
        None => scope.call.parameter("Mode") == Some("supported") || catalog::is_creatable(version),
    };
    let entries = VERSIONS.into_iter().rev().filter(is_listed).map(|version| {
        let mut entry = catalog::entry(version);
        if with_upgrades {
            put(&mut entry, "/upgradable_versions", catalog::upgrades(version));
        }
        entry
    });
    Ok(entries.collect())
}

pub fn resources(scope: &mut Scope) -> Answer {
    let with_addons = scope.flag("with_addon_resources")?;
    let resources = scope.cluster()?.resources.iter();
    Ok(resources.filter(|resource| with_addons || resource["creator_type"] != "addon").cloned().collect())
}

pub fn kubeconfig(scope: &mut Scope) -> Answer {
    let minutes: Option<i64> = scope.json_parameter("TemporaryDurationMinutes")?;
    let is_valid = minutes.is_none_or(|minutes| (15..=4320).contains(&minutes));
    require(is_valid, "TemporaryDurationMinutes must be from 15 to 4320")?;
    let expires = shifted(scope.now, minutes.map_or(3 * 365 * DAY, |minutes| minutes * MINUTE));

    let key = if scope.flag("PrivateIpAddress")? {
        "/intranet_api_server_endpoint"
    } else {
        "/api_server_endpoint"
    };
    let urls = serde_json::from_str(text(&scope.cluster()?.fields, "/master_url")).unwrap_or_default();
    if text(&urls, key).is_empty() {
        return Err(Refusal::new(
            400,
            "ErrorEndpointNotFound",
            "the cluster's API server has no such address",
        ));
    }
    let (config, private_key) = certificates::cluster_authority()
        .and_then(|authority| certificates::kubeconfig(&authority, text(&urls, key), expires))
        .map_err(|error| Refusal::new(500, "InternalError", error.to_string()))?;
    scope.cloud.secrets.push(private_key);
    Ok(json!({"config": config, "expiration": utc(expires)}))
}
