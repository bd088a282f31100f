//! Node groups.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::input::{self, Input};
use super::paging::Listing;
use super::{Answer, Cloud, Context, Reach, Refusal, find_group, is_adjustable, only};
use crate::magnum::conductor::Job;
use crate::magnum::model::{Group, GroupRow};
use crate::wire::Reply;

const SUMMARY: &str = "uuid name flavor_id image_id node_count role is_default stack_id status merge_labels";
const ECHOED: &str = "uuid name cluster_id project_id labels links flavor_id image_id node_count role min_node_count \
                      max_node_count merge_labels labels_overridden labels_added labels_skipped";
const WRITABLE: &str = "name role node_count min_node_count max_node_count flavor_id image_id docker_volume_size labels \
                        merge_labels node_labels node_taints id uuid cluster_id is_default status status_reason version \
                        labels_overridden labels_added labels_skipped";
const READ_ONLY: &str = "project_id links node_addresses stack_id created_at updated_at";
const INTERNAL: &str = "name cluster_id project_id docker_volume_size labels flavor_id image_id node_addresses \
                        node_count role is_default stack_id status status_reason version";

pub fn list(cloud: &Cloud, context: &Context, cluster: &str) -> Answer {
    context.since(9, "get_one")?;
    context.allow("nodegroup:get_all")?;
    let (_, cluster) = context.cluster(cloud, cluster, Reach::AllProjects)?;
    let listing = Listing {
        name: "nodegroups",
        kind: "Nodegroup",
        filters: &["role"],
        items: cluster.groups.iter().collect(),
        has_uuid: &|group: &&Group, uuid| group.row.uuid == uuid,
        is_listed: &|group| context.call.parameter("role").is_none_or(|role| role == group.row.role),
        document: &|group| group.document(&cluster.row, &cloud.url),
        abridge: summary,
    };
    listing.page(cloud, context.call)
}

/// The list leaves the bounds unset, and the framework then fills in their defaults.
fn summary(document: Value) -> Value {
    let mut summary = only(document, SUMMARY);
    (summary["min_node_count"], summary["max_node_count"]) = (json!(0), Value::Null);
    summary
}

pub fn show(cloud: &Cloud, context: &Context, cluster: &str, group: &str) -> Answer {
    context.since(9, "get_one")?;
    context.allow("nodegroup:get")?;
    let (_, cluster) = context.cluster(cloud, cluster, Reach::AllProjects)?;
    Ok(Reply::json(200, &find_group(cluster, group)?.document(&cluster.row, &cloud.url)))
}

pub fn create(cloud: &mut Cloud, context: &Context, name: &str) -> Answer {
    context.since(9, "post")?;
    let input = Input::read(context.call, "nodegroup", WRITABLE, READ_ONLY)?;
    context.allow("nodegroup:create")?;
    let (key, cluster) = context.cluster(cloud, name, Reach::OwnProject)?;
    if cluster.row.api_address.is_none() {
        return Err(Refusal::new(409, "Cluster API address is not available yet"));
    }
    let group_name = input::required("name", input.text("name")?)?;
    if cluster.group(&group_name).is_some() {
        let detail = format!(
            "A node group with name {group_name} already exists in the cluster {}.",
            cluster.row.name
        );
        return Err(Refusal::new(409, detail));
    }
    let base = cluster.row.new_group(&group_name, input.count("node_count", 0)?.unwrap_or(1));
    let mut row = GroupRow {
        role: input.text("role")?.unwrap_or(base.role),
        flavor_id: input.flavor("flavor_id")?.unwrap_or(base.flavor_id),
        image_id: input.text("image_id")?.unwrap_or(base.image_id),
        docker_volume_size: input.count("docker_volume_size", 1)?,
        labels: input.labels(&base.labels)?.unwrap_or(base.labels),
        ..base
    };
    edit(&mut row, &input)?;
    if row.role == "master" {
        return Err(Refusal::bad("Creating master nodegroups is currently not supported."));
    }

    let group = cloud.mint.group(row, Timestamp::now());
    let (_, cluster) = context.cluster(cloud, name, Reach::OwnProject)?;
    let reply = Reply::json(202, &only(group.document(&cluster.row, &cloud.url), ECHOED));
    cloud.accept(key, Job::CreateGroup(Box::new(group)));
    Ok(reply)
}

