//! What a control is given: its place in the draft, and the form that shows its errors.

use std::sync::Arc;

use leptos::prelude::*;
use quarterdeck_core::document::is_below;
use quarterdeck_core::facts::Choice;
use quarterdeck_core::form::FieldError;

use super::draft::Draft;
use super::entry::Entry;
use super::group::{Group, Place};
use crate::ui::Form;

/// The fields of a form or of a row, as they are drawn.
#[derive(Clone, Copy)]
pub struct Slots {
    pub form: Form,
    pub draft: RwSignal<Draft>,
    /// What is allowed but unwise, in the whole form.
    pub cautions: Signal<Vec<FieldError>>,
    pub group: StoredValue<Arc<Group>>,
    /// The path that errors about the row carry; empty for the form.
    pub above: StoredValue<String>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub among: Slots,
    index: usize,
}

impl Slots {
    pub fn each(self) -> impl Iterator<Item = Slot> {
        (0..self.group.read_value().places.len()).map(move |index| Slot { among: self, index })
    }
}

impl Slot {
    /// `group` is the one that it is among.
    pub fn place(self, group: &Group) -> &Place {
        &group.places[self.index]
    }

    /// Something made from the draft, which it then follows.
    pub fn read<T>(self, make: impl FnOnce(&Draft, &Group, &Place) -> T) -> T {
        let group = self.among.group.get_value();
        make(&self.among.draft.read(), &group, self.place(&group))
    }

    pub fn write(self, change: &dyn Fn(&mut Draft, &Place)) {
        let group = self.among.group.get_value();
        self.among.draft.update(|draft| change(draft, self.place(&group)));
        self.among.form.touch(&self.path());
    }

    /// The path that errors about it carry.
    pub fn path(self) -> String {
        self.among.above.get_value() + &self.place(&self.among.group.read_value()).field.error_path()
    }

    /// The cautions about it, and with `deep` those about anything inside it.
    pub fn cautions(self, deep: bool) -> Vec<String> {
        let (path, all) = (self.path(), self.among.cautions.read());
        let own = all.iter().filter(|one| one.path == path || (deep && is_below(&one.path, &path)));
        own.map(|one| one.message.clone()).collect()
    }

    pub fn is_shown(self) -> bool {
        self.read(Draft::shows)
    }

    pub fn entry(self) -> Entry {
        self.read(|draft, _, place| draft.entry(place))
    }

    pub fn edit(self, change: &dyn Fn(&mut Entry)) {
        self.write(&|draft, place| draft.edit(place, change));
    }

    pub fn text(self) -> Signal<String> {
        Memo::new(move |_| self.entry().text).into()
    }

    pub fn set_text(self) -> Callback<String> {
        Callback::new(move |text: String| self.edit(&|entry| entry.text.clone_from(&text)))
    }

    /// Its choices, each with whether it is on offer as the form now stands.
    pub fn choices(self) -> Vec<(Choice, bool)> {
        self.read(|draft, group, place| {
            let chooser = place.field.offered_by.as_ref().map(|path| draft.after(group, path, place));
            let shown = |choice: &Choice| {
                let offered = chooser.as_ref().is_none_or(|chooser| choice.is_offered_for(chooser));
                (Choice { hint: choice.hint.clone(), ..Choice::new(&choice.value, &choice.label) }, offered)
            };
            super::choices::of(&place.field).iter().map(shown).collect()
        })
    }
}
