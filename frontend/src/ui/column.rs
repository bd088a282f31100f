//! A column: how its cell is made, and its heading, which may sort the list.

use leptos::prelude::*;
use quarterdeck_core::api::Sort;

use super::{Cell, Icon, icon};
use crate::route::adjust;
use crate::router;

const PICK: &str = "pick";

pub struct Column<T> {
    pub(super) heading: Heading,
    pub(super) cell: fn(&T) -> Cell,
}

#[derive(Clone, Copy)]
pub struct Heading {
    pub(super) title: &'static str,
    sort: Option<Sort>,
    /// Whether the list has this order until another is chosen.
    sorts_first: bool,
    number: bool,
    /// The class that says how the column fares on a narrow screen.
    rank: &'static str,
}

impl<T> Column<T> {
    /// A column with no title holds the row's actions.
    pub const fn new(title: &'static str, cell: fn(&T) -> Cell) -> Self {
        Self { heading: Heading::new(title), cell }
    }

    pub const fn sort(mut self, sort: Sort) -> Self {
        self.heading.sort = Some(sort);
        self
    }

    pub const fn first_sort(mut self, sort: Sort) -> Self {
        self.heading.sorts_first = true;
        self.sort(sort)
    }

    pub const fn number(mut self) -> Self {
        self.heading.number = true;
        self
    }

    /// On a phone, it goes on a second line, with its title.
    pub const fn minor(mut self) -> Self {
        self.heading.rank = "minor";
        self
    }

    /// The first column, where it holds the boxes that select rows.
    pub const fn pick(cell: fn(&T) -> Cell) -> Self {
        Self { heading: Heading { rank: PICK, ..Heading::new("Select") }, cell }
    }

    /// Left out on a narrow screen.
    pub const fn wide(mut self) -> Self {
        self.heading.rank = "wide";
        self
    }
}

impl Heading {
    pub const fn new(title: &'static str) -> Self {
        Self { title, sort: None, sorts_first: false, number: false, rank: "major" }
    }

    /// For a column whose title is not known beforehand.
    pub fn detail(on_phones: bool) -> Self {
        Self { rank: if on_phones { "minor" } else { "wide" }, ..Self::new("Detail") }
    }

    pub fn class(self) -> String {
        let kind = if self.number {
            "number"
        } else if self.title.is_empty() {
            "end"
        } else {
            ""
        };
        format!("{} {kind}", self.rank)
    }

    pub fn view(self, title: String) -> AnyView {
        let order = move || {
            let chosen =
                router::param("sort").parse().map_or(self.sorts_first, |sort| self.sort == Some(sort));
            let order = if router::param("order") == "desc" { "descending" } else { "ascending" };
            chosen.then_some(order)
        };
        let inside = match self.sort {
            Some(sort) => {
                let turn = move |_| {
                    let order = if order() == Some("ascending") { "desc" } else { "" };
                    router::go(&adjust(&[("sort", sort.as_str()), ("order", order), ("cursor", "")]));
                };
                view! { <button type="button" on:click=turn>{title}{icon(Icon::Arrow)}</button> }.into_any()
            }
            None if self.title.is_empty() => view! { <span class="unseen">"Actions"</span> }.into_any(),
            None if self.rank == PICK => view! { <span class="unseen">{title}</span> }.into_any(),
            None => title.into_any(),
        };
        view! { <th scope="col" class=self.class() aria-sort=order>{inside}</th> }.into_any()
    }
}
