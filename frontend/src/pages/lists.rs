//! What the lists share: their filters, and what they say when nothing matches.

use leptos::prelude::*;
use quarterdeck_core::api::{Collection, Connection, MAX_LIMIT, Page, Sort};
use quarterdeck_core::resource::Phase;
use serde::de::DeserializeOwned;

use crate::query::Query;
use crate::route::{adjust, with_params};
use crate::ui::{
    Action, EACH_KEY, Empty, Icon, Look, Options, Shape, choice_filter, list_path, loaded, nothing, overlay,
    search_filter, toggle_filter, toolbar, watch, when,
};
use crate::wording::capital;
use crate::{router, startup};

pub type Connections = Query<Page<Connection>>;

/// Whether a resource is stale depends on its connection, so both are followed.
pub const ESTATE: &[Collection] = &[Collection::Clusters, Collection::Connections];
pub const RESOURCE_FILTERS: &[&str] = &["q", "connection", "label", "phase", "version", "stale", "deleted"];
pub const TROUBLED: &str = "failed,degraded,unknown";
pub const BUSY: &str = "creating,updating,deleting";

pub fn connections() -> Connections {
    Query::live(&[Collection::Connections], || format!("/connections?limit={MAX_LIMIT}"))
}

pub fn resource_path(path: &str, first_sort: Sort) -> String {
    let sort = router::param("sort").parse().unwrap_or(first_sort);
    format!("{}&sort={sort}", list_path(path, &[RESOURCE_FILTERS, &["order"]].concat()))
}

pub fn resource_filters(label: &'static str, connections: Connections) -> AnyView {
    let groups = [(TROUBLED, "Needs attention"), (BUSY, "In progress")];
    let phases = [options(&groups), words(Phase::ALL.iter().map(|phase| phase.as_str()))].concat();
    toolbar(vec![
        search_filter(label, "Search by name or id", EACH_KEY),
        connection_filter(connections, Signal::default()),
        label_filter(),
        choice_filter("Status", "phase", "Any status", phases.into()),
        // The page of versions leads here.
        when(
            || !router::param("version").is_empty(),
            || choice_filter("Version", "version", "Any version", Signal::default()),
        ),
        toggle_filter("Only stale", "stale"),
        toggle_filter("Include deleted", "deleted"),
    ])
}

/// The names of those whose history has outlived them.
pub fn removed_connections() -> Signal<Vec<String>> {
    let names = Query::<Page<String>>::once(|| "/connections/removed".to_owned());
    Signal::derive(move || names.map(|page| page.items.clone()))
}

pub fn connection_filter(connections: Connections, removed: Signal<Vec<String>>) -> AnyView {
    let names = move || {
        let own: Options =
            connections.map(|page| page.items.iter().map(|it| (it.name.clone(), it.name.clone())).collect());
        let former = |name: &String| (name.clone(), format!("{name} (removed)"));
        [own, removed.get().iter().map(former).collect()].concat()
    };
    choice_filter("Connection", "connection", "All connections", Signal::derive(names))
}

/// Every `name=value` in use.
pub fn labels() -> Query<Page<String>> {
    Query::live(&[], || if startup::is_over() { "/labels" } else { "" }.to_owned())
}

/// With one label chosen, it offers to add another.
pub fn label_filter() -> AnyView {
    let labels = labels();
    let options = move || {
        let (all, chosen) = (labels.map(|page| page.items.clone()), router::param("label"));
        let others =
            all.iter().filter(|label| !chosen.is_empty() && !chosen.split(',').any(|it| it == *label));
        let further = others.map(|label| {
            let name = label.split_inclusive('=').next().unwrap_or_default();
            let joint = if chosen.split(',').any(|it| it.starts_with(name)) { "or" } else { "and" };
            (format!("{chosen},{label}"), format!("… {joint} {label}"))
        });
        all.iter().map(|label| (label.clone(), label.clone())).chain(further).collect()
    };
    choice_filter("Label", "label", "Any label", Signal::derive(options))
}

pub fn options(pairs: &[(&str, &str)]) -> Options {
    pairs.iter().map(|(value, label)| ((*value).to_owned(), (*label).to_owned())).collect()
}

/// Options that are their own labels.
pub fn words<'a>(words: impl Iterator<Item = &'a str>) -> Options {
    words.map(|word| (word.to_owned(), capital(word))).collect()
}

/// "Nothing matches" if one of the filters is set, and otherwise the list's own empty state.
pub fn unless_filtered(filters: &[&str], empty: Empty) -> Empty {
    let filters = [filters, &["cursor"]].concat();
    if filters.iter().all(|name| router::param(name).is_empty()) {
        return empty;
    }
    let cleared: Vec<_> = filters.iter().map(|name| (*name, "")).collect();
    let clear = Action::new("Clear the filters", adjust(&cleared), Look::Button);
    Empty::new(Icon::Search, "Nothing matches", "Try other words, or fewer filters.").offer(Some(clear))
}

/// Draws the dialog about one entry of the list at `path`, on whichever of its pages that is.
pub fn about_one<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    path: &'static str,
    id: String,
    key: fn(&T) -> &str,
    dialog: fn(T) -> AnyView,
) -> AnyView {
    let cursor = RwSignal::new(String::new());
    let list = Query::<Page<T>>::once(move || {
        with_params(path, &[("cursor", &cursor.get()), ("limit", &MAX_LIMIT.to_string())])
    });
    let draw = move |_| {
        let Some(page) = list.get().filter(|_| !list.source.is_behind()) else {
            let failure =
                || overlay(Shape::Centred, "This cannot be opened".into(), loaded(list.source, nothing));
            return if list.source.problem().is_some() { failure() } else { nothing() };
        };
        match (page.items.iter().find(|it| key(it) == id), &page.next) {
            (Some(found), _) => dialog(found.clone()),
            (None, Some(next)) => {
                cursor.set(next.clone());
                nothing()
            }
            (None, None) => {
                let gone = Empty::new(
                    Icon::Search,
                    "Not found",
                    "It may have been removed since the link was made.",
                );
                overlay(Shape::Centred, "This cannot be opened".into(), gone.view())
            }
        }
    };
    watch(move || (cursor.get(), list.source.is_behind(), list.source.has_data()), draw)
}
