//! Waves, failures, pauses and restarts.

use super::*;

on_both_databases!(a_rollout_survives_crashes_without_repeating_a_step);

#[tokio::test]
async fn waves_go_in_order_one_minor_at_a_time_over_three_providers() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let [web, _, shop, trade] = clusters(&api).await;
    let rollout = start(&api, &[&[&web, &shop], &[&trade]], "1.33", 1, 2).await;
    assert_eq!(outcome(&api, &rollout, "succeeded").await["done"], 3);

    let tasks = api.get("/tasks?origin=console").await;
    let titles = [
        "Upgrade trade to 1.33.3-aliyun.1",
        "Upgrade shop to 1.33.6",
        "Upgrade web to v1.33.2",
        "Upgrade web to v1.32.1",
    ];
    assert_eq!(column(&tasks, "title"), titles);
    let time = |task: &Value, key: &str| {
        serde_json::from_value::<quarterdeck_core::time::Time>(task[key].clone()).unwrap()
    };
    for (pair, least) in items(&tasks).windows(2).zip([2, 0, 0]) {
        assert!(
            time(&pair[0], "started_at") >= time(&pair[1], "ended_at") + Duration::from_secs(least),
            "{pair:#?}"
        );
    }
    assert!(says(&world.sandbox.ack().pools("trade").into(), "1.33.3"));
}

#[tokio::test]
async fn acks_later_steps_are_what_it_then_offers() {
    let shop = crate::ack::Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    outcome(&api, &start(&api, &[&[&cluster]], "1.34", 1, 0).await, "succeeded").await;
    shop.received(&["UpgradeCluster", "UpgradeClusterNodepool", "UpgradeCluster", "UpgradeClusterNodepool"]);
    assert_eq!(shop.cloud.cluster("shop").unwrap()["current_version"], "1.34.1-aliyun.1");
}

#[tokio::test]
async fn the_first_failure_stops_it_and_resuming_leaves_that_cluster_alone() {
    let world = estate(Backend::Sqlite).await.unwrap();
    world.sandbox.selectel().fail_next("No capacity");
    let api = world.serve().await;
    let [web, _, shop, trade] = clusters(&api).await;
    let rollout = start(&api, &[&[&shop, &web], &[&trade]], "1.32", 1, 0).await;
    let stopped = outcome(&api, &rollout, "stopped").await;
    assert!(says(&stopped["note"], "shop failed"));
    assert_eq!(turns(&stopped), ["failed", "waiting", "waiting"]);
    api.refreshes(2).await;
    assert_eq!(world.writes().len(), 1);
    assert_eq!(api.get("/overview").await["stopped_rollouts"][0]["id"], rollout["id"]);

    api.steer("rollouts", &rollout, "resume").await.expect(200);
    assert_eq!(turns(&outcome(&api, &rollout, "failed").await), ["failed", "succeeded", "succeeded"]);
    assert_eq!(api.get(&format!("/tasks?origin=console&cluster={}", id(&shop))).await["total"], 1);
}

#[tokio::test]
async fn a_step_that_is_queued_when_another_fails_is_never_sent() {
    let world = estate(Backend::Sqlite).await.unwrap();
    world.sandbox.selectel().hold_operations();
    world.sandbox.selectel().fail_next("No capacity");
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let [web, _, shop, _] = clusters(&api).await;
    let rollout = start(&api, &[&[&web, &shop]], "1.32", 2, 0).await;
    let queued = first_task(&api, &rollout).await;
    wait(&api, &rollout, |it| turns(it) == ["upgrading"; 2]).await;
    world.sandbox.selectel().release_operations();

    assert_eq!(turns(&outcome(&api, &rollout, "stopped").await), ["waiting", "failed"]);
    api.outcome(&queued, "cancelled").await;
    assert_eq!(world.writes().len(), 1);
}

#[tokio::test]
async fn an_unhealthy_result_stops_it_even_when_that_shows_only_during_the_wait() {
    for during_the_wait in [false, true] {
        let world = estate(Backend::Sqlite).await.unwrap();
        let magnum = world.sandbox.magnum();
        let api = world.serve().await;
        let [web, other, ..] = clusters(&api).await;
        magnum.hold_operations();
        let rollout = start(&api, &[&[&web], &[&other]], "1.32", 1, 5).await;
        until(async || world.writes().len(), |count| *count == 1).await;
        if during_the_wait {
            magnum.release_operations();
            wait(&api, &rollout, |it| it["next_wave_at"].is_string()).await;
            magnum.set_cluster("web", "health_status", "UNHEALTHY").unwrap();
        } else {
            magnum.set_cluster("web", "name", "sick").unwrap();
            magnum.set_cluster("sick", "health_status", "UNHEALTHY").unwrap();
            magnum.release_operations();
        }
        let stopped = outcome(&api, &rollout, "stopped").await;
        assert!(says(&stopped["note"], "web is not well after its upgrade"), "{stopped:#}");
        assert_eq!((turns(&stopped), world.writes().len()), (vec!["failed", "waiting"], 1));
    }
}

#[tokio::test]
async fn pausing_and_cancelling_send_nothing_more_and_let_what_was_sent_end() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let magnum = world.sandbox.magnum();
    magnum.hold_operations();
    let api = world.serve().await;
    let [web, other, ..] = clusters(&api).await;
    let rollout = start(&api, &[&[&web, &other]], "1.33", 1, 0).await;
    until(async || world.writes().len(), |count| *count == 1).await;
    api.as_role("operator", json!(["store"])).await.steer("rollouts", &rollout, "pause").await.expect(404);
    api.steer("rollouts", &rollout, "resume").await.expect(409);
    api.steer("rollouts", &rollout, "pause").await.expect(200);
    magnum.release_operations();
    assert_eq!(turns(&outcome(&api, &rollout, "paused").await), ["waiting"; 2]);
    api.refreshes(2).await;
    assert_eq!(world.writes().len(), 1);

    magnum.hold_operations();
    api.steer("rollouts", &rollout, "resume").await.expect(200);
    until(async || world.writes().len(), |count| *count == 2).await;
    api.steer("rollouts", &rollout, "cancel").await.expect(200);
    magnum.release_operations();
    assert_eq!(turns(&outcome(&api, &rollout, "cancelled").await), ["succeeded", "cancelled"]);
    api.steer("rollouts", &rollout, "resume").await.expect(409);
    assert_eq!(world.writes().len(), 2);
}

async fn a_rollout_survives_crashes_without_repeating_a_step(backend: Backend) {
    let Some(world) = estate(backend).await else { return };
    let mut api = world.serve().await;
    let [web, other, ..] = clusters(&api).await;
    world.sandbox.inject(Fault::once("POST", "/actions/upgrade", Effect::ActThenHang));
    let rollout = start(&api, &[&[&web], &[&other]], "1.33", 1, 1).await;
    // With a write unanswered, and then in each wave.
    for writes in 1..=3 {
        until(async || world.writes().len(), |count| *count >= writes).await;
        api.crash().await;
        world.sandbox.clear_faults();
        api = world.serve().await;
    }
    let _replica = world.serve().await;
    outcome(&api, &rollout, "succeeded").await;
    assert_eq!(world.writes(), ["POST upgrade"; 4]);
    assert_eq!(api.get("/tasks?origin=console").await["total"], 4);
}
