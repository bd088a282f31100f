//! What surrounds every page, and who gets to see it.

mod palette;
mod picker;
mod sidebar;
mod sign_in;
mod top_bar;
mod welcome;
mod zones;

use leptos::ev;
use leptos::prelude::*;

use crate::route::Route;
use crate::router::Loss;
use crate::session::{self, Standing};
use crate::ui::{self, Buttons, Form, Notice, Shape, Tone, dialog, watch, when};
use crate::{browser, change, live, pages, router, startup};

#[derive(Clone, PartialEq)]
enum Screen {
    Welcome,
    Outside(Standing),
    /// With the person's id: when another signs in, nothing of the last one's page remains.
    Console(String),
}

pub fn app() -> AnyView {
    let screen = || match session::current() {
        _ if router::route() == Route::Welcome => Screen::Welcome,
        Some(session) => Screen::Console(session.actor.id),
        None => Screen::Outside(session::standing()),
    };
    watch(screen, |screen| match screen {
        Screen::Welcome => welcome::page(),
        Screen::Console(_) => console(),
        Screen::Outside(Standing::SignedOut) => sign_in::page(),
        Screen::Outside(Standing::Unknown(problem)) => {
            let notice = Notice::new(Tone::Bad, "Still trying").problem(&problem);
            sign_in::frame(
                "Quarterdeck cannot be reached",
                view! { <div class="form-body">{notice.view()}</div> }.into_any(),
            )
        }
        Screen::Outside(_) => ui::nothing(),
    })
}

fn console() -> AnyView {
    let (menu, searching) = (RwSignal::new(false), RwSignal::new(false));

    let page = Memo::new(|_| router::route().page());
    let signed_out = || session::standing() == Standing::SignedOut;

    // A new page takes the focus, as it would after a real navigation.
    Effect::new(move |earlier: Option<()>| {
        page.with(|_| menu.set(false));
        if earlier.is_some() {
            browser::focus_main();
        }
    });
    let shortcut = window_event_listener(ev::keydown, move |key| {
        if (key.ctrl_key() || key.meta_key()) && key.key().eq_ignore_ascii_case("k") {
            key.prevent_default();
            searching.set(!searching.get_untracked() && !signed_out());
        }
    });
    on_cleanup(|| shortcut.remove());
    let skip = move |click: ev::MouseEvent| {
        click.prevent_default();
        browser::focus_main();
    };

    view! {
        <div class="app" class:old=move || live::is_lost() || signed_out() class:early=|| !startup::is_over()>
            <a class="skip button" href="#main" on:click=skip>"Skip to content"</a>
            {top_bar::view(menu, searching)}
            {sidebar::view(menu, searching)}
            <main id="main" tabindex="-1">
                {top_bar::banners()}
                {watch(move || page.get(), pages::view)}
            </main>
            {watch(router::overlay, change::overlay)}
            {when(move || searching.get(), move || palette::view(searching))}
            {watch(router::held, |loss| loss.map_or_else(ui::nothing, before_leaving))}
            {when(signed_out, sign_in::over_page)}
        </div>
    }
    .into_any()
}

fn before_leaving(loss: Loss) -> AnyView {
    let (title, text, go, keep) = match loss {
        Loss::Edits => (
            "Discard your edits?",
            "What you entered in this form has not been sent, and will be lost.",
            "Discard",
            "Keep editing",
        ),
        Loss::Secret => ("Close without copying?", "It cannot be shown again.", "Close it", "Stay"),
        Loss::Answer => (
            "This change may have been sent",
            "Leaving does not take it back. Look for it in Tasks before you make it again.",
            "Leave",
            "Stay",
        ),
    };
    let stay = Callback::new(|()| router::stay());
    let buttons = Buttons::new(go).danger(true).back(keep, stay);
    let form = Form::unchecked().view(view! { <p>{text}</p> }.into_any(), buttons, router::discard_and_go);
    dialog(Shape::Centred, title.into(), Some(stay), form)
}
