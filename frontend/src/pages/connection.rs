//! One connection: how it is, and a tab for each of its shelves.

use leptos::prelude::*;
use quarterdeck_core::api::Connection;
use quarterdeck_core::resource::Kind;

use super::lists::{self, Connections};
use super::{connections, guards, items};
use crate::change::connection_actions;
use crate::route::{Route, Tab};
use crate::router;
use crate::ui::{self, Cell, Empty, Head, Icon, Status, all, loaded, page, tabs, watch};
use crate::wording::provider_title;

/// `called` is its id or its name.
pub fn view(called: String) -> AnyView {
    let all = lists::connections();
    let wanted = called.clone();
    let own = Signal::derive(move || {
        all.map(|page| page.items.iter().find(|it| it.id == wanted || it.name == wanted).cloned())
    });
    let head = move || Head {
        parents: vec![Cell::link(&Route::Connections, "Connections")],
        ..own.get().as_ref().map_or_else(|| Head::new("Connection", ""), head)
    };
    let content = move || {
        let called = called.clone();
        watch(
            move || own.get().map(|it| (it.id, it.name, it.provider)),
            move |found| match found {
                Some((id, name, provider)) => {
                    ui::all([guards::of_connection(name), body(all, &called, id, provider)])
                }
                None => {
                    Empty::new(Icon::Search, "Not found", "It does not exist, or is not yours to see.").view()
                }
            },
        )
    };
    page(head, vec![loaded(all.source, content), connections::dialogs(), guards::dialogs()])
}

fn head(connection: &Connection) -> Head {
    Head {
        status: Cell::Status(Status::of_connection(connection.state)),
        actions: [connection_actions(connection), guards::connection_actions(&connection.id)].concat(),
        ..Head::new(&connection.name, provider_title(&connection.provider))
    }
}

fn body(connections: Connections, called: &str, id: String, provider: String) -> AnyView {
    let titles = std::iter::once(("Summary", Tab::Summary)).chain(items::tabs(&provider, Kind::Connection));
    let links = titles.map(|(title, tab)| (title.to_owned(), Route::Connection(called.to_owned(), tab)));
    let content = move |tab| match tab {
        Tab::Shelf(kind) => items::view(&provider, kind, id.clone()),
        _ => connections::connection_card(connections, id.clone(), true),
    };
    all([tabs(links.collect()), watch(|| router::route().tab(), content)])
}
