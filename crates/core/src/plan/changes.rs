//! From a form's input to a request body and a list of changes. Both come from the field table, so
//! nothing is sent that the review does not show.

use serde_json::{Map, Value};

use super::{Draft, Step, Wanted};
use crate::document::{is_empty, is_within, patched, put, same};
use crate::facts::{Facts, find_choice};
use crate::form::{Control, Field, Submission};
use crate::secret::holds_mark;
use crate::task::Change;
use crate::text::{pointer, singular};

/// The body of a create, and the same as changes in the form's order. What is empty is left out.
pub fn creation(fields: &[Field], submission: &Submission) -> (Value, Vec<Change>) {
    let (mut body, mut changes) = (Value::Object(Map::new()), Vec::new());
    for field in fields.iter().filter(|field| !field.is_option) {
        let Some(value) = submission.get(field).filter(|value| !is_empty(value)) else { continue };
        let value = by_value(field, value);
        changes.extend(field_changes(field, &Value::Null, &value));
        put(&mut body, &field.path, value);
    }
    (body, changes)
}

/// What a merge patch changes in the target.
pub struct Edit {
    pub changes: Vec<Change>,
    /// Those of the disruptive fields that change.
    pub consequences: Vec<String>,
}

impl Edit {
    pub fn new(fields: &[Field], submission: &Submission, facts: &Facts) -> Self {
        let mut edit = Self { changes: vec![], consequences: vec![] };
        for field in fields.iter().filter(|field| !field.is_option) {
            let Some(value) = submission.get(field) else { continue };
            let changes = field_changes(field, facts.current(&field.path), &by_value(field, value));
            let warning = field.disruptive.clone().filter(|warning| !edit.consequences.contains(warning));
            edit.consequences.extend(warning.filter(|_| !changes.is_empty()));
            edit.changes.extend(changes);
        }
        edit
    }

    /// The change at `path`, or the first below it.
    pub fn change(&self, path: &str) -> Option<&Change> {
        self.changes.iter().find(|change| is_within(&change.path, path))
    }

    /// A merge patch of the changes and nothing else, for the adapter to merge into a fresh read.
    pub fn patch(&self) -> Value {
        let mut patch = Value::Object(Map::new());
        for change in &self.changes {
            put(&mut patch, &change.path, change.to.clone());
        }
        patch
    }

    /// The target's document as it will be.
    pub fn applied(&self, facts: &Facts) -> Value {
        patched(facts.current(""), &self.patch())
    }

    /// That a read shows each new value. One secret in place of another shows nothing.
    pub fn wanted(&self) -> Vec<Wanted> {
        let visible = self.changes.iter().filter(|change| change.from != change.to);
        visible.map(|change| Wanted::value(&change.path, change.to.clone())).collect()
    }

    /// The plan, which sends nothing if nothing changes.
    pub fn draft(self, title: String, steps: Vec<Step>) -> Draft {
        if self.changes.is_empty() {
            return Draft::nothing(title);
        }
        Draft { title, changes: self.changes, consequences: self.consequences, steps, ..Draft::default() }
    }
}

/// One change for the field, or one for each entry of a map. A mark is a newly typed secret.
fn field_changes(field: &Field, from: &Value, to: &Value) -> Vec<Change> {
    if !field.control.is_map() {
        let differs = !same(from, to) || (to.is_string() && holds_mark(to));
        return Vec::from_iter(
            differs.then(|| Change::new(&field.path, &field.label, from.clone(), to.clone())),
        );
    }
    // Null clears the map, which is to remove each entry.
    let entries = to.as_object().or(from.as_object()).into_iter().flatten();
    let edited = entries
        .map(|(key, _)| (key, &from[key], &to[key]))
        .filter(|(_, old, new)| old != new || holds_mark(new));
    let noun = singular(&field.label);
    edited
        .map(|(key, old, new)| {
            Change::new(&pointer(&field.path, key), &format!("{noun} {key}"), old.clone(), new.clone())
        })
        .collect()
}

/// A choice from a closed list may be named by its label, but the provider takes its value.
fn by_value(field: &Field, value: &Value) -> Value {
    let resolve = |choices, value: &Value| {
        value
            .as_str()
            .and_then(|text| find_choice(choices, text))
            .map_or(value.clone(), |one| one.value.clone().into())
    };
    match (&field.control, value) {
        (Control::One { choices, open: false }, _) => resolve(choices, value),
        (Control::Many { choices, open: false }, Value::Array(items)) => {
            items.iter().map(|item| resolve(choices, item)).collect()
        }
        (Control::Rows { fields, .. }, Value::Array(rows)) => {
            let mut rows = rows.clone();
            for row in &mut rows {
                for field in fields {
                    row.pointer_mut(&field.path).into_iter().for_each(|cell| *cell = by_value(field, cell));
                }
            }
            rows.into()
        }
        _ => value.clone(),
    }
}
