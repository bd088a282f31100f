//! Signing in: on a page of its own, or over a page whose session has ended.

use leptos::prelude::*;
use quarterdeck_core::api::SignIn;

use crate::api::Request;
use crate::session;
use crate::ui::{Buttons, Form, Input, Shape, all, dialog, errors_of, nothing};

pub fn page() -> AnyView {
    let help = "Forgotten your password? An admin can give you a link to set a new one.";
    frame(
        "Sign in",
        all([form(String::new(), nothing()), view! { <p class="gate-help">{help}</p> }.into_any()]),
    )
}

pub fn over_page() -> AnyView {
    let name = session::current().map(|session| session.actor.name).unwrap_or_default();
    let text = view! { <p>"Sign in to carry on. The page and what you typed are kept."</p> };
    dialog(Shape::Centred, "Your session has ended".into(), None, form(name, text.into_any()))
}

/// The frame of the pages that come before the console.
pub fn frame(title: &'static str, body: AnyView) -> AnyView {
    document().set_title(&format!("{title} · Quarterdeck"));
    view! {
        <main class="gate">
            <p class="brand"><img src="/assets/mark.svg" alt="" />"Quarterdeck"</p>
            <div class="card"><h1>{title}</h1>{body}</div>
        </main>
    }
    .into_any()
}

fn form(name: String, lead: AnyView) -> AnyView {
    let autofocus = !name.is_empty();
    let (name, password) = (RwSignal::new(name), RwSignal::new(String::new()));
    let given = |value: RwSignal<String>, what: &str| {
        if value.get().is_empty() { Err(format!("Enter your {what}.")) } else { Ok(()) }
    };
    let form = Form::new(Signal::derive(move || {
        errors_of(vec![("/name", given(name, "name")), ("/password", given(password, "password"))])
    }));
    let body = all([
        lead,
        Input { autocomplete: "username", ..Input::of(name) }.field(form, "/name", "Name", ""),
        Input { autofocus, ..Input::password(password, "current-password") }.field(
            form,
            "/password",
            "Password",
            "",
        ),
    ]);
    form.view(body, Buttons::new("Sign in"), move || {
        let request = Request::post("/session").body(&SignIn { name: name.get(), password: password.get() });
        form.send(request, |reply| reply.json().map(session::begin));
    })
}
