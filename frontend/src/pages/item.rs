//! One item, such as a template, or one node.

use leptos::prelude::*;
use quarterdeck_core::api::{Item, ItemDetail, Items, Section};
use quarterdeck_core::provider::{Shelf, provider};
use quarterdeck_core::resource::Kind;

use super::lists::ESTATE;
use super::{resource, tasks};
use crate::change::item_actions;
use crate::query::Query;
use crate::route::{Route, Tab};
use crate::router;
use crate::ui::{
    Action, Cell, Column, Head, Icon, Look, all, document_view, figures, loaded, nothing, notices, page,
    tabs, watch,
};

const FIGURES: &[Column<ItemDetail>] = &[
    Column::new("Kubernetes", |it| {
        if is_vizier(&it.item) { Cell::Blank } else { Cell::maybe(&it.item.resource.version) }
    }),
    Column::new("Version", |it| {
        if is_vizier(&it.item) { Cell::maybe(&it.item.resource.version) } else { Cell::Blank }
    }),
    Column::new("Provider's status", |it| Cell::code(&it.item.resource.provider_status)),
    Column::new("Created", |it| Cell::ago(it.item.resource.created_at)),
    Column::new("Confirmed by the provider", |it| Cell::ago(it.item.resource.synced_at)),
];

const TABS: [(&str, Tab); 2] = [("Summary", Tab::Summary), ("Document", Tab::Document)];

pub fn view(id: String) -> AnyView {
    let path = format!("/items/{id}");
    let item = Query::<ItemDetail>::live(ESTATE, move || path.clone());
    // Whether another can be made is its list's to say.
    let list = Query::<Items>::live(ESTATE, move || {
        item.map(|ItemDetail { item, .. }| {
            list_of(item)
                .map(|_| format!("/items?kind={}&parent={}&limit=1", item.kind, item.parent))
                .unwrap_or_default()
        })
    });
    let head = move || {
        let Some(detail) = item.get() else { return Head::new("Item", "") };
        let item = &detail.item;
        let actions = item_actions(item, &list.map(|list| list.actions.clone()));
        // The buttons come all at once, as a late one would close an open menu.
        let actions = if list_of(item).is_none() || list.source.has_answered() { actions } else { vec![] };
        let head = resource::head(&item.resource, parents(item), actions).offer(Some(history(item)));
        if resource::has_status(&item.resource) { head } else { Head { status: Cell::Blank, ..head } }
    };
    page(head, vec![loaded(item.source, move || body(&id, item))])
}

/// By its id as a word, which also finds the tasks that only mention it.
fn history(item: &Item) -> Action {
    Action::new("History", Route::Tasks.with(&[("q", &item.resource.id)]), Look::Button).icon(Icon::Task)
}

fn shelf(item: &Item) -> Option<&'static Shelf> {
    provider(&item.resource.provider)?.shelf(item.kind)
}

/// The shelf on which others like it can be made. A cluster has only one Vizier.
fn list_of(item: &Item) -> Option<&'static Shelf> {
    shelf(item).filter(|_| !is_vizier(item))
}

fn is_vizier(item: &Item) -> bool {
    item.kind == Kind::Vizier
}

fn parents(item: &Item) -> Vec<Cell> {
    let (title, tab) =
        shelf(item).map_or((&*item.parent_name, Tab::Nodes), |it| (it.title, Tab::Shelf(it.kind)));
    let (section, owner, list) = match &item.cluster {
        Some(id) => {
            let list = if item.kind == Kind::Node { Route::Fleet } else { Route::Cluster };
            let cluster = Cell::link(&Route::cluster(id), item.cluster_name.as_deref().unwrap_or_default());
            (Cell::link(&Route::Clusters, "Clusters"), cluster, list)
        }
        None if item.resource.connection_removed => {
            return vec![Cell::link(&Route::Connections, "Connections")];
        }
        None => {
            let connection = Cell::link(&Route::connection(&item.parent), &item.parent_name);
            (Cell::link(&Route::Connections, "Connections"), connection, Route::Connection as _)
        }
    };
    vec![section, owner, Cell::link(&list(item.parent.clone(), tab), title)]
}

/// An item that its provider says nothing more about still shows what its list does.
fn sections(ItemDetail { item, sections, .. }: &ItemDetail) -> Vec<Section> {
    if !sections.is_empty() || item.cells.is_empty() {
        return sections.clone();
    }
    vec![Section { title: "Details".to_owned(), alarming: false, rows: item.cells.clone() }]
}

fn body(id: &str, item: Query<ItemDetail>) -> AnyView {
    let links = tabs(TABS.map(|(title, tab)| (title.to_owned(), Route::Item(id.to_owned(), tab))).into());
    let content = move |tab| match tab {
        Tab::Document => document_view(move || item.map(|detail| detail.document.clone())),
        _ => all([
            figures(move |make| item.map(make), FIGURES),
            item.map(|detail| detail.item.cluster.clone())
                .map_or_else(nothing, |id| tasks::open_in_cluster(&id)),
            resource::sections(move || item.map(sections)),
        ]),
    };
    let warnings = notices(move || {
        item.map(|ItemDetail { item, .. }| {
            if resource::has_status(&item.resource) { resource::warnings(&item.resource) } else { vec![] }
        })
    });
    all([warnings, links, watch(|| router::route().tab(), content)])
}
