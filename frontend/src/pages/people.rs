//! People, and the dialogs that invite, change, reset and remove them.

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Collection, Grant, IssuedLink, NewPerson, Page, Person, check_name};

use super::access::{self, Issued};
use super::lists;
use crate::api::{Method, Outcome, Reply, Request};
use crate::query::Query;
use crate::route::Overlay;
use crate::ui::{
    Action, Buttons, Cell, Column, Confirmation, Empty, Form, Head, Icon, Input, Look, Notice, Shape, Status,
    Tone, all, confirm, errors_of, finish, list_path, nothing, overlay, page, paged_table, watch,
};
use crate::{router, session};

const INVITE: &str = "person.invite";
const CHANGE: &str = "person.edit";
const RESET: &str = "person.reset";
const REMOVE: &str = "person.remove";

type Of = Column<Person>;

const COLUMNS: &[Of] = &[
    Of::new("Name", |it| {
        let own = session::current().is_some_and(|session| session.actor.id == it.id);
        Cell::Line(vec![Cell::text(&it.name), Cell::dim(if own { "you" } else { "" })])
    }),
    Of::new("Role", |it| access::role(&it.access)).minor(),
    Of::new("Connections", |it| access::reach(&it.access)).minor(),
    Of::new("Status", |it| match it.has_password {
        true => Cell::Status(Status::new(Tone::Good, Icon::Done, "active")),
        false => Cell::Status(Status::new(Tone::Neutral, Icon::Clock, "link not used")),
    }),
    Of::new("Last sign-in", |it| Cell::ago(it.signed_in_at)).minor(),
    Of::new("", |it| {
        let items = [
            ("Change access", CHANGE, Look::Item),
            ("Reset password", RESET, Look::Item),
            ("Remove", REMOVE, Look::Danger),
        ];
        Cell::Actions(
            it.name.clone(),
            items.map(|(label, name, look)| Action::new(label, Overlay::link(name, &it.id), look)).into(),
        )
    }),
];

pub fn view() -> AnyView {
    let people = Query::<Page<Person>>::live(&[Collection::Accounts], || list_path("/people", &[]));
    let head = || {
        let invite =
            Action::new("Invite a person", Overlay::link(INVITE, ""), Look::Primary).icon(Icon::Plus);
        Head::new("People", "Who can sign in, and what they may do.")
            .offer(session::may(Access::manages_accounts).then_some(invite))
    };
    let empty = || Empty::new(Icon::People, "Nobody here", "Invite the people who look after your clusters.");
    let dialogs = watch(router::overlay, |Overlay { name, on, .. }| {
        let dialog = match name.as_str() {
            INVITE => return overlay(Shape::Panel, "Invite a person".into(), access::issuing(invite)),
            CHANGE => change,
            RESET => reset,
            REMOVE => remove,
            _ => return nothing(),
        };
        lists::about_one("/people", on, |it: &Person| &it.id, dialog)
    });
    page(head, vec![paged_table("People", people, |it| &it.id, COLUMNS, empty), dialogs])
}

fn show_link(reply: &Reply, issued: RwSignal<Option<Issued>>) -> Outcome<()> {
    let IssuedLink { person, url, expires_at } = reply.json()?;
    let instruction = format!(
        "Send it to {} by a private channel. Whoever opens it chooses the password. It works once.",
        person.name
    );
    issued.set(Some(Issued { noun: "link", secret: url, instruction, expires_at }));
    Ok(())
}

fn invite(issued: RwSignal<Option<Issued>>) -> AnyView {
    let (name, given) = (RwSignal::new(String::new()), RwSignal::new(Access::everywhere(Role::Viewer)));
    let errors = move || {
        errors_of(vec![
            ("/name", check_name(&name.get())),
            ("/connections", access::check(&given.get().connections)),
        ])
    };
    let form = Form::new(Signal::derive(errors)).guarded();
    let body = all([
        Input::of(name).field(form, "/name", "Name", "They sign in with this."),
        access::fields(form, given),
    ]);
    form.view(body, Buttons::new("Invite").cancel(), move || {
        let Access { role, connections } = given.get();
        let request = Request::post("/people").body(&NewPerson { name: name.get(), role, connections });
        form.send(request, move |reply| show_link(&reply, issued));
    })
}

fn change(person: Person) -> AnyView {
    let given = RwSignal::new(person.access.clone());
    let form = Form::new(Signal::derive(move || {
        errors_of(vec![("/connections", access::check(&given.get().connections))])
    }))
    .guarded();
    let warning = Notice::new(Tone::Warn, "")
        .say(Some("Changing their access also revokes the tokens and links that they made."));
    let form = form.view(
        all([access::fields(form, given), warning.view()]),
        Buttons::new("Change access").cancel(),
        move || {
            let Access { role, connections } = given.get();
            form.send(
                Request::new(Method::PUT, format!("/people/{}", person.id)).body(&Grant {
                    role,
                    connections,
                    base: Some(person.access.clone()),
                }),
                finish,
            );
        },
    );
    overlay(Shape::Panel, format!("Access for {}", person.name).into(), form)
}

fn reset(person: Person) -> AnyView {
    let confirmation = Confirmation {
        title: format!("Reset the password of {}?", person.name),
        lines: vec!["You get a one-time link to pass on, with which they choose a new password.".to_owned()],
        verb: "Reset password",
        danger: false,
        request: Request::post(format!("/people/{}/reset", person.id)),
    };
    let title = confirmation.title.clone().into();
    overlay(
        Shape::Centred,
        title,
        access::issuing(move |issued| confirmation.clone().form(move |reply| show_link(&reply, issued))),
    )
}

fn remove(person: Person) -> AnyView {
    let text = "They are signed out at once, and the tokens and links that they made are revoked.";
    confirm(Confirmation {
        title: format!("Remove {}?", person.name),
        lines: vec![text.to_owned(), "A kubeconfig that they downloaded keeps working.".to_owned()],
        verb: "Remove",
        danger: true,
        request: Request::new(Method::DELETE, format!("/people/{}", person.id)),
    })
}
