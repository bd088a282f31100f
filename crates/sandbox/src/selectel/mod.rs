//! Selectel Managed Kubernetes v1 in two regions, with the Keystone in front of it.

mod api;
mod backdoor;
mod catalog;
mod commands;
mod conductor;
mod estate;
mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::keystone::{self, Endpoint, Keystone};
use crate::provider::{ControlError, PastEvent, Provider};
use crate::wire::{Port, Wire};
use crate::{Options, certificates};
use catalog::{ACCOUNT, PROJECT, REGIONS, USER};
use conductor::Conductor;
use model::Cluster;

pub(crate) const SECRET_FILE: &str = "selectel.secret";

/// The simulated Selectel. Its methods change it without a request, as another person or the service would.
/// Clusters are named by id or by name, and node groups by id.
#[derive(Clone)]
pub struct Selectel {
    keystone: Arc<Keystone>,
    cloud: Arc<Mutex<Cloud>>,
}

struct Cloud {
    /// By id, over all regions.
    clusters: BTreeMap<String, Cluster>,
    conductor: Conductor,
    regions_down: BTreeSet<&'static str>,
    /// The PEM of the authority that the ready-made clusters trust for OIDC.
    oidc_authority: String,
    /// How many changes have been made behind the console's back.
    meddlings: usize,
}

impl Selectel {
    pub(crate) async fn start(wire: &Arc<Wire>, options: &Options) -> io::Result<Self> {
        let identity = Port::open().await?;
        let mut ports = Vec::new();
        for region in REGIONS {
            ports.push((region, Port::open().await?));
        }
        // The newer API comes first, for a client that matches the type by its beginning to trip over.
        let services = [("managed-kubernetes-v2", "mks-v2", "v2"), ("managed-kubernetes", "mks", "v1")];
        let catalog = services.into_iter().flat_map(|(kind, name, version)| {
            ports.iter().map(move |(region, port)| Endpoint {
                kind,
                name,
                region,
                url: format!("{}/{version}", port.url),
            })
        });
        let keystone = Keystone::new(identity.url.clone(), catalog.collect(), options.token_lifetime);
        let keystone = Arc::new(keystone.for_account(ACCOUNT));
        keystone.add_user(USER, &[PROJECT], "member");

        let mut cloud = Cloud {
            clusters: BTreeMap::new(),
            meddlings: 0,
            conductor: Conductor::new(options.delay),
            regions_down: BTreeSet::new(),
            oidc_authority: certificates::oidc_authority().map_err(io::Error::other)?,
        };
        estate::seed(&mut cloud, options.clusters, Timestamp::now());

        let selectel = Self { keystone, cloud: Arc::new(Mutex::new(cloud)) };
        wire.branch("keystone").serve(identity, selectel.keystone.clone());
        for (name, port) in ports {
            wire.branch(name).serve(port, Arc::new(api::Region { name, selectel: selectel.clone() }));
        }
        Ok(selectel)
    }

    /// The lines of a connection's table, without its header, and with the password in them.
    pub fn connection_keys(&self) -> String {
        self.keys(&format!("\"{}\"", self.password()))
    }

    fn keys(&self, password: &str) -> String {
        format!(
            "provider = \"selectel\"\naccount_id = \"{ACCOUNT}\"\nusername = \"{USER}\"\npassword = {password}\n\
             project_id = \"{}\"\nauth_url = \"{}/v3\"\n",
            keystone::project_id(PROJECT),
            self.keystone.url
        )
    }

    fn password(&self) -> String {
        self.keystone.password(USER).unwrap_or_default()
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

impl Provider for Selectel {
    fn name(&self) -> &'static str {
        "selectel"
    }

    fn files(&self) -> Vec<(&'static str, String)> {
        vec![(SECRET_FILE, self.password() + "\n")]
    }

    fn connections(&self) -> Vec<String> {
        let keys = self.keys(&format!("{{ file = \"{SECRET_FILE}\" }}"));
        vec![format!("[connections.{PROJECT}]\n{keys}labels = {{ env = \"prod\" }}\n")]
    }

    fn secrets(&self) -> Vec<String> {
        [self.keystone.secrets(), self.cloud().conductor.secrets.clone()].concat()
    }

    fn cluster_count(&self) -> usize {
        self.cloud().clusters.len()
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
