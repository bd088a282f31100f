//! Plans for creating, editing and deleting a cluster.

use serde_json::Value;

use super::cluster_rules::{NAME, VERSION_CHANNEL};
use super::states::DEADLINE;
use super::{VERSIONS, cluster_forms, networking, operation, overwrite};
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Edit, Goal, Step, Watched, creation};
use crate::resource::Reading;
use crate::text::plain;
use crate::version::{Minor, Version};

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    let mut submission = submission.clone();
    networking::drop_unused(&mut submission.input);
    let (body, changes) = creation(&cluster_forms::create(facts), &submission);
    let name = plain(&body["name"]);

    let mut consequences = vec![
        format!(
            "Starts a control plane on the {} tier in {}, which may be billed. It has no nodes until you add a \
             fleet.",
            body["tier"].as_str().unwrap_or("basic"),
            plain(&body["region"]),
        ),
        "Its region and its networking cannot be changed later.".to_owned(),
    ];
    let warnings = unlisted(&body, facts);
    if facts.cluster_names.contains(&name) {
        consequences.push(format!("A cluster named {name} already exists here. This makes another."));
    }
    let new = Watched::NewCluster { name: name.clone() };
    let step = Step::creating("Create the cluster", operation::CREATE_CLUSTER, facts, body, new).caveat(
        "Cloudfleet has no status for a creation that failed. Look for the cluster before trying again; if it \
         stays `creating`, ask Cloudfleet's support.",
    );
    let draft = Draft::new(format!("Create cluster {name}"), changes, consequences, step.deadline(DEADLINE));
    Draft { warnings, ..draft }
}

pub fn edit(submission: &Submission, facts: &Facts) -> Draft {
    let mut edit = Edit::new(&cluster_forms::edit(facts), submission, facts);
    if let Some(channel) = edit.change(VERSION_CHANNEL).map(|change| plain(&change.to)) {
        edit.consequences.extend(version_consequences(&channel, facts));
    }
    let goal = Goal::Settled(edit.wanted());
    let mut step = Step::new("Update the cluster", operation::EDIT_CLUSTER, facts, edit.patch(), goal)
        .deadline(DEADLINE);
    if edit.change(NAME).is_some() {
        step = step.caveat("Cloudfleet may not rename clusters. Look at the cluster before trying again.");
    }
    let (title, warnings) = (format!("Edit cluster {}", facts.target_name()), unlisted(&step.body, facts));
    Draft { warnings, ..overwrite::draft(edit, title, step, submission) }
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let mut fleets: Vec<&str> = facts.fleets().map(|fleet| fleet.summary.name.as_str()).collect();
    fleets.sort_unstable();
    let mut consequences =
        vec!["Destroys the cluster and everything that runs on it. This cannot be undone.".to_owned()];
    if !fleets.is_empty() {
        consequences.push(format!(
            "Its fleets go with it ({}). Look in their cloud accounts afterwards: servers, volumes and load \
             balancers may be left behind and billed.",
            fleets.join(", ")
        ));
    }
    let step = Step::new("Delete the cluster", operation::DELETE_CLUSTER, facts, Value::Null, Goal::Gone);
    Draft::deletion("Cluster", facts.target_name(), consequences, step.silent().deadline(DEADLINE))
}

/// Only the minor version that runs is quoted: Cloudfleet moves the patch version by itself.
fn version_consequences(channel: &str, facts: &Facts) -> Vec<String> {
    let running = facts.target().and_then(Reading::version).map(Version::line);
    let mut numbers = channel.split('.').map(|part| part.parse::<u32>().ok());
    let pin =
        numbers.next().flatten().zip(numbers.next().flatten()).map(|(major, minor)| Minor(major, minor));
    let from = running.map(|running| format!(" from {running}")).unwrap_or_default();
    let upgrade = "An upgrade may replace nodes, and cannot be undone.";
    let effect = match pin {
        None => format!(
            "Cloudfleet will upgrade the cluster{from} to each new minor version by itself. {upgrade}"
        ),
        Some(pin) if Some(pin) == running => {
            format!("Keeps the cluster on Kubernetes {pin} for as long as Cloudfleet supports it.")
        }
        Some(pin) if Some(pin) < running => format!(
            "Asks to go back{from} to {pin}. Kubernetes cannot be downgraded, so expect Cloudfleet to refuse."
        ),
        Some(pin) => format!("Cloudfleet will take the cluster{from} to Kubernetes {pin}. {upgrade}"),
    };
    let end = "The task ends when Cloudfleet has taken the new channel. The version may move later.";
    vec![effect, end.to_owned()]
}

/// The warning that is due if `body` asks for a version channel that the quota lacks.
fn unlisted(body: &Value, facts: &Facts) -> Vec<String> {
    let is_unlisted = |channel: &&str| facts.catalog(VERSIONS).iter().all(|choice| choice.value != *channel);
    let channel = body["version_channel"].as_str().filter(is_unlisted);
    Vec::from_iter(
        channel.map(|channel| format!("The quota does not list {channel}, so Cloudfleet may refuse it.")),
    )
}
