//! The table. Rows are kept by key, and each cell follows its own value.

use leptos::prelude::*;
use quarterdeck_core::api::Sort;

use super::{Cell, Empty, Icon, all, cell, each, icon, watch};
use crate::route::adjust;
use crate::router;

pub struct Column<T> {
    pub(super) heading: Heading,
    pub(super) cell: fn(&T) -> Cell,
}

#[derive(Clone, Copy)]
pub struct Heading {
    pub(super) title: &'static str,
    sort: Option<Sort>,
    number: bool,
    minor: bool,
}

impl<T> Column<T> {
    /// A column with no title holds the row's actions.
    pub const fn new(title: &'static str, cell: fn(&T) -> Cell) -> Self {
        Self { heading: Heading { title, sort: None, number: false, minor: false }, cell }
    }

    pub const fn sort(mut self, sort: Sort) -> Self {
        self.heading.sort = Some(sort);
        self
    }

    pub const fn number(mut self) -> Self {
        self.heading.number = true;
        self
    }

    /// Left out on a narrow screen.
    pub const fn minor(mut self) -> Self {
        self.heading.minor = true;
        self
    }
}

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
        Self { label: label.to_owned(), class: "table", headings }
    }

    /// A short list whose cells explain themselves, so that only screen readers get its headings.
    pub fn feed(label: &str, titles: &[&'static str]) -> Self {
        let heading = |title| Heading { title, sort: None, number: false, minor: false };
        Self {
            label: label.to_owned(),
            class: "table feed",
            headings: titles.iter().copied().map(heading).collect(),
        }
    }

    /// A small table whose rows do not change.
    pub fn fixed<T>(label: &str, items: &[T], columns: &[Column<T>]) -> AnyView {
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
                view! { <td class=heading.class()>{cell(move || value().unwrap_or_default())}</td> }
                    .into_any()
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

impl Heading {
    fn class(self) -> String {
        let classes = [(self.number, "number"), (self.minor, "minor"), (self.title.is_empty(), "end")];
        classes.iter().filter(|(on, _)| *on).map(|(_, class)| *class).collect::<Vec<_>>().join(" ")
    }

    fn view(self) -> AnyView {
        let order = move || {
            let chosen = router::param("sort").parse().unwrap_or_default();
            let order = if router::param("order") == "desc" { "descending" } else { "ascending" };
            (self.sort == Some(chosen)).then_some(order)
        };
        let inside = match self.sort {
            Some(sort) => {
                let turn = move |_| {
                    let order = if order() == Some("ascending") { "desc" } else { "" };
                    router::go(&adjust(&[("sort", sort.as_str()), ("order", order), ("cursor", "")]));
                };
                view! { <button type="button" on:click=turn>{self.title}{icon(Icon::Arrow)}</button> }
                    .into_any()
            }
            None if self.title.is_empty() => view! { <span class="unseen">"Actions"</span> }.into_any(),
            None => self.title.into_any(),
        };
        view! { <th scope="col" class=self.class() aria-sort=order>{inside}</th> }.into_any()
    }
}
