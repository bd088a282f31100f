//! Choosing the time zone.

use leptos::prelude::*;
use quarterdeck_core::text::fold;

use super::picker::{Hit, Picker};
use crate::clock::{self, UTC};
use crate::ui::{Cell, Icon, Notice, Tone, icon, notices, when};

/// Where a city may be that the browser lists under another name, as it may Kolkata and Kyiv.
const AREAS: [&str; 6] = ["", "Africa/", "America/", "Asia/", "Europe/", "Pacific/"];
const ALIASES: [(&str, &str); 5] = [
    ("Asia/Shanghai", "Beijing China"),
    ("Europe/Moscow", "MSK"),
    ("Asia/Calcutta", "Kolkata India"),
    ("Europe/Kiev", "Kyiv"),
    ("America/New_York", "EST EDT"),
];

/// Names the zone in use, and opens the choice.
pub fn button() -> AnyView {
    let open = RwSignal::new(false);
    let label = Signal::derive(|| format!("Time zone: {}", spaced(&clock::zone())));
    let city = Signal::derive(|| spaced(clock::zone().rsplit('/').next().unwrap_or_default()));
    view! {
        <button type="button" class="zone" aria-label=label title=label on:click=move |_| open.set(true)>
            {icon(Icon::Globe)}<span>{city}</span>
        </button>
        {when(move || open.get(), move || picker(open))}
    }
    .into_any()
}

fn picker(open: RwSignal<bool>) -> AnyView {
    let typed = RwSignal::new(String::new());
    let others = clock::zones().into_iter().filter(|name| name != UTC);
    let listed = [String::new(), UTC.to_owned()].into_iter().chain(others);
    let mut listed: Vec<_> = listed.map(hit).collect();
    if let Some(first) =
        listed.iter().position(|(hit, _)| hit.icon == Icon::Tick).and_then(|at| listed.get_mut(..=at))
    {
        first.rotate_right(1);
    }
    let hits = Memo::new(move |_| matching(typed.get().trim(), &listed));
    let none = move || {
        let notice =
            Notice::new(Tone::Neutral, "No zone has that name").say(Some("Try the nearest large city."));
        Vec::from_iter(hits.with(Vec::is_empty).then_some(notice))
    };
    let placeholder = "A city, or an offset such as +05:30";
    Picker { title: "Time zone", placeholder, typed, hits, ready: true.into(), take: clock::choose_zone }
        .view(open, notices(none))
}

/// With the words that find it. An empty name stands for the browser's zone.
fn hit(name: String) -> (Hit, String) {
    let (zone, note) =
        if name.is_empty() { (clock::browser_zone(), "this browser's") } else { (name.clone(), "") };
    let offset = clock::offset_text(clock::offset(&zone, untrack(clock::now)));
    // As times are printed: "GMT+3", "GMT+5:30".
    let short = offset.replace("+0", "+").replace("-0", "-").replace(":00", "");
    let alias = ALIASES.iter().find(|(name, _)| *name == zone).map_or("", |(_, words)| words);
    let words = format!(" {} {zone} {note} {alias} {offset} {short} ", zone.replace(['/', '_'], " "));
    let words = fold(&words);
    let icon = if name == clock::chosen_zone() { Icon::Tick } else { Icon::Globe };
    let label = Cell::Line(vec![Cell::Text(spaced(&zone)), Cell::dim(note)]);
    (Hit { icon, label, status: Cell::Dim(offset), value: name }, words)
}

fn matching(text: &str, listed: &[(Hit, String)]) -> Vec<Hit> {
    let wanted = fold(text);
    let offset = wanted.trim_start_matches("gmt").trim_start_matches("utc").trim_start();
    let wanted = if offset.starts_with(['+', '-']) { offset } else { &wanted };
    // "+1" is not the start of "+10".
    let end =
        if wanted.len() == 2 && wanted.starts_with(['+', '-']) && !wanted.ends_with('0') { " " } else { "" };
    let holds = |words: &str| wanted.split_whitespace().all(|word| words.contains(&format!(" {word}{end}")));
    let hits: Vec<_> = listed.iter().filter(|(_, words)| holds(words)).map(|(hit, _)| hit.clone()).collect();
    if !hits.is_empty() {
        return hits;
    }
    let known = AREAS.iter().find_map(|area| clock::known_zone(&format!("{area}{}", text.replace(' ', "_"))));
    Vec::from_iter(known.map(|name| hit(name).0))
}

fn spaced(name: &str) -> String {
    name.replace('_', " ")
}
