//! Changes, conflicts and consequences, as a review and a task both show them.

use leptos::prelude::*;
use quarterdeck_core::action::Style;
use quarterdeck_core::document::{at, is_empty, take};
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::secret::REDACTED;
use quarterdeck_core::task::{Change, Conflict};
use quarterdeck_core::text::plain;
use quarterdeck_core::time::second_of_day;
use serde_json::Value;

use super::choices;
use super::entry::decoded;
use crate::ui::{Cell, Table, Tone, all, code_block, nothing};
use crate::wording::capital;

/// `fields` give values the names that they had in the form. Without them, the provider's own show.
pub fn changes(changes: &[Change], fields: &[Field], style: Option<Style>) -> AnyView {
    // What is being made has no "from".
    let is_new = style != Some(Style::Edit) && changes.iter().all(|change| change.from.is_null());
    let rows = changes.iter().map(|change| {
        let field = find(fields, &change.path, &change.label);
        let to = match &change.to {
            Value::Null if change.path.is_empty() => Cell::text("Deleted"),
            to if *to == REDACTED && !is_empty(&change.from) => Cell::text("A new secret, not shown"),
            to => value(to, field),
        };
        let from = (!is_new).then(|| value(&change.from, field));
        [Some(Cell::dim(&change.label)), from, Some(to)].into_iter().flatten().collect()
    });
    Table::of_cells(
        "Changes",
        if is_new { &["Field", "Value"] } else { &["Field", "From", "To"] },
        rows.collect(),
    )
}

pub fn conflicts(conflicts: &[Conflict], fields: &[Field]) -> AnyView {
    let rows = conflicts.iter().map(|Conflict { path, label, base, theirs, mine }| {
        let field = find(fields, path, label);
        vec![Cell::dim(label), value(base, field), value(theirs, field), value(mine, field)]
    });
    Table::of_cells("Conflicts", &["Field", "You saw", "It is now", "You asked for"], rows.collect())
}

pub fn consequences(lines: Vec<String>, tone: Tone) -> AnyView {
    // What follows a line break is commands.
    let lines = all(lines.iter().map(|line| {
        let (words, commands) =
            line.split_once('\n').map_or((&**line, None), |(words, rest)| (words, Some(rest.to_owned())));
        let commands =
            commands.map_or_else(nothing, |commands| code_block("the commands", commands.into_any()));
        view! { <li>{words.to_owned()}{commands}</li> }.into_any()
    }));
    view! { <ul class=format!("consequences {}", tone.class())>{lines}</ul> }.into_any()
}

/// A command's argument may have another path than the field that it changes.
fn find<'a>(fields: &'a [Field], path: &str, label: &str) -> Option<&'a Field> {
    let by_path = fields.iter().find(|field| field.path == path);
    by_path.or_else(|| fields.iter().find(|field| field.label == label))
}

fn value(shown: &Value, field: Option<&Field>) -> Cell {
    let control = field.map(|field| &field.control);
    let named = |value: &Value| {
        let choice = field.and_then(|field| choices::of(field).iter().find(|choice| *value == choice.value));
        choice.map_or_else(|| plain(value), |choice| choice.label.clone())
    };
    match (shown, control) {
        _ if is_empty(shown) => field.and_then(choices::fallback).map_or(Cell::Absent, Cell::Dim),
        _ if *shown == REDACTED => Cell::dim("A secret, not shown"),
        (Value::Bool(yes), _) => Cell::text(if *yes { "Yes" } else { "No" }),
        (Value::Array(rows), Some(Control::Rows { fields, .. })) => {
            Cell::List(rows.iter().map(|row| record(row, fields)).collect())
        }
        (Value::Array(rows), _) if rows.iter().any(Value::is_object) => {
            Cell::List(rows.iter().map(|row| record(row, &[])).collect())
        }
        (Value::Array(items), _) => Cell::Line(items.iter().map(named).map(Cell::Tag).collect()),
        (Value::Object(map), _) if map.values().all(Value::is_string) || control == Some(&Control::Flags) => {
            Cell::Line(map.iter().map(|(key, value)| Cell::Tag(format!("{key}={}", plain(value)))).collect())
        }
        (Value::Object(_), _) => record(shown, &[]),
        (_, Some(Control::Base64 { .. })) => {
            decoded(shown).map_or(Cell::dim("Data that is not text"), Cell::Block)
        }
        _ => match named(shown) {
            text if text.contains('\n') => Cell::Block(text),
            text => match (second_of_day(&text), serde_json::from_value(shown.clone())) {
                (Some(second), _) => Cell::TimeOfDay(second),
                (_, Ok(time)) => Cell::Exact(time),
                _ => Cell::Text(text),
            },
        },
    }
}

/// An object's fields in the form's order, then whatever else it holds.
fn record(object: &Value, fields: &[Field]) -> Cell {
    let (mut facts, mut rest) = (Vec::new(), object.clone());
    for field in fields {
        // A default may belong to something that is switched off.
        let given = Some(at(object, &field.path)).filter(|given| !is_empty(given));
        facts.extend(given.map(|given| (field.label.clone(), value(given, Some(field)))));
        take(&mut rest, &field.path);
    }
    let Value::Object(rest) = rest else { return value(object, None) };
    facts.extend(rest.iter().map(|(key, inner)| (capital(&key.replace('_', " ")), value(inner, None))));
    facts.retain(|(_, cell)| *cell != Cell::Absent);
    Cell::Record(facts)
}
