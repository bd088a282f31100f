//! Watches the store once for all open pages, however many there are.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Collection, ConnectionState};
use quarterdeck_engine::Engine;
use quarterdeck_store::Counters;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

const INTERVAL: Duration = Duration::from_secs(1);

/// Touched once a second, and `None` until the store has been read.
pub(crate) type Pulse = watch::Receiver<Option<Arc<Beat>>>;

#[derive(Default)]
pub(crate) struct Beat {
    counters: Counters,
    /// Each connection's regions. They go stale by the clock, with no write to tell of it.
    states: BTreeMap<String, Vec<ConnectionState>>,
}

impl Beat {
    /// What differs from `earlier`, of what is for this audience.
    pub fn changed_since(&self, earlier: &Beat, audience: &Audience) -> Vec<Collection> {
        let counted = self.counters.iter().filter(|(key, count)| earlier.counters.get(key) != Some(count));
        let mut changed: Vec<Collection> = counted
            .filter(|((ids, collection), _)| audience.hears(ids, *collection))
            .map(|((_, it), _)| *it)
            .collect();
        let is_news = |(id, states)| {
            audience.hears(id, Collection::Connections) && earlier.states.get(id) != Some(states)
        };
        if self.states.iter().map(|(id, states)| (id.as_str(), states)).any(is_news) {
            changed.extend([Collection::Connections, Collection::Clusters]);
        }
        changed.sort();
        changed.dedup();
        changed
    }

    /// Whether anyone's access may have changed.
    pub fn accounts_differ(&self, earlier: &Beat) -> bool {
        let key = (String::new(), Collection::Accounts);
        self.counters.get(&key) != earlier.counters.get(&key)
    }
}

/// The ids of the connections that someone sees, and of those that they are an admin of. `None` means all.
pub(crate) struct Audience {
    seen: Option<Vec<String>>,
    administered: Option<Vec<String>>,
}

impl Audience {
    pub async fn of(engine: &Engine, access: &Access) -> quarterdeck_engine::Result<Self> {
        let seen = engine.scope(access).await?;
        Ok(Self { seen, administered: engine.scope(&access.where_held(Role::Admin)).await? })
    }

    fn hears(&self, connection_ids: &str, collection: Collection) -> bool {
        let is_for_admins =
            matches!(collection, Collection::Accounts | Collection::Audit | Collection::Alerts);
        let scope = if is_for_admins { &self.administered } else { &self.seen };
        scope.as_ref().is_none_or(|own| connection_ids.split(',').all(|id| own.iter().any(|one| one == id)))
    }
}

pub(crate) fn watch_store(engine: Arc<Engine>) -> (Pulse, AbortOnDropHandle<()>) {
    let (sender, pulse) = watch::channel(None);
    let watcher = tokio::spawn(async move {
        loop {
            // While the store is down there is no beat, and the pages' streams fall silent.
            if let Ok(beat) = read_beat(&engine).await {
                sender.send_replace(Some(Arc::new(beat)));
            }
            tokio::time::sleep(INTERVAL).await;
        }
    });
    (pulse, AbortOnDropHandle::new(watcher))
}

async fn read_beat(engine: &Engine) -> quarterdeck_engine::Result<Beat> {
    let counters = engine.store().read().await?.counters().await?;
    let connections = engine.viewpoint(&Access::everywhere(Role::Viewer)).await?.connections();
    let states =
        connections.into_iter().map(|one| (one.id, one.regions.iter().map(|region| region.state).collect()));
    Ok(Beat { counters, states: states.collect() })
}
