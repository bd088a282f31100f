//! Where a one-time link leads: the first admin, an invitation or a reset.

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{
    LinkInfo, LinkPurpose, LinkSecret, MIN_PASSWORD, Redeem, check_name, check_password,
};

use super::sign_in::frame;
use crate::api::{Outcome, Request};
use crate::route::Route;
use crate::ui::{Action, Buttons, Form, Input, Look, Notice, Tone, all, errors_of, nothing, watch};
use crate::{router, session};

pub fn page() -> AnyView {
    let in_fragment = || location().hash().unwrap_or_default().trim_start_matches('#').to_owned();
    let secret = RwSignal::new(in_fragment());
    // Pasting another link into this tab changes only the fragment, and loads nothing.
    let listener = window_event_listener(leptos::ev::hashchange, move |_| secret.set(in_fragment()));
    on_cleanup(|| listener.remove());
    watch(move || secret.get(), open)
}

fn open(secret: String) -> AnyView {
    let link = RwSignal::new(None::<Outcome<LinkInfo>>);
    let request = Request::post("/session/link").body(&LinkSecret { secret: secret.clone() });
    spawn_local(async move { _ = link.try_set(Some(request.send().await.and_then(|reply| reply.json()))) });
    watch(
        move || link.get(),
        move |link| match link {
            None => nothing(),
            Some(Ok(link)) => redeem(secret.clone(), link),
            Some(Err(problem)) => {
                let notice = Notice::new(Tone::Warn, "").problem(&problem).view();
                let onward = Action::new("Go to sign-in", Route::Overview.href(), Look::Button).button();
                frame(
                    "This link cannot be used",
                    view! { <div class="form-body">{notice}{onward}</div> }.into_any(),
                )
            }
        },
    )
}

fn redeem(secret: String, link: LinkInfo) -> AnyView {
    let (title, verb) = match link.purpose {
        LinkPurpose::Setup => ("Create the first admin", "Create account"),
        LinkPurpose::Invitation => ("Welcome to Quarterdeck", "Set password"),
        LinkPurpose::Reset => ("Choose a new password", "Set password"),
    };
    let chooses_name = link.name.is_none();
    let (name, password) = (RwSignal::new(link.name.unwrap_or_default()), RwSignal::new(String::new()));
    let form = Form::new(Signal::derive(move || {
        errors_of(vec![("/name", check_name(&name.get())), ("/password", check_password(&password.get()))])
    }));
    let name_field = Input { autocomplete: "username", ..Input::of(name) }.field(
        form,
        "/name",
        "Name",
        "You sign in with this.",
    );
    let help = format!("At least {MIN_PASSWORD} characters.");
    let body = all([
        view! { <fieldset disabled=!chooses_name>{name_field}</fieldset> }.into_any(),
        Input::password(password, "new-password").field(form, "/password", "Password", &help),
    ]);
    let submit = move || {
        let redeem = Redeem {
            secret: secret.clone(),
            name: chooses_name.then(|| name.get()),
            password: password.get(),
        };
        form.send(Request::post("/session/redeem").body(&redeem), |reply| {
            session::begin(reply.json()?);
            router::replace(&Route::Overview.href());
            Ok(())
        });
    };
    frame(title, form.view(body, Buttons::new(verb), submit))
}
