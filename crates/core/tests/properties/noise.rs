//! Text and JSON that is nearly right, or not right at all.

use fastrand::Rng;
use quarterdeck_core::text::pointer;
use serde_json::{Value, json};

const PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\0",
    "\"",
    ".",
    "..",
    "-",
    "+",
    ":",
    "/",
    "~",
    "~1",
    ",",
    "=",
    "*",
    "%",
    "@",
    "://",
    "v",
    "x",
    "T",
    "Z",
    "e",
    "n",
    "m",
    "Gi",
    "0",
    "1",
    "60",
    "é",
    "µ",
    "ß",
    "配",
    "١",
    "😀",
    "\u{feff}",
    "[redacted]",
    "px-dep-",
    "4294967295",
    "340282366920938463463374607431768211455",
];
const TEXTS: &[&str] = &[
    "",
    "web",
    "true",
    "1.32.1",
    "v1.33.3-aliyun.1",
    "1.4294967295.0",
    "1.x.x-cfke.x",
    "10.0.0.0/8",
    "fd00::/112",
    "03:00:00",
    "2027-01-01T03:00:00+08:00",
    "300Mi",
    "340282366920938463463374607431768211455n",
    "1m30s",
    "15%",
    "example.com/team",
    "https://me:pw@proxy:3128/a",
    r#"{"a": [1]}"#,
    "0a6cabb0-3c8d-41f8-8c01-8fedc6b35c31",
    "UPDATE_FAILED",
    "UPDATE_IN_PROGRESS",
    "PENDING_UPDATE",
    "paused",
    "deleting",
];
const INTEGERS: [i64; 11] = [i64::MIN, -1, 0, 0, 1, 2, 3, 5, 2000, i32::MAX as i64, i64::MAX];

pub fn pick<T: Clone>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())].clone()
}

pub fn integer(rng: &mut Rng) -> i64 {
    pick(rng, &INTEGERS)
}

/// `text` with up to three slips in it.
pub fn mistyped(rng: &mut Rng, text: &str) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    for _ in 0..rng.u8(..4) {
        let start = rng.usize(..=letters.len());
        let end = letters.len().min(start + pick(rng, &[0, 0, 1, 1, 2, 5, 1000]));
        let new = match rng.u8(..6) {
            0 => letters[start..end].repeat(2),
            1 => vec![rng.char(..)],
            2 => vec![rng.digit(10)],
            _ => pick(rng, PIECES).chars().collect(),
        };
        letters.splice(start..end, new);
    }
    letters.into_iter().collect()
}

/// Mostly one of `samples`, mistyped.
pub fn text_like(rng: &mut Rng, samples: &[&str]) -> String {
    match rng.u8(..8) {
        0 => (0..rng.u8(..12)).map(|_| pick(rng, PIECES)).collect(),
        kind => {
            let sample = pick(rng, if kind == 1 { TEXTS } else { samples });
            mistyped(rng, sample)
        }
    }
}

pub fn text(rng: &mut Rng) -> String {
    text_like(rng, TEXTS)
}

pub fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 9 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => integer(rng).into(),
        3 => pick(rng, &[json!(-1.5), json!(0.0), json!(u64::MAX), json!([]), json!({})]),
        4 | 5 => text(rng).into(),
        6 => (0..rng.u8(..3)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..3)).map(|_| (key(rng), value(rng, depth - 1))).collect(),
    }
}

pub fn key(rng: &mut Rng) -> String {
    text_like(rng, &["key", "value", "name", "enabled", "memory", "db_password", "http_proxy", "a/b"])
}

/// Changes one place in `document`, more often than not to something of the same type.
pub fn disturb(rng: &mut Rng, document: &mut Value) {
    let mut paths = vec![];
    collect_paths(document, String::new(), &mut paths);
    let place = document.pointer_mut(&pick(rng, &paths)).unwrap();
    match place {
        _ if rng.u8(..4) == 0 => *place = value(rng, 2),
        Value::String(text) => *text = text_like(rng, &[text.as_str()]),
        Value::Number(_) => *place = integer(rng).into(),
        Value::Bool(on) => *on = !*on,
        Value::Array(items) if !items.is_empty() && rng.bool() => items.push(pick(rng, items)),
        Value::Array(items) => _ = items.pop(),
        Value::Object(map) if rng.bool() => _ = map.insert(key(rng), value(rng, 1)),
        Value::Object(map) => map.retain(|_, _| rng.u8(..4) > 0),
        Value::Null => *place = value(rng, 1),
    }
}

fn collect_paths(value: &Value, path: String, paths: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        collect_paths(inner, pointer(&path, key), paths);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        collect_paths(inner, format!("{path}/{index}"), paths);
    }
    paths.push(path);
}
