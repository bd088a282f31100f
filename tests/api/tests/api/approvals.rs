//! A second person's approval.

use crate::prelude::*;

on_both_databases!(nothing_is_sent_until_another_person_approves);

async fn guarded(backend: Backend) -> Option<World> {
    let mut world = World::on(backend).await?;
    world.connections = connection("lab", "lab-password", "require_approval = true");
    Some(world)
}

/// Moves the time at which the task's approval was asked for, or given, to over a day ago.
async fn age(world: &World, task: &Value) {
    let mut writer = world.store.write().await.unwrap();
    let mut record = writer.task(id(task)).await.unwrap().unwrap();
    let approval = record.detail.approval.as_mut().unwrap();
    approval.at = approval.at - Duration::from_secs(25 * 3600);
    writer.put_task(&record).await.unwrap();
    writer.commit().await.unwrap();
}

async fn nothing_is_sent_until_another_person_approves(backend: Backend) {
    let Some(world) = guarded(backend).await else { return };
    let api = world.serve().await;
    let ((asker, _), (second, _)) = (
        api.as_person("asker", "admin", Value::Null).await,
        api.as_person("second", "operator", Value::Null).await,
    );
    let plan = asker.plan("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    assert_eq!(plan["needs_approval"], true);
    let task = asker.apply(&plan).await;
    assert_eq!((&task["state"], &task["approval"]["state"]), (&json!("paused"), &json!("waiting")));

    assert!(says(&asker.get("/approvals").await["items"][0]["approval"]["unavailable"], "someone else"));
    assert_eq!(second.get("/approvals").await["items"][0]["approval"]["unavailable"], Value::Null);
    asker.steer("tasks", &task, "approve").await.expect(403);
    api.steer("tasks", &task, "approve").await.expect(403);
    second.steer("tasks", &task, "resume").await.expect(409);
    api.refreshes(2).await;
    assert_eq!(world.writes(), [""; 0]);

    second.steer("tasks", &task, "approve").await.expect(200);
    second.steer("tasks", &task, "approve").await.expect(409);
    let done = api.outcome(&task, "succeeded").await;
    assert_eq!((&done["actor"], &done["approval"]["by"]), (&json!("asker"), &json!("second")));
    assert_eq!(column(&api.get("/audit?q=change.approve").await, "actor"), ["second"]);
    assert_eq!(
        (world.writes(), &api.get("/approvals").await["total"]),
        (vec!["POST resize".to_owned()], &json!(0))
    );
}

#[tokio::test]
async fn ones_own_token_is_not_another_person() {
    let world = guarded(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let (asker, _) = api.as_person("asker", "admin", Value::Null).await;
    let script = asker.as_role("admin", Value::Null).await.as_role("operator", Value::Null).await;
    let task = script.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    assert!(says(&asker.steer("tasks", &task, "approve").await.expect(403), "You asked"));
}

#[tokio::test]
async fn what_is_approved_is_the_exact_plan() {
    let world = guarded(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let (second, _) = api.as_person("second", "operator", Value::Null).await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    world.sandbox.magnum().set_group("web", "gpu", "node_count", 9).unwrap();
    second.steer("tasks", &task, "approve").await.expect(200);
    assert_eq!(api.outcome(&task, "failed").await["error"]["code"], "conflict");
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_request_ends_when_it_is_rejected_or_a_day_old() {
    let world = guarded(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let ((second, _), gpu) =
        (api.as_person("second", "operator", Value::Null).await, api.fleet("web", "gpu").await);
    let (rejected, ignored) =
        (api.start("fleet.scale", &gpu, size(4)).await, api.start("fleet.scale", &gpu, size(5)).await);
    second.steer("tasks", &rejected, "reject").await.expect(422);
    let reply = second
        .post(&format!("/tasks/{}/reject", id(&rejected)), json!({"comment": "Too dear"}))
        .await
        .expect(200);
    assert_eq!(
        (&reply["state"], &reply["note"]),
        (&json!("cancelled"), &json!("Rejected by second: Too dear"))
    );

    age(&world, &ignored).await;
    second.steer("tasks", &ignored, "approve").await.expect(409);
    assert!(says(
        &api.task_until(&ignored, |task| task["state"] == "cancelled").await["note"],
        "within a day"
    ));
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn an_approval_lapses_with_time_and_with_its_giver() {
    let world = guarded(Backend::Sqlite).await.unwrap();
    let busy = |status| world.sandbox.magnum().set_cluster("web", "status", status).unwrap();
    busy("UPDATE_IN_PROGRESS");
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let (leaver, leaver_id) = api.as_person("leaver", "operator", Value::Null).await;
    leaver.steer("tasks", &task, "approve").await.expect(200);
    api.call(Method::DELETE, &format!("/people/{leaver_id}"), json!({})).await.expect(200);
    assert_eq!(api.outcome(&task, "paused").await["approval"]["state"], "waiting");

    api.as_person("second", "operator", Value::Null)
        .await
        .0
        .steer("tasks", &task, "approve")
        .await
        .expect(200);
    age(&world, &task).await;
    busy("UPDATE_COMPLETE");
    assert_eq!(api.outcome(&task, "paused").await["approval"]["state"], "waiting");
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn it_is_needed_through_any_connection_and_for_what_was_queued_before() {
    let mut world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.shut_down().await;

    world.connections += &connection("strict", "lab-colleague", "require_approval = true");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok", "ok"]).await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    assert_eq!(api.outcome(&task, "paused").await["approval"]["state"], "waiting");
    api.as_person("lax", "admin", json!(["lab"])).await.0.steer("tasks", &task, "approve").await.expect(403);
    api.as_person("owner", "operator", json!(["strict"]))
        .await
        .0
        .steer("tasks", &task, "approve")
        .await
        .expect(200);
    api.outcome(&task, "succeeded").await;
}

#[tokio::test]
async fn the_approver_is_shown_the_plans_warnings() {
    let mut shop = crate::ack::Shop::new().await;
    shop.world.connections += "require_approval = true\n";
    let (api, _, pool) = shop.serve().await;
    let input = json!({"node_config": {"kubelet_configuration": {"containerLogMaxFiles": 1}}});
    let task = api.start("fleet.configure_kubelet", &pool, input).await;
    assert!(task["state"] == "paused" && says(&task["consequences"], "may refuse to start"), "{task:#}");
}
