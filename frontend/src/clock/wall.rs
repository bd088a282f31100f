//! Moments as a clock on the wall shows them, "2027-01-05 14:03", both ways.

use quarterdeck_core::time::{Time, typed_second_of_day};

const DAY: i64 = 86_400_000;

/// How many milliseconds a zone is ahead of UTC at a moment.
pub type Offsets<'a> = &'a dyn Fn(Time) -> i64;

/// Which end of a range a time is. Where it could mean two moments, the range is the wider one.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    From,
    To,
}

/// With the seconds if there are any, and with the offset in an hour that the clocks repeat.
pub fn write(at: Time, offsets: Offsets) -> String {
    let (offset, wall) = (offsets(at), at.millis() + offsets(at));
    let text = Time::from_millis(wall).to_string().replace('T', " ");
    let text = text.get(..if wall % 60_000 < 1000 { 16 } else { 19 }).unwrap_or_default();
    let (first, last) = moments(wall, offsets);
    if first == last { text.to_owned() } else { format!("{text}{}", offset_text(offset)) }
}

/// A date, perhaps a time, and perhaps an offset that overrules the zone. A bare date is its whole day.
pub fn read(text: &str, end: End, offsets: Offsets) -> Option<Time> {
    let (date, rest) = text.trim().split_at_checked(10)?;
    let midnight: Time = serde_json::from_value(format!("{date}T00:00:00Z").into()).ok()?;
    let rest = rest.trim_start_matches([' ', ',', 'T']);
    let (time, offset) = rest.split_at(rest.find(['+', '-', 'Z', 'U', 'G', ' ']).unwrap_or(rest.len()));
    let since_midnight = match (time, end) {
        ("", End::From) => 0,
        ("", End::To) => DAY,
        _ => clock_millis(time.split('.').next()?)?,
    };
    let wall = midnight.millis() + since_midnight;
    let millis = match (offset.trim(), moments(wall, offsets)) {
        ("", (_, last)) if end == End::To && !time.is_empty() => last,
        ("", (first, _)) => first,
        (offset, _) => {
            wall - offset_millis(["Z", "UTC", "GMT"].into_iter().fold(offset, str::trim_start_matches))?
        }
    };
    Some(Time::from_millis(millis))
}

/// The first and last moment at which the clocks show `wall`. A time that they skip is taken as if they had not.
fn moments(wall: i64, offsets: Offsets) -> (i64, i64) {
    let at = |millis| offsets(Time::from_millis(millis));
    let (before, after) = (wall - at(wall - DAY), wall - at(wall + DAY));
    match (before + at(before) == wall, after + at(after) == wall) {
        (true, true) => (before, after),
        (false, true) => (after, after),
        (_, false) => (before, before),
    }
}

fn clock_millis(text: &str) -> Option<i64> {
    Some(i64::from(typed_second_of_day(text)?) * 1000)
}

/// "+05:30", "-0800", "+3", or nothing for none.
pub fn offset_millis(text: &str) -> Option<i64> {
    let size = |size: &str| match size.split_at_checked(2) {
        Some((hours, minutes)) if size.len() == 4 && !size.contains(':') => {
            clock_millis(&format!("{hours}:{minutes}"))
        }
        _ => clock_millis(size),
    };
    match text.strip_prefix(['-', '−']) {
        Some(behind) => Some(-size(behind)?),
        None if text.is_empty() => Some(0),
        None => size(text.strip_prefix('+')?),
    }
}

/// "+05:30".
pub fn offset_text(millis: i64) -> String {
    let sign = if millis < 0 { '-' } else { '+' };
    format!("{sign}{}", super::hours_and_minutes((millis.abs() / 1000) as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utc(text: &str) -> Time {
        serde_json::from_value(format!("{text}:00Z").into()).unwrap()
    }

    fn berlin(at: Time) -> i64 {
        if (utc("2026-03-29T01:00")..utc("2026-10-25T01:00")).contains(&at) { 7_200_000 } else { 3_600_000 }
    }

    #[test]
    fn reads_a_time_in_the_zone_on_either_side_of_a_change_of_clocks() {
        for (text, from, to) in [
            ("2026-03-29 01:59", "2026-03-29T00:59", "2026-03-29T00:59"),
            ("2026-03-29 02:30", "2026-03-29T01:30", "2026-03-29T01:30"),
            (" 2026-03-29 3:00 ", "2026-03-29T01:00", "2026-03-29T01:00"),
            ("2026-03-29", "2026-03-28T23:00", "2026-03-29T22:00"),
            ("2026-10-25 02:30", "2026-10-25T00:30", "2026-10-25T01:30"),
            ("2026-10-25 02:30+01:00", "2026-10-25T01:30", "2026-10-25T01:30"),
            ("2026-07-01T10:00:00.250Z", "2026-07-01T10:00", "2026-07-01T10:00"),
            ("2026-07-01 10:00 UTC", "2026-07-01T10:00", "2026-07-01T10:00"),
            ("2026-07-01 10:00 GMT-5", "2026-07-01T15:00", "2026-07-01T15:00"),
            ("2026-07-01 10:00:00 +0530", "2026-07-01T04:30", "2026-07-01T04:30"),
        ] {
            let both = [End::From, End::To].map(|end| read(text, end, &berlin));
            assert_eq!(both, [Some(utc(from)), Some(utc(to))], "{text}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_time() {
        let dates = ["", "soon", "2026-02-30", "1969-12-31", "05/01/2027", "二〇二六年一月一日"];
        let times = ["25:00", "10:5", "10:00 pm", "10:00 CET", "10:00+", "10:00+配1", "1:00:00:00", ":30"];
        for text in dates.map(String::from).into_iter().chain(times.map(|time| format!("2026-01-01 {time}")))
        {
            assert_eq!(read(&text, End::From, &berlin), None, "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back_as_the_same_moment() {
        assert_eq!(write(utc("2026-10-25T00:30"), &berlin), "2026-10-25 02:30+02:00");
        assert_eq!(write(utc("2026-10-25T02:00"), &berlin), "2026-10-25 03:00");
        for start in ["2026-03-28T22:00", "2026-10-24T22:00"] {
            for at in (0..200).map(|step| Time::from_millis(utc(start).millis() + step * 90_000)) {
                for end in [End::From, End::To] {
                    assert_eq!(read(&write(at, &berlin), end, &berlin), Some(at));
                }
            }
        }
    }
}
