//! One task.

mod facts;
pub mod links;
mod notes;
mod report;

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Cancel, Collection, TaskContext};
use quarterdeck_core::document::is_empty;
use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::text::count;

use super::{approvals, tasks};
use crate::api::Request;
use crate::change::Followed;
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{
    Action, Cell, Confirmation, Head, Look, Tone, all, card, cell, confirm, document_view, json_card, loaded,
    nothing, page, watch, when,
};
use crate::{change, router, session};

const CANCEL: &str = "change.cancel";
const RESUME: &str = "change.resume";

pub fn view(id: String) -> AnyView {
    let (followed, path) = (Followed::new(id.clone()), format!("/tasks/{id}/context"));
    let task = followed.task;
    // Of a task that cannot be read there is nothing more to ask.
    let context = Query::<TaskContext>::live(&[Collection::Tasks], move || {
        if task.source.has_data() { path.clone() } else { String::new() }
    });
    let head = move || {
        let is_gone = context.map(|it| it.connection_removed || it.cluster_deleted_at.is_some());
        let head = task.map(|detail| Some(head(detail, is_gone))).unwrap_or_else(|| Head::new("Task", ""));
        Head { parents: vec![Cell::link(&Route::Tasks, "Tasks")], ..head }
    };
    page(head, vec![loaded(task.source, move || body(&id, followed, context)), approvals::dialogs()])
}

/// `is_gone` if its cluster or its connection is, so that it cannot be tried again.
fn head(detail: &TaskDetail, is_gone: bool) -> Head {
    let task = &detail.task;
    let refusal = (!session::holds(Role::Operator)).then(|| "This needs the operator role.".to_owned());
    let action =
        |label, name, look| Action::new(label, Overlay::link(name, ""), look).unless(refusal.clone());
    let (ours, state) = (task.origin == Origin::Console, state_here(detail));
    let awaited = detail.approval.as_ref().filter(|_| detail.awaits_approval());
    let is_resumable = ours && state == TaskState::Paused && awaited.is_none();
    let decision = |label, name, look| {
        awaited
            .map(|it| Action::new(label, Overlay::link(name, &task.id), look).unless(it.unavailable.clone()))
    };
    let head = Head {
        title: task.title.clone(),
        status: Cell::task(task),
        about: Cell::Id(task.id.clone()),
        ..Head::default()
    };
    head.offer(change::try_again(detail).filter(|_| !is_gone).map(|again| again.unless(refusal.clone())))
        .offer((ours && state.is_open()).then(|| action(cancel_verb(state), CANCEL, Look::Button)))
        .offer(is_resumable.then(|| action("Confirm and send", RESUME, Look::Primary)))
        .offer(decision("Reject", approvals::REJECT, Look::Button))
        .offer(decision("Approve", approvals::APPROVE, Look::Primary))
}

fn body(id: &str, followed: Followed, context: Query<TaskContext>) -> AnyView {
    let task = followed.task;
    let part =
        move |title: &'static str, has: fn(&TaskDetail) -> bool, draw: fn(Query<TaskDetail>) -> AnyView| {
            when(move || task.map(has), move || card(title, nothing(), draw(task)))
        };
    let story = all([
        part(
            "Conflicts",
            |it| !it.conflicts.is_empty(),
            |task| watch(move || task.map(|it| it.conflicts.clone()), |all| change::conflicts(&all, &[])),
        ),
        when(
            move || {
                task.map(|it| it.task.state == TaskState::Failed && it.task.error.is_some())
                    && context.source.has_data()
            },
            move || similar(context),
        ),
        followed.steps(),
        part("At the provider", |it| !it.task.children.is_empty(), children),
        followed.report(),
        part("Changes", |it| !it.changes.is_empty(), links::changes),
        part(
            "What was confirmed",
            |it| !it.consequences.is_empty(),
            |task| change::consequences(task.map(|it| it.consequences.clone()), Tone::Neutral),
        ),
        followed.history(),
        when(
            move || task.map(|it| it.parameters.as_ref().is_some_and(|given| !is_empty(given))),
            move || {
                json_card("Parameters", "the parameters", move || {
                    task.map(|it| it.parameters.clone().unwrap_or_default())
                })
            },
        ),
        when(
            move || task.map(|it| it.document.is_some()),
            move || document_view(move || task.map(|it| it.document.clone().unwrap_or_default())),
        ),
    ]);
    let beside = all([
        facts::view(task, context),
        report::view(id.to_owned(), context),
        notes::view(id.to_owned(), context),
    ]);
    // The question changes with the state, so that nobody withdraws what has meanwhile been sent.
    let asked = move || (router::overlay().name, task.map(|it| Some(state_here(it))));
    view! {
        {followed.standing()}
        <div class="split"><div>{story}</div><div>{beside}</div></div>
        {watch(asked, move |(name, _)| task.map(|it| question(&name, it)).map_or_else(nothing, confirm))}
    }
    .into_any()
}

