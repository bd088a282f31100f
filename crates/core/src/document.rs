//! Reading and writing JSON documents by JSON Pointer.

pub use json_patch::merge;
use serde_json::{Map, Value};

/// The value at `path`; null where there is none.
pub fn at<'a>(document: &'a Value, path: &str) -> &'a Value {
    document.pointer(path).unwrap_or(&Value::Null)
}

/// A string that is not empty.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The entries of a list; none if it is something else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Sets the value at `path`, making the objects on the way to it.
pub fn put(document: &mut Value, path: &str, value: Value) {
    let mut place = document;
    for key in path.split('/').skip(1) {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[unescape(key)];
    }
    *place = value;
}

/// Takes the value at `path` out of the object that holds it.
pub fn take(document: &mut Value, path: &str) -> Option<Value> {
    let (parent, key) = path.rsplit_once('/')?;
    document.pointer_mut(parent)?.as_object_mut()?.remove(&unescape(key))
}

/// `document` after a merge patch. One that is no object, as when it is left out, changes nothing.
pub fn patched(document: &Value, patch: &Value) -> Value {
    let mut after = document.clone();
    if patch.is_object() {
        merge(&mut after, patch);
    }
    after
}

/// The last name in a path.
pub fn last_key(path: &str) -> String {
    unescape(path.rsplit('/').next().unwrap_or_default())
}

/// Whether `path` is below `ancestor`.
pub fn is_below(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether `path` is `outer`, or below it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path == outer || is_below(path, outer)
}

/// Providers spell "nothing" as null, `""`, `[]` and `{}`, and not always as they were told it.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        _ => false,
    }
}

/// Equal, or both nothing.
pub fn same(one: &Value, other: &Value) -> bool {
    one == other || (is_empty(one) && is_empty(other))
}

fn unescape(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}
