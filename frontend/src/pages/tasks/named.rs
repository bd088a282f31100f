//! The clusters, fleets and nodes that a search is about, whether or not they still exist.

use leptos::prelude::*;
use quarterdeck_core::api::{Matches, Named};
use quarterdeck_core::resource::Kind;

use super::question::searchable;
use crate::query::Query;
use crate::route::{Route, adjust, with_params};
use crate::router;
use crate::ui::{Action, Cell, Icon, Look, Status, Table, Tone, card, nothing, watch};
use crate::wording::capital;

const SHOWN: usize = 5;

fn matches(param: &'static str) -> impl Fn() -> Option<std::sync::Arc<Matches>> + Copy {
    let text = move || searchable(router::param(param).trim());
    let path =
        move || if text().is_empty() { String::new() } else { with_params("/search", &[("q", &text())]) };
    let found = Query::<Matches>::live(&[], path);
    move || found.get().filter(|_| !text().is_empty())
}

/// What the words name.
pub fn view() -> AnyView {
    let found = matches("q");
    let draw = |rows: Vec<Vec<Cell>>| match rows.is_empty() {
        true => nothing(),
        false => {
            let table = Table::of_cells("Named", &["What", "Where", "History"], rows);
            view! { <div class="named">{card("These words name", nothing(), table)}</div> }.into_any()
        }
    };
    watch(move || found().map(|found| rows(&found)).unwrap_or_default(), draw)
}

fn rows(Matches { named, clusters, .. }: &Matches) -> Vec<Vec<Cell>> {
    let removed = |id: &str| clusters.iter().any(|it| it.resource.id == id && it.resource.connection_removed);
    // No list shows these unasked, so a part of the name is enough.
    let gone =
        clusters.iter().map(|it| &it.resource).filter(|it| it.deleted_at.is_some() || it.connection_removed);
    let gone = gone.filter(|it| named.iter().all(|known| known.id != it.id)).map(|it| Named {
        id: it.id.clone(),
        kind: Kind::Cluster,
        name: it.name.clone(),
        address: None,
        fleet: None,
        cluster: it.id.clone(),
        cluster_name: it.name.clone(),
        connection: it.connection.clone(),
        deleted_at: it.deleted_at,
    });
    named.iter().cloned().chain(gone).take(SHOWN).map(|it| row(&it, removed(&it.cluster))).collect()
}

fn row(it: &Named, connection_removed: bool) -> Vec<Cell> {
    let address = it.address.clone().filter(|address| *address != it.name).map_or(Cell::Blank, Cell::Code);
    let fate = match it.deleted_at {
        Some(at) => vec![Cell::Status(Status::new(Tone::Neutral, Icon::Off, "gone since")), Cell::Exact(at)],
        None if connection_removed => vec![Cell::Status(Status::removed())],
        None => vec![],
    };
    let name = vec![
        Cell::Dim(capital(it.kind.as_str())),
        Cell::link(&Route::of(it.kind, &it.id), &it.name),
        address,
    ];
    let cluster = [Cell::dim("in"), Cell::link(&Route::cluster(&it.cluster), &it.cluster_name)];
    let place = cluster
        .into_iter()
        .filter(|_| it.kind != Kind::Cluster)
        .chain([Cell::Dim(format!("on {}", it.connection))]);
    let (text, target) = match (it.kind, &it.fleet) {
        (Kind::Fleet, _) => ("Only its tasks", it.id.as_str()),
        (Kind::Cluster, _) => ("Only its tasks", ""),
        (_, Some(fleet)) => ("Its fleet's tasks", fleet.as_str()),
        (_, None) => ("Its cluster's tasks", ""),
    };
    let href = adjust(&[("q", ""), ("cluster", &it.cluster), ("target", target), ("cursor", "")]);
    vec![
        Cell::Line([name, fate].concat()),
        Cell::Line(place.collect()),
        Cell::Link { href, text: text.to_owned() },
    ]
}

/// Says that the id in this parameter narrows the list, and takes it away.
pub fn chip(param: &'static str) -> AnyView {
    let found = matches(param);
    let label = move || {
        let id = Some(router::param(param)).filter(|id| !id.is_empty())?;
        let named = found().and_then(|found| found.named.iter().find(|it| it.id == id).cloned());
        Some(named.map_or(format!("Only {id}"), |it| format!("Only {} {}", it.kind, it.name)))
    };
    let draw = move |label: String| {
        let remove = Action::new(&label, adjust(&[(param, ""), ("cursor", "")]), Look::Button);
        view! { <span class="chip" title="Remove this filter">{remove.icon(Icon::Close).button()}</span> }
            .into_any()
    };
    watch(label, move |label| label.map_or_else(nothing, draw))
}
