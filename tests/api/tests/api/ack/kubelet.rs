//! Kubelet settings, and a change that follows the task that ACK names.

use quarterdeck_core::document::put;

use super::*;

pub const ACTION: &str = "fleet.configure_kubelet";
const ROOT: &str = "/node_config/kubelet_configuration";

pub fn settings(values: Value) -> Value {
    let mut input = json!({});
    put(&mut input, ROOT, values);
    input
}

async fn start(api: &Client, pool: &Value, values: Value, options: Value) -> Value {
    let request =
        json!({"action": ACTION, "target": id(pool), "input": settings(values), "options": options});
    api.apply(&api.post("/plans", request).await.expect(201)).await
}

fn stored(shop: &Shop) -> Value {
    shop.cloud.pool("shop", "web").unwrap().pointer(ROOT).unwrap().clone()
}

fn node_name(shop: &Shop, index: usize) -> String {
    shop.cloud.nodes("shop", "web")[index]["node_name"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn other_settings_survive_whether_ack_merges_or_replaces() {
    for replaces in [false, true] {
        let shop = Shop::new().await;
        shop.cloud.set_kubelet_replaces(replaces);
        let before =
            json!({"maxPods": 64, "evictionHard": {"memory.available": "300Mi", "nodefs.available": "10%"}});
        shop.cloud.set_pool("shop", "web", ROOT, before).unwrap();
        let (api, _, pool) = shop.serve().await;
        let edit =
            json!({"evictionHard": {"memory.available": "1Gi"}, "featureGates": {"TokenRequest": true}});
        let plan = api.plan(ACTION, &pool, settings(edit)).await;
        assert_eq!(plan["consequences"][0], "Restarts kubelet on 3 nodes, 1 at a time.");
        shop.cloud.set_pool("shop", "web", &format!("{ROOT}/podPidsLimit"), 4096).unwrap();

        let task = api.outcome(&api.apply(&plan).await, "succeeded").await;
        let wanted = json!({
            "maxPods": 64,
            "podPidsLimit": 4096,
            "evictionHard": {"memory.available": "1Gi", "nodefs.available": "10%"},
            "featureGates": {"TokenRequest": true},
        });
        assert_eq!(stored(&shop), wanted);
        shop.received(&["ModifyNodePoolNodeConfig"]);
        let policy = json!({"max_parallelism": 1, "max_failed_nodes": 0});
        assert_eq!(
            shop.world.sandbox.writes()[0].body,
            json!({"kubelet_config": wanted, "rolling_policy": policy})
        );

        let [child] = task["children"].as_array().unwrap().as_slice() else { panic!("{task:#}") };
        assert_eq!(child["provider_id"], shop.cloud.tasks("shop")[0]["task_id"]);
        assert_eq!((&child["parent_inferred"], &child["target"]), (&json!(false), &pool["id"]));
        assert_eq!(api.get("/tasks?origin=console,provider").await["total"], 1);
        let theirs = api.get("/tasks?origin=observed").await;
        let changes = api.get(&format!("/tasks/{}", id(&theirs["items"][0]))).await["changes"].take();
        assert_eq!(column(&json!({"items": changes}), "path"), [format!("{ROOT}/podPidsLimit")]);
    }
}

#[tokio::test]
async fn the_last_entry_of_a_map_or_a_list_can_be_removed() {
    let shop = Shop::new().await;
    let before = json!({"featureGates": {"InPlacePodVerticalScaling": true}, "clusterDNS": ["192.0.2.1"]});
    shop.cloud.set_pool("shop", "web", ROOT, before).unwrap();
    let (api, _, pool) = shop.serve().await;
    api.change(ACTION, &pool, settings(json!({"featureGates": null, "clusterDNS": null}))).await;
    assert_eq!(
        shop.world.sandbox.writes()[0].body["kubelet_config"],
        json!({"featureGates": {}, "clusterDNS": []})
    );
}

#[tokio::test]
async fn new_values_in_the_pool_are_no_success_while_the_rollout_runs_or_once_it_has_failed() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    shop.cloud.hold_operations();
    shop.cloud.fail_next("kubelet did not come back");
    let task = start(&api, &pool, json!({"maxPods": 50}), Value::Null).await;
    api.task_until(&task, |task| task["children"][0]["state"] == "running").await;
    shop.cloud.set_pool("shop", "web", "/status/state", "active").unwrap();
    api.refreshes(2).await;
    assert_eq!(
        (&stored(&shop)["maxPods"], &api.task_until(&task, |_| true).await["state"]),
        (&json!(50), &json!("running"))
    );

    shop.cloud.release_operations();
    let failed = api.outcome(&task, "failed").await;
    assert!(says(&failed["error"], "kubelet did not come back"), "{failed:#}");

    // The pool has the values, so only asking for it again reaches the nodes.
    let repeated = api.try_plan(ACTION, &pool, settings(json!({"maxPods": 50}))).await.expect(422);
    assert_eq!(repeated["errors"][0]["path"], "/options/again");
    // Any other edit would carry them there too.
    let other = api.plan(ACTION, &pool, settings(json!({"eventBurst": 20}))).await;
    assert!(other["confirm"] == "web" && says(&other["consequences"], "maxPods = 50"), "{other:#}");
    let misplaced = api.try_plan(ACTION, &pool, json!({"rolling_policy": {"max_parallelism": 2}})).await;
    assert!(says(&misplaced.expect(422), "Give this in `options`"));
    let node = node_name(&shop, 1);
    let again = start(&api, &pool, json!({}), json!({"again": true, "node_names": [node]})).await;
    api.outcome(&again, "succeeded").await;
    let other = api.plan(ACTION, &pool, settings(json!({"eventBurst": 20}))).await;
    assert!(says(&other["consequences"], "chosen nodes only"), "{other:#}");
    let sent = &shop.world.sandbox.writes()[1].body;
    assert_eq!((&sent["node_names"], &sent["kubelet_config"]["maxPods"]), (&json!([node]), &json!(50)));
}

#[tokio::test]
async fn a_rollout_that_succeeds_with_a_failed_node_fails_the_change() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    shop.cloud.fail_items(&[node_name(&shop, 2)]);
    let task =
        start(&api, &pool, json!({"maxPods": 50}), json!({"rolling_policy": {"max_failed_nodes": 1}})).await;
    let task = api.outcome(&task, "failed").await;
    assert!(says(&task["error"], "1 of 3 items failed") && task["failed_items"] == 1, "{task:#}");
    let child = &task["children"][0];
    assert!(child["state"] == "succeeded" && child["failed_items"] == 1 && says(&child["note"], "1 of 3"));
}

