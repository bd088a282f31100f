//! One shelf of a connection or a cluster: its templates, its quotas, its registries.

use leptos::prelude::*;
use quarterdeck_core::api::{Item, Items};
use quarterdeck_core::provider::{Shelf, provider};
use quarterdeck_core::resource::{Kind, Phase};

use super::lists::{self, ESTATE};
use super::resource;
use crate::change::{item_actions, shelf_actions};
use crate::query::Query;
use crate::route::{Route, Tab};
use crate::ui::{
    Action, Cell, Column, EACH_KEY, Empty, Icon, Look, Notice, Row, Table, Tone, all, cell, list_path,
    notices, paged, search_filter, toolbar, watch, when,
};

const ENDS: &[Column<Item>] = &[
    Column::new("Name", |it| Cell::link(&Route::item(&it.resource.id), &it.resource.name)),
    Column::new("", |_| Cell::Blank),
];

/// The shelves of a connection or a cluster at this provider, as the titles of its tabs.
pub fn tabs(provider_name: &str, owner: Kind) -> impl Iterator<Item = (&'static str, Tab)> + use<> {
    let shelves = provider(provider_name).into_iter().flat_map(move |provider| provider.shelves_of(owner));
    shelves.map(|shelf| (shelf.title, Tab::Shelf(shelf.kind)))
}

pub fn view(provider_name: &str, kind: Kind, parent: String) -> AnyView {
    let Some(shelf) = provider(provider_name).and_then(|provider| provider.shelf(kind)) else {
        return Empty::new(Icon::Search, "Not found", "This provider has no such list.").view();
    };
    let target = parent.clone();
    let items = Query::<Items>::live(ESTATE, move || {
        format!("{}&kind={kind}&parent={parent}", list_path("/items", &["q"]))
    });
    let actions = Memo::new(move |_| items.map(|items| shelf_actions(&items.actions, &target)));
    let is_open = move || items.map(|items| items.closed.is_none());
    let controls = when(is_open, move || {
        let buttons = cell(move || Cell::Actions(shelf.title.to_owned(), actions.get()));
        let age = cell(move || resource::read_ago(items.map(|items| items.synced_at)));
        toolbar(vec![
            search_filter("Search this list", "Search by name or id", EACH_KEY),
            view! { <span class="last dim">{age}</span> }.into_any(),
            buttons,
        ])
    });
    let empty = Signal::derive(move || empty(shelf, items.get().as_deref(), actions.get()));
    let table = watch(move || items.map(Layout::of), move |layout| table(shelf, items, layout, empty));
    let about = view! { <p class="dim">{shelf.about}</p> }.into_any();
    all([about, controls, notices(move || Vec::from_iter(items.map(staleness))), table])
}

/// Which columns a page of items needs.
#[derive(Clone, Default, PartialEq)]
struct Layout {
    status: bool,
    region: bool,
    labels: Vec<String>,
}

impl Layout {
    fn of(Items { page, .. }: &Items) -> Self {
        let Some(first) = page.items.first() else { return Self::default() };
        let mut all = page.items.iter().map(|item| &item.resource);
        Self {
            status: all
                .clone()
                .any(|it| it.provider_status.is_some() || !matches!(it.phase, Phase::Ready | Phase::Unknown)),
            region: all.any(|it| it.region != first.resource.region),
            labels: first.cells.iter().map(|cell| cell.label.clone()).collect(),
        }
    }

    fn titles(&self) -> Vec<String> {
        let own = [self.status.then_some("Status"), self.region.then_some("Region")];
        own.into_iter().flatten().map(str::to_owned).chain(self.labels.clone()).collect()
    }

    fn row(&self, item: &Item, items: &Items) -> Row {
        let (mut row, it) = (Row::of(&item.resource.id, item, &ENDS[..1]), &item.resource);
        row.cells.extend(self.status.then(|| resource::status(it)));
        row.cells.extend(self.region.then(|| Cell::text(&it.region)));
        row.cells.extend(item.cells.iter().map(Cell::detail));
        row.cells.push(Cell::Actions(it.name.clone(), item_actions(item, &items.actions)));
        row
    }
}

fn table(shelf: &Shelf, items: Query<Items>, layout: Layout, empty: Signal<Empty>) -> AnyView {
    let table = Table::new(shelf.title, ENDS).with_details(layout.titles());
    let read = move || items.map(|items| Some(items.page.clone().map(|item| layout.row(&item, items))));
    paged(table, items.source, Box::new(read), empty)
}

fn staleness(items: &Items) -> Option<Notice> {
    let (reason, at) =
        items.stale_reason.as_deref().zip(items.synced_at).filter(|_| items.closed.is_none())?;
    let age = Cell::Line(vec![Cell::text("The provider last confirmed it on"), Cell::Exact(at)]);
    Some(Notice::new(Tone::Warn, "This list may be out of date").say(Some(reason)).line(age))
}

/// An empty list means "none" only when it has been read, and lately.
fn empty(shelf: &Shelf, items: Option<&Items>, actions: Vec<Action>) -> Empty {
    let none = match items {
        Some(Items { closed: Some(reason), .. }) => {
            return Empty::new(Icon::Key, "Closed to this credential", reason);
        }
        Some(Items { synced_at: None, stale_reason, .. }) => {
            let why = stale_reason.as_deref().unwrap_or("This list has yet to be read from the provider.");
            return Empty::new(Icon::Clock, "Not read yet", why);
        }
        Some(Items { stale_reason: Some(_), .. }) => {
            Empty::new(Icon::Clock, "None when it was last read", "There may be some by now.")
        }
        _ if shelf.newest_first => Empty::new(Icon::Shelf, "Nothing here yet", "The provider reports none."),
        _ => Empty::new(
            Icon::Shelf,
            "Nothing here yet",
            &format!("{} appear here, wherever they were made.", shelf.title),
        )
        .offer(actions.into_iter().find(|action| action.look == Look::Primary).map(Action::first_step)),
    };
    lists::unless_filtered(&["q"], none)
}
