//! The one renderer: from a field table to controls.

use leptos::html;
use leptos::prelude::*;
use quarterdeck_core::document::{at, is_empty};
use quarterdeck_core::form::Control;
use quarterdeck_core::time::typed_second_of_day;

use super::entry::decoded;
use super::group::{Group, Place};
use super::slot::{Slot, Slots};
use super::{choices, map, rows};
use crate::clock;
use crate::ui::{Icon, Input, Wiring, all, checkbox, icon, select, watch, when};

pub fn controls(slots: Slots, unfolded: bool) -> AnyView {
    let (folded, open): (Vec<Slot>, Vec<Slot>) =
        slots.each().partition(|slot| slot.read(|_, _, place| place.field.advanced));
    let shown = folded.clone();
    // A last section on how the change is made stays last, after all that says what it is.
    let option = |slot: &Slot| slot.read(|_, _, place| place.field.is_option);
    let headed = |slot: &Slot| slot.read(|_, _, place| place.field.heading.is_some());
    let last = open.iter().rposition(headed).filter(|at| open.iter().skip(*at).all(option));
    let (what, how) = open.split_at(last.unwrap_or(open.len()));
    let advanced =
        when(move || shown.iter().any(|slot| slot.is_shown()), move || fold(folded.clone(), unfolded));
    all([sections(what), advanced, sections(how)])
}

fn fold(slots: Vec<Slot>, unfolded: bool) -> AnyView {
    let open = unfolded || slots.iter().any(|slot| slot.read(|draft, _, place| draft.touches(place)));
    let (element, fields) = (NodeRef::<html::Details>::new(), sections(&slots));
    Effect::new(move || {
        let is_flagged =
            |slot: &Slot| slot.among.form.shows_error_in(&slot.path()) || !slot.cautions(true).is_empty();
        if slots.iter().any(is_flagged) {
            element.get().inspect(|element| element.set_open(true));
        }
    });
    view! {
        <details node_ref=element open=open>
            <summary>{icon(Icon::Chevron)}"Advanced"</summary>
            <div class="fields">{fields}</div>
        </details>
    }
    .into_any()
}

/// A heading shows for as long as any field under it does.
fn sections(slots: &[Slot]) -> AnyView {
    let heading = |slot: &Slot| slot.read(|_, _, place| place.field.heading.clone());
    let fields =
        |slots: &[Slot]| all(slots.iter().map(|&slot| when(move || slot.is_shown(), move || field(slot))));
    all(slots.chunk_by(|_, next| heading(next).is_none()).map(|slots| {
        let Some(title) = slots.first().and_then(heading) else { return fields(slots) };
        let (slots, shown) = (slots.to_vec(), slots.to_vec());
        let section = move || {
            view! { <fieldset class="section"><legend>{title.clone()}</legend><div class="fields">{fields(&slots)}</div></fieldset> }
                .into_any()
        };
        when(move || shown.iter().any(|slot| slot.is_shown()), section)
    }))
}

