//! A fault, a task, a cluster and a group of clusters, as a wall draws them.

use leptos::prelude::*;
use quarterdeck_core::api::{Acknowledgement, Count, Pin, Tile};
use quarterdeck_core::time::Time;

use super::marks::{counts, shape, word};
use crate::ui::{all, nothing};
use crate::wording::place;
use crate::{age, clock};

pub fn fault(pin: Pin) -> AnyView {
    let Pin { name, place: site, condition, detail, since, acknowledgement } = pin;
    let class = format!("pin {condition}{}", if acknowledgement.is_some() { " known" } else { "" });
    let (site, last) = acknowledgement.map_or_else(|| (site.into_any(), detail), known);
    view! {
        <li class=class>
            {shape(condition)}
            <div>
                <h3>{name}</h3>
                <p><b>{word(condition)}" "{elapsed(since, age::rough)}</b>" "<span>{site}</span></p>
                <p class="why">{last}</p>
            </div>
        </li>
    }
    .into_any()
}

/// Who and for how long, and the note.
fn known(Acknowledgement { note, by, until }: Acknowledgement) -> (AnyView, String) {
    let terms = move || {
        let left = until.map(|until| format!("{} left", age::rough(until.since(clock::now()))));
        place(&["Known", &by, &left.unwrap_or_default()])
    };
    (Signal::derive(terms).into_any(), note)
}

pub fn run(pin: Pin) -> AnyView {
    let Pin { name, place: site, condition, detail, since, .. } = pin;
    view! {
        <li class=format!("run {condition}")>
            {shape(condition)}
            <div>
                <h3>{name}" "<span>{site}</span></h3>
                <p><b>{word(condition)}" "{elapsed(since, age::precise)}</b>" "{detail}</p>
            </div>
        </li>
    }
    .into_any()
}

pub fn tile(tile: Tile, letters: usize) -> AnyView {
    if !tile.counts.is_empty() {
        return group(tile);
    }
    let Tile { name, place, condition, seen_at, .. } = tile;
    let class = format!("tile {condition} {}", fit(&name, letters));
    view! {
        <li class=class>
            {shape(condition)}
            <div>
                <h3>{name}</h3>
                <p><b>{word(condition)}" "{elapsed(seen_at, age::rough)}</b>" "<span>{place}</span></p>
            </div>
        </li>
    }
    .into_any()
}

/// Long names often differ only at their end, so they are set smaller before they are cut.
fn fit(name: &str, letters: usize) -> &'static str {
    match name.chars().map(|letter| if letter > '\u{2e80}' { 2 } else { 1 }).sum::<usize>() {
        width if width <= letters => "",
        width if width <= letters * 13 / 10 => "long",
        _ => "longer",
    }
}

fn group(Tile { name, place, condition, seen_at, counts: shares }: Tile) -> AnyView {
    let total: u32 = shares.iter().map(|share| share.count).sum();
    let bar = all(shares.iter().map(|Count { condition, count }| {
        view! { <i class=condition.as_str() style:flex-grow=count.to_string()></i> }.into_any()
    }));
    let unseen = seen_at.map_or_else(nothing, |at| {
        view! { <b class="unknown">"last seen "{elapsed(Some(at), age::rough)}" ago"</b> }.into_any()
    });
    view! {
        <li class=format!("group {condition}")>
            <header>
                <h3>{name}" "<span>{place}</span></h3>
                <div class="bar">{bar}</div>
                <strong>{total.to_string()}</strong>
            </header>
            <p>{counts(&shares)}{unseen}</p>
        </li>
    }
    .into_any()
}

fn elapsed(since: Option<Time>, words: fn(std::time::Duration) -> String) -> AnyView {
    since.map_or_else(nothing, |since| Signal::derive(move || words(clock::now().since(since))).into_any())
}
