//! Clusters that are known only by a kubeconfig. One port serves them all, each below its name.

mod api;
mod interior;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub(crate) use api::{changes_nothing, failure};
use base64::prelude::{BASE64_STANDARD, Engine};
pub(crate) use interior::{Interior, Machine};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::provider::{ControlError, NotFound, PastEvent, Provider};
use crate::wire::{Call, Port, Reply, Service, Wire};
use crate::{Options, invent};

pub(crate) const FILE: &str = "kubeconfig";
/// They have a healthy Vizier, a degraded one, an operator alone, and nothing of Pixie.
pub(crate) const NAMES: [&str; 4] = ["rack-prod", "rack-staging", "factory", "workshop"];
const VERSION: &str = "v1.35.4";

/// The simulated clusters of a kubeconfig. Its methods change them without a request, as the operator or kubectl would.
#[derive(Clone)]
pub struct Kubernetes(Arc<Site>);

struct Site {
    url: String,
    authority: String,
    token: String,
    delay: Duration,
    born: Timestamp,
    clusters: Mutex<BTreeMap<String, Interior>>,
    meddlings: AtomicUsize,
}

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
enum Command {
    PatchVizier { cluster: String, patch: Value },
}

impl Kubernetes {
    pub(crate) async fn start(wire: &Arc<Wire>, options: &Options) -> io::Result<Self> {
        let (port, authority) = Port::open_secure().await?;
        let names = (0..options.clusters).map(|index| (invent::name(NAMES, index), index));
        let site = Self(Arc::new(Site {
            url: port.url.clone(),
            authority,
            token: invent::secret(),
            delay: options.delay,
            born: invent::shifted(Timestamp::now(), -90 * invent::DAY),
            clusters: Mutex::new(
                names.map(|(name, index)| (name.clone(), Interior::seeded(&name, index % 40))).collect(),
            ),
            meddlings: AtomicUsize::new(0),
        }));
        wire.serve(port, Arc::new(site.clone()));
        Ok(site)
    }

    /// Applies a merge patch to the cluster's Vizier, its status included.
    pub fn patch_vizier(&self, cluster: &str, patch: &Value) -> Result<(), NotFound> {
        let mut clusters = self.0.clusters.lock();
        let interior = clusters.get_mut(cluster).ok_or_else(|| NotFound(format!("cluster {cluster}")))?;
        interior.catch_up(Timestamp::now());
        let path = interior.objects.keys().find(|path| path.contains("/viziers/")).cloned();
        interior.patch(&path.ok_or_else(|| NotFound(format!("Vizier in {cluster}")))?, patch);
        self.0.meddlings.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    fn nodes(&self, cluster: &str) -> Vec<Value> {
        let pools = [
            ("node-role.kubernetes.io/control-plane", "", "control", 1, "m4", 4, "amd64"),
            ("nodepool", "general", "general", 3, "m8", 8, "amd64"),
            ("nodepool", "arm", "arm", 2, "a4", 4, "arm64"),
        ];
        let machines = pools.into_iter().flat_map(|(label, pool, stem, count, kind, cores, architecture)| {
            (1..=count).map(move |number| Machine {
                name: format!("{cluster}-{stem}-{number}"),
                pool: (label, pool.to_owned()),
                kind,
                cores,
                architecture,
                ready: (cluster, pool, number) != (NAMES[1], "arm", 2),
            })
        });
        machines.enumerate().map(|(index, machine)| machine.object(index, VERSION, self.0.born)).collect()
    }
}

impl Service for Kubernetes {
    fn answer(&self, call: &Call) -> Reply {
        if call.header("authorization") != Some(&format!("Bearer {}", self.0.token)) {
            return failure(401, "Unauthorized", "Unauthorized");
        }
        let (segments, mut clusters) = (call.segments(), self.0.clusters.lock());
        match segments.split_first().and_then(|(name, path)| Some((name, clusters.get_mut(*name)?, path))) {
            Some((name, interior, path)) => {
                interior.answer(call, path, VERSION, self.nodes(name), self.0.delay)
            }
            None => Reply::empty(404),
        }
    }

    fn is_login(&self, call: &Call) -> bool {
        changes_nothing(call)
    }
}

impl Provider for Kubernetes {
    fn name(&self) -> &'static str {
        "kubernetes"
    }

    /// JSON is YAML too.
    fn files(&self) -> Vec<(&'static str, String)> {
        let Site { url, authority, token, clusters, .. } = &*self.0;
        let each = |entry: &dyn Fn(&String) -> Value| Value::from_iter(clusters.lock().keys().map(entry));
        let authority = BASE64_STANDARD.encode(authority);
        let file = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": each(&|name| json!({"name": name, "cluster": {"server": format!("{url}/{name}"), "certificate-authority-data": authority}})),
            "contexts": each(&|name| json!({"name": name, "context": {"cluster": name, "user": "deck"}})),
            "users": [{"name": "deck", "user": {"token": token}}],
        });
        vec![(FILE, format!("{file:#}\n"))]
    }

    /// A kubeconfig without contexts is an error.
    fn connections(&self) -> Vec<String> {
        let table = format!("[connections.onprem]\nprovider = \"kubernetes\"\nkubeconfig = \"{FILE}\"\n");
        Vec::from_iter((self.cluster_count() > 0).then_some(table))
    }

    fn secrets(&self) -> Vec<String> {
        self.0.clusters.lock().values().flat_map(Interior::secrets).chain([self.0.token.clone()]).collect()
    }

    fn cluster_count(&self) -> usize {
        self.0.clusters.lock().len()
    }

    fn meddlings(&self) -> usize {
        self.0.meddlings.load(Ordering::Relaxed)
    }

    fn has_invented_past(&self) -> bool {
        false
    }

    fn history(&self, _events: usize) -> Box<dyn Iterator<Item = PastEvent> + Send> {
        Box::new(std::iter::empty())
    }

    fn control(&self, command: Value) -> Result<Value, ControlError> {
        let Command::PatchVizier { cluster, patch } = serde_json::from_value(command)?;
        Ok(self.patch_vizier(&cluster, &patch).map(|()| Value::Null)?)
    }
}
