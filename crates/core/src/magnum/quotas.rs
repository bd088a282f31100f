//! A project's limit on clusters: what the create form says of it, and how an admin sets it.
//!
//! A project with no quota of its own reads as one with the cloud's default and no `id`.

use serde_json::{Value, json};

use super::{AT_ONCE, CLUSTER_COUNT, QUOTA, TEXT, operation};
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, Submission, with_current};
use crate::plan::{Draft, Edit, Goal, Step, Wanted, Watched, creation};
use crate::resource::{Kind, Reading};
use crate::text::{count, plain};

const LIMIT: &str = "/hard_limit";
const KEEPS_CLUSTERS: &str = "No cluster is deleted. A project at or over its limit cannot create another.";

pub fn is_default(quota: &Reading) -> bool {
    quota.at("/id").is_null()
}

pub fn usage_notes(facts: &Facts) -> Vec<String> {
    let note =
        |(used, limit)| format!("The project uses {used} of its quota of {}.", count(limit, "cluster"));
    usage(facts).map(note).into_iter().chain(reached(facts)).collect()
}

pub fn reached(facts: &Facts) -> Option<String> {
    usage(facts).filter(|(used, limit)| used >= limit).map(|_| {
        "The project's quota of clusters is reached, so Magnum will refuse another until one is deleted or an \
         OpenStack admin raises the limit."
            .to_owned()
    })
}

fn usage(facts: &Facts) -> Option<(i64, i64)> {
    let quota = &facts.catalog(QUOTA).first()?.document;
    quota[CLUSTER_COUNT].as_i64().zip(quota["hard_limit"].as_i64())
}

fn limit() -> Field {
    Field::new(LIMIT, "Most clusters", Control::at_least(0)).required()
}

pub fn create_fields(_: &Facts) -> Vec<Field> {
    vec![
        Field::new("/project_id", "Project id", TEXT)
            .help("As “openstack project list” shows it.")
            .required(),
        limit(),
        Field::new("/resource", "Resource", Control::one_of(&["Cluster"])).api_only(),
    ]
}

pub fn create_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let set = listed(&plain(&submission.input["project_id"]), facts).filter(|quota| !is_default(quota));
    set.map(|_| FieldError::new("/project_id", "This project has a quota already. Edit that one."))
        .into_iter()
        .collect()
}

pub fn edit_fields(facts: &Facts) -> Vec<Field> {
    with_current([limit()], facts)
}

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    let (body, changes) = creation(&create_fields(facts), submission);
    let project = plain(&body["project_id"]);
    let step = first_quota(&project, &body["hard_limit"], facts);
    Draft::new(format!("Set a quota for project {project}"), changes, vec![KEEPS_CLUSTERS.to_owned()], step)
}

pub fn edit(submission: &Submission, facts: &Facts) -> Draft {
    let mut edit = Edit::new(&edit_fields(facts), submission, facts);
    edit.consequences.push(KEEPS_CLUSTERS.to_owned());
    let step = match facts.target().filter(|quota| is_default(quota)) {
        // There is no row to patch.
        Some(quota) => first_quota(&quota.provider_id, &submission.input["hard_limit"], facts),
        None => {
            let goal = Goal::Settled(edit.wanted());
            Step::new("Set the limit", operation::PATCH_QUOTA, facts, edit.patch(), goal).deadline(AT_ONCE)
        }
    };
    edit.draft(format!("Edit the quota of project {}", facts.target_name()), vec![step])
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    // The connection's own project stays on the list, with the default.
    let own = *facts.current("/project_id") == facts.traits["project_id"];
    let goal = if own { Goal::Settled(vec![Wanted::value("/id", Value::Null)]) } else { Goal::Gone };
    let step = Step::new("Delete the quota", operation::DELETE_QUOTA, facts, Value::Null, goal);
    let consequence = format!(
        "The cloud's default, 20 clusters unless its operator has changed it, takes the place of the limit of {}.",
        facts.current(LIMIT)
    );
    let consequences = vec![consequence, KEEPS_CLUSTERS.to_owned()];
    Draft::deletion("Quota", facts.target_name(), consequences, step.deadline(AT_ONCE))
}

fn first_quota(project: &str, limit: &Value, facts: &Facts) -> Step {
    let (kind, mut wanted) = (Kind::Quota, vec![Wanted::value(LIMIT, limit.clone())]);
    let watched = if listed(project, facts).is_some() {
        // The default may be the very limit that is asked for.
        wanted.push(Wanted::Moved { path: "/id".to_owned() });
        Watched::Item { kind, id: project.to_owned() }
    } else {
        Watched::NewItem { kind, name: project.to_owned() }
    };
    let body = json!({"project_id": project, "resource": "Cluster", "hard_limit": limit});
    let mut step = Step::creating("Set the limit", operation::CREATE_QUOTA, facts, body, watched);
    step.evidence.goal = Goal::Settled(wanted);
    step.deadline(AT_ONCE)
}

fn listed<'a>(project: &str, facts: &'a Facts) -> Option<&'a Reading> {
    facts.shelf.as_ref()?.child(Kind::Quota, project)
}
