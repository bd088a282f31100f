//! The fields for creating and editing a fleet.

use serde_json::json;

use super::FLEET;
use super::clouds::{AWS_ROLE, CLOUDS, GCP_PROJECT, HETZNER_KEY, aws_principal};
use super::fleet_rules::{ARCHITECTURES, CAPACITY_TYPES, TAINTS};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, with_current};
use crate::kubernetes::taints_field;
use crate::resource::Phase;

pub const CPU_LIMIT: &str = "/limits/cpu";
pub const PROFILE: &str = "/scalingProfile";
pub const FAMILIES: &str = "/constraints/cfke.io~1instance-family";
pub const NODE_REGIONS: &str = "/constraints/topology.kubernetes.io~1region";

pub fn create(_: &Facts) -> Vec<Field> {
    let mut fields = vec![name().required()];
    fields.extend(clouds());
    fields.extend(settings());
    fields
}

pub fn edit(facts: &Facts) -> Vec<Field> {
    let mut fields = vec![name().fixed("A fleet cannot be renamed.")];
    fields.extend(clouds());
    // Cloudfleet has no empty value for what has a default.
    fields.extend(settings().map(|field| if field.initial.is_null() { field } else { field.required() }));
    fields.extend(FLEET.leave_out_field(facts));
    with_current(fields, facts)
}

/// Only so that a script that gives a size is told why there is none.
pub fn scale(_: &Facts) -> Vec<Field> {
    vec![Field::new("/size", "Size", Control::Integer { min: 0, max: i64::MAX }).api_only()]
}

pub fn notes(facts: &Facts) -> Vec<String> {
    let failed = facts.fleet().filter(|fleet| fleet.summary.phase == Phase::Failed);
    let fault = failed.and_then(|fleet| fleet.summary.reason.as_ref()).map(|reason| {
        format!(
            "The fleet is not ready: “{reason}” An edit that does not mend this is saved, but its task fails."
        )
    });
    let trust = facts.cluster.as_ref().map(|cluster| match aws_principal(cluster) {
        Some(principal) => format!("For AWS, the role must trust {principal}."),
        None => format!(
            "For AWS, the role must trust the role cfke-{} in Cloudfleet's account for this region. Cloudfleet's \
             Terraform module sets that up.",
            cluster.provider_id
        ),
    });
    fault.into_iter().chain(trust).collect()
}

fn name() -> Field {
    Field::new("/id", "Name", Control::Text { max_len: 253 }).help("Lower-case letters, digits and hyphens.")
}

fn clouds() -> [Field; 6] {
    let [hetzner, aws, gcp] =
        CLOUDS.map(|(key, name)| Field::new(&format!("/{key}/enabled"), name, Control::Boolean));
    let account = |switch: &Field, path, label| {
        Field::new(path, label, Control::Text { max_len: 2048 }).required().when(&switch.path, [true])
    };
    let key = account(&hetzner, HETZNER_KEY, "Hetzner API token")
        .help("A token with Read & Write permission. It is never shown again.")
        .secret();
    let role = account(&aws, AWS_ROLE, "AWS role ARN").help("The IAM role that Cloudfleet assumes.");
    let project = account(&gcp, GCP_PROJECT, "Google Cloud project id");
    [hetzner.heading("Cloud accounts"), key, aws, role, gcp, project]
}

fn settings() -> [Field; 7] {
    let many = |values: &[&str]| Control::Many {
        choices: values.iter().map(|value| Choice::new(value, value)).collect(),
        open: values.is_empty(),
    };
    let constraint = |path, label, values| {
        Field::new(path, label, many(values))
            .disruptive("Nodes that no longer meet the constraints may be replaced, and their pods evicted.")
    };
    [
        Field::new(CPU_LIMIT, "CPU limit", Control::at_least(0))
            .heading("Scaling")
            .help("The most vCPUs over all of the fleet's nodes. Leave empty for no limit."),
        Field::new(PROFILE, "Scaling profile", Control::one_of(&["conservative", "aggressive"]))
            .help("Conservative keeps nodes for stability; aggressive removes them sooner, to save cost.")
            .initial("conservative"),
        constraint(CAPACITY_TYPES, "Capacity types", &["on-demand", "spot"])
            .heading("Constraints")
            .help("The cloud may take a spot node away at short notice.")
            .initial(json!(["on-demand", "spot"])),
        constraint(ARCHITECTURES, "Architectures", &["amd64", "arm64"]).initial(json!(["amd64"])),
        // Cloudfleet has a closed list for each of these two, and does not serve it.
        constraint(FAMILIES, "Instance families", &[]).help("Such as cpx, m5 or n2. Leave empty for any."),
        constraint(NODE_REGIONS, "Node regions", &[]).help("Such as fsn1 or us-east-2. Leave empty for any."),
        taints_field(TAINTS)
            .heading("Scheduling")
            .disruptive("Nodes may be replaced to take the new taints, and their pods evicted."),
    ]
}
