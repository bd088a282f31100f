//! Keeps the address bar and the console in step, and asks before a form with edits is left.

use std::cell::RefCell;
use std::sync::LazyLock;

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};

use crate::route::{Address, Overlay, Route, with_params};

static ADDRESS: LazyLock<ArcRwSignal<Address>> = LazyLock::new(|| ArcRwSignal::new(in_address_bar()));
/// Where the person asked to go while a form had edits.
static HELD: LazyLock<ArcRwSignal<Option<Address>>> = LazyLock::new(Default::default);

thread_local! {
    static GUARDS: RefCell<Vec<Signal<bool>>> = const { RefCell::new(Vec::new()) };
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
            HELD.set(Some(there));
        } else {
            ADDRESS.set(there);
        }
    });
    window_event_listener(ev::beforeunload, |leaving| {
        if has_edits() {
            leaving.prevent_default();
        }
    });
}

pub fn route() -> Route {
    ADDRESS.with(Address::route)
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
    if would_lose_edits(&there) { HELD.set(Some(there)) } else { arrive(there, false) }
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

/// Asks before leaving, for as long as `edited` lives and is true.
pub fn guard(edited: Signal<bool>) {
    GUARDS.with_borrow_mut(|guards| {
        guards.retain(|guard| guard.try_get_untracked().is_some());
        guards.push(edited);
    });
}

pub fn is_held() -> bool {
    HELD.with(Option::is_some)
}

pub fn stay() {
    HELD.set(None);
}

pub fn discard_and_go() {
    if let Some(there) = HELD.try_update(Option::take).flatten() {
        arrive(there, false);
    }
}

fn resolve(href: &str) -> Address {
    ADDRESS.with_untracked(|here| here.follow(href))
}

fn has_edits() -> bool {
    GUARDS.with_borrow(|guards| guards.iter().any(|guard| guard.try_get_untracked() == Some(true)))
}

fn would_lose_edits(there: &Address) -> bool {
    ADDRESS.with_untracked(|here| here.closes_form(there)) && has_edits()
}

fn arrive(there: Address, replace: bool) {
    let here = ADDRESS.get_untracked();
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
    link.get_attribute("href").filter(|href| href.starts_with(['/', '?']))
}
