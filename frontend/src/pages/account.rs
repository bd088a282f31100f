//! The person's own access and password, and signing out.

use leptos::prelude::*;
use quarterdeck_core::api::{MIN_PASSWORD, PasswordChange, Session, check_password};

use super::access;
use crate::api::{Method, Request};
use crate::route::Route;
use crate::ui::{
    Buttons, Cell, Column, Form, Head, Icon, Input, Notice, Tone, all, button, card, errors_of, facts,
    nothing, page, watch,
};
use crate::wording::role_summary;
use crate::{live, router, session};

const FACTS: &[Column<Session>] = &[
    Column::new("Name", |it| Cell::text(&it.actor.name)),
    Column::new("Role", |it| {
        Cell::Stack(vec![access::role(&it.actor.access), Cell::dim(role_summary(it.actor.access.role))])
    }),
    Column::new("Connections", |it| access::reach(&it.actor.access)),
    Column::new("Quarterdeck version", |it| Cell::text(&it.version)),
];

pub fn view() -> AnyView {
    let leaving = Form::unchecked();
    let sign_out = move |()| {
        leaving.send(Request::new(Method::DELETE, "/session"), |_| {
            session::forget();
            router::replace(&Route::Overview.href());
            Ok(())
        });
    };
    let button = button(Some(Icon::SignOut), "Sign out".into(), Callback::new(sign_out));
    let about = facts(|make| session::current().as_ref().map(make).unwrap_or_default(), FACTS);
    // Each change draws an empty form.
    let changes = RwSignal::new(0_usize);
    let password = watch(move || changes.get(), move |count| password_form(changes, count > 0));
    let cards = all([
        card("Signed in", button, all([leaving.failure(), about])),
        if session::current().is_some_and(|it| it.has_password) {
            card("Password", nothing(), password)
        } else {
            nothing()
        },
    ]);
    page(|| Head::new("Your account", ""), vec![view! { <div class="cards">{cards}</div> }.into_any()])
}

fn password_form(changes: RwSignal<usize>, changed: bool) -> AnyView {
    let (current, password) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let form =
        Form::new(Signal::derive(move || errors_of(vec![("/password", check_password(&password.get()))])))
            .unfocused();
    let done = if changed { Notice::new(Tone::Good, "Your password is changed").view() } else { nothing() };
    let help = format!("At least {MIN_PASSWORD} characters.");
    let body = all([
        view! { <div role="status">{done}</div> }.into_any(),
        Input::password(current, "current-password").field(form, "/current", "Current password", ""),
        Input::password(password, "new-password").field(form, "/password", "New password", &help),
    ]);
    form.view(body, Buttons::new("Change password"), move || {
        let change = PasswordChange { current: current.get(), password: password.get() };
        form.send(Request::new(Method::PUT, "/session/password").body(&change), move |_| {
            // The answer carries a new session.
            live::restart();
            changes.update(|count| *count += 1);
            Ok(())
        });
    })
}
