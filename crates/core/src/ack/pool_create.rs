//! Creating a pool. The input is the body of CreateClusterNodePool, or an entry of a new cluster's `nodepools`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::controls::{COUNT, SCRIPT, TEXT, hinted};
use super::pool_settings::{self, AUTOSCALE, DESIRED, MANAGED, POOL_NAME};
use super::{broken, kubelet, labels, list, pool_keys, said, states, word};
use crate::action::{Action, Style};
use crate::document::{at, is_empty};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, FieldError, Submission};
use crate::plan::{Draft, Goal, Step, Wanted, Watched, creation};
use crate::resource::Kind;
use crate::text::count;

pub const BILLING: &str = "/scaling_group/instance_charge_type";
pub const PASSWORD: &str = "/scaling_group/login_password";
const KUBELET: &str = "/node_config/kubelet_configuration";
const TYPES: &str = "/scaling_group/instance_types";
const VSWITCHES: &str = "/scaling_group/vswitch_ids";
const KEY_PAIR: &str = "/scaling_group/key_pair";

pub const CREATE: Action = Action::new("fleet.create", Kind::Cluster, "Add node pool", Style::Create)
    .fields(fields)
    .rules(|submission, _| errors(&submission.input))
    .availability(states::create_pool)
    .plan(plan);

fn fields(facts: &Facts) -> Vec<Field> {
    let mut fields = machines(facts);
    fields.push(user_data());
    fields.extend(pool_settings::autoscaling());
    fields.push(size());
    fields.extend(labels::fields());
    let rest = [pool_settings::later_management(), pool_keys::common(), pool_keys::added_later()];
    [fields, pool_settings::management(), rest.concat()].concat()
}

/// A row of a new cluster's pools. The form draws only what a first pool needs.
pub fn first_pool_fields(facts: &Facts) -> Vec<Field> {
    let mut undrawn = vec![user_data()];
    undrawn.extend(pool_settings::autoscaling());
    undrawn.extend(labels::fields());
    undrawn.extend(pool_settings::management());
    let undrawn = undrawn.into_iter().map(Field::api_only).collect();
    [machines(facts), vec![size()], undrawn, pool_keys::common(), pool_keys::with_cluster()].concat()
}

/// ECS and VPC have the lists of instance types and vSwitches, so these suggest what the cluster uses.
fn machines(facts: &Facts) -> Vec<Field> {
    let own_vswitches = facts.current("/vswitch_ids");
    let in_use = |path: &str, also: &[Value]| {
        let values = facts.fleets().flat_map(|pool| list(pool.at(path))).chain(also);
        let values: BTreeSet<&str> = values.filter_map(Value::as_str).collect();
        Control::Many {
            choices: values.into_iter().map(|value| Choice::new(value, value)).collect(),
            open: true,
        }
    };
    let field = |key: &str, label, control| Field::new(&format!("/scaling_group/{key}"), label, control);
    let subscribed = |field: Field| field.when(BILLING, ["PrePaid"]);
    let billing = hinted(&[("PostPaid", "pay as you go"), ("PrePaid", "subscription")], false);
    let disks = hinted(&[("cloud_essd", "ESSD"), ("cloud_auto", "ESSD AutoPL"), ("cloud_ssd", "SSD")], true);
    vec![
        pool_settings::name(),
        Field::new(TYPES, "Instance types", in_use(TYPES, &[]))
            .help("Such as ecs.g7.xlarge. With several, ACK takes one that is in stock.")
            .required(),
        Field::new(VSWITCHES, "vSwitches", in_use(VSWITCHES, list(own_vswitches)))
            .help("Ids of vSwitches in the cluster's VPC. They decide the nodes' zones.")
            .initial(own_vswitches.clone())
            .required(),
        Field::new(BILLING, "Billing", billing).initial("PostPaid").required(),
        subscribed(field("period", "Subscription length", COUNT).initial(1)),
        subscribed(field(
            "period_unit",
            "Counted in",
            hinted(&[("Month", "months"), ("Week", "weeks")], true),
        ))
        .initial("Month"),
        subscribed(field("auto_renew", "Renew automatically", Control::Boolean).initial(false)),
        field("system_disk_category", "System disk", disks).initial("cloud_essd"),
        field("system_disk_size", "System disk size (GiB)", Control::Integer { min: 20, max: 2048 })
            .initial(120),
        Field::new(KEY_PAIR, "SSH key pair", TEXT).help("The name of an ECS key pair."),
        Field::new(PASSWORD, "Login password", TEXT)
            .help("In place of a key pair. Quarterdeck does not keep it.")
            .secret()
            .advanced(),
        field("image_type", "Operating system", TEXT).help("Such as AliyunLinux3 or ContainerOS.").advanced(),
    ]
}

