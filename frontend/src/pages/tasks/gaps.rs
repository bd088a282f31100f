//! The times when a connection could not be seen, as rows among the tasks.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Gap, GapCause, MAX_LIMIT, Page};
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;

use super::question::Question;
use crate::query::Query;
use crate::ui::{Cell, Icon, Row, Status, Tone};

/// The most connections that one row names.
const NAMED: usize = 4;
/// How many gaps between two tasks get a row each.
const APART: usize = 4;
/// Connections are listed in turn, so one outage does not begin and end for all at the same moment.
const TOGETHER: Duration = Duration::from_secs(120);

pub type Gaps = Query<Page<Gap>>;

/// Those in the question's place and range.
pub fn read(question: Signal<Question>) -> Gaps {
    Query::live(&[Collection::Connections], move || {
        let (asked, own) = (question.get(), Question::default().and("limit", &MAX_LIMIT.to_string()));
        let names = ["connection", "cluster", "from", "to"];
        names.into_iter().fold(own, |own, name| own.and(name, asked.get(name))).at("/gaps")
    })
}

/// For tasks that began at `starts`, newest first: the gaps over each one, and then those under the last.
/// A gap stands at its end, just under what was found when it was over. Those that ended by `floor` are
/// another page's.
pub fn between<'g>(gaps: &[&'g Gap], starts: &[Time], floor: Time) -> Vec<Vec<&'g Gap>> {
    let mut places = vec![vec![]; starts.len() + 1];
    for gap in gaps.iter().filter(|gap| gap.to.is_none_or(|to| to > floor)) {
        let later = starts.iter().take_while(|start| gap.to.is_some_and(|to| **start >= to)).count();
        places.get_mut(later).into_iter().for_each(|place| place.push(*gap));
    }
    places
}

/// A restart leaves a gap for each connection, and those share a row. So do the oldest of a flaky provider's many.
pub fn rows(gaps: &[&Gap], with_place: bool) -> Vec<Row> {
    let is_near = |one: Time, other: Time| one.since(other).max(other.since(one)) <= TOGETHER;
    let mut groups: Vec<Vec<&Gap>> = Vec::new();
    for gap in gaps {
        let is_same = |other: &&Gap| {
            let ends_alike =
                gap.to.zip(other.to).map_or(gap.to == other.to, |(one, other)| is_near(one, other));
            gap.message == other.message && is_near(gap.from, other.from) && ends_alike
        };
        match groups.iter_mut().find(|group| group.iter().all(is_same)) {
            Some(group) => group.push(gap),
            None => groups.push(vec![gap]),
        }
    }
    let (lasting, mut ended): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.iter().any(|gap| gap.to.is_none()));
    let oldest = ended.split_off(ended.len().min(APART)).concat();
    lasting.iter().chain(&ended).chain([&oldest]).filter_map(|group| row(group, with_place)).collect()
}

fn row(gaps: &[&Gap], with_place: bool) -> Option<Row> {
    let latest = gaps.first()?;
    let from = gaps.iter().map(|gap| gap.from).min()?;
    let to = gaps.iter().try_fold(from, |last, gap| Some(last.max(gap.to?)));
    // With the provider in sight between them, the time from first to last is no gap's length.
    let whole = gaps.iter().all(|gap| gaps.iter().all(|other| other.to.is_none_or(|to| gap.from <= to)));
    let times = if whole { Cell::Blank } else { Cell::Tag(count(gaps.len() as i64, "gap")) };
    let what = Cell::Line(vec![Cell::Text(format!("{} could not be seen", places(gaps))), times]);
    let why = Cell::Styled("excerpt", vec![Cell::text(&latest.message)]);
    let state = Status::new(Tone::Warn, Icon::Off, if to.is_some() { "gap" } else { "gap, ongoing" });
    let cause = match latest.cause {
        _ if gaps.iter().any(|gap| gap.cause != latest.cause) => "Several causes",
        GapCause::Provider => "No answer",
        GapCause::Server => "Not watched",
    };
    let until = to.map_or(Cell::dim("until now"), |to| Cell::Line(vec![Cell::dim("to"), Cell::Exact(to)]));
    let mut cells = vec![
        Cell::Stack(vec![what, why]),
        Cell::Status(state),
        Cell::dim(cause),
        Cell::Stack(vec![Cell::Exact(from), until]),
        if whole { Cell::Elapsed(from, to) } else { Cell::Blank },
    ];
    if with_place {
        cells.insert(1, Cell::Blank);
    }
    Some(Row::aside(&latest.id, cells))
}

/// "shop (ru-3), science".
pub fn places(gaps: &[&Gap]) -> String {
    let mut names = Vec::new();
    for Gap { connection, regions, .. } in gaps {
        let name = if regions.is_empty() {
            connection.clone()
        } else {
            format!("{connection} ({})", regions.join(", "))
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let more = names.split_off(names.len().min(NAMED)).len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gap(connection: &str, from: i64, to: Option<i64>) -> Gap {
        Gap {
            id: format!("{connection}{from}"),
            connection: connection.to_owned(),
            regions: vec![],
            cause: GapCause::Server,
            message: String::new(),
            from: Time::from_millis(from),
            to: to.map(Time::from_millis),
        }
    }

    #[test]
    fn a_gap_stands_where_it_ended_and_one_that_lasts_on_top() {
        let gaps = [gap("a", 5, None), gap("b", 35, Some(50)), gap("c", 21, Some(25)), gap("d", 2, Some(20))];
        let starts = [50, 40, 30].map(Time::from_millis);
        let places = between(&Vec::from_iter(&gaps), &starts, Time::from_millis(20));
        assert_eq!(Vec::from_iter(places.iter().map(|gaps| super::places(gaps))), ["a", "b", "", "c"]);
    }

    #[test]
    fn only_one_outage_shares_a_row() {
        let gaps =
            [gap("a", 40, None), gap("a", 11, Some(31)), gap("b", 10, Some(30)), gap("c", 10, Some(900_000))];
        assert_eq!(rows(&Vec::from_iter(&gaps), false).len(), 3);
    }

    #[test]
    fn only_gaps_that_overlap_are_given_one_length() {
        let length = |gaps: [Gap; 2]| row(&Vec::from_iter(&gaps), false).unwrap().cells.pop().unwrap();
        let whole = Cell::Elapsed(Time::from_millis(10), Some(Time::from_millis(31)));
        assert!(length([gap("a", 11, Some(31)), gap("b", 10, Some(30))]) == whole);
        assert!(length([gap("a", 40, Some(50)), gap("a", 10, Some(30))]) == Cell::Blank);
    }
}
