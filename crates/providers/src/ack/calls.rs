//! Every call that the adapter makes. None of the six that ACK has withdrawn is among them.

use quarterdeck_core::text::plain;
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;
use url::Url;

use super::acs3;
use crate::Error;
use crate::transport::{Request, join};

pub struct Product {
    /// What errors call it.
    pub name: &'static str,
    /// What RAM calls it, as in `cs:DescribeClusterDetail`.
    pub code: &'static str,
    version: &'static str,
}

pub const ACK: Product = Product { name: "ACK", code: "cs", version: "2015-12-15" };
pub const STS: Product = Product { name: "Alibaba Cloud STS", code: "sts", version: "2015-04-01" };

pub struct Call {
    pub product: Product,
    pub action: &'static str,
    method: Method,
    /// With a placeholder for each of the [`Ids`].
    path: &'static str,
}

const fn call(action: &'static str, method: Method, path: &'static str) -> Call {
    Call { product: ACK, action, method, path }
}

pub const ASSUME_ROLE: Call = Call { product: STS, action: "AssumeRole", method: Method::POST, path: "" };

pub const LIST_CLUSTERS: Call = call("DescribeClustersForRegion", Method::GET, "regions/{region}/clusters");
pub const READ_CLUSTER: Call = call("DescribeClusterDetail", Method::GET, "clusters/{cluster}");
pub const LIST_POOLS: Call = call("DescribeClusterNodePools", Method::GET, "clusters/{cluster}/nodepools");
pub const READ_POOL: Call = call("DescribeClusterNodePoolDetail", Method::GET, POOL);
pub const LIST_NODES: Call = call("DescribeClusterNodes", Method::GET, "clusters/{cluster}/nodes");
pub const LIST_TASKS: Call = call("DescribeClusterTasks", Method::GET, "clusters/{cluster}/tasks");
pub const READ_TASK: Call = call("DescribeTaskInfo", Method::GET, "tasks/{item}");
pub const LIST_EVENTS: Call = call("DescribeClusterEvents", Method::GET, "clusters/{cluster}/events");
pub const LIST_POLICIES: Call = call("DescribePolicyInstances", Method::GET, "clusters/{cluster}/policies");
pub const LIST_RESOURCES: Call =
    call("DescribeClusterResources", Method::GET, "clusters/{cluster}/resources");
pub const LIST_VERSIONS: Call =
    call("DescribeKubernetesVersionMetadata", Method::GET, "api/v1/metadata/versions");
pub const KUBECONFIG: Call = call("DescribeClusterUserKubeconfig", Method::GET, "k8s/{cluster}/user_config");

const POOL: &str = "clusters/{cluster}/nodepools/{pool}";

/// What a plan's step may name.
#[rustfmt::skip]
pub static WRITES: &[Call] = &[
    call("CreateCluster",            Method::POST,   "clusters"),
    call("ModifyCluster",            Method::PUT,    "api/v2/clusters/{cluster}"),
    call("UpgradeCluster",           Method::POST,   "api/v2/clusters/{cluster}/upgrade"),
    call("DeleteCluster",            Method::DELETE, "clusters/{cluster}"),
    call("TagResources",             Method::PUT,    "tags"),
    call("UntagResources",           Method::DELETE, "tags"),
    call("CreateClusterNodePool",    Method::POST,   "clusters/{cluster}/nodepools"),
    call("ModifyClusterNodePool",    Method::PUT,    POOL),
    call("DeleteClusterNodepool",    Method::DELETE, POOL),
    call("ModifyNodePoolNodeConfig", Method::PUT,    "clusters/{cluster}/nodepools/{pool}/node_config"),
    call("UpgradeClusterNodepool",   Method::POST,   "clusters/{cluster}/nodepools/{pool}/upgrade"),
    call("RepairClusterNodePool",    Method::POST,   "clusters/{cluster}/nodepools/{pool}/repair"),
    call("RemoveNodePoolNodes",      Method::DELETE, "clusters/{cluster}/nodepools/{pool}/nodes"),
    call("ModifyPolicyInstance",     Method::PUT,    "clusters/{cluster}/policies/{item}"),
    call("PauseTask",                Method::POST,   "tasks/{item}/pause"),
    call("ResumeTask",               Method::POST,   "tasks/{item}/resume"),
    call("CancelTask",               Method::POST,   "tasks/{item}/cancel"),
];

#[rustfmt::skip]
static READS: &[Call] = &[
    LIST_CLUSTERS, READ_CLUSTER, LIST_POOLS, READ_POOL, LIST_NODES, LIST_TASKS, READ_TASK, LIST_EVENTS,
    LIST_POLICIES, LIST_RESOURCES, LIST_VERSIONS, KUBECONFIG,
];

/// The names of all of ACK's calls that are made. RAM knows each as `cs:NAME`.
pub fn actions() -> impl Iterator<Item = &'static str> {
    READS.iter().chain(WRITES).map(|call| call.action)
}

/// What a path may need.
#[derive(Clone, Copy, Default)]
pub struct Ids<'a> {
    pub region: Option<&'a str>,
    pub cluster: Option<&'a str>,
    pub pool: Option<&'a str>,
    /// A task's id, or a policy's name.
    pub item: Option<&'a str>,
}

impl<'a> Ids<'a> {
    pub fn cluster(id: &'a str) -> Self {
        Self { cluster: Some(id), ..Self::default() }
    }
}

impl Call {
    /// Not yet signed. `input` is the body of ACK's POST and PUT calls, and the query of any other.
    pub fn request(&self, base: &Url, ids: Ids<'_>, input: &Value) -> Result<Request, Error> {
        let mut url = self.url(base, ids)?;
        let mut headers = HeaderMap::new();
        headers.insert("x-acs-action", HeaderValue::from_static(self.action));
        headers.insert("x-acs-version", HeaderValue::from_static(self.product.version));
        let has_body = self.product.code == ACK.code && matches!(self.method, Method::POST | Method::PUT);
        let body = Some(input).filter(|input| has_body && !input.is_null()).cloned();
        if body.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json; charset=utf-8"));
        } else {
            // A list or an object goes as one JSON text.
            let given = input.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            let query = acs3::query(given.map(|(name, value)| (name.clone(), plain(value))));
            url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        }
        Ok(Request { service: self.product.name, method: self.method.clone(), url, headers, body })
    }

    fn url(&self, base: &Url, ids: Ids<'_>) -> Result<Url, Error> {
        let fill = |part| match part {
            "{region}" => ids.region,
            "{cluster}" => ids.cluster,
            "{pool}" => ids.pool,
            "{item}" => ids.item,
            fixed => Some(fixed),
        };
        let segments: Option<Vec<&str>> = self.path.split_terminator('/').map(fill).collect();
        let segments = segments.ok_or_else(|| Error::unknown_step(self.action))?;
        // That refuses what cannot be a segment, but escapes less than the signature asks for.
        let mut url = join(base, &segments)?;
        let path = Vec::from_iter(segments.into_iter().map(acs3::encode)).join("/");
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
        Ok(url)
    }
}
