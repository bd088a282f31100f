//! Lengths of time, in a few characters.

use std::time::Duration;

use quarterdeck_core::time::Time;

const UNITS: [(u64, &str); 5] = [(365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];
/// The browser knows the server's clock only this well.
const NOW: Duration = Duration::from_secs(5);

/// The largest unit alone: "4m".
pub fn rough(span: Duration) -> String {
    in_units(span, 1)
}

/// The largest two units: "4m 12s".
pub fn precise(span: Duration) -> String {
    in_units(span, 2)
}

/// "4m ago", "just now" or "in 89d".
pub fn relative(time: Time, now: Time) -> String {
    if now.since(time) >= NOW {
        format!("{} ago", rough(now.since(time)))
    } else if time.since(now) >= NOW {
        format!("in {}", rough(time.since(now)))
    } else {
        "just now".to_owned()
    }
}

fn in_units(span: Duration, most: usize) -> String {
    let mut left = span.as_secs();
    let mut parts = Vec::new();
    for (size, unit) in UNITS.into_iter().skip_while(|(size, _)| *size > span.as_secs()).take(most) {
        if left >= size {
            parts.push(format!("{}{unit}", left / size));
        }
        left %= size;
    }
    if parts.is_empty() { "0s".to_owned() } else { parts.join(" ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_use_their_largest_units() {
        let cases = [
            (0, "0s", "0s"),
            (59, "59s", "59s"),
            (252, "4m", "4m 12s"),
            (3601, "1h", "1h"),
            (90_000, "1d", "1d 1h"),
        ];
        for (seconds, short, long) in cases {
            let span = Duration::from_secs(seconds);
            assert_eq!((rough(span).as_str(), precise(span).as_str()), (short, long));
        }
    }

    #[test]
    fn a_moment_can_be_on_either_side_of_now() {
        let now = Time::from_millis(1_000_000_000);
        for (offset, words) in
            [(-300_000, "5m ago"), (-900, "just now"), (900, "just now"), (7_200_000, "in 2h")]
        {
            assert_eq!(relative(Time::from_millis(now.millis() + offset), now), words);
        }
    }
}
