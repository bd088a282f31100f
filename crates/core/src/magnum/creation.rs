//! What creating a cluster and creating a node group have in common.

use serde_json::{Map, Value};

use crate::form::{Field, Submission};
use crate::task::Change;
use crate::text::{plain, pointer};

/// The request body, and the same as a list of changes in the form's order.
pub fn creation(fields: &[Field], submission: &Submission) -> (Value, Vec<Change>) {
    let labels = submission.input["labels"].as_object().filter(|labels| !labels.is_empty());
    let (mut body, mut changes) = (Map::new(), Vec::new());
    for field in fields {
        let given = submission.get(field).filter(|value| !value.is_null()).cloned();
        let value = match field.path {
            // Magnum would store `true` as "True", which its drivers do not all read as true.
            "/labels" => {
                labels.map(|labels| labels.iter().map(|(key, value)| (key.clone(), plain(value))).collect())
            }
            // Left to Magnum, one added label would silently drop all the inherited ones.
            "/merge_labels" => labels.map(|_| given.unwrap_or(Value::Bool(true))),
            _ => given,
        };
        let Some(value) = value else { continue };
        match value.as_object() {
            Some(map) => changes.extend(map.iter().map(|(key, entry)| {
                Change::new(&pointer(field.path, key), &format!("Label {key}"), Value::Null, entry.clone())
            })),
            None => changes.push(Change::new(field.path, field.label, Value::Null, value.clone())),
        }
        body.insert(field.path.trim_start_matches('/').to_owned(), value);
    }
    (body.into(), changes)
}

/// What the labels do to those that would be inherited from `source`.
pub fn label_consequences(body: &Value, inherited: &Value, source: &str) -> Vec<String> {
    let (mut lost, mut consequences) = (Vec::new(), Vec::new());
    for (key, theirs) in inherited.as_object().into_iter().flatten() {
        match body["labels"].get(key) {
            Some(ours) if ours == theirs => {}
            Some(ours) => consequences.push(format!(
                "Overrides the {source}'s {key}: {} in place of {}.",
                plain(ours),
                plain(theirs)
            )),
            None => lost.push(key.as_str()),
        }
    }
    if body["merge_labels"] == false && !lost.is_empty() {
        consequences.push(format!("Leaves out these labels of the {source}: {}.", lost.join(", ")));
    }
    consequences
}
