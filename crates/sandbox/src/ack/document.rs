//! Reading and changing JSON documents, whatever shape a test has given them, and ACK's ways to write a time.

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::offset;
use serde_json::{Value, json};

pub fn text<'a>(document: &'a Value, pointer: &str) -> &'a str {
    document.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

pub fn list<'a>(document: &'a Value, pointer: &str) -> &'a [Value] {
    document.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn number(document: &Value, pointer: &str) -> Option<usize> {
    document.pointer(pointer)?.as_u64()?.try_into().ok()
}

/// Sets a top-level field, or what a pointer such as `/status/state` names. Objects are made on the way.
pub fn put(document: &mut Value, pointer: &str, value: impl Into<Value>) {
    if let Some(place) = document.pointer_mut(pointer) {
        *place = value.into();
        return;
    }
    let place = pointer.trim_start_matches('/').split('/').fold(document, |place, key| {
        if !place.is_object() {
            *place = json!({});
        }
        &mut place[key]
    });
    *place = value.into();
}

pub fn take(document: &mut Value, parent: &str, key: &str) -> Option<Value> {
    document.pointer_mut(parent)?.as_object_mut()?.remove(key)
}

/// Objects are merged and all else is replaced. A null changes nothing, as in a Go service.
pub fn merge(document: &mut Value, patch: &Value) {
    match (document, patch) {
        (_, Value::Null) => {}
        (Value::Object(fields), Value::Object(patch)) => {
            for (key, value) in patch.iter().filter(|(_, value)| !value.is_null()) {
                merge(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (document, patch) => *document = patch.clone(),
    }
}

/// The fields of `document` that have one of these names.
pub fn only(document: &Value, keys: &[&str]) -> Value {
    Value::Object(
        keys.iter().filter_map(|key| Some(((*key).to_owned(), document.get(key)?.clone()))).collect(),
    )
}

pub fn new_id(rng: &mut Rng, prefix: &str, digits: usize) -> String {
    prefix.chars().chain((0..digits).map(|_| rng.digit(16))).collect()
}

pub fn stamp(time: Timestamp) -> String {
    format!("{:.0}", time.display_with_offset(offset(8)))
}

pub fn fine_stamp(time: Timestamp) -> String {
    time.display_with_offset(offset(8)).to_string()
}

/// China's time, with nothing to say so.
pub fn zoneless(time: Timestamp) -> String {
    offset(8).to_datetime(time).strftime("%F %T").to_string()
}

pub fn utc(time: Timestamp) -> String {
    format!("{time:.0}")
}
