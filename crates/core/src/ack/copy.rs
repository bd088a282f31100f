//! From a cluster's or a pool's document to the input that creates one like it.

use serde_json::Value;

use super::pool_create::PASSWORD;
use super::tags::is_acks;
use crate::document::{is_empty, put, take};
use crate::secret::REDACTED;

pub fn as_input(document: &mut Value) {
    for (read, written) in [("/vpc_id", "/vpcid"), ("/current_version", "/kubernetes_version")] {
        if let Some(value) = take(document, read) {
            put(document, written, value);
        }
    }
    if let Some(tags) = document.get_mut("tags").and_then(Value::as_array_mut) {
        tags.retain(|tag| !is_acks(tag));
    }
    // ACK gives asterisks for a password. The mark makes the form say that it is left out.
    if take(document, PASSWORD).is_some_and(|password| !is_empty(&password)) {
        put(document, PASSWORD, REDACTED.into());
    }
    // The security group that ACK made goes with its cluster, and exclusions are about past dates.
    for path in ["/security_group_id", "/maintenance_window/exclusions"] {
        take(document, path);
    }
}
