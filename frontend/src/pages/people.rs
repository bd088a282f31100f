//! People, and the dialogs that invite, change, reset and remove them.

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Collection, Grant, IssuedLink, NewPerson, Page, Person, check_name};

use super::access::{self, Issued};
use super::{departure, lists};
use crate::api::{Method, Outcome, Reply, Request};
use crate::query::Query;
use crate::route::Overlay;
use crate::ui::{
    Action, Buttons, Cell, Column, Confirmation, Empty, Form, Head, Icon, Input, Look, Notice, Shape, Status,
    Tone, all, confirm, errors_of, list_path, nothing, overlay, page, paged_table, watch,
};
use crate::{clock, router, session};

const INVITE: &str = "person.invite";
const CHANGE: &str = "person.edit";
const RESET: &str = "person.reset";
const TAKEN: &str = "person.kubeconfigs";
const READMIT: &str = "person.readmit";
const REMOVE: &str = "person.remove";

type Of = Column<Person>;

const COLUMNS: &[Of] = &[
    Of::new("Name", |it| {
        let own = session::current().is_some_and(|session| session.actor.id == it.id);
        Cell::Line(vec![Cell::text(&it.name), Cell::dim(if own { "you" } else { "" })])
    }),
    Of::new("Role", |it| access::role(&it.access)).minor(),
    Of::new("Connections", |it| access::reach(&it.access)).minor(),
    Of::new("Status", status),
    Of::new("Last sign-in", |it| Cell::ago(it.signed_in_at)).minor(),
    Of::new("", |it| {
        let items: &[_] = match &it.sso {
            None => &[
                ("Change access", CHANGE),
                ("Reset password", RESET),
                ("Kubeconfigs taken", TAKEN),
                ("Remove", REMOVE),
            ],
            Some(identity) if identity.removed => &[("Kubeconfigs taken", TAKEN), ("Let back in", READMIT)],
            Some(_) => &[("Kubeconfigs taken", TAKEN), ("Remove", REMOVE)],
        };
        let action = |&(label, name)| {
            Action::new(
                label,
                Overlay::link(name, &it.id),
                if name == REMOVE { Look::Danger } else { Look::Item },
            )
        };
        Cell::Actions(it.name.clone(), items.iter().map(action).collect())
    }),
];

fn status(person: &Person) -> Cell {
    let (tone, icon, word) = match &person.sso {
        None if !person.has_password => (Tone::Neutral, Icon::Clock, "link not used"),
        Some(identity) if identity.removed => (Tone::Neutral, Icon::Off, "removed"),
        _ if person.access.is_nothing() => (Tone::Neutral, Icon::Off, "no group has a role"),
        _ if !person.is_admitted(untrack(clock::now)) => (Tone::Neutral, Icon::Clock, "must sign in again"),
        _ => (Tone::Good, Icon::Done, "active"),
    };
    let how = person.sso.as_ref().map(|_| "Single sign-on".to_owned());
    Cell::Stack(vec![Cell::Status(Status::new(tone, icon, word)), Cell::note(&how)])
}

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
            READMIT => readmit,
            TAKEN => departure::taken,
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
        let Access { role, connections, .. } = given.get();
        let request = Request::post("/people").body(&NewPerson { name: name.get(), role, connections });
        form.send(request, move |reply| show_link(&reply, issued));
    })
}

fn change(person: Person) -> AnyView {
    let title = format!("Access for {}", person.name);
    overlay(Shape::Panel, title.into(), departure::reporting(move |done| access_form(person.clone(), done)))
}

fn access_form(person: Person, done: departure::Done) -> AnyView {
    let given = RwSignal::new(person.access.clone());
    let form = Form::new(Signal::derive(move || {
        errors_of(vec![("/connections", access::check(&given.get().connections))])
    }))
    .guarded();
    let warning = "If they lose a role, they are signed out, their tokens and invitations are revoked, and the changes that \
                   they may no longer make are not sent.";
    let body = all([access::fields(form, given), Notice::new(Tone::Warn, "").say(Some(warning)).view()]);
    form.view(body, Buttons::new("Change access").cancel(), move || {
        let Access { role, connections, .. } = given.get();
        let grant = Grant { role, connections, base: Some(person.access.clone()) };
        form.send(Request::new(Method::PUT, format!("/people/{}", person.id)).body(&grant), move |reply| {
            done.take(reply)
        });
    })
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
    let ended = "They are signed out at once, their tokens and invitations are revoked, and their waiting changes are not sent.";
    let sso = person
        .sso
        .is_some()
        .then_some("They are kept out whatever their groups, until an admin lets them back in.");
    let kept = "A kubeconfig that they downloaded keeps working. Any are listed next.";
    let confirmation = Confirmation {
        title: format!("Remove {}?", person.name),
        lines: [ended].into_iter().chain(sso).chain([kept]).map(str::to_owned).collect(),
        verb: "Remove",
        danger: true,
        request: Request::new(Method::DELETE, format!("/people/{}", person.id)),
    };
    let title = confirmation.title.clone().into();
    overlay(
        Shape::Centred,
        title,
        departure::reporting(move |done| confirmation.clone().form(move |reply| done.take(reply))),
    )
}

fn readmit(person: Person) -> AnyView {
    confirm(Confirmation {
        title: format!("Let {} back in?", person.name),
        lines: vec!["At their next sign-in they get the roles of their groups.".to_owned()],
        verb: "Let back in",
        danger: false,
        request: Request::post(format!("/people/{}/readmit", person.id)),
    })
}
