//! Asks the server for the picture, for ever, and for a pairing code while the screen has no credential.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{Pairing, Picture, Problem, WALL_HOLD, WallUpdate};

use super::keeper;
use crate::api::{Method, Outcome, Request};
use crate::clock;
use crate::route::{Address, with_params};

/// One answer may be lost without the screen saying so. With the 8 seconds for which the server vouches for a
/// picture, nothing older than 30 is ever shown.
const QUIET: Duration = Duration::from_secs(3 * WALL_HOLD + 2);
const PATIENCE: Duration = Duration::from_secs(WALL_HOLD + 4);
const RETRY: Duration = Duration::from_secs(2);
/// A browser that is given a new code this many times running does not keep its cookie.
const FORGETFUL: u32 = 4;

#[derive(Clone, Default, PartialEq)]
pub enum Stage {
    #[default]
    Starting,
    Showing,
    Pairing {
        code: String,
        was_paired: bool,
    },
    SignedOut,
    Refused(String),
}

#[derive(Clone, Copy, Default)]
pub struct Feed {
    pub stage: RwSignal<Stage>,
    pub picture: RwSignal<Option<Arc<Picture>>>,
    /// The last answer, without its picture.
    pub update: RwSignal<Option<WallUpdate>>,
    /// What the server said when it last refused.
    pub complaint: RwSignal<String>,
    heard_at: StoredValue<Duration>,
}

impl Feed {
    pub fn start() -> Self {
        let feed = Self::default();
        feed.hear();
        spawn_local(async move {
            let link = location().hash().ok().and_then(|hash| Some(hash.strip_prefix('#')?.to_owned()));
            loop {
                feed.follow(link.as_deref()).await;
                let was_screen = feed.update.with_untracked(|it| it.as_ref().is_some_and(|it| it.is_screen));
                feed.picture.set(None);
                feed.update.set(None);
                if link.is_some() {
                    feed.enter(Stage::Refused(
                        "This link is wrong, has expired or has been revoked.".to_owned(),
                    ));
                    pause(PATIENCE).await;
                } else if address().param("as") == "person" {
                    feed.enter(Stage::SignedOut);
                    pause(PATIENCE).await;
                } else {
                    feed.pair(was_screen).await;
                }
            }
        });
        feed
    }

    /// For how long the server has been quiet, once that is too long.
    pub fn silence(self) -> Option<Duration> {
        // An answer ends it at once.
        self.stage.track();
        Some(uptime().saturating_sub(self.heard_at.get_value())).filter(|silence| *silence > QUIET)
    }

    fn hear(self) {
        self.heard_at.set_value(uptime());
        self.complaint.set(String::new());
    }

    fn enter(self, stage: Stage) {
        self.hear();
        self.stage.set(stage);
    }

    /// Returns only when the server itself says that it does not know the credential.
    async fn follow(self, link: Option<&str>) {
        let address = address();
        let (mut seen, mut release) = (String::new(), String::new());
        loop {
            let scope = ["connection", "label", "hide_names", "as"].map(|name| (name, address.param(name)));
            let path = with_params("/wall", &[&scope[..], &[("seen", &seen)]].concat());
            let request = Request::new(Method::GET, path).bearer(link).within(PATIENCE);
            let asked_at = uptime();
            match request.exchange().await.and_then(|reply| reply.json::<WallUpdate>()) {
                // A tab that was frozen is handed what came meanwhile.
                Ok(_) if uptime().saturating_sub(asked_at) > PATIENCE => seen.clear(),
                Ok(update) => {
                    if std::mem::replace(&mut release, update.release.clone()) != release {
                        keeper::check();
                    }
                    let is_same = std::mem::replace(&mut seen, update.version.clone()) == seen;
                    self.show(update);
                    if is_same {
                        pause(RETRY / 10).await;
                    }
                }
                Err(problem) if problem.code == "signed_out" => return,
                Err(problem) => {
                    // Without `seen`, the next answer comes at once.
                    (seen, release) = Default::default();
                    self.suffer(&problem).await;
                }
            }
        }
    }

    fn show(self, mut update: WallUpdate) {
        clock::agree_with(update.now);
        if let Some(picture) = update.picture.take() {
            self.picture.set(Some(Arc::new(picture)));
        }
        self.update.set(Some(update));
        self.enter(Stage::Showing);
    }

    async fn suffer(self, problem: &Problem) {
        match problem.code.as_str() {
            "bad_request" | "wrong_origin" | "throttled" => {
                let remedy = problem.remedy.as_deref().unwrap_or_default();
                self.enter(Stage::Refused(format!("{} {remedy}", problem.detail)));
                keeper::check();
                pause(3 * RETRY).await;
            }
            // It did not come from the server, or is a new release's and cannot be read.
            "" => {
                self.complaint.set(String::new());
                keeper::check();
            }
            _ => self.complaint.set(problem.detail.clone()),
        }
        // Spread out, so that screens do not all come back at one moment.
        pause(RETRY.mul_f64(0.5 + js_sys::Math::random())).await;
    }

    /// Shows a code until the screen is paired.
    async fn pair(self, was_paired: bool) {
        self.enter(Stage::Starting);
        let (mut shown, mut changes) = (String::new(), 0);
        loop {
            let outcome: Outcome<Pairing> = Request::post("/wall/pairing")
                .within(PATIENCE)
                .exchange()
                .await
                .and_then(|reply| reply.json());
            match outcome {
                Ok(Pairing { code: None }) => return pause(RETRY / 10).await,
                Ok(Pairing { code: Some(code) }) => {
                    changes =
                        if std::mem::replace(&mut shown, code.clone()) == code { 0 } else { changes + 1 };
                    if changes < FORGETFUL {
                        self.enter(Stage::Pairing { code, was_paired });
                        pause(RETRY).await;
                    } else {
                        let why = "This browser does not keep cookies. Allow them, or ask for a link.";
                        self.enter(Stage::Refused(why.to_owned()));
                        pause(QUIET - PATIENCE / 2).await;
                    }
                }
                Err(problem) => self.suffer(&problem).await,
            }
        }
    }
}

fn address() -> Address {
    Address::default().follow(&format!("/{}", location().search().unwrap_or_default()))
}

/// It does not follow the screen's clock, which may be wrong or be set.
fn uptime() -> Duration {
    Duration::from_millis(window().performance().map_or(0.0, |performance| performance.now()) as u64)
}

async fn pause(span: Duration) {
    let timer = js_sys::Promise::new(&mut |done, _| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&done, span.as_millis() as i32);
    });
    _ = wasm_bindgen_futures::JsFuture::from(timer).await;
}
