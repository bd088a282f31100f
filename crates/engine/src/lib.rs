//! The work between the providers and the store: sync, planning, sending, following, and turning
//! what is stored into what one caller may see.
//!
//! This crate names no provider, knows nothing of HTTP, and cannot read a provider's credential.

mod acknowledge;
mod change;
mod error;
mod history;
mod labels;
mod link;
mod notes;
mod retention;
mod supervisor;
mod sync;
mod view;

use std::sync::Arc;
use std::time::Duration;

pub use change::{Caller, Download};
pub use error::{Error, Result};
pub use history::PastTask;
use quarterdeck_core::time::Time;
use quarterdeck_providers::Connection;
use quarterdeck_store::{ConnectionRecord, Store, new_id};
use tokio::sync::Notify;
pub use view::{GapFilter, Survey, Viewpoint};

use crate::change::HeldSecrets;
use crate::link::Link;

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
            retention: None,
        }
    }
}

pub struct Engine {
    store: Store,
    links: Vec<Arc<Link>>,
    timing: Timing,
    /// This run of this process.
    server_id: String,
    started_at: Time,
    secrets: HeldSecrets,
    /// Tells the queue to look now.
    queue_changed: Notify,
}

impl Engine {
    /// Gives each connection its id. Nothing is asked of a provider until [`Engine::run`].
    pub async fn new(store: Store, connections: Vec<Connection>, timing: Timing) -> Result<Arc<Self>> {
        let mut writer = store.write().await?;
        let known = writer.connections().await?;
        let mut links = Vec::new();
        for connection in connections {
            let settings = connection.settings();
            let mut record =
                known.iter().find(|record| record.name == settings.name).cloned().unwrap_or_else(|| {
                    ConnectionRecord {
                        id: new_id("k"),
                        name: settings.name.clone(),
                        ..ConnectionRecord::default()
                    }
                });
            record.provider = settings.provider.to_owned();
            writer.put_connection(&record).await?;
            links.push(Arc::new(Link::new(record.id, connection)?));
        }
        let server_id = new_id("s");
        let now = quarterdeck_store::now();
        writer.keep_alive(&server_id, now, now + timing.lease).await?;
        writer.commit().await?;
        let (secrets, queue_changed) = (HeldSecrets::default(), Notify::new());
        Ok(Arc::new(Self { store, links, timing, server_id, started_at: now, secrets, queue_changed }))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn connection_names(&self) -> Vec<&str> {
        self.links.iter().map(|link| link.name()).collect()
    }

    fn link(&self, id: &str) -> Option<&Arc<Link>> {
        self.links.iter().find(|link| link.id == id)
    }
}
