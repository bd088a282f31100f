//! The picture, fitted to the screen.

use leptos::prelude::*;
use quarterdeck_core::api::{Picture, Pin, Verdict};
use quarterdeck_core::text::count;

use super::feed::Feed;
use super::layout::{Demand, Layout, SHORT_SIDE, page, pinned};
use super::marks::{counts, verdict_shape};
use super::panels;
use crate::clock;
use crate::route::{WALL, with_params};
use crate::ui::{all, nothing, watch, when};
use crate::wording::place;

/// How long each turn of what does not fit is shown.
const TURN_SECONDS: u32 = 10;

#[derive(Clone, Copy)]
struct Board {
    feed: Feed,
    layout: Memo<Layout>,
    turn: Memo<usize>,
}

pub fn view(feed: Feed, seconds: Signal<u32>) -> AnyView {
    // The size is read each second, which also notices a screen that is turned or swapped.
    let layout = Memo::new(move |_| {
        let (width, height) = seconds.with(|_| size());
        Layout::new(width, height, feed.picture.get().map(|picture| demand(&picture)).unwrap_or_default())
    });
    let board = Board { feed, layout, turn: Memo::new(move |_| (seconds.get() / TURN_SECONDS) as usize) };
    let class = move || {
        let is_screen = feed.update.with(|update| update.as_ref().is_some_and(|update| update.is_screen));
        let Layout { stacked, roomy, .. } = layout.get();
        let classes = [(stacked, " stacked"), (roomy, " roomy"), (is_screen, " untouched")];
        classes.iter().filter(|(is, _)| *is).fold("board drifting".to_owned(), |all, (_, class)| all + class)
    };
    view! {
        <main class=class>
            {board.verdict()}
            <div class="body">
                <div class="lists">
                    {board.list("Faults", |it| (&it.pins, it.faults), |it| it.pins, panels::fault)}
                    {board.list("Under way", |it| (&it.runs, it.running), |it| it.runs, panels::run)}
                </div>
                {board.grid()}
            </div>
            {board.foot()}
        </main>
    }
    .into_any()
}

pub fn pairing_link() -> AnyView {
    view! { <a href=with_params(WALL, &[("as", "screen")])>"pair this screen"</a> }.into_any()
}

/// In rem.
fn size() -> (f64, f64) {
    let pixels =
        |side: Result<wasm_bindgen::JsValue, _>| side.ok().and_then(|it| it.as_f64()).unwrap_or(1.0).max(1.0);
    let (width, height) = (pixels(window().inner_width()), pixels(window().inner_height()));
    let rem = width.min(height) / SHORT_SIDE;
    (width / rem, height / rem)
}

fn demand(picture: &Picture) -> Demand {
    let grouped = picture.tiles.iter().any(|tile| !tile.counts.is_empty());
    Demand { pins: picture.pins.len(), runs: picture.runs.len(), tiles: picture.tiles.len(), grouped }
}

impl Board {
    fn read<T: Default>(self, read: impl FnOnce(&Picture) -> T) -> T {
        self.feed.picture.get().map(|picture| read(&picture)).unwrap_or_default()
    }

    fn verdict(self) -> AnyView {
        let read = move || {
            self.read(|it| Some((it.verdict, it.headline.clone(), it.summary.clone(), it.counts.clone())))
        };
        watch(read, |read| {
            let (verdict, headline, summary, shares) =
                read.unwrap_or((Verdict::Unknown, "".into(), "".into(), vec![]));
            let total = count(shares.iter().map(|share| i64::from(share.count)).sum(), "cluster");
            let class = if shares.len() > 4 { "tally crowded" } else { "tally" };
            view! {
                <header class=format!("verdict {verdict}")>
                    {verdict_shape(verdict)}
                    <div><h1>{headline}</h1><p>{summary}</p></div>
                </header>
                <p class=class><span class="count">{total}</span>" "{counts(&shares)}</p>
            }
            .into_any()
        })
    }

    fn list(
        self,
        title: &'static str,
        of: fn(&Picture) -> (&Vec<Pin>, u32),
        room: fn(Layout) -> usize,
        draw: fn(Pin) -> AnyView,
    ) -> AnyView {
        let shown = move |picture: &Picture| {
            let (pins, total) = of(picture);
            let places = pinned(pins.len(), room(self.layout.get()), self.turn.get());
            (places.into_iter().filter_map(|at| pins.get(at).cloned()).collect::<Vec<_>>(), total)
        };
        watch(
            move || self.read(shown),
            move |(pins, total)| {
                if pins.is_empty() {
                    return nothing();
                }
                let share = if pins.len() < total as usize {
                    format!("{} of {total}", pins.len())
                } else {
                    String::new()
                };
                let rows = all(pins.into_iter().map(draw));
                view! { <section aria-label=title><h2>{title}" "<span>{share}</span></h2><ul>{rows}</ul></section> }
                    .into_any()
            },
        )
    }

    fn grid(self) -> AnyView {
        let shown = move |picture: &Picture| {
            let layout = self.layout.get();
            let (total, room) = (picture.tiles.len(), layout.tiles.max(1));
            let range = page(total, room, self.turn.get());
            let turn = (total > room)
                .then(|| format!("page {} of {}", range.start / room + 1, total.div_ceil(room)));
            (picture.tiles.get(range).unwrap_or_default().to_vec(), layout, turn.unwrap_or_default())
        };
        watch(
            move || self.read(shown),
            |(tiles, Layout { columns, rows, scale, letters, .. }, turn)| {
                if tiles.is_empty() {
                    return nothing();
                }
                let tiles = all(tiles.into_iter().map(|tile| panels::tile(tile, letters)));
                view! {
                    <section class="grid" aria-label="Clusters">
                        <h2>"Clusters "<span>{turn}</span></h2>
                        <ul style:font-size=format!("{:.0}%", (scale * 100.0).floor())
                            style:grid-template-columns=format!("repeat({columns}, minmax(0, 1fr))")
                            style:grid-template-rows=format!("repeat({rows}, minmax(0, 5.4em))")>
                            {tiles}
                        </ul>
                    </section>
                }
                .into_any()
            },
        )
    }

    /// The running clock shows that the browser itself has not frozen.
    fn foot(self) -> AnyView {
        let about = move || {
            let Some(update) = self.feed.update.get() else { return String::new() };
            let name = if update.is_screen { update.name } else { "Signed in".to_owned() };
            place(&[
                if update.simulated { "Simulated" } else { "" },
                &name,
                &self.read(|it| it.scope.clone()),
            ])
        };
        let (about, time) = (Signal::derive(about), Signal::derive(|| clock::exact(clock::now())));
        let is_person =
            move || self.feed.update.with(|update| update.as_ref().is_some_and(|it| !it.is_screen));
        let ways = when(is_person, || {
            view! { " "<a href="/">"back to the console"</a>" "{pairing_link()} }.into_any()
        });
        view! { <footer><span>{about}{ways}</span>" "<time>{time}</time></footer> }.into_any()
    }
}
