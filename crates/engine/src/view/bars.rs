//! Where a histogram's bars begin and end: at round times in the viewer's zone.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};
use quarterdeck_core::time::Time;

const MOST_BARS: i64 = 60;
const DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy)]
enum Step {
    /// A number that divides a day.
    Seconds(i64),
    Days(i64),
    Months(i64),
}

impl Step {
    /// The shortest that covers this many seconds in [`MOST_BARS`], with a part bar at each end.
    fn across(seconds: i64) -> Self {
        let short = [1, 2, 5, 10, 15, 30].map(Self::Seconds);
        let minutes = [1, 2, 5, 10, 15, 30].map(|minutes| Self::Seconds(minutes * 60));
        let hours = [1, 2, 3, 6, 12].map(|hours| Self::Seconds(hours * 3600));
        let days = [1, 2, 4, 7, 14].map(Self::Days);
        let months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].map(Self::Months);
        let mut steps = short.into_iter().chain(minutes).chain(hours).chain(days).chain(months);
        steps.find(|step| seconds <= step.seconds() * MOST_BARS).unwrap_or(Self::Months(2400))
    }

    fn seconds(self) -> i64 {
        match self {
            Self::Seconds(seconds) => seconds,
            Self::Days(days) => days * DAY,
            Self::Months(months) => months * 30 * DAY,
        }
    }

    /// The last round time on the clock that is not after `time`. Weeks begin on Monday.
    fn floor(self, time: DateTime) -> Option<DateTime> {
        let Self::Months(months) = self else {
            let monday = DateTime::constant(1969, 12, 29, 0, 0, 0, 0);
            let seconds = time.duration_since(monday).as_secs();
            return monday.checked_add(SignedDuration::from_secs(seconds - seconds % self.seconds())).ok();
        };
        let month = (i64::from(time.year()) * 12 + i64::from(time.month()) - 1) / months * months;
        Some(Date::new((month / 12).try_into().ok()?, (month % 12 + 1).try_into().ok()?, 1).ok()?.into())
    }

    fn after(self, time: DateTime) -> Option<DateTime> {
        match self {
            Self::Months(months) => time.checked_add(Span::new().months(months)).ok(),
            _ => time.checked_add(SignedDuration::from_secs(self.seconds())).ok(),
        }
    }
}

/// Rising times, from a round one at or before `start` to one at or after `end`.
pub(super) fn edges(start: Time, end: Time, zone: &TimeZone) -> Vec<Time> {
    let step = Step::across(i64::try_from(end.since(start).as_secs()).unwrap_or(i64::MAX));
    let began = Timestamp::from_millisecond(start.millis()).unwrap_or(Timestamp::MAX);
    // Steps of up to an hour keep their length when the clocks change, and longer ones keep to the clock.
    let zone = if step.seconds() <= 3600 { TimeZone::fixed(zone.to_offset(began)) } else { zone.clone() };
    let rounds = std::iter::successors(step.floor(zone.to_datetime(began)), |time| step.after(*time));
    let moments = rounds.map_while(|time| zone.to_timestamp(time).ok());
    let mut edges: Vec<Time> = vec![];
    for edge in moments.map(|moment| Time::from_millis(moment.as_millisecond())) {
        match edges.last() {
            // A round time that the clocks skip comes later than it says.
            None => edges.push(edge.min(start)),
            Some(last) if *last >= end => return edges,
            Some(last) if edge > *last => edges.push(edge),
            Some(_) => {}
        }
    }
    // The calendar has run out.
    edges.retain(|edge| *edge < end);
    edges.push(end);
    edges
}
