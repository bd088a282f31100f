//! What the edits of a cluster and of a pool share.

use serde_json::Value;

use super::list;
use crate::document::{is_below, is_empty, put, same};
use crate::facts::Facts;
use crate::form::{Control, Field, Submission};
use crate::plan::{Edit, Wanted};
use crate::task::Change;

/// The changes that `submission` makes, without those that only look like one. What is cleared is spelt
/// out, since ACK keeps what a write does not mention.
pub fn edit(fields: &[Field], submission: &Submission, facts: &Facts) -> Edit {
    let mut spelt = Submission::default();
    for field in fields.iter().filter(|field| !field.is_option && field.fixed.is_none()) {
        let Some(given) = submission.get(field) else { continue };
        let current = facts.current(&field.path);
        let value = match (&field.control, given) {
            (Control::Rows { .. }, _) if have_same_rows(list(given), list(current)) => continue,
            (Control::Rows { .. }, _) => list(given).into(),
            (_, Value::Null) if is_empty(current) => continue,
            (_, Value::Null) if !field.fallback.is_null() => field.fallback.clone(),
            (Control::Boolean, _) if field.fallback.is_null() && (given == true) == (current == true) => {
                continue;
            }
            (Control::Boolean, _) => (given == true).into(),
            _ => given.clone(),
        };
        spelt.set(field, value);
    }
    Edit::new(fields, &spelt, facts)
}

/// A merge patch of these changes.
pub fn patch(changes: &[&Change]) -> Value {
    let mut patch = Value::Null;
    changes.iter().for_each(|change| put(&mut patch, &change.path, change.to.clone()));
    patch
}

/// Whether `change` is to a setting of something that will be off. ACK may keep, drop or reset those.
pub fn is_dormant(change: &Change, group: &str, after: &Value) -> bool {
    let switch = format!("{group}/enable");
    is_below(&change.path, group)
        && change.path != switch
        && after.pointer(&switch) != Some(&Value::Bool(true))
}

/// For a value that ACK may give back in another spelling, such as a time in another zone.
pub fn respelt(path: &str, to: &Value) -> Wanted {
    Wanted::Any(vec![Wanted::value(path, to.clone()), Wanted::Moved { path: path.to_owned() }])
}

/// ACK may leave a zero out of its reply.
pub fn shown(path: &str, to: &Value) -> Wanted {
    let exactly = Wanted::value(path, to.clone());
    if *to == 0 { Wanted::Any(vec![exactly, Wanted::value(path, Value::Null)]) } else { exactly }
}

/// Whether two labels, taints or tags say the same. ACK gives a missing value back as an empty one.
fn same_row(one: &Value, other: &Value) -> bool {
    let mut keys = [one, other].into_iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    keys.all(|key| same(&one[key], &other[key]))
}

pub fn has_row(rows: &[Value], row: &Value) -> bool {
    rows.iter().any(|other| same_row(row, other))
}

/// That the list at `path` has `row`, in whatever place.
pub fn listed(path: &str, row: &Value) -> Wanted {
    let mut entry = row.clone();
    put(&mut entry, "/value", row["value"].clone());
    Wanted::Entry { path: path.to_owned(), entry, present: true }
}

fn have_same_rows(one: &[Value], other: &[Value]) -> bool {
    one.iter().all(|row| has_row(other, row)) && other.iter().all(|row| has_row(one, row))
}
