//! A cluster's tags. They change at once, with no task.

use serde_json::{Value, json};

use super::input::{optional, required};
use super::{Answer, Scope, find_cluster, no_cluster, paging};
use crate::ack::document::{list, text};
use crate::ack::model::OWN_TAG;
use crate::ack::refusal::{Refusal, require};

pub fn list_all(scope: &mut Scope) -> Answer {
    let wanted: Vec<Value> = scope.json_parameter("tags")?.unwrap_or_default();
    let mut found = Vec::new();
    for id in named_in_query(scope)? {
        let tags = list(&find_cluster(scope.cloud, &id)?.fields, "/tags");
        found.extend(tags.iter().filter(|tag| wanted.is_empty() || wanted.contains(tag)).map(|tag| {
            json!({"resource_id": id, "resource_type": "ALIYUN::CS::CLUSTER", "tag_key": tag["key"], "tag_value": tag["value"]})
        }));
    }
    let places = scope.token_page(50, found.len())?;
    let next = paging::next_token(&places, found.len());
    Ok(
        json!({"request_id": scope.request_id, "next_token": next, "tag_resources": {"tag_resource": found[places]}}),
    )
}

pub fn add(scope: &mut Scope) -> Answer {
    let body = scope.body()?;
    let tags: Vec<Value> = required(&body, "/tags")?;
    require(!tags.is_empty(), "tags must not be empty")?;
    check(&tags)?;
    for id in named(scope, &body)? {
        find_cluster(scope.cloud, &id)?.add_tags(&tags);
    }
    Ok(json!({"RequestId": scope.request_id}))
}

pub fn remove(scope: &mut Scope) -> Answer {
    let keys: Vec<String> = scope.json_parameter("tag_keys")?.unwrap_or_default();
    let all = scope.flag("all")? && keys.is_empty();
    require(all || !keys.is_empty(), "tag_keys must not be empty")?;
    for id in named_in_query(scope)? {
        find_cluster(scope.cloud, &id)?
            .keep_tags(|key| key == OWN_TAG || !(all || keys.iter().any(|gone| gone == key)));
    }
    Ok(json!({"RequestId": scope.request_id}))
}

pub fn replace(scope: &mut Scope) -> Answer {
    let tags: Vec<Value> = required(&scope.any_body()?, "")?;
    check(&tags)?;
    let cluster = scope.cluster()?;
    cluster.keep_tags(|key| key == OWN_TAG);
    cluster.add_tags(&tags);
    Ok(Value::Null)
}

pub fn check(tags: &[Value]) -> Result<(), Refusal> {
    require(tags.len() <= 20, "a call takes at most 20 tags")?;
    for tag in tags {
        let (key, value) = (text(tag, "/key"), optional::<String>(tag, "/value")?.unwrap_or_default());
        let is_allowed = |part: &str| {
            part.chars().count() <= 128
                && !["aliyun", "acs:"].iter().any(|start| part.starts_with(start))
                && !["http://", "https://"].iter().any(|scheme| part.contains(scheme))
        };
        let is_valid = !key.is_empty() && key != OWN_TAG && is_allowed(key) && is_allowed(&value);
        require(is_valid, format!("the tag {key} is not valid"))?;
    }
    Ok(())
}

fn named_in_query(scope: &mut Scope) -> Result<Vec<String>, Refusal> {
    let mut input = json!(scope.call.query);
    input["resource_ids"] = scope.json_parameter("resource_ids")?.unwrap_or_default();
    named(scope, &input)
}

/// The ids of the clusters that a call is about, once all are known to be in its region.
fn named(scope: &mut Scope, input: &Value) -> Result<Vec<String>, Refusal> {
    require(required::<String>(input, "/resource_type")? == "CLUSTER", "resource_type must be CLUSTER")?;
    let (region, ids): (String, Vec<String>) =
        (required(input, "/region_id")?, required(input, "/resource_ids")?);
    require((1..=50).contains(&ids.len()), "resource_ids takes 1 to 50 ids")?;
    for id in &ids {
        if find_cluster(scope.cloud, id)?.region() != region {
            return Err(no_cluster(id));
        }
    }
    Ok(ids)
}
