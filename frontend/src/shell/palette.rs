//! Ctrl+K: jump to a page, a connection's list, a cluster, a fleet or a task.

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::api::{Connection, MAX_LIMIT, Matches, Page, Resource};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::text::fold;

use super::sidebar::destinations;
use crate::pages::shelf_tabs;
use crate::query::Query;
use crate::route::{Route, Tab, with_params};
use crate::router;
use crate::ui::{Cell, Icon, Notice, Shape, Status, Tone, all, dialog, icon, notices, watch};

#[derive(Clone, PartialEq)]
struct Hit {
    icon: Icon,
    label: Cell,
    status: Cell,
    href: String,
}

pub fn view(open: RwSignal<bool>) -> AnyView {
    let (typed, chosen, entered) =
        (RwSignal::new(String::new()), RwSignal::new(0_usize), RwSignal::new(false));
    let matches = Query::<Matches>::once(move || match typed.get().trim() {
        "" => String::new(),
        text => with_params("/search", &[("q", text)]),
    });
    let connections = Query::<Page<Connection>>::once(|| format!("/connections?limit={MAX_LIMIT}"));
    let hits = Memo::new(move |_| {
        let text = typed.get();
        hits(
            text.trim(),
            matches.get().as_deref(),
            connections.map(|page| connection_hits(text.trim(), &page.items)),
        )
    });
    let jump = Callback::new(move |index: usize| {
        open.set(false);
        hits.get_untracked().get(index).inspect(|hit| router::go(&hit.href));
    });
    // Enter straight after a paste waits for the matches of what was pasted.
    Effect::new(move || {
        if entered.get() && !matches.source.is_behind() && connections.source.has_answered() {
            jump.run(chosen.get_untracked());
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
    let failure = move || {
        let problem = matches.source.problem();
        Vec::from_iter(problem.map(|problem| Notice::new(Tone::Bad, "The search failed").problem(&problem)))
    };
    let options = move |hits: Vec<Hit>| {
        all(hits.into_iter().enumerate().map(|(index, hit)| option(index, hit, chosen, jump)))
    };
    let body = view! {
        <div class="search">
            {icon(Icon::Search)}
            <input role="combobox" aria-label="Search" aria-expanded="true" aria-controls="hits"
                autocomplete="off" spellcheck="false" placeholder="A name, an id or a page"
                aria-activedescendant=move || option_id(chosen.get()) on:input=input on:keydown=key />
        </div>
        {notices(failure)}
        <div id="hits" role="listbox" aria-label="Matches">{watch(move || hits.get(), options)}</div>
        <p class="keys" aria-hidden="true">
            <kbd>"↑"</kbd><kbd>"↓"</kbd>"Choose"<kbd>"Enter"</kbd>"Open"<kbd>"Esc"</kbd>"Close"
        </p>
    };
    dialog(Shape::Palette, "Search".into(), Some(Callback::new(move |()| open.set(false))), body.into_any())
}

fn option_id(index: usize) -> String {
    format!("hit-{index}")
}

fn option(index: usize, hit: Hit, chosen: RwSignal<usize>, jump: Callback<usize>) -> AnyView {
    view! {
        <div id=option_id(index) role="option" aria-selected=move || (chosen.get() == index).to_string()
            on:click=move |_| jump.run(index)>
            {icon(hit.icon)}{hit.label.view()}{hit.status.view()}
        </div>
    }
    .into_any()
}

/// The connections, and their shelves, whose names hold every word of `text`.
fn connection_hits(text: &str, connections: &[Connection]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for Connection { id, name, provider, .. } in connections {
        let shelves =
            shelf_tabs(provider, Kind::Connection).map(|(title, tab)| (Icon::Shelf, title, &**name, tab));
        for (icon, title, place, tab) in
            [(Icon::Connection, &**name, "connection", Tab::Summary)].into_iter().chain(shelves)
        {
            let words = fold(&format!("{title} {name}"));
            if fold(text).split_whitespace().all(|word| words.contains(word)) {
                let label = Cell::Line(vec![Cell::text(title), Cell::dim(place)]);
                hits.push(Hit {
                    icon,
                    label,
                    status: Cell::Blank,
                    href: Route::Connection(id.clone(), tab).href(),
                });
            }
        }
    }
    hits
}

fn hits(text: &str, matches: Option<&Matches>, connections: Vec<Hit>) -> Vec<Hit> {
    let page = |icon, title: &str, href| Hit { icon, label: Cell::text(title), status: Cell::Blank, href };
    let found = |icon, name: &str, place: &str, status, route: Route| Hit {
        icon,
        label: Cell::Line(vec![Cell::text(name), Cell::dim(place)]),
        status,
        href: route.href(),
    };
    let resource = |icon, it: &Resource, place: &str, route| {
        found(icon, &it.name, place, Cell::Status(Status::of_resource(it)), route)
    };

    let pages = destinations().into_iter().filter(|place| fold(place.title).contains(&fold(text)));
    let mut hits: Vec<_> = pages.map(|place| page(place.icon, place.title, place.route.href())).collect();
    if text.is_empty() {
        return hits;
    }
    if let Some(Matches { clusters, fleets, tasks, .. }) = matches {
        let clusters = clusters.iter().map(|cluster| &cluster.resource);
        hits.extend(clusters.map(|it| resource(Icon::Cluster, it, &it.connection, Route::cluster(&it.id))));
        hits.extend(connections);
        hits.extend(
            fleets.iter().map(|it| {
                resource(Icon::Fleet, &it.resource, &it.cluster_name, Route::fleet(&it.resource.id))
            }),
        );
        hits.extend(tasks.iter().map(|it| {
            found(Icon::Task, &it.title, &it.cluster_name, Cell::task(it), Route::Task(it.id.clone()))
        }));
    }
    for (noun, route) in [("clusters", Route::Clusters), ("tasks", Route::Tasks)] {
        let title = format!("Search all {noun} for “{text}”");
        hits.push(page(Icon::Search, &title, route.with(&[("q", text)])));
    }
    hits
}
