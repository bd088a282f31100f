//! A page's heading, its tabs and its cards.

use std::sync::LazyLock;

use leptos::prelude::*;

use super::{Action, Cell, all, cell};
use crate::route::Route;
use crate::router;

/// Links to the pages above this one, then its own title.
static TRAIL: LazyLock<ArcRwSignal<(Vec<Cell>, String)>> = LazyLock::new(Default::default);

pub fn trail() -> (Vec<Cell>, String) {
    TRAIL.get()
}

#[derive(Clone, Default, PartialEq)]
pub struct Head {
    pub parents: Vec<Cell>,
    pub title: String,
    pub status: Cell,
    pub about: Cell,
    pub actions: Vec<Action>,
}

impl Head {
    pub fn new(title: &str, about: &str) -> Self {
        Self { title: title.to_owned(), about: Cell::dim(about), ..Self::default() }
    }

    pub fn offer(mut self, action: Option<Action>) -> Self {
        self.actions.extend(action);
        self
    }
}

pub fn page(head: impl Fn() -> Head + Send + Sync + 'static, body: Vec<AnyView>) -> AnyView {
    erased(Box::new(head), body)
}

fn erased(head: Box<dyn Fn() -> Head + Send + Sync>, body: Vec<AnyView>) -> AnyView {
    let head = Memo::new(move |_| head());
    Effect::new(move || {
        let Head { parents, title, .. } = head.get();
        document().set_title(&format!("{title} · Quarterdeck"));
        TRAIL.set((parents, title));
    });
    view! {
        <div class="page">
            <div class="page-head">
                <div class="page-title">
                    <h1>{move || head.get().title}</h1>
                    {cell(move || head.get().status)}
                    <p>{cell(move || head.get().about)}</p>
                </div>
                {cell(move || head.with(|head| Cell::Actions(head.title.clone(), head.actions.clone())))}
            </div>
            {all(body)}
        </div>
    }
    .into_any()
}

pub fn tabs(tabs: Vec<(String, Route)>) -> AnyView {
    let links = all(tabs.into_iter().map(|(label, route)| {
        let href = route.href();
        view! { <a href=href aria-current=move || (router::route() == route).then_some("page")>{label}</a> }
            .into_any()
    }));
    view! { <nav class="tabs" aria-label="Sections">{links}</nav> }.into_any()
}

/// `aside` stands opposite the title.
pub fn card(title: &str, aside: AnyView, body: AnyView) -> AnyView {
    let title = title.to_owned();
    let label = title.clone();
    view! {
        <section class="card" aria-label=label>
            <div class="card-head"><h2>{title}</h2>{aside}</div>
            {body}
        </section>
    }
    .into_any()
}
