//! For how long the other servers have seen this one alive, without a break.

use std::sync::{Mutex, PoisonError};

use quarterdeck_core::time::Time;
use quarterdeck_store::now;

/// By the wall clock, which goes on while a machine is suspended.
pub(crate) struct Presence(Mutex<std::ops::Range<Time>>);

impl Presence {
    pub fn until(end: Time) -> Self {
        Self(Mutex::new(now()..end))
    }

    /// To be told once the store has it.
    pub fn extend(&self, end: Time) {
        let mut span = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *span = if now() < span.end { span.start } else { now() }..end;
    }

    pub fn is_unbroken_since(&self, time: Time) -> bool {
        let span = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        span.start <= time && now() < span.end
    }
}
