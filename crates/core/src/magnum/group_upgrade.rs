//! Bringing one node group up to its cluster's template, which is the only one that Magnum allows.

use serde_json::{Value, json};

use super::cluster_forms::{batch_size, chosen_template, kube_tag, template_version};
use super::{TEXT, UPDATING, operation, own_template, uses_capi_helm};
use crate::facts::Facts;
use crate::form::{Field, FieldError, Submission};
use crate::plan::{Draft, Goal, HOUR, Step, Wanted};
use crate::resource::Phase;
use crate::task::Change;
use crate::text::{count, plain};
use crate::version::Version;

const TAG: &str = "/labels/kube_tag";

pub fn fields(_: &Facts) -> Vec<Field> {
    vec![Field::new("/cluster_template", "Template", TEXT).api_only(), batch_size()]
}

pub fn notes(facts: &Facts) -> Vec<String> {
    let name = own_template(facts).map(|template| format!(", {}", template.label)).unwrap_or_default();
    vec![format!("Magnum upgrades a node group only to its cluster's template{name}.")]
}

pub fn rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let (own, chosen) = (own_template(facts), chosen_template(submission, "cluster_template", facts));
    let running = facts.current(TAG).as_str().and_then(Version::parse);
    let versions = own.and_then(template_version).zip(running);
    let problem = if !submission.input["cluster_template"].is_null() && (chosen.is_none() || chosen != own) {
        "Must be the cluster's own template. Upgrade the cluster first."
    } else if versions.is_some_and(|(offered, running)| offered.precedes(running)) {
        "The group runs a newer version than its cluster's template, and Kubernetes cannot be downgraded."
    } else {
        return vec![];
    };
    vec![FieldError::new("/cluster_template", problem)]
}

pub fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let id =
        facts.cluster.as_ref().map(|cluster| plain(cluster.at("/cluster_template_id"))).unwrap_or_default();
    let template = own_template(facts);
    let (tag, label) = (template.and_then(kube_tag), template.map_or(&id, |template| &template.label));
    let title = format!("Upgrade {} to {}", facts.target_name(), tag.unwrap_or(label));

    let newer = tag.filter(|tag| facts.current(TAG) != tag);
    let same_image =
        template.is_some_and(|template| template.document["image_id"] == *facts.current("/image_id"));
    let retry = facts.fleet().is_some_and(|group| group.summary.outcome() == Phase::Failed);
    if tag.is_some() && newer.is_none() && same_image && !retry {
        return Draft::nothing(title);
    }
    let change = match newer {
        Some(tag) => Change::new(TAG, "Kubernetes version", facts.current(TAG).clone(), tag),
        // A group's document does not name its template.
        None => Change::new("", "Template", Value::Null, label.as_str()),
    };
    // capi-helm takes the version from the image, and may leave the label.
    let wanted = match newer.filter(|_| !uses_capi_helm(facts)) {
        Some(tag) => Wanted::value(TAG, tag),
        None => Wanted::Seen(UPDATING.to_owned()),
    };

    let batch = submission.options["max_batch_size"].as_i64().unwrap_or(1);
    let consequences = vec![
        format!(
            "Moves the group to its cluster's template, {label}. Its nodes are replaced or restarted, {} at a \
             time, and their pods are evicted. An upgrade cannot be undone.",
            count(batch, "node")
        ),
        "Cluster API drivers upgrade all of the cluster's node groups together.".to_owned(),
    ];
    let body = json!({"cluster_template": id, "max_batch_size": batch, "nodegroup": facts.fleet_id});
    let goal = Goal::Settled(vec![wanted]);
    let step = Step::new("Upgrade the node group", operation::UPGRADE_GROUP, facts, body, goal);
    Draft::new(title, vec![change], consequences, step.deadline(12 * HOUR))
}
