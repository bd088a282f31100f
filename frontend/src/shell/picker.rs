//! A dialog in which a few typed letters pick one thing out of many.

use leptos::ev;
use leptos::prelude::*;

use crate::ui::{Cell, Icon, Shape, all, dialog, icon, watch};

#[derive(Clone, PartialEq)]
pub struct Hit {
    pub icon: Icon,
    pub label: Cell,
    pub status: Cell,
    /// What [`Picker::take`] is given.
    pub value: String,
}

pub struct Picker {
    pub title: &'static str,
    pub placeholder: &'static str,
    pub typed: RwSignal<String>,
    pub hits: Memo<Vec<Hit>>,
    /// Whether the hits are those of what is typed.
    pub ready: Signal<bool>,
    pub take: fn(&str),
}

impl Picker {
    /// `note` stands over the hits.
    pub fn view(self, open: RwSignal<bool>, note: AnyView) -> AnyView {
        let Self { title, placeholder, typed, hits, ready, take } = self;
        let (chosen, entered) = (RwSignal::new(0_usize), RwSignal::new(false));
        let pick = Callback::new(move |index: usize| {
            if let Some(hit) = hits.get_untracked().get(index) {
                open.set(false);
                take(&hit.value);
            }
        });
        // Enter straight after a paste waits for the matches of what was pasted.
        Effect::new(move || {
            if entered.get() && ready.get() {
                entered.set(false);
                pick.run(chosen.get_untracked());
            }
        });
        let key = move |key: ev::KeyboardEvent| {
            let count = hits.with(Vec::len).max(1);
            match key.key().as_str() {
                "ArrowDown" => chosen.set((chosen.get() + 1) % count),
                "ArrowUp" => chosen.set((chosen.get() + count - 1) % count),
                "Enter" if !key.is_composing() => entered.set(true),
                _ => return,
            }
            key.prevent_default();
            let option = document().get_element_by_id(&option_id(chosen.get()));
            option.inspect(|option| option.scroll_into_view_with_bool(false));
        };
        let input = move |event| {
            typed.set(event_target_value(&event));
            chosen.set(0);
        };
        let options = move |hits: Vec<Hit>| {
            all(hits.into_iter().enumerate().map(|(index, hit)| option(index, hit, chosen, pick)))
        };
        let body = view! {
            <div class="search">
                {icon(Icon::Search)}
                <input role="combobox" aria-label=title aria-expanded="true" aria-controls="hits"
                    autocomplete="off" spellcheck="false" placeholder=placeholder
                    aria-activedescendant=move || option_id(chosen.get()) on:input=input on:keydown=key />
            </div>
            {note}
            <div id="hits" role="listbox" aria-label="Matches">{watch(move || hits.get(), options)}</div>
            <p class="keys" aria-hidden="true">
                <kbd>"↑"</kbd><kbd>"↓"</kbd>"Move"<kbd>"Enter"</kbd>"Choose"<kbd>"Esc"</kbd>"Close"
            </p>
        };
        dialog(Shape::Palette, title.into(), Some(Callback::new(move |()| open.set(false))), body.into_any())
    }
}

fn option_id(index: usize) -> String {
    format!("hit-{index}")
}

fn option(index: usize, hit: Hit, chosen: RwSignal<usize>, pick: Callback<usize>) -> AnyView {
    view! {
        <div id=option_id(index) role="option" aria-selected=move || (chosen.get() == index).to_string()
            on:click=move |_| pick.run(index)>
            {icon(hit.icon)}{hit.label.view()}{hit.status.view()}
        </div>
    }
    .into_any()
}