pub fn patch(cloud: &mut Cloud, context: &Context, cluster: &str, group: &str) -> Answer {
    context.since(9, "patch")?;
    let (key, cluster) = context.cluster(cloud, cluster, Reach::OwnProject)?;
    context.allow("nodegroup:update")?;
    let group = find_group(cluster, group)?;
    let mut document = group.document(&cluster.row, &cloud.url);
    let touched = super::patch::apply(context.call, &document, INTERNAL)?;
    let mut wish = group.row.clone();
    edit(&mut wish, &touched)?;

    // The reply echoes the wish, whether or not the conductor will grant it.
    let wished = json!(wish);
    for field in touched.0.keys() {
        document[field] = wished[field].clone();
    }
    if is_adjustable(&wish.status) {
        cloud.accept(key, Job::EditGroup(Box::new(wish)));
    }
    Ok(Reply::json(202, &document))
}

pub fn delete(cloud: &mut Cloud, context: &Context, cluster: &str, group: &str) -> Answer {
    context.since(9, "delete")?;
    context.allow("nodegroup:delete")?;
    let (key, cluster) = context.cluster(cloud, cluster, Reach::OwnProject)?;
    let group = find_group(cluster, group)?;
    if group.row.is_default {
        return Err(Refusal::bad("Deleting a default nodegroup is not supported."));
    }
    cloud.accept(key, Job::DeleteGroup(group.row.uuid.clone()));
    Ok(Reply::empty(204))
}

/// Takes the fields that can change after creation, and checks the result.
fn edit(row: &mut GroupRow, input: &Input) -> Result<(), Refusal> {
    for field in input.0.keys() {
        match field.as_str() {
            "min_node_count" => row.min_node_count = input.count(field, 0)?.unwrap_or(0),
            "max_node_count" => row.max_node_count = input.count(field, 0)?,
            "node_labels" => row.node_labels = input.get(field)?.unwrap_or_default(),
            "node_taints" => row.node_taints = input.get(field)?.unwrap_or_default(),
            _ => {}
        }
    }
    match objection(row) {
        Some((field, why)) => Err(Refusal::new(409, format!("{field} for {} is invalid ({why}).", row.name))),
        None => Ok(()),
    }
}

fn objection(row: &GroupRow) -> Option<(&'static str, String)> {
    let (min, count) = (("min_node_count", row.min_node_count), ("node_count", row.node_count));
    let max = ("max_node_count", row.max_node_count.filter(|max| *max > 0).unwrap_or(u32::MAX));
    for (blamed, (lower, low), (upper, high)) in [(max.0, min, max), (max.0, count, max), (min.0, min, count)]
    {
        if low > high {
            return Some((blamed, format!("{lower} ({low}) should be less or equal to {upper} ({high})")));
        }
    }
    for (field, is_empty) in
        [("node_labels", row.node_labels.is_empty()), ("node_taints", row.node_taints.is_empty())]
    {
        if row.role == "master" && !is_empty {
            return Some((field, format!("{field} may not be set on master nodegroups")));
        }
    }
    row.node_taints.iter().enumerate().find_map(|(index, taint)| {
        let why = match (taint.get("key"), taint.get("effect").map(String::as_str)) {
            (None, _) => "key is required",
            (_, Some("NoSchedule" | "PreferNoSchedule" | "NoExecute")) => return None,
            _ => "effect must be one of NoSchedule, PreferNoSchedule, NoExecute",
        };
        Some(("node_taints", format!("node_taints[{index}].{why}")))
    })
}
