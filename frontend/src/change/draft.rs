//! What a person has typed, and the submission that it amounts to. Nothing here touches the browser.

use std::collections::BTreeMap;

use quarterdeck_core::document::{at, is_below, is_empty, is_within, merge, put, same, take};
use quarterdeck_core::form::{Control, FieldError, Submission};
use quarterdeck_core::secret::holds_mark;
use serde_json::{Map, Value};

use super::entry::{Entry, Row};
use super::group::{Group, Place, drop_secrets};

/// The entries that differ from what their places started with, by key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft(BTreeMap<String, Entry>);

impl Draft {
    pub fn is_edited(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn touches(&self, place: &Place) -> bool {
        self.0.keys().any(|key| is_within(key, &place.key))
    }

    pub fn entry(&self, place: &Place) -> Entry {
        self.0.get(&place.key).cloned().unwrap_or_else(|| place.first_entry())
    }

    pub fn edit(&mut self, place: &Place, change: &dyn Fn(&mut Entry)) {
        let mut entry = self.entry(place);
        change(&mut entry);
        if entry == place.first_entry() {
            self.0.remove(&place.key);
        } else {
            self.0.insert(place.key.clone(), entry);
        }
    }

    pub fn add_row(&mut self, place: &Place) {
        self.edit(place, &|entry| {
            let key = entry.rows.iter().map(|row| row.key + 1).max().unwrap_or_default();
            entry.rows.push(Row { key, origin: None });
        });
    }

    pub fn remove_row(&mut self, place: &Place, key: usize) {
        self.edit(place, &|entry| entry.rows.retain(|row| row.key != key));
        let row = format!("{}/{key}", place.key);
        self.0.retain(|key, _| !is_below(key, &row));
    }

    /// Drops the entries at these paths. If it has none of them, its fields are not the document's, and all go.
    pub fn give_up(&mut self, paths: &[String]) {
        let some_are_ours = paths.iter().any(|path| self.0.contains_key(path));
        self.0.retain(|path, _| some_are_ours && !paths.contains(path));
    }

    /// Makes the edits those of a merge patch, on top of what the group holds now. The options stay.
    /// Returns the secrets that were left out.
    pub fn redo(&mut self, group: &Group, patch: Value) -> Vec<String> {
        self.0.retain(|key, _| is_below(key, "/options"));
        let (asked, mut secrets) = (Submission { input: patch, options: Value::Null }, Vec::new());
        for place in group.places.iter().filter(|place| place.field.fixed.is_none()) {
            let Some(mut given) = asked.get(&place.field).cloned() else { continue };
            // Rows are sent whole, so one that lost its mark would lose its secret.
            if holds_mark(&given) && !given.is_array() {
                drop_secrets(&mut given, &place.field.label, &mut secrets);
                if given.is_null() {
                    continue;
                }
            }
            let mut value = place.start.clone();
            merge(&mut value, &given);
            self.edit(place, &|entry| *entry = Entry::of(&place.field.control, &value));
        }
        secrets
    }

    /// Gives the options the values that an earlier attempt had, so that one for a few nodes stays so.
    pub fn restore_options(&mut self, group: &Group, options: &Value) {
        for place in group.places.iter().filter(|place| place.field.is_option && place.field.fixed.is_none())
        {
            if let Some(given) = options.pointer(&place.field.path) {
                self.edit(place, &|entry| *entry = Entry::of(&place.field.control, given));
            }
        }
    }

    /// Whether the form shows the place, and so may send it.
    pub fn shows(&self, group: &Group, place: &Place) -> bool {
        place.field.when.as_ref().is_none_or(|when| when.is_met_by(&self.after(group, &when.path, place)))
    }

    /// The value that the server will take the field at `path` to have, when it checks `asker`.
    pub fn after(&self, group: &Group, path: &str, asker: &Place) -> Value {
        let held = group.existing.as_ref().map_or(&Value::Null, |existing| at(existing, path));
        let position = |key: &str| group.places.iter().position(|place| place.key == key);
        let Some(place) = group.places.iter().find(|place| place.field.path == path) else {
            return held.clone();
        };
        // Looking only upwards ends the search, whatever the table says.
        let hidden = position(&place.key) < position(&asker.key) && !self.shows(group, place);
        let sent = (!hidden).then(|| self.sent(group, place)).flatten();
        sent.unwrap_or_else(|| if held.is_null() { &place.field.initial } else { held }.clone())
    }

    /// Leaves out what is empty or hidden; an edit holds only what changed, with null to clear.
    pub fn submission(&self, group: &Group) -> Submission {
        let mut submission = Submission { input: Map::new().into(), options: Map::new().into() };
        for (place, value) in self.all_sent(group) {
            let is_json = place.field.control == Control::Json && (value.is_object() || value.is_null());
            let is_patch = group.edits(place) && (place.field.control.is_map() || is_json);
            submission.set(&place.field, if is_patch { map_patch(&place.start, value) } else { value });
        }
        submission
    }

    fn all_sent<'a>(&self, group: &'a Group) -> Vec<(&'a Place, Value)> {
        let shown = group.places.iter().filter(|place| self.shows(group, place));
        shown.filter_map(|place| Some((place, self.sent(group, place)?))).collect()
    }

