//! Rows of names and values, or of names that are on or off.

use leptos::prelude::*;
use quarterdeck_core::secret::is_secret_key;

use super::rows::growing;
use super::slot::Slot;
use crate::ui::{Icon, Input, Wiring, all, icon_button, select, watch};

pub fn pairs(slot: Slot, flags: bool) -> AnyView {
    let first = if flags { "true" } else { "" };
    let add =
        Callback::new(move |()| slot.edit(&|entry| entry.pairs.push((String::new(), first.to_owned()))));
    growing("Add an entry".to_owned(), add, &|removed| {
        watch(
            move || slot.entry().pairs.len(),
            move |count| all((0..count).map(|index| pair(slot, index, flags, removed))),
        )
    })
}

fn pair(slot: Slot, index: usize, flags: bool, removed: Callback<()>) -> AnyView {
    let pair = move || slot.entry().pairs.get(index).cloned().unwrap_or_default();
    let put = move |pair: (String, String)| {
        slot.edit(&|entry| entry.pairs.get_mut(index).into_iter().for_each(|own| own.clone_from(&pair)));
    };
    let remove = Callback::new(move |()| {
        slot.edit(&|entry| _ = (index < entry.pairs.len()).then(|| entry.pairs.remove(index)));
        removed.run(());
    });
    let name = Input::new(Signal::derive(move || pair().0), Callback::new(move |name| put((name, pair().1))));
    let value =
        Input::new(Signal::derive(move || pair().1), Callback::new(move |value| put((pair().0, value))));
    let (number, masked) = (index + 1, Signal::derive(move || is_secret_key(&pair().0)));
    let wiring = Wiring::named(format!("Entry {number} value"));
    let value = if flags {
        let states =
            [("true", "On"), ("false", "Off")].map(|(value, label)| (value.to_owned(), label.to_owned()));
        select(wiring, states.to_vec().into(), value.value, value.set)
    } else {
        Input { masked, ..value }.placeholder("Value").view(wiring)
    };
    let boxes = all([
        name.placeholder("Name").view(Wiring::named(format!("Entry {number} name"))),
        value,
        icon_button(Icon::Close, &format!("Remove entry {number}"), "", remove),
    ]);
    view! { <div class="pair">{boxes}</div> }.into_any()
}
