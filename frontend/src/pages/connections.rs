//! Each connection: whether it works, what is wrong, and how to mend it.

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Connection, Region};
use quarterdeck_core::provider::providers;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::text::count;

use super::items;
use super::labels;
use super::lists::{self, Connections};
use crate::api::Request;
use crate::route::{Overlay, Route, Tab};
use crate::ui::{
    Action, Cell, Column, Confirmation, Form, Head, Icon, Look, Notice, Status, Table, Tone, all, button,
    card, cell, code_block, confirm, each, facts, loaded, nothing, notices, page, watch, when,
};
use crate::wording::provider_title;
use crate::{live, router, session};

const FORGET: &str = "connection.forget";

const FACTS: &[Column<Connection>] = &[
    Column::new("Provider", |it| Cell::text(provider_title(&it.provider))),
    Column::new("Account", |it| it.account.clone().map_or(Cell::Absent, Cell::Id)),
    Column::new("Clusters", |it| match it.synced_at {
        Some(_) => Cell::Link {
            href: Route::Clusters.with(&[("connection", &it.name)]),
            text: it.clusters.to_string(),
        },
        None => Cell::dim("Not read yet"),
    }),
    Column::new("Last read", |it| {
        Cell::Line(vec![Cell::ago(it.synced_at), Cell::Dim(format!("(every {}s)", it.refresh_seconds))])
    }),
    Column::new("Changes", |it| Cell::text(if it.read_only { "Refused: read-only" } else { "Allowed" })),
    Column::new("Labels", |it| labels::tags(&it.labels)),
];

const REGIONS: &[Column<Region>] = &[
    Column::new("Region", |it| Cell::text(&it.name)),
    Column::new("Status", |it| {
        let fault = it.error.as_ref().map(|fault| fault.message.clone());
        Cell::Stack(vec![Cell::Status(Status::of_connection(it.state)), Cell::note(&fault)])
    }),
    Column::new("Last read", |it| Cell::ago(it.synced_at)),
];

pub fn view() -> AnyView {
    let connections = lists::connections();
    let ids = Signal::derive(move || {
        connections.map(|page| page.items.iter().map(|it| it.id.clone()).collect::<Vec<_>>())
    });
    let content = move || {
        let cards = each(ids, Callback::new(move |id| connection_card(connections, id, false)));
        view! { <div class="cards">{cards}</div>{watch(move || ids.with(Vec::is_empty), how_to_add)} }
            .into_any()
    };
    page(
        || Head::new("Connections", "Each is one credential at one provider."),
        vec![loaded(connections.source, content), dialogs()],
    )
}

pub fn dialogs() -> AnyView {
    watch(router::overlay, |Overlay { name, on, .. }| if name == FORGET { forget(&on) } else { nothing() })
}

/// On the connection's `own_page`, the heading and the tabs say some of this.
pub fn connection_card(connections: Connections, id: String, own_page: bool) -> AnyView {
    let (form, request) = (Form::unchecked(), Request::post(format!("/connections/{id}/refresh")));
    let own =
        Signal::derive(move || connections.map(|page| page.items.iter().find(|it| it.id == id).cloned()));
    let show = move |make: fn(&Connection) -> Cell| own.get().as_ref().map(make).unwrap_or_default();
    let asked = RwSignal::new(false);
    let retry = Callback::new(move |()| {
        form.send(request.clone(), move |_| {
            asked.set(true);
            set_timeout(move || _ = asked.try_set(false), std::time::Duration::from_secs(3));
            live::refresh();
            Ok(())
        });
    });
    let label = Signal::derive(move || if asked.get() { "Requested" } else { "Read now" }.to_owned());
    let button = move || button(Some(Icon::Refresh), label, retry);
    let status = cell(move || show(|it| Cell::Status(Status::of_connection(it.state))));
    let is_admin = || session::holds(Role::Admin);
    let missing = move || own.get().filter(|it| it.missing > 0 && is_admin()).map(|it| it.id);
    let forget = watch(missing, |id| {
        id.map_or_else(nothing, |id| {
            Action::new("Forget missing", Overlay::link(FORGET, &id), Look::Button).button()
        })
    });
    let aside = all([if own_page { nothing() } else { status }, forget, when(is_admin, button)]);
    let trouble = move || own.get().iter().flat_map(|it| [fault(it), out_of_sight(it)]).flatten().collect();
    let regions = watch(
        move || own.get().map(regions).unwrap_or_default(),
        |regions| Table::fixed("Regions", &regions, REGIONS),
    );
    let body = all([form.failure(), notices(trouble), facts(show, FACTS), regions]);
    match own.get_untracked().filter(|_| !own_page) {
        Some(connection) => card(&connection.name, aside, all([body, links(&connection)])),
        None => card("Details", aside, body),
    }
}

