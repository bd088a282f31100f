//! A task beside others: its error's class, its duration, similar failures, and stalling.

use super::past::{DAY, HOUR, MINUTE, failed, refusal, running, store, succeeded, under};
use crate::prelude::*;

#[tokio::test]
async fn a_refusal_for_quota_is_not_blamed_on_the_credential() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    let cases = [
        (403, "Resource limit exceeded: too many nodes", "quota", "limit raised"),
        (403, "Policy does not allow this", "credential", "role"),
        (400, "The count is wrong", "invalid_input", ""),
    ];
    for (status, message, class, step) in cases {
        world.sandbox.inject(refusal(status, message));
        let task = api.outcome(&api.start("fleet.scale", &gpu, size(5)).await, "failed").await;
        let error = &task["error"];
        assert_eq!(error["class"], class, "{error}");
        assert!(
            says(&error["message"], message) && error["remedy"].as_str().unwrap().contains(step),
            "{error}"
        );
        assert_eq!(api.get("/tasks").await["items"][0]["error"], *error);
    }
}

async fn the_usual_duration_is_that_of_successes_of_the_same_kind(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let slow = store(&world, [succeeded(&web, "fleet.scale", HOUR, 40 * MINUTE)]).await.remove(0);
    let path = format!("/tasks/{slow}/context");
    store(&world, [2, 3].map(|minutes| succeeded(&web, "fleet.scale", DAY, minutes * MINUTE))).await;
    assert_eq!(api.get(&path).await["usual_seconds"], Value::Null);

    let unlike = [
        succeeded(&web, "cluster.upgrade", DAY, HOUR),
        failed(&web, DAY, "no"),
        // Seen only when it was over.
        succeeded(&web, "fleet.scale", DAY, Duration::ZERO),
    ];
    store(&world, unlike.into_iter().chain([succeeded(&web, "fleet.scale", DAY, 50 * MINUTE)])).await;
    let context = api.get(&path).await;
    assert_eq!([&context["seconds"], &context["usual_seconds"], &context["usual_of"]], [2400, 180, 3]);
}

async fn similar_failures_are_near_alike_and_visible(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.connections += &connection("staging", "staging", "");
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let hidden = json!({"id": "c_other", "name": "other", "connection": "staging"});
    let no_host = |id: &str| format!("Server {id}: No valid host was found");
    let (this, after) = (failed(&web, DAY, &no_host("a1")), failed(&web, DAY - HOUR, &no_host("b2")));
    let others = [
        under(&this, failed(&web, DAY, &no_host("a1"))),
        under(&after, failed(&web, DAY - HOUR, &no_host("b2"))),
        failed(&web, DAY + MINUTE, "Quota exceeded for cores"),
        failed(&web, 2 * DAY, &no_host("d4")),
    ];
    let alike = store(&world, [this, failed(&hidden, DAY + MINUTE, &no_host("c3")), after]).await;
    store(&world, others).await;

    let similar = async |api: &Client| {
        let context = api.get(&format!("/tasks/{}/context", alike[0])).await;
        let ids: Vec<String> =
            context["similar"].as_array().unwrap().iter().map(|it| id(it).into()).collect();
        (ids, context["similar_clusters"].clone())
    };
    assert_eq!(similar(&api).await, (alike[1..].to_vec(), json!(2)));
    assert_eq!(similar(&api.as_role("support", json!(["lab"])).await).await, (alike[2..].to_vec(), json!(1)));
}

on_both_databases!(
    the_usual_duration_is_that_of_successes_of_the_same_kind,
    similar_failures_are_near_alike_and_visible
);

#[tokio::test]
async fn a_task_past_the_limit_for_its_kind_is_stalled() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let tasks = [
        running(&web, "fleet.scale", 2 * HOUR),
        running(&web, "cluster.upgrade", 2 * HOUR),
        succeeded(&web, "fleet.scale", DAY, 2 * HOUR),
    ];
    let ids = store(&world, tasks).await;
    for (id, stalled) in ids.iter().zip([true, false, false]) {
        assert_eq!(api.get(&format!("/tasks/{id}")).await["stalled"], stalled);
    }
    assert_eq!(column(&api.get("/overview").await["stalled"], "id"), [&ids[0]]);
    assert_eq!(api.get("/tasks?state=running&kind=fleet.scale").await["items"][0]["stalled"], true);
}

#[tokio::test]
async fn the_wait_in_the_queue_does_not_count_towards_stalling() {
    let world = World::new().await;
    let api = world.serve().await;
    world.sandbox.magnum().hold_operations();
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    api.task_until(&task, |task| !task["provider_status"].is_null()).await;
    for (sent_long_ago, stalled) in [(false, false), (true, true)] {
        let mut writer = world.store.write().await.unwrap();
        let mut record = writer.task(id(&task)).await.unwrap().unwrap();
        record.detail.task.started_at = record.detail.task.started_at - DAY;
        if sent_long_ago {
            record.detail.stages[0].started_at = Some(record.detail.task.started_at);
        }
        writer.put_task(&record).await.unwrap();
        writer.commit().await.unwrap();
        assert_eq!(api.get(&format!("/tasks/{}", id(&task))).await["stalled"], stalled);
    }
}
