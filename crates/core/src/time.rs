//! A moment, small enough for the browser: no calendar, no zones, no clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Milliseconds since 1970, written as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema), schema(value_type = String, format = DateTime))]
pub struct Time(i64);

/// The end of the year 9999, past which RFC 3339 has no spelling.
const LAST: i64 = 253_402_300_799_999;

impl Time {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, LAST))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// How long after `earlier` this is; zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }
}

/// The seconds since midnight of a time written `hh:mm:ss`.
pub fn second_of_day(text: &str) -> Option<u32> {
    // RFC 3339 also has fractions and leap seconds.
    let is_plain = text.len() == 8 && !text.ends_with("60");
    let moment = humantime::parse_rfc3339(&format!("1970-01-01T{text}Z")).ok().filter(|_| is_plain)?;
    u32::try_from(Time::from(moment).0 / 1000).ok()
}

/// The same as people type it: `3`, `3:00` or `03:00:20`.
pub fn typed_second_of_day(text: &str) -> Option<u32> {
    let mut parts = text.split(':');
    let [hours, minutes, seconds] = [(); 3].map(|()| parts.next().unwrap_or("00"));
    let second = second_of_day(&format!("{hours:0>2}:{minutes}:{seconds}"))?;
    (!hours.is_empty() && parts.next().is_none()).then_some(second)
}

fn millis_of(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(LAST).min(LAST)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_millis(self.0 + millis_of(span))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_millis(self.0 - millis_of(span))
    }
}

impl From<SystemTime> for Time {
    fn from(moment: SystemTime) -> Self {
        Self::default() + moment.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_millis(UNIX_EPOCH + self.since(Self::default())).fmt(f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        humantime::parse_rfc3339(&text).map(Self::from).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_rfc_3339_in_utc_on_the_wire() {
        let time = Time::from_millis(1_798_768_899_539);
        assert_eq!(serde_json::to_string(&time).unwrap(), "\"2027-01-01T02:01:39.539Z\"");
        assert_eq!(serde_json::from_str::<Time>("\"2027-01-01T02:01:39.539Z\"").unwrap(), time);
    }

    #[test]
    fn stays_within_what_can_be_written() {
        assert_eq!((Time::from_millis(5) + Duration::MAX).to_string(), "9999-12-31T23:59:59.999Z");
        assert_eq!((Time::from_millis(5) - Duration::MAX).to_string(), "1970-01-01T00:00:00.000Z");
    }
}
