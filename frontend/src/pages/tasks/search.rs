//! The whole history, with its search; and the part of it that is about one cluster or fleet.

use leptos::prelude::*;
use quarterdeck_core::api::Page;
use quarterdeck_core::task::{Origin, TaskState};
use quarterdeck_core::text::fold;

use super::question::{FILTERS, Question};
use super::{OPEN, histogram, list, lists, named, origin_title, range};
use crate::query::Query;
use crate::route::{Route, adjust};
use crate::ui::{
    AT_A_PAUSE, Action, Cell, Head, Icon, Look, Options, all, cell, choice_filter, icon, page, search_filter,
    toolbar,
};
use crate::wording::capital;
use crate::{api, router};

pub fn view() -> AnyView {
    let question = Signal::from(Memo::new(|_| Question::in_address()));
    let (table, source) = list::view(question, true);
    let words = toolbar(vec![
        search_filter(
            "Search tasks",
            "A name, an address, any id, a person, a ticket or words from an error",
            AT_A_PAUSE,
        ),
        export(question, "csv", "CSV"),
        export(question, "json", "JSON"),
    ]);
    let (connections, removed) = (lists::connections(), lists::removed_connections());
    let hint = cell(move || {
        let own = connections.map(|page| Vec::from_iter(page.items.iter().map(|it| it.name.clone())));
        hint(&question.get(), &[own, removed.get()].concat())
    });
    let search = view! {
        <div class="history-search">{words}<div class="toolbar">{filters(connections, removed)}</div>{hint}</div>
        {named::view()}
        <section class="card" aria-label="Tasks over time">{range::view()}{histogram::view(question, source)}</section>
    };
    page(
        || Head::new("Tasks", "Everything that took time or changed something, whoever asked for it."),
        vec![search.into_any(), table],
    )
}

/// Says if not all that was typed is searched for, or if it is a connection's name, which no task has as a word.
fn hint(question: &Question, connections: &[String]) -> Cell {
    let words = question.get("q");
    match connections.iter().find(|name| fold(name) == fold(words.trim())) {
        _ if words != router::param("q") => {
            Cell::Dim(format!("That is too long for a search. These are the tasks with “{words}”."))
        }
        Some(name) => Cell::Link {
            href: adjust(&[("q", ""), ("connection", name), ("cursor", "")]),
            text: format!("Show all tasks of the connection {name}"),
        },
        None => Cell::Blank,
    }
}

/// `target` is empty for the whole cluster.
pub fn of_resource(cluster: &str, target: &str) -> AnyView {
    let question = Question::default().and("cluster", cluster).and("target", target);
    let search = Action::new("Search and export", question.at(&Route::Tasks.href()), Look::Button);
    let search = view! { <div class="toolbar">{search.icon(Icon::Search).button()}</div> };
    all([search.into_any(), list::view(Signal::stored(question), false).0])
}

fn filters(connections: lists::Connections, removed: Signal<Vec<String>>) -> AnyView {
    let kinds = Query::<Page<String>>::live(&[], || "/tasks/kinds".to_owned());
    let states =
        [lists::options(&[(OPEN, "Not ended")]), lists::words(TaskState::ALL.iter().map(|it| it.as_str()))];
    let origins = Origin::ALL.iter().map(|origin| {
        (
            origin.to_string(),
            format!("{}: {}", capital(origin.as_str()), origin_title(*origin).to_ascii_lowercase()),
        )
    });
    let reset = || match FILTERS.iter().all(|name| router::param(name).is_empty()) {
        true => Cell::Blank,
        false => Cell::link(&Route::Tasks, "Reset"),
    };
    all([
        lists::connection_filter(connections, removed),
        lists::label_filter(),
        choice_filter(
            "Kind",
            "kind",
            "Any kind",
            Signal::derive(move || kinds.map(|it| kind_options(&it.items))),
        ),
        choice_filter("State", "state", "Any state", states.concat().into()),
        choice_filter("Origin", "origin", "Any origin", origins.collect::<Vec<_>>().into()),
        named::chip("cluster"),
        named::chip("target"),
        cell(reset),
    ])
}

/// Each noun of the sorted `kinds`, followed by its actions.
fn kind_options(kinds: &[String]) -> Options {
    let mut options = Options::new();
    for (kind, (noun, verb)) in kinds.iter().filter_map(|kind| Some((kind, kind.split_once('.')?))) {
        let option =
            |value: &str, verb| (value.to_owned(), capital(&format!("{noun}: {verb}").replace('_', " ")));
        if options.iter().all(|(value, _)| value != noun) {
            options.push(option(noun, "anything"));
        }
        options.push(option(kind, verb));
    }
    options
}

fn export(question: Signal<Question>, format: &'static str, name: &'static str) -> AnyView {
    let href = Signal::derive(move || question.get().at(&format!("{}/tasks.{format}", api::ROOT)));
    view! {
        <a class="button" href=href download=format!("tasks.{format}") aria-label=format!("Export {name}")>
            {icon(Icon::Download)}{name}
        </a>
    }
    .into_any()
}
