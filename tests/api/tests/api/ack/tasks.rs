//! ACK's own tasks, as they are imported.

use super::driver::Driver;
use super::*;

/// A server, and someone else's task that has these `fields`, once its report has been read.
async fn imported(shop: &Shop, fields: Value) -> (Server, Value) {
    let driver = Driver::new(shop);
    let theirs = &driver.send("RepairClusterNodePool", None, json!({})).await.unwrap();
    driver.finish();
    for (field, value) in fields.as_object().unwrap() {
        shop.cloud.set_task("shop", theirs, field, value.clone()).unwrap();
    }
    let (api, ..) = shop.serve().await;
    let found = api.get_until(&format!("/tasks?q={theirs}"), |page| page["total"] == 1).await;
    let task = api.task_until(&found["items"][0], |task| task["unread"] == false).await;
    (api, task)
}

#[tokio::test]
async fn a_long_feed_is_imported_once_and_then_only_its_start_is_read() {
    let shop = Shop::new().await;
    shop.cloud.add_past_tasks("shop", 25).unwrap();
    let (api, ..) = shop.serve().await;
    let listed = api.get_until("/tasks?origin=provider&limit=100", |page| page["total"] == 25).await;
    for task in items(&listed) {
        let task = api.task_until(task, |task| task["unread"] == false).await;
        assert!(task["stages"].as_array().unwrap().len() > 1, "{task:#}");
    }
    api.shut_down().await;

    let before = shop.world.sandbox.requests().len();
    shop.cloud.resize_pool("shop", "web", 4).unwrap();
    let (api, _, pool) = shop.serve().await;
    api.get_until(&format!("/fleets/{}", id(&pool)), |pool| pool["size"] == 4).await;
    let later = shop.world.sandbox.requests().split_off(before);
    let about_tasks = Vec::from_iter(later.iter().filter(|request| request.path.contains("/tasks")));
    assert!(
        !about_tasks.is_empty() && about_tasks.iter().all(|it| it.path.contains("page_number=1&")),
        "{about_tasks:#?}"
    );
    assert_eq!(api.get("/tasks?origin=provider").await["total"], 25);
}

#[tokio::test]
async fn a_failed_task_has_its_stage_events_results_parameters_and_times() {
    let shop = Shop::new().await;
    let pool = shop.cloud.pool("shop", "web").unwrap()["nodepool_info"]["nodepool_id"].take();
    let fields = json!({
        "task_type": "nodepool_node_remove", "state": "fail", "current_stage": "DrainNodes",
        "target": {"id": pool, "type": "nodepool"}, "error": {"code": "400", "message": "A budget forbids it"},
        "created": "2026-05-01T08:00:00.5+08:00", "parameters": {"drain_node": true},
        "stages": [
            {"state": "success", "start_time": "2026-05-01 08:00:01", "end_time": "2026-05-01 08:00:11"},
            {"state": "failed", "start_time": "2026-05-01 08:00:11", "message": "Two pods stay"},
        ],
        "events": [{"timestamp": "1777593612345", "level": "Warning", "reason": "DrainFailed", "message": "No"}],
        "task_result": [{"data": "i-1", "status": "failed"}],
    });
    let (api, task) = imported(&shop, fields).await;
    let pool = api.fleet("shop", "web").await;
    let task = api.task_until(&task, |task| task["target"] == pool["id"]).await;
    let pick = |value: &Value, keys: &[&str]| Value::from_iter(keys.iter().map(|key| value[key].clone()));
    assert_eq!(
        pick(&task, &["kind", "title", "state", "started_at"]),
        json!(["fleet.remove_nodes", "Remove nodes (web)", "failed", "2026-05-01T00:00:00.500Z"])
    );
    assert_eq!(task["error"]["message"], "A budget forbids it (400)");
    let stage = |n: usize| {
        pick(&task["stages"][n], &["name", "state", "started_at", "local_start", "seconds", "message"])
    };
    assert_eq!(stage(0), json!(["Stage 1", "succeeded", null, "2026-05-01 08:00:01", 10, null]));
    assert_eq!(stage(1), json!(["DrainNodes", "failed", null, "2026-05-01 08:00:11", null, "Two pods stay"]));
    assert_eq!(
        pick(&task["events"][0], &["at", "reason"]),
        json!(["2026-05-01T00:00:12.345Z", "DrainFailed"])
    );
    assert_eq!(pick(&task["results"][0], &["item", "state"]), json!(["i-1", "failed"]));
    assert_eq!(task["parameters"]["drain_node"], true);
}

#[tokio::test]
async fn a_success_with_failed_items_says_so() {
    let shop = Shop::new().await;
    let results = json!([{"data": "i-1", "status": "success"}, {"data": "i-2", "status": "failed"}]);
    let (_api, task) = imported(&shop, json!({"state": "success", "task_result": results})).await;
    assert!(
        task["state"] == "succeeded" && task["failed_items"] == 1 && says(&task["note"], "i-2"),
        "{task:#}"
    );
}

#[tokio::test]
async fn a_tasks_secrets_never_reach_the_store() {
    let shop = Shop::new().await;
    let quote = "Could not log in with MARKER-password";
    let fields = json!({
        "state": "fail", "error": {"message": quote}, "stages": [{"message": quote}], "events": [{"message": quote}],
        "parameters": {"login_password": "MARKER-password", "pool": r#"{"user_data": "MARKER-user-data"}"#},
    });
    let (api, task) = imported(&shop, fields).await;
    assert!(!says(&task, "MARKER") && says(&task["error"], "log in with [redacted]"), "{task:#}");
    api.shut_down().await;
    let files = std::fs::read_dir(shop.world.dir.path()).unwrap().map(|entry| entry.unwrap().path());
    let database = files
        .filter(|file| file.to_string_lossy().contains(".db"))
        .flat_map(|file| std::fs::read(file).unwrap());
    let stored = String::from_utf8_lossy(&Vec::from_iter(database)).into_owned();
    assert!(stored.contains("login_password") && !stored.contains("MARKER"));
}
