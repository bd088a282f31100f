//! Labelled values.

use leptos::prelude::*;

use super::{Cell, Column, all, cell};

/// Facts that do not change while they are shown.
pub fn fact_list(facts: Vec<(String, Cell)>) -> AnyView {
    list("facts", facts.into_iter().map(|(label, value)| (label, value.view())).collect())
}

/// One fact for each column. `show` makes a column's cell from the item as it is now.
pub fn facts<T: 'static>(show: impl Show<T>, columns: &[Column<T>]) -> AnyView {
    list("facts", following(show, columns))
}

/// The same, large and side by side.
pub fn figures<T: 'static>(show: impl Show<T>, columns: &[Column<T>]) -> AnyView {
    list("figures card", following(show, columns))
}

pub trait Show<T>: Fn(fn(&T) -> Cell) -> Cell + Copy + Send + Sync + 'static {}

impl<T, F: Fn(fn(&T) -> Cell) -> Cell + Copy + Send + Sync + 'static> Show<T> for F {}

fn following<T: 'static>(show: impl Show<T>, columns: &[Column<T>]) -> Vec<(String, AnyView)> {
    let fact = |column: &Column<T>| {
        let make = column.cell;
        (column.heading.title.to_owned(), cell(move || show(make)))
    };
    columns.iter().map(fact).collect()
}

fn list(class: &'static str, facts: Vec<(String, AnyView)>) -> AnyView {
    let facts = facts
        .into_iter()
        .map(|(label, value)| view! { <div><dt>{label}</dt><dd>{value}</dd></div> }.into_any());
    let facts = all(facts);
    view! { <dl class=class>{facts}</dl> }.into_any()
}
