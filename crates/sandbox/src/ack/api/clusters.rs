//! Listing, creating, changing and deleting clusters.

use ipnet::IpNet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::input::{check_name, one_of, optional, required};
use super::{Answer, Scope, paging, pools, require_pool_at_rest, require_state, tags};
use crate::ack::Ack;
use crate::ack::catalog::{self, VERSIONS};
use crate::ack::document::{list, merge, only, put, text};
use crate::ack::model::Cluster;
use crate::ack::pool::Pool;
use crate::ack::refusal::{Refusal, require};
use crate::ack::work::Work;

const SPECS: [&str; 5] =
    ["ack.standard", "ack.pro.small", "ack.pro.xlarge", "ack.pro.2xlarge", "ack.pro.4xlarge"];

/// The fields that are read back under the name with which they are written.
const CHANGEABLE: [&str; 8] = [
    "cluster_spec",
    "deletion_protection",
    "maintenance_window",
    "operation_policy",
    "resource_group_id",
    "security_group_id",
    "timezone",
    "vswitch_ids",
];
const FIXED: [&str; 7] = [
    "profile",
    "service_cidr",
    "container_cidr",
    "proxy_mode",
    "ip_stack",
    "cluster_domain",
    "node_cidr_mask",
];

#[derive(Deserialize)]
struct DeleteOption {
    resource_type: String,
    delete_mode: DeleteMode,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum DeleteMode {
    Delete,
    Retain,
}

pub fn list_region(scope: &mut Scope) -> Answer {
    let is_wanted = |cluster: &&Cluster| {
        let agrees = |key| scope.call.parameter(key).is_none_or(|wanted| cluster.fields[key] == wanted);
        !cluster.is_gone
            && cluster.region() == scope.first
            && text(&cluster.fields, "/name").contains(scope.call.parameter("name").unwrap_or_default())
            && ["cluster_id", "cluster_type", "cluster_spec", "profile"].into_iter().all(agrees)
    };
    let found = Vec::from_iter(scope.cloud.clusters.values().filter(is_wanted));
    let (places, info) = scope.page(&paging::CLUSTERS, found.len())?;
    Ok(
        json!({"clusters": Value::from_iter(found[places].iter().map(|cluster| cluster.summary())), "page_info": info}),
    )
}

pub fn show(scope: &mut Scope) -> Answer {
    Ok(scope.cluster()?.detail())
}

pub fn create(scope: &mut Scope) -> Answer {
    scope.once(|scope, body| {
        let (name, region): (String, String) = (required(&body, "/name")?, required(&body, "/region_id")?);
        require(Ack::REGIONS.contains(&&*region), format!("the region {region} is not supported"))?;
        check_new_name(scope, &name, "")?;
        one_of(&body, "/cluster_type", &["ManagedKubernetes"])?;
        let version = optional(&body, "/kubernetes_version")?.unwrap_or(VERSIONS[5].to_owned());
        require(catalog::is_creatable(&version), format!("clusters of version {version} cannot be created"))?;
        check_network(&body)?;
        tags::check(list(&body, "/tags"))?;

        let rng = &mut scope.cloud.conductor.rng;
        let mut cluster = Cluster::new(rng, &region, &name, &version, scope.now);
        merge(&mut cluster.fields, &json!({"cluster_spec": SPECS[0], "vpc_id": body["vpcid"]}));
        merge(&mut cluster.fields, &only(&body, &FIXED));
        merge(&mut cluster.fields, &changes(&body)?);
        cluster.add_tags(list(&body, "/tags"));
        for wanted in list(&body, "/nodepools") {
            cluster.pools.push(Pool::new(rng, &cluster, &pools::new_settings(&cluster, wanted)?, scope.now));
        }
        let work =
            Work::CreateCluster { is_public: optional(&body, "/endpoint_public_access")?.unwrap_or(false) };
        let id = cluster.id.clone();
        scope.cloud.clusters.insert(id.clone(), cluster);
        scope.begin_in(
            &id,
            scope.task(work, Vec::new()),
            json!({"cluster_id": id, "request_id": scope.request_id}),
        )
    })
}

pub fn modify(scope: &mut Scope) -> Answer {
    scope.once(|scope, body| {
        let state = text(&scope.cluster()?.fields, "/state").to_owned();
        require_state("ErrorClusterState", "cluster", &state, &["running", "failed", "delete_failed"])?;
        let mut patch = changes(&body)?;
        if let Some(name) = optional::<String>(&body, "/cluster_name")? {
            check_new_name(scope, &name, scope.first)?;
            put(&mut patch, "/name", name);
        }
        // A failed cluster can lose its protection, and is failed still.
        if state != "running" {
            put(&mut patch, "/state", state);
        }
        begin(scope, Work::ModifyCluster(patch))
    })
}

pub fn upgrade(scope: &mut Scope) -> Answer {
    let body = scope.body()?;
    let cluster = scope.running_cluster()?;
    cluster.pools.iter().try_for_each(require_pool_at_rest)?;
    let version: String = required(&body, "/next_version")?;
    let message = format!("{} cannot be upgraded to {version}", cluster.version());
    require(catalog::upgrades(cluster.version()).contains(&&*version), message)?;
    begin(scope, Work::UpgradeCluster { version, with_pools: optional(&body, "/master_only")? != Some(true) })
}

pub fn delete(scope: &mut Scope) -> Answer {
    let retains_all = scope.flag("retain_all_resources")?;
    let retained: Vec<Value> = scope.json_parameter("retain_resources")?.unwrap_or_default();
    let options: Vec<DeleteOption> = scope.json_parameter("delete_options")?.unwrap_or_default();
    let cluster = scope.cluster()?;
    if cluster.fields["deletion_protection"] == true {
        return Err(Refusal::new(
            400,
            "ErrorDeletionProtection",
            "the cluster has deletion protection turned on",
        ));
    }
    let state = text(&cluster.fields, "/state");
    let allowed = ["running", "failed", "delete_failed", "inactive", "unavailable"];
    require_state("ErrorClusterState", "cluster", state, &allowed)?;
    if state == "running" {
        cluster.pools.iter().try_for_each(require_pool_at_rest)?;
    }

    let is_released = |resource: &&Value| {
        let (behavior, kind) = (&resource["delete_behavior"], text(resource, "/resource_type"));
        let option =
            options.iter().find(|option| option.resource_type == kind && behavior["changeable"] == true);
        option
            .map_or(behavior["delete_by_default"] == true, |option| option.delete_mode == DeleteMode::Delete)
    };
    let resources =
        cluster.resources.iter().filter(is_released).map(|item| text(item, "/instance_id").to_owned());
    let instances = cluster.pools.iter().filter(|pool| !pool.is_prepaid()).flat_map(Pool::node_ids);
    let released =
        resources.chain(instances).filter(|id| !retains_all && retained.iter().all(|kept| kept != id));
    let work = Work::DeleteCluster(released.collect());
    begin(scope, work)
}

fn begin(scope: &mut Scope, work: Work) -> Answer {
    scope.begin(
        scope.task(work, Vec::new()),
        json!({"cluster_id": scope.first, "request_id": scope.request_id}),
    )
}

fn changes(body: &Value) -> Answer {
    one_of(body, "/cluster_spec", &SPECS)?;
    optional::<bool>(body, "/deletion_protection")?;
    optional::<bool>(body, "/maintenance_window/enable")?;
    let mut changes = only(body, &CHANGEABLE);
    pools::drop_empty_lists(&mut changes, "", &["vswitch_ids"]);
    Ok(changes)
}

fn check_new_name(scope: &Scope, name: &str, own_id: &str) -> Result<(), Refusal> {
    check_name(name)?;
    let mut others = scope.cloud.clusters.values().filter(|other| !other.is_gone && other.id != own_id);
    match others.any(|other| other.fields["name"] == name) {
        true => {
            Err(Refusal::new(400, "ClusterNameAlreadyExist", format!("cluster name {name} already exists")))
        }
        false => Ok(()),
    }
}

fn check_network(body: &Value) -> Result<(), Refusal> {
    required::<String>(body, "/vpcid")?;
    let has = |name: &str| {
        list(body, "/addons").iter().any(|addon| addon["name"] == name && addon["disabled"] != true)
    };
    require(has("flannel") != has("terway-eniip"), "addons must hold one of flannel and terway-eniip")?;
    if has("flannel") {
        required::<String>(body, "/container_cidr")?;
    }
    for pointer in ["/service_cidr", "/container_cidr"] {
        let cidr: Option<String> = optional(body, pointer)?;
        require(
            cidr.is_none_or(|cidr| cidr.parse::<IpNet>().is_ok()),
            format!("{} is no CIDR block", &pointer[1..]),
        )?;
    }
    list(body, "/addons").iter().try_for_each(|addon| optional::<String>(addon, "/config").map(drop))
}
