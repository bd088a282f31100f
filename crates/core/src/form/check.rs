//! Checks a submission against its action's field table and rules.

use serde_json::Value;

use super::values::{MAX_ENTRIES, check_entry, check_value};
use super::{Control, Field, FieldError, Submission, given};
use crate::action::{Action, Style};
use crate::document::{at, is_below, is_empty, is_within, same};
use crate::facts::Facts;
use crate::text::pointer;

/// Everything that is wrong with `submission`.
pub fn check(action: &Action, submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let errors = check_fields(action, &(action.fields)(facts), submission, facts);
    if errors.is_empty() { (action.vet)(submission, facts) } else { errors }
}

/// As much of that as the console can tell, given the action's fields.
pub fn check_fields(
    action: &Action,
    fields: &[Field],
    submission: &Submission,
    facts: &Facts,
) -> Vec<FieldError> {
    let (options, inputs): (Vec<&Field>, Vec<&Field>) = fields.iter().partition(|field| field.is_option);
    let patched = (action.style == Style::Edit).then(|| facts.current(""));
    let mut errors = Vec::new();
    Object { path: "", fields: &inputs, value: &submission.input, patched, kept: patched.as_slice() }
        .check(&mut errors);
    // A provider's own request body has what we take as options.
    let is_option = |path: &str| options.iter().any(|it| is_within(&it.path, path));
    for error in
        errors.iter_mut().filter(|it| is_option(&it.path) && inputs.iter().all(|field| field.path != it.path))
    {
        error.message = "Give this in `options`, beside `input`.".to_owned();
    }
    Object { path: "/options", fields: &options, value: &submission.options, patched: None, kept: &[] }
        .check(&mut errors);
    if errors.is_empty() { (action.rules)(submission, facts) } else { errors }
}

/// The input, the options, or one row.
struct Object<'a> {
    path: &'a str,
    fields: &'a [&'a Field],
    value: &'a Value,
    /// The document of which `value` is a merge patch, if it is one.
    patched: Option<&'a Value>,
    /// What the provider has now. A key that we do not know may be repeated from here.
    kept: &'a [&'a Value],
}

impl Object<'_> {
    fn check(&self, errors: &mut Vec<FieldError>) {
        for field in self.fields {
            let path = format!("{}{}", self.path, field.path);
            if let Err(message) = self.check_field(field, &path, errors) {
                errors.push(FieldError::new(path, message));
            }
        }
        self.find_strangers(self.value, "", errors);
    }

    fn check_field(&self, field: &Field, path: &str, errors: &mut Vec<FieldError>) -> Result<(), String> {
        let value = given(self.value, &field.path).unwrap_or(&Value::Null);
        let applies = field.when.as_ref().is_none_or(|when| when.is_met_by(self.after(&when.path)));
        let missing = || match field.control {
            Control::Many { .. } | Control::Rows { .. } => {
                Err(format!("{}: at least one is required.", field.label))
            }
            _ => Err(format!("{} is required.", field.label)),
        };
        if !self.is_edited(&field.path) {
            // Switching something on makes its settings matter.
            let woken = applies && field.when.as_ref().is_some_and(|when| self.is_edited(&when.path));
            return if woken && field.required && is_empty(self.after(&field.path)) {
                missing()
            } else {
                Ok(())
            };
        }
        match (&field.fixed, &field.control, value) {
            (Some(_), ..) if self.patched.is_none() && value.is_null() => Ok(()),
            (Some(reason), ..) => Err(reason.clone()),
            _ if field.required && applies && is_empty(value) => missing(),
            (.., Value::Null) => Ok(()),
            // In a row, which an edit sends whole, providers spell "none" as empty text.
            (.., Value::String(text)) if text.is_empty() && !["", "/options"].contains(&self.path) => Ok(()),
            (_, Control::Map | Control::Flags, Value::Object(map)) if map.len() <= MAX_ENTRIES => {
                for (key, entry) in map {
                    let removed_or_kept = self
                        .patched
                        .is_some_and(|old| entry.is_null() || at(old, &field.path)[key] == *entry);
                    let problem = check_entry(&field.control, key, entry).err().filter(|_| !removed_or_kept);
                    errors.extend(problem.map(|message| FieldError::new(pointer(path, key), message)));
                }
                Ok(())
            }
            (_, Control::Rows { fields, .. }, Value::Array(rows)) if rows.len() <= MAX_ENTRIES => {
                let kept: Vec<&Value> = self
                    .patched
                    .and_then(|old| at(old, &field.path).as_array())
                    .into_iter()
                    .flatten()
                    .collect();
                let fields: Vec<&Field> = fields.iter().collect();
                for (index, value) in rows.iter().enumerate().filter(|(_, row)| !kept.contains(row)) {
                    let path = format!("{path}/{index}");
                    match value {
                        Value::Object(_) => {
                            Object { path: &path, fields: &fields, value, patched: None, kept: &kept }
                                .check(errors)
                        }
                        _ => errors.push(FieldError::new(path, "Must be an object.")),
                    }
                }
                Ok(())
            }
            _ => check_value(field, value, field.offered_by.as_ref().map(|chooser| self.after(chooser))),
        }
    }

    /// Outside a patch every field counts as edited, since leaving one out says something too.
    fn is_edited(&self, path: &str) -> bool {
        self.patched.is_none_or(|old| given(self.value, path).is_some_and(|new| !same(new, at(old, path))))
    }

    /// The value that a field will have: as given, as it is now, or its default.
    fn after(&self, path: &str) -> &Value {
        let default = || self.fields.iter().find(|field| field.path == path).map(|field| &field.initial);
        let given = given(self.value, path).filter(|value| self.patched.is_some() || !value.is_null());
        given.or(self.patched.map(|old| at(old, path))).or_else(default).unwrap_or(&Value::Null)
    }

    /// Reports what is neither a field nor an object on the way to one.
    fn find_strangers(&self, value: &Value, path: &str, errors: &mut Vec<FieldError>) {
        let Some(map) = value.as_object() else {
            if !value.is_null() {
                let inside = self.fields.iter().filter(|field| is_below(&field.path, path));
                let mut keys: Vec<&str> =
                    inside.filter_map(|field| field.path.get(path.len()..)?.split('/').nth(1)).collect();
                keys.dedup();
                let such = if keys.is_empty() {
                    String::new()
                } else {
                    format!(", with keys such as {}", keys.into_iter().take(5).collect::<Vec<_>>().join(", "))
                };
                errors.push(FieldError::new(
                    format!("{}{path}", self.path),
                    format!("Must be an object{such}."),
                ));
            }
            return;
        };
        for (key, inner) in map {
            let here = pointer(path, key);
            if self.fields.iter().any(|field| field.path == here)
                || self.kept.iter().any(|old| at(old, &here) == inner)
            {
                continue;
            }
            if self.fields.iter().any(|field| is_below(&field.path, &here)) {
                self.find_strangers(inner, &here, errors);
            } else if self.path.is_empty() && here == "/options" {
                errors.push(FieldError::new(here, "Options go beside `input`, not inside it."));
            } else {
                errors.push(FieldError::new(
                    format!("{}{here}", self.path),
                    format!("`{key}` cannot be set by this action."),
                ));
            }
        }
    }
}
