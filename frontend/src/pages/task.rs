//! One task.

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::Cancel;
use quarterdeck_core::document::is_empty;
use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};

use super::{task_links, tasks};
use crate::api::Request;
use crate::change::Followed;
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{
    Action, Cell, Column, Confirmation, Head, Look, Tone, all, card, confirm, document_view, facts,
    json_card, loaded, nothing, page, watch, when,
};
use crate::{change, router, session};

const CANCEL: &str = "change.cancel";
const RESUME: &str = "change.resume";

const FACTS: &[Column<TaskDetail>] = &[
    Column::new("Cluster", |it| {
        if it.task.cluster_name.is_empty() { Cell::Blank } else { tasks::cluster(&it.task) }
    }),
    Column::new("Acts on", |it| match task_links::target(&it.task) {
        // A fleet that is gone has only the provider's id left.
        Cell::Blank => it.provider_fleet.clone().map_or(Cell::Blank, Cell::Id),
        link => link,
    }),
    Column::new("Connection", |it| Cell::link(&Route::connection(&it.task.connection), &it.task.connection)),
    Column::new("Action", |it| Cell::Code(it.task.kind.clone())),
    Column::new("Origin", |it| Cell::text(tasks::origin_title(it.task.origin))),
    Column::new("Caused by", |it| task_links::parent(&it.task)),
    Column::new("By", |it| Cell::maybe(&it.task.actor)),
    Column::new("Started", |it| Cell::Exact(it.task.started_at)),
    Column::new("Ended", |it| it.task.ended_at.map_or(Cell::Absent, Cell::Exact)),
    Column::new("Duration", |it| tasks::took(&it.task)),
    Column::new("Stage", |it| it.current_stage.clone().map_or(Cell::Blank, Cell::Text)),
    Column::new("Provider's type", |it| it.provider_kind.clone().map_or(Cell::Blank, Cell::Code)),
    Column::new("Provider's status", |it| Cell::code(&it.task.provider_status)),
    Column::new("Provider's id", |it| it.task.provider_id.clone().map_or(Cell::Absent, Cell::Id)),
];

pub fn view(id: String) -> AnyView {
    let followed = Followed::new(id);
    let task = followed.task;
    let head = move || {
        let head = task.map(|detail| Some(head(detail))).unwrap_or_else(|| Head::new("Task", ""));
        Head { parents: vec![Cell::link(&Route::Tasks, "Tasks")], ..head }
    };
    page(head, vec![loaded(task.source, move || body(followed))])
}

fn head(detail: &TaskDetail) -> Head {
    let task = &detail.task;
    let refusal = (!session::may(|access| access.role >= Role::Operator))
        .then(|| "This needs the operator role.".to_owned());
    let action =
        |label, name, look| Action::new(label, Overlay::link(name, ""), look).unless(refusal.clone());
    let (ours, state) = (task.origin == Origin::Console, state_here(detail));
    let head = Head {
        title: task.title.clone(),
        status: Cell::task(task),
        about: Cell::Id(task.id.clone()),
        ..Head::default()
    };
    head.offer(change::try_again(detail).map(|again| again.unless(refusal.clone())))
        .offer((ours && state.is_open()).then(|| action(cancel_verb(state), CANCEL, Look::Button)))
        .offer(
            (ours && state == TaskState::Paused).then(|| action("Confirm and send", RESUME, Look::Primary)),
        )
}

fn body(followed: Followed) -> AnyView {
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
        followed.steps(),
        part("At the provider", |it| !it.task.children.is_empty(), children),
        followed.report(),
        part("Changes", |it| !it.changes.is_empty(), task_links::changes),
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
    let details = card("Details", nothing(), facts(move |make| task.map(make), FACTS));
    // The question changes with the state, so that nobody withdraws what has meanwhile been sent.
    let asked = move || (router::overlay().name, task.map(|it| Some(state_here(it))));
    view! {
        {followed.standing()}
        <div class="split"><div>{story}</div><div>{details}</div></div>
        {watch(asked, move |(name, _)| task.map(|it| question(&name, it)).map_or_else(nothing, confirm))}
    }
    .into_any()
}

/// The provider's own tasks that a change caused.
fn children(task: Query<TaskDetail>) -> AnyView {
    let row = |child: &Task| {
        let inferred =
            child.parent_inferred.then(|| "Inferred: the provider does not say what caused it.".to_owned());
        tasks::feed_row(child, &inferred)
    };
    let rows = Signal::derive(move || task.map(|it| it.task.children.iter().map(row).collect()));
    tasks::feed("At the provider").view(rows, tasks::none_yet().into())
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
