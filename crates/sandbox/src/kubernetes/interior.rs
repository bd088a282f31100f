//! What is inside one simulated cluster, and an operator that deploys its Vizier after a while.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::invent::{self, DAY};

const NEWEST: &str = "0.14.15";

#[derive(Default)]
pub(crate) struct Interior {
    /// The CRD, and with it an operator.
    pub has_pixie: bool,
    /// Namespaces, Secrets and Viziers, by their paths.
    pub objects: BTreeMap<String, Value>,
    pub revision: u64,
    /// When each deploy that is under way ends, by the Vizier's path.
    deploys: BTreeMap<String, Timestamp>,
}

/// A node as the estate describes it.
pub(crate) struct Machine {
    pub name: String,
    /// A label and its value.
    pub pool: (&'static str, String),
    pub kind: &'static str,
    pub cores: u32,
    pub architecture: &'static str,
    pub ready: bool,
}

impl Interior {
    /// The first few cases have Pixie in some state, and the rest do not have it.
    pub fn seeded(name: &str, case: usize) -> Self {
        let mut interior = Self { has_pixie: case < 3, ..Self::default() };
        let created = invent::shifted(Timestamp::now(), -30 * DAY);
        interior.insert("/api/v1/namespaces/default", json!({"metadata": {"name": "default"}}), created);
        if case < 2 {
            interior.insert("/api/v1/namespaces/pl", json!({"metadata": {"name": "pl"}}), created);
            let path = "/apis/px.dev/v1alpha1/namespaces/pl/viziers/pixie";
            let vizier = json!({
                "apiVersion": "px.dev/v1alpha1", "kind": "Vizier", "metadata": {"name": "pixie", "namespace": "pl"},
                "spec": {
                    "cloudAddr": "pixie.example.com:443", "clusterName": name, "deployKey": format!("px-dep-{}", invent::secret()),
                    "pemMemoryLimit": if case == 0 { "2Gi" } else { "1Gi" },
                },
            });
            interior.insert(path, vizier, created);
            interior.deploy(path, created, Duration::ZERO);
        }
        interior
    }

    pub fn insert(&mut self, path: &str, mut object: Value, now: Timestamp) {
        let own = json!({"uid": uuid::Uuid::new_v4().to_string(), "creationTimestamp": stamp(now), "generation": 1});
        json_patch::merge(&mut object, &json!({"metadata": own}));
        self.objects.insert(path.to_owned(), object);
        self.patch(path, &json!({}));
    }

    pub fn patch(&mut self, path: &str, patch: &Value) {
        self.revision += 1;
        if let Some(object) = self.objects.get_mut(path) {
            json_patch::merge(object, patch);
            json_patch::merge(object, &json!({"metadata": {"resourceVersion": self.revision.to_string()}}));
        }
    }

    /// The operator takes up a new or edited Vizier, and makes its own edits to it.
    pub fn deploy(&mut self, path: &str, now: Timestamp, takes: Duration) {
        let Some(vizier) = self.objects.get(path) else { return };
        let (own, version) = (
            json!({"vizier-name": vizier["metadata"]["name"]}),
            vizier["spec"]["version"].as_str().unwrap_or(NEWEST),
        );
        let patch = json!({
            "spec": {"version": version, "pod": {"labels": own, "annotations": own}},
            "status": {"reconciliationPhase": "Updating", "lastReconciliationPhaseTime": stamp(now)},
        });
        self.patch(path, &patch);
        self.deploys.insert(path.to_owned(), invent::after(now, takes));
    }

    /// Collectors with only 1Gi keep crashing.
    pub fn catch_up(&mut self, now: Timestamp) {
        for (path, due) in Vec::from_iter(self.deploys.extract_if(.., |_, due| *due <= now)) {
            let Some(spec) = self.objects.get(&path).map(|vizier| &vizier["spec"]) else { continue };
            let is_tight = spec["pemMemoryLimit"] == "1Gi";
            let status = json!({
                "version": spec["version"], "operatorVersion": "0.1.7", "reconciliationPhase": "Ready",
                "lastReconciliationPhaseTime": stamp(due), "checksum": BASE64_STANDARD.encode(Sha256::digest(spec.to_string())),
                "vizierPhase": if is_tight { "Degraded" } else { "Healthy" },
                "vizierReason": is_tight.then_some("PEMsHighFailureRate"),
                "message": is_tight.then_some("Many collectors are crashing."),
                "sentryDSN": format!("https://{}@sentry.example.com/1", invent::secret()),
            });
            self.patch(&path, &json!({"status": status}));
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.objects.values().flat_map(|object| {
            let stored = object["data"]["deploy-key"]
                .as_str()
                .and_then(|key| String::from_utf8(BASE64_STANDARD.decode(key).ok()?).ok());
            let open = [&object["spec"]["deployKey"], &object["status"]["sentryDSN"]];
            open.into_iter().filter_map(|secret| secret.as_str().map(str::to_owned)).chain(stored)
        })
    }
}

impl Machine {
    /// `index` is its place in its cluster.
    pub fn object(&self, index: usize, version: &str, born: Timestamp) -> Value {
        let (status, message) = if self.ready {
            ("True", "kubelet is posting ready status")
        } else {
            ("Unknown", "Kubelet stopped posting node status.")
        };
        json!({
            "metadata": {
                "name": self.name, "uid": invent::id_for(&self.name).to_string(), "creationTimestamp": stamp(born),
                "labels": {self.pool.0: self.pool.1, "kubernetes.io/arch": self.architecture, "node.kubernetes.io/instance-type": self.kind},
            },
            "status": {
                "capacity": {"cpu": self.cores.to_string(), "memory": format!("{}Ki", self.cores * 4_093_646), "pods": "110"},
                "addresses": [{"type": "InternalIP", "address": format!("10.40.0.{}", 10 + index)}],
                "conditions": [{"type": "Ready", "status": status, "message": message, "lastTransitionTime": stamp(born)}],
                "nodeInfo": {
                    "architecture": self.architecture, "operatingSystem": "linux", "osImage": "Ubuntu 24.04.3 LTS",
                    "kernelVersion": "6.8.0-85-generic", "containerRuntimeVersion": "containerd://2.1.4", "kubeletVersion": version,
                },
            },
        })
    }
}

fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}
