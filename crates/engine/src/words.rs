//! Times as they stand in a sentence.

use jiff::Timestamp;
use quarterdeck_core::time::Time;

fn written(time: Time, format: &str) -> String {
    Timestamp::from_millisecond(time.millis()).unwrap_or(Timestamp::MAX).strftime(format).to_string()
}

pub(crate) fn moment(time: Time) -> String {
    written(time, "%Y-%m-%d %H:%M UTC")
}

pub(crate) fn day(time: Time) -> String {
    written(time, "%Y-%m-%d")
}
