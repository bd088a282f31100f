//! OpenStack Magnum, with the Keystone in front of it and as much of its neighbours as a console reads.

mod accounts;
mod api;
mod authority;
mod backdoor;
mod backdoor_items;
mod catalog;
mod cloud;
mod conductor;
mod estate;
mod history;
mod model;
mod neighbours;
mod nova;
mod template;

use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::Options;
use crate::keystone::{Endpoint, Keystone};
use crate::provider::{ControlError, PastEvent, Provider};
use crate::wire::{Port, Wire};
use accounts::{Accounts, REGION};
use cloud::Cloud;

/// The simulated Magnum. Its methods change it without a request, as another person or an operator would.
/// Clusters and node groups are named by uuid or by name.
#[derive(Clone)]
pub struct Magnum {
    keystone: Arc<Keystone>,
    accounts: Arc<Accounts>,
    cloud: Arc<Mutex<Cloud>>,
}

impl Magnum {
    pub(crate) async fn start(wire: &Arc<Wire>, options: &Options) -> io::Result<Self> {
        let (identity, containers, compute) = (Port::open().await?, Port::open().await?, Port::open().await?);
        let (images, networks) = (Port::open().await?, Port::open().await?);
        let endpoint = |kind, name, url| Endpoint { kind, name, region: REGION, url };
        let catalog = vec![
            endpoint("identity", "keystone", format!("{}/v3", identity.url)),
            endpoint("container-infra", "magnum", format!("{}/v1", containers.url)),
            endpoint("compute", "nova", format!("{}/v2.1", compute.url)),
            endpoint("image", "glance", images.url.clone()),
            endpoint("network", "neutron", networks.url.clone()),
        ];
        let keystone = Arc::new(Keystone::new(identity.url.clone(), catalog, options.token_lifetime));
        let accounts = Arc::new(Accounts::enrol(&keystone));
        let mut cloud = Cloud::new(containers.url.clone(), options.clone());
        estate::seed(&mut cloud, options.clusters, Timestamp::now());

        let magnum = Self { keystone, accounts, cloud: Arc::new(Mutex::new(cloud)) };
        let nova = nova::Nova { magnum: magnum.clone(), url: compute.url.clone() };
        wire.serve(identity, magnum.keystone.clone());
        wire.serve(containers, Arc::new(magnum.clone()));
        wire.serve(compute, Arc::new(nova));
        for (port, version) in [(images, "v2"), (networks, "v2.0")] {
            let neighbour = neighbours::Neighbour { magnum: magnum.clone(), url: port.url.clone(), version };
            wire.serve(port, Arc::new(neighbour));
        }
        Ok(magnum)
    }

    /// The cloud as it is now. Nothing runs in the background: work that has come due is done here.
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

impl Provider for Magnum {
    fn name(&self) -> &'static str {
        "magnum"
    }

    fn files(&self) -> Vec<(&'static str, String)> {
        vec![("clouds.yaml", self.accounts.clouds_yaml(&self.keystone))]
    }

    fn connections(&self) -> Vec<String> {
        accounts::connections()
    }

    fn secrets(&self) -> Vec<String> {
        self.keystone.secrets()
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
