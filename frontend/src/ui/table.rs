//! The table. Rows are kept by key, and each cell follows its own value.

use leptos::prelude::*;

use super::column::Heading;
use super::first_frame::visible_first;
use super::{Cell, Column, Empty, all, cell, each, nothing, watch};

#[derive(Clone, PartialEq)]
pub struct Row {
    pub key: String,
    pub cells: Vec<Cell>,
}

const ASIDE: &str = "aside:";

impl Row {
    /// One that stands among a list's entries without being one.
    pub fn aside(key: &str, cells: Vec<Cell>) -> Self {
        Self { key: format!("{ASIDE}{key}"), cells }
    }

    pub fn is_aside(&self) -> bool {
        self.key.starts_with(ASIDE)
    }

    pub fn of<T>(key: &str, item: &T, columns: &[Column<T>]) -> Self {
        Self { key: key.to_owned(), cells: columns.iter().map(|column| (column.cell)(item)).collect() }
    }
}

#[derive(Clone)]
pub struct Table {
    label: String,
    class: &'static str,
    /// Each with its title, which may come from the server.
    headings: Vec<(String, Heading)>,
}

impl Table {
    pub fn new<T>(label: &str, columns: &[Column<T>]) -> Self {
        let headings =
            columns.iter().map(|column| (column.heading.title.to_owned(), column.heading)).collect();
        Self { label: label.to_owned(), class: "table list", headings }
    }

    /// A short list whose cells explain themselves, so that only screen readers get its headings.
    pub fn feed(label: &str, titles: &[&'static str]) -> Self {
        Self {
            label: label.to_owned(),
            class: "table feed",
            headings: titles.iter().map(|title| ((*title).to_owned(), Heading::new(title))).collect(),
        }
    }

    pub fn styled(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    /// Adds columns before the last. A narrow screen shows only the first few of them.
    pub fn with_details(mut self, titles: Vec<String>) -> Self {
        let last = self.headings.pop();
        let details =
            titles.into_iter().enumerate().map(|(index, title)| (title, Heading::detail(index < 3)));
        self.headings.extend(details.chain(last));
        self
    }

    /// A small table whose rows do not change. With no rows there is no table.
    pub fn fixed<T>(label: &str, items: &[T], columns: &[Column<T>]) -> AnyView {
        Self::new(label, columns).compact(items.iter().map(|item| Row::of("", item, columns).cells).collect())
    }

    /// The same, from cells that are already made.
    pub fn of_cells(label: &str, titles: &[&'static str], rows: Vec<Vec<Cell>>) -> AnyView {
        Self::feed(label, titles).compact(rows)
    }

    fn compact(self, rows: Vec<Vec<Cell>>) -> AnyView {
        if rows.is_empty() {
            return nothing();
        }
        let rows = rows.into_iter().enumerate().map(|(index, cells)| Row { key: index.to_string(), cells });
        Self { class: "table compact", ..self }.filled(Signal::stored(rows.collect()))
    }

    pub fn view(self, rows: Signal<Vec<Row>>, empty: Signal<Empty>) -> AnyView {
        let rows = Signal::from(Memo::new(move |_| rows.get()));
        watch(
            move || rows.with(Vec::is_empty),
            move |none| match none {
                true => watch(move || empty.get(), Empty::view),
                false => self.filled(visible_first(rows)),
            },
        )
    }

    fn filled(&self, rows: Signal<Vec<Row>>) -> AnyView {
        let keys = Signal::derive(move || rows.with(|rows| rows.iter().map(|row| row.key.clone()).collect()));
        let headings = self.headings.clone();
        let row = Callback::new(move |key: String| {
            let cells = headings.iter().enumerate().map(|(index, (title, heading))| {
                let key = key.clone();
                let value = move || {
                    rows.with(|rows| rows.iter().find(|row| row.key == key)?.cells.get(index).cloned())
                };
                let value = cell(move || value().unwrap_or_default());
                view! { <td class=heading.class() data-title=title.clone()>{value}</td> }.into_any()
            });
            let cells = all(cells);
            view! { <tr class=key.starts_with(ASIDE).then_some("aside")>{cells}</tr> }.into_any()
        });
        let head = all(self.headings.iter().map(|(title, heading)| heading.view(title.clone())));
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
