//! The form shell: checking, sending once, and showing what went wrong without losing what was typed.

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos::{ev, html};
use quarterdeck_core::api::Problem;
use quarterdeck_core::form::FieldError;

use super::{Icon, Notice, Tone, icon, nothing, notices, when};
use crate::api::{Outcome, Reply, Request};
use crate::{browser, router};

#[derive(Clone, Copy)]
pub struct Form {
    /// The server's last refusal.
    pub problem: RwSignal<Option<Box<Problem>>>,
    busy: RwSignal<bool>,
    /// How often sending was refused, here or by the server.
    refusals: RwSignal<u32>,
    errors: Signal<Vec<FieldError>>,
    /// The paths of the fields that are drawn, and whether each has been typed in.
    fields: RwSignal<Vec<(String, bool)>>,
}

pub struct Buttons {
    verb: String,
    danger: bool,
    back: Option<(&'static str, Callback<()>)>,
}

impl Buttons {
    pub fn new(verb: &str) -> Self {
        Self { verb: verb.to_owned(), danger: false, back: None }
    }

    pub fn danger(self, danger: bool) -> Self {
        Self { danger, ..self }
    }

    pub fn back(self, label: &'static str, back: Callback<()>) -> Self {
        Self { back: Some((label, back)), ..self }
    }

    pub fn cancel(self) -> Self {
        self.back("Cancel", Callback::new(|()| router::close_overlay()))
    }
}

/// The failed ones among some checks, each named by its field's path.
pub fn errors_of(checks: Vec<(&str, Result<(), String>)>) -> Vec<FieldError> {
    checks.into_iter().filter_map(|(path, check)| Some(FieldError::new(path, check.err()?))).collect()
}

impl Form {
    pub fn new(errors: Signal<Vec<FieldError>>) -> Self {
        let errors = Memo::new(move |_| errors.get()).into();
        let (problem, busy, refusals, fields) = Default::default();
        Self { problem, busy, refusals, errors, fields }
    }

    pub fn unchecked() -> Self {
        Self::new(Signal::default())
    }

    /// Asks before the form is left, once something has been typed in it.
    pub fn guarded(self) -> Self {
        router::guard(Signal::derive(move || {
            self.fields.with(|fields| fields.iter().any(|(_, typed)| *typed))
        }));
        self
    }

    pub fn is_busy(self) -> bool {
        self.busy.get()
    }

    pub(super) fn register(self, path: &str) {
        self.fields.update(|fields| fields.push((path.to_owned(), false)));
    }

    pub fn touch(self, path: &str) {
        self.fields.update(|fields| {
            fields.iter_mut().filter(|(own, _)| own == path).for_each(|field| field.1 = true)
        });
        if self
            .problem
            .with_untracked(|problem| problem.as_ref().is_some_and(|problem| !problem.errors.is_empty()))
        {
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

    /// What no field shows.
    pub fn failure(self) -> AnyView {
        let failure = move || {
            let placed = |error: &FieldError| {
                self.fields.with(|fields| fields.iter().any(|(path, _)| belongs(error, path)))
            };
            let notice = Notice::new(Tone::Bad, "That did not go through");
            if let Some(problem) = self.problem.get().filter(|problem| problem.errors.is_empty()) {
                return problem.conflicts.is_empty().then(|| notice.problem(&problem));
            }
            let strays: Vec<_> = self.all_errors().into_iter().filter(|error| !placed(error)).collect();
            let shown = !strays.is_empty() && self.refusals.get() > 0;
            shown.then(|| strays.iter().fold(notice, |notice, error| notice.say(Some(&error.message))))
        };
        view! { <div class="form-failure" role="alert">{notices(move || Vec::from_iter(failure()))}</div> }
            .into_any()
    }

    pub fn view(self, body: AnyView, buttons: Buttons, submit: impl Fn() + 'static) -> AnyView {
        self.view_boxed(body, buttons, Box::new(submit))
    }

    fn view_boxed(self, body: AnyView, buttons: Buttons, submit: Box<dyn Fn()>) -> AnyView {
        let element = NodeRef::<html::Form>::new();
        self.manage_focus(element);
        let submit = move |event: ev::SubmitEvent| {
            event.prevent_default();
            if self.errors.with(Vec::is_empty) { submit() } else { self.refusals.update(|count| *count += 1) }
        };
        let back = buttons.back.map_or_else(nothing, |(label, back)| {
            view! { <button type="button" class="button" on:click=move |_| back.run(())>{label}</button> }
                .into_any()
        });
        view! {
            <form class="form" novalidate tabindex="-1" node_ref=element on:submit=submit>
                <div class="form-body">{body}{self.failure()}</div>
                <div class="form-buttons">
                    {back}
                    <button type="submit" class=if buttons.danger { "button danger" } else { "button primary" }
                        aria-disabled=move || self.busy.get().to_string()>
                        {when(move || self.busy.get(), || icon(Icon::Working))}
                        {buttons.verb}
                    </button>
                </div>
            </form>
        }
        .into_any()
    }

    /// The focus starts in the first field, and after a refusal goes to what is wrong.
    fn manage_focus(self, element: NodeRef<html::Form>) {
        Effect::new(move || {
            let Some(form) = element.get() else { return };
            if self.refusals.get() > 0 {
                // By the next frame the errors are drawn, and a folded section that holds one is open.
                request_animation_frame(move || {
                    if !browser::focus_first(
                        &form,
                        "[aria-invalid=true]:is(input, select, textarea), [aria-invalid=true] input",
                    ) {
                        let shown = form.query_selector(".conflict, .form-failure .notice").ok().flatten();
                        shown.inspect(|shown| shown.scroll_into_view_with_bool(false));
                    }
                });
            } else if !choosing() && !browser::focus_first(&form, ":is(input, select):enabled") {
                _ = form.focus();
            }
        });
    }
}

/// Whether the person is in a list that decides which form is drawn, and so must keep the focus.
fn choosing() -> bool {
    document().active_element().is_some_and(|element| element.tag_name() == "SELECT")
}

/// A map's errors are one level below its field.
fn belongs(error: &FieldError, path: &str) -> bool {
    error.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
