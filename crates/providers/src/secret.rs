//! Secrets from the config file and from forms. Neither kind prints or serialises.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use quarterdeck_core::secret::holds_mark;
use quarterdeck_core::text::plain;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::redact::Redactor;
use crate::{Environment, Error};

/// A string, `{ env = "NAME" }` or `{ file = "PATH" }`.
#[derive(Clone)]
pub struct Secret(Origin);

#[derive(Clone)]
enum Origin {
    Inline(SecretString),
    Variable { name: String, value: Option<SecretString> },
    File(PathBuf),
}

/// A secret as the config file spells it.
#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "must be a string, { env = \"NAME\" } or { file = \"PATH\" }"
)]
pub enum Spelling {
    Inline(String),
    Variable { env: String },
    File { file: String },
}

impl Spelling {
    /// For the config file's secrets that are no provider's. `key` is for errors.
    pub fn read(self, key: &str, dir: &Path, environment: &Environment) -> Result<SecretString, Error> {
        Secret::new(self, dir, environment).reveal(key)
    }
}

impl Secret {
    pub(crate) fn new(spelling: Spelling, dir: &Path, environment: &Environment) -> Self {
        match spelling {
            Spelling::Inline(text) => Self(Origin::Inline(text.into())),
            Spelling::Variable { env } => Self::in_variable(&env, environment),
            Spelling::File { file } => Self(Origin::File(environment.resolve(dir, &file))),
        }
    }

    pub(crate) fn in_variable(name: &str, environment: &Environment) -> Self {
        Self(Origin::Variable { name: name.to_owned(), value: environment.var(name).map(Into::into) })
    }

    /// Reads a file anew each time, so that a rotated secret needs no restart. `key` is for errors.
    pub(crate) fn reveal(&self, key: &str) -> Result<SecretString, Error> {
        let secret = match &self.0 {
            Origin::Inline(value) | Origin::Variable { value: Some(value), .. } => value.clone(),
            Origin::Variable { name, value: None } => {
                return Err(Error::config(
                    format!("`{key}` names the variable {name}, which is not set."),
                    format!("Set {name} where Quarterdeck runs, and restart it."),
                ));
            }
            Origin::File(path) => {
                let text = std::fs::read_to_string(path).map_err(|cause| {
                    Error::config(
                        format!("`{key}` names {}, which cannot be read: {cause}.", path.display()),
                        "Put the secret alone in that file, as UTF-8, where Quarterdeck's user can read it.",
                    )
                })?;
                text.trim_start_matches('\u{feff}').trim().into()
            }
        };
        if secret.expose_secret().is_empty() {
            return Err(Error::config(format!("`{key}` is empty."), "Give it the secret's value."));
        }
        Ok(secret)
    }
}

/// What a person typed into a form's secret fields, by JSON Pointer.
#[derive(Clone, Default)]
pub struct TypedSecrets(BTreeMap<String, Value>);

impl TypedSecrets {
    pub fn new(secrets: BTreeMap<String, Value>) -> Self {
        Self(secrets)
    }

    /// Fills only places that hold the mark, so that a "secret" cannot alter what was confirmed.
    pub(crate) fn fill(&self, body: &mut Value, redactor: &Redactor) -> Result<(), Error> {
        let values = self.0.iter().filter(|(_, value)| value.is_string() || value.is_number());
        for (path, value) in values {
            if let Some(place) = body.pointer_mut(path).filter(|place| place.is_string() && holds_mark(place))
            {
                redactor.remember_typed(&plain(value));
                *place = value.clone();
            }
        }
        if lacks_secret(body) { Err(Error::needs_secret()) } else { Ok(()) }
    }
}

/// A list of keys and values goes whole, so an entry that was not edited may hold the mark. Its value is the
/// adapter's to put back; the transport sends no mark.
fn lacks_secret(value: &Value) -> bool {
    let in_entry = |entry: &Value| match entry.as_object().filter(|fields| fields.contains_key("key")) {
        Some(fields) => fields.iter().any(|(name, inner)| name != "value" && holds_mark(inner)),
        None => lacks_secret(entry),
    };
    match value {
        Value::Array(entries) => entries.iter().any(in_entry),
        Value::Object(fields) => fields.values().any(lacks_secret),
        other => holds_mark(other),
    }
}
