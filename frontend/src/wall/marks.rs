//! A condition as colour, shape and word. The shapes are solid, and differ in outline, so they carry across a
//! room.

use leptos::prelude::*;
use quarterdeck_core::api::{Condition, Count, Verdict};

use crate::ui::all;
use crate::wording::capital;

pub fn word(condition: Condition) -> String {
    capital(if condition == Condition::Busy { "working" } else { condition.as_str() })
}

pub fn shape(condition: Condition) -> AnyView {
    // An outline, and then the sign that is cut out of it.
    drawn(match condition {
        Condition::Failed => {
            "M5 0h6l5 5v6l-5 5H5l-5-5V5zM5.2 3.8L3.8 5.2L6.6 8l-2.8 2.8l1.4 1.4L8 9.4l2.8 2.8l1.4-1.4L9.4 8l2.8-2.8l-1.4-1.4L8 6.6z"
        }
        Condition::Stalled => "M2 0h12v3L9.5 8L14 13v3H2v-3l4.5-5L2 3z",
        Condition::Degraded => "M8 .5L16 15.5H0zM7 6v5h2V6zM7 12v2h2v-2z",
        Condition::Unknown => {
            "M8 0l8 8l-8 8l-8-8zM5.4 6.6H7a1 1 0 1 1 1.6.8c-1 .6-1.4 1.2-1.4 2.4h1.6c0-.6.2-.8.8-1.1A2.6 2.6 0 1 0 5.4 6.6zM7.1 10.7v1.7h1.8v-1.7z"
        }
        Condition::Paused => "M2 1h4.5v14H2zM9.5 1H14v14H9.5z",
        Condition::Queued => "M0 6h4v4H0zM6 6h4v4H6zM12 6h4v4h-4z",
        Condition::Busy => "M2 .5L15.5 8L2 15.5z",
        Condition::Disabled => "M1 1h14v14H1zM4 7v2h8V7z",
        Condition::Ready => "M8 0a8 8 0 1 0 0 16A8 8 0 0 0 8 0zM4.6 7L3.2 8.4L7 12.2l5.9-6.3l-1.5-1.4L7 9.3z",
    })
}

pub fn verdict_shape(verdict: Verdict) -> AnyView {
    match verdict {
        Verdict::Failed => shape(Condition::Failed),
        Verdict::Degraded => shape(Condition::Degraded),
        Verdict::Unknown => shape(Condition::Unknown),
        Verdict::Acknowledged => drawn("M1 0h2v16H1zM4 1h11.5l-3 4l3 4H4z"),
        Verdict::Empty => drawn("M8 0a8 8 0 1 0 0 16A8 8 0 0 0 8 0zM8 2a6 6 0 1 1 0 12A6 6 0 0 1 8 2z"),
        Verdict::Well => shape(Condition::Ready),
    }
}

fn drawn(path: &'static str) -> AnyView {
    view! { <svg viewBox="0 0 16 16" aria-hidden="true"><path d=path /></svg> }.into_any()
}

pub fn counts(counts: &[Count]) -> AnyView {
    all(counts.iter().map(|&Count { condition, count }| {
        view! {
            <span class=format!("count {condition}")>
                {shape(condition)}<b>{count.to_string()}</b>" "{word(condition).to_ascii_lowercase()}" "
            </span>
        }
        .into_any()
    }))
}
