//! Simulated providers that speak the real wire protocols, over HTTP on free loopback ports.
//!
//! The demo and the tests reach them through the real adapters. They can be told to misbehave
//! ([`Sandbox::inject`]) and to change behind the caller's back ([`Sandbox::magnum`]).
//!
//! Blind spots: this crate knows no other crate of ours, so an adapter's mistake about the wire format
//! cannot be shared with it. It builds nothing, keeps nothing on disk and never opens a connection.

mod control;
mod invent;
mod keystone;
mod magnum;
mod provider;
mod wire;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::{CancellationToken, DropGuard};

pub use magnum::Magnum;
use provider::Provider;
pub use provider::{NotFound, PastEvent};
use wire::Wire;
pub use wire::{Effect, Fault, Request};

/// The running providers. Dropping it closes every port and connection.
pub struct Sandbox {
    wire: Arc<Wire>,
    providers: Vec<Arc<dyn Provider>>,
    magnum: Magnum,
    control_url: String,
    _stop: DropGuard,
}

/// How large the sandbox is and how it behaves.
#[derive(Clone, Debug)]
pub struct Options {
    /// Clusters in the seeded estate, over all connections.
    pub clusters: usize,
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
            delay: Duration::from_secs(3),
            page_limit: 1000,
            token_lifetime: Duration::from_secs(3600),
            max_microversion: 14,
        }
    }
}

impl Sandbox {
    /// The credential files that [`Sandbox::write_files`] replaces.
    pub const FILES: &[&str] = &["clouds.yaml"];

    /// Seeds the estate and listens. Every port accepts connections once this returns.
    pub async fn start(options: Options) -> io::Result<Self> {
        let stop = CancellationToken::new();
        let guard = stop.clone().drop_guard();
        let wire = Wire::new(stop);

        let magnum = Magnum::start(&wire, &options).await?;
        let providers: Vec<Arc<dyn Provider>> = vec![Arc::new(magnum.clone())];

        let control_url = control::start(&wire, providers.clone()).await?;
        Ok(Self { wire, providers, magnum, control_url, _stop: guard })
    }

    /// Writes the providers' credential files and `control-url` into `dir`, readable by their owner alone.
    /// Returns the `[connections.*]` tables for a `quarterdeck.toml` in the same directory.
    pub fn write_files(&self, dir: &Path) -> io::Result<String> {
        std::fs::create_dir_all(dir)?;
        let files = self.providers.iter().flat_map(|provider| provider.files());
        for (name, text) in files.chain([("control-url", self.control_url.clone())]) {
            // A temporary file has mode 0600 from its first byte, whatever file it replaces.
            let mut file = tempfile::NamedTempFile::new_in(dir)?;
            file.write_all(text.as_bytes())?;
            file.persist(dir.join(name))?;
        }
        let refresh = if self.cluster_count() <= 500 { "5s" } else { "30s" };
        let tables = self.providers.iter().flat_map(|provider| provider.connections());
        let paced =
            tables.map(|table| format!("{table}requests_per_second = 200\nrefresh = \"{refresh}\"\n"));
        Ok(paced.collect::<Vec<_>>().join("\n"))
    }

    /// Every password, credential secret and token issued so far, withdrawn ones included.
    pub fn secrets(&self) -> Vec<String> {
        self.providers.iter().flat_map(|provider| provider.secrets()).collect()
    }

    /// The latest requests to any provider, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.wire.log.requests()
    }

    /// The latest requests that are neither a GET nor a login, oldest first.
    pub fn writes(&self) -> Vec<Request> {
        self.wire.log.writes()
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

    /// Exactly `n` past events that lead up to the present estate, cluster by cluster.
    /// There are none if there are no clusters.
    pub fn history(&self, n: usize) -> impl Iterator<Item = PastEvent> + Send + use<> {
        let (mut events_left, mut clusters_left) = (n, self.cluster_count());
        let mut histories = Vec::new();
        for provider in &self.providers {
            let clusters = provider.cluster_count().min(clusters_left);
            let share = events_left.saturating_mul(clusters).checked_div(clusters_left).unwrap_or(0);
            histories.push(provider.history(share));
            events_left -= share;
            clusters_left -= clusters;
        }
        histories.into_iter().flatten()
    }

    /// The address of the control API, with no final slash.
    pub fn control_url(&self) -> &str {
        &self.control_url
    }

    fn cluster_count(&self) -> usize {
        self.providers.iter().map(|provider| provider.cluster_count()).sum()
    }
}
