//! Choosing rows of a list, across its pages and filters, to act on them together.

use std::sync::LazyLock;

use leptos::prelude::*;

/// Ids, each with its row's name.
pub type Picks = Vec<(String, String)>;

static PICKED: LazyLock<ArcRwSignal<Picks>> = LazyLock::new(Default::default);

pub fn picked() -> Picks {
    PICKED.get()
}

pub fn pick_only(rows: Picks) {
    PICKED.set(rows);
}

pub fn unpick_all() {
    PICKED.set(vec![]);
}

pub(super) fn pick_box(id: String, name: String) -> AnyView {
    let (label, own) = (format!("Select {name}"), id.clone());
    let set = move |event| match event_target_checked(&event) {
        true => PICKED.update(|picked| picked.push((id.clone(), name.clone()))),
        false => PICKED.update(|picked| picked.retain(|row| row.0 != id)),
    };
    view! {
        <label class="check">
            <input type="checkbox" aria-label=label on:change=set
                prop:checked=move || PICKED.with(|picked| picked.iter().any(|row| row.0 == own)) />
        </label>
    }
    .into_any()
}
