//! A task as it unfolds.

use leptos::prelude::*;
use quarterdeck_core::task::Task;

use super::report::Followed;
use super::{diff, try_again};
use crate::route::Route;
use crate::ui::{Action, Cell, Look, Shape, all, cell, loaded, nothing, overlay, watch};
use crate::{router, wording};

pub fn panel(id: String) -> AnyView {
    let open = Action::new("Open the task", Route::Task(id.clone()).href(), Look::Button);
    let followed = Followed::new(id);
    let task = followed.task;
    let body = loaded(task.source, move || {
        let subject = cell(move || task.map(|detail| heading(&detail.task)));
        let parts = all([
            view! { <p class="subject">{subject}</p> }.into_any(),
            followed.standing(),
            watch(move || task.map(|detail| detail.conflicts.clone()), |all| diff::conflicts(&all, &[])),
            followed.steps(),
            followed.report(),
        ]);
        view! { <div class="form-body">{parts}</div> }.into_any()
    });
    let body = view! {
        <div class="form">
            {body}
            <div class="form-buttons">
                {watch(move || task.map(try_again), |again| again.map_or_else(nothing, Action::button))}
                {open.button()}
                <button type="button" class="button primary" autofocus on:click=|_| router::finish_overlay()>
                    "Back to the page"
                </button>
            </div>
        </div>
    };
    overlay(Shape::Panel, "Progress".into(), body.into_any())
}

fn heading(task: &Task) -> Cell {
    Cell::Stack(vec![
        Cell::text(&task.title),
        Cell::Dim(wording::place(&[&task.cluster_name, &task.connection])),
    ])
}
