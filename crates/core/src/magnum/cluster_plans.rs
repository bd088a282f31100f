//! Plans for creating, upgrading and deleting a cluster.

use std::time::Duration;

use serde_json::{Value, json};

use super::cluster_forms::{self, chosen_template, kube_tag, running_version, template_version};
use super::creation::{creation, label_consequences};
use super::{TEMPLATES, operation, quotas, states, uses_capi_helm};
use crate::facts::{Facts, find_choice};
use crate::form::Submission;
use crate::ladder::too_far_behind;
use crate::plan::{Draft, Goal, HOUR, Step, Wanted, Watched};
use crate::task::Change;
use crate::text::{count, plain};

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    let template = chosen_template(submission, "cluster_template_id", facts).cloned().unwrap_or_default();

    let (body, changes) = creation(&cluster_forms::create(facts), submission);
    let name = plain(&body["name"]);

    let machines = |number: &str, flavor: &str, noun: &str| {
        let flavor = if body[flavor].is_null() { &template.document[flavor] } else { &body[flavor] };
        format!("{} ({})", count(body[number].as_i64().unwrap_or(1), noun), plain(flavor))
    };
    let mut consequences = vec![format!(
        "Starts {} and {} from the template {}. They count against the project's quota, and may be billed.",
        machines("master_count", "master_flavor_id", "control plane node"),
        machines("node_count", "flavor_id", "worker node"),
        template.label,
    )];
    consequences.extend(label_consequences(&body, &template.document["labels"], "template"));
    if facts.cluster_names.contains(&name) {
        consequences.push(format!("A cluster named {name} already exists here. This makes another."));
    }
    if states::traits(facts).restricted {
        consequences.push(
            "This connection logs in with a restricted application credential. Most clouds accept the request \
             and then fail the cluster, because such a credential cannot make the trust or credential that the \
             cluster needs. A connection with a password avoids this."
                .to_owned(),
        );
    }

    let timeout = Duration::from_secs(60 * body["create_timeout"].as_u64().unwrap_or(60));
    let new = Watched::NewCluster { name: name.clone() };
    let step = Step::creating("Create the cluster", operation::CREATE_CLUSTER, facts, body, new);
    let draft =
        Draft::new(format!("Create cluster {name}"), changes, consequences, step.deadline(timeout + HOUR));
    Draft { warnings: Vec::from_iter(quotas::reached(facts)), ..draft }
}

pub fn upgrade(submission: &Submission, facts: &Facts) -> Draft {
    let template = chosen_template(submission, "cluster_template", facts).cloned().unwrap_or_default();
    let name = facts.target_name();
    let title = format!("Upgrade {name} to {}", kube_tag(&template).unwrap_or(&template.label));
    let old_template = facts.current("/cluster_template_id");
    if *old_template == template.value {
        return Draft::nothing(title);
    }

    let mut changes =
        vec![Change::new("/cluster_template_id", "Template", old_template.clone(), template.value.clone())];
    let mut wanted = vec![Wanted::value("/cluster_template_id", template.value.clone())];
    if let Some(tag) = kube_tag(&template) {
        changes.insert(
            0,
            Change::new("/coe_version", "Kubernetes version", facts.current("/coe_version").clone(), tag),
        );
        // capi-helm takes the version from the image, so there the label may be wrong.
        if template_version(&template).is_some() && !uses_capi_helm(facts) {
            wanted.push(Wanted::Version(tag.to_owned()));
        }
    }

    // Without a batch size Magnum answers 500.
    let batch = submission.options["max_batch_size"].as_i64().unwrap_or(1);
    let old_name = find_choice(facts.catalog(TEMPLATES), &plain(old_template)).map(|old| old.label.clone());
    let mut consequences = vec![
        format!(
            "Moves the cluster from the template {} to {}.",
            old_name.unwrap_or(plain(old_template)),
            template.label
        ),
        format!(
            "Replaces or restarts the control plane and the default workers, {} at a time. Their pods are \
             evicted. An upgrade cannot be undone.",
            count(batch, "node")
        ),
    ];
    match template_version(&template).zip(running_version(facts)) {
        Some((to, from)) if to.major > from.major || to.minor.saturating_sub(from.minor) > 1 => consequences.push(format!(
            "Goes from {} straight to {}. Kubernetes supports only one minor version at a time, so this may \
             break the cluster.",
            from.line(), to.line()
        )),
        Some(_) => {}
        None => consequences.push("The versions cannot be compared: check that this is not a downgrade.".to_owned()),
    }
    let other_groups = || facts.fleets().filter(|group| group.at("/is_default") != true);
    consequences.extend(template_version(&template).and_then(|to| too_far_behind(other_groups(), to.line())));
    let others: Vec<&str> = other_groups().map(|group| group.summary.name.as_str()).collect();
    if !others.is_empty() {
        consequences.push(format!(
            "Cluster API drivers also upgrade the other node groups ({}); with other drivers, upgrade each afterwards.",
            others.join(", ")
        ));
    }

    let body = json!({"cluster_template": template.value, "max_batch_size": batch});
    let step =
        Step::new("Upgrade the cluster", operation::UPGRADE_CLUSTER, facts, body, Goal::Settled(wanted));
    Draft::new(title, changes, consequences, step.deadline(12 * HOUR))
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let name = facts.target_name();
    let nodes = |path: &str, noun: &str| {
        facts.current(path).as_i64().map_or_else(|| format!("{noun}s"), |number| count(number, noun))
    };
    let consequences = vec![
        format!(
            "Destroys the cluster with its {} and {}, and everything that runs on them. This cannot be undone.",
            nodes("/node_count", "worker node"),
            nodes("/master_count", "control plane node"),
        ),
        "Volumes and load balancers that its workloads made may be deleted with it, or left behind and billed, \
         as the cloud's driver decides."
            .to_owned(),
    ];
    let step = Step::new("Delete the cluster", operation::DELETE_CLUSTER, facts, Value::Null, Goal::Gone);
    Draft::deletion("Cluster", name, consequences, step)
}
