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

    /// How it tells a caller to wait for a second.
    fn throttled(&self) -> Reply {
        Reply::html(429, "<h1>429 Too Many Requests</h1>").with("retry-after", "1")
    }
}

pub(crate) struct Wire {
    /// What the log and the faults call the services that are served through this wire.
    name: String,
    pub faults: Arc<faults::Faults>,
    pub log: Arc<log::Log>,
    pub stop: CancellationToken,
}

impl Wire {
    pub fn new(stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self { name: String::new(), faults: Arc::default(), log: Arc::default(), stop })
    }

    /// The same log and faults, for a provider or a part of one: `selectel`, and below it `selectel/ru-3`.
    pub fn branch(&self, part: &str) -> Arc<Self> {
        let name = if self.name.is_empty() { part.to_owned() } else { format!("{}/{part}", self.name) };
        Arc::new(Self { name, faults: self.faults.clone(), log: self.log.clone(), stop: self.stop.clone() })
    }

    /// Serves `service` on `port`, behind the request log and the faults.
    pub fn serve(self: &Arc<Self>, port: Port, service: Arc<dyn Service>) {
        let wire = Arc::clone(self);
        port.serve(self.stop.clone(), move |call| {
            let (wire, service) = (Arc::clone(&wire), Arc::clone(&service));
            // A task of its own, because a real server carries on after its caller has given up.
            let stop = wire.stop.clone();
            let task = tokio::spawn(stop.run_until_cancelled_owned(async move {
                let entry = wire.log.enter(&wire.name, &call, service.is_login(&call));
                let reply = wire.faults.answer(&wire.name, &*service, &call, &entry).await?;
                wire.log.answered(entry, &reply);
                Some(reply)
            }));
            async { task.await.ok().flatten().flatten() }
        });
    }
}
