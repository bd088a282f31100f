//! The bodies of edits. ACK does not say whether it merges a group of settings or replaces it, so a group that
//! is edited is completed from a fresh, unredacted read, and no other is sent.

use quarterdeck_core::document::{at, is_empty, list, merge, put, take, text};
use quarterdeck_core::secret::holds_mark;
use serde_json::{Map, Value, json};

use crate::ack::api::Api;
use crate::ack::calls::{Ids, LIST_POLICIES};
use crate::ack::reads::{existing, find_cluster, find_pool, policies};
use crate::{Error, ErrorKind};

const AUTOSCALING: [&str; 3] = ["enable", "min_instances", "max_instances"];
/// All but the deprecated `upgrade_config`.
const MANAGEMENT: [&str; 9] = [
    "enable",
    "auto_fault_diagnosis",
    "auto_repair",
    "auto_repair_policy",
    "auto_upgrade",
    "auto_upgrade_policy",
    "auto_vul_fix",
    "auto_vul_fix_policy",
    "drift_enabled",
];

pub async fn cluster(api: &Api<'_>, id: &str, patch: &Value) -> Result<Value, Error> {
    let mut body = patch.clone();
    if let Some(name) = take(&mut body, "/name") {
        put(&mut body, "/cluster_name", name);
    }
    if let Some(edited) = body.get_mut("maintenance_window") {
        let fresh = existing(find_cluster(api, id).await?, "cluster")?;
        let mut window = json!({"enable": false});
        if !edited.is_null() {
            merge(&mut window, &filled(&fresh["maintenance_window"]));
            merge(&mut window, &spelt_out(edited, &fresh["maintenance_window"]));
        }
        *edited = window;
    }
    Ok(body)
}

pub async fn pool(api: &Api<'_>, cluster: &str, id: &str, patch: &Value) -> Result<Value, Error> {
    let fresh = existing(find_pool(api, cluster, id).await?, "node pool")?;
    let mut body = spelt_out(patch, &fresh);
    let groups = [
        ("auto_scaling", &AUTOSCALING[..], json!({"enable": false, "min_instances": 0, "max_instances": 0})),
        ("management", &MANAGEMENT[..], json!({})),
    ];
    for (group, keys, mut whole) in groups {
        let Some(edited) = body.get_mut(group) else { continue };
        merge(&mut whole, &filled(&keys.iter().map(|key| (*key, fresh[group][key].clone())).collect()));
        merge(&mut whole, edited);
        *edited = whole;
    }
    Ok(body)
}

/// The settings are read under one name and written under another.
pub async fn kubelet(api: &Api<'_>, cluster: &str, id: &str, patch: &Value) -> Result<Value, Error> {
    let fresh = existing(find_pool(api, cluster, id).await?, "node pool")?;
    let mut settings = filled(at(&fresh, "/node_config/kubelet_configuration"));
    if patch.is_object() {
        merge(&mut settings, patch);
    }
    Ok(json!({"kubelet_config": settings}))
}

pub async fn policy(api: &Api<'_>, cluster: &str, edit: &Value) -> Result<Value, Error> {
    let names = ["policy_name", "instance_name"];
    let query = names.iter().map(|key| (*key, edit[key].clone())).collect();
    let listed = api.list(&LIST_POLICIES, Ids::cluster(cluster), &query).await?;
    let same = |one: &Value| names.iter().all(|key| one[key] == edit[key]);
    let fresh = existing(listed.into_iter().find(same), "policy instance")?;

    let scope = fresh["policy_scope"].as_str().map(|scope| {
        Value::from_iter(scope.split(',').map(str::trim).filter(|name| !matches!(*name, "" | "*")))
    });
    let mut body = json!({"instance_name": edit["instance_name"]});
    for (key, present) in [
        ("action", text(&fresh["policy_action"]).map(Value::from)),
        ("namespaces", scope.or(fresh["policy_scope"].is_null().then(|| json!([])))),
        ("parameters", policies::parameters(&fresh)),
    ] {
        let value =
            Some(&edit[key]).filter(|given| !given.is_null()).cloned().or(present).ok_or_else(|| {
                let message = format!("The instance's `{key}` cannot be read, and an edit might lose it.");
                Error::new(ErrorKind::Invalid, message, format!("Give `{key}` too, in full."))
            })?;
        put(&mut body, &format!("/{key}"), value);
    }
    Ok(body)
}

/// The object without the keys that hold nothing, at any depth. A read has them for whatever was never set.
fn filled(object: &Value) -> Value {
    let inner = |value: &Value| if value.is_object() { filled(value) } else { value.clone() };
    let fields = object.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), inner(value)));
    Map::from_iter(fields.filter(|(_, value)| !is_empty(value))).into()
}

/// A merge patch as ACK must be told it. To ACK null means "unchanged", so clearing takes an empty value; and a
/// list goes whole, with the real value of any entry that was shown redacted.
fn spelt_out(patch: &Value, fresh: &Value) -> Value {
    let restored = |entry: &Value| {
        let same = |old: &&Value| old["key"] == entry["key"] && old["effect"] == entry["effect"];
        let mut entry = entry.clone();
        if let Some(old) = list(fresh).iter().find(same).filter(|_| holds_mark(&entry["value"])) {
            put(&mut entry, "/value", old["value"].clone());
        }
        entry
    };
    match (patch, fresh) {
        (Value::Object(fields), _) => {
            let fields = fields.iter().map(|(key, value)| (key.clone(), spelt_out(value, &fresh[key])));
            Map::from_iter(fields.filter(|(_, value)| !value.is_null())).into()
        }
        (Value::Array(entries), _) => entries.iter().map(restored).collect(),
        (Value::Null, Value::Array(_)) => json!([]),
        (Value::Null, Value::String(_)) => json!(""),
        _ => patch.clone(),
    }
}
