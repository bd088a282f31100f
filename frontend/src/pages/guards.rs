//! Locks, freezes and marks: all of them, and those on one cluster or connection.

mod form;

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{ClusterDetail, Collection, Guard, GuardKind, MAX_LIMIT, Page};

use super::lists::ESTATE;
use crate::parts::{self, part};
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{
    Action, Cell, Column, Empty, Head, Icon, Look, Status, Tone, cell, list_path, nothing, page, paged_table,
    watch,
};
use crate::{router, session};

const LOCK: &str = "guard.lock";
const FREEZE: &str = "guard.freeze";
const MARK_CLUSTER: &str = "guard.mark";
const MARK_CONNECTION: &str = "guard.mark-all";
const LIFT: &str = "guard.lift";

type Of = Column<Guard>;

const COLUMNS: &[Of] = &[
    Of::new("On", |it| {
        let cluster = it
            .cluster
            .as_ref()
            .map(|id| Cell::link(&Route::cluster(id), it.cluster_name.as_deref().unwrap_or_default()));
        let connection = it
            .connection
            .as_ref()
            .map(|name| Cell::link(&Route::connection(name), &format!("Connection {name}")));
        let parts: Vec<_> =
            [cluster, connection, it.label.clone().map(Cell::Tag)].into_iter().flatten().collect();
        if parts.is_empty() { Cell::dim("A removed connection") } else { Cell::Line(parts) }
    }),
    Of::new("Guard", |it| Cell::Status(status(it.kind))),
    Of::new("Why", |it| Cell::maybe(&it.reason)).minor(),
    Of::new("Ends", |it| it.until.map_or(Cell::Absent, Cell::Exact)).minor(),
    Of::new("Set by", |it| it.created_by.as_deref().map_or(Cell::dim("The config file"), Cell::text)).wide(),
    Of::new("", |it| {
        Cell::Actions(
            String::new(),
            Vec::from_iter(lift(it).map(|href| Action::new("Lift", href, Look::Button))),
        )
    }),
];

pub fn view() -> AnyView {
    let guards = Query::<Page<Guard>>::live(ESTATE, || list_path("/guards", &[]));
    let head = || {
        let freeze = Action::new("Freeze changes", Overlay::link(FREEZE, ""), Look::Primary);
        Head::new("Guards", "They bind only the changes that are made through Quarterdeck.")
            .offer(session::holds(Role::Admin).then_some(freeze))
    };
    let empty = || {
        let text = "An admin can freeze changes here, and lock or mark a cluster from its own page.";
        Empty::new(Icon::Lock, "No guards", text)
    };
    // The config file's have no id, and there is one for a connection at most.
    let key: fn(&Guard) -> &str = |it| it.id.as_deref().or(it.connection.as_deref()).unwrap_or_default();
    page(head, vec![paged_table("Guards", guards, key, COLUMNS, empty), dialogs()])
}

pub fn dialogs() -> AnyView {
    watch(router::overlay, |Overlay { name, on, .. }| match name.starts_with("guard.") {
        true => parts::overlay(part!(team, form::dialog), on),
        false => nothing(),
    })
}

pub fn cluster_actions(detail: &ClusterDetail) -> Vec<Action> {
    let has = |kind| detail.guards.iter().any(|it| it.kind == kind && it.cluster.is_some());
    let offers = [
        (GuardKind::Lock, "Lock against deletion", LOCK),
        (GuardKind::Managed, "Mark as managed elsewhere", MARK_CLUSTER),
    ];
    let resource = &detail.cluster.resource;
    let open = offers
        .into_iter()
        .filter(|(kind, ..)| !has(*kind) && resource.deleted_at.is_none() && !resource.connection_removed);
    for_admins(open.map(|(_, label, name)| (label, name)).collect(), &resource.id)
}

pub fn connection_actions(id: &str) -> Vec<Action> {
    for_admins(vec![("Freeze changes", FREEZE), ("Mark as managed elsewhere", MARK_CONNECTION)], id)
}

fn for_admins(offers: Vec<(&str, &str)>, id: &str) -> Vec<Action> {
    let offers = offers.into_iter().filter(|_| session::holds(Role::Admin));
    offers.map(|(label, name)| Action::new(label, Overlay::link(name, id), Look::Item)).collect()
}

/// One line for each, above the tabs.
pub fn lines(read: impl Fn() -> Vec<Guard> + Send + Sync + 'static) -> AnyView {
    let line = |it: Guard| {
        let lift = lift(&it).map_or(Cell::Blank, |href| Cell::Link { href, text: "Lift".to_owned() });
        Cell::Line(vec![Cell::Status(status(it.kind)), Cell::Text(it.summary), lift])
    };
    cell(move || match read() {
        guards if guards.is_empty() => Cell::Blank,
        guards => Cell::Styled("guards", guards.into_iter().map(line).collect()),
    })
}

pub fn of_connection(name: String) -> AnyView {
    // Those on connections come first.
    let guards =
        Query::<Page<Guard>>::live(&[Collection::Connections], || format!("/guards?limit={MAX_LIMIT}"));
    lines(move || {
        guards.map(|page| {
            page.items.iter().filter(|it| it.connection.as_ref() == Some(&name)).cloned().collect()
        })
    })
}

fn lift(guard: &Guard) -> Option<String> {
    guard.id.as_ref().filter(|_| guard.liftable).map(|id| Overlay::link(LIFT, id))
}

fn status(kind: GuardKind) -> Status {
    match kind {
        GuardKind::Lock => Status::new(Tone::Neutral, Icon::Lock, "locked"),
        GuardKind::Freeze => Status::new(Tone::Warn, Icon::Paused, "frozen"),
        GuardKind::Managed => Status::new(Tone::Warn, Icon::Warning, "managed elsewhere"),
        GuardKind::Approval => Status::new(Tone::Neutral, Icon::People, "needs approval"),
    }
}
