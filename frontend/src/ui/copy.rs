//! Text with a button that copies it.

use std::time::Duration;

use leptos::html;
use leptos::prelude::*;

use super::{Icon, icon, watch};
use crate::browser;

pub fn copyable(text: String) -> AnyView {
    with_button("copyable", format!("Copy {text}"), text.into_any())
}

/// `what` completes the button's name: "Copy the link".
pub fn code_block(what: &str, code: AnyView) -> AnyView {
    with_button("code-block", format!("Copy {what}"), code)
}

fn with_button(class: &'static str, label: String, text: AnyView) -> AnyView {
    let code = NodeRef::<html::Code>::new();
    let copied = RwSignal::new(false);
    let copy = move |_| {
        copied.set(code.get().is_some_and(|code| browser::copy_text_of(&code) == Ok(true)));
        set_timeout(move || _ = copied.try_set(false), Duration::from_secs(2));
    };
    view! {
        <span class=class>
            <code node_ref=code>{text}</code>
            <button type="button" class="icon-button" aria-label=label on:click=copy>
                {watch(move || copied.get(), |copied| icon(if copied { Icon::Tick } else { Icon::Copy }))}
            </button>
            <span class="unseen" aria-live="polite">{move || if copied.get() { "Copied" } else { "" }}</span>
        </span>
    }
    .into_any()
}
