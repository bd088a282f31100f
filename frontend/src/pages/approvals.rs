//! The inbox of changes that wait for a second person, and the dialog in which one is decided.

use leptos::prelude::*;
use quarterdeck_core::api::{self, Collection, Decision, MAX_REASON, Page};
use quarterdeck_core::task::TaskDetail;

use super::task::links;
use crate::api::Request;
use crate::parts::{self, part};
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{
    Action, Buttons, Cell, Column, Empty, Form, Head, Icon, Input, Look, Shape, Tone, all, errors_of,
    fact_list, finish, loaded, nothing, overlay, page, paged_table, watch,
};
use crate::{change, router, wording};

pub const APPROVE: &str = "approve";
pub const REJECT: &str = "reject";

type Of = Column<api::Request>;

const COLUMNS: &[Of] = &[
    Of::new("Change", |api::Request { task, .. }| {
        let place = wording::place(&[&task.cluster_name, &task.connection]);
        Cell::Stack(vec![Cell::link(&Route::Task(task.id.clone()), &task.title), Cell::Dim(place)])
    }),
    Of::new("Asked by", |it| Cell::maybe(&it.task.actor)).minor(),
    Of::new("Asked", |it| Cell::Relative(it.approval.at)).minor(),
    Of::new("Reason", |it| Cell::Stack(vec![Cell::maybe(&it.task.reason), Cell::note(&it.task.ticket)]))
        .wide(),
    Of::new("", |it| {
        let action = |(label, name)| {
            Action::new(label, Overlay::link(name, &it.task.id), Look::Button)
                .unless(it.approval.unavailable.clone())
        };
        Cell::Actions(it.task.title.clone(), [("Reject", REJECT), ("Review", APPROVE)].map(action).into())
    }),
];

pub fn view() -> AnyView {
    let inbox = Query::<Page<api::Request>>::live(&[Collection::Tasks], || "/approvals".to_owned());
    let head = || {
        Head::new(
            "Approvals",
            "Changes that are sent only once a second person agrees. Each waits for a day.",
        )
    };
    let empty = || {
        let text = "Changes wait here when their connection has require_approval in the config file.";
        Empty::new(Icon::Inbox, "Nothing is waiting", text)
    };
    page(head, vec![paged_table("Approvals", inbox, |it| &it.task.id, COLUMNS, empty), dialogs()])
}

pub fn dialogs() -> AnyView {
    watch(router::overlay, |Overlay { name, on, .. }| match name.as_str() {
        APPROVE | REJECT if !on.is_empty() => parts::overlay(part!(team, dialog), on),
        _ => nothing(),
    })
}

fn dialog(id: String) -> AnyView {
    let approves = untrack(router::overlay).name == APPROVE;
    let task = Query::<TaskDetail>::once(move || format!("/tasks/{id}"));
    let body = loaded(task.source, move || all(task.get().map(|detail| form(&detail, task, approves))));
    overlay(Shape::Panel, if approves { "Approve this change?" } else { "Reject this change?" }.into(), body)
}

/// The plan is shown whole, since that is what is agreed to.
fn form(detail: &TaskDetail, query: Query<TaskDetail>, approves: bool) -> AnyView {
    let task = &detail.task;
    if !detail.awaits_approval() {
        let open = Action::new("Open the task", Route::Task(task.id.clone()).href(), Look::Button);
        return Empty::new(Icon::Inbox, "It is not waiting for approval", "").offer(Some(open)).view();
    }
    let comment = RwSignal::new(String::new());
    let form = Form::new(Signal::derive(move || {
        let is_lacking = !approves && comment.get().trim().is_empty();
        let check = if is_lacking {
            Err("Say why, for whoever asked.".into())
        } else {
            change::at_most(MAX_REASON, &comment.get())
        };
        errors_of(vec![("/comment", check)])
    }))
    .guarded();
    let facts = [
        ("Cluster", Some(task.cluster_name.clone()).filter(|name| !name.is_empty())),
        ("Connection", Some(task.connection.clone())),
        ("Region", detail.region.clone()),
        ("Asked by", task.actor.clone()),
        ("Ticket", task.ticket.clone()),
        ("Reason", task.reason.clone()),
        ("Status", task.note.clone()),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| Some((label.to_owned(), Cell::Text(value?))));
    let (title, label) = (task.title.clone(), if approves { "Comment (optional)" } else { "Why" });
    let body = all([
        view! {
            <div class="subject" tabindex="-1" autofocus=approves>
                <h3>{title}</h3><small>"If anything in it differs when its turn comes, nothing is sent."</small>
            </div>
        }
        .into_any(),
        fact_list(facts.collect()),
        links::changes(query),
        change::consequences(detail.consequences.clone(), Tone::Neutral),
        form.field("/comment", label, "It stays with the task.", &|wiring| Input::of(comment).lines(wiring, 2)),
    ]);
    let (verb, name) = if approves { ("Approve and send", APPROVE) } else { ("Reject", REJECT) };
    let path = format!("/tasks/{}/{name}", task.id);
    form.view(body, Buttons::new(verb).danger(!approves).cancel(), move || {
        form.send(Request::post(&path).body(&Decision { comment: Some(comment.get()) }), finish);
    })
}
