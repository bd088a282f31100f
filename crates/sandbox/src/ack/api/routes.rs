//! The actions, each with its method and path.

use super::{Answer, Scope, clusters, nodes, policies, pools, reference, tags, tasks};
use crate::ack::Ack;
use crate::ack::refusal::Refusal;
use crate::wire::Call;

type Handler = fn(&mut Scope) -> Answer;

const ROUTES: &[(&str, &str, Handler)] = &[
    ("DescribeRegions", "GET regions", reference::regions),
    ("DescribeKubernetesVersionMetadata", "GET api/v1/metadata/versions", reference::versions),
    ("DescribeClusterUserKubeconfig", "GET k8s/*/user_config", reference::kubeconfig),
    ("DescribeClusterResources", "GET clusters/*/resources", reference::resources),
    ("DescribeClustersForRegion", "GET regions/*/clusters", clusters::list_region),
    ("DescribeClusterDetail", "GET clusters/*", clusters::show),
    ("CreateCluster", "POST clusters", clusters::create),
    ("ModifyCluster", "PUT api/v2/clusters/*", clusters::modify),
    ("UpgradeCluster", "POST api/v2/clusters/*/upgrade", clusters::upgrade),
    ("DeleteCluster", "DELETE clusters/*", clusters::delete),
    ("DescribeClusterNodePools", "GET clusters/*/nodepools", pools::list_all),
    ("DescribeClusterNodePoolDetail", "GET clusters/*/nodepools/*", pools::show),
    ("CreateClusterNodePool", "POST clusters/*/nodepools", pools::create),
    ("ModifyClusterNodePool", "PUT clusters/*/nodepools/*", pools::modify),
    ("ScaleClusterNodePool", "POST clusters/*/nodepools/*", pools::scale),
    ("DeleteClusterNodepool", "DELETE clusters/*/nodepools/*", pools::delete),
    ("DescribeClusterNodes", "GET clusters/*/nodes", nodes::list_all),
    ("UpgradeClusterNodepool", "POST clusters/*/nodepools/*/upgrade", nodes::upgrade),
    ("RepairClusterNodePool", "POST clusters/*/nodepools/*/repair", nodes::repair),
    ("ModifyNodePoolNodeConfig", "PUT clusters/*/nodepools/*/node_config", nodes::configure),
    ("RemoveNodePoolNodes", "DELETE clusters/*/nodepools/*/nodes", nodes::remove),
    ("ListTagResources", "GET tags", tags::list_all),
    ("TagResources", "PUT tags", tags::add),
    ("UntagResources", "DELETE tags", tags::remove),
    ("ModifyClusterTags", "POST clusters/*/tags", tags::replace),
    ("DescribeClusterTasks", "GET clusters/*/tasks", tasks::list_all),
    ("DescribeTaskInfo", "GET tasks/*", tasks::show),
    ("PauseTask", "POST tasks/*/pause", |scope| tasks::steer(scope, &["running"], "pausing")),
    ("ResumeTask", "POST tasks/*/resume", |scope| tasks::steer(scope, &["paused"], "resuming")),
    ("CancelTask", "POST tasks/*/cancel", |scope| {
        tasks::steer(scope, &["running", "pausing", "paused"], "cancelling")
    }),
    ("DescribeClusterEvents", "GET clusters/*/events", tasks::events),
    ("DescribePolicyInstances", "GET clusters/*/policies", policies::list_all),
    ("ModifyPolicyInstance", "PUT clusters/*/policies/*", policies::modify),
];

const WITHDRAWN: [&str; 6] = [
    "DescribeClusters",
    "DescribeClustersV1",
    "GetUpgradeStatus",
    "PauseClusterUpgrade",
    "ResumeUpgradeCluster",
    "CancelClusterUpgrade",
];

impl Ack {
    /// The names of the actions that it serves.
    pub fn actions() -> impl Iterator<Item = &'static str> {
        ROUTES.iter().map(|route| route.0)
    }
}

/// The action that both the header and the path name, with the path's parameters.
pub fn find(call: &Call) -> Result<(&'static str, Handler, [&str; 2]), Refusal> {
    let asked = call.header("x-acs-action").unwrap_or_default();
    if WITHDRAWN.contains(&asked) {
        return Err(Refusal::gateway(404, "InvalidApi.Offline", format!("{asked} has been withdrawn.")));
    }
    let route = ROUTES.iter().find(|route| route.0 == asked);
    let found = route.and_then(|&(action, shape, handler)| Some((action, handler, parameters(call, shape)?)));
    let message = "Specified api is not found, please check your url and method.";
    found.ok_or_else(|| Refusal::gateway(404, "InvalidAction.NotFound", message))
}

fn parameters<'a>(call: &'a Call, shape: &str) -> Option<[&'a str; 2]> {
    let (segments, shape) = (call.segments(), shape.strip_prefix(&call.method)?.strip_prefix(' ')?);
    let pairs = || shape.split('/').zip(segments.iter().copied());
    let fits =
        shape.split('/').count() == segments.len() && pairs().all(|(part, sent)| part == "*" || part == sent);
    let mut values = pairs().filter(|(part, _)| *part == "*").map(|(_, sent)| sent);
    fits.then(|| std::array::from_fn(|_| values.next().unwrap_or_default()))
}
