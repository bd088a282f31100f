//! Signing in: on a page of its own, or over a page whose session has ended.

use leptos::prelude::*;
use quarterdeck_core::api::{SignIn, SignInMethods, SsoRefusal};

use crate::api::Request;
use crate::query::Query;
use crate::route::{SSO, with_params};
use crate::ui::{Buttons, Form, Input, Notice, Shape, Tone, all, dialog, errors_of, nothing, watch};
use crate::{router, session};

pub fn page() -> AnyView {
    let help = "Forgotten your password? An admin can give you a link to set a new one.";
    frame(
        "Sign in",
        all([form(String::new(), single_sign_on()), view! { <p class="gate-help">{help}</p> }.into_any()]),
    )
}

pub fn over_page() -> AnyView {
    let name = session::current().map(|session| session.actor.name).unwrap_or_default();
    let text = view! { <p>"Sign in to carry on. The page and what you typed are kept."</p> };
    dialog(
        Shape::Centred,
        "Your session has ended".into(),
        None,
        form(name, all([text.into_any(), single_sign_on()])),
    )
}

/// The frame of the pages that come before the console.
pub fn frame(title: &'static str, body: AnyView) -> AnyView {
    document().set_title(&format!("{title} · Quarterdeck"));
    view! {
        <main class="gate">
            <p class="brand">{super::sidebar::mark()}"Quarterdeck"</p>
            <div class="card"><h1>{title}</h1>{body}</div>
        </main>
    }
    .into_any()
}

/// Why the last try let nobody in, and the way to the identity provider, if there is one.
fn single_sign_on() -> AnyView {
    let refusal =
        location().hash().unwrap_or_default().strip_prefix("#sso=").and_then(|word| word.parse().ok());
    let refusal = refusal.map_or_else(nothing, |refusal| {
        let why = match refusal {
            SsoRefusal::NoGroup => "None of your groups has a role in Quarterdeck. Ask an admin.",
            SsoRefusal::Removed => "An admin has removed your account.",
            SsoRefusal::Denied => "The identity provider did not let you through.",
            SsoRefusal::Expired => "It took too long, or was begun in another browser. Try again.",
            SsoRefusal::Failed => "Single sign-on is not working. The server's log has the cause.",
        };
        view! { <div role="alert">{Notice::new(Tone::Bad, "You are not signed in").say(Some(why)).view()}</div> }
            .into_any()
    });
    let methods = Query::<SignInMethods>::once(|| "/session/methods".to_owned());
    let way = |label: String| {
        // Leaving the page would lose what was typed in it. This tab hears of the other's session.
        let apart = router::at_stake().is_some();
        let href = with_params(SSO, &[("next", &if apart { String::new() } else { router::address() })]);
        view! {
            <a class="button primary" href=href target=apart.then_some("_blank")>{format!("Continue with {label}")}</a>
            <p class="dim">"Or with a password:"</p>
        }
        .into_any()
    };
    all([
        refusal,
        watch(move || methods.map(|it| it.sso.clone()), move |label| label.map_or_else(nothing, way)),
    ])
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
