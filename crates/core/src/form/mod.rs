//! Forms as data: a table of fields, and the checks that the browser and the server both run.

mod check;

pub use check::check;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::facts::Choice;

/// The longest text that any field takes.
pub const MAX_TEXT: usize = 4096;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// A JSON Pointer, in the provider's own names, into `input` or (see `is_option`) `options`.
    pub path: &'static str,
    /// Whether the field says how the change is made, not what it is.
    pub is_option: bool,
    pub label: &'static str,
    pub help: &'static str,
    pub control: Control,
    pub required: bool,
    /// What the form starts with: a default, the current value, or null for empty.
    pub initial: Value,
    /// Why the field is shown but cannot be changed.
    pub fixed: Option<&'static str>,
    /// Rarely needed, so folded away until asked for.
    pub advanced: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Text {
        max_len: usize,
    },
    Integer {
        min: i64,
        max: i64,
    },
    Boolean,
    /// One string. An open list only suggests, and may be empty.
    One {
        choices: Vec<Choice>,
        open: bool,
    },
    /// A list of strings.
    Many {
        choices: Vec<Choice>,
        open: bool,
    },
    /// Names and text values. A value whose name looks secret is treated as a secret.
    Map,
}

impl Field {
    pub fn new(path: &'static str, label: &'static str, control: Control) -> Self {
        Self {
            path,
            is_option: false,
            label,
            help: "",
            control,
            required: false,
            initial: Value::Null,
            fixed: None,
            advanced: false,
        }
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn initial(self, value: impl Into<Value>) -> Self {
        Self { initial: value.into(), ..self }
    }

    pub fn fixed(self, reason: &'static str) -> Self {
        Self { fixed: Some(reason), ..self }
    }

    pub fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub fn option(self) -> Self {
        Self { is_option: true, ..self }
    }

    /// The path that errors about this field carry. A map's errors go one level deeper.
    pub fn error_path(&self) -> String {
        format!("{}{}", if self.is_option { "/options" } else { "" }, self.path)
    }
}

/// What a person or a script filled in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub input: Value,
    pub options: Value,
}

impl Submission {
    /// The field's value: `None` if it was left out, null if it was cleared.
    pub fn get(&self, field: &Field) -> Option<&Value> {
        if field.is_option { &self.options } else { &self.input }.pointer(field.path)
    }

    /// Sets the field's value, making the objects on the way to it.
    pub fn set(&mut self, field: &Field, value: Value) {
        let mut place = if field.is_option { &mut self.options } else { &mut self.input };
        for key in field.path.split('/').skip(1) {
            if !place.is_object() {
                *place = Value::Object(serde_json::Map::new());
            }
            place = &mut place[key];
        }
        *place = value;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct FieldError {
    /// A JSON Pointer into `input`; for an option, it starts with `/options`.
    pub path: String,
    pub message: String,
}

impl FieldError {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}
