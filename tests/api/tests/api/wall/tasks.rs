//! Which tasks are pinned, and for how long.

use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};
use quarterdeck_store::{TaskRecord, now, ordered_id};

use super::{refusal, set_status, told, verdict};
use crate::prelude::*;

on_both_databases!(a_failed_task_unpins_after_a_later_success_or_a_day);

const HOUR: Duration = Duration::from_secs(3600);

/// Stores a provider's task on the cluster that began this many hours ago.
async fn past(world: &World, api: &Client, title: &str, hours: u32, finish: impl FnOnce(&mut Task)) {
    let (web, at) = (api.cluster("web").await, now() - HOUR * hours);
    let mut task = Task::new(ordered_id("t", at), Origin::Provider, title, title.to_owned(), at);
    (task.cluster, task.target, task.ended_at) = (Some(id(&web).into()), id(&web).into(), Some(at));
    task.cluster_name = "web".into();
    finish(&mut task);
    let record = TaskRecord {
        connection_id: id(&api.connection().await).into(),
        detail: TaskDetail::new(task),
        work: None,
    };
    let mut writer = world.store.write().await.unwrap();
    writer.put_task(&record).await.unwrap();
    writer.commit().await.unwrap();
}

async fn a_failed_task_unpins_after_a_later_success_or_a_day(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let (gpu, other) = (api.fleet("web", "gpu").await, api.fleet("web", "default-worker").await);
    for nodes in [4, 5] {
        world.sandbox.inject(Fault::once("POST", "/actions/resize", refusal("No valid host")));
        api.outcome(&api.start("fleet.scale", &gpu, size(nodes)).await, "failed").await;
    }
    api.change("fleet.scale", &other, size(2)).await;
    let picture = api.picture_until(|it| it["running"] == 0 && says(&it["pins"], "to 5")).await;
    assert_eq!(told(&picture, "pins"), ["web: Scale gpu from 3 to 5: failed"]);
    assert!(says(&picture["pins"][0]["detail"], "No valid host"));
    api.change("fleet.scale", &gpu, size(4)).await;
    verdict(&api, "well").await;

    let ended = |state| move |task: &mut Task| task.state = state;
    past(&world, &api, "cluster.edit", 25, ended(TaskState::Failed)).await;
    past(&world, &api, "cluster.upgrade", 23, ended(TaskState::Failed)).await;
    past(&world, &api, "cluster.scale", 22, ended(TaskState::Succeeded)).await;
    api.picture_until(|it| told(it, "pins") == ["web: cluster.upgrade: failed"]).await;
    past(&world, &api, "cluster.upgrade", 20, |task| {
        (task.state, task.failed_items) = (TaskState::Succeeded, 2)
    })
    .await;
    assert_eq!(told(&verdict(&api, "degraded").await, "pins"), ["web: cluster.upgrade: degraded"]);
}

#[tokio::test]
async fn a_refused_creation_is_one_pin_until_that_very_thing_is_made() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "labels = { env = 'prod' }");
    let api = world.serve().await;
    let (lab, web) = (api.connection().await, api.cluster("web").await);
    let group = |name: &str| json!({"name": name, "node_count": 1});
    for (action, parent, wanted, other) in [
        ("cluster.create", &lab, new_cluster("shop"), new_cluster("other")),
        ("fleet.create", &web, group("batch"), group("other")),
    ] {
        for words in ["No", "Still no"] {
            world.sandbox.inject(Fault::once("POST", "/v1/clusters", refusal(words)));
            api.outcome(&api.start(action, parent, wanted.clone()).await, "failed").await;
        }
        api.change(action, parent, other).await;
        // Longer than a picture lasts.
        api.refreshes(2).await;
        let picture = api.picture_until(|it| it["running"] == 0).await;
        assert_eq!(picture["faults"], 1, "{picture:#}");
        assert!(says(&picture["pins"], "Still no"));
        assert_eq!(api.get(&format!("/tasks?label=env=prod&state=failed&kind={action}")).await["total"], 2);
        api.change(action, parent, wanted).await;
        verdict(&api, "well").await;
    }
}

