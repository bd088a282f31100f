//! 3. Success is observed, not assumed.

use crate::prelude::*;

#[tokio::test]
async fn an_accepted_write_that_does_nothing_is_unknown_until_a_read_settles_it() {
    let world = World::new().await;
    world.sandbox.inject(Fault::once("POST", "/resize", Effect::Ignore));
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    assert!(says(&api.outcome(&task, "unknown").await["error"], "Accepted, but cannot be confirmed"));

    world.sandbox.magnum().set_group("web", "gpu", "node_count", 5).unwrap();
    let task = api.task_until(&task, |task| task["state"] == "succeeded").await;
    assert_eq!((&task["error"], &task["stages"][0]["state"]), (&Value::Null, &json!("succeeded")));
    assert_eq!(world.writes(), ["POST resize"]);
}

#[tokio::test]
async fn a_task_runs_while_the_provider_works_and_fails_if_the_work_does() {
    let world = World::new().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    api.task_until(&task, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
    api.refreshes(2).await;
    assert_eq!(api.task_until(&task, |_| true).await["state"], "running");

    world.sandbox.magnum().set_group("web", "gpu", "status_reason", "No valid host was found").unwrap();
    world.sandbox.magnum().set_group("web", "gpu", "status", "UPDATE_FAILED").unwrap();
    assert_eq!(api.outcome(&task, "failed").await["error"]["message"], "No valid host was found");
}

#[tokio::test]
async fn a_cluster_that_fails_after_its_202_gives_the_providers_reason() {
    let world = World::new().await;
    let api = world.serve().await;
    let task = api.start("cluster.create", &api.connection().await, new_cluster("will-fail")).await;
    let task = api.outcome(&task, "failed").await;
    let reason = world.sandbox.magnum().cluster("will-fail").unwrap()["status_reason"].clone();
    assert!(reason.is_string() && task["error"]["message"] == reason);
    let cluster = api.get(&format!("/clusters/{}", task["cluster"].as_str().unwrap())).await;
    assert_eq!((&cluster["phase"], &cluster["sections"][0]["title"]), (&json!("failed"), &json!("Faults")));
    assert_eq!(api.get("/audit?q=will-fail").await["items"][0]["outcome"], "failed");
    assert_eq!(api.get("/tasks").await["total"], 1);
}

#[tokio::test]
async fn an_ignored_delete_does_not_succeed() {
    let world = World::new().await;
    world.sandbox.inject(Fault::once("DELETE", "/v1/clusters", Effect::Ignore));
    let api = world.serve().await;
    api.outcome(&api.start("cluster.delete", &api.cluster("web").await, json!({})).await, "unknown").await;
    assert_eq!(api.get("/clusters").await["total"], 1);
}
