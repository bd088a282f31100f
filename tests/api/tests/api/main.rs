//! The API, through the real server, store and adapter, against the sandbox.
#![cfg(test)]

mod accounts;
mod ack;
mod alerts;
mod approvals;
mod changes;
mod cloudfleet;
mod conformance;
mod departures;
mod edits;
mod guards;
mod history;
mod input;
mod kubernetes;
mod labels;
mod layers;
mod live;
mod magnum;
mod promises;
mod queue;
mod rollouts;
mod routes;
mod scope;
mod selectel;
mod sso;
mod sync;
mod versions;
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

    /// So many hours from now, in RFC 3339.
    pub fn in_hours(hours: u64) -> String {
        (quarterdeck_store::now() + Duration::from_secs(hours * 3600)).to_string()
    }

    /// A connection's table for the config file, from a simulated provider's keys.
    pub fn table(name: &str, keys: &str) -> String {
        format!("[{name}]\n{keys}requests_per_second = 500\nrefresh = '1s'\n")
    }

    pub fn says(value: &Value, words: &str) -> bool {
        value.to_string().contains(words)
    }
}
