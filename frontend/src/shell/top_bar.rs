//! Where the person is, and how far what they see can be trusted.

use leptos::prelude::*;

use super::zones;
use crate::session::{self, Standing};
use crate::ui::{self, Cell, Icon, Notice, Tone, all, cell, icon, icon_button, notices, watch, when};
use crate::{clock, live, query, startup};

pub fn view(menu: RwSignal<bool>, searching: RwSignal<bool>) -> AnyView {
    let parents =
        |parents: Vec<Cell>| all(parents.into_iter().flat_map(|parent| [parent.view(), icon(Icon::Chevron)]));
    let simulated = || {
        let title = "These providers are simulated. Nothing here is a real cluster.";
        view! { <span class="simulated warn" title=title>"Simulated"</span> }.into_any()
    };
    let read = || {
        query::read_at().map_or(Cell::Blank, |at| Cell::Line(vec![Cell::dim("Updated"), Cell::Relative(at)]))
    };
    view! {
        <header class="top-bar">
            <button type="button" class="icon-button narrow" aria-label="Menu" aria-controls="sidebar"
                aria-expanded=move || menu.get().to_string() on:click=move |_| menu.set(!menu.get())>
                {icon(Icon::Menu)}
            </button>
            <nav class="trail" aria-label="Breadcrumbs">
                {watch(|| ui::trail().0, parents)}
                <span class="text" aria-live="polite">{|| ui::trail().1}</span>
            </nav>
            {when(startup::is_over, zones::button)}
            {when(|| session::current().is_some_and(|session| session.simulated), simulated)}
            <span class="freshness">{cell(read)}</span>
            {icon_button(Icon::Search, "Search", "narrow", Callback::new(move |()| searching.set(true)))}
            {icon_button(Icon::Refresh, "Refresh", "", Callback::new(|()| live::refresh()))}
        </header>
    }
    .into_any()
}

pub fn banners() -> AnyView {
    let lost = || {
        let notice = Notice::new(Tone::Warn, "Connection lost");
        let read = query::read_at().map(|at| format!("What you see was read on {}.", clock::exact(at)));
        let notice = notice.say(read.as_deref()).say(Some("It will catch up by itself."));
        Vec::from_iter((live::is_lost() && session::standing() == Standing::SignedIn).then_some(notice))
    };
    let told = || {
        let notice = session::current().and_then(|session| session.notice);
        Vec::from_iter(notice.map(|text| Notice::new(Tone::Busy, "").line(Cell::Text(text))))
    };
    view! {
        <div class="banner urgent" role="status">{notices(lost)}</div>
        <div class="banner">{notices(told)}</div>
    }
    .into_any()
}
