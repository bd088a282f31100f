//! A message that stands where the thing happened.

use leptos::prelude::*;
use quarterdeck_core::api::Problem;
use quarterdeck_core::task::Fault;

use super::{Cell, Icon, Tone, all, icon, watch};

#[derive(Clone, PartialEq)]
pub struct Notice {
    tone: Tone,
    title: String,
    lines: Vec<Cell>,
}

/// Notices that follow their data.
pub fn notices(read: impl Fn() -> Vec<Notice> + Send + Sync + 'static) -> AnyView {
    watch(read, |notices: Vec<Notice>| all(notices.into_iter().map(Notice::view)))
}

impl Notice {
    pub fn new(tone: Tone, title: &str) -> Self {
        Self { tone, title: title.to_owned(), lines: vec![] }
    }

    pub fn line(mut self, line: Cell) -> Self {
        self.lines.push(line);
        self
    }

    pub fn say(self, text: Option<&str>) -> Self {
        match text.filter(|text| !text.is_empty()) {
            Some(text) => self.line(Cell::text(text)),
            None => self,
        }
    }

    /// What went wrong, what to try, and the id to quote.
    pub fn problem(self, problem: &Problem) -> Self {
        self.say(Some(&problem.detail)).say(problem.remedy.as_deref()).request(&problem.request_id)
    }

    pub fn fault(self, fault: &Fault) -> Self {
        let id = fault.request_id.as_deref().unwrap_or_default();
        self.say(Some(&fault.message)).say(fault.remedy.as_deref()).request(id)
    }

    fn request(self, id: &str) -> Self {
        if id.is_empty() {
            self
        } else {
            self.line(Cell::Line(vec![Cell::dim("Request"), Cell::Id(id.into())]))
        }
    }

    pub fn view(self) -> AnyView {
        let symbol = match self.tone {
            Tone::Neutral | Tone::Busy => Icon::Info,
            Tone::Good => Icon::Done,
            Tone::Warn => Icon::Warning,
            Tone::Bad => Icon::Failed,
        };
        let lines = all(self.lines.into_iter().map(|line| view! { <p>{line.view()}</p> }.into_any()));
        view! {
            <div class=format!("notice {}", self.tone.class())>
                {icon(symbol)}
                <div><strong>{self.title}</strong>{lines}</div>
            </div>
        }
        .into_any()
    }
}
