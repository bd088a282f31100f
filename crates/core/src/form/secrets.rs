//! Finds the secrets in a form's input.

use serde_json::Value;

use super::{Control, Field};
use crate::document::is_empty;
use crate::secret::{REDACTED, is_secret_key, redact, text_without_secrets};
use crate::text::pointer;

/// Puts the mark in place of each secret in `input`, and returns what was there, by JSON Pointer. A field
/// says whether it is secret; inside a map, where people choose the names, the name does.
pub fn take_secrets(fields: &[Field], input: &mut Value) -> Vec<(String, Value)> {
    let mut taken = Vec::new();
    for field in fields.iter().filter(|field| !field.is_option) {
        let Some(value) = input.pointer_mut(&field.path).filter(|value| !is_empty(value)) else { continue };
        let inside = match (&field.control, value) {
            (_, value) if field.secret => replace(value, REDACTED.to_owned()),
            (Control::Rows { fields, .. }, Value::Array(rows)) => {
                let rows = rows.iter_mut().enumerate();
                rows.flat_map(|(index, row)| below(format!("/{index}"), take_secrets(fields, row))).collect()
            }
            (Control::Map, value) => {
                let entries = value.as_object_mut().into_iter().flatten();
                let texts = entries.filter(|(_, entry)| entry.as_str().is_some_and(is_json_with_secret));
                let whole =
                    |(key, entry): (&String, _)| below(pointer("", key), replace(entry, REDACTED.to_owned()));
                [texts.flat_map(whole).collect(), redact(value)].concat()
            }
            (_, value) => match value.as_str() {
                Some(text) if is_json_with_secret(text) => replace(value, REDACTED.to_owned()),
                Some(text) => {
                    let shown = text_without_secrets(&field.path, text);
                    replace(value, shown)
                }
                None => redact(value),
            },
        };
        taken.extend(below(field.path.clone(), inside));
    }
    taken
}

/// Such as an add-on's settings.
fn is_json_with_secret(text: &str) -> bool {
    text.parse().is_ok_and(|mut inner: Value| {
        inner.is_object() && (sets_secret_variable(&inner) || !redact(&mut inner).is_empty())
    })
}

/// As a container's `env` does, by `name` and `value`.
fn sets_secret_variable(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            (value["name"].as_str().is_some_and(is_secret_key) && !is_empty(&value["value"]))
                || fields.values().any(sets_secret_variable)
        }
        Value::Array(items) => items.iter().any(sets_secret_variable),
        _ => false,
    }
}

fn replace(value: &mut Value, shown: String) -> Vec<(String, Value)> {
    if *value == shown { vec![] } else { vec![(String::new(), std::mem::replace(value, shown.into()))] }
}

fn below(parent: String, taken: Vec<(String, Value)>) -> impl Iterator<Item = (String, Value)> {
    taken.into_iter().map(move |(path, value)| (format!("{parent}{path}"), value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_that_holds_json_is_secret_if_a_key_in_it_is() {
        let fields = ["/open", "/closed"].map(|path| Field::new(path, "", Control::Lines { max_len: 99 }));
        let (open, closed) = (r#"{"replicas": 2}"#, r#"{"auth": {"adminPassword": "marker"}}"#);
        let mut input = json!({"open": open, "closed": closed});
        assert_eq!(take_secrets(&fields, &mut input), [("/closed".to_owned(), json!(closed))]);
        assert_eq!(input, json!({"open": open, "closed": REDACTED}));
    }

    #[test]
    fn so_is_an_entry_of_a_map_that_sets_a_secret_variable_or_holds_a_deploy_key() {
        let (open, closed) = (
            r#"{"env": [{"name": "MODE", "value": "a"}]}"#,
            r#"{"env": [{"name": "PL_TOKEN", "value": "a"}]}"#,
        );
        let mut input = json!({"map": {"open": open, "a/b": closed, "note": "use px-dep-0a-1b, please"}});
        let taken = take_secrets(&[Field::new("/map", "", Control::Map)], &mut input);
        assert_eq!(Vec::from_iter(taken.iter().map(|(path, _)| path)), ["/map/a~1b", "/map/note"]);
        assert_eq!(input["map"], json!({"open": open, "a/b": REDACTED, "note": "use [redacted], please"}));
    }
}
