//! What reaches a webhook, and how often.

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use quarterdeck_core::api::{AlertKind, WebhookFormat};
use quarterdeck_core::version::Minor;
use quarterdeck_store::now;

use crate::prelude::*;

on_both_databases!(the_outbox_outlasts_the_receiver_and_the_server);

/// No version is near its end.
async fn start(backend: Backend, format: WebhookFormat) -> Option<(World, Receiver)> {
    let (mut world, receiver) = (World::on(backend).await?, Receiver::start().await);
    world.policy.ends_of_life =
        (31..=33).map(|minor| (Minor(1, minor), now() + Duration::from_secs(999 * 86_400))).collect();
    world.policy.webhooks = vec![receiver.hook("ops", format)];
    Some((world, receiver))
}

async fn plain() -> (World, Receiver) {
    start(Backend::Sqlite, WebhookFormat::Json).await.unwrap()
}

fn told(messages: &[Value]) -> Vec<String> {
    messages.iter().map(|it| format!("{} {}", it["kind"], it["status"]).replace('"', "")).collect()
}

fn set_health(world: &World, cluster: &str, health: &str) {
    world.sandbox.magnum().set_cluster(cluster, "health_status", health).unwrap();
}

/// Longer than any alert about a cluster is held back.
async fn a_while(api: &Client) {
    api.refreshes(4).await;
}

#[tokio::test]
async fn a_fault_is_told_once_signed_and_so_is_its_recovery_whatever_restarts() {
    let (world, receiver) = plain().await;
    let (api, _replica) = (world.serve().await, world.serve().await);
    let web = api.cluster("web").await;
    set_health(&world, "web", "UNHEALTHY");
    let fault = receiver.hear(1).await.remove(0);
    assert_eq!(
        [&fault["title"], &fault["connection"], &fault["cluster"]],
        [&json!("web is degraded"), &json!("lab"), &web["id"]]
    );
    assert!(fault["url"].as_str().unwrap().ends_with(&format!("/clusters/{}", id(&web))));
    let (headers, body, _) = receiver.tries().remove(0);
    let header = |name: &str| headers[name].to_str().unwrap();
    let key = hmac::Key::new(hmac::HMAC_SHA256, &STANDARD.decode(&Receiver::SECRET[6..]).unwrap());
    let signed = format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp"));
    hmac::verify(&key, signed.as_bytes(), &STANDARD.decode(&header("webhook-signature")[3..]).unwrap())
        .unwrap();

    api.shut_down().await;
    let api = world.serve().await;
    a_while(&api).await;
    set_health(&world, "web", "HEALTHY");
    let messages = receiver.hear(2).await;
    a_while(&api).await;
    assert_eq!(told(&receiver.messages()), ["cluster_unhealthy firing", "cluster_unhealthy resolved"]);
    assert_eq!(messages[0]["key"], messages[1]["key"]);
}

#[tokio::test]
async fn an_outage_is_one_alert_and_what_it_hides_has_not_recovered() {
    let (world, receiver) = plain().await;
    ["a", "b", "c"].iter().for_each(|name| drop(world.sandbox.magnum().add_cluster(name)));
    set_health(&world, "web", "UNHEALTHY");
    let api = world.serve().await;
    receiver.hear(1).await;

    world.sandbox.inject(Fault::new("/v1/clusters", Effect::fail(500, "down")));
    receiver.hear(2).await;
    // Past the time after which clusters that cannot be read are told of.
    tokio::time::sleep(world.timing.alert_round * 35).await;
    world.sandbox.clear_faults();
    receiver.hear(3).await;
    a_while(&api).await;
    assert_eq!(
        told(&receiver.messages()),
        ["cluster_unhealthy firing", "connection_failing firing", "connection_failing resolved"]
    );
}

#[tokio::test]
async fn clusters_that_cannot_be_read_on_a_working_connection_are_one_alert() {
    let (world, receiver) = plain().await;
    world.sandbox.magnum().add_cluster("api");
    let api = world.serve().await;
    api.cluster("web").await;
    api.cluster("api").await;
    ["web", "api"].iter().for_each(|name| world.sandbox.magnum().hide_cluster(name, true).unwrap());
    assert_eq!(receiver.hear(1).await[0]["title"], "2 clusters of lab cannot be read");
}

async fn the_outbox_outlasts_the_receiver_and_the_server(backend: Backend) {
    let Some((world, receiver)) = start(backend, WebhookFormat::Json).await else { return };
    receiver.set_down(true);
    set_health(&world, "web", "UNHEALTHY");
    let api = world.serve().await;
    let page = api.get_until("/alerts", |page| page["items"][0]["tries"].as_u64() > Some(1)).await;
    assert_eq!(page["items"][0]["error"], "It answered 503 Service Unavailable.");
    set_health(&world, "web", "HEALTHY");
    api.get_until("/webhooks", |page| page["items"][0]["waiting"] == 2).await;
    api.crash().await;

    receiver.set_down(false);
    let api = world.serve().await;
    let messages = receiver.hear(2).await;
    assert_eq!(told(&messages), ["cluster_unhealthy firing", "cluster_unhealthy resolved"]);
    let tries = receiver.tries();
    assert!(tries[..tries.len() - 1].iter().all(|(headers, ..)| headers["webhook-id"] == id(&messages[0])));
    api.get_until("/alerts", |page| column(page, "state") == ["delivered"; 2]).await;
}

