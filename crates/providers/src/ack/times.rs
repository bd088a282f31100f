//! ACK writes times in three ways: RFC 3339, milliseconds since 1970 in a string, and a wall clock with no zone.

use jiff::Timestamp;
use jiff::civil::DateTime;
use quarterdeck_core::text::plain;
use quarterdeck_core::time::Time;
use serde_json::Value;

/// In 1973. Go writes "never" as the year 1 or as 0, and a smaller number is no count of milliseconds.
const EARLIEST: i64 = 100_000_000_000;

/// The moment that `value` names. A time with no zone names none.
pub fn time(value: &Value) -> Option<Time> {
    let text = plain(value);
    let millis = text.parse().ok().or_else(|| text.parse().ok().map(Timestamp::as_millisecond))?;
    (millis >= EARLIEST).then(|| Time::from_millis(millis))
}

/// A time with no zone. Which zone ACK means is not documented.
pub fn wall_clock(value: &Value) -> Option<DateTime> {
    let text = value.as_str().filter(|text| text.contains(':') && text.parse::<Timestamp>().is_err())?;
    text.parse().ok().filter(|time: &DateTime| time.year() > 1970)
}
