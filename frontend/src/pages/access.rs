//! What people, tokens and screens share: a role, a choice of connections, and a secret that is shown once.

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::time::Time;

use super::lists;
use crate::ui::{
    Buttons, Cell, Form, Notice, Tone, all, cell, checkbox, code_block, loaded, select, watch, when,
};
use crate::wording::{capital, role_summary};
use crate::{live, router};

pub fn role(access: &Access) -> Cell {
    if access.is_nothing() {
        return Cell::dim("None");
    }
    let higher = access
        .higher
        .iter()
        .map(|one| Cell::Dim(format!("{} on {}", capital(one.role.as_str()), one.connection)));
    Cell::Stack([Cell::Text(capital(access.role.as_str()))].into_iter().chain(higher).collect())
}

pub fn reach(access: &Access) -> Cell {
    match &access.connections {
        None => Cell::dim("All"),
        Some(names) if names.is_empty() => Cell::Absent,
        Some(names) => Cell::Line(names.iter().cloned().map(Cell::Tag).collect()),
    }
}

pub fn check(connections: &Option<Vec<String>>) -> Result<(), String> {
    if connections.as_ref().is_some_and(Vec::is_empty) {
        Err("Choose at least one.".to_owned())
    } else {
        Ok(())
    }
}

pub fn fields(form: Form, access: RwSignal<Access>) -> AnyView {
    let role = Signal::derive(move || access.get().role.to_string());
    let set_role = Callback::new(move |word: String| {
        access.update(|access| access.role = word.parse().unwrap_or(access.role))
    });
    let roles = lists::words(Role::ALL.iter().map(|role| role.as_str()));
    let role = form.field("/role", "Role", "", &|wiring| {
        let summary = cell(move || Cell::dim(role_summary(access.get().role)));
        all([
            select(wiring, roles.clone().into(), role, set_role),
            view! { <p class="field-note">{summary}</p> }.into_any(),
        ])
    });

    let set_names = Callback::new(move |names| access.update(|access| access.connections = names));
    let reach = connection_choice(Signal::derive(move || access.get().connections), set_names);
    all([role, form.group("/connections", "Connections", "", reach)])
}

/// `None` is all of them.
pub fn connection_choice(names: Signal<Option<Vec<String>>>, set: Callback<Option<Vec<String>>>) -> AnyView {
    let everywhere = Signal::derive(move || names.get().is_none());
    let set_everywhere = Callback::new(move |on: bool| set.run((!on).then(Vec::new)));
    let some = move || {
        let connections = lists::connections();
        loaded(connections.source, move || {
            let offered = connections.map(|page| page.items.iter().map(|it| it.name.clone()).collect());
            let ticked = Signal::derive(move || names.get().unwrap_or_default());
            boxes(offered, ticked, Callback::new(move |names| set.run(Some(names))))
        })
    };
    all([
        checkbox("All connections, now and later".into_any(), None, everywhere, set_everywhere),
        when(move || !everywhere.get(), some),
    ])
}

/// One that is ticked but no longer offered stays until it is unticked.
pub fn boxes(mut offered: Vec<String>, ticked: Signal<Vec<String>>, set: Callback<Vec<String>>) -> AnyView {
    let gone: Vec<_> = ticked.get().into_iter().filter(|name| !offered.contains(name)).collect();
    offered.extend(gone);
    let boxes = all(offered.into_iter().map(|name| {
        let own = StoredValue::new(name.clone());
        let tick = Callback::new(move |on: bool| {
            let others = ticked.get_untracked().into_iter().filter(|name| *name != own.get_value());
            set.run(others.chain(on.then(|| own.get_value())).collect());
        });
        checkbox(name.into_any(), None, Signal::derive(move || ticked.get().contains(&own.get_value())), tick)
    }));
    view! { <div class="checks">{boxes}</div> }.into_any()
}

/// A link or a token, just made.
#[derive(Clone, PartialEq)]
pub struct Issued {
    /// "link" or "token".
    pub noun: &'static str,
    pub secret: String,
    pub instruction: String,
    pub expires_at: Time,
}

/// Shows `form` until it has issued a secret, and then the secret.
pub fn issuing(form: impl Fn(RwSignal<Option<Issued>>) -> AnyView + Send + 'static) -> AnyView {
    let issued = RwSignal::new(None);
    watch(move || issued.get(), move |done| done.map_or_else(|| form(issued), shown_once))
}

fn shown_once(issued: Issued) -> AnyView {
    live::refresh();
    router::guard(router::Loss::Secret, Signal::stored(true));
    let expiry = Cell::Line(vec![Cell::text("It expires on"), Cell::Exact(issued.expires_at)]);
    let body = all([
        Notice::new(Tone::Warn, &format!("Copy this {} now: it is shown only once", issued.noun))
            .line(expiry)
            .view(),
        code_block(&format!("the {}", issued.noun), issued.secret.into_any()),
        view! { <p>{issued.instruction}</p> }.into_any(),
    ]);
    Form::unchecked().view(body, Buttons::new("Done"), router::finish_overlay)
}
