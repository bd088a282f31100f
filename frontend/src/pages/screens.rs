//! Wall screens: which there are, whether they are alive, and what each shows.

mod form;

use leptos::prelude::*;
use quarterdeck_core::access::Access;
use quarterdeck_core::api::{Collection, Page, SCREEN_SILENCE, Screen, WallScope};

use super::{access, lists};
use crate::api::{Method, Request};
use crate::query::Query;
use crate::route::{Overlay, WALL, with_params};
use crate::ui::{
    Action, Cell, Column, Confirmation, Empty, Head, Icon, Look, Shape, Status, Tone, confirm, list_path,
    nothing, overlay, page, paged_table, watch,
};
use crate::{clock, router, session};

const PAIR: &str = "screen.pair";
const LINK: &str = "screen.link";
const EDIT: &str = "screen.edit";
const REVOKE: &str = "screen.revoke";

type Of = Column<Screen>;

const COLUMNS: &[Of] = &[
    Of::new("Name", |it| Cell::text(&it.name)),
    Of::new("Status", |it| Cell::Status(status(it))),
    Of::new("Last heard from", |it| match it.heard_at {
        Some(at) => Cell::Stack(vec![Cell::Relative(at), Cell::note(&it.address)]),
        None => Cell::dim("Never"),
    })
    .minor(),
    Of::new("Shows", |it| shows(&it.scope)).minor(),
    Of::new("Added by", |it| {
        Cell::Stack(vec![
            Cell::text(&it.created_by),
            Cell::dim(if it.by_link { "with a link" } else { "with a code" }),
        ])
    })
    .wide(),
    Of::new("", |it| {
        let actions = vec![
            Action::new("Edit", Overlay::link(EDIT, &it.id), Look::Button),
            Action::new("See what it shows", preview(&it.scope), Look::Item),
            Action::new("Revoke", Overlay::link(REVOKE, &it.id), Look::Danger),
        ];
        Cell::Actions(it.name.clone(), actions)
    }),
];

pub fn view() -> AnyView {
    let screens = Query::<Page<Screen>>::live(&[Collection::Accounts], || list_path("/screens", &[]));
    let head = || {
        let may = session::may(Access::manages_accounts);
        Head::new("Screens", "Walls that nobody signs in to.")
            .offer(may.then(|| Action::new("Make a link", Overlay::link(LINK, ""), Look::Button)))
            .offer(may.then(|| {
                Action::new("Pair a screen", Overlay::link(PAIR, ""), Look::Primary).icon(Icon::Plus)
            }))
    };
    let empty = || {
        let how = format!(
            "Open {}{WALL} on a screen, and pair it with the code that it shows.",
            location().origin().unwrap_or_default()
        );
        Empty::new(Icon::Screen, "No screens yet", &how)
    };
    let dialogs = watch(router::overlay, |Overlay { name, on, .. }| match name.as_str() {
        PAIR => overlay(Shape::Panel, "Pair a screen".into(), form::pair()),
        LINK => overlay(Shape::Panel, "Make a link for a screen".into(), access::issuing(form::link)),
        EDIT => lists::about_one("/screens", on, |it: &Screen| &it.id, form::edit),
        REVOKE => lists::about_one("/screens", on, |it: &Screen| &it.id, revoke),
        _ => nothing(),
    });
    page(head, vec![paged_table("Screens", screens, |it| &it.id, COLUMNS, empty), dialogs])
}

fn status(screen: &Screen) -> Status {
    let now = clock::now();
    match screen.heard_at {
        _ if screen.expires_at() <= now => Status::new(Tone::Neutral, Icon::Off, "expired"),
        None => Status::new(Tone::Neutral, Icon::Clock, "not opened yet"),
        Some(at) if now.since(at) > SCREEN_SILENCE => Status::new(Tone::Warn, Icon::Warning, "silent"),
        Some(_) => Status::new(Tone::Good, Icon::Done, "online"),
    }
}

fn shows(scope: &WallScope) -> Cell {
    let connections =
        scope.connections.as_ref().map_or("All connections".to_owned(), |names| names.join(", "));
    let line = [Cell::Text(connections)].into_iter().chain(scope.labels.iter().cloned().map(Cell::Tag));
    Cell::Stack(vec![
        Cell::Line(line.collect()),
        Cell::dim(if scope.hide_names { "Names hidden" } else { "" }),
    ])
}

fn preview(scope: &WallScope) -> String {
    let (connections, labels) =
        (scope.connections.as_deref().unwrap_or_default().join(","), scope.labels.join(","));
    let hidden = if scope.hide_names { "true" } else { "" };
    with_params(
        WALL,
        &[("as", "person"), ("connection", &connections), ("label", &labels), ("hide_names", hidden)],
    )
}

fn revoke(screen: Screen) -> AnyView {
    confirm(Confirmation {
        title: format!("Revoke {}?", screen.name),
        lines: vec![
            "Its wall goes blank within seconds. To show one again, it must be paired anew.".to_owned(),
        ],
        verb: "Revoke",
        danger: true,
        request: Request::new(Method::DELETE, format!("/screens/{}", screen.id)),
    })
}
