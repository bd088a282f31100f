//! The server's time, ticking, and moments in the reader's own calendar and zone.

mod wall;
mod zone;

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use js_sys::Date;
use leptos::prelude::*;
use quarterdeck_core::time::Time;
pub use wall::{End, offset_text};
use zone::Style;
pub use zone::{UTC, browser_zone, choose_zone, chosen_zone, known_zone, offset, zone, zones};

static TICK: LazyLock<ArcTrigger> = LazyLock::new(Default::default);

thread_local! {
    /// How far the server's clock is ahead of the browser's.
    static OFFSET_MS: Cell<i64> = const { Cell::new(0) };
}

pub fn start() {
    zone::start();
    set_interval(|| TICK.notify(), Duration::from_secs(1));
}

pub fn agree_with(server: Time) {
    OFFSET_MS.set(server.millis() - Date::now() as i64);
}

pub fn now() -> Time {
    TICK.track();
    Time::from_millis(Date::now() as i64 + OFFSET_MS.get())
}

/// Such as "Jan 5, 2027, 14:03:09 GMT+1". Like all that depends on the zone, it is reactive.
pub fn exact(time: Time) -> String {
    const OPTIONS: &str = r#"{"year": "numeric", "month": "short", "day": "numeric", "hour": "2-digit",
        "minute": "2-digit", "second": "2-digit", "hourCycle": "h23", "timeZoneName": "short"}"#;
    zone::written(&zone(), Style("default", OPTIONS), time)
}

/// Such as "2027-01-05 14:03", which [`typed`] reads back.
pub fn plain(time: Time) -> String {
    wall::write(time, &|at| offset(&zone(), at))
}

/// It also reads what [`exact`] has written. A browser makes a date of almost anything, so that is checked.
pub fn typed(text: &str, end: End) -> Option<Time> {
    let printed = || Some(Time::from_millis(Date::parse(text) as i64)).filter(|at| exact(*at) == text.trim());
    wall::read(text, end, &|at| offset(&zone(), at)).or_else(printed)
}

/// A time of day in UTC as the clocks of the reader's zone show it when it next comes round.
pub fn time_of_day(second: u32) -> String {
    const DAY: i64 = 86_400_000;
    let now = untrack(now).millis();
    let next = now + (i64::from(second) * 1000 - now).rem_euclid(DAY);
    hours_and_minutes(((next + offset(&zone(), Time::from_millis(next))).rem_euclid(DAY) / 1000) as u32)
}

/// "03:00", with the seconds if there are any.
pub fn hours_and_minutes(second: u32) -> String {
    let time = format!("{:02}:{:02}", second / 3600, second / 60 % 60);
    if second.is_multiple_of(60) { time } else { format!("{time}:{:02}", second % 60) }
}
