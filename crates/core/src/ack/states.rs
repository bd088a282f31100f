//! Which action applies to which kind of cluster and pool, and in which state.
//!
//! ACK does not publish the states in which it refuses a call. So a change waits for work under way, and a
//! state that we do not know is left for ACK to judge.

use super::kubelet::ROLLOUT;
use super::pool_settings::AUTOSCALE;
use super::word;
use crate::action::Availability::{self, Later, Never, Now};
use crate::facts::Facts;
use crate::resource::{Kind, Reading};
use crate::task::{ProviderTask, TaskState};
use crate::version::Version;

/// Whether the pool that is acted on, or that holds the node acted on, may be changed now.
pub(super) fn pool_availability(facts: &Facts) -> Availability {
    // A task whose pool is not known may be on any.
    let is_own = |task: &ProviderTask| task.fleet_id.is_none() || task.fleet_id == facts.fleet_id;
    Availability::worst([delete_pool(facts), no_long_task(facts, is_own)])
}

/// No deletion waits for a task, since one that never ends would leave no way out.
pub fn delete_pool(facts: &Facts) -> Availability {
    Availability::worst([at_rest(facts.fleet(), "node pool"), working_cluster(facts)])
}

/// For what ACK does to machines of its own making.
fn cloud_pool(facts: &Facts) -> Availability {
    let reason = "This pool's machines are attached to it, so ACK cannot make, repair or upgrade them.";
    Availability::worst([
        Availability::never_if(facts.fleet().is_some_and(is_edge), reason),
        pool_availability(facts),
    ])
}

pub fn scale_pool(facts: &Facts) -> Availability {
    let reason = "The autoscaler sets this pool's size. Edit its bounds, or switch autoscaling off.";
    Availability::worst([Availability::never_if(facts.current(AUTOSCALE) == true, reason), cloud_pool(facts)])
}

pub fn upgrade_pool(facts: &Facts) -> Availability {
    let control_plane =
        facts.cluster.as_ref().and_then(|cluster| Version::parse(word(cluster.at("/current_version"))));
    let ahead = control_plane.is_some() && facts.fleet().and_then(Reading::version) > control_plane;
    let reason = "The pool reports a later version than the control plane, and there is no way back.";
    Availability::worst([not_registered(facts), Availability::never_if(ahead, reason), cloud_pool(facts)])
}

pub fn repair_nodes(facts: &Facts) -> Availability {
    Availability::worst([not_registered(facts), with_nodes(facts), cloud_pool(facts)])
}

pub fn remove_nodes(facts: &Facts) -> Availability {
    Availability::worst([with_nodes(facts), pool_availability(facts)])
}

pub fn create_pool(facts: &Facts) -> Availability {
    let reason = "A serverless cluster runs its pods without nodes, so it has no node pools.";
    let serverless = facts.cluster.as_ref().is_some_and(is_serverless);
    Availability::worst([
        Availability::never_if(serverless, reason),
        working_cluster(facts),
        with_all_pools(facts),
        no_long_task(facts, |_| false),
    ])
}

/// Even a cluster that has failed can be renamed, or lose its protection so that it can be deleted.
pub fn edit_cluster(facts: &Facts) -> Availability {
    at_rest(facts.cluster.as_ref(), "cluster")
}

/// This is asked again before each pool's step, so it cannot depend on there being a newer version.
pub fn upgrade_cluster(facts: &Facts) -> Availability {
    let busy = facts.fleets().find(|pool| pool.summary.phase.is_busy());
    let pools = busy.map(|pool| Later(format!("the node pool {} is {}", pool.summary.name, pool.status())));
    Availability::worst([
        not_registered(facts),
        working_cluster(facts),
        pools.unwrap_or(Now),
        with_all_pools(facts),
        no_long_task(facts, |_| true),
    ])
}

pub fn delete_cluster(facts: &Facts) -> Availability {
    let reason = "Deletion protection is on. Edit the cluster to switch it off first.";
    let protected = Availability::never_if(facts.current("/deletion_protection") == true, reason);
    Availability::worst([protected, edit_cluster(facts)])
}

/// For what needs the cluster's Kubernetes API.
pub fn working_cluster(facts: &Facts) -> Availability {
    let reason = match facts.cluster.as_ref().map_or("", Reading::status) {
        "failed" => "The cluster's creation failed. Delete it, and create another.",
        "delete_failed" => "The cluster is partly deleted. Delete it again.",
        "waiting" | "disconnected" => "The registered cluster's agent is not connected to ACK.",
        _ => return edit_cluster(facts),
    };
    Never(reason.to_owned())
}

pub fn is_serverless(cluster: &Reading) -> bool {
    cluster.at("/profile") == "Serverless" || word(cluster.at("/cluster_type")).eq_ignore_ascii_case("Ask")
}

pub fn is_registered(cluster: &Reading) -> bool {
    cluster.at("/cluster_type") == "ExternalKubernetes"
}

pub fn is_edge(pool: &Reading) -> bool {
    pool.at("/nodepool_info/type") == "edge"
}

/// Why the cluster's pools, or its nodes, could not all be read.
pub fn gap(facts: &Facts, kind: Kind) -> Option<&String> {
    facts.cluster.as_ref()?.gaps.get(&kind)
}

fn with_all_pools(facts: &Facts) -> Availability {
    gap(facts, Kind::Fleet).map_or(Now, |_| Later("the cluster's node pools cannot all be read".to_owned()))
}

/// Waits for an upgrade of the cluster, and for a pool's upgrade or rollout that `matters`. These can be
/// paused, and a status need not show that. Only a fresh read has the tasks.
fn no_long_task(facts: &Facts, matters: impl Fn(&ProviderTask) -> bool) -> Availability {
    let feed = facts.cluster.as_ref().and_then(|cluster| cluster.tasks.as_deref()).unwrap_or_default();
    let is_in_the_way = |task: &&ProviderTask| match task.provider_kind.as_str() {
        "cluster_upgrade" => true,
        "nodepool_upgrade" | ROLLOUT => matters(task),
        _ => false,
    };
    // ACK has since done the same work on the same thing, so it has given this one up.
    let is_abandoned = |task: &ProviderTask| {
        let mut later = feed.iter().filter(|other| other.started_at > task.started_at);
        later.any(|other| {
            (other.state, &other.provider_kind, &other.fleet_id)
                == (TaskState::Succeeded, &task.provider_kind, &task.fleet_id)
        })
    };
    let open = feed.iter().filter(is_in_the_way).find(|task| task.state.is_open() && !is_abandoned(task));
    open.map_or(Now, |task| Later(format!("ACK's task “{}” is {}", task.title, task.state.as_str())))
}

fn not_registered(facts: &Facts) -> Availability {
    let reason = "The cluster is only registered with ACK. Do this where it runs.";
    Availability::never_if(facts.cluster.as_ref().is_some_and(is_registered), reason)
}

fn with_nodes(facts: &Facts) -> Availability {
    Availability::never_if(
        facts.fleet().is_some_and(|pool| pool.children.is_empty()),
        "ACK lists no nodes in this pool.",
    )
}

fn at_rest(resource: Option<&Reading>, noun: &str) -> Availability {
    let Some(resource) = resource else { return Now };
    match resource.status() {
        "deleting" | "deleted" => Never(format!("The {noun} is being deleted.")),
        status if resource.summary.phase.is_busy() => Later(format!("the {noun} is {status}")),
        _ => Now,
    }
}
