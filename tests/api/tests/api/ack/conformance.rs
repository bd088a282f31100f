//! The adapter's requests and the sandbox's replies, against the SDK's field trees.

use std::collections::{BTreeMap, BTreeSet};

use quarterdeck_core::facts::Facts;
use quarterdeck_providers::{Known, ack_actions};
use quarterdeck_sandbox::Request;

use super::driver::{Driver, REGION};
use super::*;

fn request(action: &str, line: &str, body: Value) -> Request {
    let (method, path) = line.split_once(' ').unwrap();
    let kind = (!body.is_null()).then_some(("content-type", "application/json; charset=utf-8"));
    let headers = [("x-acs-action", action), ("x-acs-version", "2015-12-15")].into_iter().chain(kind);
    let headers = BTreeMap::from_iter(headers.map(|(name, value)| (name.to_owned(), value.to_owned())));
    Request {
        service: "ack".into(),
        method: method.into(),
        path: path.into(),
        headers,
        body,
        status: None,
        reply: None,
    }
}

#[test]
fn the_check_finds_each_kind_of_mistake() {
    let Some(spec) = AckSpec::load() else { return };
    let bare = |action, line| request(action, line, Value::Null);
    let pool = |body| request("ModifyClusterNodePool", "PUT /clusters/c/nodepools/p", body);
    let kubelet = request(
        "ModifyNodePoolNodeConfig",
        "PUT /clusters/c/nodepools/p/node_config",
        json!({"kubelet_config": {"new": 1}}),
    );
    assert_eq!(spec.check_request(&kubelet, &[r#"{"new":1}"#]), [""; 0]);
    for (wrong, problem) in [
        (bare("Invent", "GET /clusters"), "there is no such action"),
        (bare("DescribeClustersV1", "GET /api/v1/clusters"), "the call is withdrawn"),
        (bare("DeleteCluster", "POST /clusters/c"), "the method is not the action's"),
        (bare("DeleteClusterNodepool", "DELETE /clusters/c/nodepools/"), "the path is not the action's"),
        (bare("DescribeClusterNodes", "GET /clusters/c/nodes?page_size=1"), "?page_size is unknown"),
        (bare("DeleteCluster", "DELETE /clusters/c?keep_slb=true"), "?keep_slb is deprecated"),
        (bare("DeleteCluster", "DELETE /clusters/c?retain_resources=a,b"), "?retain_resources is no array"),
        (bare("DeleteClusterNodepool", "DELETE /clusters/c/nodepools/p?force=yes"), "?force is no boolean"),
        (
            bare("DescribeKubernetesVersionMetadata", "GET /api/v1/metadata/versions?Region=a"),
            "?ClusterType is missing",
        ),
        (request("PauseTask", "POST /tasks/t/pause", json!({})), "the call takes no body"),
        (request("ModifyCluster", "PUT /api/v2/clusters/c", json!({"name": "a"})), "body.name is unknown"),
        (pool(json!({"auto_scaling": {"type": "cpu"}})), "body.auto_scaling.type is deprecated"),
        (
            pool(json!({"scaling_group": {"desired_size": "2"}})),
            "body.scaling_group.desired_size is no integer",
        ),
        (
            pool(json!({"kubernetes_config": {"labels": [{"key": null}]}})),
            "body.kubernetes_config.labels[].key is no string",
        ),
        (kubelet, "body.kubelet_config.new is unknown"),
    ] {
        assert_eq!(spec.check_request(&wrong, &[]), [problem]);
    }
    let reply = Some(json!({"size": "2", "name": null}).to_string());
    let answered = Request { status: Some(200), reply, ..bare("DescribeClusterDetail", "GET /clusters/c") };
    assert_eq!(spec.check_reply(&answered), ["DescribeClusterDetail.size is no integer"]);
}

#[tokio::test]
async fn every_call_of_the_adapter_conforms_and_so_does_its_reply() {
    let Some(spec) = AckSpec::load() else { return };
    let shop = Shop::new().await;
    let driver = Driver::new(&shop);
    let (cloud, connection) = (&shop.cloud, &driver.connection);
    let policy = cloud.add_policy("shop", "ACKAllowedRepos", "repos:\n- a\n").unwrap();

    let rollout = driver.send("ModifyNodePoolNodeConfig", None, json!({"maxPods": 64})).await;
    for order in ["PauseTask", "ResumeTask", "CancelTask"] {
        driver.send(order, rollout.clone(), Value::Null).await;
        cloud.step();
    }
    driver.finish();
    let (pool, node) = (cloud.pool("shop", "web").unwrap(), cloud.nodes("shop", "web").remove(0));
    let (machines, next) = (&pool["scaling_group"], "1.33.3-aliyun.1");
    let new_pool = json!({"nodepool_info": {"name": "new"}, "scaling_group": {"instance_types": machines["instance_types"],
        "vswitch_ids": machines["vswitch_ids"], "instance_charge_type": "PostPaid", "desired_size": 1}});
    let new_cluster = json!({"name": "new", "cluster_type": "ManagedKubernetes", "vpcid": "vpc-1", "vswitch_ids": ["vsw-1"],
        "service_cidr": "172.21.0.0/20", "addons": [{"name": "terway-eniip"}]});
    for (operation, body) in [
        ("CreateCluster", new_cluster),
        ("ModifyCluster", json!({"name": "shop", "maintenance_window": {"enable": false}})),
        ("TagResources", json!({"tags": [{"key": "a", "value": "b"}]})),
        ("UntagResources", json!({"tag_keys": ["a"]})),
        ("UpgradeCluster", json!({"next_version": next, "master_only": true})),
        ("UpgradeClusterNodepool", json!({"kubernetes_version": next})),
        ("CreateClusterNodePool", new_pool),
        ("ModifyClusterNodePool", json!({"auto_scaling": {"enable": false}, "management": {"enable": true}})),
        ("RepairClusterNodePool", json!({"nodes": [node["node_name"]]})),
        (
            "RemoveNodePoolNodes",
            json!({"instance_ids": [node["instance_id"]], "drain_node": true, "release_node": true}),
        ),
        (
            "ModifyPolicyInstance",
            json!({"policy_name": "ACKAllowedRepos", "instance_name": policy, "action": "deny"}),
        ),
    ] {
        driver.send(operation, None, body).await;
        driver.finish();
    }

    connection.list_clusters(REGION).await.unwrap();
    let cluster = connection.read_cluster(REGION, &driver.cluster, &Known::default()).await.unwrap().unwrap();
    for task in cluster.tasks.as_ref().unwrap() {
        connection.read_task(REGION, &task.provider_id).await.unwrap().unwrap();
    }
    connection.kubeconfig(REGION, &cluster).await.unwrap();
    let about = Facts { cluster: Some(cluster), ..Facts::default() };
    for name in ["versions", "upgrades", "resources"] {
        connection.catalog(REGION, name, &about).await.unwrap().unwrap();
    }
    driver.send("DeleteClusterNodepool", None, json!({"force": true})).await;
    driver.finish();
    driver
        .send(
            "DeleteCluster",
            None,
            json!({"delete_options": [{"resource_type": "SLB", "delete_mode": "retain"}]}),
        )
        .await;

    let traffic = AckSpec::traffic(&shop.world.sandbox);
    let made = BTreeSet::from_iter(traffic.iter().map(|request| request.headers["x-acs-action"].as_str()));
    assert_eq!(made, ack_actions().collect());
    let problems = traffic
        .iter()
        .flat_map(|request| [spec.check_request(request, &[]), spec.check_reply(request)].concat());
    assert_eq!(BTreeSet::from_iter(problems), BTreeSet::new());
}

#[tokio::test]
async fn a_test_that_makes_a_bad_request_fails_as_its_world_ends() {
    let Some(_) = AckSpec::load() else { return };
    let shop = Shop::new().await;
    Driver::new(&shop).send("DeleteCluster", None, json!({"keep_slb": true})).await;
    let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(shop)));
    assert!(ended.unwrap_err().downcast::<String>().unwrap().contains("keep_slb is deprecated"));
}
