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

#[tokio::test]
async fn having_nothing_to_send_is_success_only_if_a_read_says_so() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    let plan = api.plan("fleet.scale", &gpu, size(3)).await;
    world.sandbox.magnum().set_group("web", "gpu", "node_count", 7).unwrap();
    assert_eq!(api.outcome(&api.apply(&plan).await, "failed").await["error"]["code"], "conflict");

    // Magnum has the size already, but is still working on it.
    world.sandbox.magnum().set_group("web", "gpu", "status", "UPDATE_IN_PROGRESS").unwrap();
    let repeat = api.start("fleet.scale", &gpu, size(7)).await;
    api.task_until(&repeat, |task| says(&task["note"], "UPDATE_IN_PROGRESS")).await;
    world.sandbox.magnum().set_group("web", "gpu", "status", "UPDATE_FAILED").unwrap();
    api.outcome(&repeat, "failed").await;
    assert_eq!(world.writes(), [""; 0]);

    // Asking for the same size after a failure is a retry.
    api.change("fleet.scale", &gpu, size(7)).await;
    assert_eq!(world.writes(), ["POST resize"]);
}

#[tokio::test]
async fn a_change_that_is_rolled_back_has_failed() {
    let world = World::new().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    api.task_until(&task, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
    world.sandbox.magnum().set_group("web", "gpu", "status", "ROLLBACK_COMPLETE").unwrap();
    assert!(says(&api.outcome(&task, "failed").await["error"], "rolled back"));
}

#[tokio::test]
async fn a_create_that_got_no_clear_reply_does_not_take_anothers_cluster() {
    let world = World::new().await;
    let api = world.serve().await;
    let lab = api.connection().await;
    world.sandbox.inject(Fault::once("POST", "/v1/clusters", Effect::Delay(Duration::from_secs(1))));
    world.sandbox.inject(Fault::once("POST", "/v1/clusters", Effect::fail(503, "busy")));
    let second = api.plan("cluster.create", &lab, new_cluster("twin")).await;
    let first = api.start("cluster.create", &lab, new_cluster("twin")).await;
    until(async || world.writes(), |writes| !writes.is_empty()).await;
    let second = api.apply(&second).await;
    api.outcome(&first, "succeeded").await;
    let second = api.task_until(&second, |task| task["ended_at"].is_string()).await;
    assert!(second["state"] != "succeeded" && second["cluster"].is_null(), "{second:#}");
}

#[tokio::test]
async fn an_unknown_task_is_not_blamed_for_a_later_failure() {
    let world = World::new().await;
    world.sandbox.inject(Fault::once("POST", "/upgrade", Effect::fail(503, "busy")));
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let upgrade = api.start("cluster.upgrade", &web, json!({"cluster_template": "k8s-v1.32.1"})).await;
    api.outcome(&upgrade, "unknown").await;
    api.outcome(&api.start("fleet.create", &web, json!({"name": "will-fail"})).await, "failed").await;
    api.refreshes(3).await;
    api.outcome(&upgrade, "unknown").await;
}

#[tokio::test]
async fn a_fleets_deletion_that_never_arrived_does_not_succeed_when_its_cluster_goes() {
    let world = World::new().await;
    let api = world.serve().await;
    world.sandbox.inject(Fault::once("DELETE", "/nodegroups", Effect::fail(502, "Bad gateway")));
    let lost = api.start("fleet.delete", &api.fleet("web", "gpu").await, json!({})).await;
    api.outcome(&lost, "unknown").await;
    api.change("cluster.delete", &api.cluster("web").await, json!({})).await;
    api.refreshes(3).await;
    assert_eq!(api.get(&format!("/tasks/{}", id(&lost))).await["state"], "unknown");
}
