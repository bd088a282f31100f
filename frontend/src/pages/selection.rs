//! The clusters that are selected in the list, and what can be done to them together.

use leptos::prelude::*;
use leptos::task::spawn_local;
use quarterdeck_core::api::{Cluster, MAX_LABELLED, MAX_LIMIT, Page};
use quarterdeck_core::text::count;

use super::lists::RESOURCE_FILTERS;
use super::{labels, rollouts};
use crate::api::{Method, Outcome, Request};
use crate::query::Query;
use crate::route::{Address, Overlay, adjust};
use crate::router;
use crate::ui::{Action, Cell, Empty, Icon, Look, Picks, button, pick_only, picked, unpick_all, when};

/// The most clusters that a form names.
const NAMED: usize = 12;

/// The bar that shows while clusters are selected. The selection ends with the page.
pub fn bar(clusters: Query<Page<Cluster>>) -> AnyView {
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
                {Action::new("Change labels", Overlay::link(labels::EDIT, ""), Look::Button).button()}
                {Action::new("Upgrade", Overlay::link(rollouts::NEW, ""), Look::Primary).button()}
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

/// Draws a form for those that are selected now, given a line that names them.
pub fn form(draw: fn(Picks, Cell) -> AnyView) -> AnyView {
    let clusters = untrack(picked);
    if clusters.is_empty() {
        return Empty::new(Icon::Cluster, "No cluster is selected", "Select some in the list first.").view();
    }
    let mut names: Vec<&str> = clusters.iter().take(NAMED).map(|(_, name)| name.as_str()).collect();
    let more = format!("and {} more", clusters.len().saturating_sub(NAMED));
    names.extend((clusters.len() > NAMED).then_some(more.as_str()));
    let about = Cell::Text(format!("{}: {}.", count(clusters.len() as i64, "cluster"), names.join(", ")));
    draw(clusters, about)
}
