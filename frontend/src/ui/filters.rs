//! The controls above a list. Each one's value lives in the address.

use std::time::Duration;

use leptos::prelude::*;

use super::field::option_list;
use super::{Icon, all, icon};
use crate::route::adjust;
use crate::router;

/// Values, and the words for them.
pub type Options = Vec<(String, String)>;

/// How long a search waits for the next key: not at all where it is cheap, and for a pause in the history.
pub const EACH_KEY: Duration = Duration::ZERO;
pub const AT_A_PAUSE: Duration = Duration::from_millis(150);

pub fn toolbar(controls: Vec<AnyView>) -> AnyView {
    view! { <div class="toolbar" role="search">{all(controls)}</div> }.into_any()
}

fn filter_link(param: &str, value: &str) -> String {
    adjust(&[(param, value), ("cursor", "")])
}

pub fn search_filter(label: &'static str, placeholder: &'static str, wait: Duration) -> AnyView {
    let asked = Memo::new(|_| router::param("q"));
    let pause = StoredValue::new(None::<TimeoutHandle>);
    let stop_waiting = move || _ = pause.try_get_value().flatten().inspect(TimeoutHandle::clear);
    on_cleanup(stop_waiting);
    let typed = move |event| {
        let link = filter_link("q", &event_target_value(&event));
        // Even the shortest timer waits for the key to be painted.
        if wait.is_zero() {
            return router::replace(&link);
        }
        stop_waiting();
        pause.set_value(set_timeout_with_handle(move || router::replace(&link), wait).ok());
    };
    view! {
        <div class="search">
            {icon(Icon::Search)}
            <input type="search" aria-label=label placeholder=placeholder spellcheck="false"
                prop:value=move || asked.get() on:input=typed />
        </div>
    }
    .into_any()
}

/// `any` is the wording for no choice: "All connections".
pub fn choice_filter(
    label: &'static str,
    param: &'static str,
    any: &'static str,
    options: Signal<Options>,
) -> AnyView {
    let chosen = Signal::derive(move || router::param(param));
    let options = Signal::derive(move || [vec![(String::new(), any.to_owned())], options.get()].concat());
    view! {
        <select aria-label=label class=move || if chosen.get().is_empty() { "" } else { "set" }
            on:change=move |event| router::go(&filter_link(param, &event_target_value(&event)))>
            {option_list(options, chosen)}
        </select>
    }
    .into_any()
}

pub fn toggle_filter(label: &'static str, param: &'static str) -> AnyView {
    let on = Signal::derive(move || router::param(param) == "true");
    let set = Callback::new(move |on| router::go(&filter_link(param, if on { "true" } else { "" })));
    super::checkbox(label.into_any(), None, on, set)
}
