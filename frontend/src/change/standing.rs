//! Where a task stands, in words that keep "requested" apart from "done", and ours from the provider's.

use leptos::prelude::*;
use quarterdeck_core::task::{Origin, TaskDetail, TaskState};

use super::report::Followed;
use super::steering;
use crate::ui::{Notice, Tone, all, notices};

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
        let both = all([own, steering::outcome()]);
        all([view! { <div role="status" class="standing">{both}</div> }.into_any(), steering::buttons(task)])
    }
}

fn notice(detail: &TaskDetail, stage: Option<String>) -> Notice {
    let task = &detail.task;
    let ours = task.origin == Origin::Console;
    let (tone, title, text) = match task.state {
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
        (Some(stage), TaskState::Running) => format!("{title}: stage {stage}"),
        (Some(stage), TaskState::Paused | TaskState::Failed | TaskState::Cancelled) => {
            format!("{title} in stage {stage}")
        }
        _ => title.to_owned(),
    };
    let notice = Notice::new(tone, &title).say(task.note.as_deref().or(Some(text)));
    task.error.iter().fold(notice, Notice::fault)
}