    /// The place's whole value, if it is to be sent.
    pub fn sent(&self, group: &Group, place: &Place) -> Option<Value> {
        let (control, entry) = (&place.field.control, self.entry(place));
        if place.field.fixed.is_some() || (group.edits(place) && !self.touches(place)) {
            return None;
        }
        let (value, before) = match control {
            Control::Rows { .. } => {
                let rows = entry.rows.iter().map(|row| self.row_value(&group.row(place, row)));
                (rows.collect(), place.start.clone())
            }
            // Spaces may be part of a secret, and an empty one keeps what the provider has.
            Control::Text { .. } if place.field.secret => (entry.text.into(), Value::Null),
            _ if place.field.secret => (entry.value(control, &Value::Null), Value::Null),
            _ => (entry.value(control, &place.start), place.first_entry().value(control, &place.start)),
        };
        let before = if group.edits(place) { before } else { Value::Null };
        (!same(&value, &before)).then(|| if is_empty(&value) { Value::Null } else { value })
    }

    fn row_value(&self, row: &Group) -> Value {
        let mut whole = row.existing.clone().unwrap_or_else(|| Map::new().into());
        for (place, value) in self.all_sent(row) {
            match value {
                Value::Null => _ = take(&mut whole, &place.field.path),
                value => put(&mut whole, &place.field.path, value),
            }
        }
        whole
    }

    /// What a submission cannot hold, and the shared checks would never see. `above` is the group's path.
    pub fn unsendable(&self, group: &Group, above: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        for place in group.places.iter().filter(|place| self.touches(place) && self.shows(group, place)) {
            let (entry, path) = (self.entry(place), format!("{above}{}", place.field.error_path()));
            let names: Vec<&str> =
                entry.filled_pairs(&place.field.control, &place.start).map(|(name, _)| name).collect();
            let twice = names.iter().find(|name| names.iter().filter(|other| other == name).count() > 1);
            errors.extend(twice.map(|name| FieldError::new(&path, format!("`{name}` is listed twice."))));
            if place.field.control == Control::Json
                && !entry.text.trim().is_empty()
                && let Err(error) = entry.text.parse::<Value>()
            {
                errors.push(FieldError::new(&path, format!("This is not JSON: {error}.")));
            }
            for (index, row) in entry.rows.iter().enumerate() {
                errors.extend(self.unsendable(&group.row(place, row), &format!("{path}/{index}")));
            }
        }
        errors
    }
}

/// The merge patch from one object to another. It names each entry that goes, and so leaves alone any
/// that others have added meanwhile.
fn map_patch(before: &Value, after: Value) -> Value {
    let mut patch = if let Value::Object(map) = after { map } else { Map::new() };
    for (key, was) in before.as_object().into_iter().flatten() {
        match patch.get(key) {
            Some(now) if now == was => patch.remove(key),
            Some(now) if now.is_object() && was.is_object() => {
                patch.insert(key.clone(), map_patch(was, now.clone()))
            }
            Some(_) => None,
            None => patch.insert(key.clone(), Value::Null),
        };
    }
    patch.into()
}

#[cfg(test)]
mod property;
#[cfg(test)]
mod tests;
