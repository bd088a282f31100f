//! The fields of a form or of one of its rows, each with the value that it starts from.

use quarterdeck_core::document::{at, is_empty, list, same, take};
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::secret::holds_mark;
use serde_json::Value;

use super::entry::{Entry, Row};

pub struct Group {
    pub places: Vec<Place>,
    /// The document or row that is edited. Only what the person changes in it is sent.
    pub existing: Option<Value>,
}

pub struct Place {
    pub field: Field,
    /// Names its entry in the draft.
    pub key: String,
    pub start: Value,
}

impl Place {
    /// A secret is never filled in.
    pub fn first_entry(&self) -> Entry {
        Entry::of(&self.field.control, if self.field.secret { &Value::Null } else { &self.start })
    }
}

impl Group {
    pub fn new(fields: &[Field], existing: Option<Value>) -> Self {
        let place = |field: &Field| Place {
            key: field.error_path(),
            start: field.initial.clone(),
            field: field.clone(),
        };
        Self { places: fields.iter().filter(|field| !field.api_only).map(place).collect(), existing }
    }

    /// Whether the place holds something that the provider already has.
    pub fn edits(&self, place: &Place) -> bool {
        self.existing.is_some() && !place.field.is_option
    }

    /// The fields of one row of `place`.
    pub fn row(&self, place: &Place, row: &Row) -> Self {
        let fields = if let Control::Rows { fields, .. } = &place.field.control { &fields[..] } else { &[] };
        let mut group = Self::new(fields, row.origin.clone().filter(|_| self.edits(place)));
        for inner in &mut group.places {
            inner.key = format!("{}/{}{}", place.key, row.key, inner.field.path);
            // A default fills in a new row, but what another lacks stays absent.
            let Some(origin) = row.origin.as_ref().filter(|origin| !is_empty(origin)) else { continue };
            let held = at(origin, &inner.field.path);
            if !held.is_null() || group.existing.is_some() || was_shown(&inner.field, origin) {
                inner.start = held.clone();
            }
        }
        group
    }

    /// Starts each field from the document of the resource called `name`, or with no name from an earlier
    /// input. Returns the secrets that were left out.
    pub fn start_like(&mut self, name: Option<&str>, document: &Value) -> Vec<String> {
        let mut secrets = Vec::new();
        for Place { field, start, .. } in &mut self.places {
            let mut value = at(document, &field.path).clone();
            let names_it = matches!(field.control, Control::Text { .. })
                && (field.required || field.path.ends_with("name"))
                && name.is_some_and(|name| value == name);
            if field.is_option || field.fixed.is_some() || names_it {
                continue;
            }
            drop_secrets(&mut value, &field.label, &mut secrets);
            if let Some(map) = value.as_object_mut() {
                map.retain(|_, value| !value.is_null());
            }
            let is_lacking = value.is_null() || (field.required && is_empty(&value));
            // What an earlier attempt left empty was meant to be, whatever the default.
            if !is_lacking || (name.is_none() && was_shown(field, document)) {
                *start = value;
            }
        }
        secrets
    }

    /// Takes out of a failed edit's `input` the lists that have changed since its `changes` were planned, and
    /// returns their labels. A list is sent whole, so the old one would undo what others have done.
    pub fn drop_outdated(&self, input: &mut Value, changes: &Value) -> Vec<String> {
        let is_list =
            |place: &&Place| matches!(place.field.control, Control::Many { .. } | Control::Rows { .. });
        let is_outdated = |Place { field, start, .. }: &&Place| {
            let mut planned = list(changes).iter();
            !field.is_option
                && !planned.any(|change| change["path"] == field.path && same(&change["from"], start))
        };
        let outdated = self.places.iter().filter(is_list).filter(is_outdated);
        outdated
            .filter_map(|place| take(input, &place.field.path).map(|_| place.field.label.clone()))
            .collect()
    }
}

/// Whether the form showed `field` when it gave `input`.
fn was_shown(field: &Field, input: &Value) -> bool {
    field.when.as_ref().is_none_or(|when| when.is_met_by(at(input, &when.path)))
}

/// Takes out whatever holds the mark, and lists it by its `name` or its key.
pub fn drop_secrets(value: &mut Value, name: &str, secrets: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.retain(|key, inner| {
            let is_secret = inner.is_string() && holds_mark(inner);
            drop_secrets(inner, key, secrets);
            !is_secret
        }),
        Value::Array(rows) if rows.iter().all(Value::is_object) => {
            rows.iter_mut().for_each(|row| drop_secrets(row, name, secrets));
        }
        _ if holds_mark(value) => {
            secrets.push(name.to_owned());
            *value = Value::Null;
        }
        _ => {}
    }
}
