//! Whether one context's API server answers. It is asked on a task of its own, so one that hangs holds up no other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use quarterdeck_core::document::text;
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::Instant;

use super::file::Context;
use super::plugin;
use crate::inside::{Api, ApiServer};
use crate::{Error, ErrorKind, Settings};

/// A question that has been out for this long counts as unanswered.
const SILENCE: Duration = Duration::from_secs(8);

pub struct Probe {
    pub context: Context,
    settings: Settings,
    state: watch::Sender<State>,
    has_complained: AtomicBool,
}

#[derive(Clone, Default)]
struct State {
    server: Option<Arc<ApiServer>>,
    /// Of the last question.
    outcome: Option<Result<(), Error>>,
    /// The last reply to `/version`.
    version: Value,
    /// When the question that is out was put.
    asked_at: Option<Instant>,
    answered_at: Option<Instant>,
}

impl Probe {
    pub fn new(context: Context, settings: &Settings) -> Arc<Self> {
        Arc::new(Self {
            context,
            settings: settings.clone(),
            state: watch::Sender::default(),
            has_complained: AtomicBool::default(),
        })
    }

    /// Whether it goes on, now that the file says `new`. A user or a key file that has broken leaves a working one alone.
    pub fn outlasts(&self, new: &Context) -> bool {
        match (&self.context.entry, &new.entry) {
            (Ok(_), Err(error)) if self.context.server == new.server && !new.server.is_empty() => {
                if !self.has_complained.swap(true, Ordering::Relaxed) {
                    tracing::warn!(context = new.name, %error, "a context goes on with what its files said before");
                }
                true
            }
            _ => {
                self.has_complained.store(false, Ordering::Relaxed);
                self.context == *new
            }
        }
    }

    /// Asks, unless a question is out, and waits a little for the answer.
    pub async fn knock(self: &Arc<Self>, patience: Duration) {
        let is_first = self.state.send_if_modified(|state| {
            let is_idle = state.asked_at.is_none();
            state.asked_at.get_or_insert_with(Instant::now);
            is_idle
        });
        if is_first {
            tokio::spawn(self.clone().ask());
        }
        let _ =
            tokio::time::timeout(patience, self.state.subscribe().wait_for(|state| state.asked_at.is_none()))
                .await;
    }

    /// Fails at once if it did not answer the latest listing. Without a recent one, it is asked now.
    pub async fn answering(self: &Arc<Self>) -> Result<Arc<ApiServer>, Error> {
        let State { answered_at, server, outcome, .. } = self.state.borrow().clone();
        let has_run_out = outcome == Some(Ok(())) && server.is_some_and(|server| server.is_spent());
        if has_run_out || answered_at.is_none_or(|at| at.elapsed() > 2 * self.settings.refresh) {
            // A question ends by itself.
            self.knock(Duration::MAX).await;
        }
        self.outcome()?;
        self.state.borrow().server.clone().ok_or_else(|| silent("yet"))
    }

    pub fn reading(&self) -> Reading {
        let (outcome, version) = (self.outcome(), self.state.borrow().version.clone());
        let Context { name, server, document, .. } = &self.context;
        let summary = Summary {
            name: name.clone(),
            phase: if outcome.is_ok() { Phase::Ready } else { Phase::Unknown },
            provider_status: Some(
                match &outcome {
                    Ok(()) => "reachable",
                    Err(error) if error.kind == ErrorKind::Unreachable => "unreachable",
                    Err(_) => "no access",
                }
                .to_owned(),
            ),
            reason: outcome.as_ref().err().map(|error| error.message.clone()),
            version: text(&version["gitVersion"]),
            address: Some(server.clone()).filter(|server| !server.is_empty()),
            ..Summary::default()
        };
        let mut document = document.clone();
        quarterdeck_core::document::merge(
            &mut document,
            &json!({"version": summary.version, "platform": text(&version["platform"])}),
        );
        let unread = outcome
            .err()
            .map(|error| (Kind::Cluster, format!("{error} {}", error.remedy.as_deref().unwrap_or_default())));
        // The server is part of its identity: many files call their one context `default`.
        Reading {
            account: server.clone(),
            gaps: unread.into_iter().collect(),
            ..Reading::new(Kind::Cluster, name.clone(), summary, document)
        }
    }

    fn outcome(&self) -> Result<(), Error> {
        let State { outcome, asked_at, .. } = &*self.state.borrow();
        match outcome {
            Some(Ok(())) | None if asked_at.is_some_and(|at| at.elapsed() > SILENCE) => {
                Err(silent("for a while"))
            }
            Some(outcome) => outcome.clone(),
            None => Err(silent("yet")),
        }
    }

    async fn ask(self: Arc<Self>) {
        let held = self.state.borrow().server.clone();
        let renew = async {
            Ok(Arc::new(ApiServer::new(plugin::resolve(self.context.entry.clone()?).await?, &self.settings)?))
        };
        let server = match held.filter(|server| !server.is_due()) {
            Some(server) => Ok(server),
            None => renew.await,
        };
        let version = async { version(&Api::new(server.clone()?, None)).await }.await;
        self.state.send_modify(|state| {
            (state.server, state.asked_at, state.answered_at) = (server.ok(), None, Some(Instant::now()));
            state.outcome = Some(version.map(|version| state.version = version));
        });
    }
}

async fn version(api: &Api) -> Result<Value, Error> {
    let version = api.get(&["version"]).await.map_err(|error| api.redactor().scrubber().error(error))?;
    text(&version["gitVersion"]).map(|_| version).ok_or_else(|| crate::inside::nonsense("version"))
}

fn silent(how_long: &str) -> Error {
    let message =
        format!("The Kubernetes API, or the context's credential plugin, has not answered {how_long}.");
    Error::new(
        ErrorKind::Unreachable,
        message,
        "Check that kubectl works with this context, as Quarterdeck's user.",
    )
}
