//! The ACK adapter, against published material and against a gateway that says whatever a test wants.

mod config;
mod credentials;
mod faults;
mod gateway;
mod paging;
mod reads;
mod replies;
mod secrets;
mod signing;
mod tasks;
mod writes;

use gateway::{Call, Gateway, fault, ok, page};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::plan::{Goal, Step};
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_providers::{Connection, Known, Receipt, SendError, TypedSecrets};
use serde_json::{Value, json};

const REGION: &str = "cn-hangzhou";
const KEY_ID: &str = "EXAMPLEKEY0001";
const SECRET: &str = "marker-key-secret";
const LIST: &str = "DescribeClustersForRegion";

fn cluster(id: &str) -> Value {
    json!({"cluster_id": id, "name": "web", "state": "running", "current_version": "1.32.1-aliyun.1", "size": 2})
}

fn pool(id: &str) -> Value {
    json!({"nodepool_info": {"nodepool_id": id, "name": "workers"}, "status": {"state": "active"}, 
        "node_config": {"kubelet_configuration": {"maxPods": 64}}})
}

fn with(mut document: Value, patch: Value) -> Value {
    quarterdeck_core::document::merge(&mut document, &patch);
    document
}

/// A deep read of the cluster `c1`.
async fn read(connection: &Connection) -> Reading {
    connection.read_cluster(REGION, "c1", &Known::default()).await.unwrap().unwrap()
}

/// About the pool `np1` and the task `T-1`.
fn step(operation: &str, body: Value) -> Step {
    let step = Step::new("", operation, &Facts::default(), body, Goal::Gone);
    Step { fleet_id: Some("np1".to_owned()), item_id: Some("T-1".to_owned()), ..step }
}

async fn send(connection: &Connection, step: Step) -> Result<Receipt, SendError> {
    connection.send(REGION, Some("c1"), &step, &TypedSecrets::default()).await
}

fn delete() -> Step {
    step("DeleteCluster", json!({}))
}
