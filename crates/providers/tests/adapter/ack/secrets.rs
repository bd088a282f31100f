use base64::prelude::{BASE64_STANDARD, Engine};
use quarterdeck_core::secret::REDACTED;

use super::tasks::task;
use super::*;

#[track_caller]
fn assert_clean(read: &impl std::fmt::Debug) {
    let shown = format!("{read:?}");
    assert!(!shown.contains("marker") && shown.contains(REDACTED), "{shown}");
}

#[tokio::test]
async fn a_cluster_and_its_pools_are_read_without_their_secrets() {
    let addon = json!({"name": "logs", "config": json!({"AccessKeySecret": "marker-in-config"}).to_string()});
    let cluster = with(
        cluster("c1"),
        json!({
            "meta_data": json!({"Addons": [addon]}).to_string(),
            "parameters": {"WorkerLoginPassword": "marker-in-parameters", "Key": "-----BEGIN PRIVATE KEY-----marker"},
            "rrsa_config": {"max_oidc_token_expiration": "12h"},
        }),
    );
    let open = json!({
        "scaling_group": {"key_pair": "ops", "instance_metadata_options": {"http_tokens": "required"}, "image_id": "a ******** b"},
        "node_config": {"kubelet_configuration": {"featureGates": {"ServiceAccountTokenJTI": "true"}}},
        "kubernetes_config": {"labels": [{"key": "token-tier", "value": "gold"}]},
    });
    let hidden = json!({
        "scaling_group": {"login_password": "********"},
        "kubernetes_config": {"user_data": "marker-user-data", "pre_user_data": "marker-pre-user-data"},
        "node_components": [{"config": {"envs": [{"name": "PROXY_PASSWORD", "value": "marker-in-env"}]}}],
    });
    let node =
        json!({"instance_id": "i-1", "nodepool_id": "np1", "error_message": "marker-user-data failed"});
    let event = json!({"event_id": "e-1", "data": {"message": format!("{SECRET} ran marker-pre-user-data")}});
    let gateway = Gateway::answering(vec![
        (LIST, json!({"clusters": [cluster]})),
        ("DescribeClusterDetail", cluster),
        ("DescribeClusterNodePools", json!({"nodepools": [with(with(pool("np1"), open.clone()), hidden)]})),
        ("DescribeClusterNodes", json!({"nodes": [node]})),
        ("DescribeClusterEvents", json!({"events": [event]})),
        ("DescribeTaskInfo", task(json!({"state": "fail", "error": {"message": "marker-user-data failed"}}))),
    ]);
    let connection = gateway.await.connect();
    assert_clean(&connection.list_clusters(REGION).await.unwrap());
    let cluster = read(&connection).await;
    assert_clean(&cluster);
    assert_clean(&connection.read_task(REGION, "T-1").await.unwrap());
    assert_eq!(cluster.at("/rrsa_config/max_oidc_token_expiration"), "12h");
    let pool = &cluster.children[0].document;
    assert_eq!(with(pool.clone(), open), *pool);
}

#[tokio::test]
async fn a_tasks_secrets_are_taken_from_all_that_quotes_them() {
    let quote = "tried marker-password and marker-in-a-pair, then --token=marker-in-text";
    let listed = task(json!({"state": "fail", "error": {"code": "400", "message": quote}}));
    let whole = with(
        listed.clone(),
        json!({
            "parameters": {"count": 2, "body": r#"{"login_password": "marker-password"}"#,
                "list": [{"key": "db_password", "value": "marker-in-a-pair"}]},
            "outputs": {"kubeconfig": "users:\n- user:\n    client-key-data: marker"},
            "stages": [{"message": quote, "outputs": {"token": "marker-in-outputs"}}],
            "events": [{"message": quote, "reason": quote}],
            "task_result": [{"data": quote}],
        }),
    );
    let gateway = Gateway::answering(vec![
        ("DescribeTaskInfo", whole),
        ("DescribeClusterTasks", json!({"tasks": [listed]})),
        (
            "DescribeClusterEvents",
            json!({"events": [{"event_id": "e-1", "data": {"message": quote, "reason": quote}}]}),
        ),
    ]);
    let connection = gateway.await.connect();
    let task = connection.read_task(REGION, "T-1").await.unwrap().unwrap();
    assert_clean(&task);
    assert_eq!(task.document["parameters"]["count"], 2);
    assert_clean(&read(&connection).await);
}

#[tokio::test]
async fn a_gap_is_scrubbed_like_any_error() {
    let gateway =
        Gateway::start(|call| fault(400, SECRET).filter(|_| call.is("DescribeClusterEvents"))).await;
    assert_clean(&read(&gateway.connect()).await.gaps);
}

#[tokio::test]
async fn a_task_quotes_no_authority_no_flag_and_no_part_of_a_script() {
    let script = "#!/bin/bash\nmount-share marker-in-a-line\nexport DB_PASSWORD=marker-in-a-value\n";
    let pool = with(pool("np1"), json!({"kubernetes_config": {"user_data": BASE64_STANDARD.encode(script)}}));
    let quote =
        "`mount-share marker-in-a-line` failed; marker-in-a-value is wrong; ran join --token marker-flag";
    let failed =
        json!({"state": "fail", "error": {"message": quote}, "parameters": {"user_ca": "marker-ca"}});
    let gateway = Gateway::answering(vec![
        ("DescribeClusterNodePools", json!({"nodepools": [pool]})),
        ("DescribeTaskInfo", task(failed)),
    ]);
    let connection = gateway.await.connect();
    read(&connection).await;
    assert_clean(&connection.read_task(REGION, "T-1").await.unwrap());
}
