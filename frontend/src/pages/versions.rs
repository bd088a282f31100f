//! The estate by minor version, against each one's end of life.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{DateSource, Page, Support, VersionGroup};
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;

use super::lists::ESTATE;
use super::rollouts;
use crate::query::Query;
use crate::route::Route;
use crate::ui::{Cell, Column, Empty, Icon, Row, Status, Table, Tone, all, card, loaded, nothing, watch};
use crate::{age, clock, wording};

/// The time axis runs this far to each side of today.
const REACH: Duration = Duration::from_secs(730 * 86_400);

type Of = Column<VersionGroup>;

const COLUMNS: &[Of] = &[
    Of::new("Version", |it| Cell::maybe(&it.minor)),
    Of::new("Support", |it| Cell::Status(status(it.support))),
    Of::new("Clusters", |it| clusters(it, &it.connection, it.clusters)).minor(),
    Of::new("Connection", |it| {
        Cell::Line(vec![Cell::text(&it.connection), Cell::dim(wording::provider_title(&it.provider))])
    })
    .minor(),
    Of::new("End of life", |it| it.ends_at.map_or(Cell::dim("Unknown"), |at| Cell::Text(day(at)))).minor(),
    Of::new("Date from", |it| match it.source {
        Some(DateSource::Provider) => Cell::text("The provider"),
        Some(DateSource::Config) => Cell::text("The config file"),
        Some(DateSource::Upstream) => Cell::text("Kubernetes upstream"),
        None => Cell::Absent,
    })
    .wide(),
];

pub fn query() -> Query<Page<VersionGroup>> {
    Query::live(ESTATE, || "/versions".to_owned())
}

pub fn view() -> AnyView {
    let versions = query();
    let body = move || {
        let groups = move || versions.map(|page| page.items.clone());
        let row = |it: &VersionGroup| {
            Row::of(&format!("{:?} {} {:?}", it.minor, it.connection, it.ends_at), it, COLUMNS)
        };
        let rows = Signal::derive(move || groups().iter().map(row).collect());
        let empty = Empty::new(
            Icon::Cluster,
            "No clusters yet",
            "Their versions show here once they have been read.",
        );
        all([
            watch(groups, chart),
            card("By connection", nothing(), Table::new("Versions", COLUMNS).view(rows, empty.into())),
        ])
    };
    rollouts::frame(loaded(versions.source, body))
}

fn chart(groups: Vec<VersionGroup>) -> AnyView {
    let minors = || groups.chunk_by(|one, other| one.minor == other.minor);
    let total = |same: &[VersionGroup]| same.iter().map(|it| it.clusters).sum::<i64>();
    let Some(most) = minors().map(total).max() else { return nothing() };
    let now = untrack(clock::now);
    let rows = minors().rev().filter_map(|same| {
        // The server puts the earliest end first, after any that are not known.
        let worst = same.iter().min_by_key(|it| it.support)?;
        let shares =
            all(same.iter().map(|it| bar(status(it.support).tone, it.clusters as f64 / most as f64)));
        let (life, end) = match worst.ends_at {
            Some(at) => {
                let share = at.since(now - REACH).as_secs_f64() / (2.0 * REACH.as_secs_f64());
                let some = if same.iter().all(|it| it.ends_at == worst.ends_at) { "" } else { ", for some" };
                let words = format!("{}, {}{some}", day(at), age::relative(at, now));
                (bar(status(worst.support).tone, share), words)
            }
            None => (nothing(), "No date is known".to_owned()),
        };
        let name = worst.minor.clone().unwrap_or_else(|| "None".to_owned());
        let row = view! {
            <li>
                <strong>{name}</strong>
                <span class="track" aria-hidden="true">{shares}</span>
                {clusters(worst, "", total(same)).view()}
                <span class="track life" aria-hidden="true">{life}</span>
                {Cell::Line(vec![Cell::Status(status(worst.support)), Cell::Dim(end)]).view()}
            </li>
        };
        Some(row.into_any())
    });
    let rows = all(rows);
    let key = Cell::dim(
        "The right-hand bars end when support does. The line is today, with two years to each side.",
    );
    card("Clusters by Kubernetes version", key.view(), view! { <ul class="versions">{rows}</ul> }.into_any())
}

fn bar(tone: Tone, share: f64) -> AnyView {
    let width = format!("{}%", (share.min(1.0) * 100.0) as u32);
    view! { <i class=tone.class() style:width=width></i> }.into_any()
}

/// A link to the list, where they can be selected for a rollout.
fn clusters(group: &VersionGroup, connection: &str, number: i64) -> Cell {
    let text = count(number, "cluster");
    match &group.minor {
        Some(minor) => {
            Cell::Link { href: Route::Clusters.with(&[("version", minor), ("connection", connection)]), text }
        }
        None => Cell::Text(text),
    }
}

fn status(support: Support) -> Status {
    match support {
        Support::Ended => Status::new(Tone::Bad, Icon::Failed, "ended"),
        Support::Ending => Status::new(Tone::Warn, Icon::Warning, "ending"),
        Support::Unknown => Status::new(Tone::Neutral, Icon::Unknown, "unknown"),
        Support::Supported => Status::new(Tone::Good, Icon::Done, "supported"),
    }
}

/// In UTC, as it is published.
fn day(at: Time) -> String {
    at.to_string().chars().take(10).collect()
}
