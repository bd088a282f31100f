//! Keeps one current picture for each scope that is being watched, however many screens watch it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use quarterdeck_core::api::{Collection, WallScope};
use quarterdeck_engine::{Engine, Result};
use quarterdeck_store::{Counters, digest};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

/// Between looks at the store's counters.
const INTERVAL: Duration = Duration::from_millis(400);
/// Things go stale, stall and expire by the clock, with no write to tell of it.
const REDRAW: Duration = Duration::from_secs(3);
/// A picture that was drawn from an earlier read than this is not served.
const CURRENT: Duration = Duration::from_secs(8);
/// A connection to a database that has vanished may never say so.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long a scope is drawn after it was last asked for.
const KEPT: Duration = Duration::from_secs(30);
const MOST_SCOPES: usize = 200;

#[derive(Default)]
pub(crate) struct Gallery {
    frames: Mutex<HashMap<WallScope, Frame>>,
    /// Rises when a credential or a scope may have changed.
    accounts: watch::Sender<i64>,
}

struct Frame {
    sender: watch::Sender<Option<Drawn>>,
    wanted_at: Instant,
}

#[derive(Clone)]
pub(crate) struct Drawn {
    pub version: String,
    pub picture: Arc<RawValue>,
    read_at: Instant,
}

impl Drawn {
    pub fn is_current(&self) -> bool {
        self.read_at.elapsed() < CURRENT
    }
}

impl Gallery {
    pub fn open(engine: Arc<Engine>) -> (Arc<Self>, AbortOnDropHandle<()>) {
        let gallery = Arc::<Self>::default();
        let own = gallery.clone();
        let painter = tokio::spawn(async move {
            let mut last = None;
            loop {
                // While the store is down the pictures grow old, and are then not served.
                let began = Instant::now();
                match tokio::time::timeout(PATIENCE, own.refresh(&engine, &mut last)).await {
                    // However large the estate, walls get at most a quarter of a core.
                    Ok(Ok(())) => tokio::time::sleep((began.elapsed() * 3).clamp(INTERVAL, REDRAW)).await,
                    Ok(Err(error)) => {
                        tracing::warn!(%error, "could not draw the walls");
                        tokio::time::sleep(REDRAW).await;
                    }
                    Err(_) => tracing::warn!("could not draw the walls: the database did not answer"),
                }
            }
        });
        (gallery, AbortOnDropHandle::new(painter))
    }

    /// `None` if it is a new scope of a person's, and there are so many that it would slow the screens.
    pub fn watch(&self, scope: WallScope, is_screen: bool) -> Option<watch::Receiver<Option<Drawn>>> {
        let (mut frames, wanted_at) = (self.frames(), Instant::now());
        if !is_screen && frames.len() >= MOST_SCOPES && !frames.contains_key(&scope) {
            return None;
        }
        let frame =
            frames.entry(scope).or_insert_with(|| Frame { sender: watch::Sender::new(None), wanted_at });
        frame.wanted_at = wanted_at;
        Some(frame.sender.subscribe())
    }

    pub fn watch_accounts(&self) -> watch::Receiver<i64> {
        self.accounts.subscribe()
    }

    fn frames(&self) -> MutexGuard<'_, HashMap<WallScope, Frame>> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `last` is what the counters were when the pictures were last drawn, and when that was.
    async fn refresh(&self, engine: &Engine, last: &mut Option<(Counters, Instant)>) -> Result<()> {
        let wanted: Vec<_> = {
            let mut frames = self.frames();
            frames.retain(|_, frame| frame.wanted_at.elapsed() < KEPT);
            frames.iter().map(|(scope, frame)| (scope.clone(), frame.sender.clone())).collect()
        };
        if wanted.is_empty() {
            return Ok(());
        }
        let read_at = Instant::now();
        let mut counters = engine.store().read().await?.counters().await?;
        let accounts = counters.remove(&(String::new(), Collection::Accounts)).unwrap_or_default();
        self.accounts.send_if_modified(|known| std::mem::replace(known, accounts) != accounts);
        counters.retain(|(_, collection), _| *collection != Collection::Audit);
        let is_as_drawn =
            last.as_ref().is_some_and(|(known, at)| *known == counters && at.elapsed() < REDRAW);
        if is_as_drawn && wanted.iter().all(|(_, sender)| sender.borrow().is_some()) {
            return Ok(());
        }

        let survey = engine.survey().await?;
        for (scope, sender) in wanted {
            let picture: Arc<RawValue> = to_raw_value(&survey.picture(&scope)?)?.into();
            let drawn = Drawn { version: digest(picture.get()).chars().take(16).collect(), picture, read_at };
            sender.send_if_modified(|held| {
                let is_news =
                    held.as_ref().is_none_or(|old| old.version != drawn.version || !old.is_current());
                *held = Some(drawn);
                is_news
            });
            tokio::task::yield_now().await;
        }
        *last = Some((counters, read_at));
        Ok(())
    }
}
