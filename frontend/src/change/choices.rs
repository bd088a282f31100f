//! Controls that choose from a list: one, one with suggestions, or many.

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::document::is_empty;
use quarterdeck_core::facts::Choice;
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::text::{fold, plain};
use serde_json::Value;

use super::slot::Slot;
use crate::ui::{
    Cell, Input, Options, Wiring, all, button, cell, checkbox, each, nothing, select, watch, when,
};

/// A list of more than this has a filter.
const LONG: usize = 10;
const NOT_OFFERED: &str = "not on offer";

pub fn of(field: &Field) -> &[Choice] {
    match &field.control {
        Control::One { choices, .. } | Control::Many { choices, .. } => choices,
        _ => &[],
    }
}

/// What the provider uses while the field is empty, such as "Default: 5".
pub fn fallback(field: &Field) -> Option<String> {
    let named = |value: &Value| match (value, of(field).iter().find(|choice| *value == choice.value)) {
        (Value::Bool(yes), _) => if *yes { "Yes" } else { "No" }.to_owned(),
        (_, choice) => choice.map_or_else(|| plain(value), |choice| choice.label.clone()),
    };
    let parts: Vec<String> = match &field.fallback {
        none if is_empty(none) => return None,
        Value::Array(items) => items.iter().map(named).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| format!("{key}={}", plain(value))).collect(),
        one => vec![named(one)],
    };
    Some(format!("Default: {}", parts.join(", ")))
}

/// What is on offer, and with it whichever of `kept` is not, so that nothing chosen is ever out of sight.
fn listed(slot: Slot, kept: &[String], open: bool) -> Vec<Choice> {
    let all = slot.choices();
    let strays = kept.iter().filter(|value| all.iter().all(|(choice, _)| choice.value != **value));
    let strays: Vec<_> = strays.map(|value| (Choice::new(value, value), open)).collect();
    let listed =
        all.into_iter().chain(strays).filter(|(choice, offered)| *offered || kept.contains(&choice.value));
    listed.map(|(choice, offered)| if offered { choice } else { choice.hint(NOT_OFFERED) }).collect()
}

/// What the control holds and held at first, added to `known`.
fn kept(slot: Slot, mut known: Vec<String>) -> Vec<String> {
    let (first, now) = (slot.read(|_, _, place| place.first_entry()), slot.entry());
    for item in first.items().chain(now.items()) {
        if !known.iter().any(|known| known == item) {
            known.push(item.to_owned());
        }
    }
    known
}

fn options(choices: Vec<Choice>) -> Options {
    let option = |Choice { value, label, hint, .. }| match hint.filter(|hint| !label.contains(hint)) {
        Some(hint) => (value, format!("{label} ({hint})")),
        None => (value, label),
    };
    choices.into_iter().map(option).collect()
}

/// `none` is the wording for no choice, where there may be none.
pub fn one(slot: Slot, none: Option<String>, wiring: Wiring) -> AnyView {
    let options = Signal::derive(move || {
        let none = none.clone().map(|none| (String::new(), none));
        none.into_iter().chain(options(listed(slot, &kept(slot, vec![]), false))).collect()
    });
    select(wiring, options, slot.text(), slot.set_text())
}

pub fn suggesting(slot: Slot, input: Input, wiring: Wiring) -> AnyView {
    let id = format!("{}-choices", wiring.id);
    let options = watch(
        move || options(listed(slot, &[], true)),
        |options: Options| {
            all(options
                .into_iter()
                .map(|(value, label)| view! { <option value=value>{label}</option> }.into_any()))
        },
    );
    let input = Input { list: Some(id.clone()), ..input }.view(wiring);
    view! { {input}<datalist id=id>{options}</datalist> }.into_any()
}

pub fn many(slot: Slot, label: &str, open: bool) -> AnyView {
    let (text, wanted) = (slot.text(), RwSignal::new(String::new()));
    // A box that is unticked stays, and with it the focus.
    let known = Memo::new(move |known: Option<&Vec<String>>| kept(slot, known.cloned().unwrap_or_default()));
    let choices = Memo::new(move |_| listed(slot, &known.get(), open));
    let is_long = move || choices.read().len() > LONG;
    let first = known.get_untracked();
    let values = Signal::derive(move || {
        let wanted = if is_long() { fold(wanted.get().trim()) } else { String::new() };
        let (mut top, mut rest) = (Vec::new(), Vec::new());
        for choice in choices.read().iter().filter(|choice| fold(&choice.label).contains(&wanted)) {
            let list = if is_long() && first.contains(&choice.value) { &mut top } else { &mut rest };
            if !list.contains(&choice.value) {
                list.push(choice.value.clone());
            }
        }
        [top, rest].concat()
    });
    let boxes = each(values, Callback::new(move |value| tick_box(slot, text, choices, value)));
    let none = move || if is_long() { "Nothing matches." } else { "Nothing is on offer." };
    let name = format!("Filter {label}");
    let filter = when(is_long, move || {
        let chosen = Signal::derive(move || {
            format!("{} of {} chosen", text.get().lines().count(), choices.read().len())
        });
        let (input, chosen) =
            (Input::of(wanted).placeholder("Filter"), view! { <span role="status">{chosen}</span> });
        serving("beside", input, name.clone(), Callback::new(|()| {}), chosen.into_any())
    });
    let list = view! { <div class="checks" data-empty=none>{boxes}</div> }.into_any();
    all([filter, list, if open { another(slot, label) } else { nothing() }])
}

fn tick(slot: Slot, value: &str, on: bool) {
    slot.write(&|draft, place| draft.edit(place, &|entry| entry.tick(value, on, &place.first_entry())));
}

fn tick_box(slot: Slot, text: Signal<String>, choices: Memo<Vec<Choice>>, value: String) -> AnyView {
    let value = StoredValue::new(value);
    let on = Signal::derive(move || text.read().lines().any(|item| item == *value.read_value()));
    let label = cell(move || {
        let choices = choices.read();
        let own = choices.iter().find(|choice| choice.value == *value.read_value());
        Cell::Line(own.into_iter().flat_map(|own| [Cell::text(&own.label), Cell::note(&own.hint)]).collect())
    });
    checkbox(label, None, on, Callback::new(move |on| tick(slot, &value.get_value(), on)))
}

fn another(slot: Slot, label: &str) -> AnyView {
    let set = Callback::new(move |text: String| slot.edit(&|entry| entry.pending.clone_from(&text)));
    let add = Callback::new(move |()| {
        let text = slot.entry().pending;
        set.run(String::new());
        if !text.trim().is_empty() {
            tick(slot, text.trim(), true);
        }
    });
    let input = Input::new(Signal::derive(move || slot.entry().pending), set).placeholder("Another");
    serving("pair", input, format!("Add to {label}"), add, button(None, "Add".into(), add))
}

/// A box that serves a list, with something `beside` it. Enter in it does not submit the form.
fn serving(class: &'static str, input: Input, name: String, enter: Callback<()>, beside: AnyView) -> AnyView {
    let key = move |key: ev::KeyboardEvent| {
        if key.key() == "Enter" && !key.is_composing() {
            key.prevent_default();
            enter.run(());
        }
    };
    view! { <div class=class on:keydown=key>{input.view(Wiring::named(name))}{beside}</div> }.into_any()
}
