//! Tells pages when to read again, and notices when the server has gone quiet.
//!
//! The event stream itself is held by a shared worker, `public/events.js`, for all tabs at once.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{Changed, Collection};
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{BroadcastChannel, MessageEvent, SharedWorker};

use crate::session::{self, Standing};
use crate::startup;

const SILENCE_MS: f64 = 15_000.0;
const RETRY_SECONDS: u32 = 3;
/// Staleness comes with time alone, which no event announces.
const REREAD_SECONDS: u32 = 30;

#[derive(Clone, Copy, Default, PartialEq)]
enum Link {
    #[default]
    Opening,
    Live,
    Lost,
}

static LINK: LazyLock<ArcRwSignal<Link>> = LazyLock::new(Default::default);
static EVERYTHING: LazyLock<ArcTrigger> = LazyLock::new(Default::default);
static CHANGED: LazyLock<[ArcTrigger; Collection::ALL.len()]> = LazyLock::new(Default::default);

thread_local! {
    static CHANNEL: Option<BroadcastChannel> = BroadcastChannel::new("quarterdeck-events").ok();
    static HEARD_AT: Cell<f64> = Cell::new(js_sys::Date::now());
    static CHECKING: Cell<bool> = const { Cell::new(false) };
    /// A tab hears the worker without joining it, but keeps it alive only once it has.
    static HAS_JOINED: Cell<bool> = const { Cell::new(false) };
}

pub fn start() {
    let listener = Closure::<dyn Fn(MessageEvent)>::new(|message: MessageEvent| {
        hear(&message.data().as_string().unwrap_or_default());
    });
    let listener = listener.into_js_value();
    CHANNEL.with(|channel| {
        channel.iter().for_each(|channel| channel.set_onmessage(Some(listener.unchecked_ref())))
    });

    let seconds = Cell::new(0_u32);
    set_interval(move || tick(seconds.replace(seconds.get().wrapping_add(1)) + 1), Duration::from_secs(1));
    window_event_listener_untyped("visibilitychange", |_| refresh());
    check_in();
}

/// Makes the running effect run again when one of these collections may have changed.
pub fn follow(collections: &[Collection]) {
    EVERYTHING.track();
    for collection in collections {
        CHANGED[*collection as usize].track();
    }
}

/// Has everything on the page read again. A hidden tab waits until it is looked at.
pub fn refresh() {
    if !document().hidden() {
        EVERYTHING.notify();
    }
}

pub fn is_lost() -> bool {
    LINK.get() == Link::Lost
}

/// Opens the stream anew, for a new session.
pub fn restart() {
    HEARD_AT.set(js_sys::Date::now());
    LINK.set(Link::Opening);
    CHANNEL.with(|channel| channel.iter().for_each(|channel| _ = channel.post_message(&"restart".into())));
    join_worker();
    refresh();
}

fn hear(message: &str) {
    if message == "lost" {
        return lose();
    }
    // A stream that flows while we are signed out means that another tab has signed in, as who knows whom.
    if message == "restart" || untrack(session::standing) != Standing::SignedIn {
        return check_in();
    }
    HEARD_AT.set(js_sys::Date::now());
    if LINK.get_untracked() != Link::Live {
        LINK.set(Link::Live);
        refresh();
    }
    if let Ok(Changed { collection }) = message.parse().and_then(serde_json::from_value)
        && !document().hidden()
    {
        CHANGED[collection as usize].notify();
    }
}

fn tick(second: u32) {
    match untrack(session::standing) {
        Standing::Checking | Standing::SignedOut => {}
        Standing::SignedIn
            if LINK.get_untracked() != Link::Lost && js_sys::Date::now() - HEARD_AT.get() > SILENCE_MS =>
        {
            lose()
        }
        _ if second.is_multiple_of(REREAD_SECONDS) => {
            check_in();
            refresh();
        }
        _ if second.is_multiple_of(RETRY_SECONDS) && LINK.get_untracked() != Link::Live => check_in(),
        _ => {}
    }
}

fn lose() {
    if LINK.get_untracked() != Link::Lost {
        LINK.set(Link::Lost);
        check_in();
    }
}

/// A stream also ends with its session, so the session is asked about before the stream is asked for.
fn check_in() {
    if CHECKING.replace(true) {
        return;
    }
    spawn_local(async {
        if session::check().await && (LINK.get_untracked() != Link::Live || !HAS_JOINED.get()) {
            // The page preloads the first answer, so the time in that one is old. Nothing is missed by waiting,
            // since all is read again once the stream flows.
            if untrack(startup::is_over) { join_worker() } else { set_timeout(check_in, startup::HEAD_START) }
        }
        CHECKING.set(false);
    });
}

/// The worker answers on the channel. If it cannot start, the silence is reported like any other.
fn join_worker() {
    HAS_JOINED.set(true);
    _ = SharedWorker::new("/assets/events.js");
}
