//! The table. Rows are kept by key, and each cell follows its own value.

use leptos::prelude::*;

use super::column::Heading;
use super::{Cell, Column, Empty, all, cell, each, nothing, watch};

#[derive(Clone, PartialEq)]
pub struct Row {
    pub key: String,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn of<T>(key: &str, item: &T, columns: &[Column<T>]) -> Self {
        Self { key: key.to_owned(), cells: columns.iter().map(|column| (column.cell)(item)).collect() }
    }
}

#[derive(Clone)]
pub struct Table {
    label: String,
    class: &'static str,
    headings: Vec<Heading>,
}

impl Table {
    pub fn new<T>(label: &str, columns: &[Column<T>]) -> Self {
        let headings = columns.iter().map(|column| column.heading).collect();
        Self { label: label.to_owned(), class: "table list", headings }
    }

    /// A short list whose cells explain themselves, so that only screen readers get its headings.
    pub fn feed(label: &str, titles: &[&'static str]) -> Self {
        Self {
            label: label.to_owned(),
            class: "table feed",
            headings: titles.iter().copied().map(Heading::new).collect(),
        }
    }

    /// A small table whose rows do not change. With no rows there is no table.
    pub fn fixed<T>(label: &str, items: &[T], columns: &[Column<T>]) -> AnyView {
        if items.is_empty() {
            return nothing();
        }
        let rows = items.iter().enumerate().map(|(index, item)| Row::of(&index.to_string(), item, columns));
        Self { class: "table compact", ..Self::new(label, columns) }.filled(Signal::stored(rows.collect()))
    }

    pub fn view(self, rows: Signal<Vec<Row>>, empty: Signal<Empty>) -> AnyView {
        let rows = Signal::from(Memo::new(move |_| rows.get()));
        watch(
            move || rows.with(Vec::is_empty),
            move |none| if none { watch(move || empty.get(), Empty::view) } else { self.filled(rows) },
        )
    }

    fn filled(&self, rows: Signal<Vec<Row>>) -> AnyView {
        let keys = Signal::derive(move || rows.with(|rows| rows.iter().map(|row| row.key.clone()).collect()));
        let headings = self.headings.clone();
        let row = Callback::new(move |key: String| {
            let cells = headings.iter().enumerate().map(|(index, heading)| {
                let key = key.clone();
                let value = move || {
                    rows.with(|rows| rows.iter().find(|row| row.key == key)?.cells.get(index).cloned())
                };
                let value = cell(move || value().unwrap_or_default());
                view! { <td class=heading.class() data-title=heading.title>{value}</td> }.into_any()
            });
            let cells = all(cells);
            view! { <tr>{cells}</tr> }.into_any()
        });
        let head = all(self.headings.iter().map(|heading| heading.view()));
        view! {
            <div class=self.class>
                <table aria-label=self.label.clone()>
                    <thead><tr>{head}</tr></thead>
                    <tbody>{each(keys, row)}</tbody>
                </table>
            </div>
        }
        .into_any()
    }
}
