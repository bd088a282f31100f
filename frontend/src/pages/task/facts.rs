//! Who, where, when and why: a task's details.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{ApprovalState, TaskContext};
use quarterdeck_core::task::{Origin, Task, TaskDetail};
use quarterdeck_core::text::count;

use super::links;
use crate::pages::tasks;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Column, card, facts, nothing};
use crate::{age, change, clock};

/// A task, with what has been read around it so far.
struct Known {
    detail: Arc<TaskDetail>,
    context: Option<Arc<TaskContext>>,
    parent: Option<Arc<TaskDetail>>,
}

const FACTS: &[Column<Known>] = &[
    Column::new("Cluster", cluster),
    Column::new("Acts on", |it| match links::target(&it.detail.task, it.is_connected()) {
        // A fleet that is gone has only the provider's id left.
        Cell::Blank => it.detail.provider_fleet.clone().map_or(Cell::Blank, Cell::Id),
        link => link,
    }),
    Column::new("Connection", connection),
    Column::new("Action", |it| Cell::Code(it.detail.task.kind.clone())),
    Column::new("Origin", |it| Cell::text(tasks::origin_title(it.detail.task.origin))),
    Column::new("Part of", |it| {
        it.parent.as_ref().map_or(Cell::Blank, |parent| links::parent(&it.detail.task, &parent.task))
    }),
    Column::new("Rollout", |it| {
        it.detail
            .rollout
            .clone()
            .map_or(Cell::Blank, |id| Cell::link(&Route::Rollout(id), "Open the rollout"))
    }),
    Column::new("By", actor),
    Column::new("Approved by", |it| {
        let approval = it.detail.approval.as_ref().filter(|it| it.state == ApprovalState::Approved);
        approval.map_or(Cell::Blank, |it| Cell::maybe(&it.by))
    }),
    Column::new("Ticket", |it| {
        let search = |text: String| Cell::Link { href: Route::Tasks.with(&[("q", &text)]), text };
        it.request().ticket.clone().map_or(Cell::Blank, search)
    }),
    Column::new("Reason", |it| {
        it.request()
            .reason
            .clone()
            .map_or(Cell::Blank, |text| Cell::Styled("written", vec![Cell::Text(text)]))
    }),
    Column::new("Not before", |it| it.detail.not_before.map_or(Cell::Blank, Cell::Exact)),
    Column::new("Started", |it| if it.is_observed() { Cell::Blank } else { it.start() }),
    Column::new("Seen", |it| if it.is_observed() { it.start() } else { Cell::Blank }),
    Column::new("Ended", |it| match it.detail.task.ended_at {
        Some(end) if it.is_observed() && end == it.detail.task.started_at => Cell::Blank,
        end => end.map_or(Cell::Absent, Cell::Exact),
    }),
    Column::new("Duration", duration),
    Column::new("Stage", |it| it.detail.current_stage.clone().map_or(Cell::Blank, Cell::Text)),
    Column::new("Provider's type", |it| it.detail.provider_kind.clone().map_or(Cell::Blank, Cell::Code)),
    Column::new("Provider's status", |it| {
        it.detail.task.provider_status.clone().map_or(Cell::Blank, Cell::Code)
    }),
    Column::new("Provider's id", |it| it.detail.task.provider_id.clone().map_or(Cell::Blank, Cell::Id)),
];

pub fn view(task: Query<TaskDetail>, context: Query<TaskContext>) -> AnyView {
    let parent =
        change::read_task(Signal::derive(move || task.map(|it| it.task.parent.clone().unwrap_or_default())));
    let show = move |make: fn(&Known) -> Cell| {
        let Some(detail) = task.get() else { return Cell::Blank };
        let parent = parent.get().filter(|parent| detail.task.parent.as_ref() == Some(&parent.task.id));
        make(&Known { detail, context: context.get(), parent })
    };
    card("Details", nothing(), facts(show, FACTS))
}

impl Known {
    fn is_connected(&self) -> bool {
        self.context.as_ref().is_some_and(|context| !context.connection_removed)
    }

    fn is_observed(&self) -> bool {
        self.detail.task.origin == Origin::Observed
    }

    fn start(&self) -> Cell {
        Cell::Exact(self.detail.task.started_at)
    }

    /// The task that says who asked, and why. A parent that is only inferred lends nobody's name.
    fn request(&self) -> &Task {
        let own = &self.detail.task;
        self.parent.as_ref().filter(|_| !own.parent_inferred).map_or(own, |parent| &parent.task)
    }
}

fn cluster(it: &Known) -> Cell {
    let task = &it.detail.task;
    match it.context.as_ref().and_then(|context| context.cluster_deleted_at) {
        _ if task.cluster_name.is_empty() => Cell::Blank,
        None => tasks::cluster(task),
        Some(at) => Cell::Stack(vec![
            tasks::cluster(task),
            Cell::Line(vec![Cell::dim("Since deleted, found gone on"), Cell::Exact(at)]),
        ]),
    }
}

fn connection(it: &Known) -> Cell {
    let name = &it.detail.task.connection;
    match it.context.as_ref().map(|context| context.connection_removed) {
        Some(false) => Cell::link(&Route::connection(name), name),
        Some(true) => Cell::Stack(vec![Cell::text(name), Cell::dim("Since removed from Quarterdeck")]),
        None => Cell::text(name),
    }
}

fn actor(it: &Known) -> Cell {
    it.request().actor.as_deref().map_or_else(|| Cell::dim("Nobody is named"), Cell::text)
}

/// Without a change's wait in the queue, as the usual is.
fn duration(it: &Known) -> Cell {
    let (task, now) = (&it.detail.task, untrack(clock::now));
    let Some(ran) = it.detail.ran_for(now) else { return Cell::Blank };
    let own = match task.ended_at {
        Some(_) => Cell::Text(age::precise(ran)),
        None => Cell::Elapsed(now - ran, None),
    };
    let usual = it.context.as_ref().map(|context| match context.usual_seconds {
        Some(usual) => {
            let (usual, of) = (Duration::from_secs(usual), count(context.usual_of.into(), "task"));
            format!("Usually {}, the median of {of} like it", age::precise(usual))
        }
        None => "Too few like it to say what is usual".to_owned(),
    });
    Cell::Stack(vec![own, Cell::note(&usual)])
}
