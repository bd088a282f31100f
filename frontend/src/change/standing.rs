//! Where a task stands, in words that keep "requested" apart from "done", and ours from the provider's.

use leptos::prelude::*;
use quarterdeck_core::task::{Fault, Origin, TaskDetail, TaskState, limit};
use quarterdeck_core::text::count;

use super::report::Followed;
use super::steering;
use crate::age;
use crate::ui::{Cell, Notice, Tone, all, code_block, fact_list, nothing, notices, watch};

impl Followed {
    /// With the buttons that steer it.
    pub fn standing(self) -> AnyView {
        let Self { task, child } = self;
        let own = notices(move || {
            task.map(|it| {
                let theirs = child
                    .map(|child| child.current_stage.clone().filter(|_| child.task.state == it.task.state));
                vec![notice(it, it.current_stage.clone().or(theirs))]
            })
        });
        let error = move || task.map(|it| it.task.error.clone().filter(is_theirs));
        let parts = all([own, watch(error, |error| error.map_or_else(nothing, fault)), steering::outcome()]);
        all([view! { <div role="status" class="standing">{parts}</div> }.into_any(), steering::buttons(task)])
    }
}

fn notice(detail: &TaskDetail, stage: Option<String>) -> Notice {
    let task = &detail.task;
    let ours = task.origin == Origin::Console;
    let overdue = format!(
        "It has been under way for more than {}, the limit for its kind. It may still end: ask the provider.",
        age::precise(limit(&task.kind))
    );
    let folded =
        format!("This one task stands for {}, listed below.", count(task.folded.into(), "routine step"));
    let (tone, title, text) = match task.state {
        _ if task.stalled => (Tone::Warn, "Stalled", overdue.as_str()),
        _ if task.folded > 0 => (Tone::Neutral, "Routine", folded.as_str()),
        TaskState::Succeeded if task.is_sighting() => (Tone::Neutral, "Seen", ""),
        TaskState::Queued if ours => {
            (Tone::Neutral, "Requested", "It is waiting to be sent to the provider.")
        }
        TaskState::Queued => (Tone::Neutral, "Waiting", "The provider has yet to begin it."),
        TaskState::Running if ours => (
            Tone::Busy,
            "In progress",
            "It is not done until the provider shows the result. You can leave this page.",
        ),
        TaskState::Running => (Tone::Busy, "In progress", "The provider is working on it."),
        TaskState::Paused if detail.awaits_approval() => (Tone::Warn, "Not sent yet", ""),
        TaskState::Paused if detail.is_held() => (Tone::Warn, "Paused", "It is paused at the provider."),
        TaskState::Paused => (Tone::Warn, "Paused", "Nothing more is sent until someone confirms it."),
        TaskState::Succeeded if task.failed_items > 0 => (Tone::Warn, "Done, with failed items", ""),
        TaskState::Succeeded if task.origin == Origin::Provider => {
            (Tone::Good, "Done", "The provider reports success.")
        }
        TaskState::Succeeded => (Tone::Good, "Done", "The provider shows the result."),
        TaskState::Failed => (Tone::Bad, "Failed", ""),
        TaskState::Cancelled => (Tone::Neutral, "Cancelled", ""),
        TaskState::Unknown => (Tone::Warn, "The outcome is not known", ""),
    };
    let title = match (stage, task.state) {
        (Some(stage), _) if task.stalled => format!("{title} in stage {stage}"),
        (Some(stage), TaskState::Running) => format!("{title}: stage {stage}"),
        (Some(stage), TaskState::Paused | TaskState::Failed | TaskState::Cancelled) => {
            format!("{title} in stage {stage}")
        }
        _ => title.to_owned(),
    };
    let text = Some(text).filter(|_| task.note.is_none() || task.stalled);
    let mut notice = Notice::new(tone, &title).say(text).say(task.note.as_deref());
    if task.origin == Origin::Observed {
        notice =
            notice.line(window(detail)).say(Some("It was found by comparing reads, so nobody is named."));
    }
    task.error.iter().filter(|error| !is_theirs(error)).fold(notice, Notice::fault)
}

/// An observed task has no known start, only two reads that it lies between.
fn window(TaskDetail { task, not_before, .. }: &TaskDetail) -> Cell {
    let verb = if task.ended_at == Some(task.started_at) { "happened" } else { "began" };
    let lead = match not_before {
        Some(at) => vec![Cell::Text(format!("It {verb} between")), Cell::Exact(*at), Cell::text("and")],
        None => vec![Cell::Text(format!("It {verb} before"))],
    };
    Cell::Line([lead, vec![Cell::Exact(task.started_at)]].concat())
}

/// Only a failure at the provider has a class. Ours, such as a conflict, needs no quoting.
fn is_theirs(fault: &Fault) -> bool {
    fault.class.is_some()
}

fn fault(Fault { message, remedy, request_id, class, .. }: Fault) -> AnyView {
    let facts = [
        ("Class", class.map(|class| Cell::Tag(class.title().to_owned()))),
        ("Next step", remedy.map(Cell::Text)),
        ("Request id", request_id.map(Cell::Id)),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?)));
    let parts = all([fact_list(facts.collect()), code_block("the error", message.into_any())]);
    view! { <div class="fault" role="group" aria-label="The error">{parts}</div> }.into_any()
}