fn field(slot: Slot) -> AnyView {
    let group = slot.among.group.get_value();
    let place = slot.place(&group);
    let (form, path, field, help) = (slot.among.form, slot.path(), &place.field, help(&group, place));
    let warning = || cautions(slot, field.disruptive.clone().filter(|_| group.edits(place)));
    let single = |control: &dyn Fn(Wiring) -> AnyView| {
        form.field(&path, &field.label, &help, &|wiring| all([control(wiring), warning()]))
    };
    let several = |controls| form.group(&path, &field.label, &help, all([controls, warning()]));
    let fallback = choices::fallback(field);
    let input = || {
        let input =
            Input::new(slot.text(), slot.set_text()).placeholder(fallback.as_deref().unwrap_or_default());
        Input { masked: field.secret.into(), ..input }
    };
    let none = fallback.as_deref().unwrap_or(if group.edits(place) { "Not set" } else { "Default" });
    let drawn = match &field.control {
        Control::Text { .. } => single(&|wiring| input().view(wiring)),
        Control::Lines { .. } | Control::Base64 { .. } | Control::Json => {
            single(&|wiring| input().lines(wiring, 6))
        }
        Control::TimeOfDay => single(&|wiring| with_local_time(input(), wiring)),
        Control::Integer { .. } => single(&|wiring| input().numeric().view(wiring)),
        Control::Number => single(&|wiring| Input { mode: Some("decimal"), ..input() }.view(wiring)),
        Control::Boolean if fallback.is_none() && has_two_states(&group, place) => {
            let (text, set) = (slot.text(), slot.set_text());
            let on = Signal::derive(move || text.get() == "true");
            // One that was absent goes back to being so.
            let off = if place.start.is_null() { "" } else { "false" };
            let set = Callback::new(move |on: bool| set.run(if on { "true" } else { off }.to_owned()));
            form.unlabelled(&path, &help, &|wiring| {
                all([checkbox(field.label.clone().into_any(), Some(wiring), on, set), warning()])
            })
        }
        Control::Boolean => {
            let states = [("", none), ("true", "Yes"), ("false", "No")];
            let states = states.map(|(value, label)| (value.to_owned(), label.to_owned())).to_vec();
            single(&|wiring| select(wiring, states.clone().into(), slot.text(), slot.set_text()))
        }
        Control::One { open: false, .. } => {
            // Where the form has a default of its own, "Default" would only hide which it is.
            let may_be_empty = is_empty(&place.start)
                || (!field.required && (group.edits(place) || field.initial.is_null()));
            let none = may_be_empty.then_some(if field.required { "Choose…" } else { none });
            single(&|wiring| choices::one(slot, none.map(str::to_owned), wiring))
        }
        Control::One { choices, .. } if choices.is_empty() => single(&|wiring| input().view(wiring)),
        Control::One { .. } => single(&|wiring| choices::suggesting(slot, input(), wiring)),
        Control::Many { choices, open: true } if choices.is_empty() => {
            single(&|wiring| input().placeholder("One on each line").lines(wiring, 3))
        }
        Control::Many { open, .. } => several(choices::many(slot, &field.label, *open)),
        Control::Map | Control::Flags => several(map::pairs(slot, field.control == Control::Flags)),
        Control::Rows { noun, fields } => several(rows::rows(slot, noun, fields)),
    };
    if field.fixed.is_some() { view! { <fieldset disabled>{drawn}</fieldset> }.into_any() } else { drawn }
}

/// A Boolean with no value may mean "inherit", unless it is the switch that brings other fields in.
fn has_two_states(group: &Group, Place { field, start, .. }: &Place) -> bool {
    let mut conditions = group.places.iter().filter_map(|place| place.field.when.as_ref());
    let is_switch = conditions.any(|when| when.path == field.path && when.values == [true]);
    match field.initial.is_null() {
        true => is_switch && (start.is_null() || start.is_boolean()),
        false => start.is_boolean(),
    }
}

fn help(group: &Group, Place { field, start, .. }: &Place) -> String {
    let held = group.existing.as_ref().is_some_and(|existing| !is_empty(at(existing, &field.path)));
    let unseen = match field.control {
        _ if field.secret && held => "One is set. Leave this empty to keep it.",
        _ if field.secret => "",
        Control::Base64 { .. } if !is_empty(start) && decoded(start).is_none() => {
            "It holds data that is not text. Leave this empty to keep it."
        }
        _ => "",
    };
    // These have no one box or choice in which to show it.
    let is_several =
        field.control.is_map() || matches!(field.control, Control::Many { .. } | Control::TimeOfDay);
    let default = choices::fallback(field).filter(|_| is_several).map(|it| it + ".").unwrap_or_default();
    field.fixed.clone().unwrap_or_else(|| format!("{unseen} {} {default}", field.help).trim().to_owned())
}

/// What changing the field does, once it has been changed, and what is unwise about a value that is allowed.
fn cautions(slot: Slot, disruptive: Option<String>) -> AnyView {
    let lines = move || {
        let changed = |_: &String| slot.read(|draft, group, place| draft.sent(group, place).is_some());
        // The fields of rows show their own.
        let deep = slot.place(&slot.among.group.read_value()).field.control.is_map();
        let mut unwise = slot.cautions(deep);
        unwise.retain(|_| !slot.among.form.shows_error_in(&slot.path()));
        disruptive.clone().filter(changed).into_iter().chain(unwise).collect()
    };
    let note = |text: String| view! { <p class="caution">{icon(Icon::Warning)}{text}</p> }.into_any();
    let notes = watch(lines, move |lines: Vec<String>| all(lines.into_iter().map(note)));
    view! { <div class="contents" aria-live="polite">{notes}</div> }.into_any()
}

fn with_local_time(input: Input, wiring: Wiring) -> AnyView {
    let typed = input.value;
    let zones = Signal::derive(move || {
        let second = typed_second_of_day(typed.get().trim());
        let local = second
            .map(clock::time_of_day)
            .filter(|local| Some(local) != second.map(clock::hours_and_minutes).as_ref());
        local.map_or("UTC".to_owned(), |local| format!("UTC is {local} your time"))
    });
    let input = input.placeholder("hh:mm").view(wiring);
    view! { <div class="beside">{input}<span aria-live="polite">{zones}</span></div> }.into_any()
}
