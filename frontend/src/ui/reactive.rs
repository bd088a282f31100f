//! The few ways in which a view follows its data. All views are `AnyView`, to keep the download small.

use std::sync::atomic::{AtomicU32, Ordering};

use leptos::either::Either;
use leptos::prelude::*;

/// Draws a value, and draws it anew only when it differs.
pub fn watch<T: Clone + PartialEq + Send + Sync + 'static>(
    read: impl Fn() -> T + Send + Sync + 'static,
    draw: impl Fn(T) -> AnyView + Send + 'static,
) -> AnyView {
    fn erased<T: Clone + PartialEq + Send + Sync + 'static>(
        read: Box<dyn Fn() -> T + Send + Sync>,
        draw: Box<dyn Fn(T) -> AnyView + Send>,
    ) -> AnyView {
        let value = Memo::new(move |_| read());
        replacing(Box::new(move || {
            let value = value.get();
            untrack(|| draw(value))
        }))
    }
    erased(Box::new(read), Box::new(draw))
}

/// Changing sides makes Leptos build each drawing afresh. It would otherwise reuse elements, and with
/// them what was typed or opened in the last one.
fn replacing(draw: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    let mut left = false;
    (move || {
        left = !left;
        if left { Either::Left(draw()) } else { Either::Right(draw()) }
    })
    .into_any()
}

pub fn when(
    test: impl Fn() -> bool + Send + Sync + 'static,
    draw: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    watch(test, move |shown| if shown { draw() } else { nothing() })
}

/// Draws each key once, and keeps its drawing for as long as the key stays. Keys must differ.
pub fn each(keys: Signal<Vec<String>>, draw: Callback<String, AnyView>) -> AnyView {
    view! { <For each=move || keys.get() key=String::clone children=move |key| draw.run(key) /> }.into_any()
}

pub fn all(views: impl IntoIterator<Item = AnyView>) -> AnyView {
    Vec::from_iter(views).into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// For an element that another one refers to.
pub fn unique_id() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("e{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
