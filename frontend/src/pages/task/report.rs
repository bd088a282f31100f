//! A task as Markdown, for a ticket.

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{Problem, TaskContext};

use crate::api::{Method, Request};
use crate::query::Query;
use crate::route::{Overlay, with_params};
use crate::ui::{
    Action, Icon, Look, Notice, Shape, Tone, all, button, card, code_block, loaded, nothing, notices,
    overlay, watch, when,
};
use crate::{clipboard, clock, router};

const SHOW: &str = "task.report";

#[derive(Clone, PartialEq)]
enum Copying {
    Idle,
    Asked,
    Done,
    /// The browser did not allow it.
    Refused,
    Unread(Box<Problem>),
}

pub fn view(id: String, context: Query<TaskContext>) -> AnyView {
    let path =
        Signal::derive(move || with_params(&format!("/tasks/{id}/report"), &[("zone", &clock::zone())]));
    let state = RwSignal::new(Copying::Idle);
    let notes = Memo::new(move |_| context.map(|it| it.notes.len()));
    // What was copied lacks a later note.
    Effect::watch(
        move || notes.get(),
        move |_, _, _| {
            state.update(|state| {
                if *state == Copying::Done {
                    *state = Copying::Idle;
                }
            })
        },
        false,
    );
    let press = Callback::new(move |()| copy(path.get_untracked(), state));
    let buttons = all([
        button(Some(Icon::Copy), "Copy report".into(), press),
        Action::new("Show the text", Overlay::link(SHOW, ""), Look::Button).button(),
    ]);
    let body = view! {
        <div class="report">
            <p class="dim">"Markdown for a ticket, with the notes and a permanent link. Secrets are redacted."</p>
            <span class="actions">{buttons}</span>
            <div aria-live="polite">{notices(move || Vec::from_iter(notice(state.get())))}</div>
        </div>
    };
    all([
        card("Report", nothing(), body.into_any()),
        when(|| router::overlay().name == SHOW, move || text(path)),
    ])
}

/// It is read at each press, so that it has the latest notes.
fn copy(path: String, state: RwSignal<Copying>) {
    if state.get_untracked() == Copying::Asked {
        return;
    }
    state.set(Copying::Asked);
    let copied = clipboard::copy(async move {
        let reply = Request::new(Method::GET, path).send().await;
        reply.map(|reply| reply.text).map_err(|problem| state.try_set(Copying::Unread(problem))).ok()
    });
    spawn_local(async move {
        let end = if copied.await { Copying::Done } else { Copying::Refused };
        if state.try_get_untracked() == Some(Copying::Asked) {
            state.set(end);
        }
    });
}

fn notice(state: Copying) -> Option<Notice> {
    Some(match state {
        Copying::Idle => return None,
        Copying::Asked => Notice::new(Tone::Neutral, "Copying…"),
        Copying::Done => Notice::new(Tone::Good, "Report copied"),
        Copying::Refused => Notice::new(Tone::Warn, "The browser did not allow copying")
            .say(Some("Show the text, and copy it from there.")),
        Copying::Unread(problem) => Notice::new(Tone::Bad, "Nothing was copied").problem(&problem),
    })
}

fn text(path: Signal<String>) -> AnyView {
    let report = Query::text(move || path.get());
    let block =
        move || watch(move || report.map(String::clone), |text| code_block("the report", text.into_any()));
    let body = view! { <div class="form-body long">{loaded(report.source, block)}</div> };
    overlay(Shape::Panel, "Report".into(), body.into_any())
}
