//! Everything between a socket and a provider: listening, the request log and faults.

mod faults;
mod log;
mod message;
mod port;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use faults::{Effect, Fault};
pub use log::Request;
pub(crate) use message::{Call, Reply};
pub(crate) use port::Port;

/// One API of a provider.
pub(crate) trait Service: Send + Sync + 'static {
    fn answer(&self, call: &Call) -> Reply;

    /// Logins are posted, but change nothing.
    fn is_login(&self, _call: &Call) -> bool {
        false
    }

    /// The body of a 202 that is not acted on.
    fn empty_promise(&self, _call: &Call) -> Value {
        json!({})
    }
}

pub(crate) struct Wire {
    pub faults: faults::Faults,
    pub log: log::Log,
    pub stop: CancellationToken,
}

impl Wire {
    pub fn new(stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self { faults: faults::Faults::default(), log: log::Log::default(), stop })
    }

    /// Serves `service` on `port`, behind the request log and the faults.
    pub fn serve(self: &Arc<Self>, port: Port, service: Arc<dyn Service>) {
        let wire = Arc::clone(self);
        port.serve(self.stop.clone(), move |call| {
            let (wire, service) = (Arc::clone(&wire), Arc::clone(&service));
            // A task of its own, because a real server carries on after its caller has given up.
            let stop = wire.stop.clone();
            let task = tokio::spawn(stop.run_until_cancelled_owned(async move {
                let entry = wire.log.enter(&call, service.is_login(&call));
                let reply = wire.faults.answer(&*service, &call).await?;
                entry.answered(reply.status);
                Some(reply)
            }));
            async { task.await.ok().flatten().flatten() }
        });
    }
}
