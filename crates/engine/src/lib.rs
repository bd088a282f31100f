//! The work between the providers and the store: sync, planning, sending, following, rollouts, alerts,
//! and turning what is stored into what one caller may see.
//!
//! This crate names no provider, serves no HTTP, and cannot read a provider's credential.

mod acknowledge;
mod alerts;
mod backup;
mod change;
mod error;
mod guards;
mod history;
mod labels;
mod link;
mod notes;
mod outbound;
mod presence;
mod reload;
mod retention;
mod rollout;
mod supervisor;
mod sync;
mod view;
mod words;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

pub use alerts::Hook;
pub use backup::hold_all_work;
pub use change::{Caller, Download};
pub use error::{Error, Result};
pub use history::PastTask;
pub use outbound::http_client;
use quarterdeck_core::lifecycle::Ends;
use quarterdeck_core::time::Time;
use quarterdeck_providers::Connection;
use quarterdeck_store::{Store, new_id};
pub use reload::Reloaded;
use tokio::sync::{Notify, watch};
pub use view::{GapFilter, Survey, Viewpoint};

use crate::change::HeldSecrets;
use crate::link::Link;
use crate::presence::Presence;
use crate::reload::link_up;

/// How long things take. Tests shorten these; the config file sets only `retention`.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Between looks at a task's cluster.
    pub poll: Duration,
    /// How long an accepted write may show no effect before its task ends as unknown.
    pub quiet: Duration,
    pub plan_lifetime: Duration,
    /// How long a change may stay unsent before a person must confirm it again.
    pub queue_limit: Duration,
    /// How long a server counts as alive after it last said so.
    pub lease: Duration,
    /// Between looks for something to alert about.
    pub alert_round: Duration,
    /// How long the history is kept; for ever if `None`.
    pub retention: Option<Duration>,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            poll: Duration::from_secs(2),
            quiet: Duration::from_secs(60),
            plan_lifetime: Duration::from_secs(15 * 60),
            queue_limit: Duration::from_secs(60 * 60),
            lease: Duration::from_secs(6),
            alert_round: Duration::from_secs(10),
            retention: None,
        }
    }
}

/// What the config file says besides connections.
#[derive(Clone, Default)]
pub struct Policy {
    /// They take the place of upstream's dates.
    pub ends_of_life: Ends,
    pub webhooks: Vec<Hook>,
    /// The console's, for the links in alerts.
    pub origin: String,
}

pub struct Engine {
    store: Store,
    links: RwLock<Vec<Arc<Link>>>,
    /// When they were last set.
    linked_at: watch::Sender<Time>,
    timing: Timing,
    policy: Policy,
    /// This run of this process.
    server_id: String,
    started_at: Time,
    presence: Arc<Presence>,
    secrets: HeldSecrets,
    /// Tells the queue to look now.
    queue_changed: Notify,
    rollouts_changed: Notify,
}

impl Engine {
    /// Gives each connection its id. Nothing is asked of a provider until [`Engine::run`].
    pub async fn new(
        store: Store,
        connections: Vec<Connection>,
        timing: Timing,
        policy: Policy,
    ) -> Result<Arc<Self>> {
        let mut writer = store.write().await?;
        let links = link_up(&mut writer, connections, &[]).await?;
        let server_id = new_id("s");
        let now = quarterdeck_store::now();
        writer.keep_alive(&server_id, now, now + timing.lease).await?;
        writer.commit().await?;
        Ok(Arc::new(Self {
            store,
            links: RwLock::new(links),
            linked_at: watch::Sender::new(now),
            timing,
            policy,
            server_id,
            started_at: now,
            presence: Arc::new(Presence::until(now + timing.lease)),
            secrets: HeldSecrets::default(),
            queue_changed: Notify::new(),
            rollouts_changed: Notify::new(),
        }))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn connection_names(&self) -> Vec<String> {
        self.links().iter().map(|link| link.name().to_owned()).collect()
    }

    fn links(&self) -> Vec<Arc<Link>> {
        self.links.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn link(&self, id: &str) -> Option<Arc<Link>> {
        self.links.read().unwrap_or_else(PoisonError::into_inner).iter().find(|link| link.id == id).cloned()
    }
}
