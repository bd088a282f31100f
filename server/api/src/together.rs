//! Lets callers who ask for the same costly answer at the same time share one reading of the store.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Instant;

use quarterdeck_core::access::Access;

/// The last answer, and when work on it began. It lasts only while someone is waiting.
type Slot<T> = tokio::sync::Mutex<Option<(Instant, T)>>;

pub(crate) struct Together<T>(Mutex<HashMap<String, Weak<Slot<T>>>>);

impl<T> Default for Together<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Together<T> {
    /// It is no cache: an answer is shared only if work on it began after it was asked for.
    pub async fn answer<E>(&self, access: &Access, work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let (asked, slot) = (Instant::now(), self.slot(format!("{access:?}")));
        let mut last = slot.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(began, _)| *began > asked) {
            return Ok(answer.clone());
        }
        let began = Instant::now();
        Ok(last.insert((began, work.await?)).1.clone())
    }

    fn slot(&self, key: String) -> Arc<Slot<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|_, slot| slot.strong_count() > 0);
        let slot = slots.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        slots.insert(key, Arc::downgrade(&slot));
        slot
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use futures_util::future::join_all;
    use quarterdeck_core::access::Role;

    use super::*;

    #[tokio::test]
    async fn those_who_wait_share_the_next_answer_and_never_another_scopes() {
        let (together, readings) = (Together::default(), AtomicU32::new(0));
        let read = || async {
            let reading = readings.fetch_add(1, Ordering::SeqCst);
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            Ok::<_, ()>(reading)
        };
        let (all, one) =
            (Access::everywhere(Role::Viewer), Access::new(Role::Viewer, Some(vec!["lab".into()])));
        let answers = join_all([&all, &all, &one, &all].map(|access| together.answer(access, read()))).await;
        assert_eq!(answers, [0, 2, 1, 2].map(Ok));
    }
}
