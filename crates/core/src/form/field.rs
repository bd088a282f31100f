//! One field of a form. The server builds the table, and sends it to the console.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::same;
use crate::facts::{Choice, Facts};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// A JSON Pointer, in the provider's own names, into `input`, `options` (see `is_option`) or a row.
    pub path: String,
    /// Whether the field says how the change is made, not what it is.
    pub is_option: bool,
    pub label: String,
    pub help: String,
    pub control: Control,
    pub required: bool,
    /// What the form starts with: a default, the current value, or null for empty.
    pub initial: Value,
    /// What the provider uses while the field is empty, if that is known. It is shown, and never sent.
    pub fallback: Value,
    /// Why the field is shown but cannot be changed.
    pub fixed: Option<String>,
    /// Write-only: it is never stored or shown. In an edit, leaving it out keeps what the provider has.
    pub secret: bool,
    /// What changing it does to a running resource. An edit's plan says so.
    pub disruptive: Option<String>,
    /// The form shows it, and it is required, only while this holds.
    pub when: Option<Condition>,
    /// The path of the field whose value must be among a choice's `offered_for`.
    pub offered_by: Option<String>,
    /// The heading above it and the fields after it.
    pub heading: Option<String>,
    /// Rarely needed, so folded away until asked for.
    pub advanced: bool,
    /// Taken from scripts, but not drawn or sent by the form.
    pub api_only: bool,
}

/// Another field of the same form or row has one of these values. Null stands for an empty one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub path: String,
    pub values: Vec<Value>,
}

impl Condition {
    /// `value` is that of the field at `path`.
    pub fn is_met_by(&self, value: &Value) -> bool {
        self.values.iter().any(|wanted| same(wanted, value))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Text {
        max_len: usize,
    },
    /// Text with line breaks, such as PEM.
    Lines {
        max_len: usize,
    },
    /// Text with line breaks that the provider takes as base64. The form shows it decoded.
    Base64 {
        max_len: usize,
    },
    /// `hh:mm:ss` in UTC. The form shows the local time beside it.
    TimeOfDay,
    Integer {
        min: i64,
        max: i64,
    },
    /// A number that is not negative, and may have a fraction.
    Number,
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
    /// Names, each on or off.
    Flags,
    /// An object whose shape the provider does not publish. In an edit, its planner must merge it.
    Json,
    /// A list of objects, each with these fields. An edit replaces the whole list.
    Rows {
        noun: String,
        fields: Vec<Field>,
    },
}

impl Control {
    /// Whether an edit changes it entry by entry.
    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map | Self::Flags)
    }

    /// A count that the provider keeps in 32 bits. Any lower limit is its own to enforce.
    pub const fn at_least(min: i64) -> Self {
        Self::Integer { min, max: i32::MAX as i64 }
    }

    /// One of a fixed list.
    pub fn one_of(values: &[&str]) -> Self {
        Self::One { choices: values.iter().map(|value| Choice::new(value, value)).collect(), open: false }
    }

    /// Any text, with one of the provider's lists as suggestions.
    pub fn suggesting(facts: &Facts, catalog: &str) -> Self {
        Self::One { choices: facts.catalog(catalog).to_vec(), open: true }
    }
}

impl Field {
    pub fn new(path: &str, label: &str, control: Control) -> Self {
        Self {
            path: path.to_owned(),
            is_option: false,
            label: label.to_owned(),
            help: String::new(),
            control,
            required: false,
            initial: Value::Null,
            fallback: Value::Null,
            fixed: None,
            secret: false,
            disruptive: None,
            when: None,
            offered_by: None,
            heading: None,
            advanced: false,
            api_only: false,
        }
    }

    pub fn help(self, help: &str) -> Self {
        Self { help: help.to_owned(), ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn initial(self, value: impl Into<Value>) -> Self {
        Self { initial: value.into(), ..self }
    }

    pub fn fallback(self, value: impl Into<Value>) -> Self {
        Self { fallback: value.into(), ..self }
    }

    pub fn fixed(self, reason: &str) -> Self {
        Self { fixed: Some(reason.to_owned()), ..self }
    }

    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub fn disruptive(self, consequence: &str) -> Self {
        Self { disruptive: Some(consequence.to_owned()), ..self }
    }

    pub fn when<V: Into<Value>>(self, path: &str, values: impl IntoIterator<Item = V>) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        Self { when: Some(Condition { path: path.to_owned(), values }), ..self }
    }

    pub fn offered_by(self, path: &str) -> Self {
        Self { offered_by: Some(path.to_owned()), ..self }
    }

    pub fn heading(self, heading: &str) -> Self {
        Self { heading: Some(heading.to_owned()), ..self }
    }

    pub fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub fn api_only(self) -> Self {
        Self { api_only: true, ..self }
    }

    pub fn option(self) -> Self {
        Self { is_option: true, ..self }
    }

    /// The path that errors about this field carry. Those of a map or of rows go deeper.
    pub fn error_path(&self) -> String {
        format!("{}{}", if self.is_option { "/options" } else { "" }, self.path)
    }
}

/// The fields of an edit: each starts with the target's value.
pub fn with_current(fields: impl IntoIterator<Item = Field>, facts: &Facts) -> Vec<Field> {
    let start = |field: Field| match field.is_option {
        true => field,
        false => Field { initial: facts.current(&field.path).clone(), ..field },
    };
    fields.into_iter().map(start).collect()
}
