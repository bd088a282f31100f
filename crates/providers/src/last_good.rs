//! Keeps a connection running on what its files last said, while they are broken or half written.

use std::sync::{Mutex, PoisonError};

use crate::Error;

pub(crate) struct LastGood<T>(Mutex<Option<Kept<T>>>);

struct Kept<T> {
    value: T,
    /// What has been logged since it was read.
    complaint: Option<Error>,
}

impl<T> Default for LastGood<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> LastGood<T> {
    pub fn kept(&self) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(|kept| kept.value.clone())
    }

    /// `read` if it worked, or else the last that did. It fails only if none ever has.
    pub fn unless(&self, read: Result<T, Error>) -> Result<T, Error> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (read, &mut *kept) {
            (Ok(value), _) => Ok(kept.insert(Kept { value, complaint: None }).value.clone()),
            (Err(error), None) => Err(error),
            (Err(error), Some(kept)) => {
                if kept.complaint.as_ref() != Some(&error) {
                    tracing::warn!(%error, "a connection goes on with what its files said before");
                    kept.complaint = Some(error);
                }
                Ok(kept.value.clone())
            }
        }
    }
}
