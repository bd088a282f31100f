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
    /// What differs from `earlier` in the connections of `scope` (`None` for all) and outside any.
    pub fn changed_since(
        &self,
        earlier: &Beat,
        scope: Option<&[String]>,
        access: &Access,
    ) -> Vec<Collection> {
        let visible = |id: &String| scope.is_none_or(|ids| ids.contains(id));
        let counted = self
            .counters
            .iter()
            .filter(|(key, count)| visible(&key.0) && earlier.counters.get(key) != Some(count));
        let mut changed: Vec<Collection> = counted.map(|((_, collection), _)| *collection).collect();
        if self.states.iter().any(|(id, states)| visible(id) && earlier.states.get(id) != Some(states)) {
            changed.extend([Collection::Connections, Collection::Clusters]);
        }
        changed.retain(|one| {
            access.role == Role::Admin || !matches!(one, Collection::Accounts | Collection::Audit)
        });
        changed.sort();
        changed.dedup();
        changed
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
