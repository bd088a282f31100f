//! What catches a careless client.

use serde_json::{Value, json};

use super::{Caller, each};

const MODIFY: &str = "ModifyClusterNodePool PUT /clusters/{c}/nodepools/{p}";
const SCALE: &str = "ScaleClusterNodePool POST /clusters/{c}/nodepools/{p}";
const CONFIGURE: &str = "ModifyNodePoolNodeConfig PUT /clusters/{c}/nodepools/{p}/node_config";

#[tokio::test]
async fn autoscaling_refuses_a_size_and_forgets_what_is_left_out() {
    let caller = Caller::start().await;
    let scaling = json!({"enable": true, "min_instances": 1, "max_instances": 4});
    caller.call(MODIFY, json!({"auto_scaling": scaling})).await;
    assert_eq!(
        [caller.pool("/status/total_nodes"), caller.pool("/scaling_group/desired_size")],
        [json!(4), Value::Null]
    );
    let off_and_sized = json!({"auto_scaling": {"enable": false}, "scaling_group": {"desired_size": 2}});
    for (line, body) in [(MODIFY, off_and_sized), (SCALE, json!({"count": 1}))] {
        assert_eq!(caller.refusal(line, body).await, "InvalidDesiredSizeOrCount.NotNull");
    }

    caller.call(MODIFY, json!({"kubernetes_config": {"labels": [{"key": "a", "value": "b"}]}})).await;
    assert_eq!(caller.pool("/auto_scaling/enable"), true);
    assert_eq!(caller.pool("/kubernetes_config/runtime"), "containerd");
    caller.call(MODIFY, json!({"auto_scaling": {"max_instances": 9}})).await;
    assert_eq!(
        caller.pool("/auto_scaling"),
        json!({"enable": false, "min_instances": 0, "max_instances": 9, "type": "cpu"})
    );
    assert_eq!(caller.pool("/scaling_group/desired_size"), 4);
    caller.call(MODIFY, json!({"scaling_group": {"desired_size": 0}})).await;
    assert_eq!((caller.pool("/status/total_nodes"), caller.ack().released("web").len()), (json!(0), 5));
}

#[tokio::test]
async fn a_key_under_the_name_that_replies_use_is_ignored() {
    let caller = Caller::start().await;
    caller.call("ModifyCluster PUT /api/v2/clusters/{c}", json!({"name": "renamed"})).await;
    assert_eq!(caller.ack().cluster(&caller.cluster).unwrap()["name"], "web");
    caller.call(MODIFY, json!({"node_config": {"kubelet_configuration": {"maxPods": 9}}})).await;
    assert_eq!(caller.pool("/node_config/kubelet_configuration"), json!({}));
}

#[tokio::test]
async fn kubelet_settings_join_or_replace_the_earlier_ones() {
    let caller = Caller::start().await;
    assert_eq!(
        caller.refusal(CONFIGURE, json!({"kubelet_config": {"maxPods": "9"}})).await,
        "InvalidParameter"
    );
    for (replaces, sent, expected) in [
        (false, json!({"maxPods": 9}), json!({"maxPods": 9})),
        (false, json!({"eventBurst": 500}), json!({"maxPods": 9, "eventBurst": 500})),
        (true, json!({"eventBurst": 20}), json!({"eventBurst": 20})),
    ] {
        caller.ack().set_kubelet_replaces(replaces);
        caller.call(CONFIGURE, json!({"kubelet_config": sent})).await;
        assert_eq!(caller.pool("/node_config/kubelet_configuration"), expected);
    }
}

#[tokio::test]
async fn what_is_busy_takes_no_writes() {
    let (caller, upgrade) = (Caller::start().await, "UpgradeCluster POST /api/v2/clusters/{c}/upgrade");
    let (next, one) = (json!({"next_version": "1.33.3-aliyun.1"}), json!({"count": 1}));
    caller.ack().hold_operations();
    caller.call(SCALE, one.clone()).await;
    assert_eq!(caller.refusal(SCALE, one.clone()).await, "ErrorNodePoolState");
    assert_eq!(caller.refusal(upgrade, next.clone()).await, "ErrorNodePoolState");
    caller.ack().release_operations();
    assert_eq!(caller.pool("/status/healthy_nodes"), 6);

    caller.ack().hold_operations();
    caller.call(upgrade, next).await;
    assert_eq!(caller.refusal(SCALE, one).await, "ErrorClusterState");
    caller.ack().release_operations();
    // Without `master_only`, the pools go along.
    assert_eq!(caller.pool("/node_components/0/version"), "1.33.3-aliyun.1");
}

#[tokio::test]
async fn lists_are_short_and_brief() {
    let caller = Caller::start().await;
    caller.ack().resize_pool("web", "main", 120).unwrap();
    for (query, count) in [("page_size=50", 10), ("pageSize=500", 100), ("pageNumber=2&pageSize=100", 20)] {
        let page = caller.get(&format!("DescribeClusterNodes GET /clusters/{{c}}/nodes?{query}")).await;
        assert_eq!(
            (page["nodes"].as_array().unwrap().len(), &page["page"]["total_count"]),
            (count, &json!(120))
        );
    }
    caller.ack().add_cluster_in("ap-southeast-1", "far");
    let listed = caller.get("DescribeClustersForRegion GET /regions/cn-hangzhou/clusters").await;
    let fields = ["name", "master_url", "maintenance_window"].map(|key| each(&listed["clusters"], key));
    assert_eq!(json!(fields), json!([["web"], [null], [null]]));
}

#[tokio::test]
async fn a_task_echoes_secrets_and_subscriptions_are_never_released() {
    let caller = Caller::start().await;
    let body = json!({"scaling_group": {"login_password": "Made-up-1", "instance_charge_type": "PrePaid"}});
    caller.call(MODIFY, body.clone()).await;
    assert_eq!(caller.last_task()["parameters"], body);
    assert!(caller.sandbox.secrets().contains(&"Made-up-1".to_owned()));

    let task = caller.get("DeleteCluster DELETE /clusters/{c}").await["task_id"].take();
    assert_eq!(
        caller.get(&format!("DescribeTaskInfo GET /tasks/{}", task.as_str().unwrap())).await["state"],
        "success"
    );
    let released = caller.ack().released("web");
    let kinds = Vec::from_iter(released.iter().map(|id| id.split('-').next().unwrap()));
    assert_eq!((kinds, caller.ack().cluster("web")), (vec!["lb", "sg", "ngw"], None));
}

#[tokio::test]
async fn a_policy_forgets_what_is_left_out_and_needs_its_addon() {
    let caller = Caller::start().await;
    let name = caller.ack().add_policy("web", "ACKAllowedRepos", "repos: [a]").unwrap();
    caller.ack().set_policy("web", &name, "policy_scope", "shop").unwrap();
    let modify = "ModifyPolicyInstance PUT /clusters/{c}/policies/ACKAllowedRepos";
    caller.call(modify, json!({"instance_name": name, "action": "deny"})).await;
    let policy = &caller.ack().policies("web")[0];
    assert_eq!(
        ["policy_action", "policy_scope", "policy_parameters"].map(|key| &policy[key]),
        ["deny", "*", ""]
    );
    caller.ack().remove_policy_addon("web").unwrap();
    let refusal = caller.refusal("DescribePolicyInstances GET /clusters/{c}/policies", Value::Null).await;
    assert_eq!(refusal, "ErrorAddonNotInstalled");
}
