//! Each step is under the guards and the starter's role as they are at its turn.

use super::*;

/// A rollout of `web` and then `api`, with the upgrade of `web` held at the provider.
async fn under_way(world: &World, api: &Client) -> (Value, Value) {
    world.sandbox.magnum().hold_operations();
    let (web, other) = (api.cluster("web").await, api.cluster("api").await);
    let rollout = start(api, &[&[&web], &[&other]], "1.32", 1, 0).await;
    until(async || world.writes().len(), |count| *count == 1).await;
    (rollout, other)
}

#[tokio::test]
async fn a_freeze_stops_it_until_someone_resumes() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let (rollout, _) = under_way(&world, &api).await;
    let freeze = json!({"kind": "freeze", "connection": "lab", "reason": "Year end", "until": in_hours(1)});
    let freeze = api.post("/guards", freeze).await.expect(201);
    world.sandbox.magnum().release_operations();
    let stopped = outcome(&api, &rollout, "stopped").await;
    assert!(says(&stopped["note"], "Year end") && turns(&stopped) == ["succeeded", "waiting"], "{stopped:#}");

    api.call(Method::DELETE, &format!("/guards/{}", id(&freeze)), json!({})).await.expect(204);
    api.refreshes(2).await;
    assert_eq!(world.writes().len(), 1);
    api.steer("rollouts", &rollout, "resume").await.expect(200);
    outcome(&api, &rollout, "succeeded").await;
}

#[tokio::test]
async fn it_stops_when_its_starter_loses_the_role_and_nobody_can_resume_it_for_them() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let (starter, person) = api.as_person("starter", "operator", Value::Null).await;
    let (rollout, _) = under_way(&world, &starter).await;
    api.call(Method::PUT, &format!("/people/{person}"), json!({"role": "viewer"})).await.expect(200);
    world.sandbox.magnum().release_operations();
    assert!(says(
        &outcome(&api, &rollout, "stopped").await["note"],
        "starter, who started it, may no longer"
    ));
    api.steer("rollouts", &rollout, "resume").await.expect(409);
    api.steer("rollouts", &rollout, "cancel").await.expect(200);
    assert_eq!(world.writes().len(), 1);
}

#[tokio::test]
async fn a_step_that_is_not_the_one_reviewed_is_not_sent() {
    for change in ["template", "mark", "version", "done"] {
        let world = estate(Backend::Sqlite).await.unwrap();
        let (api, magnum) = (world.serve().await, world.sandbox.magnum());
        let (rollout, other) = under_way(&world, &api).await;
        match change {
            "template" => {
                magnum.add_template("newer");
                magnum.set_template("newer", "labels", json!({"kube_tag": "v1.32.9"})).unwrap();
                magnum.set_template("newer", "network_driver", "calico").unwrap();
            }
            "mark" => drop(
                api.post("/guards", json!({"kind": "managed", "cluster": other["id"], "reason": "Heat"}))
                    .await
                    .expect(201),
            ),
            "version" => magnum.set_cluster("api", "coe_version", "v1.31.9").unwrap(),
            _ => {
                magnum.set_cluster("api", "coe_version", "v1.32.1").unwrap();
                for group in ["default-master", "default-worker"] {
                    magnum.set_group("api", group, "labels", json!({"kube_tag": "v1.32.1"})).unwrap();
                }
            }
        }
        magnum.release_operations();
        let (state, turn) = if change == "done" { ("succeeded", "up_to_date") } else { ("failed", "failed") };
        assert_eq!(turns(&outcome(&api, &rollout, state).await), ["succeeded", turn], "{change}");
        assert_eq!(world.writes().len(), 1, "{change}");
    }
}

