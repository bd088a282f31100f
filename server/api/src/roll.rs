//! Keeps track of when each screen was heard from.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use quarterdeck_core::api::Screen;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Store, now};
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

/// How closely the time that a screen was last heard from is recorded.
const PRECISION: Duration = Duration::from_secs(30);
const WRITE_INTERVAL: Duration = Duration::from_secs(3);

/// The screens that have been heard from and are yet to be written down. One transaction then serves them all,
/// and no screen waits for it.
#[derive(Default)]
pub(crate) struct Roll(Mutex<HashMap<String, (Time, String)>>);

impl Roll {
    pub fn open(store: Store) -> (Arc<Self>, AbortOnDropHandle<()>) {
        let roll = Arc::<Self>::default();
        let own = roll.clone();
        let keeper = tokio::spawn(async move {
            loop {
                tokio::time::sleep(WRITE_INTERVAL).await;
                // Those that are lost are heard again.
                if let Err(error) = own.write_down(&store).await {
                    tracing::warn!(%error, "could not record which screens were heard from");
                }
            }
        });
        (roll, AbortOnDropHandle::new(keeper))
    }

    /// Returns whether this renews the screen's credential.
    pub async fn hear(&self, screen: &Screen, address: &str) -> bool {
        let is_due = screen.heard_at.is_none_or(|at| now().since(at) > PRECISION);
        if is_due {
            self.0.lock().await.insert(screen.id.clone(), (now(), address.to_owned()));
        }
        is_due
    }

    async fn write_down(&self, store: &Store) -> quarterdeck_store::Result<()> {
        let heard = std::mem::take(&mut *self.0.lock().await);
        if heard.is_empty() {
            return Ok(());
        }
        let mut writer = store.write().await?;
        for (id, (at, address)) in heard {
            writer.hear_screen(&id, at, &address).await?;
        }
        writer.commit().await
    }
}
