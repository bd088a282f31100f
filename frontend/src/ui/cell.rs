//! What a table or a list of facts can show. A cell is a value, so that one that has not changed is
//! left alone, and text from a provider can only ever become text.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{Detail, Format};
use quarterdeck_core::task::Task;
use quarterdeck_core::text::count;
use quarterdeck_core::time::{Time, second_of_day};

use super::actions::action_bar;
use super::copy::copyable;
use super::picking::pick_box;
use super::{Action, Icon, Status, Tone, all, nothing, watch};
use crate::route::Route;
use crate::{age, clock, startup};

/// How long before an expiry it is flagged.
const SOON: Duration = Duration::from_secs(30 * 86_400);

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
    /// The same beside the exact time, where it need not be a tab stop.
    Ago(Time),
    /// The date, time and zone.
    Exact(Time),
    /// How long something has been so: "4m".
    Since(Time),
    /// From a start to an end, or else to now: "4m 12s".
    Elapsed(Time, Option<Time>),
    /// When something stops working. It is flagged as that comes near.
    Expiry(Time),
    /// Seconds since midnight in UTC, shown with the local time.
    TimeOfDay(u32),
    /// Text whose line breaks matter.
    Block(String),
    /// Labelled values that belong together.
    Record(Vec<(String, Cell)>),
    /// One over the other, as equals.
    List(Vec<Cell>),
    /// Side by side.
    Line(Vec<Cell>),
    /// One over the other; all but the first are small.
    Stack(Vec<Cell>),
    /// Laid out by this class.
    Styled(&'static str, Vec<Cell>),
    /// A box that selects the row with this id and name.
    Pick(String, String),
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

    /// A task's state, and what the word alone would hide.
    pub fn task(task: &Task) -> Self {
        let status = Self::Status(Status::of_task(task));
        match task.failed_items {
            0 => status,
            some => Self::Stack(vec![status, Self::Dim(count(i64::from(some), "item") + " failed")]),
        }
    }

    /// How grave an event is, in the provider's word. Warnings and errors stand out.
    pub fn level(word: &str) -> Self {
        match word.to_ascii_lowercase().as_str() {
            "warn" | "warning" => Self::Status(Status::new(Tone::Warn, Icon::Warning, word)),
            "error" | "fatal" | "critical" => Self::Status(Status::new(Tone::Bad, Icon::Failed, word)),
            _ => Self::dim(word),
        }
    }

    /// A value that does not parse as its format is shown as text.
    pub fn detail(Detail { value, format, .. }: &Detail) -> Self {
        let time = || serde_json::from_value(value.as_str().into()).ok();
        let formatted = match format {
            Format::Text => value.contains('\n').then(|| Self::Block(value.clone())),
            Format::Time => time().map(Self::Exact),
            Format::Expiry => time().map(Self::Expiry),
            Format::TimeOfDay => second_of_day(value).map(Self::TimeOfDay),
        };
        formatted.unwrap_or_else(|| Self::text(value))
    }

    pub fn view(self) -> AnyView {
        match self {
            Self::Blank => nothing(),
            Self::Absent => span("dim absent", "—".into_any()),
            Self::Text(text) => span("text", text.into_any()),
            Self::Dim(text) => span("text dim", text.into_any()),
            Self::Code(text) => span("text mono", text.into_any()),
            Self::Tag(text) => span("tag", text.into_any()),
            Self::Id(text) => copyable(text),
            Self::Link { href, text } => view! { <a class="text" href=href>{text}</a> }.into_any(),
            Self::Status(status) => status.view(),
            Self::Relative(at) => time(at, Some("0"), ticking(move |now| age::relative(at, now))),
            Self::Ago(at) => span("figure", ticking(move |now| age::relative(at, now))),
            Self::Exact(at) => time(at, None, Signal::derive(move || clock::exact(at)).into_any()),
            Self::Since(at) => span("dim", time(at, None, ticking(move |now| age::rough(now.since(at))))),
            Self::Elapsed(start, end) => {
                span("figure", ticking(move |now| age::precise(end.unwrap_or(now).since(start))))
            }
            Self::Expiry(at) => cell(move || expiry(at, clock::now())),
            Self::TimeOfDay(second) => cell(move || time_of_day(second)),
            Self::Block(text) => span("block mono", text.into_any()),
            Self::Record(facts) => {
                let facts = facts.into_iter().map(|(label, value)| Self::Line(vec![Self::Dim(label), value]));
                span("record", group(facts.collect()))
            }
            Self::List(cells) => span("entries", group(cells)),
            Self::Line(cells) => span("line", group(cells)),
            Self::Stack(cells) => span("stack", group(cells)),
            Self::Styled(class, cells) => span(class, group(cells)),
            Self::Pick(id, name) => pick_box(id, name),
            Self::Actions(name, actions) => action_bar(&name, actions),
        }
    }
}

fn expiry(at: Time, now: Time) -> Cell {
    let (relative, flag) =
        (age::relative(at, now), |tone, icon, words: String| Cell::Status(Status::new(tone, icon, &words)));
    let first = if at <= now {
        flag(Tone::Bad, Icon::Failed, format!("expired {relative}"))
    } else if at <= now + SOON {
        flag(Tone::Warn, Icon::Warning, format!("soon: {relative}"))
    } else {
        Cell::Relative(at)
    };
    Cell::Stack(vec![first, Cell::Exact(at)])
}

fn time_of_day(second: u32) -> Cell {
    let (utc, local) = (clock::hours_and_minutes(second), clock::time_of_day(second));
    let local = if local == utc { Cell::Blank } else { Cell::Dim(format!("({local} your time)")) };
    Cell::Line(vec![Cell::Text(format!("{utc} UTC")), local])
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
    let title = move || startup::is_over().then(|| clock::exact(at));
    view! { <time datetime=at.to_string() title=title tabindex=tabindex>{words}</time> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expiry_is_flagged_in_words_within_thirty_days() {
        let now = Time::from_millis(1_798_768_899_000);
        let tick = Duration::from_secs(1);
        for (at, word) in
            [(now, Some("Expired just now")), (now + SOON, Some("Soon: in 30d")), (now + SOON + tick, None)]
        {
            let Cell::Stack(lines) = expiry(at, now) else { panic!("no stack") };
            assert_eq!(if let Cell::Status(status) = &lines[0] { Some(&*status.word) } else { None }, word);
        }
    }

    #[test]
    fn a_detail_that_does_not_parse_is_text() {
        let shown = |value: &str, format| Cell::detail(&Detail::new("", &value.into()).format(format));
        assert!(shown("03:00:00", Format::TimeOfDay) == Cell::TimeOfDay(10_800));
        assert!(shown("1970-01-01T00:00:01Z", Format::Expiry) == Cell::Expiry(Time::from_millis(1000)));
        for format in Format::ALL {
            assert!(shown("soon", *format) == Cell::text("soon"));
        }
    }
}
