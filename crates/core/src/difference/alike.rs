//! When two values that differ still say the same, and which unknown fields move by themselves.

use serde_json::Value;

use crate::document::is_empty;
use crate::secret::REDACTED;

/// Whether nothing shows that they differ: the order of a list does not, nor a spelling of nothing, nor a secret
/// that only one of them hides.
pub fn alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        _ if one == other || (is_blank(one) && is_blank(other) && (is_empty(one) || is_empty(other))) => true,
        (Value::Array(one), Value::Array(other)) => {
            let mut left = Vec::from_iter(other);
            let mut take = |item| left.iter().position(|it| alike(item, it)).map(|at| left.swap_remove(at));
            one.len() == other.len() && one.iter().all(|item| take(item).is_some())
        }
        (Value::Object(map), Value::Object(more)) => map.keys().chain(more.keys()).all(|key| {
            let (one, other) = (&one[key], &other[key]);
            alike(one, other) || is_restless(key, one, other)
        }),
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        _ => !is_empty(one) && !is_empty(other) && may_hide(one, other),
    }
}

/// What a provider may as well leave out.
pub fn is_blank(value: &Value) -> bool {
    is_empty(value) || *value == false || *value == 0
}

/// The secrets that are known, and so redacted wherever they are quoted, are not the same after a restart.
fn may_hide(one: &Value, other: &Value) -> bool {
    let (Some(one), Some(other)) = (one.as_str(), other.as_str()) else {
        return one == REDACTED || other == REDACTED;
    };
    let [heads, tails] = [
        [one, other].map(|text| text.split(REDACTED).next().unwrap_or_default()),
        [one, other].map(|text| text.rsplit(REDACTED).next().unwrap_or_default()),
    ];
    (one.contains(REDACTED) || other.contains(REDACTED))
        && (heads[0].starts_with(heads[1]) || heads[1].starts_with(heads[0]))
        && (tails[0].ends_with(tails[1]) || tails[1].ends_with(tails[0]))
}

/// Whether a field that no table has looks like a timestamp, a counter or a status.
pub fn is_restless(key: &str, from: &Value, to: &Value) -> bool {
    const ALWAYS: &str = "updated modified timestamp heartbeat uptime etag revision generation resourceversion \
        status state conditions health progress";
    const OF_NUMBERS: &str =
        "count counter total sequence seq usage used available remaining age elapsed seen time";
    let spaced = key.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    let spaced: String = spaced.flatten().collect();
    let words = Vec::from_iter(spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    let ends_in = |list: &str| {
        list.split_whitespace().any(|word| words.last() == Some(&word) || words.concat() == word)
    };
    let both = |holds: fn(&Value) -> bool| [from, to].iter().all(|value| is_empty(value) || holds(value));
    ends_in("at")
        || ends_in(ALWAYS)
        || words.first() == Some(&"last")
        || (ends_in(OF_NUMBERS) && both(Value::is_number))
        || (words.first().is_some_and(|word| ["updated", "heartbeat", "health"].contains(word))
            && both(Value::is_string))
        || (!["start", "end", "until", "from"].iter().any(|bound| words.contains(bound)) && both(is_moment))
}

/// A date and a time of day, with or without a zone.
fn is_moment(value: &Value) -> bool {
    let start = value.as_str().and_then(|text| text.get(..19));
    start.is_some_and(|start| humantime::parse_rfc3339_weak(start).is_ok())
}
