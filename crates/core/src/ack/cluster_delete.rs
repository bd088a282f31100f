//! Deleting a cluster. The request states the fate of everything that ACK lets it, so that the plan's lists
//! do not rest on ACK's defaults.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::controls::refused;
use super::nodes::{SUBSCRIBED, is_subscribed, names};
use super::{RESOURCES, list, said, states, word};
use crate::action::{Action, Style};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, Submission};
use crate::plan::{Draft, Goal, Step};
use crate::resource::{Kind, Reading};
use crate::text::count;

/// The types that `delete_options` takes, each with what it is and whether ACK deletes it by default.
const TYPES: [(&str, &str, bool); 5] = [
    ("SLB", "load balancers of Services", true),
    ("ALB", "load balancers of ALB Ingresses", false),
    ("SLS_Data", "log projects of workloads", false),
    ("SLS_ControlPlane", "log projects of the control plane", false),
    ("PrivateZone", "private DNS zones", false),
];

pub const DELETE: Action = Action::new("cluster.delete", Kind::Cluster, "Delete cluster", Style::Delete)
    .catalogs(&[RESOURCES])
    .fields(fields)
    .availability(states::delete_cluster)
    .plan(plan);

fn fields(facts: &Facts) -> Vec<Field> {
    let mode = |(kind, what, deleted): (&str, &str, bool)| {
        Field::new(
            &format!("/delete_options/{kind}"),
            &format!("Its {what}"),
            Control::one_of(&["delete", "retain"]),
        )
        .initial(if deleted { "delete" } else { "retain" })
        .option()
    };
    let keepable = facts.catalog(RESOURCES).iter().filter(|resource| !is_fixed(&resource.document));
    let choices: Vec<Choice> = keepable
        .map(|one| Choice::new(&one.value, &one.value).hint(word(&one.document["resource_type"])))
        .collect();
    let api_only = choices.is_empty();
    let keep = Field::new("/retain_resources", "Also keep", Control::Many { choices, open: false })
        .help("These stay, whatever is chosen for their type, and go on being billed.");
    let keep_all = refused(
        "/retain_all_resources",
        "Name what to keep: ids in `retain_resources`, and types in `delete_options`, as in {\"SLB\": \"retain\"}.",
    );
    let keep_all = keep_all.into_iter().map(Field::option);
    TYPES.map(mode).into_iter().chain([Field { api_only, ..keep.option() }]).chain(keep_all).collect()
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let options = &submission.options;
    let all_nodes = || facts.fleets().flat_map(|pool| pool.children_of(Kind::Node));
    let resources = || facts.catalog(RESOURCES).iter().filter(|resource| !resource.value.is_empty());
    let [released, kept, undecided] = [Some(true), Some(false), None]
        .map(|fate| Vec::from_iter(resources().filter(|one| is_released(one, options) == fate)));
    let (subscribed, others): (Vec<&Reading>, Vec<&Reading>) =
        all_nodes().partition(|node| is_subscribed(node));
    let (kept_nodes, released_nodes): (Vec<&Reading>, Vec<&Reading>) =
        others.into_iter().partition(|node| kept.iter().any(|one| one.value == node.provider_id));
    let besides_nodes = |resources: &[&Choice]| {
        by_type(resources.iter().copied().filter(|one| all_nodes().all(|node| node.provider_id != one.value)))
    };
    let types = |deleted: bool| {
        let these = TYPES.iter().filter(|one| deletes(one, options) == deleted);
        these.map(|one| one.1).collect::<Vec<_>>().join(", ")
    };

    let registered = facts.cluster.as_ref().is_some_and(states::is_registered);
    let unread = states::gap(facts, Kind::Node).is_some();
    let size = facts.cluster.as_ref().and_then(|cluster| cluster.summary.size).unwrap_or(0);
    let outside = size.saturating_sub(all_nodes().count() as i64);
    let mut consequences = said(&[
        (!registered, "Destroys the cluster and everything that runs on it. This cannot be undone."),
        (
            registered,
            "Ends the cluster's registration with ACK. The cluster itself goes on running elsewhere.",
        ),
        (states::gap(facts, Kind::Fleet).is_some(), "Its node pools could not all be read. They go with it."),
        (unread, "Its nodes could not all be read. ACK releases all but the subscription (PrePaid) ones."),
        (
            outside > 0 && !unread && !registered,
            &format!(
                "ACK counts {} outside any node pool, not named here. It releases all but the subscription (PrePaid) ones.",
                count(outside, "node")
            ),
        ),
    ]);
    let lists = [
        ("Nodes that are released, with their disks", names(&released_nodes)),
        ("Released", besides_nodes(&released)),
        ("Kept, and still billed", besides_nodes(&kept)),
        ("ACK decides whether these are released, and does not say beforehand", besides_nodes(&undecided)),
        ("Nodes that are kept, and still billed", names(&kept_nodes)),
        (SUBSCRIBED, names(&subscribed)),
        ("Any others of these types are released", types(true)),
        ("Any others of these types are kept, and still billed", types(false)),
    ];
    let filled = lists.into_iter().filter(|(_, items)| !items.is_empty());
    consequences.extend(filled.map(|(lead, items)| format!("{lead}: {items}.")));
    consequences.push(
        "Disks that were made for persistent volumes are kept, and still billed. So may be instances that were \
         attached by hand."
            .to_owned(),
    );

    let mode = |one: &(&str, &str, bool)| json!({"resource_type": one.0, "delete_mode": if deletes(one, options) { "delete" } else { "retain" }});
    let mut query = json!({"retain_all_resources": false, "delete_options": TYPES.each_ref().map(mode)});
    let mut retained: Vec<&str> =
        kept.iter().filter(|one| !is_fixed(&one.document)).map(|one| one.value.as_str()).collect();
    retained.sort_unstable();
    if !retained.is_empty() {
        query["retain_resources"] = retained.into();
    }
    let step = Step::new("Delete the cluster", "DeleteCluster", facts, query, Goal::Gone)
        .causing(&["cluster_delete"]);
    Draft::deletion("Cluster", facts.target_name(), consequences, step)
}

