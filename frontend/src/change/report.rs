//! How a task went, part by part: its stages, its events and its results.

use leptos::prelude::*;
use quarterdeck_core::api::Collection;
use quarterdeck_core::task::{Event, Origin, TaskDetail, TaskState};

use super::timeline::Timeline;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Notice, Status, Table, Tone, all, card, cell, loaded, nothing, notices, watch, when};

/// A task, and for a change made here the provider's task that carries it out.
#[derive(Clone, Copy)]
pub struct Followed {
    pub task: Query<TaskDetail>,
    pub(super) child: Query<TaskDetail>,
}

impl Followed {
    pub fn new(id: String) -> Self {
        let task = read_task(Signal::stored(id));

        let child = read_task(Signal::derive(move || task.map(carrier).unwrap_or_default()));
        Self { task, child }
    }

    /// The steps of a change made here, or the routine ones that a task stands for.
    pub fn steps(self) -> AnyView {
        all([
            when(move || self.task.map(is_ours), move || timeline("Steps", self.task, nothing)),
            when(
                move || self.task.map(is_folded),
                move || table("Steps", &["When", "What"], self.task, events),
            ),
        ])
    }

    /// What the provider tells of the task, or of the one that the change caused.
    pub fn report(self) -> AnyView {
        let Self { task, child } = self;
        let source = move || {
            cell(move || child.map(|it| Cell::link(&Route::Task(it.task.id.clone()), &it.task.title)))
        };
        all([
            when(move || task.map(|it| !is_ours(it) && !is_folded(it)), move || report(task, nothing)),
            when(
                move || task.map(carrier).is_some(),
                move || loaded(child.source, move || report(child, source)),
            ),
        ])
    }

    /// What was noted here while a change was made.
    pub fn history(self) -> AnyView {
        when(move || self.task.map(is_ours), move || table("History", &["When", "What"], self.task, events))
    }
}

/// Nothing is read while the id is empty.
pub fn read_task(id: Signal<String>) -> Query<TaskDetail> {
    Query::live(&[Collection::Tasks], move || match id.get().as_str() {
        "" => String::new(),
        id => format!("/tasks/{id}"),
    })
}

fn is_ours(detail: &TaskDetail) -> bool {
    detail.task.origin == Origin::Console
}

fn is_folded(detail: &TaskDetail) -> bool {
    detail.task.folded > 0
}

/// The id of the provider's task that carries a change out. Of several, the one under way, or else the last.
fn carrier(detail: &TaskDetail) -> Option<String> {
    let theirs =
        detail.task.children.iter().filter(|child| is_ours(detail) && child.origin == Origin::Provider);
    Some(theirs.max_by_key(|child| (child.state.is_open(), child.started_at))?.id.clone())
}

fn report(task: Query<TaskDetail>, source: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let unread = |it: &TaskDetail| {
        let older = (!it.stages.is_empty()).then_some("Those below are from an earlier read.");
        Vec::from_iter(
            it.unread.then(|| Notice::new(Tone::Neutral, "Its stages are still being read").say(older)),
        )
    };
    all([
        notices(move || task.map(unread)),
        timeline("Stages", task, source),
        table("Events", &["When", "What"], task, events),
        table("Results", &["Item", "State"], task, results),
    ])
}

fn timeline(
    title: &'static str,
    task: Query<TaskDetail>,
    aside: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    when(
        move || task.map(|it| !it.stages.is_empty()),
        move || card(title, aside(), watch(move || task.map(|it| Timeline::of(title, it)), Timeline::view)),
    )
}

fn table(
    title: &'static str,
    headings: &'static [&'static str],
    task: Query<TaskDetail>,
    rows: fn(&TaskDetail) -> Vec<Vec<Cell>>,
) -> AnyView {
    watch(
        move || task.map(rows),
        move |rows| match rows.is_empty() {
            true => nothing(),
            false => card(title, nothing(), Table::of_cells(title, headings, rows)),
        },
    )
}

fn events(detail: &TaskDetail) -> Vec<Vec<Cell>> {
    let row = |Event { at, message, level, reason }: &Event| {
        let about = [level.as_deref().map(Cell::level), reason.clone().map(Cell::Code)];
        let about = Cell::Line(about.into_iter().flatten().collect());
        vec![at.map_or(Cell::dim("No time"), Cell::Exact), Cell::Stack(vec![Cell::text(message), about])]
    };
    detail.events.iter().map(row).collect()
}

/// Failed ones first.
fn results(TaskDetail { results, .. }: &TaskDetail) -> Vec<Vec<Cell>> {
    let having = |failed| results.iter().filter(move |one| (one.state == TaskState::Failed) == failed);
    let rows = having(true).chain(having(false)).map(|one| {
        let own_word = one.provider_status.clone().filter(|_| one.state == TaskState::Unknown);
        let state = vec![Cell::Status(Status::of_state(one.state)), own_word.map_or(Cell::Blank, Cell::Code)];
        vec![Cell::Code(one.item.clone()), Cell::Line(state)]
    });
    rows.collect()
}
