//! Support for tests that go through the real server: a world of sandbox, store and server, and a
//! client for the API.
#![allow(clippy::unwrap_used, reason = "all of this is test code")]

mod client;
mod conformance;
mod issuer;
mod kube_lab;
mod receiver;
mod unprompted;
mod world;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use client::{Client, Reply};
pub use conformance::ack::{AckSpec, ack_conforms};
pub use conformance::{conforms, operations};
pub use issuer::Issuer;
pub use kube_lab::KubeLab;
pub use receiver::Receiver;
use serde_json::Value;
pub use world::{Server, World, connection};

/// Long enough for a busy machine. A passing test never waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Reads until `holds`, and returns what was read.
pub async fn until<T: std::fmt::Debug>(mut read: impl AsyncFnMut() -> T, holds: impl Fn(&T) -> bool) -> T {
    let began = Instant::now();
    loop {
        let value = read().await;
        if holds(&value) {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting; the last read was {value:#?}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// A path that `./dev` provides. Without it the test is skipped, and says so; in CI it fails.
pub fn given(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{variable} must be set in CI");
        // The test harness would swallow `eprintln!`.
        std::io::stderr().write_all(format!("skipping a test: {variable} is not set\n").as_bytes()).unwrap();
    }
    path
}

pub fn id(item: &Value) -> &str {
    item["id"].as_str().unwrap_or_else(|| panic!("no id in {item}"))
}

pub fn items(page: &Value) -> &[Value] {
    page["items"].as_array().unwrap_or_else(|| panic!("no items in {page}"))
}

/// One text field of each item on a page.
pub fn column<'a>(page: &'a Value, field: &str) -> Vec<&'a str> {
    items(page).iter().map(|item| item[field].as_str().unwrap_or("null")).collect()
}
