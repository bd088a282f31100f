//! A cluster's integration with container registries. It is one list with one status, so the cluster is
//! what is watched.

use serde_json::{Value, json};

use super::{TEXT, list, operation, task_type};
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, Submission};
use crate::plan::{Draft, Goal, Step, Wanted, Watched};
use crate::resource::{Kind, Reading};
use crate::task::Change;
use crate::text::plain;

const LIST: &str = "/registries_integration/registries";

pub fn add_fields(_: &Facts) -> Vec<Field> {
    vec![field().help("Those that the cluster has already are kept.").initial(json!([{}]))]
}

pub fn replace_fields(facts: &Facts) -> Vec<Field> {
    let ids: Vec<String> = facts.held(Kind::Registry).map(|registry| registry.provider_id.clone()).collect();
    vec![field().help("The whole list. Any that is left out is removed.").initial(rows(&ids))]
}

pub fn rules(submission: &Submission, _: &Facts) -> Vec<FieldError> {
    let ids = given(submission);
    let repeats = ids.iter().enumerate().filter(|(index, id)| ids.iter().take(*index).any(|one| one == *id));
    repeats.map(|(index, _)| FieldError::new(format!("/registries/{index}/id"), "Is listed twice.")).collect()
}

pub fn add(submission: &Submission, facts: &Facts) -> Draft {
    let title = format!("Add registries to {}", facts.target_name());
    let new = lacking(&given(submission), facts);
    if new.is_empty() {
        return Draft::nothing(title);
    }
    let step = step("Add the registries", operation::ADD_REGISTRIES, &new, &[], facts);
    let changes = vec![Change::new("/registries", "Registries", Value::Null, new.clone())];
    Draft::new(title, changes, consequences(&new, &[]), step)
}

pub fn replace(submission: &Submission, facts: &Facts) -> Draft {
    let title = format!("Replace the registries of {}", facts.target_name());
    let ids = given(submission);
    let new = lacking(&ids, facts);
    let leaving: Vec<&Reading> =
        facts.held(Kind::Registry).filter(|one| !ids.contains(&one.provider_id)).collect();
    if new.is_empty() && leaving.is_empty() {
        return Draft::nothing(title);
    }
    let step = step("Replace the registries", operation::REPLACE_REGISTRIES, &ids, &leaving, facts);
    let changes = vec![Change::new(LIST, "Registries", facts.current(LIST).clone(), rows(&ids))];
    Draft::new(title, changes, consequences(&new, &leaving), step)
}

pub fn clear(_: &Submission, facts: &Facts) -> Draft {
    let (name, leaving) = (facts.target_name(), Vec::from_iter(facts.held(Kind::Registry)));
    let step = step("Remove the registries", operation::CLEAR_REGISTRIES, &[], &leaving, facts);
    let changes = vec![Change::new(LIST, "Registries", facts.current(LIST).clone(), Value::Null)];
    let title = format!("Remove all registries from {name}");
    Draft { confirm: Some(name), ..Draft::new(title, changes, consequences(&[], &leaving), step) }
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let (name, leaving) = (facts.target_name(), Vec::from_iter(facts.target()));
    let step = step("Remove the registry", operation::DELETE_REGISTRY, &[], &leaving, facts);
    let title = format!("Remove registry {name}");
    Draft { title, ..Draft::deletion("Registry", name, consequences(&[], &leaving), step) }
}

fn field() -> Field {
    let id = Field::new("/id", "Registry id", TEXT).help("From Selectel's Container Registry.").required();
    Field::new("/registries", "Registries", Control::Rows { noun: "registry".to_owned(), fields: vec![id] })
        .required()
}

fn given(submission: &Submission) -> Vec<String> {
    list(&submission.input["registries"]).iter().map(|row| plain(&row["id"])).collect()
}

fn lacking(ids: &[String], facts: &Facts) -> Vec<String> {
    ids.iter().filter(|id| !facts.held(Kind::Registry).any(|one| one.provider_id == **id)).cloned().collect()
}

fn rows(ids: &[String]) -> Value {
    ids.iter().map(|id| json!({"id": id})).collect()
}

/// A call that sends the ids in `sent`, after which those are there and `leaving` are not.
fn step(label: &str, operation: &str, sent: &[String], leaving: &[&Reading], facts: &Facts) -> Step {
    let holds = |id: &String, present| Wanted::Holds { kind: Kind::Registry, id: id.clone(), present };
    let mut wanted: Vec<Wanted> = sent.iter().map(|id| holds(id, true)).collect();
    wanted.extend(leaving.iter().map(|registry| holds(&registry.provider_id, false)));
    // They have the integration's status, while the cluster stays `ACTIVE`.
    wanted.push(Wanted::Parts { kind: Kind::Registry, at_least: 0 });
    let mut body = Value::Null;
    if !sent.is_empty() {
        body = json!({"registries": rows(sent)});
        // A registry is listed before it works.
        wanted.push(Wanted::value("/registries_integration/status", "ACTIVE"));
    }
    let mut step =
        Step::new(label, operation, facts, body, Goal::Settled(wanted)).causing(&[task_type::SET_REGISTRIES]);
    step.evidence.watched = Watched::Cluster;
    step
}

fn consequences(new: &[String], leaving: &[&Reading]) -> Vec<String> {
    let names: Vec<&str> = leaving.iter().map(|registry| registry.summary.name.as_str()).collect();
    let gained =
        (!new.is_empty()).then(|| format!("The cluster can then pull images from {}.", new.join(", ")));
    let lost = (!names.is_empty()).then(|| {
        format!("Pods that pull images from {} may no longer start. No image is deleted.", names.join(", "))
    });
    gained.into_iter().chain(lost).collect()
}
