//! What a task's page leads to: its target, its parent, and the items that its changes name by id.

use leptos::prelude::*;
use quarterdeck_core::api::{Item, Items, MAX_LIMIT};
use quarterdeck_core::facts::Choice;
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Change, Origin, Task, TaskDetail};

use crate::change;
use crate::pages::lists;
use crate::query::Query;
use crate::route::{Route, Tab, is_shelved, with_params};
use crate::ui::{Cell, watch};

/// Blank where the target is the task's cluster, or a list of a connection that is no longer there.
pub fn target(task: &Task, is_connected: bool) -> Cell {
    let Some(named) = task.kind.split('.').next().and_then(|word| word.parse().ok()) else {
        return Cell::Blank;
    };
    // A change made here is aimed at the parent of what it creates.
    let aimed =
        change::known(&task.kind).filter(|_| task.origin == Origin::Console).map(|action| action.target);
    let id = task.target.clone();
    let route = match aimed.unwrap_or(named) {
        _ if task.cluster.as_ref() == Some(&id) => return Cell::Blank,
        Kind::Connection if is_shelved(named) && is_connected => {
            return Cell::link(&Route::Connection(id, Tab::Shelf(named)), "Open the list");
        }
        Kind::Connection => return Cell::Blank,
        Kind::Task => Route::Task(id),
        // A provider's task is about a cluster or a fleet, whatever it is called.
        kind if kind == Kind::Fleet || task.origin == Origin::Provider => Route::fleet(&id),
        Kind::Cluster => return Cell::Blank,
        _ => Route::item(&id),
    };
    let noun = if matches!(route, Route::Fleet(..)) { Kind::Fleet } else { named };
    Cell::link(&route, &format!("Open the {noun}"))
}

pub fn parent(task: &Task, parent: &Task) -> Cell {
    let (name, how) = match parent.origin {
        Origin::Console if task.parent_inferred => {
            ("A change made here", "Inferred: it is the only change that fits.")
        }
        Origin::Console => ("A change made here", ""),
        _ if parent.folded > 0 => (parent.title.as_str(), "Routine steps, shown as one task."),
        _ => (parent.title.as_str(), "Inferred: it is the provider's task that fits."),
    };
    Cell::Stack(vec![Cell::link(&Route::Task(parent.id.clone()), name), Cell::dim(how)])
}

/// The changes, with the name of an item, such as a template, in place of its id.
pub fn changes(task: Query<TaskDetail>) -> AnyView {
    let connections = lists::connections();
    let is_about = |change: &Change, kind: Kind| change.path.contains(kind.as_str());
    let items = Query::<Items>::once(move || {
        let path = || {
            let (detail, connections) = (task.get()?, connections.get()?);
            let own = connections.items.iter().find(|it| it.name == detail.task.connection)?;
            let mut shelves = provider(&own.provider)?.shelves_of(Kind::Connection);
            let shelf =
                shelves.find(|shelf| detail.changes.iter().any(|change| is_about(change, shelf.kind)))?;
            let params =
                [("kind", shelf.kind.as_str()), ("parent", &own.id), ("limit", &MAX_LIMIT.to_string())];
            Some(with_params("/items", &params))
        };
        path().unwrap_or_default()
    });
    let names = move || {
        let choice = |it: &Item| Choice::new(&it.resource.provider_id, &it.resource.name);
        items.map(|items| items.page.items.iter().map(choice).collect::<Vec<_>>())
    };
    watch(
        move || (task.map(|detail| detail.changes.clone()), names()),
        move |(changes, choices): (Vec<Change>, Vec<Choice>)| {
            let named = Control::One { choices, open: true };
            let labels = task.map(|detail| detail.row_labels.clone());
            let field = |change: &Change| {
                let own = labels.iter().filter(|it| it.change == change.path);
                let fields: Vec<_> = own.map(|it| Field::new(&it.path, &it.label, named.clone())).collect();
                let control = if fields.is_empty() {
                    named.clone()
                } else {
                    Control::Rows { noun: String::new(), fields }
                };
                Field::new(&change.path, &change.label, control)
            };
            let fields: Vec<_> = changes.iter().map(field).collect();
            let style =
                task.get().and_then(|detail| change::known(&detail.task.kind)).map(|action| action.style);
            change::changes(&changes, &fields, style)
        },
    )
}
