//! Simulated providers that speak the real wire protocols, over HTTP on free loopback ports.
//!
//! The demo and the tests reach them through the real adapters. They can be told to misbehave
//! ([`Sandbox::inject`]) and to change behind the caller's back ([`Sandbox::magnum`]).
//!
//! Blind spots: this crate knows no other crate of ours, so an adapter's mistake about the wire format
//! cannot be shared with it. It builds nothing, keeps nothing on disk and never opens a connection.

mod ack;
mod agenda;
mod anecdotes;
mod certificates;
mod cloudfleet;
mod control;
mod input;
mod invent;
mod keystone;
mod kubernetes;
mod magnum;
mod provider;
mod selectel;
mod wire;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use ack::{Ack, Keys};
pub use cloudfleet::Cloudfleet;
pub use kubernetes::Kubernetes;
pub use magnum::Magnum;
use provider::Provider;
pub use provider::{Asker, NotFound, PastEvent};
pub use selectel::Selectel;
use wire::Wire;
pub use wire::{Effect, Fault, Request};

/// The running providers. Dropping it closes every port and connection.
pub struct Sandbox {
    wire: Arc<Wire>,
    providers: Vec<Arc<dyn Provider>>,
    /// Those of the providers that have a part of the estate, and connections.
    chosen: Vec<Arc<dyn Provider>>,
    magnum: Magnum,
    selectel: Selectel,
    cloudfleet: Cloudfleet,
    ack: Ack,
    kubernetes: Kubernetes,
    control_url: String,
    _stop: DropGuard,
}

/// How large the sandbox is and how it behaves.
#[derive(Clone, Debug)]
pub struct Options {
    /// Clusters in the seeded estate, over all providers.
    pub clusters: usize,
    /// Which of [`Sandbox::PROVIDERS`] share the estate and get connections; all, if it is empty.
    /// The others still run, with no clusters.
    pub providers: Vec<String>,
    /// How long an operation stays in progress.
    pub delay: Duration,
    /// The most items in one list reply.
    pub page_limit: usize,
    /// How long a token is accepted.
    pub token_lifetime: Duration,
    /// The minor part of Magnum's highest microversion.
    pub max_microversion: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            clusters: 0,
            providers: Vec::new(),
            delay: Duration::from_secs(3),
            page_limit: 1000,
            token_lifetime: Duration::from_secs(3600),
            max_microversion: 14,
        }
    }
}

impl Options {
    fn chooses(&self, provider: &str) -> bool {
        self.providers.is_empty() || self.providers.iter().any(|name| name == provider)
    }

    /// The options of each provider, with its share of the clusters. The first has a double share. The last, the
    /// kubeconfig, has one cluster in seven and no more than it has cases to show, unless it is alone.
    fn divide(&self) -> io::Result<[Self; Sandbox::PROVIDERS.len()]> {
        if let Some(name) = self.providers.iter().find(|name| !Sandbox::PROVIDERS.contains(&name.as_str())) {
            let message =
                format!("the sandbox has no provider {name}; it has {}", Sandbox::PROVIDERS.join(", "));
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let weights = Sandbox::PROVIDERS
            .map(|name| usize::from(self.chooses(name)) * if name == Sandbox::PROVIDERS[0] { 2 } else { 1 });
        let [clouds @ .., kubeconfig] = weights;
        let few = (self.clusters / 7).min(kubernetes::NAMES.len());
        let contexts = kubeconfig * if clouds == [0; 4] { self.clusters } else { few };
        let [magnum, selectel, cloudfleet, ack] = shares(self.clusters - contexts, clouds);
        Ok([magnum, selectel, cloudfleet, ack, contexts].map(|clusters| Self { clusters, ..self.clone() }))
    }
}

impl Sandbox {
    /// The names of the simulated providers.
    pub const PROVIDERS: [&str; 5] = ["magnum", "selectel", "cloudfleet", "ack", "kubernetes"];

    /// The credential files that [`Sandbox::write_files`] replaces.
    pub const FILES: &[&str] = &[
        "clouds.yaml",
        selectel::SECRET_FILE,
        cloudfleet::SECRET_FILE,
        cloudfleet::CA_FILE,
        ack::SECRET_FILE,
        kubernetes::FILE,
    ];

    /// Seeds the estate and listens. Every port accepts connections once this returns.
    pub async fn start(options: Options) -> io::Result<Self> {
        let stop = CancellationToken::new();
        let guard = stop.clone().drop_guard();
        let wire = Wire::new(stop);

        let [magnum, selectel, cloudfleet, ack, kubernetes] = options.divide()?;
        let magnum = Magnum::start(&wire.branch("magnum"), &magnum).await?;
        let selectel = Selectel::start(&wire.branch("selectel"), &selectel).await?;
        let cloudfleet = Cloudfleet::start(&wire.branch("cloudfleet"), &cloudfleet).await?;
        let ack = Ack::start(&wire.branch("ack"), &ack).await?;
        let kubernetes = Kubernetes::start(&wire.branch("kubernetes"), &kubernetes).await?;
        let providers: Vec<Arc<dyn Provider>> = vec![
            Arc::new(magnum.clone()),
            Arc::new(selectel.clone()),
            Arc::new(cloudfleet.clone()),
            Arc::new(ack.clone()),
            Arc::new(kubernetes.clone()),
        ];
        let chosen = providers.iter().filter(|provider| options.chooses(provider.name())).cloned().collect();

        let control_url = control::start(&wire, providers.clone()).await?;
        Ok(Self {
            wire,
            providers,
            chosen,
            magnum,
            selectel,
            cloudfleet,
            ack,
            kubernetes,
            control_url,
            _stop: guard,
        })
    }

