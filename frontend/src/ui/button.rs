//! Buttons that do something here and now.

use leptos::prelude::*;

use super::{Icon, icon, nothing};

pub fn button(symbol: Option<Icon>, label: Signal<String>, press: Callback<()>) -> AnyView {
    view! {
        <button type="button" class="button" on:click=move |_| press.run(())>
            {symbol.map_or_else(nothing, icon)}{label}
        </button>
    }
    .into_any()
}

/// `class` places it.
pub fn icon_button(symbol: Icon, label: &str, class: &str, press: Callback<()>) -> AnyView {
    let (label, class) = (label.to_owned(), format!("icon-button {class}"));
    let title = label.clone();
    view! {
        <button type="button" class=class aria-label=label title=title on:click=move |_| press.run(())>
            {icon(symbol)}
        </button>
    }
    .into_any()
}
