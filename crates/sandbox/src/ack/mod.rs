//! Alibaba Cloud ACK (CS 2015-12-15) in two regions, with its gateway and STS, all on one port.

mod api;
mod backdoor;
mod catalog;
mod commands;
mod conductor;
mod document;
mod estate;
mod gateway;
mod model;
mod past;
mod pool;
mod refusal;
mod signature;
mod switches;
mod task;
mod work;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::Options;
use crate::provider::{ControlError, PastEvent, Provider};
use crate::wire::{Port, Wire};
use conductor::Conductor;
use gateway::Gateway;
pub use gateway::Keys;
use model::Cluster;

pub(crate) const SECRET_FILE: &str = "ack.secret";

/// The simulated ACK. Its methods change it without a request, as another person or the service would.
/// Clusters, node pools and nodes are named by id or by name.
#[derive(Clone)]
pub struct Ack {
    url: String,
    gateway: Arc<Mutex<Gateway>>,
    cloud: Arc<Mutex<Cloud>>,
}

struct Cloud {
    /// By id, over all regions. Deleted ones stay, for their tasks.
    clusters: BTreeMap<String, Cluster>,
    conductor: Conductor,
    page_limit: usize,
    /// The first reply to each action and `client_token`.
    replies: BTreeMap<(&'static str, String), Value>,
    /// Whether `kubelet_config` replaces the earlier settings, rather than joining them.
    kubelet_replaces: bool,
    /// Whether a list of pools leaves out `node_config`.
    brief_pool_lists: bool,
    secrets: Vec<String>,
    /// How many changes have been made behind the console's back.
    meddlings: usize,
}

impl Ack {
    /// The regions that can have clusters.
    pub const REGIONS: [&str; 2] = ["cn-hangzhou", "ap-southeast-1"];

    /// The one role that can be assumed.
    pub const ROLE_ARN: &str = "acs:ram::1629816800000042:role/quarterdeck";

    pub(crate) async fn start(wire: &Arc<Wire>, options: &Options) -> io::Result<Self> {
        let port = Port::open().await?;
        let mut cloud = Cloud {
            clusters: BTreeMap::new(),
            meddlings: 0,
            conductor: Conductor::new(options.delay),
            page_limit: options.page_limit.max(1),
            replies: BTreeMap::new(),
            kubelet_replaces: false,
            brief_pool_lists: false,
            secrets: Vec::new(),
        };
        estate::seed(&mut cloud, options.clusters, Timestamp::now());
        let gateway = Arc::new(Mutex::new(Gateway::new()));
        let ack = Self { url: port.url.clone(), gateway, cloud: Arc::new(Mutex::new(cloud)) };
        wire.serve(port, Arc::new(ack.clone()));
        Ok(ack)
    }

    /// The address of every region, and of STS.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The account's lasting key pair.
    pub fn keys(&self) -> Keys {
        self.gateway.lock().account.clone()
    }

    /// The lines of a connection's table, without its header, and with the secret in them.
    pub fn connection_keys(&self) -> String {
        self.table(&format!("\"{}\"", self.keys().secret))
    }

    fn table(&self, secret: &str) -> String {
        format!(
            "provider = \"ack\"\nregions = {:?}\naccess_key_id = \"{}\"\naccess_key_secret = {secret}\n\
             endpoint = \"{}\"\n",
            Self::REGIONS,
            self.keys().id,
            self.url
        )
    }

    /// The cloud as it is now, with the work that has come due done.
    fn cloud(&self) -> MutexGuard<'_, Cloud> {
        let mut guard = self.cloud.lock();
        let Cloud { clusters, conductor, .. } = &mut *guard;
        conductor.catch_up(clusters, Timestamp::now());
        guard
    }

    /// The cloud, for a change behind the console's back.
    fn meddle(&self) -> MutexGuard<'_, Cloud> {
        let mut cloud = self.cloud();
        cloud.meddlings += 1;
        cloud
    }
}

impl Provider for Ack {
    fn name(&self) -> &'static str {
        "ack"
    }

    fn files(&self) -> Vec<(&'static str, String)> {
        vec![(SECRET_FILE, self.keys().secret + "\n")]
    }

    fn connections(&self) -> Vec<String> {
        let keys = self.table(&format!("{{ file = \"{SECRET_FILE}\" }}"));
        vec![format!("[connections.asia]\n{keys}labels = {{ env = \"prod\" }}\n")]
    }

    fn secrets(&self) -> Vec<String> {
        let keys = self.gateway.lock().secrets();
        [keys, self.cloud().secrets.clone()].concat()
    }

    fn cluster_count(&self) -> usize {
        self.cloud().clusters.values().filter(|cluster| !cluster.is_gone).count()
    }

    fn meddlings(&self) -> usize {
        self.cloud().meddlings
    }

    fn has_invented_past(&self) -> bool {
        false
    }

    fn history(&self, _events: usize) -> Box<dyn Iterator<Item = PastEvent> + Send> {
        Box::new(std::iter::empty())
    }

    fn control(&self, command: Value) -> Result<Value, ControlError> {
        Ok(self.run(serde_json::from_value(command)?)?)
    }
}
