//! Changes to one cluster wait their turn, in sight, and never go ahead on an old decision.

use crate::prelude::*;

#[tokio::test]
async fn changes_go_in_order_and_can_be_withdrawn() {
    let world = World::new().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let (gpu, workers) = (api.fleet("web", "gpu").await, api.fleet("web", "default-worker").await);
    let first = api.start("fleet.scale", &gpu, size(4)).await;
    api.task_until(&first, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
    let plan = api.plan("fleet.scale", &workers, size(2)).await;
    assert!(says(&plan["consequences"], "will wait"));
    assert!(says(&plan["consequences"], "“Scale gpu from 3 to 4” (running)"));
    let too_late = api.post(&format!("/tasks/{}/cancel", id(&first)), json!({"only_unsent": true})).await;
    assert!(says(&too_late.expect(409), "has been sent"));
    let second = api.apply(&plan).await;
    let third = api.start("fleet.edit", &gpu, json!({"max_node_count": 9})).await;
    api.task_until(&third, |task| says(&task["note"], "Scale gpu from 3 to 4")).await;
    assert_eq!(api.steer("tasks", &second, "cancel").await.expect(200)["state"], "cancelled");
    assert_eq!(world.writes(), ["POST resize"]);

    world.sandbox.magnum().release_operations();
    api.outcome(&third, "succeeded").await;
    assert_eq!(world.writes(), ["POST resize", "PATCH nodegroups"]);
    api.steer("tasks", &first, "cancel").await.expect(409);
}

#[tokio::test]
async fn a_change_behind_one_that_failed_waits_for_a_person() {
    let world = World::new().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let doomed = api.start("fleet.create", &api.cluster("web").await, json!({"name": "will-fail"})).await;
    let behind = api.start("fleet.delete", &api.fleet("web", "gpu").await, json!({})).await;
    world.sandbox.magnum().release_operations();
    api.outcome(&doomed, "failed").await;
    assert!(says(&api.outcome(&behind, "paused").await["note"], "will-fail"));
    api.refreshes(2).await;
    assert_eq!(world.writes(), ["POST nodegroups"]);
    assert_eq!(column(&api.get("/overview").await["troubled_tasks"], "state"), ["paused", "failed"]);

    api.steer("tasks", &behind, "resume").await.expect(200);
    api.outcome(&behind, "succeeded").await;
    assert_eq!(api.get("/audit?q=change.resume").await["total"], 1);
}

#[tokio::test]
async fn a_change_that_has_waited_too_long_is_not_sent_when_the_way_clears() {
    let mut world = World::new().await;
    world.timing.queue_limit = Duration::from_secs(1);
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.outcome(&task, "paused").await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    api.refreshes(2).await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_delete_does_not_wait_for_a_stuck_cluster() {
    let world = World::new().await;
    let api = world.serve().await;
    let create = api.start("cluster.create", &api.connection().await, new_cluster("stuck")).await;
    let scale = api.start("fleet.scale", &api.fleet("stuck", "default-worker").await, size(2)).await;
    api.change("cluster.delete", &api.cluster("stuck").await, json!({})).await;
    api.outcome(&create, "failed").await;
    api.outcome(&scale, "failed").await;
    assert_eq!(world.writes(), ["POST clusters", "DELETE clusters"]);
}

#[tokio::test]
async fn a_queued_change_is_not_sent_for_someone_who_has_lost_access() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let operator = api.as_role("operator", Value::Null).await;
    let task = operator.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let token = format!("/tokens/{}", id(&operator.get("/session").await["actor"]));
    api.call(Method::DELETE, &token, json!({})).await.expect(204);
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    assert_eq!(api.outcome(&task, "failed").await["error"]["code"], "not_permitted");
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn the_queue_and_the_history_follow_a_renamed_connection() {
    let mut world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.shut_down().await;

    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    world.connections = connection("science", "lab-password", "");
    let api = world.serve().await;
    assert_eq!(api.outcome(&task, "succeeded").await["connection"], "science");
    let now = api.cluster("web").await;
    assert_eq!((&now["id"], &now["connection"]), (&web["id"], &json!("science")));
    assert_eq!(api.as_role("viewer", json!(["science"])).await.get("/tasks").await["total"], 1);
}

#[tokio::test]
async fn most_looks_at_work_under_way_ask_for_the_cluster_alone() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.task_until(&task, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;

    let (web, before) = (api.cluster("web").await, world.sandbox.requests().len());
    let count =
        |end: &str| world.sandbox.requests()[before..].iter().filter(|it| it.path.ends_with(end)).count();
    let looks = until(async || count(web["provider_id"].as_str().unwrap()), |looks| *looks >= 40).await;
    let deep = count("/nodegroups");
    assert!(deep > 0 && deep < looks * 2 / 3, "{deep} requests for the groups in {looks} looks");
    world.sandbox.magnum().end_operation("web").unwrap();
    api.outcome(&task, "succeeded").await;
}
