//! How fast one connection may call its provider.

use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::time::Instant;

use crate::{Error, ErrorKind};

/// The longest `Retry-After` that is obeyed in full.
const MAX_HOLD: Duration = Duration::from_secs(120);
/// A request fails rather than wait longer: a person may be waiting, and a plan grows old.
const MAX_WAIT: Duration = Duration::from_secs(5);
/// How long the connection stays at half speed after a hold.
const RECOVERY: Duration = Duration::from_secs(60);

/// The provider counts requests as they arrive, and the network bunches them.
const SLACK: f64 = 1.01;
/// How many seconds' worth may go at once. The rest of that second is for a request that was held up on its way.
const BURST: f64 = 0.8;

tokio::task_local! {
    static AHEAD: ();
}

/// The requests of `work` pass all but the first of those that wait for their budget.
pub async fn ahead_of_others<T>(work: impl Future<Output = T>) -> T {
    AHEAD.scope((), work).await
}

/// Its locks are fair, so requests leave in the order in which they came.
pub(crate) struct Budget {
    /// Lets one ordinary request at a time wait for the limiter.
    line: tokio::sync::Mutex<()>,
    limiter: tokio::sync::Mutex<DefaultDirectRateLimiter>,
    held_until: Mutex<Option<Instant>>,
}

impl Budget {
    pub fn new(per_second: f64) -> Self {
        let period = Duration::try_from_secs_f64(SLACK / per_second).ok();
        let quota = period.and_then(Quota::with_period).unwrap_or(Quota::per_second(NonZeroU32::MIN));
        let burst = NonZeroU32::new((per_second * BURST) as u32).unwrap_or(NonZeroU32::MIN);
        Self::of(quota.allow_burst(burst))
    }

    fn of(quota: Quota) -> Self {
        Self { line: ().into(), limiter: RateLimiter::direct(quota).into(), held_until: Mutex::default() }
    }

    /// Waits for the next request's turn.
    pub async fn spend(&self, service: &str) -> Result<(), Error> {
        let _place = if AHEAD.try_get().is_ok() { None } else { Some(self.line.lock().await) };
        let limiter = self.limiter.lock().await;
        let held_until = *self.held_until.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(until) = held_until.filter(|until| Instant::now() < *until + RECOVERY) {
            if until > Instant::now() + MAX_WAIT {
                return Err(Error::new(
                    ErrorKind::Throttled,
                    format!("{service} was not called, because the provider has asked for a pause."),
                    "Wait a minute. If it happens often, lower `requests_per_second` or raise `refresh`.",
                ));
            }
            tokio::time::sleep_until(until).await;
            limiter.until_ready().await;
        }
        limiter.until_ready().await;
        Ok(())
    }

    /// The provider has asked us to slow down.
    pub fn hold(&self, retry_after: Option<Duration>) {
        let until = Instant::now() + retry_after.unwrap_or(Duration::from_secs(1)).min(MAX_HOLD);
        let mut held_until = self.held_until.lock().unwrap_or_else(PoisonError::into_inner);
        *held_until = held_until.max(Some(until));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many more requests could go at once, in a budget that takes minutes to refill.
    async fn left_after(held: bool) -> usize {
        let budget = Budget::of(Quota::per_hour(NonZeroU32::new(6).unwrap()));
        if held {
            budget.hold(Some(Duration::ZERO));
        }
        budget.spend("Magnum").await.unwrap();
        let limiter = budget.limiter.lock().await;
        std::iter::from_fn(|| limiter.check().ok()).count()
    }

    #[tokio::test]
    async fn a_request_costs_double_after_throttling() {
        assert_eq!((left_after(false).await, left_after(true).await), (5, 4));
    }

    #[tokio::test]
    async fn a_request_that_goes_ahead_passes_all_but_the_first() {
        let (budget, order) = (Budget::new(1000.0), Mutex::new(vec![]));
        let send = async |name: &'static str| {
            budget.spend("Magnum").await.unwrap();
            order.lock().unwrap().push(name);
        };
        let held = budget.limiter.lock().await;
        let release = async { drop(held) };
        tokio::join!(biased; send("a"), send("b"), send("c"), ahead_of_others(send("ahead")), release);
        assert_eq!(*order.lock().unwrap(), ["a", "ahead", "b", "c"]);
    }

    #[tokio::test]
    async fn a_burst_leaves_room_for_requests_that_were_held_up() {
        let limiter = Budget::new(10.0).limiter.into_inner();
        let fits = |count| limiter.check_n(NonZeroU32::new(count).unwrap()).is_ok();
        assert_eq!((fits(8), fits(9)), (true, false));
    }

    #[tokio::test]
    async fn a_fractional_budget_allows_one_request_and_holds_the_next() {
        let budget = Budget::new(0.001);
        budget.spend("Magnum").await.unwrap();
        assert!(budget.limiter.lock().await.check().is_err());
    }
}