/// To the connection's page, and to each of its shelves.
fn links(Connection { id, provider, .. }: &Connection) -> AnyView {
    let tabs = [("Summary", Tab::Summary)].into_iter().chain(items::tabs(provider, Kind::Connection));
    let buttons =
        tabs.map(|(title, tab)| Action::new(title, Route::Connection(id.clone(), tab).href(), Look::Button));
    view! { <div class="card-foot actions">{all(buttons.map(Action::button))}</div> }.into_any()
}

fn fault(connection: &Connection) -> Option<Notice> {
    let notice = Notice::new(Status::of_connection(connection.state).tone, "The last read failed");
    Some(notice.fault(connection.error.as_ref()?))
}

fn out_of_sight(connection: &Connection) -> Option<Notice> {
    let title = format!("{} no longer visible", count(connection.missing, "cluster"));
    let why = "Missing from the provider's list, but not known to be deleted. The credential's project or roles may have changed.";
    let list = Cell::Link {
        href: Route::Clusters.with(&[("connection", &connection.name), ("stale", "true")]),
        text: "See the stale clusters".to_owned(),
    };
    (connection.missing > 0).then(|| Notice::new(Tone::Warn, &title).say(Some(why)).line(list))
}

fn forget(id: &str) -> AnyView {
    confirm(Confirmation {
        title: "Forget the missing clusters?".to_owned(),
        lines: vec![
            "The clusters that this connection no longer sees leave the lists. Nothing is changed at the provider.".to_owned(),
            "Their history stays, and one that is seen again comes back.".to_owned(),
        ],
        verb: "Forget",
        danger: false,
        request: Request::post(format!("/connections/{id}/forget")),
    })
}

/// A region does not repeat the error that the connection shows.
fn regions(Connection { regions, error, .. }: Connection) -> Vec<Region> {
    let own =
        |region: Region| Region { error: region.error.filter(|own| Some(own) != error.as_ref()), ..region };
    regions.into_iter().map(own).collect()
}

pub fn how_to_add(first: bool) -> AnyView {
    let examples = all(providers().iter().map(|provider| {
        let code = code_block(
            &format!("the example for {}", provider.title),
            provider.example_config.trim_end().into_any(),
        );
        view! { <div class="part"><h3>{provider.title}</h3>{code}</div> }.into_any()
    }));
    // `init` does not add to a file that exists.
    let shortcut = first.then(|| {
        view! {
            <p>"With no config file yet, this writes one from the credentials that you already have:"</p>
            {code_block("the command", "quarterdeck init".into_any())}
        }
    });
    let body = view! {
        <div class="prose">
            <p>
                "Credentials stay on the server, so a connection is a section of "<code>"quarterdeck.toml"</code>
                ". After adding one, run "<code>"quarterdeck check"</code>" and start the server again."
            </p>
            {shortcut}
        </div>
        <div class="examples">{examples}</div>
    };
    card(if first { "Add your first connection" } else { "Add a connection" }, nothing(), body.into_any())
}
