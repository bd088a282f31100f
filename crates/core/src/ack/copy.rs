//! From a cluster's or a pool's document to the input that creates one like it.

use serde_json::{Value, json};

use super::kubeconfig::endpoints;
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
    if !document["cluster_id"].is_null() {
        as_cluster(document);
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

/// ACK does not say which add-ons a cluster has, but only Flannel takes a pod range.
fn as_cluster(document: &mut Value) {
    if is_empty(&document["container_cidr"]) {
        let add_ons = ["terway-eniip", "csi-plugin", "csi-provisioner"].map(|name| json!({"name": name}));
        put(document, "/addons", json!(add_ons));
    }
    let [public, _] = endpoints(document);
    put(document, "/endpoint_public_access", public.is_some().into());
    // The copy is in the same VPC, where no two clusters may have the same ranges.
    for range in ["/service_cidr", "/container_cidr"] {
        put(document, range, "".into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_the_same_network_and_exposure_but_not_the_same_ranges() {
        let urls = json!({"api_server_endpoint": "https://192.0.2.1:6443"}).to_string();
        let mut terway = json!({"cluster_id": "c", "service_cidr": "172.21.0.0/20", "master_url": urls});
        as_input(&mut terway);
        assert_eq!(terway["addons"][0]["name"], "terway-eniip");
        assert!(terway["endpoint_public_access"] == true && terway["service_cidr"] == "");
        let mut flannel = json!({"cluster_id": "c", "container_cidr": "172.20.0.0/16"});
        as_input(&mut flannel);
        assert!(
            flannel["addons"].is_null()
                && flannel["endpoint_public_access"] == false
                && flannel["container_cidr"] == ""
        );
    }
}
