//! Setting and lifting a guard.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{Guard, GuardKind, MAX_GUARD_REASON, NewGuard};

use super::{FREEZE, LIFT, LOCK, MARK_CLUSTER, MARK_CONNECTION};
use crate::api::{Method, Request};
use crate::change::at_most;
use crate::clock::{self, End};
use crate::pages::lists;
use crate::router;
use crate::ui::{
    Buttons, Cell, Confirmation, Form, Input, Options, Shape, all, confirm, errors_of, finish, nothing,
    overlay, select,
};

/// `id` is that of a cluster, a connection or a guard, or empty.
pub fn dialog(id: String) -> AnyView {
    let new =
        |kind| NewGuard { kind, cluster: None, connection: None, label: None, reason: None, until: None };
    match untrack(router::overlay).name.as_str() {
        LOCK => simple(NewGuard { cluster: Some(id), ..new(GuardKind::Lock) }),
        MARK_CLUSTER => simple(NewGuard { cluster: Some(id), ..new(GuardKind::Managed) }),
        MARK_CONNECTION => simple(NewGuard { connection: Some(id), ..new(GuardKind::Managed) }),
        FREEZE => freeze(id, new(GuardKind::Freeze)),
        LIFT => lists::about_one("/guards", id, |it: &Guard| it.id.as_deref().unwrap_or_default(), lift),
        _ => nothing(),
    }
}

fn check_reason(reason: RwSignal<String>, needed: Option<&str>) -> Result<(), String> {
    match needed.filter(|_| reason.get().trim().is_empty()) {
        Some(prompt) => Err(prompt.to_owned()),
        None => at_most(MAX_GUARD_REASON, &reason.get()),
    }
}

/// A lock or a mark.
fn simple(new: NewGuard) -> AnyView {
    let is_lock = new.kind == GuardKind::Lock;
    let reason = RwSignal::new(String::new());
    let needed = (!is_lock).then_some("Say what manages it.");
    let form = Form::new(Signal::derive(move || errors_of(vec![("/reason", check_reason(reason, needed))])))
        .guarded();
    let (title, verb, label, help) = match is_lock {
        true => (
            "Lock against deletion",
            "Lock",
            "Reason (optional)",
            "It can still be scaled, edited and upgraded.",
        ),
        false => (
            "Mark as managed elsewhere",
            "Mark",
            "Managed by",
            "Such as Terraform. Every plan will warn of it.",
        ),
    };
    let body = Input::of(reason).field(form, "/reason", label, help);
    let form = form.view(body, Buttons::new(verb).cancel(), move || {
        form.send(
            Request::post("/guards").body(&NewGuard { reason: Some(reason.get()), ..new.clone() }),
            finish,
        );
    });
    overlay(Shape::Centred, title.into(), form)
}

fn freeze(connection: String, new: NewGuard) -> AnyView {
    let (connection, label, reason) = (RwSignal::new(connection), RwSignal::default(), RwSignal::default());
    let tomorrow = untrack(clock::now) + Duration::from_secs(86_400);
    let end = RwSignal::new(untrack(|| {
        clock::plain(tomorrow - Duration::from_millis(tomorrow.millis() as u64 % 60_000))
    }));
    let until = move || clock::typed(&end.get(), End::To).ok_or("Write it as 2027-01-31 14:05.".to_owned());
    let given = |text: RwSignal<String>| Some(text.get()).filter(|text| !text.is_empty());
    let form = Form::new(Signal::derive(move || {
        let place =
            given(connection).or(given(label)).ok_or("Choose a connection, a label or both.".to_owned());
        errors_of(vec![
            ("/connection", place.map(drop)),
            ("/until", until().map(drop)),
            ("/reason", check_reason(reason, Some("Say why."))),
        ])
    }))
    .guarded();

    let (connections, labels) = (lists::connections(), lists::labels());
    let choice = |path, title, any: &'static str, value: RwSignal<String>, options: Signal<Options>| {
        let options = Signal::derive(move || [vec![(String::new(), any.to_owned())], options.get()].concat());
        form.field(path, title, "", &|wiring| {
            select(wiring, options, value.into(), Callback::new(move |it| value.set(it)))
        })
    };
    let names = move || {
        connections.map(|page| page.items.iter().map(|it| (it.id.clone(), it.name.clone())).collect())
    };
    let written = move || labels.map(|page| page.items.iter().map(|it| (it.clone(), it.clone())).collect());
    let body = all([
        Cell::dim("A freeze covers one connection, one label, or one label within a connection.").view(),
        choice("/connection", "Connection", "Any connection", connection, Signal::derive(names)),
        choice("/label", "Label", "Any label", label, Signal::derive(written)),
        Input::of(end).field(
            form,
            "/until",
            "Until",
            &format!("In {}. A date alone includes that day.", untrack(clock::zone)),
        ),
        Input::of(reason).field(form, "/reason", "Reason", "Everyone who is refused a change sees it."),
        Cell::dim(
            "Changes that are waiting are paused, and rollouts stop. What a provider already has goes on, but a change of several steps sends no more of them.",
        )
        .view(),
    ]);
    let form = form.view(body, Buttons::new("Freeze").cancel(), move || {
        let new = NewGuard {
            connection: given(connection),
            label: given(label),
            reason: given(reason),
            until: until().ok(),
            ..new.clone()
        };
        form.send(Request::post("/guards").body(&new), finish);
    });
    overlay(Shape::Panel, "Freeze changes".into(), form)
}

fn lift(guard: Guard) -> AnyView {
    let connection = guard.connection.map(|name| format!("all of the connection {name}"));
    let place = guard.cluster_name.or(guard.label).or(connection).unwrap_or_default();
    let paused = (guard.kind == GuardKind::Freeze)
        .then(|| "What it paused stays paused until someone confirms it.".to_owned());
    confirm(Confirmation {
        title: format!("Lift the guard on {place}?"),
        lines: [guard.summary].into_iter().chain(paused).collect(),
        verb: "Lift",
        danger: true,
        request: Request::new(Method::DELETE, format!("/guards/{}", guard.id.unwrap_or_default())),
    })
}
