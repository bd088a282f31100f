use axum::response::IntoResponse;
use quarterdeck_core::secret::REDACTED;
use quarterdeck_core::text::is_uuid;

use super::*;

/// The body that `step` is sent with, when a read of `action` gives `fresh`.
async fn body_of(action: &'static str, fresh: Value, step: Step) -> Result<Value, SendError> {
    let (gateway, operation) = (Gateway::answering(vec![(action, fresh)]).await, step.operation.clone());
    let sent = send(&gateway.connect(), step).await;
    assert_eq!(gateway.calls(&operation).len(), usize::from(sent.is_ok()));
    sent.map(|_| gateway.last().body())
}

async fn pool_edit(step: Step) -> Result<Value, SendError> {
    let fresh = json!({
        "auto_scaling": {"enable": true, "min_instances": 1, "max_instances": 9, "type": "cpu"},
        "scaling_group": {"desired_size": 2, "login_password": "********"},
        "kubernetes_config": {"labels": [{"key": "a", "value": "real"}], "taints": [{"key": "t"}], "user_data": "x"},
        "management": {"enable": true, "auto_repair": false, "auto_repair_policy": {"restart_node": true}, "upgrade_config": {"surge": 1}},
        "node_config": {"kubelet_configuration": {"maxPods": 64, "readOnlyPort": 0, "newKey": "kept", "cpuManagerPolicy": "",
            "tracing": {"endpoint": ""}, "evictionHard": {"memory.available": "1Gi", "nodefs.available": "5%"}}},
    });
    body_of("DescribeClusterNodePoolDetail", with(pool("np1"), fresh), step).await
}

#[tokio::test]
async fn a_pools_edit_sends_only_its_own_groups_and_completes_those() {
    let labels = |value: &str| json!({"kubernetes_config": {"labels": [{"key": "a", "value": value}, {"key": "b", "value": ""}]}});
    let emptied = json!({"scaling_group": {"desired_size": 0}});
    for (patch, sent) in [
        (labels("new"), labels("new")),
        (labels(REDACTED), labels("real")),
        (emptied.clone(), emptied),
        (json!({"kubernetes_config": {"taints": null}}), json!({"kubernetes_config": {"taints": []}})),
        (
            json!({"auto_scaling": {"max_instances": 5}}),
            json!({"auto_scaling": {"enable": true, "min_instances": 1, "max_instances": 5}}),
        ),
        (
            json!({"management": {"auto_repair": true}}),
            json!({"management": {"enable": true, "auto_repair": true, "auto_repair_policy": {"restart_node": true}}}),
        ),
    ] {
        let options = json!({"update_nodes": true});
        let step = Step { options: options.clone(), ..step("ModifyClusterNodePool", patch) };
        assert_eq!(pool_edit(step).await.unwrap(), with(sent, options));
    }
    let stray = json!({"kubernetes_config": {"labels": [{"key": "b", "value": REDACTED}]}});
    assert!(matches!(pool_edit(step("ModifyClusterNodePool", stray)).await, Err(SendError::Refused(_))));
}

#[tokio::test]
async fn kubelet_settings_go_whole_under_their_other_name() {
    let patch = json!({"maxPods": null, "eventBurst": 20, "evictionHard": {"memory.available": "2Gi"}});
    let options = json!({"rolling_policy": {"max_parallelism": 2}});
    let sent = pool_edit(Step { options: options.clone(), ..step("ModifyNodePoolNodeConfig", patch) }).await;
    let whole = json!({"readOnlyPort": 0, "newKey": "kept", "eventBurst": 20,
        "evictionHard": {"memory.available": "2Gi", "nodefs.available": "5%"}});
    assert_eq!(sent.unwrap(), with(json!({"kubelet_config": whole}), options));
}

#[tokio::test]
async fn a_clusters_edit_is_renamed_completed_and_given_a_token() {
    let window = json!({"enable": true, "duration": "3h", "weekly_period": "Monday"});
    let fresh = with(cluster("c1"), json!({"maintenance_window": window, "deletion_protection": true}));
    let patch = json!({"name": "shop", "maintenance_window": {"duration": "4h"}});
    let sent = body_of("DescribeClusterDetail", fresh, step("ModifyCluster", patch)).await.unwrap();
    assert!(is_uuid(sent["client_token"].as_str().unwrap()));
    let expected =
        json!({"cluster_name": "shop", "maintenance_window": with(window, json!({"duration": "4h"}))});
    assert_eq!(with(sent, json!({"client_token": null})), expected);
}

