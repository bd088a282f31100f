//! Parts of the console that are downloaded when they are first shown.
//!
//! `server/build` cuts them out of a release build. Other builds are whole, and a part is there at once.

use std::pin::Pin;

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_split_helpers::SplitLoaderError;

use crate::live;
use crate::ui::{self, Head, Notice, Shape, Tone, button, skeleton, watch};

const FAILED: &str = "This could not be opened";

/// Draws what has this id.
pub type Draw = fn(String) -> AnyView;
pub type Loaded = Result<Draw, SplitLoaderError>;
pub type Part = fn() -> Pin<Box<dyn Future<Output = Loaded>>>;

/// Puts a [`Draw`], and all the code that only it needs, into the part of that name.
macro_rules! part {
    ($name:ident, $draw:expr) => {{
        #[cfg(feature = "parts")]
        #[wasm_split_helpers::wasm_split($name, fallible)]
        fn $name() -> $crate::parts::Loaded {
            Ok($draw)
        }
        #[cfg(not(feature = "parts"))]
        async fn $name() -> $crate::parts::Loaded {
            Ok($draw)
        }
        || Box::pin($name())
    }};
}
pub(crate) use part;

pub fn page(part: Part, id: String) -> AnyView {
    load(part, id, skeleton, |failure| ui::page(|| Head::new(FAILED, ""), vec![failure]))
}

pub fn overlay(part: Part, id: String) -> AnyView {
    let waiting = || view! { <div class="opening" role="status">"Opening…"</div> }.into_any();
    load(part, id, waiting, |failure| {
        ui::overlay(
            Shape::Centred,
            FAILED.into(),
            view! { <div class="form-body">{failure}</div> }.into_any(),
        )
    })
}

fn load(part: Part, id: String, waiting: fn() -> AnyView, frame: fn(AnyView) -> AnyView) -> AnyView {
    let loaded = RwSignal::new(None::<Option<Draw>>);
    let fetch = move |()| {
        if loaded.get_untracked().flatten().is_none() {
            spawn_local(async move { _ = loaded.try_set(Some(part().await.ok())) });
        }
    };
    // A failure is tried again whenever pages read again, as they do when a lost connection returns.
    Effect::new(move || {
        live::follow(&[]);
        fetch(());
    });
    watch(
        move || loaded.get().map(|draw| draw.is_some()),
        move |_| match loaded.get() {
            Some(Some(draw)) => draw(id.clone()),
            Some(None) => frame(failure(Callback::new(fetch))),
            None => waiting(),
        },
    )
}

/// A part's address names its build, so an upgraded server has no such file. The loader does not say
/// whether that was the cause.
fn failure(retry: Callback<()>) -> AnyView {
    let upgraded = "If Quarterdeck has been upgraded since this tab was opened, reload.";
    let notice = Notice::new(Tone::Bad, "A part of the console did not arrive")
        .say(Some("If your connection dropped, try again."))
        .say(Some(upgraded));
    let retry = button(None, "Try again".into(), retry);
    let reload = button(None, "Reload".into(), Callback::new(|()| _ = location().reload()));
    view! { <div class="failure" role="alert">{notice.view()}<span class="actions">{retry}{reload}</span></div> }
        .into_any()
}
