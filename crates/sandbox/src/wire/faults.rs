//! Ways for any provider to misbehave on request.

use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Deserializer};
use tokio_util::sync::CancellationToken;

use super::log::Entry;
use super::{Call, Reply, Service};

/// Which requests go wrong, how, and how often.
///
/// ```
/// use quarterdeck_sandbox::{Effect, Fault};
///
/// let lost_resize = Fault::once("POST", "/actions/resize", Effect::DropReply);
/// let outage = Fault::new("/v1", Effect::fail(503, "upstream is down")).service("magnum");
/// let busy = Fault::new("/v1/clusters", Effect::Throttle).method("GET").times(3);
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A service such as `selectel/ru-3`, or all of a provider's, as in `selectel`. None matches any.
    pub service: Option<String>,
    /// None matches every method.
    pub method: Option<String>,
    /// Looked for in the path and query.
    #[serde(default)]
    pub path_contains: String,
    pub effect: Effect,
    /// None lasts until the faults are cleared.
    pub times: Option<u32>,
}

/// What happens to a request that meets a fault.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Effect {
    /// Never acts. Answers 504 once the faults are cleared.
    Hang,
    /// Acts at once, and keeps the reply until the faults are cleared.
    ActThenHang,
    /// Waits, then acts, even if the caller has left.
    #[serde(rename = "delay_ms", deserialize_with = "milliseconds")]
    Delay(Duration),
    /// Answers 429 with `Retry-After: 1`; at ACK, 400 with `x-acs-retry-after: 1000`.
    Throttle,
    /// Answers this without acting: as JSON if the body is JSON, otherwise as HTML.
    Fail {
        status: u16,
        #[serde(default)]
        body: String,
    },
    /// Acts, then closes the connection without a reply.
    DropReply,
    /// Acts, then closes the connection half way through the reply's body.
    Truncate,
    /// Answers 202 and does nothing.
    Ignore,
    /// Answers 307 with this location.
    Redirect(String),
}

impl Fault {
    /// Every request whose path holds `path_contains`, until cleared.
    pub fn new(path_contains: impl Into<String>, effect: Effect) -> Self {
        Self { service: None, method: None, path_contains: path_contains.into(), effect, times: None }
    }

    /// The next such request only.
    pub fn once(method: &str, path_contains: impl Into<String>, effect: Effect) -> Self {
        Self::new(path_contains, effect).method(method).times(1)
    }

    /// Narrows the fault to one service or provider.
    pub fn service(self, service: &str) -> Self {
        Self { service: Some(service.to_owned()), ..self }
    }

    /// Narrows the fault to one method.
    pub fn method(self, method: &str) -> Self {
        Self { method: Some(method.to_owned()), ..self }
    }

    /// Ends the fault after it has met this many requests.
    pub fn times(self, times: u32) -> Self {
        Self { times: Some(times), ..self }
    }

    fn matches(&self, service: &str, call: &Call) -> bool {
        let provider = service.split_once('/').map_or(service, |(provider, _)| provider);
        self.times != Some(0)
            && self.service.as_ref().is_none_or(|wanted| wanted == service || wanted == provider)
            && self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&call.method))
            && call.target.contains(&self.path_contains)
    }
}

impl Effect {
    /// [`Effect::Fail`] from text or a JSON value.
    pub fn fail(status: u16, body: impl ToString) -> Self {
        Self::Fail { status, body: body.to_string() }
    }

    /// As in JSON.
    fn name(&self) -> &'static str {
        match self {
            Self::Hang => "hang",
            Self::ActThenHang => "act_then_hang",
            Self::Delay(_) => "delay_ms",
            Self::Throttle => "throttle",
            Self::Fail { .. } => "fail",
            Self::DropReply => "drop_reply",
            Self::Truncate => "truncate",
            Self::Ignore => "ignore",
            Self::Redirect(_) => "redirect",
        }
    }
}

fn milliseconds<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    u64::deserialize(input).map(Duration::from_millis)
}

#[derive(Default)]
pub(crate) struct Faults(Mutex<Active>);

#[derive(Default)]
struct Active {
    faults: Vec<Fault>,
    cleared: CancellationToken,
}

impl Faults {
    pub fn inject(&self, fault: Fault) {
        self.0.lock().faults.push(fault);
    }

    pub fn clear(&self) {
        std::mem::take(&mut *self.0.lock()).cleared.cancel();
    }

    /// The service's reply, or what a fault makes of it.
    pub async fn answer(
        &self,
        name: &str,
        service: &dyn Service,
        call: &Call,
        entry: &Entry,
    ) -> Option<Reply> {
        let act = || entry.handled(service.answer(call));
        let Some((effect, cleared)) = self.take(name, call) else {
            return Some(act());
        };
        entry.met(effect.name());
        Some(match effect {
            Effect::Hang => {
                cleared.cancelled().await;
                Reply::html(504, "<h1>504 Gateway Time-out</h1>")
            }
            Effect::ActThenHang => {
                let reply = act();
                cleared.cancelled().await;
                reply
            }
            Effect::Delay(wait) => {
                tokio::time::sleep(wait).await;
                act()
            }
            Effect::Throttle => service.throttled(),
            Effect::Fail { status, body } => match serde_json::from_str(&body) {
                Ok(json) => Reply::json(status, &json),
                Err(_) => Reply::html(status, &body),
            },
            Effect::DropReply => {
                act();
                return None;
            }
            Effect::Truncate => Reply { is_cut: true, ..act() },
            Effect::Ignore => Reply::json(202, &service.empty_promise(call)),
            Effect::Redirect(location) => Reply::empty(307).with("location", location),
        })
    }

    fn take(&self, service: &str, call: &Call) -> Option<(Effect, CancellationToken)> {
        let mut active = self.0.lock();
        let fault = active.faults.iter_mut().find(|fault| fault.matches(service, call))?;
        fault.times = fault.times.map(|times| times - 1);
        Some((fault.effect.clone(), active.cleared.clone()))
    }
}