#[tokio::test]
async fn a_policys_edit_keeps_what_it_leaves_out_or_is_refused() {
    let kept = json!({"repos": ["a"], "n": 1});
    for (written, parameters) in [
        (kept.to_string().as_str(), Some(&kept)),
        (r#""repos": [ "a" ], "n": 1"#, Some(&kept)),
        ("repos:\n- a\n\"n\": 1\n", Some(&kept)),
        ("", Some(&json!({}))),
        ("repos: [a", None),
        ("words", None),
    ] {
        let names = json!({"policy_name": "Repos", "instance_name": "one"});
        let fresh = with(
            names.clone(),
            json!({"policy_action": "deny", "policy_scope": "a, b", "policy_parameters": written}),
        );
        let listed =
            json!([with(fresh.clone(), json!({"instance_name": "one-more", "policy_scope": "*"})), fresh]);
        let edit = step("ModifyPolicyInstance", with(names, json!({"action": "warn"})));
        let expected =
            parameters.map(|kept| json!({"instance_name": "one", "action": "warn", "namespaces": ["a", "b"], "parameters": kept}));
        assert_eq!(body_of("DescribePolicyInstances", listed, edit).await.ok(), expected, "{written}");
    }
}

#[tokio::test]
async fn a_failed_read_before_an_edit_is_never_unknown() {
    for (status, code, expected) in [(404, "ErrorNodePoolNotFound", "Refused"), (302, "", "NotNow")] {
        let gateway = Gateway::start(move |_| fault(status, code)).await;
        let failure = send(&gateway.connect(), step("ModifyNodePoolNodeConfig", json!({"maxPods": 1}))).await;
        assert!(format!("{:?}", failure.unwrap_err()).starts_with(expected));
        assert!(gateway.all().iter().all(|call| call.method == "GET"));
    }
}

#[tokio::test]
async fn any_success_is_acceptance_and_no_other_call_is_made() {
    let gateway = Gateway::start(|call| Some(["", "<html>", "[]"][call.earlier].into_response())).await;
    let connection = gateway.connect();
    for _ in 0..3 {
        assert_eq!(
            send(&connection, step("CreateCluster", json!({"name": "a"}))).await,
            Ok(Receipt::default())
        );
    }
    let bodies = Vec::from_iter(gateway.all().iter().map(Call::body));
    assert!(bodies[0]["region_id"] == REGION && bodies[0]["client_token"] != bodies[1]["client_token"]);
    for operation in
        ["PauseClusterUpgrade", "ModifyClusterTags", "ScaleClusterNodePool", "DescribeClusterUserKubeconfig"]
    {
        assert!(matches!(send(&connection, step(operation, json!({}))).await, Err(SendError::Refused(_))));
    }
    let elsewhere = step("CreateCluster", json!({"name": "a", "region_id": "ap-1"}));
    assert!(matches!(send(&connection, elsewhere).await, Err(SendError::Refused(_))));
    assert_eq!(gateway.all().len(), 3);
}

#[tokio::test]
async fn a_kubeconfig_is_short_lived_reachable_and_runs_nothing() {
    let config = |user: Value| {
        let file = json!({"clusters": [{"name": "k", "cluster": {"server": "https://192.0.2.1:6443"}}],
            "users": [{"name": "u", "user": user}], "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}]});
        json!({"config": file.to_string()})
    };
    let gateway =
        Gateway::start(move |call| match (call.is("DescribeClusterUserKubeconfig"), call.earlier) {
            (true, 0..3) => ok(&config(json!({"token": "t"}))),
            (true, _) => ok(&config(json!({"token": "t", "exec": {"command": "true"}}))),
            _ => None,
        });
    let gateway = gateway.await;
    let connection = gateway.connect();
    let mut cluster = read(&connection).await;
    for (public, private) in [("https://192.0.2.1:6443", false), ("", true)] {
        cluster.document["master_url"] = json!({"api_server_endpoint": public}).to_string().into();
        assert_eq!(connection.kubeconfig(REGION, &cluster).await.unwrap().file_name, "web-c1.kubeconfig");
        assert_eq!(
            gateway.last().uri.query().unwrap(),
            format!("PrivateIpAddress={private}&TemporaryDurationMinutes=60")
        );
    }
    let download = async |minutes: Value| {
        let step = step("DescribeClusterUserKubeconfig", json!({"TemporaryDurationMinutes": minutes}));
        connection.download(REGION, Some("c1"), &step).await.map(drop)
    };
    for minutes in [json!(0), json!(14), json!(4321), json!("")] {
        assert_error!(download(minutes).await.unwrap_err(), Invalid, "15 to 4320");
    }
    download(json!(15)).await.unwrap();
    assert_eq!(gateway.last().query()["TemporaryDurationMinutes"], "15");
    assert_error!(download(Value::Null).await.unwrap_err(), Provider, "`exec`");
}

#[tokio::test]
async fn a_given_client_token_is_kept() {
    let gateway = Gateway::answering(vec![]).await;
    send(&gateway.connect(), step("CreateCluster", json!({"name": "a", "client_token": "mine"})))
        .await
        .unwrap();
    assert_eq!(gateway.last().body()["client_token"], "mine");
}
