//! The last word on a write, asked after every wait and login, just before its first byte.

use crate::{Error, SendError};

type Permit = Box<dyn Fn() -> bool + Send + Sync>;

tokio::task_local! {
    static PERMIT: Permit;
}

/// Runs `send`, which begins no request once `holds` says no.
pub async fn while_permitted<T>(
    holds: impl Fn() -> bool + Send + Sync + 'static,
    send: impl Future<Output = T>,
) -> T {
    PERMIT.scope(Box::new(holds), send).await
}

pub(crate) fn require_permit() -> Result<(), SendError> {
    match PERMIT.try_with(|holds| holds()) {
        Ok(false) => {
            Err(SendError::NotNow(Error::provider("It was held up for too long before it could be sent.")))
        }
        _ => Ok(()),
    }
}
