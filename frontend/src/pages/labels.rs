//! Our own labels: showing them, and selecting clusters to change them on.

mod form;

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Cluster, ClusterDetail, MAX_LABELLED, MAX_LIMIT, Page};
use quarterdeck_core::label::{Labels, write_label};
use quarterdeck_core::text::count;

use super::lists::RESOURCE_FILTERS;
use crate::api::{Method, Outcome, Request};
use crate::parts::{self, part};
use crate::query::Query;
use crate::route::{Address, Overlay, Route, adjust};
use crate::ui::{
    Action, Cell, Look, Picks, button, cell, nothing, pick_only, picked, unpick_all, watch, when,
};
use crate::{router, session};

const EDIT: &str = "labels";

pub fn may_label() -> bool {
    session::may(|access| access.role >= Role::Operator)
}

pub fn tags(labels: &Labels) -> Cell {
    let tags = labels.iter().map(|(name, value)| Cell::Tag(write_label(name, value)));
    if labels.is_empty() { Cell::Absent } else { Cell::Line(tags.collect()) }
}

/// The same for a row of a list, which must stay low.
pub fn few_tags(labels: &Labels) -> Cell {
    const SHOWN: usize = 2;
    let more = if labels.len() > SHOWN { format!("+{}", labels.len() - SHOWN) } else { String::new() };
    let first = labels.iter().take(SHOWN).map(|(name, value)| Cell::Tag(write_label(name, value)));
    Cell::Styled("line few", first.chain([Cell::dim(&more)]).collect())
}

/// The form, for the cluster that the address names or else for those that are selected.
pub fn overlay() -> AnyView {
    watch(router::overlay, |Overlay { name, on, .. }| match name == EDIT {
        true => parts::overlay(part!(estate, form::panel), on),
        false => nothing(),
    })
}

pub fn of_cluster(cluster: Query<ClusterDetail>) -> AnyView {
    let line = |ClusterDetail { cluster, .. }: &ClusterDetail| {
        let links = cluster.labels.iter().map(|(name, value)| {
            let text = write_label(name, value);
            Cell::Styled("tag", vec![Cell::Link { href: Route::Clusters.with(&[("label", &text)]), text }])
        });
        let title = Cell::dim(if cluster.labels.is_empty() {
            "No labels in Quarterdeck"
        } else {
            "Labels in Quarterdeck"
        });
        let edit =
            Cell::Link { href: Overlay::link(EDIT, &cluster.resource.id), text: "Change labels".to_owned() };
        Cell::Styled(
            "line labels",
            [title].into_iter().chain(links).chain(may_label().then_some(edit)).collect(),
        )
    };
    cell(move || cluster.map(line))
}

/// The bar that shows while clusters are selected. The selection ends with the page.
pub fn selection(clusters: Query<Page<Cluster>>) -> AnyView {
    on_cleanup(unpick_all);
    let total = move || clusters.map(|page| page.total);
    let failure = RwSignal::new(String::new());
    let pick_all = Callback::new(move |()| {
        spawn_local(async move {
            match all_matching().await {
                // The page may have been left meanwhile.
                Ok(all) if failure.try_set(String::new()).is_none() => pick_only(all),
                Ok(_) => {}
                Err(problem) => _ = failure.try_set(problem.detail),
            }
        });
    });
    let bar = move || {
        let all = move || button(None, Signal::derive(move || format!("Select all {}", total())), pick_all);
        view! {
            <div class="selection" role="region" aria-label="Selection">
                <strong role="status">{move || count(picked().len() as i64, "cluster") + " selected"}</strong>
                <span role="alert">{failure}</span>
                {when(move || (2..=MAX_LABELLED as i64).contains(&total()), all)}
                {button(None, "Clear".into(), Callback::new(|()| unpick_all()))}
                {Action::new("Change labels", Overlay::link(EDIT, ""), Look::Primary).button()}
            </div>
        }
        .into_any()
    };
    when(|| !picked().is_empty(), bar)
}

async fn all_matching() -> Outcome<Picks> {
    let list = Address::default().follow(&untrack(|| router::forward("/clusters", RESOURCE_FILTERS)));
    let (mut all, mut cursor) = (vec![], Some(String::new()));
    while let Some(at) = cursor {
        let path = list.follow(&adjust(&[("cursor", &at), ("limit", &MAX_LIMIT.to_string())])).to_string();
        let page: Page<Cluster> = Request::new(Method::GET, path).send().await?.json()?;
        all.extend(page.items.into_iter().map(|it| (it.resource.id, it.resource.name)));
        cursor = page.next;
    }
    Ok(all)
}
