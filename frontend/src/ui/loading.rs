//! What stands in for data: before it comes, when it cannot be read, and when there is none.

use leptos::prelude::*;
use quarterdeck_core::api::Problem;

use super::{Action, Cell, Icon, Notice, Tone, all, button, icon, nothing, notices, watch};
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
            let warning = notices(move || Vec::from_iter(not_refreshed(source)));
            view! { {warning}<div class=class>{content()}</div> }.into_any()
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
    let problem = move || source.problem().filter(|problem| problem.status != 401);
    watch(problem, move |problem| problem.map_or_else(skeleton, |problem| failure(source, &problem)))
}

fn failure(source: Source, problem: &Problem) -> AnyView {
    match problem.status {
        403 => Empty::new(Icon::Key, "Not allowed", &problem.detail).view(),
        404 => Empty::new(Icon::Search, "Not found", "It does not exist, or is not yours to see.").view(),
        _ => {
            let notice = Notice::new(Tone::Bad, "This could not be loaded").problem(problem).view();
            let retry = button(None, "Try again".into(), Callback::new(move |()| source.start_over()));
            view! { <div class="failure" role="alert">{notice}{retry}</div> }.into_any()
        }
    }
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

    pub fn adding(self, sentence: &str) -> Self {
        Self { text: format!("{} {sentence}", self.text), ..self }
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
