//! Rows of names and values.

use leptos::html;
use leptos::prelude::*;
use quarterdeck_core::secret::is_secret_key;

use super::controls::Slot;
use crate::browser;
use crate::ui::{Icon, all, button, icon_button, watch};

pub fn map_rows(slot: Slot) -> AnyView {
    let root = NodeRef::<html::Div>::new();
    // The rows are drawn anew when their number changes, so the focus is placed afterwards.
    let focus = move |selector: &'static str| {
        request_animation_frame(move || {
            root.try_get_untracked().flatten().inspect(|root| _ = browser::focus_first(root, selector));
        });
    };
    let add = move |()| {
        slot.edit(&|entry| entry.pairs.push(Default::default()));
        focus(".pair:last-of-type input");
    };
    let remove = Callback::new(move |index: usize| {
        slot.edit(&|entry| _ = (index < entry.pairs.len()).then(|| entry.pairs.remove(index)));
        focus(".button");
    });
    let rows = watch(
        move || slot.entry().pairs.len(),
        move |rows| all((0..rows).map(|index| row(slot, index, remove))),
    );
    view! {
        <div class="pairs" node_ref=root>
            {rows}
            {button(Some(Icon::Plus), "Add an entry".into(), Callback::new(add))}
        </div>
    }
    .into_any()
}

fn row(slot: Slot, index: usize, remove: Callback<usize>) -> AnyView {
    let pair = move || slot.entry().pairs.get(index).cloned().unwrap_or_default();
    let put = move |pair: (String, String)| {
        slot.edit(&|entry| entry.pairs.get_mut(index).into_iter().for_each(|own| own.clone_from(&pair)));
    };
    let (number, remove) = (index + 1, Callback::new(move |()| remove.run(index)));
    view! {
        <div class="pair">
            <input aria-label=format!("Entry {number} name") placeholder="Name" spellcheck="false"
                autocomplete="off" prop:value=move || pair().0
                on:input=move |event| put((event_target_value(&event), pair().1)) />
            <input aria-label=format!("Entry {number} value") placeholder="Value" spellcheck="false"
                type=move || if is_secret_key(&pair().0) { "password" } else { "text" }
                autocomplete="new-password" prop:value=move || pair().1
                on:input=move |event| put((pair().0, event_target_value(&event))) />
            {icon_button(Icon::Close, &format!("Remove entry {number}"), "", remove)}
        </div>
    }
    .into_any()
}
