//! Cloudfleet's Kubernetes Engine, with the OAuth realm in front of it.
//!
//! Cloudfleet publishes no description of its paths, success codes or error bodies: those here are assumed.

mod api;
mod backdoor;
mod cloud;
mod cluster_input;
mod commands;
mod estate;
mod fleet_input;
mod history;
mod kubernetes;
mod model;
mod realm;

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::Options;
use crate::provider::{ControlError, PastEvent, Provider};
use crate::wire::{Port, Wire};
use cloud::Cloud;
use realm::Realm;

pub(crate) const SECRET_FILE: &str = "cloudfleet.secret";
pub(crate) const CA_FILE: &str = "cloudfleet-ca.pem";
const CONNECTION: &str = "edge";

/// The simulated Cloudfleet. Its methods change it without a request, as another person or the service would.
/// Clusters are named by id or by name, and fleets by id.
#[derive(Clone)]
pub struct Cloudfleet {
    /// Without `/v1`.
    url: String,
    /// It stands in for the public CA of the clusters' certificates.
    authority: String,
    realm: Arc<Realm>,
    cloud: Arc<Mutex<Cloud>>,
}

impl Cloudfleet {
    pub(crate) async fn start(wire: &Arc<Wire>, options: &Options) -> io::Result<Self> {
        let (accounts, api) = (Port::open().await?, Port::open().await?);
        let realm = Arc::new(Realm::new(accounts.url.clone(), options.token_lifetime));
        let (apis, authority) = Port::open_secure().await?;
        let mut cloud = Cloud::new(options.delay, apis.url.clone());
        estate::seed(&mut cloud, options.clusters, Timestamp::now());

        let cloudfleet = Self { url: api.url.clone(), authority, realm, cloud: Arc::new(Mutex::new(cloud)) };
        wire.branch("login").serve(accounts, cloudfleet.realm.clone());
        wire.branch("kubernetes").serve(apis, Arc::new(kubernetes::Apis(cloudfleet.clone())));
        wire.serve(api, Arc::new(cloudfleet.clone()));
        Ok(cloudfleet)
    }

    /// The lines of a connection's table, without its header, and with the token's secret in them.
    pub fn connection_keys(&self) -> String {
        self.keys(&format!("\"{}\"", self.realm.token_secret))
    }

    fn keys(&self, secret: &str) -> String {
        let Realm { url: auth_url, organization, token_id, .. } = &*self.realm;
        format!(
            "provider = \"cloudfleet\"\norganization_id = \"{organization}\"\ntoken_id = \"{token_id}\"\n\
             token_secret = {secret}\nendpoint = \"{}/v1\"\nauth_url = \"{auth_url}\"\n",
            self.url
        )
    }

    /// The cloud as it is now, with the work that has come due done.
    fn cloud(&self) -> MutexGuard<'_, Cloud> {
        let mut cloud = self.cloud.lock();
        cloud.catch_up(Timestamp::now());
        cloud
    }

    /// The cloud, for a change behind the console's back.
    fn meddle(&self) -> MutexGuard<'_, Cloud> {
        let mut cloud = self.cloud();
        cloud.meddlings += 1;
        cloud
    }
}

impl Provider for Cloudfleet {
    fn name(&self) -> &'static str {
        "cloudfleet"
    }

    fn files(&self) -> Vec<(&'static str, String)> {
        vec![(SECRET_FILE, format!("{}\n", self.realm.token_secret)), (CA_FILE, self.authority.clone())]
    }

    fn connections(&self) -> Vec<String> {
        let keys = self.keys(&format!("{{ file = \"{SECRET_FILE}\" }}"));
        // A large estate is for measuring the providers' sync.
        let access = (1..=100).contains(&self.cluster_count());
        vec![format!(
            "[connections.{CONNECTION}]\n{keys}cacert = \"{CA_FILE}\"\nkubernetes_access = {access}\nlabels = {{ env = \"prod\" }}\n"
        )]
    }

    fn secrets(&self) -> Vec<String> {
        let cloud = self.cloud();
        let inside = cloud.clusters.values().flat_map(|cluster| cluster.interior.secrets()).collect();
        [self.realm.secrets(), cloud.hetzner_keys.clone(), inside].concat()
    }

    fn cluster_count(&self) -> usize {
        self.cloud().clusters.len()
    }

    fn meddlings(&self) -> usize {
        self.cloud().meddlings
    }

    fn history(&self, events: usize) -> Box<dyn Iterator<Item = PastEvent> + Send> {
        Box::new(history::invent(&self.cloud(), events))
    }

    fn control(&self, command: Value) -> Result<Value, ControlError> {
        Ok(self.run(serde_json::from_value(command)?)?)
    }
}