#[tokio::test]
async fn a_rollout_that_is_accepted_and_ignored_ends_unknown_even_if_the_values_show() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    shop.inject(Fault::new("/node_config", Effect::Ignore));
    let task = start(&api, &pool, json!({"maxPods": 50}), Value::Null).await;
    api.task_until(&task, |task| says(&task["events"], "accepted")).await;
    shop.cloud.set_pool("shop", "web", &format!("{ROOT}/maxPods"), 50).unwrap();
    api.outcome(&task, "unknown").await;
}

#[tokio::test]
async fn after_a_lost_reply_the_task_is_inferred_and_nothing_is_sent_again() {
    let shop = Shop::new().await;
    shop.cloud.add_past_tasks("shop", 25).unwrap();
    let (api, _, pool) = shop.serve().await;
    shop.inject(Fault::new("/node_config", Effect::DropReply));
    let task = api.change(ACTION, &pool, settings(json!({"maxPods": 50}))).await;
    assert_eq!(
        column(&json!({"items": task["children"]}), "provider_id"),
        [&shop.cloud.tasks("shop")[25]["task_id"]]
    );
    assert_eq!(task["children"][0]["parent_inferred"], true);
    shop.received(&["ModifyNodePoolNodeConfig"]);
}

#[tokio::test]
async fn a_task_is_followed_by_its_id_while_the_list_of_tasks_is_refused() {
    let shop = Shop::new().await;
    let (api, cluster, pool) = shop.serve().await;
    let list = format!("/clusters/{}/tasks", cluster["provider_id"].as_str().unwrap());
    shop.inject(Fault::new(&list, Effect::fail(403, r#"{"code": "Forbidden.RAM", "message": "no"}"#)));
    let task = api.change(ACTION, &pool, settings(json!({"maxPods": 50}))).await;
    assert_eq!(task["children"][0]["state"], "succeeded");
}