fn size() -> Field {
    Field::new(DESIRED, "Nodes", COUNT).when(AUTOSCALE, [json!(false), Value::Null]).initial(2)
}

fn user_data() -> Field {
    Field::new("/kubernetes_config/user_data", "Start-up script", SCRIPT)
        .help("Run by each node once it has joined. Quarterdeck does not keep it.")
        .secret()
        .advanced()
}

/// What is wrong with a new pool, across its fields.
pub fn errors(pool: &Value) -> Vec<FieldError> {
    let has = |path: &str| !is_empty(at(pool, path));
    let mut errors = broken(&[
        (list(at(pool, TYPES)).len() > 10, TYPES, "ACK takes at most 10."),
        (list(at(pool, VSWITCHES)).len() > 8, VSWITCHES, "ACK takes at most 8."),
        (has(KEY_PAIR) && has(PASSWORD), KEY_PAIR, "Give a key pair or a password, not both."),
    ]);
    errors.extend(pool_settings::errors(pool, &Value::Null, pool));
    errors.extend(kubelet::creation_errors(at(pool, KUBELET), KUBELET));
    errors
}

pub fn consequences(pool: &Value) -> Vec<String> {
    let (name, [min, max]) = (word(at(pool, POOL_NAME)), pool_settings::bounds(pool));
    let types = list(at(pool, TYPES)).iter().map(word).collect::<Vec<_>>().join(" or ");
    let nodes = match at(pool, DESIRED).as_i64().unwrap_or(0) {
        _ if at(pool, AUTOSCALE) == true => {
            format!("keeps between {min} and {max} nodes ({types}), which are billed")
        }
        0 => "has no nodes until it is scaled".to_owned(),
        size => format!("starts {} ({types}), billed from then on", count(size, "node")),
    };
    let spot = !["", "NoSpot"].contains(&word(at(pool, "/scaling_group/spot_strategy")));
    said(&[
        (true, &format!("The node pool {name} {nodes}.")),
        (
            at(pool, BILLING) == "PrePaid",
            "Its nodes are subscriptions, paid in advance. Removing or deleting them does not end those.",
        ),
        (spot, "Its nodes are spot instances, which Alibaba Cloud may take back at any time."),
        (at(pool, MANAGED) == true, &pool_settings::management_consequence(pool)),
    ])
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let (body, changes) = creation(&fields(facts), submission);
    let (name, mut consequences) = (word(at(&body, POOL_NAME)).to_owned(), consequences(&body));
    // This also makes a form that was submitted twice a conflict, once the first pool has appeared.
    if facts.fleets().any(|pool| pool.summary.name == name) {
        consequences
            .push(format!("The cluster already has a node pool named {name}. This asks for another."));
    }
    let goal = Goal::Settled(Vec::from_iter(at(&body, DESIRED).as_i64().map(Wanted::Size)));
    let new = Watched::NewFleet { name: name.clone() };
    let mut step = Step::creating("Create the node pool", "CreateClusterNodePool", facts, body, new)
        .causing(&["nodepool_create"]);
    step.evidence.goal = goal;
    Draft::new(format!("Add node pool {name}"), changes, consequences, step)
}
