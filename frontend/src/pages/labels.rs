//! Our own labels: showing them, and the way to change them.

mod form;

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::ClusterDetail;
use quarterdeck_core::label::{Labels, write_label};

use crate::parts::{self, part};
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{Cell, cell, nothing, watch};
use crate::{router, session};

pub const EDIT: &str = "labels";

pub fn may_label() -> bool {
    session::holds(Role::Operator)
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
