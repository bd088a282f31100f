//! Editing a policy instance: what it does, where, and with which parameters.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::controls::{TEXT, hinted};
use super::{broken, editing, said, states, word};
use crate::action::{Action, Style};
use crate::document::{at, is_empty, merge, put, take};
use crate::facts::Facts;
use crate::form::{Control, Field, Submission, with_current};
use crate::kubernetes::is_dns_label;
use crate::plan::{Draft, Edit, Goal, Step, Wanted};
use crate::resource::Kind;
use crate::secret::holds_mark;

const ACTION: &str = "/policy_action";
const SCOPE: &str = "/policy_scope";
/// The adapter's reading of `policy_parameters`, which is text.
const PARAMETERS: &str = "/parameters";
const WRITTEN: &str = "/policy_parameters";

pub const EDIT: Action = Action::new("policy.edit", Kind::Policy, "Edit", Style::Edit)
    .fields(fields)
    .rules(|submission, _| {
        let scope = word(at(&submission.input, SCOPE));
        let wrong = !["", "*"].contains(&scope) && !scope.split(',').all(|name| is_dns_label(name.trim()));
        broken(&[(wrong, SCOPE, "Must be * or namespaces with commas between.")])
    })
    .availability(states::working_cluster)
    .plan(plan);

fn fields(facts: &Facts) -> Vec<Field> {
    let actions = hinted(&[("deny", "refuse what breaks it"), ("warn", "only report it")], false);
    let parameters = Field::new(PARAMETERS, "Parameters", Control::Json)
        .help("JSON. A key that you delete here is removed.");
    let unread = facts.current(PARAMETERS).is_null() && !is_empty(facts.current(WRITTEN));
    let fields = [
        Field::new(ACTION, "Action", actions).required(),
        Field::new(SCOPE, "Namespaces", TEXT).help("With commas between, or * for all.").required(),
        // They are written whole.
        match unread || holds_mark(facts.current(PARAMETERS)) {
            true => parameters.fixed("These cannot be read in full here. Change them in ACK's console."),
            false => parameters,
        },
    ];
    with_current(fields, facts)
}

/// None stands for all.
fn namespaces(scope: &Value) -> BTreeSet<&str> {
    word(scope).split(',').map(str::trim).filter(|name| !["", "*"].contains(name)).collect()
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let mut submission = submission.clone();
    if namespaces(at(&submission.input, SCOPE)) == namespaces(facts.current(SCOPE)) {
        take(&mut submission.input, SCOPE);
    }
    if let Some(patch) = take(&mut submission.input, PARAMETERS) {
        let mut whole = facts.current(PARAMETERS).clone();
        merge(&mut whole, &patch);
        put(&mut submission.input, PARAMETERS, if whole.is_null() { json!({}) } else { whole });
    }
    let mut edit = Edit::new(&fields(facts), &submission, facts);

    let (policy, instance) = (facts.current("/policy_name"), facts.current("/instance_name"));
    let (mut body, mut wanted) = (json!({"policy_name": policy, "instance_name": instance}), vec![]);
    if let Some(change) = edit.change(ACTION) {
        body["action"] = change.to.clone();
        wanted.push(Wanted::value(ACTION, change.to.clone()));
    }
    if let Some(change) = edit.change(SCOPE) {
        body["namespaces"] = namespaces(&change.to).into_iter().collect();
        wanted.push(editing::respelt(SCOPE, &change.to));
    }
    if let Some(change) = edit.change(PARAMETERS) {
        body["parameters"] = change.to.clone();
        wanted.push(editing::respelt(PARAMETERS, &change.to));
    }
    let step =
        Step::new("Update the policy instance", "ModifyPolicyInstance", facts, body, Goal::Settled(wanted));

    let after = edit.applied(facts);
    let place = match Vec::from_iter(namespaces(at(&after, SCOPE))).as_slice() {
        [] => "every namespace".to_owned(),
        some => some.join(", "),
    };
    let (policy, denies) = (word(policy), at(&after, ACTION) == "deny");
    edit.consequences = said(&[
        (
            denies,
            &format!(
                "The cluster refuses to create or update whatever breaks {policy} in {place}. What runs is not \
                 stopped, but a pod that breaks it cannot be replaced."
            ),
        ),
        (!denies, &format!("Whatever breaks {policy} in {place} is let in, and only reported.")),
    ]);
    edit.draft(format!("Edit {}", facts.target_name()), vec![step])
}
