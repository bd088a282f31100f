//! The history outlives clusters and connections, and only a retention period prunes it.

use std::collections::BTreeSet;

use quarterdeck_store::{Record, now};

use super::past::{DAY, MINUTE, failed, running, store, succeeded, under};
use crate::prelude::*;

#[tokio::test]
async fn a_deleted_cluster_of_a_removed_connection_keeps_its_history_and_document() {
    let mut world = World::new().await;
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let scale = api.change("fleet.scale", &gpu, size(4)).await;
    let delete = api.change("cluster.delete", &web, json!({})).await;
    api.shut_down().await;
    world.connections = connection("staging", "staging", "");
    let api = world.serve().await;
    api.connection().await;

    let support = api.as_role("support", Value::Null).await;
    assert_eq!(column(&support.get("/tasks?q=WEB").await, "id"), [id(&delete), id(&scale)]);
    assert_eq!(column(&support.get("/tasks?connection=lab").await, "id"), [id(&delete), id(&scale)]);
    assert_eq!(id(&support.get("/search?q=web").await["clusters"][0]), id(&web));
    let cluster = support.get(&format!("/clusters/{}", id(&web))).await;
    assert!(cluster["document"]["name"] == "web" && cluster["deleted_at"].is_string(), "{cluster}");
    let context = support.get(&format!("/tasks/{}/context", id(&scale))).await;
    assert!(context["connection_removed"] == true && context["cluster_deleted_at"] == cluster["deleted_at"]);
    support.post(&format!("/tasks/{}/notes", id(&scale)), json!({"text": "Late"})).await.expect(201);
    let report = support.try_get(&format!("/tasks/{}/report", id(&scale))).await.text;
    assert!(report.contains("; deleted by 2") && report.contains("lab (no longer configured)"), "{report}");
}

#[tokio::test]
async fn what_was_under_way_at_a_removed_connection_does_not_run_for_ever() {
    let mut world = World::new().await;
    let api = world.serve().await;
    let task =
        json!({"id": store(&world, [running(&api.cluster("web").await, "fleet.scale", DAY)]).await[0]});
    api.shut_down().await;
    world.connections = connection("staging", "staging", "");
    let api = world.serve().await;
    assert!(says(&api.outcome(&task, "unknown").await["error"], "connection was removed"));
    assert_eq!(api.get("/overview").await["stalled"]["total"], 0);
    assert_eq!(api.get("/connections/removed").await["items"], json!(["lab"]));
    let limited = api.as_role("support", json!(["staging"])).await;
    assert_eq!(limited.get("/connections/removed").await["items"], json!([]));
}

async fn only_a_retention_period_prunes_and_only_what_is_over(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.sandbox.magnum().add_cluster("old");
    let api = world.serve().await;
    let (web, old) = (api.cluster("web").await, api.cluster("old").await);
    world.sandbox.inject(Fault::new("resize", Effect::fail(400, "no")));
    let change = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.outcome(&change, "failed").await;
    let deletion = api.change("cluster.delete", &old, json!({})).await;

    let long_ago = || succeeded(&web, "fleet.scale", 40 * DAY, MINUTE);
    let (parent, noted, ended) = (long_ago(), long_ago(), long_ago());
    let kept = [
        under(&parent, succeeded(&web, "fleet.scale", 40 * DAY, 20 * DAY)),
        parent,
        noted,
        running(&web, "fleet.scale", 40 * DAY),
        failed(&web, 29 * DAY, "recent"),
    ];
    let kept = store(&world, kept).await;
    api.post(&format!("/tasks/{}/notes", kept[2]), json!({"text": "Reopened"})).await.expect(201);
    store(&world, [under(&ended, failed(&web, 40 * DAY, "forgettable")), ended]).await;
    store(&world, (0..250).map(|_| long_ago())).await;
    api.shut_down().await;
    age(&world, &[id(&change), id(&deletion)], id(&old)).await;

    let api = world.serve().await;
    api.refreshes(2).await;
    assert_eq!(api.get("/tasks").await["total"], 257);
    api.shut_down().await;

    world.timing.retention = Some(30 * DAY);
    let api = world.serve().await;
    until(async || api.try_get(&format!("/clusters/{}", id(&old))).await.status, |status| *status == 404)
        .await;
    let left = world.store.read().await.unwrap().task_records(&Default::default()).await.unwrap();
    assert_eq!(BTreeSet::from_iter(left.into_iter().map(|it| it.detail.task.id)), BTreeSet::from_iter(kept));
    assert_eq!(api.get("/tasks?q=forgettable").await["total"], 0);
    let dump = world.store.dump().await.unwrap();
    assert!(!dump.contains(old["provider_id"].as_str().unwrap()));
    assert_eq!(column(&api.get("/audit?q=fleet.scale").await, "outcome"), ["failed"]);
    api.fleet("web", "gpu").await;
}

on_both_databases!(only_a_retention_period_prunes_and_only_what_is_over);

#[tokio::test]
async fn what_has_been_pruned_is_not_imported_again() {
    let mut shop = crate::ack::Shop::new().await;
    // One every three days.
    shop.cloud.add_past_tasks("shop", 6).unwrap();
    let (api, ..) = shop.serve().await;
    let all = api.get_until("/tasks", |page| page["total"] == 6).await;
    api.shut_down().await;

    shop.world.timing.retention = Some(7 * DAY);
    let api = shop.world.serve().await;
    api.get_until("/tasks", |page| page["total"] == 2).await;
    api.refreshes(6).await;
    assert_eq!(column(&api.get("/tasks").await, "id"), column(&all, "id")[..2]);
}

/// Makes it 40 days since these tasks ended, and since the cluster was deleted.
async fn age(world: &World, tasks: &[&str], cluster: &str) {
    let (mut writer, then) = (world.store.write().await.unwrap(), Some(now() - 40 * DAY));
    for id in tasks {
        let mut record = writer.task(id).await.unwrap().unwrap();
        record.detail.task.ended_at = then;
        writer.put_task(&record).await.unwrap();
    }
    let ids = world.store.dump().await.unwrap();
    let ids: Vec<&str> = ids.lines().filter(|line| line.len() == cluster.len()).collect();
    for record in writer.resources(&ids).await.unwrap().into_values().filter(|it| it.cluster_id == cluster) {
        writer.put_resource(&Record { deleted_at: then, ..record }).await.unwrap();
    }
    writer.commit().await.unwrap();
}