#[tokio::test]
async fn each_step_waits_for_its_own_approval_and_a_rejection_stops_it() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "require_approval = true");
    let api = world.serve().await;
    let (second, _) = api.as_person("second", "operator", Value::Null).await;
    let rollout = start(&api, &[&[&api.cluster("web").await]], "1.33", 1, 0).await;
    assert!(says(&rollout["clusters"][0]["warnings"], "second person"));
    let request = async |title: &str| {
        second.get_until("/approvals", |page| page["items"][0]["task"]["title"] == title).await["items"][0]["task"].clone()
    };
    second.steer("tasks", &request("Upgrade web to v1.32.1").await, "approve").await.expect(200);
    let task = request("Upgrade web to v1.33.2").await;
    second
        .post(&format!("/tasks/{}/reject", id(&task)), json!({"comment": "Not this week"}))
        .await
        .expect(200);
    assert!(says(&outcome(&api, &rollout, "failed").await["clusters"][0]["note"], "Not this week"));
    assert_eq!(world.writes().len(), 1);
}

#[tokio::test]
async fn a_provider_that_is_away_is_waited_for() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let draft = draft(&api, &[&web], "1.32").await;
    world.sandbox.inject(Fault::new("/v1/clusters", Effect::fail(500, "down")).service("magnum"));
    try_start(&api, &draft, &[&[&web]], json!({})).await.expect(200);
    assert_eq!(
        wait(&api, &draft, |it| says(&it["clusters"][0]["note"], "Waiting.")).await["state"],
        "running"
    );
    world.sandbox.clear_faults();
    outcome(&api, &draft, "succeeded").await;
}

#[tokio::test]
async fn a_freeze_between_waves_stops_it_however_soon_it_is_lifted() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let [web, other, ..] = clusters(&api).await;
    let rollout = start(&api, &[&[&web], &[&other]], "1.32", 1, 600).await;
    wait(&api, &rollout, |it| it["next_wave_at"].is_string()).await;
    let freeze = json!({"kind": "freeze", "connection": "lab", "reason": "Incident", "until": in_hours(1)});
    let freeze = api.post("/guards", freeze).await.expect(201);
    api.steer("rollouts", &rollout, "resume").await.expect(409);
    api.call(Method::DELETE, &format!("/guards/{}", id(&freeze)), json!({})).await.expect(204);
    assert_eq!(wait(&api, &rollout, |_| true).await["state"], "stopped");
}

#[tokio::test]
async fn a_cluster_that_is_not_sent_to_is_no_success_unless_it_is_there_and_well() {
    for is_broken in [true, false] {
        let world = estate(Backend::Sqlite).await.unwrap();
        let (api, magnum) = (world.serve().await, world.sandbox.magnum());
        let [web, other, ..] = clusters(&api).await;
        magnum.add_template("patch");
        magnum.set_template("patch", "labels", json!({"kube_tag": "v1.31.9"})).unwrap();
        magnum.set_template("patch", "network_driver", "calico").unwrap();
        let draft = draft(&api, &[&web, &other], "1.31").await;
        if is_broken {
            magnum.set_cluster("web", "coe_version", "v1.31.9").unwrap();
            magnum.set_cluster("web", "status", "UPDATE_FAILED").unwrap();
        } else {
            magnum.set_template("patch", "hidden", true).unwrap();
        }
        try_start(&api, &draft, &[&[&web], &[&other]], json!({"wait_seconds": 0})).await.expect(200);
        assert_eq!(turns(&outcome(&api, &draft, "stopped").await), ["failed", "waiting"]);
        assert_eq!(world.writes(), [""; 0]);
    }
}

