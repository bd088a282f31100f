//! What people have written on a task.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{MAX_NOTE, NewNote, Note, TaskContext};

use crate::api::{Method, Request};
use crate::change::at_most;
use crate::query::Query;
use crate::route::Overlay;
use crate::ui::{
    Action, Buttons, Cell, Confirmation, Form, Input, Look, all, card, cell, confirm, each, errors_of,
    loaded, nothing, watch, when,
};
use crate::{clock, live, router, session};

const REMOVE: &str = "note.remove";

/// By person and task. They outlive the page, so that one can look something up halfway through a note.
static DRAFTS: LazyLock<ArcRwSignal<BTreeMap<String, String>>> = LazyLock::new(|| {
    window_event_listener(ev::beforeunload, |leaving| {
        if DRAFTS.read_untracked().values().any(|draft| !draft.trim().is_empty()) {
            leaving.prevent_default();
        }
    });
    ArcRwSignal::default()
});

pub fn view(id: String, context: Query<TaskContext>) -> AnyView {
    let adding = watch(
        || session::holds(Role::Support),
        move |may| match may {
            true => form(&id),
            false => {
                view! { <p class="card-foot dim">"Adding a note needs the support role."</p> }.into_any()
            }
        },
    );
    let to_remove = move || {
        let Overlay { name, on, .. } = router::overlay();
        find(context, &on).filter(|note| name == REMOVE && may_remove(note))
    };
    let body = view! { <div class="notes">{loaded(context.source, move || list(context))}{adding}</div> };
    all([
        card("Notes", nothing(), body.into_any()),
        watch(to_remove, |note| note.map_or_else(nothing, removal)),
    ])
}

fn find(context: Query<TaskContext>, id: &str) -> Option<Note> {
    context.get()?.notes.iter().find(|note| note.id == id).cloned()
}

fn may_remove(note: &Note) -> bool {
    session::current().is_some_and(|session| {
        let role = session.actor.access.highest();
        role == Role::Admin || (role >= Role::Support && session.actor.id == note.author_id)
    })
}

fn list(context: Query<TaskContext>) -> AnyView {
    let ids = Signal::derive(move || context.map(|it| it.notes.iter().map(|note| note.id.clone()).collect()));
    let draw = Callback::new(move |id: String| untrack(|| find(context, &id)).map_or_else(nothing, entry));
    all([
        when(move || ids.with(Vec::is_empty), || view! { <p class="dim">"No notes yet."</p> }.into_any()),
        view! { <ol>{each(ids, draw)}</ol> }.into_any(),
    ])
}

fn entry(note: Note) -> AnyView {
    let (about, text) = (Cell::Line(vec![Cell::text(&note.author), Cell::Exact(note.at)]), note.text.clone());
    let remove = cell(move || {
        let remove =
            may_remove(&note).then(|| Action::new("Remove", Overlay::link(REMOVE, &note.id), Look::Button));
        Cell::Actions(String::new(), Vec::from_iter(remove))
    });
    view! { <li>{about.view()}{remove}<p class="text written">{text}</p></li> }.into_any()
}

fn form(task: &str) -> AnyView {
    let person = session::current().map(|session| session.actor.id).unwrap_or_default();
    let (key, path) = (StoredValue::new(format!("{person} {task}")), format!("/tasks/{task}/notes"));
    let draft = Signal::derive(move || DRAFTS.read().get(&key.get_value()).cloned().unwrap_or_default());
    let set = Callback::new(move |text| DRAFTS.update(|drafts| _ = drafts.insert(key.get_value(), text)));

    let errors = Signal::derive(move || errors_of(vec![("/text", at_most(MAX_NOTE, &draft.get()))]));
    let form = Form::new(errors).unfocused();
    let help = "Everyone who can see this task can read it, and it goes into the report.";
    let field = form.field("/text", "New note", help, &|wiring| Input::new(draft, set).lines(wiring, 3));
    form.view(field, Buttons::new("Add note"), move || {
        let text = draft.get_untracked();
        form.send(Request::post(&path).body(&NewNote { text: text.clone() }), move |_| {
            // What was typed while it was on its way stays.
            let now = draft.get_untracked();
            set.run(now.strip_prefix(&text).unwrap_or(&now).trim_start().to_owned());
            live::refresh();
            Ok(())
        });
    })
}

fn removal(note: Note) -> AnyView {
    let first = note.text.lines().next().unwrap_or_default();
    let start: String = first.chars().take(120).collect();
    let more = if start == note.text { "" } else { "…" };
    confirm(Confirmation {
        title: "Remove this note?".to_owned(),
        lines: vec![
            format!("{} wrote on {}: “{start}{more}”", note.author, clock::exact(note.at)),
            "It is removed for everyone. This cannot be undone.".to_owned(),
        ],
        verb: "Remove the note",
        danger: true,
        request: Request::new(Method::DELETE, format!("/notes/{}", note.id)),
    })
}
