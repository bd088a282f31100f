//! Each action, from the API to the requests that ACK receives.

mod clusters;
mod evidence;
mod keys;
mod pools;
mod rivals;

use std::collections::BTreeMap;

use quarterdeck_sandbox::Request;

use super::Shop;
use crate::prelude::*;

const NEXT: &str = "1.33.3-aliyun.1";

async fn plan_with(api: &Client, action: &str, target: &Value, input: Value, options: Value) -> Value {
    let request = json!({"action": action, "target": id(target), "input": input, "options": options});
    api.post("/plans", request).await.expect(201)
}

async fn succeed(api: &Client, plan: &Value) -> Value {
    api.outcome(&api.apply(plan).await, "succeeded").await
}

async fn nodes(api: &Client, cluster: &Value) -> Vec<Value> {
    items(&api.get(&format!("/clusters/{}/nodes", id(cluster))).await).to_vec()
}

async fn shelf(api: &Client, cluster: &Value, kind: &str) -> Value {
    api.get_until(&format!("/items?kind={kind}&parent={}", id(cluster)), |page| !items(page).is_empty()).await
}

/// A request's query, with each parameter that is JSON read as such.
fn query(request: &Request) -> Value {
    let pairs = url::form_urlencoded::parse(request.path.split_once('?').unwrap_or_default().1.as_bytes());
    pairs.map(|(name, text)| (name, text.parse().unwrap_or(json!(text)))).collect()
}

/// What each write so far said, in its body or else its query, without the token that makes it unique.
fn inputs(shop: &Shop) -> Vec<Value> {
    let input = |write: Request| if write.body.is_null() { query(&write) } else { write.body };
    let mut inputs: Vec<Value> = shop.world.sandbox.writes().into_iter().map(input).collect();
    inputs.iter_mut().for_each(|input| _ = quarterdeck_core::document::take(input, "/client_token"));
    inputs
}

fn pairs(list: &[(&str, &str)]) -> Value {
    list.iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
}

fn labels(list: &[(&str, &str)]) -> Value {
    json!({"kubernetes_config": {"labels": pairs(list)}})
}

fn autoscaling(min: i64, max: i64) -> Value {
    json!({"enable": true, "min_instances": min, "max_instances": max})
}

/// The tags of `shop` that ACK did not put there.
fn tags(shop: &Shop) -> BTreeMap<String, String> {
    let cluster = shop.cloud.cluster("shop").unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = cluster["tags"].as_array().unwrap().iter().map(|tag| (text(&tag["key"]), text(&tag["value"])));
    let mut tags = BTreeMap::from_iter(all);
    assert_eq!(tags.remove("ack.aliyun.com"), Some(text(&cluster["cluster_id"])));
    tags
}

fn add_tag(shop: &Shop, key: &str, value: &str) {
    let mut tags = shop.cloud.cluster("shop").unwrap()["tags"].take();
    tags.as_array_mut().unwrap().push(json!({"key": key, "value": value}));
    shop.cloud.set_cluster("shop", "tags", tags).unwrap();
}

fn new_ack_cluster() -> Value {
    json!({"name": "mart", "region_id": "ap-southeast-1", "cluster_type": "ManagedKubernetes",
        "kubernetes_version": NEXT, "vpcid": "vpc-1", "vswitch_ids": ["vsw-1"], "service_cidr": "172.21.0.0/20",
        "container_cidr": "172.20.0.0/16", "addons": [{"name": "flannel", "config": ""}]})
}

fn new_pool() -> Value {
    json!({"nodepool_info": {"name": "batch"}, "scaling_group": {"instance_types": ["ecs.g7.xlarge"],
        "vswitch_ids": ["vsw-1"], "instance_charge_type": "PostPaid", "desired_size": 2}})
}

fn restart() -> Value {
    json!([{"operation_id": "restart.kubelet"}])
}
