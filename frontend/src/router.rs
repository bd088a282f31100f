//! Keeps the address bar and the console in step, and asks before a form with edits is left.

use std::cell::RefCell;
use std::sync::LazyLock;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};

use crate::route::{Address, Overlay, Route, SSO, WALL, with_params};
use crate::scroll;

static ADDRESS: LazyLock<ArcRwSignal<Address>> = LazyLock::new(|| ArcRwSignal::new(in_address_bar()));
static HELD: LazyLock<ArcRwSignal<Option<Held>>> = LazyLock::new(Default::default);

/// What leaving a form would lose, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Edits,
    /// One that is shown only once.
    Secret,
    /// The answer to a change that may have been sent.
    Answer,
}

/// A move that waits for the person to agree to its loss.
struct Held {
    there: Address,
    /// Whether they asked for it with Back or Forward.
    through_history: bool,
}

thread_local! {
    static GUARDS: RefCell<Vec<(Loss, Signal<bool>)>> = const { RefCell::new(Vec::new()) };
}

pub fn start() {
    window_event_listener(ev::click, |click| {
        if let Some(href) = own_link(&click) {
            click.prevent_default();
            go(&href);
        }
    });
    window_event_listener(ev::popstate, |_| {
        let (here, there) = (ADDRESS.get_untracked(), in_address_bar());
        if would_lose_edits(&there) {
            // The browser has already moved, so put the form's address back while the person decides.
            record(&here, false);
            HELD.set(Some(Held { there, through_history: true }));
        } else {
            if here.route() != there.route() || here.param("cursor") != there.param("cursor") {
                scroll::restore();
            }
            ADDRESS.set(there);
        }
    });
    window_event_listener(ev::beforeunload, |leaving| {
        if at_stake().is_some() {
            leaving.prevent_default();
        }
    });
}

pub fn route() -> Route {
    ADDRESS.with(Address::route)
}

pub fn address() -> String {
    ADDRESS.with(Address::to_string)
}

pub fn overlay() -> Overlay {
    ADDRESS.with(Address::overlay)
}

pub fn param(name: &str) -> String {
    ADDRESS.with(|address| address.param(name).to_owned())
}

/// `path` with the address bar's values for these parameters.
pub fn forward(path: &str, names: &[&str]) -> String {
    ADDRESS.with(|address| {
        with_params(path, &names.iter().map(|name| (*name, address.param(name))).collect::<Vec<_>>())
    })
}

pub fn go(href: &str) {
    let there = resolve(href);
    if would_lose_edits(&there) {
        HELD.set(Some(Held { there, through_history: false }))
    } else {
        arrive(there, false)
    }
}

/// Goes without asking, and without leaving a step for Back.
pub fn replace(href: &str) {
    arrive(resolve(href), true);
}

pub fn close_overlay() {
    go(&Overlay::default().href());
}

/// Closes an overlay whose work is done.
pub fn finish_overlay() {
    replace(&Overlay::default().href());
}

/// Asks before leaving, for as long as `applies` lives and is true.
pub fn guard(loss: Loss, applies: Signal<bool>) {
    GUARDS.with_borrow_mut(|guards| {
        guards.retain(|(_, guard)| guard.try_get_untracked().is_some());
        guards.push((loss, applies));
    });
}

/// What the move that is being held would lose.
pub fn held() -> Option<Loss> {
    HELD.with(Option::is_some).then(at_stake).flatten()
}

pub fn stay() {
    HELD.set(None);
}

pub fn discard_and_go() {
    match HELD.try_update(Option::take).flatten() {
        // The form's address was put back on top of it, and must not be one step back from there.
        Some(Held { there, through_history: true }) => {
            ADDRESS.set(there);
            _ = window().history().and_then(|history| history.back());
        }
        Some(Held { there, .. }) => arrive(there, false),
        None => {}
    }
}

fn resolve(href: &str) -> Address {
    ADDRESS.with_untracked(|here| here.follow(href))
}

pub fn at_stake() -> Option<Loss> {
    GUARDS.with_borrow(|guards| {
        guards
            .iter()
            .filter(|(_, guard)| guard.try_get_untracked() == Some(true))
            .map(|(loss, _)| *loss)
            .max()
    })
}

fn would_lose_edits(there: &Address) -> bool {
    ADDRESS.with_untracked(|here| here.closes_form(there)) && at_stake().is_some()
}

fn arrive(there: Address, replace: bool) {
    HELD.set(None);
    let here = ADDRESS.get_untracked();
    scroll::remember();
    record(&there, replace || here == there);
    if here.route().page() != there.route().page() {
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
    ADDRESS.set(there);
}

fn record(address: &Address, replace: bool) {
    let write = if replace {
        web_sys::History::replace_state_with_url
    } else {
        web_sys::History::push_state_with_url
    };
    // Browsers refuse a burst of these; the console then moves on without the address bar.
    _ = window()
        .history()
        .and_then(|history| write(&history, &JsValue::NULL, "", Some(&address.to_string())));
}

fn in_address_bar() -> Address {
    let href = location().pathname().unwrap_or_default() + &location().search().unwrap_or_default();
    Address::default().follow(&href)
}

/// The link that was clicked, unless the click is the browser's to handle.
fn own_link(click: &ev::MouseEvent) -> Option<String> {
    if click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key() {
        return None;
    }
    let link = click.target()?.dyn_into::<web_sys::Element>().ok()?.closest("a:not([download])").ok()??;
    link.get_attribute("href")
        .filter(|href| href.starts_with(['/', '?']) && !href.starts_with(WALL) && !href.starts_with(SSO))
}
