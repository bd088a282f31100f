//! What a cluster can be made from. It includes everything that the lab offers.

use serde_json::{Value, json};

use super::model::{Labels, links};
use crate::{invent, keystone};

pub struct Flavor {
    pub name: &'static str,
    pub vcpus: u32,
    pub ram_mb: u32,
    pub disk_gb: u32,
}

pub const FLAVORS: [Flavor; 3] = [
    Flavor { name: "m1.small", vcpus: 1, ram_mb: 2048, disk_gb: 20 },
    Flavor { name: "m1.medium", vcpus: 2, ram_mb: 4096, disk_gb: 40 },
    Flavor { name: "m1.large", vcpus: 4, ram_mb: 8192, disk_gb: 80 },
];
pub const DEFAULT_FLAVOR: &str = "m1.medium";
pub const IMAGE: &str = "ubuntu-kube";
pub const KEYPAIR: &str = "lab-key";
pub const NETWORKS: [&str; 2] = ["public", "private"];
pub const SUBNET: &str = "private-subnet";

/// Oldest first.
pub const TEMPLATES: [Template; 5] =
    [Template("v1.29.12"), Template("v1.30.8"), DEFAULT_TEMPLATE, Template("v1.32.1"), Template("v1.33.2")];
pub const DEFAULT_TEMPLATE: Template = Template("v1.31.4");

/// A public cluster template. They differ in their Kubernetes version alone.
#[derive(Clone, Copy, PartialEq)]
pub struct Template(pub &'static str);

impl Template {
    pub fn find(uuid_or_name: &str) -> Option<Self> {
        TEMPLATES
            .into_iter()
            .find(|template| template.name() == uuid_or_name || template.uuid() == uuid_or_name)
    }

    pub fn name(self) -> String {
        format!("k8s-{}", self.0)
    }

    pub fn uuid(self) -> String {
        invent::id_for(self.0).to_string()
    }

    pub fn labels(self) -> Labels {
        [("kube_tag".to_owned(), self.0.to_owned())].into()
    }

    pub fn document(self, url: &str) -> Value {
        let mut document = json!({
            "uuid": self.uuid(),
            "name": self.name(),
            "coe": "kubernetes",
            "driver": "sandbox",
            "image_id": IMAGE,
            "cluster_distro": "ubuntu",
            "server_type": "vm",
            "flavor_id": DEFAULT_FLAVOR,
            "master_flavor_id": DEFAULT_FLAVOR,
            "external_network_id": "public",
            "network_driver": "calico",
            "labels": self.labels(),
            "public": true,
            "hidden": false,
            "tls_disabled": false,
            "registry_enabled": false,
            "master_lb_enabled": true,
            "floating_ip_enabled": true,
            "project_id": keystone::project_id("admin"),
            "user_id": keystone::user_id("admin"),
            "created_at": "2025-07-01T09:00:00+00:00",
            "links": links(url, &format!("clustertemplates/{}", self.uuid())),
        });
        let unset = "dns_nameserver keypair_id fixed_network fixed_subnet apiserver_port docker_volume_size \
                     http_proxy https_proxy no_proxy volume_driver insecure_registry docker_storage_driver tags \
                     updated_at";
        for field in unset.split(' ') {
            document[field] = Value::Null;
        }
        document
    }
}
