//! The way to every page, the theme and the account.

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::Collection;
use serde_json::Value;

use crate::query::Query;
use crate::route::{OWN_WALL, Route};
use crate::ui::{Cell, Icon, all, cell, icon, nothing, watch};
use crate::{browser, router, session, startup};

#[derive(Clone, PartialEq)]
pub struct Destination {
    pub title: &'static str,
    pub icon: Icon,
    pub route: Route,
    admin: bool,
}

/// The pages that this person's role opens.
pub fn destinations() -> Vec<Destination> {
    let accounts = session::may(Access::manages_accounts);
    let audit = session::holds(Role::Admin);
    let pages = [
        ("Overview", Icon::Overview, Route::Overview, None),
        ("Clusters", Icon::Cluster, Route::Clusters, None),
        ("Fleets", Icon::Fleet, Route::Fleets, None),
        ("Viziers", Icon::Telemetry, Route::Viziers, None),
        ("Tasks", Icon::Task, Route::Tasks, None),
        ("Approvals", Icon::Inbox, Route::Approvals, None),
        ("Upgrades", Icon::Upgrade, Route::Versions, None),
        ("Faults", Icon::Warning, Route::Faults, None),
        ("Guards", Icon::Lock, Route::Guards, None),
        ("Connections", Icon::Connection, Route::Connections, None),
        ("People", Icon::People, Route::People, Some(accounts)),
        ("Tokens", Icon::Key, Route::Tokens, Some(accounts)),
        ("Screens", Icon::Screen, Route::Screens, Some(accounts)),
        ("Alerts", Icon::Bell, Route::Alerts, Some(accounts)),
        ("Audit log", Icon::Audit, Route::Audit, Some(audit)),
    ];
    let open = pages.into_iter().filter(|(.., allowed)| *allowed != Some(false));
    open.map(|(title, icon, route, allowed)| Destination { title, icon, route, admin: allowed.is_some() })
        .collect()
}

pub fn view(open: RwSignal<bool>, searching: RwSignal<bool>) -> AnyView {
    let account =
        move || session::current().map(|session| (session.actor.name, session.actor.access.highest()));
    let class = move || if open.get() { "sidebar open" } else { "sidebar" };
    view! {
        <nav id="sidebar" class=class aria-label="Main" on:click=move |_| open.set(false)>
            <a class="brand" href="/">{mark()}"Quarterdeck"</a>
            <button type="button" class="button find" aria-keyshortcuts="Control+K Meta+K"
                on:click=move |_| searching.set(true)>
                {icon(Icon::Search)}"Search"<kbd aria-hidden="true">"Ctrl K"</kbd>
            </button>
            {watch(destinations, links)}
            <div class="sidebar-foot">
                <a class="nav-link account" href=Route::Account.href()
                    aria-current=|| current(&Route::Account)>
                    {icon(Icon::Person)}
                    <span class="stack">
                        <span>{move || account().map(|(name, _)| name).unwrap_or_default()}</span>" "
                        <span class="dim">{move || account().map_or("", |(_, role)| role.as_str())}</span>
                    </span>
                </a>
                {themes()}
            </div>
        </nav>
    }
    .into_any()
}

fn links(pages: Vec<Destination>) -> AnyView {
    let link = |Destination { title, icon: symbol, route, .. }| {
        let href = route.href();
        let waiting = if route == Route::Approvals { waiting() } else { nothing() };
        view! { <a class="nav-link" href=href aria-current=move || current(&route)>{icon(symbol)}{title}{waiting}</a> }
            .into_any()
    };
    let (admin, everyday): (Vec<_>, Vec<_>) = pages.into_iter().partition(|page| page.admin);
    let heading =
        (!admin.is_empty()).then(|| view! { <p class="nav-heading">"Administration"</p> }.into_any());
    let wall = view! { <a class="nav-link" href=OWN_WALL>{icon(Icon::Eye)}"Wall"</a> }.into_any();
    all(everyday.into_iter().map(link).chain([wall]).chain(heading).chain(admin.into_iter().map(link)))
}

/// How many changes wait for this person's approval.
fn waiting() -> AnyView {
    let path =
        || if startup::is_over() && session::holds(Role::Operator) { "/approvals" } else { "" }.to_owned();
    // Not as requests, whose reader would add to the first download.
    let inbox = Query::<Value>::live(&[Collection::Tasks], path);
    let count = |page: &Value| {
        page["items"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it["approval"]["unavailable"].is_null())
            .count()
    };
    cell(move || match inbox.map(count) {
        0 => Cell::Blank,
        some => Cell::Styled("waiting", vec![Cell::Text(format!(" {some}"))]),
    })
}

fn current(section: &Route) -> Option<&'static str> {
    let own = match router::route() {
        Route::Cluster(..) | Route::NewCluster => Route::Clusters,
        Route::Fleet(..) => Route::Fleets,
        Route::Connection(..) => Route::Connections,
        Route::Rollouts | Route::Rollout(_) => Route::Versions,
        Route::Task(_) => Route::Tasks,
        other => other,
    };
    (own == *section).then_some("true")
}

fn themes() -> AnyView {
    let chosen = RwSignal::new(browser::theme());
    let themes = [
        ("system", "Follow the system", Icon::Screen),
        ("light", "Light", Icon::Sun),
        ("dark", "Dark", Icon::Moon),
    ];
    let buttons = all(themes.map(|(theme, label, symbol)| {
        let choose = move |_| {
            // Where storage is refused, the theme still holds until the next load.
            _ = browser::set_theme(theme);
            chosen.set(theme.to_owned());
        };
        view! {
            <button type="button" class="icon-button" aria-label=label title=label
                aria-pressed=move || (chosen.get() == theme).to_string() on:click=choose>
                {icon(symbol)}
            </button>
        }
        .into_any()
    }));
    view! { <div class="themes" role="group" aria-label="Theme">{buttons}</div> }.into_any()
}

/// As `public/mark.svg`. An image would cost a request, and a document of its own, before the first page shows.
pub fn mark() -> AnyView {
    view! {
        <svg viewBox="0 0 32 32" aria-hidden="true">
            <rect width="32" height="32" rx="8" fill="#2050c8" />
            <path d="M17 5.5c4.6 3.4 7.2 8.2 7.8 14H17zM6.5 21.5h19c-.7 2.8-2.5 4.5-5 4.5h-9c-2.5 0-4.3-1.7-5-4.5z" fill="#fff" />
            <path d="M15 10v9.5H7.8c1.5-3.9 3.9-7.1 7.2-9.5z" fill="#a9c3ff" />
        </svg>
    }
    .into_any()
}
