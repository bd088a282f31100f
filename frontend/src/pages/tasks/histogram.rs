//! When the tasks of a search began. Choosing a bar, or a run of them, narrows the range.

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::api::{Bar, Gap, Histogram};
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;

use super::question::Question;
use super::{gaps, range};
use crate::clock;
use crate::query::{Query, Source};
use crate::ui::{Cell, all, cell, nothing, watch};

#[derive(Clone, Copy)]
struct Chart {
    counts: Query<Histogram>,
    gaps: gaps::Gaps,
    question: Signal<Question>,
    /// The bar under the pointer or the keys, and the one where a drag or Shift began.
    at: RwSignal<Option<usize>>,
    anchor: RwSignal<Option<usize>>,
}

/// Counting is costly. It waits for `list` to have answered, so that it keeps out of the way of typing, and
/// it follows no event: it is read again with the whole page, twice a minute.
pub fn view(asked: Signal<Question>, list: Source) -> AnyView {
    let path = RwSignal::new(String::new());
    Effect::new(move || {
        if list.has_data() && !list.is_behind() {
            path.set(asked.get().and("zone", &clock::zone()).at("/tasks/histogram"));
        }
    });
    let counts = Query::<Histogram>::live(&[], move || path.get());
    let (at, anchor) = Default::default();
    let chart = Chart { counts, gaps: gaps::read(asked), question: asked, at, anchor };
    let class =
        move || match counts.source.is_behind() || list.is_behind() || counts.source.problem().is_some() {
            true => "histogram behind",
            false => "histogram",
        };
    let drawn = move || list.has_data() && counts.map(|counts| !counts.bars.is_empty());
    view! {
        <div class=class>
            <p class="readout">{cell(move || if list.problem().is_some() { Cell::Blank } else { chart.readout() })}</p>
            {watch(drawn, move |drawn| if drawn { chart.plot() } else { nothing() })}
        </div>
    }
    .into_any()
}

impl Chart {
    fn bars(self) -> Vec<Bar> {
        self.counts.map(|counts| counts.bars.clone())
    }

    /// The first and last of the bars that are pointed at.
    fn run(self) -> Option<(usize, usize)> {
        let at = self.at.get()?;
        let anchor = self.anchor.get().unwrap_or(at);
        Some((at.min(anchor), at.max(anchor)))
    }

    /// Some bars as one. The outer ones have round edges, but count only what is in the range.
    fn sum(self, (first, last): (usize, usize)) -> Option<Bar> {
        let (bars, asked) = (self.bars(), self.question.get());
        let bars = bars.get(first..=last)?;
        let (from, to) = (bars.first()?.from, bars.last()?.to);
        Some(Bar {
            from: from.max(asked.time("from").unwrap_or(from)),
            to: to.min(asked.time("to").unwrap_or(to)),
            total: bars.iter().map(|bar| bar.total).sum(),
            failed: bars.iter().map(|bar| bar.failed).sum(),
        })
    }

    fn narrow(self) {
        let chosen = self.run().and_then(|run| self.sum(run)).filter(|bar| bar.from < bar.to);
        chosen.inspect(|bar| range::narrow_to(Some(bar.from), Some(bar.to)));
        // The bars are about to be others.
        self.at.set(None);
        self.anchor.set(None);
    }

    fn words(self, bar: &Bar) -> String {
        let unseen = self.gaps.map(|gaps| {
            let within = |gap: &&Gap| gap.from < bar.to && gap.to.is_none_or(|to| to > bar.from);
            gaps::places(&gaps.items.iter().filter(within).collect::<Vec<_>>())
        });
        let unseen = if unseen.is_empty() { unseen } else { format!(". Gap in {unseen}") };
        let (from, to) = (clock::plain(bar.from), clock::plain(bar.to));
        format!("{}, {} failed, from {from} to {to}{unseen}", count(bar.total, "task"), bar.failed)
    }

    fn readout(self) -> Cell {
        if let Some(problem) = self.counts.source.problem() {
            return Cell::Text(format!("The tasks could not be counted. {}", problem.detail));
        }
        if let Some(bar) = self.run().and_then(|run| self.sum(run)) {
            return Cell::Text(self.words(&bar));
        }
        let Some(whole) = self.sum((0, self.bars().len().saturating_sub(1))) else {
            return Cell::dim(if self.counts.source.has_data() {
                "No tasks to count"
            } else {
                "Counting…"
            });
        };
        let key = |class, words: String| Cell::Styled(class, vec![Cell::Text(words)]);
        let scanned = self.counts.map(|counts| counts.scanned_to);
        Cell::Line(vec![
            key("key", count(whole.total, "task")),
            key("key bad", format!("{} failed", whole.failed)),
            if self.shades().is_empty() {
                Cell::Blank
            } else {
                key("key shade", "Could not be seen".to_owned())
            },
            scanned.map_or(Cell::Blank, |at| Cell::Dim(format!("Counted back to {} only", clock::plain(at)))),
        ])
    }

