//! An action from its form to its plan.

use std::sync::Arc;

use leptos::prelude::*;
use quarterdeck_core::api::{FormContext, Plan, PlanRequest};
use quarterdeck_core::form::{Field, Submission, check};
use quarterdeck_core::provider::{Action, Style, provider};
use quarterdeck_core::resource::Kind;
use serde::Deserialize;
use serde_json::Value;

use super::controls::controls;
use super::draft::{Draft, start_like};
use super::review::{self, review};
use crate::api::Request;
use crate::query::Query;
use crate::route::with_params;
use crate::ui::{Buttons, Cell, Form, Notice, Tone, all, loaded, nothing, skeleton, watch, when};
use crate::{router, wording};

/// The resource that a new one is made like.
#[derive(Deserialize)]
struct Original {
    name: String,
    document: Value,
}

#[derive(Clone, Copy)]
pub struct Flow {
    name: StoredValue<String>,
    pub context: Query<FormContext>,
    original: Option<Query<Original>>,
    /// It outlives the form's controls: through a review, a change of connection and a sign-in.
    draft: RwSignal<Draft>,
    pub(super) plan: RwSignal<Option<Plan>>,
    /// Whether the form asks for its plan as soon as it is drawn.
    replan: StoredValue<bool>,
}

/// An action, with what its form was drawn from.
pub struct Sheet {
    pub action: &'static Action,
    pub context: Arc<FormContext>,
    pub fields: Vec<Field>,
    copied: Option<Notice>,
}

/// What the owner of a flow does when it ends.
#[derive(Clone, Copy)]
pub struct Exits {
    /// Given the id of the task.
    pub applied: fn(&str),
    pub cancel: fn(),
}

impl Flow {
    /// `like` is the id of a resource to copy, or empty.
    pub fn new(name: String, target: Signal<String>, region: Signal<String>, like: String) -> Self {
        let collection = if name.starts_with("cluster.") { "clusters" } else { "fleets" };
        let original = (!like.is_empty()).then(|| Query::once(move || format!("/{collection}/{like}")));
        let path = format!("/forms/{name}");
        let context = Query::once(move || match target.get().as_str() {
            "" => String::new(),
            target => with_params(&path, &[("target", target), ("region", &region.get())]),
        });
        let (draft, plan, replan): (RwSignal<Draft>, _, _) = Default::default();
        router::guard(Signal::derive(move || draft.with(Draft::is_edited)));
        Self { name: StoredValue::new(name), context, original, draft, plan, replan }
    }

    fn action(self) -> Option<&'static Action> {
        provider(&self.context.get()?.subject.provider)?.action(&self.name.get_value())
    }

    pub fn title(self) -> Signal<String> {
        Signal::derive(move || self.action().map_or("Change", |action| action.label).to_owned())
    }

    pub fn is_reviewing(self) -> bool {
        self.plan.with(Option::is_some)
    }

    pub(super) fn submission(self, sheet: &Sheet) -> Submission {
        self.draft.with(|draft| draft.submission(sheet.action.style, &sheet.fields))
    }

    pub(super) fn review_again(self) {
        self.replan.set_value(true);
        self.plan.set(None);
    }

    /// Drops the draft, and draws the form from what is there now.
    pub(super) fn start_over(self) {
        self.draft.set(Draft::default());
        self.plan.set(None);
        self.context.source.start_over();
    }

    pub fn view(self, applied: fn(&str), cancel: fn()) -> AnyView {
        let exits = Exits { applied, cancel };
        let steps = move || {
            watch(
                move || self.context.source.is_behind(),
                move |behind| if behind { skeleton() } else { self.steps(exits) },
            )
        };
        loaded(self.context.source, move || match self.original {
            Some(original) => loaded(original.source, steps),
            None => steps(),
        })
    }

    fn steps(self, exits: Exits) -> AnyView {
        let Some(sheet) = self.sheet().map(Arc::new) else { return nothing() };
        if let Some(reason) = &sheet.context.unavailable {
            let notice = Notice::new(Tone::Warn, "This cannot be done now").say(Some(reason));
            return view! { <div class="form-body">{notice.view()}</div> }.into_any();
        }
        watch(
            move || self.plan.get(),
            move |plan| match plan {
                Some(plan) => review(self, &sheet, plan, exits),
                None => self.form(sheet.clone(), exits),
            },
        )
    }

    fn sheet(self) -> Option<Sheet> {
        let (action, context) = (self.action()?, self.context.get()?);
        let mut fields = (action.fields)(&context.facts);
        let copied = self.original.and_then(Query::get).map(|original| {
            let secrets = start_like(&mut fields, &original.name, &original.document);
            copy_notice(&original.name, &secrets, action, &context)
        });
        Some(Sheet { action, context, fields, copied })
    }

    fn form(self, sheet: Arc<Sheet>, exits: Exits) -> AnyView {
        let checked = sheet.clone();
        let form = Form::new(Signal::derive(move || {
            let repeated = self.draft.with(|draft| draft.repeated_names(&checked.fields));
            [repeated, check(checked.action, &self.submission(&checked), &checked.context.facts)].concat()
        }));
        let body = all([
            review::subject_line(&sheet.context.subject),
            sheet.copied.clone().map_or_else(nothing, Notice::view),
            controls(form, self.draft, &sheet.fields, sheet.copied.is_some()),
            review::conflict(self, form),
            if sheet.fields.is_empty() { when(move || form.is_busy(), skeleton) } else { nothing() },
        ]);
        let at_once = self.replan.try_update_value(std::mem::take) == Some(true) || sheet.fields.is_empty();
        let ask = move || {
            let asked = self.draft.get_untracked();
            form.send(Request::post("/plans").body(&self.request(&sheet)), move |reply| {
                // A plan for what the form no longer says is of no use.
                if self.draft.get_untracked() == asked {
                    self.plan.set(Some(reply.json()?));
                }
                Ok(())
            });
        };
        if at_once {
            ask();
        }
        form.view(body, Buttons::new("Review").back("Cancel", Callback::new(move |()| (exits.cancel)())), ask)
    }

    fn request(self, Sheet { action, context, fields, .. }: &Sheet) -> PlanRequest {
        let Submission { input, mut options } =
            self.draft.with_untracked(|draft| draft.submission(action.style, fields));
        if context.regions.len() > 1 {
            options["region"] = context.subject.region.as_str().into();
        }
        let target = context.facts.target().filter(|_| matches!(action.style, Style::Edit | Style::Command));
        let base = target.map(|target| target.document.clone());
        PlanRequest {
            action: action.name.to_owned(),
            target: context.subject.id.clone(),
            input,
            options,
            base,
        }
    }
}

fn copy_notice(name: &str, secrets: &[String], action: &Action, context: &FormContext) -> Notice {
    let mut notice = Notice::new(Tone::Busy, &format!("Filled in from {name}"));
    if action.target == Kind::Connection {
        let word = wording::fleet_word(&context.subject.provider);
        let text = format!(
            "Its {word}s are not copied, and the number of workers is the sum over all of them. Check it."
        );
        notice = notice.line(Cell::Text(text));
    }
    if !secrets.is_empty() {
        notice = notice.line(Cell::Text(format!("Secrets are left out: {}.", secrets.join(", "))));
    }
    notice
}