    /// Writes the chosen providers' credential files and `control-url` into `dir`, readable by their owner alone.
    /// Returns the `[connections.*]` tables for a `quarterdeck.toml` in the same directory.
    pub fn write_files(&self, dir: &Path) -> io::Result<String> {
        std::fs::create_dir_all(dir)?;
        let files = self.chosen.iter().flat_map(|provider| provider.files());
        for (name, text) in files.chain([("control-url", self.control_url.clone())]) {
            // A temporary file has mode 0600 from its first byte, whatever file it replaces.
            let mut file = tempfile::NamedTempFile::new_in(dir)?;
            file.write_all(text.as_bytes())?;
            file.persist(dir.join(name))?;
        }
        let refresh = if self.cluster_count() <= 500 { "5s" } else { "30s" };
        let tables = self.chosen.iter().flat_map(|provider| provider.connections());
        let paced =
            tables.map(|table| format!("{table}requests_per_second = 200\nrefresh = \"{refresh}\"\n"));
        Ok(paced.collect::<Vec<_>>().join("\n"))
    }

    /// Every password, token, key and boot script issued or received so far, withdrawn ones included.
    pub fn secrets(&self) -> Vec<String> {
        self.providers.iter().flat_map(|provider| provider.secrets()).collect()
    }

    /// The latest requests to any provider, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.wire.log.requests().into_iter().map(|record| record.request).collect()
    }

    /// The latest requests that are neither a GET nor a login, oldest first.
    pub fn writes(&self) -> Vec<Request> {
        self.wire.log.writes().into_iter().map(|record| record.request).collect()
    }

    /// Forgets the requests so far.
    pub fn clear_requests(&self) {
        self.wire.log.clear();
    }

    /// Adds a fault. A request meets the oldest fault that matches it, and no other.
    pub fn inject(&self, fault: Fault) {
        self.wire.faults.inject(fault);
    }

    /// Removes every fault and releases the requests that hang.
    pub fn clear_faults(&self) {
        self.wire.faults.clear();
    }

    /// Changes Magnum and its Keystone without a request.
    pub fn magnum(&self) -> &Magnum {
        &self.magnum
    }

    /// Changes Selectel without a request.
    pub fn selectel(&self) -> &Selectel {
        &self.selectel
    }

    /// Changes Cloudfleet without a request.
    pub fn cloudfleet(&self) -> &Cloudfleet {
        &self.cloudfleet
    }

    /// Changes ACK without a request.
    pub fn ack(&self) -> &Ack {
        &self.ack
    }

    /// Changes the kubeconfig's clusters without a request.
    pub fn kubernetes(&self) -> &Kubernetes {
        &self.kubernetes
    }

    /// Puts ACK's share of `n` past tasks into its feed, and returns how many are left for [`Sandbox::history`].
    pub fn fill_feeds(&self, n: usize) -> usize {
        let silent = self.chosen.iter().filter(|provider| provider.has_invented_past());
        let silent = silent.map(|provider| provider.cluster_count()).sum();
        let [_, share] = shares(n, [silent, self.ack.cluster_count()]);
        // A first sync imports the latest 1,000 tasks of a cluster, and then reads each one's report.
        let share = share.min(self.ack.cluster_count() * if silent > 0 { 100 } else { 900 });
        self.ack.spread_past_tasks(share);
        n - share
    }

    /// Exactly `n` past events that lead up to the present estate, roughly newest first.
    /// They are of the providers without a task feed, and there are none if those have no clusters.
    pub fn history(&self, n: usize) -> impl Iterator<Item = PastEvent> + Send + use<> {
        let silent: Vec<_> = self.chosen.iter().filter(|provider| provider.has_invented_past()).collect();
        let weights: [usize; Self::PROVIDERS.len()] =
            std::array::from_fn(|index| silent.get(index).map_or(0, |provider| provider.cluster_count()));
        let histories =
            silent.iter().zip(shares(n, weights)).map(|(provider, share)| provider.history(share));
        let (mut rng, now) = (invent::rng_for("history"), jiff::Timestamp::now().as_millisecond());
        let events = histories.collect::<Vec<_>>().into_iter().kmerge_by(PastEvent::is_later);
        events.map(move |event| anecdotes::embellish(&mut rng, now, event))
    }

    /// How many times a handle or the control API has changed a resource.
    pub fn meddlings(&self) -> usize {
        self.providers.iter().map(|provider| provider.meddlings()).sum()
    }

    /// The address of the control API, with no final slash.
    pub fn control_url(&self) -> &str {
        &self.control_url
    }

    fn cluster_count(&self) -> usize {
        self.providers.iter().map(|provider| provider.cluster_count()).sum()
    }
}

/// Divides `total` in proportion to the weights, rounding in favour of the earlier ones.
fn shares<const N: usize>(mut total: usize, weights: [usize; N]) -> [usize; N] {
    let mut weight_left: usize = weights.iter().sum();
    weights.map(|weight| {
        let share = total.saturating_mul(weight).div_ceil(weight_left.max(1));
        total -= share;
        weight_left -= weight;
        share
    })
}
