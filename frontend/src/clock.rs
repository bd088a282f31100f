//! The server's time, ticking, and moments in the reader's own calendar and zone.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use js_sys::Date;
use leptos::prelude::*;
use quarterdeck_core::time::Time;

static TICK: LazyLock<ArcTrigger> = LazyLock::new(Default::default);

thread_local! {
    /// How far the server's clock is ahead of the browser's.
    static OFFSET_MS: Cell<i64> = const { Cell::new(0) };
}

pub fn start() {
    set_interval(|| TICK.notify(), Duration::from_secs(1));
}

pub fn agree_with(server: Time) {
    OFFSET_MS.set(server.millis() - Date::now() as i64);
}

pub fn now() -> Time {
    TICK.track();
    Time::from_millis(Date::now() as i64 + OFFSET_MS.get())
}

/// Such as "Jan 5, 2027, 14:03:09 GMT+1".
pub fn exact(time: Time) -> String {
    const FORMAT: &str = r#"{"year": "numeric", "month": "short", "day": "numeric", "hour": "2-digit",
        "minute": "2-digit", "second": "2-digit", "hourCycle": "h23", "timeZoneName": "short"}"#;
    let options = js_sys::JSON::parse(FORMAT).unwrap_or_default();
    Date::new(&(time.millis() as f64).into()).to_locale_string("default", &options).into()
}