#[tokio::test]
async fn each_failed_try_is_told_and_only_a_success_is_a_recovery() {
    let (world, receiver) = plain().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    for tries in 1..=2 {
        world.sandbox.inject(Fault::once("POST", "/actions/resize", Effect::fail(400, "")));
        api.outcome(&api.start("fleet.scale", &gpu, size(4)).await, "failed").await;
        assert_eq!(receiver.hear(tries).await[tries - 1]["title"], "web: Scale gpu from 3 to 4 failed");
    }
    a_while(&api).await;
    assert_eq!(told(&receiver.messages()), ["task_failed firing"; 2]);
    api.change("fleet.scale", &gpu, size(4)).await;
    let messages = receiver.hear(3).await;
    assert_eq!((&messages[2]["status"], &messages[2]["key"]), (&json!("resolved"), &messages[0]["key"]));
}

#[tokio::test]
async fn a_change_that_breaks_a_cluster_is_one_message_even_if_that_was_ill_before() {
    let (world, receiver) = plain().await;
    let magnum = world.sandbox.magnum();
    set_health(&world, "web", "UNHEALTHY");
    let api = world.serve().await;
    receiver.hear(1).await;
    for (tries, name) in [(2, "will-fail"), (3, "fail-too")] {
        api.outcome(
            &api.start("fleet.create", &api.cluster("web").await, json!({"name": name})).await,
            "failed",
        )
        .await;
        receiver.hear(tries).await;
        a_while(&api).await;
        assert_eq!(receiver.messages().len(), tries, "{:#?}", receiver.messages());
    }
    assert_eq!(magnum.cluster("web").unwrap()["status"], "UPDATE_FAILED");
    assert_eq!(receiver.messages()[1]["title"], "web is failed");
}

#[tokio::test]
async fn a_fleet_that_is_being_worked_on_has_not_recovered() {
    let (world, receiver) = plain().await;
    let set = |status| world.sandbox.magnum().set_group("web", "gpu", "status", status).unwrap();
    set("UPDATE_FAILED");
    let api = world.serve().await;
    receiver.hear(1).await;
    set("UPDATE_IN_PROGRESS");
    api.get_until("/fleets?phase=updating", |page| page["total"] == 1).await;
    a_while(&api).await;
    assert_eq!(told(&receiver.messages()), ["cluster_unhealthy firing"]);
    set("UPDATE_COMPLETE");
    assert_eq!(told(&receiver.hear(2).await)[1], "cluster_unhealthy resolved");
}

#[tokio::test]
async fn work_on_a_failed_cluster_does_not_make_news_of_its_failed_fleet() {
    let (world, receiver) = plain().await;
    let set = |status| world.sandbox.magnum().set_cluster("web", "status", status).unwrap();
    world.sandbox.magnum().set_group("web", "gpu", "status", "UPDATE_FAILED").unwrap();
    set("UPDATE_FAILED");
    let api = world.serve().await;
    receiver.hear(1).await;
    set("UPDATE_IN_PROGRESS");
    api.get_until("/clusters?phase=updating", |page| page["total"] == 1).await;
    a_while(&api).await;
    a_while(&api).await;
    assert_eq!(told(&receiver.messages()), ["cluster_unhealthy firing"]);
}

#[tokio::test]
async fn a_cluster_that_was_half_mended_is_news_when_it_fails_again() {
    let (world, receiver) = plain().await;
    let set = |status| world.sandbox.magnum().set_cluster("web", "status", status).unwrap();
    set_health(&world, "web", "UNHEALTHY");
    set("UPDATE_FAILED");
    let api = world.serve().await;
    receiver.hear(1).await;
    set("UPDATE_COMPLETE");
    let raised = async || world.store.read().await.unwrap().raised("ops").await.unwrap()[0].level;
    until(raised, |level| *level == 0).await;
    a_while(&api).await;
    set("UPDATE_FAILED");
    assert_eq!(column(&json!({"items": receiver.hear(2).await}), "title"), ["web is failed"; 2]);
}

