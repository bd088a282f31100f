//! An action from its form to its plan.

use std::sync::Arc;

use leptos::prelude::*;
use quarterdeck_core::action::Action;
use quarterdeck_core::api::{FormContext, Plan};
use quarterdeck_core::document::take;
use quarterdeck_core::provider::provider;
use serde_json::Value;

use super::CREATE_CLUSTER;
use super::controls::controls;
use super::download;
use super::draft::Draft;
use super::purpose::Purpose;
use super::review::{self, review};
use super::sheet::Sheet;
use super::slot::Slots;
use crate::api::{Reply, Request};
use crate::query::Query;
use crate::route::with_params;
use crate::router;
use crate::ui::{Buttons, Form, Notice, Options, Tone, all, loaded, nothing, select, skeleton, watch, when};

pub(super) const AGAIN: &str = "task-";

#[derive(Clone, Copy)]
pub struct Flow {
    name: StoredValue<String>,
    pub context: Query<FormContext>,
    original: Option<Query<Value>>,
    /// It outlives the form's controls: through a review, a change of connection and a sign-in.
    pub(super) draft: RwSignal<Draft>,
    pub(super) purpose: Purpose,
    pub(super) plan: RwSignal<Option<Plan>>,
    /// What the plan gave, if it was for a download.
    pub(super) file: RwSignal<Option<Reply>>,
    /// The edits to make again when the form is next drawn, as a merge patch.
    redo: StoredValue<Option<Value>>,
    /// Whether the form has been drawn before.
    begun: StoredValue<bool>,
    /// Whether the form asks for its plan as soon as it is drawn.
    replan: StoredValue<bool>,
}

/// What the owner of a flow does when it ends.
#[derive(Clone, Copy)]
pub struct Exits {
    /// Given the id of the task.
    pub applied: fn(&str),
    pub cancel: fn(),
}

impl Flow {
    /// `like` is the id of a resource to copy, or [`AGAIN`] and the id of a task to try again, or empty.
    pub fn new(name: String, target: Signal<String>, region: Signal<String>, like: String) -> Self {
        let collection = match name.split('.').next() {
            Some("cluster") => "clusters",
            Some("fleet") => "fleets",
            _ => "items",
        };
        let source = like
            .strip_prefix(AGAIN)
            .map_or_else(|| format!("/{collection}/{like}"), |task| format!("/tasks/{task}"));
        let original = (!like.is_empty()).then(|| Query::once(move || source.clone()));
        let path = format!("/forms/{name}");
        let context = Query::once(move || match target.get().as_str() {
            "" => String::new(),
            target => with_params(&path, &[("target", target), ("region", &region.get())]),
        });
        let (draft, plan, file, redo, begun, replan): (RwSignal<Draft>, _, _, _, _, _) = Default::default();
        router::guard(router::Loss::Edits, Signal::derive(move || draft.with(Draft::is_edited)));
        let (name, purpose) = (StoredValue::new(name), Purpose::guarded());
        Self { name, context, original, draft, purpose, plan, file, redo, begun, replan }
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

    pub(super) fn review_again(self) {
        self.replan.set_value(true);
        self.plan.set(None);
    }

    /// Drops the edits that are in conflict, and draws the form from what is there now.
    pub(super) fn start_over(self, sheet: &Sheet, conflicts: &[String]) {
        if sheet.group.existing.is_some() {
            // A map as it was typed would undo what others have since done to its other entries.
            let mut patch = self.draft.read_untracked().submission(&sheet.group).input;
            conflicts.iter().for_each(|path| _ = take(&mut patch, path));
            self.redo.set_value(Some(patch));
        } else {
            self.draft.update(|draft| draft.give_up(conflicts));
        }
        self.plan.set(None);
        self.context.source.start_over();
    }

    /// Where the new resource goes. Nothing, unless there is a choice.
    pub fn region_choice(self, choose: Callback<String>) -> AnyView {
        let context = self.context;
        let regions =
            move || context.map(|it| it.regions.iter().map(|name| (name.clone(), name.clone())).collect());
        watch(regions, move |regions: Options| {
            if regions.len() < 2 {
                return nothing();
            }
            let chosen = Signal::derive(move || context.map(|it| it.subject.region.clone()));
            Form::unchecked()
                .field("", "Region", "", &|wiring| select(wiring, regions.clone().into(), chosen, choose))
        })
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
        let Some((action, context)) = self.action().zip(self.context.get()) else { return nothing() };
        let sheet = Arc::new(Sheet::new(action, context, self.original.and_then(Query::get).as_deref()));
        if let Some(reason) = &sheet.context.unavailable {
            let notice = Notice::new(Tone::Warn, "This cannot be done now").say(Some(reason));
            return view! { <div class="form-body">{notice.view()}</div> }.into_any();
        }
        let is_first = self.begun.try_update_value(|begun| std::mem::replace(begun, true)) == Some(false);
        if let Some(patch) = self.redo.try_update_value(Option::take).flatten() {
            self.draft.update(|draft| _ = draft.redo(&sheet.group, patch));
        } else if let Some(draft) = sheet.retried.clone().filter(|_| is_first) {
            self.draft.set(draft);
        }
        // A resource has a `reason` too, which is about its status.
        if let Some(task) = self.original.and_then(Query::get).filter(|it| is_first && it["name"].is_null()) {
            self.purpose.repeat(&task);
        }
        let is_long = sheet.is_long();
        let class = move || if is_long || self.file.read().is_some() { "contents long" } else { "contents" };
        let step = watch(
            move || (self.file.get(), self.plan.get()),
            move |step| match step {
                (Some(file), _) => download::file(file, exits.cancel),
                (_, Some(plan)) => review(self, &sheet, plan, exits),
                _ => self.form(sheet.clone(), exits),
            },
        );
        view! { <div class=class>{step}</div> }.into_any()
    }

    fn form(self, sheet: Arc<Sheet>, exits: Exits) -> AnyView {
        let (checked, weighed) = (sheet.clone(), sheet.clone());
        let form = Form::new(Signal::derive(move || self.draft.with(|draft| checked.errors(draft))));
        let cautions = Memo::new(move |_| self.draft.with(|draft| weighed.cautions(draft))).into();
        let (group, above) = (StoredValue::new(sheet.group.clone()), StoredValue::default());
        let body = all([
            // A new cluster's page says where it goes with its own controls.
            if sheet.action.name == CREATE_CLUSTER {
                nothing()
            } else {
                review::subject_line(&sheet.context.subject)
            },
            sheet.copied.clone().map_or_else(nothing, Notice::view),
            review::notes(&sheet),
            controls(Slots { form, draft: self.draft, cautions, group, above }, sheet.copied.is_some()),
            review::conflict(self, sheet.clone(), form),
            if sheet.has_form() { nothing() } else { when(move || form.is_busy(), skeleton) },
        ]);
        let at_once = self.replan.try_update_value(std::mem::take) == Some(true) || !sheet.has_form();
        let ask = move || {
            let asked = self.draft.get_untracked();
            form.send(Request::post("/plans").body(&sheet.request(&asked)), move |reply| {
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
}
