//! An action's fields, with the facts that they were drawn from. It does not change under its form.

use std::sync::Arc;

use quarterdeck_core::action::{Action, Style};
use quarterdeck_core::api::{FormContext, PlanRequest};
use quarterdeck_core::document::put;
use quarterdeck_core::form::{Control, FieldError, Submission, check_fields};
use quarterdeck_core::provider::provider;
use serde_json::Value;

use super::CREATE_CLUSTER;
use super::draft::Draft;
use super::group::Group;
use crate::ui::{Notice, Tone};
use crate::wording;

/// With more fields than this, a form gets two columns.
const SHORT: usize = 8;

pub struct Sheet {
    pub action: &'static Action,
    pub context: Arc<FormContext>,
    pub group: Arc<Group>,
    /// What was and was not taken from an original.
    pub copied: Option<Notice>,
    /// The draft that repeats the edits and the options of a change which is tried again.
    pub retried: Option<Draft>,
}

impl Sheet {
    /// `original` is the resource that a new one is made like, or the task that is tried again.
    pub fn new(action: &'static Action, context: Arc<FormContext>, original: Option<&Value>) -> Self {
        let existing = (action.style == Style::Edit).then(|| context.facts.current("").clone());
        let mut group = Group::new(&context.fields, existing);
        let mut retried = None;
        // One provider's document says nothing about another's form.
        let fits =
            |original: &&Value| original.get("provider").is_none_or(|own| *own == context.subject.provider);
        let copied = original.filter(fits).map(|original| {
            let (name, input) = (original["name"].as_str(), &original["input"]);
            let mut outdated = vec![];
            let secrets = if name.is_some() {
                let mut document = original["document"].clone();
                provider(&context.subject.provider).inspect(|provider| (provider.copy)(&mut document));
                group.start_like(name, &document)
            } else if action.style == Style::Edit {
                let mut input = input.clone();
                outdated = group.drop_outdated(&mut input, &original["changes"]);
                retried.insert(Draft::default()).redo(&group, input)
            } else {
                group.start_like(None, input)
            };
            if name.is_none() {
                retried.get_or_insert_default().restore_options(&group, &original["options"]);
            }
            let listing = |lead, names: Vec<String>| {
                (!names.is_empty()).then(|| format!("{lead}: {}.", names.join(", ")))
            };
            Notice::new(Tone::Busy, &format!("Filled in from {}", name.unwrap_or("the last attempt")))
                .say(not_copied(original, action, &context, &group).as_deref())
                .say(listing("Changed since, so not filled in", outdated).as_deref())
                .say(listing("Secrets are left out", secrets).as_deref())
        });
        Self { action, context, group: Arc::new(group), copied, retried }
    }

    pub fn has_form(&self) -> bool {
        !self.group.places.is_empty()
    }

    pub fn is_long(&self) -> bool {
        let mut controls = self.group.places.iter().map(|place| &place.field.control);
        controls.len() > SHORT
            || controls.any(|control| matches!(control, Control::Rows { .. } | Control::Lines { .. }))
    }

    pub fn errors(&self, draft: &Draft) -> Vec<FieldError> {
        let FormContext { fields, facts, .. } = &*self.context;
        let mut errors = draft.unsendable(&self.group, "");
        errors.extend(check_fields(self.action, fields, &draft.submission(&self.group), facts));
        errors
    }

    pub fn cautions(&self, draft: &Draft) -> Vec<FieldError> {
        (self.action.cautions)(&draft.submission(&self.group), &self.context.facts)
    }

    pub fn request(&self, draft: &Draft) -> PlanRequest {
        let FormContext { subject, regions, facts, .. } = &*self.context;
        let Submission { input, mut options } = draft.submission(&self.group);
        if regions.len() > 1 {
            put(&mut options, "/region", subject.region.as_str().into());
        }
        let seen = facts.target().filter(|_| matches!(self.action.style, Style::Edit | Style::Command));
        let base = seen.map(|target| target.document.clone());
        PlanRequest { action: self.action.name.to_owned(), target: subject.id.clone(), input, options, base }
    }
}

/// What a person might expect to have been filled in, but was not.
fn not_copied(original: &Value, action: &Action, context: &FormContext, group: &Group) -> Option<String> {
    let places = group.places.iter();
    if original["name"].is_null() {
        return None;
    }
    let has_sum = !original["nodes"].is_null()
        && places.clone().any(|it| it.start == original["nodes"] && it.start != it.field.initial);
    let sum = if has_sum { ", and the number of workers is the sum over all of them. Check it" } else { "" };
    let word = wording::fleet_word(&context.subject.provider);
    (action.name == CREATE_CLUSTER).then(|| format!("Its {word}s are not copied{sum}."))
}

#[cfg(test)]
mod tests {
    use quarterdeck_core::facts::Facts;
    use quarterdeck_core::provider::providers;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_region_is_sent_only_where_there_is_a_choice() {
        let action = providers()[0].action("cluster.create").unwrap();
        for (regions, options) in [(json!(["b"]), json!({})), (json!(["a", "b"]), json!({"region": "b"}))] {
            let subject = json!({
                "id": "c1", "kind": "connection", "name": "", "provider": "", "connection": "", "region": "b",
            });
            let context = json!({"subject": subject, "regions": regions, "notes": [], "fields": [], "facts": Facts::default()});
            let sheet = Sheet::new(action, Arc::new(serde_json::from_value(context).unwrap()), None);
            let request = sheet.request(&Draft::default());
            assert_eq!((request.options, request.base), (options, None));
        }
    }
}
