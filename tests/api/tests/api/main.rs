//! The API, through the real server, store and adapter, against the sandbox.
#![cfg(test)]

mod accounts;
mod ack;
mod changes;
mod cloudfleet;
mod conformance;
mod edits;
mod history;
mod input;
mod kubernetes;
mod labels;
mod layers;
mod live;
mod magnum;
mod promises;
mod queue;
mod routes;
mod selectel;
mod sync;
mod wall;

mod prelude {
    pub use std::time::Duration;

    pub use quarterdeck_sandbox::{Effect, Fault};
    pub use quarterdeck_store::on_both_databases;
    pub use quarterdeck_store::testing::Backend;
    pub use quarterdeck_tests::*;
    pub use reqwest::Method;
    pub use serde_json::{Value, json};

    pub fn size(nodes: i64) -> Value {
        json!({"size": nodes})
    }

    pub fn new_cluster(name: &str) -> Value {
        json!({"name": name, "cluster_template_id": "k8s-v1.31.4"})
    }

    pub fn says(value: &Value, words: &str) -> bool {
        value.to_string().contains(words)
    }
}
