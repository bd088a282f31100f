//! The fields and rules for creating, upgrading and editing a cluster.

use std::cmp::Reverse;

use super::{FLAVORS, KEYPAIRS, NETWORKS, SUBNETS, TEMPLATES, TEXT, least_nodes, name_error};
use crate::facts::{Choice, Facts, find_choice};
use crate::form::{Control, Field, FieldError, Submission};
use crate::version::Version;

const FROM_TEMPLATE: &str = "Leave empty to use the template's.";

pub fn create(facts: &Facts) -> Vec<Field> {
    let templates = newest_first(facts);
    let newest = templates.first().map(|choice| choice.value.clone());
    vec![
        // A longer name is accepted, and then fails when the cluster's certificates are made.
        Field::new("/name", "Name", Control::Text { max_len: 64 })
            .help("Starts with a letter; then letters, digits, dots, hyphens and underscores.")
            .required(),
        Field::new("/cluster_template_id", "Template", Control::One { choices: templates, open: false })
            .help("Sets the Kubernetes version, the image and the network.")
            .initial(newest)
            .required(),
        Field::new("/node_count", "Worker nodes", Control::at_least(least_nodes(facts))).initial(1),
        Field::new("/flavor_id", "Worker flavor", Control::suggesting(facts, FLAVORS)).help(FROM_TEMPLATE),
        Field::new("/master_count", "Control plane nodes", Control::at_least(1))
            .help("An odd number. Three survive the loss of one.")
            .initial(1),
        Field::new("/master_flavor_id", "Control plane flavor", Control::suggesting(facts, FLAVORS))
            .help(FROM_TEMPLATE),
        Field::new("/keypair", "SSH key pair", Control::suggesting(facts, KEYPAIRS)).help(FROM_TEMPLATE),
        Field::new("/labels", "Labels", Control::Map).help("Settings for the cluster's driver.").advanced(),
        Field::new("/merge_labels", "Keep the template's labels", Control::Boolean)
            .help("If not, the labels above replace all of the template's.")
            .initial(true)
            .advanced(),
        Field::new("/master_lb_enabled", "Load balancer for the API", Control::Boolean)
            .help(FROM_TEMPLATE)
            .advanced(),
        Field::new("/floating_ip_enabled", "Floating IPs", Control::Boolean).help(FROM_TEMPLATE).advanced(),
        Field::new("/fixed_network", "Network", Control::suggesting(facts, NETWORKS))
            .help(FROM_TEMPLATE)
            .advanced(),
        Field::new("/fixed_subnet", "Subnet", Control::suggesting(facts, SUBNETS))
            .help(FROM_TEMPLATE)
            .advanced(),
        Field::new("/docker_volume_size", "Container volume (GB)", Control::at_least(1))
            .help(FROM_TEMPLATE)
            .advanced(),
        Field::new("/create_timeout", "Give up after (minutes)", Control::at_least(0))
            .help("60 if empty.")
            .advanced(),
        Field::new("/discovery_url", "etcd discovery URL", TEXT)
            .help("For the Heat driver. If empty, the cloud chooses a discovery service.")
            .advanced(),
    ]
}

pub fn create_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let input = &submission.input;
    let mut errors = Vec::from_iter(name_error(submission));
    let Some(template) = chosen_template(submission, "cluster_template_id", facts) else { return errors };
    let effective = |key: &str| if input[key].is_null() { &template.document[key] } else { &input[key] };
    let masters = input["master_count"].as_i64().unwrap_or(1);
    if masters % 2 == 0 {
        errors.push(FieldError::new("/master_count", "Must be odd, so that etcd can form a majority."));
    } else if masters > 1 && effective("master_lb_enabled") != true {
        errors.push(FieldError::new("/master_count", "More than one needs a load balancer for the API."));
    }
    for key in ["flavor_id", "master_flavor_id"] {
        if effective(key).is_null() {
            errors.push(FieldError::new(format!("/{key}"), "The template names no flavor, so choose one."));
        }
    }
    errors
}

pub fn upgrade(facts: &Facts) -> Vec<Field> {
    let mut choices = newest_first(facts);
    for choice in &mut choices {
        if *facts.current("/cluster_template_id") == choice.value {
            choice.hint = Some("in use".to_owned());
        } else if is_downgrade(choice, facts) {
            choice.hint = Some("older".to_owned());
        }
    }
    // The smallest step up is the one that Kubernetes supports.
    let running = running_version(facts);
    let next = choices.iter().rev().find(|choice| running.is_some() && template_version(choice) > running);
    let next = next.map(|choice| choice.value.clone());
    vec![
        Field::new("/cluster_template", "Template", Control::One { choices, open: false })
            .help("Magnum upgrades a cluster by moving it to another template.")
            .initial(next)
            .required(),
        batch_size(),
    ]
}

pub fn batch_size() -> Field {
    Field::new("/max_batch_size", "Nodes at a time", Control::at_least(1)).initial(1).option()
}

pub fn upgrade_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    match chosen_template(submission, "cluster_template", facts) {
        // Magnum itself does not stop a downgrade.
        Some(template) if is_downgrade(template, facts) => {
            let running = facts.target().and_then(|cluster| cluster.summary.version.as_deref());
            let message = format!(
                "{} is older than {}, which the cluster runs. Kubernetes cannot be downgraded.",
                template.label,
                running.unwrap_or_default()
            );
            vec![FieldError::new("/cluster_template", message)]
        }
        _ => vec![],
    }
}

pub fn edit(_: &Facts) -> Vec<Field> {
    vec![
        Field::new("/name", "Name", TEXT).fixed("Magnum cannot rename a cluster."),
        Field::new("/labels", "Labels", Control::Map).fixed("Magnum cannot change a cluster's labels."),
        Field::new("/node_count", "Worker nodes", Control::at_least(0)).fixed(
            "This is the sum of all worker groups, but writing it would resize only default-worker. \
             Scale a node group instead.",
        ),
    ]
}

pub fn chosen_template<'a>(submission: &Submission, key: &str, facts: &'a Facts) -> Option<&'a Choice> {
    find_choice(facts.catalog(TEMPLATES), submission.input[key].as_str()?)
}

/// Magnum has no list of versions: by convention a template's `kube_tag` label says which it installs.
pub fn kube_tag(template: &Choice) -> Option<&str> {
    template.document["labels"]["kube_tag"].as_str()
}

pub fn template_version(template: &Choice) -> Option<Version> {
    Version::parse(kube_tag(template)?)
}

pub fn running_version(facts: &Facts) -> Option<Version> {
    facts.cluster.as_ref()?.version()
}

fn is_downgrade(template: &Choice, facts: &Facts) -> bool {
    let versions = template_version(template).zip(running_version(facts));
    versions.is_some_and(|(offered, running)| offered.precedes(running))
}

fn newest_first(facts: &Facts) -> Vec<Choice> {
    let mut templates = facts.catalog(TEMPLATES).to_vec();
    templates.sort_by_key(|template| Reverse(template_version(template)));
    templates
}
