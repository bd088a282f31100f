//! A list that cannot be read says nothing of what is on it.

use super::*;

fn refuse(shop: &Shop, path: &str) {
    let refusal = Effect::fail(400, r#"{"code": "APISERVER.403", "message": "not just now"}"#);
    shop.inject(Fault { method: Some("GET".into()), ..Fault::new(path, refusal) });
}

#[tokio::test]
async fn an_edit_of_a_policy_waits_while_policies_cannot_be_read() {
    let shop = Shop::new().await;
    shop.cloud.add_policy("shop", "ACKAllowedRepos", "repos: [one/]").unwrap();
    let (api, cluster, _) = shop.serve().await;
    let policy = api.get(&format!("/items?kind=policy&parent={}", id(&cluster))).await["items"][0].clone();
    let plan = api.plan("policy.edit", &policy, json!({"policy_action": "deny"})).await;
    refuse(&shop, "/policies");
    api.try_plan("policy.edit", &policy, json!({"policy_action": "deny"})).await.expect(502);
    let task = api.apply(&plan).await;
    api.task_until(&task, |task| task["state"] == "queued" && says(&task["note"], "not just now")).await;
    shop.world.sandbox.clear_faults();
    api.outcome(&task, "succeeded").await;
}

#[tokio::test]
async fn nodes_that_cannot_be_listed_are_not_taken_as_removed() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    shop.cloud.hold_operations();
    let input = json!({"instance_ids": [shop.cloud.nodes("shop", "web")[0]["instance_id"]]});
    let task = api.start("fleet.remove_nodes", &pool, input).await;
    api.task_until(&task, |task| task["children"][0]["state"] == "running").await;
    shop.cloud.set_cluster("shop", "state", "unavailable").unwrap();
    refuse(&shop, "/nodes");
    shop.cloud.release_operations();
    let waiting = api
        .task_until(&task, |task| {
            task["children"][0]["state"] == "succeeded" && says(&task["note"], "not just now")
        })
        .await;
    assert_eq!(waiting["state"], "running");
    shop.cloud.set_cluster("shop", "state", "running").unwrap();
    shop.world.sandbox.clear_faults();
    api.outcome(&task, "succeeded").await;
}
