use axum::body::Body;
use axum::response::Response;

use super::*;
use crate::support::{eventually, pass};

#[tokio::test]
async fn a_listing_and_a_deep_read_agree_on_every_state() {
    for (state, phase) in [
        ("running", Phase::Ready),
        ("initial", Phase::Creating),
        ("removing", Phase::Updating),
        ("deleting", Phase::Deleting),
        ("delete_failed", Phase::Failed),
        ("disconnected", Phase::Degraded),
        ("inactive", Phase::Disabled),
        ("hibernating", Phase::Unknown),
    ] {
        let listed = with(cluster("c1"), json!({"state": state, "created": "0001-01-01T00:00:00Z"}));
        let detail =
            with(listed.clone(), json!({"master_url": r#"{"api_server_endpoint":"https://192.0.2.1"}"#}));
        let list = json!({"clusters": [listed], "page_info": {"total_count": 1}});
        let connection =
            Gateway::answering(vec![(LIST, list), ("DescribeClusterDetail", detail)]).await.connect();
        let deep = read(&connection).await;
        assert_eq!((deep.summary.phase, deep.status(), deep.summary.created_at), (phase, state, None));
        let [listed] = connection.list_clusters(REGION).await.unwrap().try_into().unwrap();
        assert_eq!((listed.summary, listed.account), (deep.summary, deep.account));
    }
}

#[tokio::test]
async fn a_cluster_is_gone_when_deleted_or_not_found_even_between_two_calls() {
    let deleted = with(cluster("c1"), json!({"state": "deleted"}));
    let lingering =
        Gateway::answering(vec![(LIST, json!({"clusters": [deleted]})), ("DescribeClusterDetail", deleted)])
            .await;
    assert_eq!(lingering.connect().list_clusters(REGION).await.unwrap(), []);
    let first = |call: &Call| call.is("DescribeClusterDetail") && call.earlier == 0;
    let going = Gateway::start(move |call| fault(404, "ErrorClusterNotFound").filter(|_| !first(call))).await;
    for gateway in [&lingering, &going, &going] {
        assert_eq!(gateway.connect().read_cluster(REGION, "c1", &Known::default()).await, Ok(None));
    }
}

#[tokio::test]
async fn a_deep_read_takes_six_calls_and_seeks_a_known_pool_that_is_not_listed() {
    let gateway = Gateway::start(|call| match call.uri.path().strip_prefix("/clusters/c1/nodepools/")? {
        "np2" => ok(&pool("np2")),
        "np3" => fault(404, "ErrorNodePoolNotFound"),
        "np4" => fault(404, "NotFound"),
        "np5" => fault(400, "InvalidParameter"),
        "np6" => fault(404, ""),
        _ => fault(404, "InvalidApi.NotFound"),
    });
    let gateway = gateway.await;
    let connection = gateway.connect();
    read(&connection).await;
    assert_eq!(gateway.all().len(), 6);

    let known =
        |ids: &[&str]| Known { fleets: ids.iter().map(|id| (*id).to_owned()).collect(), newest_task: None };
    let cluster =
        connection.read_cluster(REGION, "c1", &known(&["np1", "np2", "np3", "np4"])).await.unwrap().unwrap();
    assert!(cluster.children.iter().map(|pool| &pool.provider_id).eq(["np1", "np2"]));
    assert!(cluster.gaps.is_empty());
    for unsure in ["np5", "np6", "np7"] {
        let cluster = connection.read_cluster(REGION, "c1", &known(&[unsure])).await.unwrap().unwrap();
        assert!(cluster.gaps.contains_key(&Kind::Fleet) && cluster.children.len() == 1, "{unsure}");
    }
}

#[tokio::test]
async fn a_pool_listed_without_kubelet_settings_is_read_by_itself_and_is_not_gone() {
    for node_config in
        [Value::Null, json!({"kubelet_configuration": null}), json!({"kubelet_configuration": {}})]
    {
        let mut listed = pool("np1");
        listed["node_config"] = node_config;
        let gateway = Gateway::start(move |call| match call.action.as_str() {
            "DescribeClusterNodePools" => ok(&json!({"nodepools": [listed]})),
            "DescribeClusterNodePoolDetail" if call.earlier > 0 => fault(404, "ErrorNodePoolNotFound"),
            _ => None,
        });
        let connection = gateway.await.connect();
        assert_eq!(read(&connection).await.children[0].document, pool("np1"));
        assert_eq!(read(&connection).await.children.len(), 1);
    }
}

#[tokio::test]
async fn tasks_events_and_policies_fail_apart_from_the_rest() {
    let extras = ["DescribeClusterTasks", "DescribeClusterEvents", "DescribePolicyInstances"];
    let gateway = Gateway::start(move |call| {
        fault(403, "Forbidden.RAM").filter(|_| extras.contains(&call.action.as_str()))
    });
    let cluster = read(&gateway.await.connect()).await;
    assert_eq!((cluster.children.len(), cluster.tasks), (1, None));
    assert!(cluster.gaps[&Kind::Event].contains("cs:DescribeClusterEvents"));
    assert!(cluster.gaps[&Kind::Policy].contains("cs:DescribePolicyInstances"));
}

#[tokio::test]
async fn tasks_and_events_that_hang_are_given_up() {
    let hang =
        || Response::new(Body::from_stream(futures_util::stream::pending::<std::io::Result<String>>()));
    let hanging = ["DescribeClusterTasks", "DescribeClusterEvents"];
    let gateway = Gateway::start(move |call| hanging.contains(&call.action.as_str()).then(hang)).await;
    let connection = gateway.connect();
    let time_passes = async {
        eventually(async || hanging.iter().all(|action| !gateway.calls(action).is_empty()).then_some(()))
            .await;
        pass(11).await;
    };
    let (cluster, ()) = tokio::join!(read(&connection), time_passes);
    assert!(cluster.tasks.is_none() && cluster.gaps[&Kind::Event].contains("within 10 seconds"));
    assert_eq!(cluster.children.len(), 1);
}

#[tokio::test]
async fn any_cluster_is_read_without_its_nodes_and_a_broken_one_without_its_pools() {
    for (state, failing, gaps) in [
        ("failed", "DescribeClusterNodes", Some([false, true])),
        ("running", "DescribeClusterNodes", Some([false, true])),
        ("failed", "DescribeClusterNodePools", Some([true, true])),
        ("running", "DescribeClusterNodePools", None),
    ] {
        let gateway = Gateway::start(move |call| match call.action.as_str() {
            "DescribeClusterDetail" => ok(&with(cluster("c1"), json!({"state": state}))),
            action => fault(403, "APISERVER.403").filter(|_| action == failing),
        });
        let read = gateway.await.connect().read_cluster(REGION, "c1", &Known::default()).await;
        let found = |cluster: Reading| [Kind::Fleet, Kind::Node].map(|kind| cluster.gaps.contains_key(&kind));
        assert_eq!(read.ok().flatten().map(found), gaps, "{state} {failing}");
    }
}

#[tokio::test]
async fn pools_and_nodes_say_only_what_holds() {
    let fixed = with(
        pool("np1"),
        json!({"auto_scaling": {"enable": false, "min_instances": 0, "max_instances": 5},
        "status": {"state": "removing_nodes"}, "scaling_group": "odd"}),
    );
    let node = |name, state, status| json!({"node_name": name, "nodepool_id": "np1", "state": state, "node_status": status, "error_message": "disk"});
    let nodes =
        [node("a", "running", "NotReady"), node("b", "stopped", "Ready"), node("c", "pending", "Unknown")];
    let replies = vec![
        ("DescribeClusterNodePools", json!({"nodepools": [fixed]})),
        ("DescribeClusterNodes", json!({"nodes": nodes})),
    ];
    let pool = read(&Gateway::answering(replies).await.connect()).await.children.remove(0);
    assert_eq!((pool.summary.phase, pool.summary.max, pool.summary.size), (Phase::Updating, None, None));
    let phases = pool.children.iter().map(|node| node.summary.phase);
    assert!(phases.eq([Phase::Degraded, Phase::Disabled, Phase::Creating]));
    assert_eq!(pool.children[0].summary.reason.as_deref(), Some("disk"));
}

#[tokio::test]
async fn upgrades_are_those_of_the_clusters_own_version_type_and_profile() {
    let detail = with(
        cluster("c1"),
        json!({"current_version": "v1.32.1-aliyun.1", "cluster_type": "Kubernetes", "profile": "Edge"}),
    );
    let versions = json!([
        {"version": "1.33.3-aliyun.1", "creatable": true, "upgradable_versions": ["1.34.1-aliyun.1"]},
        {"version": "1.32.1-aliyun.1", "creatable": false, "upgradable_versions": ["1.33.3-aliyun.1"]},
    ]);
    let gateway = Gateway::answering(vec![
        ("DescribeClusterDetail", detail),
        ("DescribeKubernetesVersionMetadata", versions),
        ("DescribeClusterResources", json!([{"instance_id": "lb-1", "resource_type": "SLB"}])),
    ]);
    let gateway = gateway.await;
    let connection = gateway.connect();
    let about = Facts { cluster: Some(read(&connection).await), ..Facts::default() };
    for (name, value) in
        [("resources", "lb-1"), ("versions", "1.33.3-aliyun.1"), ("upgrades", "1.33.3-aliyun.1")]
    {
        let [choice] = connection.catalog(REGION, name, &about).await.unwrap().unwrap().try_into().unwrap();
        assert_eq!(choice.value, value);
    }
    let asked = json!({"Region": REGION, "ClusterType": "Kubernetes", "Profile": "Edge", "Mode": "supported",
        "KubernetesVersion": "1.32.1-aliyun.1", "QueryUpgradableVersion": "true"});
    assert_eq!(json!(gateway.last().query()), asked);
    assert_eq!(connection.catalog(REGION, "upgrades", &Facts::default()).await, Ok(None));
}
