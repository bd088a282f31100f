//! A form's state: checking, sending once, and showing what went wrong without losing what was typed.

use leptos::prelude::*;
use leptos::task::spawn_local;

use quarterdeck_core::api::Problem;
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
    /// The paths of the fields that are drawn, and whether each has been typed in.
    fields: RwSignal<Vec<(String, bool)>>,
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
            Signal::derive(move || self.fields.with(|fields| fields.iter().any(|(_, typed)| *typed))),
        );
        self
    }

    pub fn is_busy(self) -> bool {
        self.busy.get()
    }

    pub(super) fn register(self, path: &str) {
        self.fields.update(|fields| fields.push((path.to_owned(), false)));
    }

    pub(super) fn touch(self, path: &str) {
        self.fields.update(|fields| {
            fields.iter_mut().filter(|(own, _)| own == path).for_each(|field| field.1 = true)
        });
        if self.problem.get_untracked().is_some_and(|problem| !problem.errors.is_empty()) {
            self.problem.set(None);
        }
    }

    /// What is wrong with a field, once it has been typed in or the form has been tried.
    pub fn error(self, path: &str) -> Option<String> {
        let typed = self.fields.with(|fields| fields.iter().any(|(own, typed)| own == path && *typed));
        let error = self.all_errors().into_iter().find(|error| belongs(error, path))?;
        (typed || self.refusals.get() > 0).then_some(error.message)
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
                let (fields, mut strays) = (self.fields.get(), self.all_errors());
                strays.retain(|error| !fields.iter().any(|(path, _)| belongs(error, path)));
                let shown = !strays.is_empty() && self.refusals.get() > 0;
                shown.then(|| strays.iter().fold(refused, |notice, error| notice.say(Some(&error.message))))
            }
        }
    }
}

/// A map's errors are one level below its field.
fn belongs(error: &FieldError, path: &str) -> bool {
    error.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