#[tokio::test]
async fn a_stalled_task_is_told() {
    let (world, receiver) = plain().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.task_until(&task, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
    let mut writer = world.store.write().await.unwrap();
    let mut record = writer.task(id(&task)).await.unwrap().unwrap();
    record.detail.stages[0].started_at = Some(now() - Duration::from_secs(7200));
    writer.put_task(&record).await.unwrap();
    writer.commit().await.unwrap();
    receiver.hear(1).await;
    world.sandbox.magnum().release_operations();
    assert_eq!(told(&receiver.hear(2).await), ["task_stalled firing", "task_stalled resolved"]);
}

#[tokio::test]
async fn approvals_screens_and_versions_go_to_the_webhooks_that_want_them() {
    let (mut world, receiver) = plain().await;
    let (elsewhere, picky) = (Receiver::start().await, Receiver::start().await);
    let (mut scoped, mut some) =
        (elsewhere.hook("staging", WebhookFormat::Json), picky.hook("picky", WebhookFormat::Json));
    (scoped.connections, some.kinds) =
        (Some(vec!["staging".to_owned()]), Some(vec![AlertKind::ScreenSilent]));
    world.policy.webhooks.extend([scoped, some]);
    world.policy.ends_of_life.insert(Minor(1, 31), now() + Duration::from_secs(86_400));
    world.connections =
        connection("lab", "lab-password", "require_approval = true") + &connection("staging", "staging", "");
    let api = world.serve().await;
    assert!(says(
        &receiver.hear(1).await[0]["detail"],
        "1 cluster on Kubernetes 1.31, whose support ends on"
    ));

    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    receiver.hear(2).await;
    api.steer("tasks", &task, "cancel").await.expect(200);
    receiver.hear(3).await;

    let screen = api.post("/screens", json!({"name": "Hall"})).await.expect(201)["screen"].clone();
    for (count, ago) in [(4, 600), (5, 0)] {
        let mut writer = world.store.write().await.unwrap();
        writer.hear_screen(id(&screen), now() - Duration::from_secs(ago), "127.0.0.1").await.unwrap();
        writer.commit().await.unwrap();
        receiver.hear(count).await;
    }
    let all = [
        "version_ending firing",
        "approval_waiting firing",
        "approval_waiting resolved",
        "screen_silent firing",
        "screen_silent resolved",
    ];
    assert_eq!(told(&receiver.messages()), all);
    assert_eq!((told(&picky.hear(2).await), elsewhere.tries().len()), (told(&receiver.messages()[3..]), 0));
}

#[tokio::test]
async fn a_stopped_rollout_is_told_until_someone_sees_to_it() {
    let (world, receiver) = plain().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    world.sandbox.magnum().hold_operations();
    let rollout = crate::rollouts::start(&api, &[&[&web]], "1.33", 1, 0).await;
    until(async || world.writes().len(), |count| *count == 1).await;
    api.post("/guards", json!({"kind": "freeze", "connection": "lab", "reason": "x", "until": in_hours(1)}))
        .await
        .expect(201);
    world.sandbox.magnum().release_operations();
    receiver.hear(1).await;
    api.steer("rollouts", &rollout, "cancel").await.expect(200);
    assert_eq!(told(&receiver.hear(2).await), ["rollout_stopped firing", "rollout_stopped resolved"]);
}

#[tokio::test]
async fn in_slack_a_name_stays_text() {
    let (world, receiver) = start(Backend::Sqlite, WebhookFormat::Slack).await.unwrap();
    world.sandbox.magnum().add_cluster("sick <!channel> @here & [a](http://example.org) *b*");
    let _api = world.serve().await;
    let message = receiver.hear(1).await.remove(0);
    let (text, block) = (message["text"].as_str().unwrap(), &message["blocks"][0]["text"]);
    assert!(["<", "@here", "](", "http://example"].iter().all(|markup| !text.contains(markup)), "{text}");
    assert_eq!((&message["mrkdwn"], &block["type"]), (&json!(false), &json!("plain_text")));
    assert!(
        says(
            &block["text"],
            "sick &lt;!channel&gt; @here &amp; [a](http://example.org) *b* is degraded (lab)"
        ),
        "{block}"
    );
}

#[tokio::test]
async fn a_test_says_how_it_went_and_no_reply_has_the_address() {
    let (mut world, receiver) = plain().await;
    let closed = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/a-secret-path", closed.local_addr().unwrap()).parse().unwrap();
    // It stays ours, and hangs up on every caller.
    tokio::spawn(async move { while closed.accept().await.is_ok() {} });
    world
        .policy
        .webhooks
        .push(quarterdeck_engine::Hook::new("dead", url, WebhookFormat::Slack, None).unwrap());
    let api = world.serve().await;
    assert_eq!(api.post("/webhooks/ops/test", json!({})).await.expect(200)["state"], "delivered");
    assert_eq!(told(&receiver.messages()), ["test firing"]);
    assert!(says(
        &api.post("/webhooks/dead/test", json!({})).await.expect(200)["error"],
        "could not be reached"
    ));
    assert_eq!(api.get("/audit?q=webhook.test").await["total"], 2);
    api.get("/webhooks").await;
    assert!(!api.transcript.lock().unwrap().contains("a-secret-path"));
}
