//! The access that providers have issued for their clusters. It lives here, in memory, and nowhere else.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quarterdeck_core::resource::Reading;
use tokio::time::Instant;

use super::ApiServer;
use crate::Error;

/// Each try may mint a credential that cannot be revoked, so the wait between them doubles up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
/// Trouble that begins this long after the last wait has ended is new.
const CALM: Duration = Duration::from_secs(10 * 60);

type Shared = Arc<tokio::sync::Mutex<Slot>>;

/// By region and the provider's id.
#[derive(Default)]
pub(crate) struct Keyring(Mutex<HashMap<(String, String), Shared>>);

#[derive(Default)]
struct Slot {
    held: Option<Held>,
    failure: Option<Error>,
    tries: u32,
    not_before: Option<Instant>,
}

struct Held {
    server: Arc<ApiServer>,
    /// The cluster's, when this was issued.
    address: Option<String>,
}

impl Keyring {
    /// `obtain` is awaited only if new access is due, and by one caller at a time. `first_wait` is the least time between two.
    pub async fn server(
        &self,
        region: &str,
        cluster: &Reading,
        first_wait: Duration,
        obtain: impl Future<Output = Result<ApiServer, Error>>,
    ) -> Result<Arc<ApiServer>, Error> {
        let shared =
            self.slots().entry((region.to_owned(), cluster.provider_id.clone())).or_default().clone();
        let (mut slot, now) = (shared.lock().await, Instant::now());
        if slot.held.as_ref().is_some_and(|held| held.address != cluster.summary.address) {
            *slot = Slot::default();
        }
        let is_due = slot.held.as_ref().is_none_or(|held| held.server.is_due());
        if is_due && slot.not_before.is_none_or(|at| at <= now) {
            slot.tries = if slot.not_before.is_some_and(|at| now < at + CALM) {
                slot.tries.saturating_add(1)
            } else {
                0
            };
            slot.not_before =
                Some(now + first_wait.saturating_mul(1 << slot.tries.min(20)).min(LONGEST_WAIT));
            // This stands if the caller gives up meanwhile.
            slot.failure = Some(Error::provider("The provider has not given access to the cluster yet."));
            match obtain.await {
                Ok(server) => {
                    let held = Held { server: server.into(), address: cluster.summary.address.clone() };
                    (slot.held, slot.failure) = (Some(held), None);
                }
                Err(error) => slot.failure = Some(error),
            }
        }
        // Access that still holds outlasts a failed renewal.
        match (&slot.held, &slot.failure) {
            (Some(held), failure) if failure.is_none() || !held.server.is_spent() => Ok(held.server.clone()),
            (_, failure) => Err(failure.clone().unwrap_or_else(|| Error::unknown_step("access"))),
        }
    }

    pub fn forget_refusals(&self) {
        for mut slot in self.slots().values().filter_map(|slot| slot.try_lock().ok()) {
            slot.not_before = None;
        }
    }

    pub fn retain(&self, region: &str, ids: &HashSet<&str>) {
        self.slots().retain(|(own, id), _| own != region || ids.contains(id.as_str()));
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<(String, String), Shared>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
