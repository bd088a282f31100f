//! The timeline: a page of tasks, each with the provider's tasks under it, and the gaps between them.

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Gap, Page};
use quarterdeck_core::task::{Origin, Task};
use quarterdeck_core::text::{count, pasted_id};
use quarterdeck_core::time::Time;

use super::question::{FILTERS, Question, searchable};
use super::{cluster, gaps, link, lists, none_yet};
use crate::query::{Query, Source};
use crate::route::{Route, adjust};
use crate::ui::{Action, Cell, Column, Empty, Icon, Look, PAGE_SIZE, Row, Status, Table, Tone, paged};
use crate::{clock, router};

type Of = Column<Task>;

/// The most of the provider's tasks that a row lists.
const CHILDREN: usize = 3;

const WHAT: Of = Of::new("Task", what);
const STATE: Of = Of::new("State", Cell::task);
const ORIGIN: Of = Of::new("Origin", origin).minor();
const STARTED: Of =
    Of::new("Started", |it| Cell::Stack(vec![Cell::Exact(it.started_at), Cell::Ago(it.started_at)])).minor();
const TOOK: Of =
    Of::new("Took", |it| if it.folded > 0 { Cell::Blank } else { Cell::Elapsed(it.started_at, it.ended_at) })
        .number()
        .wide();
const EVERYWHERE: &[Of] = &[WHAT, Of::new("Cluster", place).minor(), STATE, ORIGIN, STARTED, TOOK];
const IN_CLUSTER: &[Of] = &[WHAT, STATE, ORIGIN, STARTED, TOOK];

/// The table, and the read behind it. Pages are cut by key, so new tasks move only the first one.
pub fn view(question: Signal<Question>, with_place: bool) -> (AnyView, Source) {
    let tasks = Query::<Page<Task>>::live(&[Collection::Tasks], move || {
        question.get().and("cursor", &cursor().1).and("limit", &PAGE_SIZE.to_string()).at("/tasks")
    });
    let gaps = gaps::read(Signal::derive(move || match cursor().0 {
        Some(ceiling) => question.get().and("to", &ceiling.to_string()),
        None => question.get(),
    }));
    let columns = if with_place { EVERYWHERE } else { IN_CLUSTER };
    let read = move || {
        let (page, gaps) =
            (tasks.get()?, gaps.get().filter(|_| !gaps.source.is_behind() || cursor().0.is_none()));
        let by_words = !question.get().get("q").is_empty();
        // Words pick out a few things, and another connection's trouble is nothing to those.
        let bears = |gap: &&Gap| !by_words || page.items.iter().any(|task| task.connection == gap.connection);
        let gaps: Vec<_> = gaps.iter().flat_map(|gaps| &gaps.items).filter(bears).collect();
        Some(rows(&page, &gaps, columns))
    };
    let empty = move || {
        let unseen = gaps.map(|gaps| gaps::places(&Vec::from_iter(&gaps.items)));
        tasks.map(|page| Some(empty(page, &unseen))).unwrap_or_else(none_yet)
    };
    let table = Table::new("Tasks", columns).styled("table list history");
    (paged(table, tasks.source, Box::new(read), Signal::derive(empty)), tasks.source)
}

/// The address's cursor is the server's, after the moment at which the page before stopped. Without that,
/// a gap that lies between two pages would be on neither.
fn cursor() -> (Option<Time>, String) {
    let whole = router::param("cursor");
    let parts = whole.split_once('~').and_then(|(millis, own)| Some((millis.parse().ok()?, own.to_owned())));
    parts.map_or((None, whole), |(millis, own)| (Some(Time::from_millis(millis)), own))
}

fn rows(page: &Page<Task>, gaps: &[&Gap], columns: &[Of]) -> Page<Row> {
    let starts: Vec<_> = page.items.iter().map(|task| task.started_at).collect();
    let reached = page.scanned_to.filter(|_| starts.len() < PAGE_SIZE).or(starts.last().copied());
    let floor = page.next.as_ref().and(reached).unwrap_or_default();
    let mut tasks = page.items.iter().map(|task| Row::of(&task.id, task, columns));
    let places = if starts.is_empty() { vec![] } else { gaps::between(gaps, &starts, floor) };
    let with_place = columns.len() == EVERYWHERE.len();
    let items = places.iter().flat_map(|gaps| gaps::rows(gaps, with_place).into_iter().chain(tasks.next()));
    Page {
        items: items.collect(),
        total: page.total,
        total_capped: page.total_capped,
        scanned_to: page.scanned_to,
        next: page.next.as_ref().map(|next| format!("{}~{next}", floor.millis())),
    }
}

