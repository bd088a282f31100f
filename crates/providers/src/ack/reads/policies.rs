//! A cluster's policy instances.

use quarterdeck_core::document::{put, text};
use quarterdeck_core::resource::{Kind, Reading, Summary};
use serde_json::{Value, json};

use crate::Error;
use crate::ack::api::Api;
use crate::ack::calls::{Ids, LIST_POLICIES};
use crate::ack::fault::nonsense;

pub async fn list(api: &Api<'_>, cluster: &str) -> Result<Vec<Reading>, Error> {
    let listed = api.list(&LIST_POLICIES, Ids::cluster(cluster), &Value::Null).await?;
    listed.into_iter().map(policy).collect::<Option<_>>().ok_or_else(|| nonsense(&LIST_POLICIES))
}

/// ACK takes an object and gives back a string: JSON, YAML, or JSON's members without their braces.
pub fn parameters(policy: &Value) -> Option<Value> {
    let written = match &policy["policy_parameters"] {
        Value::String(written) => written.trim(),
        Value::Null => "",
        other => return other.is_object().then(|| other.clone()),
    };
    let parsed = serde_json::from_str(written)
        .or_else(|_| serde_json::from_str(&format!("{{{written}}}")))
        .ok()
        .or_else(|| serde_saphyr::from_str::<Value>(written).ok())?;
    if parsed.is_null() { Some(json!({})) } else { parsed.is_object().then_some(parsed) }
}

fn policy(mut document: Value) -> Option<Reading> {
    let (policy, name) = (text(&document["policy_name"])?, text(&document["instance_name"])?);
    if let Some(parsed) = parameters(&document) {
        put(&mut document, "/parameters", parsed);
    }
    let id = format!("{policy}/{name}");
    Some(Reading::new(Kind::Policy, id, Summary { name, statusless: true, ..Summary::default() }, document))
}
