//! Forms as data: a table of fields, and the checks that the browser and the server both run.

mod check;
mod field;
mod secrets;
#[cfg(test)]
mod tests;
mod values;

pub use check::{check, check_fields};
pub use field::{Condition, Control, Field, with_current};
pub use secrets::take_secrets;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::put;

/// The longest value in a map.
pub const MAX_TEXT: usize = 4096;
/// The longest text that any field takes.
pub const MAX_LINES: usize = 65535;

/// What a person or a script filled in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub input: Value,
    pub options: Value,
}

impl Submission {
    /// The field's value: `None` if it was left out, null if it or an object around it was cleared.
    pub fn get(&self, field: &Field) -> Option<&Value> {
        given(if field.is_option { &self.options } else { &self.input }, &field.path)
    }

    /// Sets the field's value, making the objects on the way to it.
    pub fn set(&mut self, field: &Field, value: Value) {
        put(if field.is_option { &mut self.options } else { &mut self.input }, &field.path, value);
    }
}

fn given<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    object.pointer(path).or_else(|| {
        let (parent, _) = path.rsplit_once('/').filter(|(parent, _)| !parent.is_empty())?;
        given(object, parent).filter(|around| around.is_null())
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct FieldError {
    /// A JSON Pointer into `input`; for an option, it starts with `/options`.
    pub path: String,
    pub message: String,
}

impl FieldError {
    /// A message may quote the input, and a key may have been pasted into the wrong field.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: crate::secret::without_deploy_keys(&message.into()) }
    }
}
