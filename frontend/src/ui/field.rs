//! A labelled control, with its help and its error.

use leptos::prelude::*;

use super::reactive::unique_id;
use super::{Form, Options, all, watch};

/// What ties a control to its label, its help and its error.
#[derive(Clone)]
pub struct Wiring {
    pub id: String,
    notes: Option<String>,
    invalid: Signal<bool>,
    name: Option<String>,
}

impl Wiring {
    /// For one of a field's several controls, which has no label of its own.
    pub fn named(name: String) -> Self {
        Self { id: unique_id(), notes: None, invalid: false.into(), name: Some(name) }
    }
}

impl Form {
    /// `path` is the one that errors about this field carry.
    pub fn field(self, path: &str, label: &str, help: &str, control: &dyn Fn(Wiring) -> AnyView) -> AnyView {
        self.unlabelled(path, help, &|wiring| {
            let (id, label) = (wiring.id.clone(), label.to_owned());
            all([view! { <label for=id>{label}</label> }.into_any(), control(wiring)])
        })
    }

    /// A field whose control brings its own label.
    pub fn unlabelled(self, path: &str, help: &str, control: &dyn Fn(Wiring) -> AnyView) -> AnyView {
        let (wiring, notes) = self.wire(path, help);
        let (control, path) = (control(wiring), path.to_owned());
        view! { <div class="field" on:input=move |_| self.touch(&path)>{control}{notes}</div> }.into_any()
    }

    /// A field that is several controls.
    pub fn group(self, path: &str, label: &str, help: &str, controls: AnyView) -> AnyView {
        let (Wiring { notes: described, invalid, .. }, notes) = self.wire(path, help);
        let (label, path) = (label.to_owned(), path.to_owned());
        view! {
            <fieldset class="field" aria-describedby=described aria-invalid=move || invalid.get().to_string()
                on:input=move |_| self.touch(&path)>
                <legend>{label}</legend>
                {controls}
                {notes}
            </fieldset>
        }
        .into_any()
    }

    fn wire(self, path: &str, help: &str) -> (Wiring, AnyView) {
        let id = unique_id();
        self.register(id.clone(), path);
        let (path, help, notes) = (path.to_owned(), help.to_owned(), unique_id());
        let error = Memo::new(move |_| self.error(&path).unwrap_or_default());
        let invalid = Signal::derive(move || !error.get().is_empty());
        let wiring = Wiring { id, notes: Some(notes.clone()), invalid, name: None };
        // The error takes the help's place, so that the form seldom moves while it is being typed in.
        let words = move || if invalid.get() { error.get() } else { help.clone() };
        let class = move || if invalid.get() { "field-note error" } else { "field-note" };
        (wiring, view! { <p id=notes class=class aria-live="polite">{words}</p> }.into_any())
    }
}

/// One line of text.
#[derive(Clone)]
pub struct Input {
    pub kind: &'static str,
    pub mode: Option<&'static str>,
    pub autocomplete: &'static str,
    /// The id of a list of suggestions.
    pub list: Option<String>,
    pub autofocus: bool,
    pub placeholder: String,
    /// Drawn as dots. It is no password field, which a browser would offer to save or fill in.
    pub masked: Signal<bool>,
    pub value: Signal<String>,
    pub set: Callback<String>,
}

impl Input {
    pub fn new(value: Signal<String>, set: Callback<String>) -> Self {
        Self {
            kind: "text",
            mode: None,
            autocomplete: "off",
            list: None,
            autofocus: false,
            placeholder: String::new(),
            masked: false.into(),
            value,
            set,
        }
    }

    pub fn of(value: RwSignal<String>) -> Self {
        Self::new(value.into(), Callback::new(move |text| value.set(text)))
    }

    pub fn password(value: RwSignal<String>, autocomplete: &'static str) -> Self {
        Self { kind: "password", autocomplete, ..Self::of(value) }
    }

    pub fn numeric(self) -> Self {
        Self { mode: Some("numeric"), ..self }
    }

    pub fn placeholder(self, text: &str) -> Self {
        Self { placeholder: text.to_owned(), ..self }
    }

    pub fn field(self, form: Form, path: &str, label: &str, help: &str) -> AnyView {
        form.field(path, label, help, &|wiring| self.clone().view(wiring))
    }

    pub fn view(self, wiring: Wiring) -> AnyView {
        let Self { value, set, masked, .. } = self;
        // Password managers go by these when they meet a field that they take for a secret.
        let ignore = move || masked.get().then_some("true");
        view! {
            <input id=wiring.id type=self.kind inputmode=self.mode autocomplete=self.autocomplete
                list=self.list autofocus=self.autofocus spellcheck="false" autocapitalize="off"
                aria-label=wiring.name placeholder=Some(self.placeholder).filter(|text| !text.is_empty())
                data-masked=ignore data-1p-ignore=ignore data-lpignore=ignore data-bwignore=ignore
                aria-describedby=wiring.notes aria-invalid=move || wiring.invalid.get().to_string()
                prop:value=move || value.get() on:input=move |event| set.run(event_target_value(&event)) />
        }
        .into_any()
    }

    /// Several lines, or a list with one entry to a line.
    pub fn lines(self, wiring: Wiring, rows: u8) -> AnyView {
        let Self { value, set, placeholder, .. } = self;
        view! {
            <textarea id=wiring.id rows=rows.to_string() placeholder=placeholder spellcheck="false"
                autocomplete="off" autocapitalize="off"
                aria-describedby=wiring.notes aria-invalid=move || wiring.invalid.get().to_string()
                prop:value=move || value.get()
                on:input=move |event| set.run(event_target_value(&event))></textarea>
        }
        .into_any()
    }
}

pub fn select(
    wiring: Wiring,
    options: Signal<Options>,
    value: Signal<String>,
    set: Callback<String>,
) -> AnyView {
    view! {
        <select id=wiring.id aria-label=wiring.name aria-describedby=wiring.notes
            aria-invalid=move || wiring.invalid.get().to_string()
            on:change=move |event| set.run(event_target_value(&event))>
            {option_list(options, value)}
        </select>
    }
    .into_any()
}

/// A value that is not among the options is added to them, so that a list never shows another.
pub(super) fn option_list(options: Signal<Options>, chosen: Signal<String>) -> AnyView {
    let with_chosen = move || {
        let (mut options, chosen) = (options.get(), chosen.get());
        if !options.iter().any(|(value, _)| *value == chosen) {
            options.push((chosen.clone(), chosen));
        }
        options
    };
    watch(with_chosen, move |options: Options| {
        all(options.into_iter().map(|(value, label)| {
            let own = value.clone();
            view! { <option value=value prop:selected=move || chosen.get() == own>{label}</option> }
                .into_any()
        }))
    })
}

pub fn checkbox(label: AnyView, wiring: Option<Wiring>, on: Signal<bool>, set: Callback<bool>) -> AnyView {
    let (notes, invalid) = wiring.map(|wiring| (wiring.notes, wiring.invalid)).unwrap_or_default();
    view! {
        <label class="check">
            <input type="checkbox" aria-describedby=notes aria-invalid=move || invalid.get().then_some("true")
                prop:checked=move || on.get()
                on:change=move |event| set.run(event_target_checked(&event)) />
            {label}
        </label>
    }
    .into_any()
}
