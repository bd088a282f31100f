//! Changes, conflicts and consequences, as a review and a task both show them.

use leptos::prelude::*;
use quarterdeck_core::task::{Change, Conflict};
use quarterdeck_core::text::plain;
use serde_json::Value;

use crate::ui::{Cell, Column, Table, Tone, all};

const CHANGED: &[Column<Change>] = &[
    Column::new("Field", |change| Cell::dim(&change.label)),
    Column::new("From", |change| value(&change.from)),
    Column::new("To", |change| {
        if change.path.is_empty() && change.to.is_null() { Cell::text("Deleted") } else { value(&change.to) }
    }),
];

/// What is being made has no "from".
const MADE: &[Column<Change>] = &[
    Column::new("Field", |change| Cell::dim(&change.label)),
    Column::new("Value", |change| value(&change.to)),
];

const CONFLICTS: &[Column<Conflict>] = &[
    Column::new("Field", |conflict| Cell::dim(&conflict.label)),
    Column::new("You saw", |conflict| value(&conflict.base)),
    Column::new("It is now", |conflict| value(&conflict.theirs)),
    Column::new("You asked for", |conflict| value(&conflict.mine)),
];

pub fn changes(changes: Vec<Change>) -> AnyView {
    let columns = if changes.iter().all(|change| change.from.is_null()) { MADE } else { CHANGED };
    Table::fixed("Changes", &changes, columns)
}

pub fn conflicts(conflicts: Vec<Conflict>) -> AnyView {
    Table::fixed("Conflicts", &conflicts, CONFLICTS)
}

pub fn consequences(lines: Vec<String>, tone: Tone) -> AnyView {
    let lines = all(lines.into_iter().map(|line| view! { <li>{line}</li> }.into_any()));
    view! { <ul class=format!("consequences {}", tone.class())>{lines}</ul> }.into_any()
}

fn value(value: &Value) -> Cell {
    let lines = |lines: Vec<String>| Cell::Line(lines.into_iter().map(Cell::Tag).collect());
    match value {
        Value::Null => Cell::Absent,
        Value::Bool(yes) => Cell::text(if *yes { "Yes" } else { "No" }),
        Value::Object(map) => {
            lines(map.iter().map(|(key, value)| format!("{key}={}", plain(value))).collect())
        }
        Value::Array(items) => lines(items.iter().map(plain).collect()),
        other => Cell::text(&plain(other)),
    }
}