    /// Where each gap starts and how wide it is, in percent.
    fn shades(self) -> Vec<(String, String)> {
        let bars = self.bars();
        let Some((start, end)) = bars.first().zip(bars.last()).map(|(first, last)| (first.from, last.to))
        else {
            return vec![];
        };
        let percent = |from: Time, to: Time| {
            let parts = (to.millis() - from.millis()) * 10_000 / (end.millis() - start.millis()).max(1);
            format!("{}.{:02}%", parts / 100, parts % 100)
        };
        let shade = |gap: &Gap| {
            let (from, to) = (gap.from.max(start), gap.to.unwrap_or_else(clock::now).min(end));
            (from < to).then(|| (percent(start, from), percent(from, to)))
        };
        self.gaps.map(|gaps| gaps.items.iter().filter_map(shade).collect())
    }

    /// One tab stop, which outlives the bars in it.
    fn plot(self) -> AnyView {
        let Self { at, anchor, .. } = self;
        let key = move |key: ev::KeyboardEvent| {
            if !(key.alt_key() || key.ctrl_key() || key.meta_key()) && self.press(&key.key(), key.shift_key())
            {
                key.prevent_default();
            }
        };
        let leave = move || {
            at.set(None);
            anchor.set(None);
        };
        // A drag may end beyond the plot.
        let stray = move |mouse: ev::MouseEvent| {
            if mouse.buttons() == 0 {
                leave();
            }
        };
        let release = window_event_listener(ev::mouseup, move |mouse| {
            if mouse.button() == 0 && anchor.get_untracked().is_some() {
                untrack(|| self.narrow());
            }
        });
        on_cleanup(|| release.remove());
        let enter = move |_| at.set(at.get().or(self.bars().iter().rposition(|bar| bar.total > 0)));
        let bars = move |bars: Vec<Bar>| {
            let most = bars.iter().map(|bar| bar.total).max().unwrap_or_default();
            all(bars.iter().enumerate().map(|(index, bar)| self.bar(index, bar, most)))
        };
        let shade =
            |(left, width): (String, String)| view! { <i style:left=left style:width=width></i> }.into_any();
        let ticks = move || {
            let bars = self.bars();
            let edges = [bars.first().map(|bar| bar.from), bars.last().map(|bar| bar.to)];
            Cell::Styled("axis", edges.into_iter().flatten().map(|at| Cell::Dim(clock::plain(at))).collect())
        };
        view! {
            <div class="plot">
                <div class="shades">{watch(move || self.shades(), move |shades| all(shades.into_iter().map(shade)))}</div>
                <div role="listbox" tabindex="0" aria-orientation="horizontal"
                    aria-label="Tasks over time. Enter narrows the range"
                    aria-activedescendant=move || at.get().filter(|at| *at < self.bars().len()).map(bar_id)
                    on:keydown=key on:focus=enter on:blur=move |_| leave() on:mouseleave=stray>
                    {watch(move || self.bars(), bars)}
                </div>
            </div>
            {cell(ticks)}
        }
        .into_any()
    }

    /// Whether the key was one of ours.
    fn press(self, key: &str, extend: bool) -> bool {
        let last = self.bars().len().saturating_sub(1);
        let at = self.at.get().unwrap_or(last).min(last);
        let next = match key {
            "ArrowLeft" => at.saturating_sub(1),
            "ArrowRight" => last.min(at + 1),
            "Home" => 0,
            "End" => last,
            "Enter" | " " => {
                self.narrow();
                return true;
            }
            _ => return false,
        };
        self.anchor.set(self.anchor.get().or(Some(at)).filter(|_| extend));
        self.at.set(Some(next));
        true
    }

    fn bar(self, index: usize, bar: &Bar, most: i64) -> AnyView {
        let Self { at, anchor, .. } = self;
        // One failure among thousands must still show, and so must the thousands.
        let height = |some: i64, least: u8| match some {
            0 => "0".to_owned(),
            _ => format!("max({least}px, {}%)", some * 100 / most.max(1)),
        };
        let is_mixed = bar.failed > 0 && bar.total > bar.failed;
        let (total, failed) = (height(bar.total, if is_mixed { 7 } else { 3 }), height(bar.failed, 3));
        let width = bar.to.since(bar.from).as_millis().to_string();
        let label =
            Signal::derive(move || self.sum((index, index)).map(|bar| self.words(&bar)).unwrap_or_default());
        let selected =
            move || self.run().is_some_and(|(first, last)| (first..=last).contains(&index)).to_string();
        let point = move |mouse: ev::MouseEvent| {
            at.set(Some(index));
            if mouse.type_() == "mousedown" && mouse.button() == 0 {
                anchor.set(Some(index));
            }
        };
        view! {
            <div id=bar_id(index) role="option" aria-label=label aria-selected=selected style:flex-grow=width
                on:mousemove=point on:mousedown=point>
                <i style:height=total></i><i class="bad" style:height=failed></i>
            </div>
        }
        .into_any()
    }
}

fn bar_id(index: usize) -> String {
    format!("bar-{index}")
}
