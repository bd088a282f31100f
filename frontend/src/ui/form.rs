//! A form's state: checking, sending once, and showing what went wrong without losing what was typed.

use leptos::prelude::*;
use leptos::task::spawn_local;

use quarterdeck_core::api::Problem;
use quarterdeck_core::document::is_within;
use quarterdeck_core::form::FieldError;

use super::{Notice, Tone};
use crate::api::{Outcome, Reply, Request};
use crate::router;

#[derive(Clone, Copy)]
pub struct Form {
    /// The server's last refusal.
    pub problem: RwSignal<Option<Box<Problem>>>,
    busy: RwSignal<bool>,
    /// How often sending was refused, here or by the server.
    pub(super) refusals: RwSignal<u32>,
    pub(super) errors: Signal<Vec<FieldError>>,
    pub(super) takes_focus: bool,
    fields: RwSignal<Vec<Drawn>>,
}

/// A field that is on the page.
#[derive(Clone)]
struct Drawn {
    id: String,
    path: String,
    typed_in: bool,
}

/// The failed ones among some checks, each named by its field's path.
pub fn errors_of(checks: Vec<(&str, Result<(), String>)>) -> Vec<FieldError> {
    checks.into_iter().filter_map(|(path, check)| Some(FieldError::new(path, check.err()?))).collect()
}

impl Form {
    pub fn new(errors: Signal<Vec<FieldError>>) -> Self {
        let errors = Memo::new(move |_| errors.get()).into();
        let (problem, busy, refusals, fields) = Default::default();
        Self { problem, busy, refusals, errors, takes_focus: true, fields }
    }

    /// For a form that is only one part of its page.
    pub fn unfocused(self) -> Self {
        Self { takes_focus: false, ..self }
    }

    pub fn unchecked() -> Self {
        Self::new(Signal::default())
    }

    /// Asks before the form is left, once something has been typed in it.
    pub fn guarded(self) -> Self {
        router::guard(
            router::Loss::Edits,
            Signal::derive(move || self.fields.with(|fields| fields.iter().any(|field| field.typed_in))),
        );
        self
    }

    pub fn is_busy(self) -> bool {
        self.busy.get()
    }

    pub(super) fn register(self, id: String, path: &str) {
        self.fields
            .update(|fields| fields.push(Drawn { id: id.clone(), path: path.to_owned(), typed_in: false }));
        on_cleanup(move || _ = self.fields.try_update(|fields| fields.retain(|field| field.id != id)));
    }

    /// Notes that the field at `path` has been changed.
    pub fn touch(self, path: &str) {
        if self
            .fields
            .with_untracked(|fields| fields.iter().any(|field| field.path == path && !field.typed_in))
        {
            self.fields
                .update(|fields| fields.iter_mut().for_each(|field| field.typed_in |= field.path == path));
        }
        if self.problem.get_untracked().is_some_and(|problem| !problem.errors.is_empty()) {
            self.problem.set(None);
        }
    }

    /// What is wrong with a field, once it has been typed in or the form has been tried.
    pub(super) fn error(self, path: &str) -> Option<String> {
        let (_, message) = self.shown_errors().into_iter().find(|(own, _)| own == path)?;
        Some(message)
    }

    /// Whether the field at `path`, or one inside it, shows an error.
    pub fn shows_error_in(self, path: &str) -> bool {
        self.shown_errors().iter().any(|(own, _)| is_within(own, path))
    }

    /// Each message, after the path of the field that shows it.
    fn shown_errors(self) -> Vec<(String, String)> {
        let shown = |error: FieldError| {
            let field = self.owner(&error).filter(|field| field.typed_in || self.refusals.get() > 0)?;
            Some((field.path, error.message))
        };
        self.all_errors().into_iter().filter_map(shown).collect()
    }

    /// The innermost field that the error is about: those of a map or of rows are below their field.
    fn owner(self, error: &FieldError) -> Option<Drawn> {
        let fields = self.fields.read();
        let around = fields.iter().filter(|field| is_within(&error.path, &field.path));
        around.max_by_key(|field| field.path.len()).cloned()
    }

    fn all_errors(self) -> Vec<FieldError> {
        [self.errors.get(), self.problem.get().map(|problem| problem.errors).unwrap_or_default()].concat()
    }

    /// Sends, unless a request is already on its way. `done` runs only if the form is still there.
    pub fn send(self, request: Request, done: impl FnOnce(Reply) -> Outcome<()> + 'static) {
        self.send_boxed(request, Box::new(done));
    }

    fn send_boxed(self, request: Request, done: Box<dyn FnOnce(Reply) -> Outcome<()>>) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.problem.set(None);
        spawn_local(async move {
            let outcome = request.send().await;
            if self.busy.try_set(false).is_none()
                && let Err(problem) = untrack(|| outcome.and_then(done))
            {
                self.problem.set(Some(problem));
                self.refusals.update(|count| *count += 1);
            }
        });
    }

    /// What went wrong that no field shows. A conflict is its owner's to draw.
    pub(super) fn notice(self) -> Option<Notice> {
        let refused = Notice::new(Tone::Bad, "That did not go through");
        match self.problem.get().filter(|problem| problem.errors.is_empty()) {
            Some(problem) if !problem.conflicts.is_empty() => None,
            Some(problem) if problem.status == 401 => Some(Notice::new(Tone::Bad, &problem.detail)),
            // Without the server's own word, the request may well have been carried out.
            Some(problem) if problem.code.is_empty() => {
                Some(Notice::new(Tone::Warn, "No clear answer came back").problem(&problem))
            }
            Some(problem) => Some(refused.problem(&problem)),
            None => {
                let mut strays = self.all_errors();
                strays.retain(|error| self.owner(error).is_none());
                let shown = !strays.is_empty() && self.refusals.get() > 0;
                shown.then(|| strays.iter().fold(refused, |notice, error| notice.say(Some(&error.message))))
            }
        }
    }
}
