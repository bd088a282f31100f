//! Quantities and durations as Kubernetes spells them, in billionths so that sums are exact.
//!
//! See <https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/quantity/> and
//! <https://pkg.go.dev/time#ParseDuration>. Nothing that we check may be negative, so a minus is refused.

/// One byte, core or second.
pub const ONE: u128 = 1_000_000_000;

/// Such as `300Mi`, `0.5`, `100m` or `1e3`.
pub fn quantity(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.find(|c| !is_numeral(c)).unwrap_or(text.len()));
    let rank = |among: &[&str]| among.iter().position(|one| *one == suffix).map(|index| index as u32);
    let unit = match (
        rank(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]),
        rank(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]),
    ) {
        (Some(power), _) => 1000u128.pow(power),
        (_, Some(power)) => ONE * 1024u128.pow(power + 1),
        _ => {
            let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
            10u128.checked_pow(exponent.checked_add(9)?.try_into().ok()?)?
        }
    };
    times(number, unit)
}

/// Such as `15%`, from 0 to 100.
pub fn percentage(text: &str) -> Option<u128> {
    times(text.strip_suffix('%')?, ONE).filter(|share| *share <= 100 * ONE)
}

/// Such as `30s`, `1m30s` or `0.5h`.
pub fn duration(text: &str) -> Option<u128> {
    let (mut rest, mut sum) = (text, 0u128);
    while !rest.is_empty() && text != "0" {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeral(c))?);
        let (unit, after) = after.split_at(after.find(is_numeral).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" => 1000,
            "ms" => 1_000_000,
            "s" => ONE,
            "m" => 60 * ONE,
            "h" => 3600 * ONE,
            _ => return None,
        };
        (rest, sum) = (after, sum.checked_add(times(number, unit)?)?);
    }
    Some(sum).filter(|_| !text.is_empty())
}

fn is_numeral(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

/// A decimal number of `unit`s.
fn times(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = [whole, fraction].concat().parse().ok().filter(|_| number.chars().all(is_numeral))?;
    Some(digits.checked_mul(unit)? / 10u128.checked_pow(fraction.len().try_into().ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_kubernetes_reads() {
        for (text, units) in [
            ("300Mi", 300 << 20),
            ("1.5Gi", 3 << 29),
            ("+2k", 2000),
            ("12e2", 1200),
            ("1E", 10u128.pow(18)),
            ("5.", 5),
            ("0", 0),
        ] {
            assert_eq!(quantity(text), Some(units * ONE), "{text}");
        }
        assert_eq!([quantity("500m"), quantity(".5"), quantity("5e-1")], [Some(ONE / 2); 3]);
        assert_eq!([duration("1m30s"), duration("1.5m"), duration("90000ms")], [Some(90 * ONE); 3]);
        assert_eq!((duration("0"), percentage("7.5%")), (Some(0), Some(15 * ONE / 2)));
    }

    #[test]
    fn refuses_the_rest() {
        let huge = "9".repeat(60);
        for text in
            ["", ".", "Mi", "300MB", "300mi", "1K", "1 Gi", "-1", "++1", "1.2.3", "1e", "1e99", "١", &huge]
        {
            assert_eq!(quantity(text), None, "{text}");
        }
        for text in ["", "30", "s", "1d", "1m 30s", "-1s", "1m30", "1é", &format!("{huge}h")] {
            assert_eq!(duration(text), None, "{text}");
        }
        assert_eq!(["101%", "%", "15", "+1%"].map(percentage), [None; 4]);
    }
}
