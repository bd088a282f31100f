//! Pausing, resuming and cancelling a provider's own task. Each is a change, which is reviewed like any
//! other, and then leads back to the task that it steers.

use leptos::prelude::*;
use quarterdeck_core::api::Offer;
use quarterdeck_core::task::{TaskDetail, TaskState};

use super::{PROGRESS, report};
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::router;
use crate::ui::{Action, Cell, Look, Notice, Tone, all, cell, notices, when};

pub const CANCEL: &str = "task.cancel";

pub fn buttons(task: Query<TaskDetail>) -> AnyView {
    let offers = move |it: &TaskDetail| {
        let action = |offer: &Offer| {
            Action::new(&offer.label, Overlay::link(&offer.action, &it.task.id), Look::Button)
                .unless(offer.unavailable.clone())
        };
        Cell::Actions(String::new(), it.actions.iter().map(action).collect())
    };
    when(
        move || task.map(|it| !it.actions.is_empty()),
        move || {
            let label = "The provider's task";
            let inside = all([Cell::dim(label).view(), cell(move || task.map(offers))]);
            view! { <div class="offer" role="group" aria-label=label>{inside}</div> }.into_any()
        },
    )
}

/// Leaves the review for the steered task: its page if that is underneath, or else its progress panel.
/// `steering` is the id of the change that was applied, if one was.
pub fn back(steering: &str) {
    let (on, steering) = (router::overlay().on, steering.to_owned());
    let over = match router::route() == Route::Task(on.clone()) {
        true => Overlay::default(),
        false => Overlay { name: PROGRESS.to_owned(), on, ..Overlay::default() },
    };
    router::replace(&Overlay { steering, ..over }.href());
}

/// The change that has just steered the task, until the task itself shows its result.
pub fn outcome() -> AnyView {
    let id = Signal::derive(|| router::overlay().steering);
    let change = report::read_task(id);
    let notice = move |TaskDetail { task, .. }: &TaskDetail| {
        let (tone, text) = match task.state {
            _ if task.id != id.get() => return None,
            TaskState::Succeeded | TaskState::Cancelled => return None,
            TaskState::Failed => (Tone::Bad, "That did not go through"),
            TaskState::Unknown => (Tone::Warn, "The outcome is not known"),
            _ => (Tone::Busy, "Asked for, and not yet shown by the provider"),
        };
        let notice = Notice::new(tone, text).line(Cell::link(&Route::Task(task.id.clone()), &task.title));
        Some(task.error.iter().fold(notice.say(task.note.as_deref()), Notice::fault))
    };
    notices(move || Vec::from_iter(change.map(notice)))
}