/// The provider's own tasks that a change caused.
fn children(task: Query<TaskDetail>) -> AnyView {
    let row = move |child: &Task| {
        let is_guess = child.parent_inferred && task.map(|it| it.task.folded == 0);
        let inferred = is_guess.then(|| "Inferred: the provider does not say what caused it.".to_owned());
        tasks::feed_row(child, &inferred.or(child.provider_id.clone()))
    };
    let rows = Signal::derive(move || task.map(|it| it.task.children.iter().map(row).collect()));
    tasks::feed("At the provider").view(rows, tasks::none_yet().into())
}

/// Whether the trouble is this task's alone.
fn similar(context: Query<TaskContext>) -> AnyView {
    const TITLE: &str = "Failed the same way";
    let summary = move |it: &TaskContext| {
        let (tasks, clusters) =
            (count(it.similar_total.into(), "other task"), count(it.similar_clusters.into(), "cluster"));
        let nearest = if it.similar.len() < it.similar_total as usize { ", the nearest shown" } else { "" };
        Cell::Dim(match (it.similar_total, it.similar_clusters) {
            (0, _) => "No other task, within half a day".to_owned(),
            (_, 0) => format!("{tasks}, within half a day{nearest}"),
            _ => format!("{tasks} on {clusters}, within half a day{nearest}"),
        })
    };
    let row = |other: &Task| tasks::feed_row(other, &Some(other.place().to_owned()));
    let rows = Signal::derive(move || context.map(|it| it.similar.iter().map(row).collect()));
    let table = move || tasks::feed(TITLE).view(rows, tasks::none_yet().into());
    card(TITLE, cell(move || context.map(summary)), when(move || !rows.with(Vec::is_empty), table))
}

/// A change that the provider has paused has been sent all the same, so it cannot be withdrawn or confirmed.
fn state_here(detail: &TaskDetail) -> TaskState {
    if detail.is_held() { TaskState::Running } else { detail.task.state }
}

fn cancel_verb(state: TaskState) -> &'static str {
    if state == TaskState::Running { "Stop following" } else { "Withdraw" }
}

fn question(name: &str, detail: &TaskDetail) -> Option<Confirmation> {
    let (TaskDetail { task, consequences, .. }, state) = (detail, state_here(detail));
    let about = match task.cluster_name.as_str() {
        "" => format!("{}, at {}.", task.title, task.connection),
        cluster => format!("{}, on {cluster} at {}.", task.title, task.connection),
    };
    let (verb, lines, path) = match (name, state) {
        _ if task.origin != Origin::Console => return None,
        (RESUME, TaskState::Paused) => ("Confirm and send", consequences.clone(), "resume"),
        (CANCEL, TaskState::Running) => {
            let text = "The provider already has this change, and this does not stop it. Quarterdeck only \
                        stops watching for the result, and sends no further step.";
            (cancel_verb(state), vec![text.to_owned()], "cancel")
        }
        (CANCEL, TaskState::Queued | TaskState::Paused) => {
            (cancel_verb(state), vec!["What has not been sent never will be.".to_owned()], "cancel")
        }
        _ => return None,
    };
    let mut request = Request::post(format!("/tasks/{}/{path}", task.id));
    if name == CANCEL {
        request = request.body(&Cancel { only_unsent: state != TaskState::Running });
    }
    Some(Confirmation {
        title: format!("{verb} this change?"),
        lines: [vec![about], lines].concat(),
        verb,
        danger: false,
        request,
    })
}