#[tokio::test]
async fn a_fleet_that_was_made_and_failed_is_one_pin_until_it_is_deleted() {
    let world = World::new().await;
    let api = world.serve().await;
    let (web, doomed) = (api.cluster("web").await, json!({"name": "will-fail", "node_count": 1}));
    api.outcome(&api.start("fleet.create", &web, doomed).await, "failed").await;
    api.refreshes(2).await;
    assert_eq!(verdict(&api, "failed").await["faults"], 1);
    world.sandbox.magnum().remove_group("web", "will-fail").unwrap();
    set_status(&world, "web", "UPDATE_COMPLETE", "");
    verdict(&api, "well").await;
}

#[tokio::test]
async fn work_shows_its_stage_and_is_pinned_once_it_stalls() {
    let world = World::new().await;
    let api = world.serve().await;
    world.sandbox.magnum().hold_operations();
    api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let picture = api.picture_until(|it| told(it, "runs") == ["web: Scale gpu from 3 to 4: busy"]).await;
    assert_eq!(picture["runs"][0]["detail"], "Resize the node group");
    assert_eq!(picture["verdict"], "well");

    past(&world, &api, "cluster.edit", 2, |task| task.ended_at = None).await;
    let picture = verdict(&api, "degraded").await;
    assert_eq!(
        [told(&picture, "pins"), told(&picture, "tiles")],
        [["web: cluster.edit: stalled"], ["web: stalled"]]
    );

    world.sandbox.inject(Fault::new("/v1/clusters", Effect::fail(500, "down")));
    api.picture_until(|it| told(it, "runs").contains(&"web: Scale gpu from 3 to 4: unknown".to_owned()))
        .await;
}

#[tokio::test]
async fn a_namesake_at_another_connection_does_not_mend_a_refused_creation() {
    let mut world = World::new().await;
    world.connections += &connection("staging", "staging", "");
    let api = world.serve().await;
    let both = api.get_until("/connections", |page| column(page, "state") == ["ok", "ok"]).await;
    world.sandbox.inject(Fault::once("POST", "/v1/clusters", refusal("No")));
    api.outcome(&api.start("cluster.create", &both["items"][0], new_cluster("shop")).await, "failed").await;
    // Magnum gives a cluster's birth to the second.
    api.refreshes(2).await;
    api.change("cluster.create", &both["items"][1], new_cluster("shop")).await;
    let picture = api.picture_until(|it| told(it, "tiles").contains(&"shop: ready".to_owned())).await;
    assert_eq!(picture["verdict"], "failed");
}

#[tokio::test]
async fn work_that_stalled_before_the_first_look_needs_attention_on_the_overview_too() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    magnum.add_cluster("fresh");
    magnum.set_cluster("web", "updated_at", "2020-01-01T00:00:00+00:00").unwrap();
    for name in ["web", "fresh"] {
        magnum.set_cluster(name, "status", "UPDATE_IN_PROGRESS").unwrap();
    }
    let api = world.serve().await;
    api.picture_until(|it| told(it, "pins") == ["Updating web: stalled"]).await;
    let overview = api.get("/overview").await;
    assert_eq!(column(&overview["troubled_clusters"], "name"), ["web"]);
    assert_eq!(overview["busy_clusters"]["total"], 2);
}

#[tokio::test]
async fn the_overview_counts_more_stalled_clusters_than_it_shows() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    for name in (0..12).map(|number| format!("late-{number}")) {
        magnum.add_cluster(&name);
        magnum.set_cluster(&name, "updated_at", "2020-01-01T00:00:00+00:00").unwrap();
        magnum.set_cluster(&name, "status", "UPDATE_IN_PROGRESS").unwrap();
    }
    let api = world.serve().await;
    // Its lists are read in turn, so the first listing may be stored between two of them.
    let overview = api.get_until("/overview", |it| it["troubled_clusters"]["total"] == 12).await;
    assert_eq!(overview["busy_clusters"]["total"], 12);
    assert_eq!(column(&overview["troubled_clusters"], "name").len(), 10);
    assert!(overview["busy_clusters"]["next"].is_string());
}