#[tokio::test]
async fn a_cluster_that_falls_ill_while_its_step_waits_is_not_upgraded() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    magnum.set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let rollout = start(&api, &[&[&api.cluster("web").await]], "1.32", 1, 0).await;
    first_task(&api, &rollout).await;
    magnum.set_cluster("web", "health_status", "UNHEALTHY").unwrap();
    magnum.set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    assert!(says(&outcome(&api, &rollout, "failed").await["clusters"][0]["note"], "Nothing was sent"));
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn acks_pools_are_not_asked_for_while_it_is_not_running() {
    let shop = crate::ack::Shop::new().await;
    shop.cloud.hold_operations();
    let (api, cluster, _) = shop.serve().await;
    let rollout = start(&api, &[&[&cluster]], "1.34", 1, 0).await;
    let sent = async |count| until(async || shop.world.writes().len(), |writes| *writes == count).await;
    sent(1).await;
    api.steer("rollouts", &rollout, "pause").await.expect(200);
    shop.cloud.release_operations();
    wait(&api, &rollout, |it| says(&it["clusters"][0]["note"], "until its rollout is resumed")).await;
    shop.received(&["UpgradeCluster"]);

    shop.cloud.hold_operations();
    api.steer("rollouts", &rollout, "resume").await.expect(200);
    sent(2).await;
    api.steer("rollouts", &rollout, "pause").await.expect(200);
    shop.cloud.release_operations();
    outcome(&api, &rollout, "paused").await;
    shop.cloud.hold_operations();
    api.steer("rollouts", &rollout, "resume").await.expect(200);
    sent(3).await;
    api.steer("rollouts", &rollout, "cancel").await.expect(200);
    shop.cloud.release_operations();
    assert!(says(
        &outcome(&api, &rollout, "cancelled").await["clusters"][0]["note"],
        "Upgrade the node pool web"
    ));
    shop.received(&["UpgradeCluster", "UpgradeClusterNodepool", "UpgradeCluster"]);
    assert!(says(
        &draft(&api, &[&cluster], "1.34").await["clusters"][0]["note"],
        "not in these fleets: web (1.33)"
    ));
}

#[tokio::test]
async fn acks_pools_are_not_asked_for_once_one_is_ill() {
    let shop = crate::ack::Shop::new().await;
    shop.cloud.hold_operations();
    let (api, cluster, _) = shop.serve().await;
    let rollout = start(&api, &[&[&cluster]], "1.33", 1, 0).await;
    until(async || shop.world.writes().len(), |writes| *writes == 1).await;
    api.steer("rollouts", &rollout, "pause").await.expect(200);
    shop.cloud.release_operations();
    wait(&api, &rollout, |it| says(&it["clusters"][0]["note"], "until its rollout is resumed")).await;
    shop.cloud.set_pool("shop", "web", "/status/state", "failed").unwrap();
    api.steer("rollouts", &rollout, "resume").await.expect(200);
    assert!(says(&outcome(&api, &rollout, "failed").await["clusters"][0]["note"], "The rest was not sent"));
    shop.received(&["UpgradeCluster"]);
}

#[tokio::test]
async fn pausing_a_step_at_the_provider_stops_it() {
    let shop = crate::ack::Shop::new().await;
    shop.cloud.hold_operations();
    let (api, cluster, _) = shop.serve().await;
    let rollout = start(&api, &[&[&cluster]], "1.33", 1, 0).await;
    let task = first_task(&api, &rollout).await;
    api.task_until(&task, |task| says(&task["actions"], "task.pause")).await;
    api.start("task.pause", &task, json!({})).await;
    until(async || shop.world.writes().len(), |writes| *writes == 2).await;
    shop.cloud.step();
    assert!(says(
        &wait(&api, &rollout, |it| it["state"] == "stopped").await["note"],
        "paused at its provider"
    ));
    api.steer("rollouts", &rollout, "resume").await.expect(409);
}

#[tokio::test]
async fn no_step_leaves_a_fleet_over_three_minor_versions_behind() {
    let world = World::new().await;
    world.sandbox.magnum().set_group("web", "gpu", "labels", json!({"kube_tag": "v1.29.8"})).unwrap();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let rollout = start(&api, &[&[&web]], "1.33", 1, 0).await;
    let note =
        wait(&api, &rollout, |it| it["clusters"][0]["state"] == "failed").await["clusters"][0]["note"].take();
    assert!(says(&note, "At 1.33") && says(&note, "does not support: gpu."), "{note}");
    assert_eq!(world.writes(), ["POST upgrade"]);
}
