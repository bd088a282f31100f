//! Finds the secrets in a form's input.

use serde_json::Value;

use super::{Control, Field};
use crate::document::is_empty;
use crate::secret::{REDACTED, redact, text_without_userinfo};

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
            (_, value) => match value.as_str() {
                Some(text) if is_json_with_secret(text) => replace(value, REDACTED.to_owned()),
                Some(text) => {
                    let shown = text_without_userinfo(&field.path, text);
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
    text.parse().is_ok_and(|mut inner: Value| inner.is_object() && !redact(&mut inner).is_empty())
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
}
