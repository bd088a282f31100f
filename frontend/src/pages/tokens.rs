//! API tokens.

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{
    Collection, DEFAULT_TOKEN_DAYS, IssuedToken, MAX_TOKEN_DAYS, NewToken, Page, Token, check_name,
};

use super::access::{self, Issued};
use super::lists;
use crate::api::{Method, Request};
use crate::query::Query;
use crate::route::Overlay;
use crate::ui::{
    Action, Buttons, Cell, Column, Confirmation, Empty, Form, Head, Icon, Input, Look, Shape, Status, Tone,
    all, confirm, errors_of, list_path, nothing, overlay, page, paged_table, watch,
};
use crate::{clock, router, session};

const CREATE: &str = "token.create";
const REVOKE: &str = "token.revoke";

type Of = Column<Token>;

const COLUMNS: &[Of] = &[
    Of::new("Name", |it| Cell::text(&it.name)),
    Of::new("Role", |it| access::role(&it.access)).minor(),
    Of::new("Connections", |it| access::reach(&it.access)).minor(),
    Of::new("Made by", |it| Cell::text(&it.created_by)).wide(),
    Of::new("Last used", |it| it.used_at.map_or(Cell::dim("Never"), Cell::Relative)).minor(),
    Of::new("Expires", |it| match it.expires_at > clock::now() {
        true => Cell::Relative(it.expires_at),
        false => Cell::Status(Status::new(Tone::Neutral, Icon::Off, "expired")),
    })
    .minor(),
    Of::new("", |it| {
        Cell::Actions(
            it.name.clone(),
            vec![Action::new("Revoke", Overlay::link(REVOKE, &it.id), Look::Button)],
        )
    }),
];

pub fn view() -> AnyView {
    let tokens = Query::<Page<Token>>::live(&[Collection::Accounts], || list_path("/tokens", &[]));
    let head = || {
        let create = Action::new("Create a token", Overlay::link(CREATE, ""), Look::Primary).icon(Icon::Plus);
        Head::new("Tokens", "For scripts and pipelines that call the API.")
            .offer(session::may(Access::manages_accounts).then_some(create))
    };
    let empty =
        || Empty::new(Icon::Key, "No tokens yet", "A token has a role of its own, and always expires.");
    let dialogs = watch(router::overlay, |Overlay { name, on, .. }| match name.as_str() {
        CREATE => overlay(Shape::Panel, "Create a token".into(), access::issuing(create)),
        REVOKE => lists::about_one("/tokens", on, |it: &Token| &it.id, revoke),
        _ => nothing(),
    });
    page(head, vec![paged_table("Tokens", tokens, |it| &it.id, COLUMNS, empty), dialogs])
}

fn create(issued: RwSignal<Option<Issued>>) -> AnyView {
    let (name, days) = (RwSignal::new(String::new()), RwSignal::new(DEFAULT_TOKEN_DAYS.to_string()));
    let given = RwSignal::new(Access::everywhere(Role::Viewer));
    let lifetime = move || {
        let days = days.get().trim().parse().ok().filter(|days| (1..=MAX_TOKEN_DAYS).contains(days));
        days.ok_or_else(|| format!("Must be a whole number from 1 to {MAX_TOKEN_DAYS}."))
    };
    let form = Form::new(Signal::derive(move || {
        errors_of(vec![
            ("/name", check_name(&name.get())),
            ("/connections", access::check(&given.get().connections)),
            ("/expires_in_days", lifetime().map(drop)),
        ])
    }))
    .guarded();
    let body = all([
        Input::of(name).field(form, "/name", "Name", "What uses it. The audit log shows this name."),
        access::fields(form, given),
        Input::of(days).numeric().field(form, "/expires_in_days", "Expires after (days)", ""),
    ]);
    form.view(body, Buttons::new("Create token").cancel(), move || {
        let Access { role, connections, .. } = given.get();
        let new = NewToken { name: name.get(), role, connections, expires_in_days: lifetime().ok() };
        form.send(Request::post("/tokens").body(&new), move |reply| {
            let IssuedToken { token, secret } = reply.json()?;
            let instruction = "Send it as a bearer token. /api/v1/openapi.json describes the API.".to_owned();
            issued.set(Some(Issued { noun: "token", secret, instruction, expires_at: token.expires_at }));
            Ok(())
        });
    })
}

fn revoke(token: Token) -> AnyView {
    confirm(Confirmation {
        title: format!("Revoke {}?", token.name),
        lines: vec!["Whatever uses this token is refused from now on, as are any tokens and links that it made. This cannot be undone.".to_owned()],
        verb: "Revoke",
        danger: true,
        request: Request::new(Method::DELETE, format!("/tokens/{}", token.id)),
    })
}
