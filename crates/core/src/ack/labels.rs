//! A pool's node labels and taints. ACK keeps both as lists, and a write replaces a list whole.

use serde_json::{Value, json};

use super::controls::rows;
use super::editing::{has_row, listed};
use super::{list, word};
use crate::document::at;
use crate::form::{Control, Field, FieldError};
use crate::kubernetes::{label_errors, taint_errors, taints_field};
use crate::plan::Wanted;
use crate::task::Change;

pub const LABELS: &str = "/kubernetes_config/labels";
pub const TAINTS: &str = "/kubernetes_config/taints";

pub fn fields() -> [Field; 2] {
    let row = vec![
        Field::new("/key", "Key", Control::Text { max_len: 317 }).required(),
        Field::new("/value", "Value", Control::Text { max_len: 63 }),
    ];
    let labels =
        Field::new(LABELS, "Labels", rows("label", row)).help("Kubernetes labels for the pool's nodes.");
    [labels.heading("Labels and taints"), taints_field(TAINTS)]
}

/// What is wrong with the labels and taints of `input`. A label that `current` has is not judged again.
pub fn errors(input: &Value, current: &Value) -> Vec<FieldError> {
    let (labels, mut errors) = (list(at(input, LABELS)), taint_errors(input, TAINTS));
    for (index, label) in labels.iter().enumerate() {
        let problem = if labels.iter().take(index).any(|other| other["key"] == label["key"]) {
            Some("This is listed twice.".to_owned())
        } else if has_row(list(at(current, LABELS)), label) {
            None
        } else {
            let as_map = [(word(&label["key"]), word(&label["value"]))].into_iter().collect();
            label_errors(&as_map, "").pop().map(|error| error.message)
        };
        errors.extend(problem.map(|message| FieldError::new(format!("{LABELS}/{index}/key"), message)));
    }
    errors
}

/// That a read has each new entry and lacks each removed one, whatever else ACK lists and in whatever order.
pub fn wanted(Change { path, from, to, .. }: &Change) -> Vec<Wanted> {
    let name = |row: &Value| json!({"key": row["key"], "effect": row["effect"]});
    let new = list(to).iter().filter(|row| !has_row(list(from), row)).map(|row| listed(path, row));
    let removed = list(from).iter().map(name).filter(|old| list(to).iter().all(|row| name(row) != *old));
    new.chain(removed.map(|entry| Wanted::Entry { path: path.clone(), entry, present: false })).collect()
}
