//! What becomes of a change when ACK's task, or its cluster, is not as usual.

use super::driver::Driver;
use super::kubelet::{ACTION, settings};
use super::*;

fn refuse(shop: &Shop, path: &str, status: u16, code: &str) {
    let refusal = Effect::fail(status, json!({"code": code, "message": "no"}).to_string());
    shop.inject(Fault { method: Some("GET".into()), ..Fault::new(path, refusal) });
}

#[tokio::test]
async fn a_cluster_that_stays_failed_or_stopped_can_be_edited() {
    let tags = json!([{"key": "a", "value": "b"}]);
    for (state, edit) in
        [("failed", json!({"name": "old", "tags": tags})), ("inactive", json!({"tags": tags}))]
    {
        let shop = Shop::new().await;
        shop.cloud.set_cluster("shop", "state", state).unwrap();
        let (api, cluster, _) = shop.serve().await;
        assert_eq!(api.change("cluster.edit", &cluster, edit).await["provider_status"], state);
    }
}

#[tokio::test]
async fn without_the_tasks_report_a_change_still_ends_and_says_what_it_could_not_see() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    refuse(&shop, "/tasks/T-", 403, "Forbidden.RAM");
    let task = api.change(ACTION, &pool, settings(json!({"maxPods": 50}))).await;
    assert!(says(&task["events"], "cannot be read in full"), "{task:#}");
}

#[tokio::test]
async fn a_report_that_is_not_found_at_first_is_waited_for() {
    let mut shop = Shop::new().await;
    shop.world.timing.quiet = Duration::from_secs(60);
    let (api, _, pool) = shop.serve().await;
    refuse(&shop, "/tasks/T-", 404, "ErrorTaskNotFound");
    shop.cloud.fail_items(&[shop.cloud.nodes("shop", "web")[0]["node_name"].as_str().unwrap()]);
    let request = json!({
        "action": ACTION,
        "target": id(&pool),
        "input": settings(json!({"maxPods": 50})),
        "options": {"rolling_policy": {"max_failed_nodes": 1}},
    });
    let task = api.apply(&api.post("/plans", request).await.expect(201)).await;
    api.task_until(&task, |task| task["children"][0]["state"] == "succeeded").await;
    api.refreshes(2).await;
    shop.world.sandbox.clear_faults();
    assert_eq!(api.outcome(&task, "failed").await["failed_items"], 1);
}

#[tokio::test]
async fn a_creation_that_fails_before_its_cluster_can_be_read_has_acks_reason() {
    let shop = Shop::new().await;
    let (api, ..) = shop.serve().await;
    let input = json!({"name": "new", "region_id": "cn-hangzhou", "vpcid": "vpc-1", "vswitch_ids": ["vsw-1"],
        "service_cidr": "172.21.0.0/20", "addons": [{"name": "terway-eniip"}]});
    refuse(&shop, "/clusters/c", 404, "ErrorClusterNotFound");
    shop.cloud.fail_next("no quota");
    let task = api.start("cluster.create", &api.connection().await, input).await;
    assert!(says(&api.outcome(&task, "failed").await["error"], "no quota"));
}

#[tokio::test]
async fn a_rollout_is_paused_while_its_cluster_cannot_be_read_and_its_change_follows_an_inferred_task() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    shop.cloud.hold_operations();
    shop.inject(Fault::new("/node_config", Effect::DropReply));
    let task = api.start(ACTION, &pool, settings(json!({"maxPods": 50}))).await;
    let theirs =
        api.task_until(&task, |task| task["children"][0]["state"] == "running").await["children"][0].clone();
    api.try_plan("task.pause", &task, Value::Null).await.expect(409);

    refuse(&shop, "/clusters/c", 403, "Forbidden.RAM");
    let order = api.start("task.pause", &theirs, Value::Null).await;
    api.task_until(&order, |order| order["provider_status"] == "pausing").await;
    shop.cloud.step();
    api.outcome(&order, "succeeded").await;
    shop.world.sandbox.clear_faults();
    api.outcome(&task, "paused").await;
}

#[tokio::test]
async fn an_event_is_stored_as_it_was_first_read() {
    let shop = Shop::new().await;
    let marker = "marker-in-an-event-1";
    let outsider = Driver::new(&shop);
    let old = outsider.send("ModifyCluster", None, json!({"deletion_protection": true})).await.unwrap();
    outsider.finish();
    shop.cloud.set_task("shop", &old, "parameters", json!({"login_password": marker})).unwrap();
    let (api, cluster, _) = shop.serve().await;
    let events = format!("/items?kind=event&parent={}", id(&cluster));
    shop.cloud.add_event("shop", "error", "Refused", &format!("{marker} is too weak")).unwrap();
    api.get_until(&events, |page| says(page, "[redacted] is too weak")).await;

    api.shut_down().await;
    shop.cloud.add_event("shop", "info", "Later", "after the restart").unwrap();
    let api = shop.world.serve().await;
    assert!(!says(&api.get_until(&events, |page| says(page, "after the restart")).await, marker));
}
