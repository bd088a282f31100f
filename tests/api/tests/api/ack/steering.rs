//! Pausing, resuming and cancelling ACK's tasks.

use super::driver::Driver;
use super::kubelet::{ACTION, settings};
use super::*;

/// A rollout of ours that moves only when it is told to.
async fn rollout(shop: &Shop, api: &Client, pool: &Value) -> Value {
    shop.cloud.hold_operations();
    let task = api.start(ACTION, pool, settings(json!({"maxPods": 50}))).await;
    api.task_until(&task, |task| task["children"][0]["state"] == "running").await
}

/// ACK passes through `passing`, which is not yet the result.
async fn steer(shop: &Shop, api: &Client, action: &str, target: &Value, passing: &str) {
    let order = api.start(action, target, Value::Null).await;
    let seen = api.task_until(&order, |order| order["provider_status"] == passing).await;
    assert_eq!(seen["state"], "running");
    shop.cloud.step();
    api.outcome(&order, "succeeded").await;
}

fn offered(task: &Value) -> Vec<&str> {
    let open = task["actions"].as_array().unwrap().iter().filter(|offer| offer["unavailable"].is_null());
    open.map(|offer| offer["action"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_change_pauses_and_resumes_with_its_task_and_keeps_its_place_in_the_queue() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let task = rollout(&shop, &api, &pool).await;
    assert_eq!(offered(&task), ["task.pause", "task.cancel"]);
    let behind = api.start("fleet.scale", &pool, size(4)).await;
    api.try_plan("task.resume", &task, Value::Null).await.expect(409);

    steer(&shop, &api, "task.pause", &task, "pausing").await;
    let paused = api.outcome(&task, "paused").await;
    assert_eq!(offered(&paused), ["task.resume", "task.cancel"]);
    // Confirming it again, as for a change that was never sent, would send it twice.
    api.post(&format!("/tasks/{}/resume", id(&task)), json!({})).await.expect(409);
    api.post(&format!("/tasks/{}/cancel", id(&task)), json!({"only_unsent": true})).await.expect(409);

    api.crash().await;
    let api = shop.world.serve().await;
    api.refreshes(2).await;
    assert_eq!(api.task_until(&behind, |_| true).await["state"], "queued");
    steer(&shop, &api, "task.resume", &task["children"][0], "resuming").await;
    api.task_until(&task, |task| task["state"] == "running").await;
    shop.cloud.release_operations();
    assert_eq!(offered(&api.outcome(&task, "succeeded").await), [""; 0]);
    api.outcome(&behind, "succeeded").await;
    shop.received(&["ModifyNodePoolNodeConfig", "PauseTask", "ResumeTask", "ModifyClusterNodePool"]);
    let audit = api.get("/audit").await;
    assert!(["task.pause", "task.resume"].iter().all(|action| column(&audit, "action").contains(action)));
}

#[tokio::test]
async fn a_cancelled_rollout_is_no_success_and_pauses_what_was_behind_it() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let task = rollout(&shop, &api, &pool).await;
    let behind = api.start("fleet.scale", &pool, size(4)).await;
    steer(&shop, &api, "task.cancel", &task, "cancelling").await;
    assert!(says(&api.outcome(&task, "cancelled").await["note"], "at the provider"));
    api.outcome(&behind, "paused").await;
    shop.received(&["ModifyNodePoolNodeConfig", "CancelTask"]);
}

#[tokio::test]
async fn to_stop_following_tells_ack_nothing() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let task = rollout(&shop, &api, &pool).await;
    api.post(&format!("/tasks/{}/cancel", id(&task)), json!({})).await.expect(200);
    api.post(&format!("/tasks/{}/cancel", id(&task["children"][0])), json!({})).await.expect(409);
    shop.cloud.release_operations();
    api.task_until(&task["children"][0], |child| child["state"] == "succeeded").await;
    shop.received(&["ModifyNodePoolNodeConfig"]);
}

#[tokio::test]
async fn an_order_that_is_ignored_or_overtaken_is_no_success_and_holds_nothing_up() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let task = rollout(&shop, &api, &pool).await;
    let behind = api.start("fleet.scale", &pool, size(4)).await;
    shop.inject(Fault::new("/pause", Effect::Ignore));
    api.outcome(&api.start("task.pause", &task, Value::Null).await, "unknown").await;

    let late = api.plan("task.cancel", &task, Value::Null).await;
    shop.cloud.release_operations();
    api.outcome(&behind, "succeeded").await;
    api.outcome(&api.apply(&late).await, "failed").await;
    shop.received(&["ModifyNodePoolNodeConfig", "PauseTask", "ModifyClusterNodePool"]);
}

#[tokio::test]
async fn someone_elses_task_is_steered_only_by_an_operator_and_where_ack_allows_it() {
    let mut shop = Shop::new().await;
    shop.world.connections +=
        &format!("[watch]\n{}read_only = true\nrefresh = '1s'\n", shop.cloud.connection_keys());
    let outsider = Driver::new(&shop);
    outsider.send("ModifyClusterNodePool", None, json!({"scaling_group": {"desired_size": 5}})).await;
    let (api, ..) = shop.serve().await;
    let running = async || {
        let page = api.get_until("/tasks?origin=provider&state=running", |page| page["total"] == 1).await;
        api.get(&format!("/tasks/{}", id(&page["items"][0]))).await
    };
    let scaling = running().await;
    assert_eq!(offered(&scaling), [""; 0]);
    assert!(says(&api.try_plan("task.pause", &scaling, Value::Null).await.expect(409), "only upgrades"));

    outsider.finish();
    api.outcome(&scaling, "succeeded").await;
    outsider.send("ModifyNodePoolNodeConfig", None, json!({"maxPods": 50})).await;
    let theirs = running().await;
    for (role, connections) in [("support", Value::Null), ("operator", json!(["watch"]))] {
        let caller = api.as_role(role, connections).await;
        assert_eq!(offered(&caller.task_until(&theirs, |_| true).await), [""; 0]);
        caller.try_plan("task.pause", &theirs, Value::Null).await.expect(403);
    }
    steer(&shop, &api.as_role("operator", json!(["asia"])).await, "task.pause", &theirs, "pausing").await;
    api.outcome(&theirs, "paused").await;
}

#[tokio::test]
async fn a_change_has_no_deadline_while_its_task_is_open() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let task = rollout(&shop, &api, &pool).await;
    shop.world
        .store
        .tamper(r#"UPDATE tasks SET work = replace(work, '"secs":7200', '"secs":0')"#)
        .await
        .unwrap();
    api.refreshes(3).await;
    assert_eq!(api.task_until(&task, |_| true).await["state"], "running");

    // Once ACK says something of the task that we do not know, the deadline applies.
    let theirs = shop.cloud.tasks("shop")[0]["task_id"].clone();
    shop.cloud.set_task("shop", theirs.as_str().unwrap(), "state", "dozing").unwrap();
    assert!(says(&api.outcome(&task, "unknown").await["error"], "time allowed"));
}
