//! What stands in for data: before it comes, when it cannot be read, and when there is none.

use leptos::prelude::*;

use super::{Action, Cell, Icon, Notice, Tone, all, icon, nothing, notices, watch};
use crate::live;
use crate::query::Source;

/// Draws `content` once there is data, and keeps it, marked as old, if a later read fails.
pub fn loaded(source: Source, content: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    erased(source, Box::new(content))
}

fn erased(source: Source, content: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
    watch(
        move || source.has_data(),
        move |has_data| {
            if !has_data {
                return placeholder(source);
            }
            let class = move || if source.problem().is_some() { "contents old" } else { "contents" };
            view! { {notices(move || Vec::from_iter(not_refreshed(source)))}<div class=class>{content()}</div> }
                .into_any()
        },
    )
}

fn not_refreshed(source: Source) -> Option<Notice> {
    // A lost connection and an ended session are each said once, for the whole page.
    let problem = source.problem().filter(|problem| problem.status != 401 && !live::is_lost())?;
    let age = Cell::Line(vec![Cell::text("It was read"), Cell::Relative(source.read_at())]);
    Some(Notice::new(Tone::Warn, "This could not be refreshed").line(age).problem(&problem))
}

fn placeholder(source: Source) -> AnyView {
    watch(
        move || source.problem().filter(|problem| problem.status != 401),
        move |problem| {
            match problem {
            None => skeleton(),
            Some(problem) if problem.status == 403 => Empty::new(Icon::Key, "Not for your role", &problem.detail).view(),
            Some(problem) if problem.status == 404 => {
                Empty::new(Icon::Search, "Not found", "It does not exist, or your role does not reach it.").view()
            }
            Some(problem) => view! {
                <div class="failure" role="alert">
                    {Notice::new(Tone::Bad, "This could not be loaded").problem(&problem).view()}
                    <button type="button" class="button" on:click=move |_| source.start_over()>"Try again"</button>
                </div>
            }
            .into_any(),
        }
        },
    )
}

pub fn skeleton() -> AnyView {
    let rows = all((0..5).map(|_| view! { <div><i></i><i></i><i></i><i></i></div> }.into_any()));
    view! { <div class="skeleton" role="status" aria-label="Loading" aria-busy="true">{rows}</div> }
        .into_any()
}

/// Says what belongs here, and offers the first step.
#[derive(Clone, PartialEq)]
pub struct Empty {
    icon: Icon,
    title: String,
    text: String,
    action: Option<Action>,
}

impl Empty {
    pub fn new(icon: Icon, title: &str, text: &str) -> Self {
        Self { icon, title: title.to_owned(), text: text.to_owned(), action: None }
    }

    pub fn offer(self, action: Option<Action>) -> Self {
        Self { action, ..self }
    }

    pub fn view(self) -> AnyView {
        view! {
            <div class="empty">
                {icon(self.icon)}
                <strong>{self.title}</strong>
                <p>{self.text}</p>
                {self.action.map_or_else(nothing, Action::button)}
            </div>
        }
        .into_any()
    }
}