fn deletes((kind, _, by_default): &(&str, &str, bool), options: &Value) -> bool {
    options["delete_options"][kind].as_str().map_or(*by_default, |mode| mode == "delete")
}

fn is_fixed(resource: &Value) -> bool {
    resource["delete_behavior"]["changeable"] == false
}

/// `None` if nobody has chosen, and ACK says neither what it does with the resource nor who made it.
fn is_released(Choice { value: id, document: resource, .. }: &Choice, options: &Value) -> Option<bool> {
    // A type is either one of `TYPES`, or a name such as `ALIYUN::SLB::LoadBalancer`.
    let kind =
        TYPES.iter().find(|one| word(&resource["resource_type"]).split("::").any(|part| part == one.0));
    let made = resource["auto_create"].as_i64().map(|flag| flag != 0);
    let own = made != Some(false);
    let usual = kind.map(|one| one.2 && own).or(made);
    let by_default = resource["delete_behavior"]["delete_by_default"].as_bool().or(usual);
    match kind {
        _ if is_fixed(resource) => by_default,
        _ if list(&options["retain_resources"]).iter().any(|kept| kept == id) => Some(false),
        // One that ACK spares while deleting its type, or that it did not make, is someone's own.
        Some(kind) => Some(deletes(kind, options) && (by_default == Some(true) || (!kind.2 && own))),
        None => by_default,
    }
}

fn by_type<'a>(resources: impl Iterator<Item = &'a Choice>) -> String {
    let mut types: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    resources.for_each(|one| types.entry(word(&one.document["resource_type"])).or_default().push(&one.value));
    let line = |(kind, mut ids): (&str, Vec<&str>)| {
        ids.sort_unstable();
        format!("{kind} {}", ids.join(", "))
    };
    types.into_iter().map(line).collect::<Vec<_>>().join("; ")
}
