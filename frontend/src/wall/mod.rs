//! The wall: a page of its own (`public/wall.html`), for screens that nobody touches.

mod board;
mod feed;
mod keeper;
mod layout;
mod marks;
mod panels;

use std::time::Duration;

use feed::{Feed, Stage};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::parts::{Part, part};
use crate::route::Route;
use crate::ui::{nothing, watch};
use crate::{age, clock};

pub fn root() -> Option<HtmlElement> {
    document().get_element_by_id("wall").map(JsCast::unchecked_into)
}

pub fn start(root: HtmlElement) {
    keeper::report_panics();
    let mounted = leptos::mount::mount_to(root, || {
        let (part, is_loaded): (Part, _) = (part!(wall, |_| view()), RwSignal::new(None));
        spawn_local(async move {
            part().await.map_or_else(|_| keeper::broken(), |draw| is_loaded.set(Some(draw)))
        });
        watch(
            move || is_loaded.get().is_some(),
            move |_| is_loaded.get().map_or_else(nothing, |draw| draw(String::new())),
        )
    });
    mounted.forget();
}

fn view() -> AnyView {
    clock::start();
    let (feed, seconds) = (Feed::start(), RwSignal::new(0_u32));
    set_interval(
        move || seconds.update(|seconds| *seconds = seconds.wrapping_add(1)),
        Duration::from_secs(1),
    );
    // From an effect, so that it also stops if the page no longer follows its data.
    Effect::new(move || seconds.with(|_| keeper::alive()));

    let silence = move || seconds.with(|_| feed.silence());
    let stage = move || silence().is_none().then(|| feed.stage.get());
    watch(stage, move |stage| match stage {
        Some(Stage::Starting) => message("", "Quarterdeck", "Starting…".into_any()),
        Some(Stage::Showing) => board::view(feed, seconds.into()),
        Some(Stage::Pairing { code, was_paired }) => pairing(code, was_paired),
        Some(Stage::SignedOut) => {
            let words = view! { <a href="/">"Sign in"</a>", or "{board::pairing_link()}" so that it stays." };
            message("", "You are signed out", words.into_any())
        }
        Some(Stage::Refused(why)) => message("", "This wall cannot be shown", why.into_any()),
        None => {
            let span = move || age::rough(silence().unwrap_or_default());
            let words =
                view! { "Nothing new for "{span}". "{feed.complaint}" This screen keeps trying by itself." };
            message("quiet", "No contact with Quarterdeck", words.into_any())
        }
    })
}

fn message(class: &str, title: &'static str, words: AnyView) -> AnyView {
    view! { <main class=format!("message drifting {class}")><h1>{title}</h1><p>{words}</p></main> }.into_any()
}

fn pairing(code: String, was_paired: bool) -> AnyView {
    let title = if was_paired { "This screen is no longer paired" } else { "Pair this screen" };
    let address = location().host().unwrap_or_default() + &Route::Screens.href();
    view! {
        <main class="message drifting">
            <h1>{title}</h1>
            <output aria-label="Pairing code">{code}</output>
            <p>"An admin enters this code at "<a href=Route::Screens.href()><b>{address}</b></a></p>
        </main>
    }
    .into_any()
}
