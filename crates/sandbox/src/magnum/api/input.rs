//! Request bodies, checked as Magnum's web framework checks them.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Refusal;
use crate::magnum::catalog::FLAVORS;
use crate::magnum::model::Labels;
use crate::wire::Call;

/// A JSON object in which null means absent.
pub struct Input(pub Map<String, Value>);

pub fn body(call: &Call) -> Result<Value, Refusal> {
    let media_type = call.header("content-type").and_then(|header| header.split(';').next()).unwrap_or("");
    if media_type.trim() != "application/json" {
        return Err(Refusal::new(415, format!("Unknown mimetype: {media_type}")));
    }
    call.json().ok_or_else(|| Refusal::bad("Request is not in valid JSON format"))
}

/// A value as Python prints it.
pub fn python(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => other.to_string(),
    }
}

pub fn required<T>(field: &str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal::invalid(field, "None", "Mandatory field missing."))
}

impl Input {
    /// `writable` and `read_only` are field names separated by spaces. Any other field is refused too.
    pub fn read(call: &Call, argument: &str, writable: &str, read_only: &str) -> Result<Self, Refusal> {
        let fields = match body(call)? {
            Value::Object(fields) => fields,
            other => return Err(Refusal::invalid(argument, other, "Value not a valid dict")),
        };
        for (field, value) in &fields {
            if read_only.split_whitespace().any(|name| name == field) {
                return Err(Refusal::invalid(field, python(value), "Cannot set read only field."));
            }
            if !writable.split_whitespace().any(|name| name == field) {
                return Err(Refusal::bad(format!("Unknown attribute for argument {argument}: {field}")));
            }
        }
        Ok(Self(fields))
    }

    pub fn get<T: DeserializeOwned>(&self, field: &str) -> Result<Option<T>, Refusal> {
        let Some(value) = self.0.get(field) else { return Ok(None) };
        serde_json::from_value(value.clone())
            .map_err(|_| Refusal::invalid(field, python(value), "Wrong type."))
    }

    pub fn text(&self, field: &str) -> Result<Option<String>, Refusal> {
        match self.get::<String>(field)? {
            Some(text) if text.is_empty() => {
                Err(Refusal::invalid(field, text, "Value should have a minimum character requirement of 1"))
            }
            Some(text) if text.chars().count() > 255 => {
                Err(Refusal::invalid(field, text, "Value should have a maximum character requirement of 255"))
            }
            text => Ok(text),
        }
    }

    /// Digits in a string count as a number.
    pub fn count(&self, field: &str, minimum: u32) -> Result<Option<u32>, Refusal> {
        let Some(text) = self.get::<Value>(field)?.as_ref().map(python) else { return Ok(None) };
        let not_a_number = format!("invalid literal for int() with base 10: '{text}'");
        let count: i32 = text.parse().map_err(|_| Refusal::invalid(field, &text, not_a_number))?;
        let too_small =
            || Refusal::invalid(field, count, format!("Value should be greater or equal to {minimum}"));
        u32::try_from(count).ok().filter(|count| *count >= minimum).map(Some).ok_or_else(too_small)
    }

    pub fn flavor(&self, field: &str) -> Result<Option<String>, Refusal> {
        match self.text(field)? {
            Some(name) if FLAVORS.iter().all(|flavor| flavor.name != name) => {
                Err(Refusal::bad(format!("Unable to find flavor {name}.")))
            }
            name => Ok(name),
        }
    }

    /// The labels given replace the inherited ones, unless `merge_labels` is set. Values become strings.
    pub fn labels(&self, inherited: &Labels) -> Result<Option<Labels>, Refusal> {
        let merge = self.get("merge_labels")? == Some(true);
        let Some(given) = self.get::<Map<String, Value>>("labels")? else { return Ok(None) };
        let mut labels = if merge { inherited.clone() } else { Labels::new() };
        for (key, value) in given {
            if value.is_object() || value.is_array() {
                return Err(Refusal::invalid("labels", value, "Wrong type."));
            }
            labels.insert(key, python(&value));
        }
        Ok(Some(labels))
    }
}
