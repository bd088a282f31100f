//! The time zone that the reader has chosen, and what the browser knows about zones.

use std::cell::RefCell;
use std::sync::LazyLock;

use js_sys::{Array, Date, Function, Intl, JSON, Reflect};
use leptos::prelude::*;
use quarterdeck_core::time::Time;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Storage;

use super::wall::offset_millis;

const KEY: &str = "zone";
pub const UTC: &str = "UTC";

/// Empty for the browser's own.
static CHOSEN: LazyLock<ArcRwSignal<String>> = LazyLock::new(|| ArcRwSignal::new(stored()));
static OWN: LazyLock<String> = LazyLock::new(|| known_zone("").unwrap_or_else(|| UTC.to_owned()));

/// Ways to write a moment: a locale, and options for `Intl.DateTimeFormat`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Style(pub &'static str, pub &'static str);

const OFFSET: Style = Style("en-US", r#"{"timeZoneName": "longOffset"}"#);

thread_local! {
    /// Making one costs far more than using it.
    static FORMATS: RefCell<Vec<(String, Style, Function)>> = const { RefCell::new(Vec::new()) };
}

/// Follows a choice made in another tab.
pub(super) fn start() {
    window_event_listener_untyped("storage", |_| hold(stored()));
}

/// The IANA name of the zone in which every time is shown. Whatever reads it follows it.
pub fn zone() -> String {
    Some(chosen_zone()).filter(|chosen| !chosen.is_empty()).unwrap_or_else(browser_zone)
}

/// Empty while the browser's own is in use.
pub fn chosen_zone() -> String {
    CHOSEN.get()
}

pub fn browser_zone() -> String {
    OWN.clone()
}

pub fn choose_zone(name: &str) {
    // Where storage is refused, the zone still holds until the next load.
    _ = storage().map(|storage| storage.set_item(KEY, name));
    hold(name.to_owned());
}

fn hold(name: String) {
    if CHOSEN.get_untracked() != name {
        CHOSEN.set(name);
    }
}

/// Every zone that the browser lists.
pub fn zones() -> Vec<String> {
    Intl::supported_values_of(Intl::SupportedValuesKey::TimeZone)
        .iter()
        .filter_map(|name| name.as_string())
        .collect()
}

/// The browser's name for a zone, if it knows it. An empty name asks for its own.
pub fn known_zone(name: &str) -> Option<String> {
    let options = formatter(name, OFFSET)?.resolved_options();
    // A bare offset is a zone to the browser, but not to the server.
    let is_iana = |name: &String| name.starts_with(char::is_alphabetic) && name != "Etc/Unknown";
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string().filter(is_iana)
}

/// How many milliseconds the clocks of `zone` are ahead of UTC at that moment.
pub fn offset(zone: &str, at: Time) -> i64 {
    written(zone, OFFSET, at).rsplit("GMT").next().and_then(offset_millis).unwrap_or(0)
}

pub(super) fn written(zone: &str, style: Style, at: Time) -> String {
    let format = FORMATS.with_borrow_mut(|formats| {
        formats.retain(|(known, ..)| known == zone);
        if let Some((.., format)) = formats.iter().find(|(_, known, _)| *known == style) {
            return Some(format.clone());
        }
        let format = formatter(zone, style)?.format();
        formats.push((zone.to_owned(), style, format.clone()));
        Some(format)
    });
    let date = Date::new(&(at.millis() as f64).into());
    let text = format.and_then(|format| format.call1(&JsValue::NULL, &date).ok()?.as_string());
    text.unwrap_or_else(|| at.to_string())
}

/// Made through `Reflect`, which catches what the constructor throws at a zone that it does not know.
fn formatter(zone: &str, Style(locale, options): Style) -> Option<Intl::DateTimeFormat> {
    let options = JSON::parse(options).ok()?;
    if !zone.is_empty() {
        Reflect::set(&options, &"timeZone".into(), &zone.into()).ok()?;
    }
    let intl = Reflect::get(&window(), &"Intl".into()).ok()?;
    let class: Function = Reflect::get(&intl, &"DateTimeFormat".into()).ok()?.unchecked_into();
    Some(Reflect::construct(&class, &Array::of2(&locale.into(), &options)).ok()?.unchecked_into())
}

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

fn stored() -> String {
    let name = storage().and_then(|storage| storage.get_item(KEY).ok()?).filter(|name| !name.is_empty());
    name.and_then(|name| known_zone(&name)).unwrap_or_default()
}