/// `unseen` names the connections that had gaps.
fn empty(page: &Page<Task>, unseen: &str) -> Empty {
    if let Some(at) = page.scanned_to.filter(|_| page.next.is_some()) {
        let text = format!("Older tasks than {} have not been searched yet.", clock::exact(at));
        return Empty::new(Icon::Clock, "Nothing found so far", &text);
    }
    if !router::param("cursor").is_empty() {
        let first = Action::new("Back to the newest", adjust(&[("cursor", "")]), Look::Button);
        return Empty::new(Icon::Search, "No older tasks match", "The search has reached its end.")
            .offer(Some(first));
    }
    let (mut empty, words) = (lists::unless_filtered(FILTERS, none_yet()), searchable(&router::param("q")));
    // A line from a log has words that no task does.
    if let Some(id) = pasted_id(&words).filter(|_| words.trim().contains([' ', '"'])) {
        empty = empty.offer(Some(Action::new(
            &format!("Search for {id} alone"),
            adjust(&[("q", id)]),
            Look::Button,
        )));
    }
    if !words.trim().is_empty() {
        empty = empty.adding("A fault that came with no task is not in the history: look under Faults.");
    }
    match unseen {
        "" => empty,
        _ => empty.adding(&format!("For a time {unseen} could not be seen, so something may be missing.")),
    }
}

fn what(task: &Task) -> Cell {
    let ticket = task.ticket.clone().map(Cell::Tag);
    let folded = (task.folded > 1).then(|| Cell::Tag(count(i64::from(task.folded), "step")));
    let title = Cell::Line([link(task)].into_iter().chain(ticket).chain(folded).collect());
    let error = task.error.as_ref().map(|fault| excerpt("excerpt bad", &fault.message));
    let reason = task.reason.as_ref().map(|reason| excerpt("excerpt", reason));
    let parent = task.parent.clone().map(|id| {
        let words = if task.parent_inferred {
            "Likely part of a change made here"
        } else {
            "Part of a change made here"
        };
        Cell::link(&Route::Task(id), words)
    });
    let children = task.children.iter().take(CHILDREN).map(|child| {
        let id = child.provider_id.clone().map_or(Cell::Blank, Cell::Code);
        Cell::Styled("child", vec![Cell::Status(Status::of_task(child)), link(child), id])
    });
    let more = task.children.len().checked_sub(CHILDREN).filter(|more| *more > 0);
    let more = more.map(|more| Cell::Styled("child", vec![Cell::Text(format!("and {more} more"))]));
    Cell::Stack(
        [Some(title), error.or(reason), parent].into_iter().flatten().chain(children).chain(more).collect(),
    )
}

/// The start of a text that may be a whole stack trace.
fn excerpt(class: &'static str, text: &str) -> Cell {
    let end = text.char_indices().nth(240).map(|(at, _)| at);
    let start =
        end.and_then(|end| text.get(..end)).map_or_else(|| text.to_owned(), |start| format!("{start}…"));
    Cell::Styled(class, vec![Cell::Text(start)])
}

/// A task with no cluster, such as a template's, shows its connection alone.
fn place(task: &Task) -> Cell {
    if task.cluster_name.is_empty() {
        Cell::Dim(format!("Connection {}", task.connection))
    } else {
        Cell::Stack(vec![cluster(task), Cell::dim(&task.connection)])
    }
}

fn origin(task: &Task) -> Cell {
    let icon = match task.origin {
        Origin::Console => Icon::Person,
        Origin::Provider => Icon::Connection,
        Origin::Observed => Icon::Eye,
    };
    Cell::Stack(vec![
        Cell::Status(Status::new(Tone::Neutral, icon, task.origin.as_str())),
        Cell::note(&task.actor),
    ])
}
