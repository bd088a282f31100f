//! What a table or a list of facts can show. A cell is a value, so that one that has not changed is
//! left alone, and text from a provider can only ever become text.

use leptos::prelude::*;
use quarterdeck_core::time::Time;

use super::actions::action_bar;
use super::copy::copyable;
use super::{Action, Status, all, nothing, watch};
use crate::route::Route;
use crate::{age, clock};

#[derive(Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Blank,
    /// A value that is not known. It is not zero.
    Absent,
    Text(String),
    Dim(String),
    Code(String),
    Tag(String),
    /// With a button that copies it.
    Id(String),
    Link {
        href: String,
        text: String,
    },
    Status(Status),
    /// "4m ago".
    Relative(Time),
    /// The date, time and zone.
    Exact(Time),
    /// How long something has been so: "4m".
    Since(Time),
    /// From a start to an end, or else to now: "4m 12s".
    Elapsed(Time, Option<Time>),
    /// Side by side.
    Line(Vec<Cell>),
    /// One over the other; all but the first are small.
    Stack(Vec<Cell>),
    /// The name of what they act on, and the actions.
    Actions(String, Vec<Action>),
}

/// A cell that follows its data.
pub fn cell(read: impl Fn() -> Cell + Send + Sync + 'static) -> AnyView {
    watch(read, Cell::view)
}

impl Cell {
    pub fn text(text: &str) -> Self {
        if text.is_empty() { Self::Absent } else { Self::Text(text.to_owned()) }
    }

    pub fn dim(text: &str) -> Self {
        if text.is_empty() { Self::Blank } else { Self::Dim(text.to_owned()) }
    }

    pub fn maybe(text: &Option<String>) -> Self {
        Self::text(text.as_deref().unwrap_or_default())
    }

    pub fn note(text: &Option<String>) -> Self {
        Self::dim(text.as_deref().unwrap_or_default())
    }

    pub fn code(text: &Option<String>) -> Self {
        text.clone().map_or(Self::Absent, Self::Code)
    }

    pub fn number(number: Option<i64>) -> Self {
        number.map_or(Self::Absent, |number| Self::Text(number.to_string()))
    }

    pub fn ago(time: Option<Time>) -> Self {
        time.map_or(Self::Absent, Self::Relative)
    }

    pub fn link(route: &Route, text: &str) -> Self {
        let text = if text.trim().is_empty() { "(unnamed)" } else { text };
        Self::Link { href: route.href(), text: text.to_owned() }
    }

    pub fn view(self) -> AnyView {
        match self {
            Self::Blank => nothing(),
            Self::Absent => span("dim", "—".into_any()),
            Self::Text(text) => span("text", text.into_any()),
            Self::Dim(text) => span("text dim", text.into_any()),
            Self::Code(text) => span("text mono", text.into_any()),
            Self::Tag(text) => span("tag", text.into_any()),
            Self::Id(text) => copyable(text),
            Self::Link { href, text } => view! { <a class="text" href=href>{text}</a> }.into_any(),
            Self::Status(status) => status.view(),
            Self::Relative(at) => time(at, Some("0"), ticking(move |now| age::relative(at, now))),
            Self::Exact(at) => time(at, None, clock::exact(at).into_any()),
            Self::Since(at) => span("dim", time(at, None, ticking(move |now| age::rough(now.since(at))))),
            Self::Elapsed(start, end) => {
                span("figure", ticking(move |now| age::precise(end.unwrap_or(now).since(start))))
            }
            Self::Line(cells) => span("line", group(cells)),
            Self::Stack(cells) => span("stack", group(cells)),
            Self::Actions(name, actions) => action_bar(&name, actions),
        }
    }
}

fn span(class: &'static str, inside: AnyView) -> AnyView {
    view! { <span class=class>{inside}</span> }.into_any()
}

/// The spaces are for screen readers and for copying; the layout has its own gaps.
fn group(cells: Vec<Cell>) -> AnyView {
    all(cells.into_iter().flat_map(|cell| [cell.view(), " ".into_any()]))
}

fn ticking(words: impl Fn(Time) -> String + Send + Sync + 'static) -> AnyView {
    Signal::derive(move || words(clock::now())).into_any()
}

fn time(at: Time, tabindex: Option<&'static str>, words: AnyView) -> AnyView {
    view! { <time datetime=at.to_string() title=clock::exact(at) tabindex=tabindex>{words}</time> }.into_any()
}
