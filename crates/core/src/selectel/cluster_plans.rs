//! Plans for creating and deleting a cluster, and for rotating its certificates.

use serde_json::Value;

use super::{cluster_forms, group_plans, is_basic, list, operation, region, task_type};
use crate::document::put;
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Goal, Step, Wanted, Watched, creation};
use crate::resource::Kind;
use crate::task::Change;
use crate::text::{count, plain, said};

pub fn create(submission: &Submission, facts: &Facts) -> Draft {
    // Selectel would lower it anyway, and this is the name to look for if the reply is lost.
    let name = plain(&submission.input["name"]).to_lowercase();
    let groups = list(&submission.input["nodegroups"]).iter();
    let groups: Vec<Value> = groups.map(|group| group_plans::body(group, facts).0).collect();
    let mut submission = submission.clone();
    put(&mut submission.input, "/name", name.clone().into());
    put(&mut submission.input, "/nodegroups", groups.clone().into());
    let (body, changes) = creation(&cluster_forms::create(facts), &submission);

    let basic = is_basic(&body);
    let masters = if basic { "one master, with no spare," } else { "three masters" };
    let mut consequences = vec![format!("Starts {masters} in {}. The cluster is billed.", region(facts))];
    consequences.extend(groups.iter().flat_map(group_plans::creation_consequences));
    consequences.extend(said(&[
        (groups.is_empty(), "It has no worker nodes until a node group is added."),
        (body["network_id"].is_null() && body["subnet_id"].is_null(), "It gets a new network of its own."),
        (body["private_kube_api"] == true, "Its Kubernetes API is reachable only from its own network."),
        (
            body["enable_patch_version_auto_upgrade"].as_bool().unwrap_or(!basic),
            "Selectel will install patch versions by itself.",
        ),
    ]));
    if facts.cluster_names.contains(&name) {
        consequences.push(format!("A cluster named {name} already exists here. This asks for another."));
    }

    let new = Watched::NewCluster { name: name.clone() };
    let mut step = Step::creating("Create the cluster", operation::CREATE_CLUSTER, facts, body, new)
        .causing(&[task_type::CREATE_CLUSTER]);
    // The cluster is `ACTIVE` before its groups are.
    step.evidence.goal = Goal::Settled(vec![Wanted::Parts { kind: Kind::Fleet, at_least: groups.len() }]);
    Draft::new(format!("Create cluster {name}"), changes, consequences, step)
}

pub fn rotate_certificates(_: &Submission, facts: &Facts) -> Draft {
    const ISSUED: &str = "/pki_tree_updated_at";
    let name = facts.target_name();
    let consequences = vec![
        "Issues new certificates to the cluster's components, which may interrupt its API.".to_owned(),
        "Expect every kubeconfig downloaded so far to stop working, including those in pipelines.".to_owned(),
    ];
    let goal = Goal::Settled(vec![Wanted::Moved { path: ISSUED.to_owned() }]);
    let step = Step::new("Rotate the certificates", operation::ROTATE_CERTIFICATES, facts, Value::Null, goal)
        .causing(&[task_type::ROTATE_CERTS]);
    let changes = vec![Change::new(ISSUED, "Certificates issued", facts.current(ISSUED).clone(), "now")];
    let draft = Draft::new(format!("Rotate the certificates of {name}"), changes, consequences, step);
    Draft { confirm: Some(name), ..draft }
}

pub fn delete(_: &Submission, facts: &Facts) -> Draft {
    let consequences = vec![
        format!(
            "Destroys the cluster with its {} in {}, and everything that runs on them. This cannot be undone.",
            count(
                facts.fleets().filter_map(|group| group.summary.size).fold(0, i64::saturating_add),
                "worker node"
            ),
            count(facts.fleets().count() as i64, "node group"),
        ),
        "Volumes and load balancers that its workloads made may be left behind, and billed.".to_owned(),
    ];
    let step = Step::new("Delete the cluster", operation::DELETE_CLUSTER, facts, Value::Null, Goal::Gone)
        .causing(&[task_type::DELETE_CLUSTER]);
    Draft::deletion("Cluster", facts.target_name(), consequences, step)
}
