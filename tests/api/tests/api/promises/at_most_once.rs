//! 2. A change is sent at most once, through double clicks, timeouts, crashes and replicas.

use crate::prelude::*;

on_both_databases!(through_double_clicks_on_two_servers, through_a_crash_after_the_provider_acted);

async fn through_double_clicks_on_two_servers(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let (one, other) = (world.serve().await, world.serve().await);
    let plan = one.plan("fleet.create", &one.cluster("web").await, json!({"name": "batch"})).await;
    let (a, b, c, d) =
        tokio::join!(one.apply(&plan), other.apply(&plan), one.apply(&plan), other.apply(&plan));
    assert_eq!([id(&b), id(&c), id(&d)], [id(&a); 3]);
    other.outcome(&a, "succeeded").await;
    assert_eq!(id(&one.apply(&plan).await), id(&a));
    assert_eq!(world.writes(), ["POST nodegroups"]);
    assert_eq!(one.get("/audit?q=fleet.create").await["total"], 1);
}

async fn through_a_crash_after_the_provider_acted(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    world.sandbox.inject(Fault::once("POST", "/v1/clusters", Effect::ActThenHang));
    let api = world.serve().await;
    // The new cluster has an older namesake, which must not be taken for it.
    let old = api.cluster("web").await;
    let plan = api.plan("cluster.create", &api.connection().await, new_cluster("web")).await;
    let task = api.apply(&plan).await;
    until(async || world.writes(), |writes| !writes.is_empty()).await;
    api.crash().await;

    let api = world.serve().await;
    assert_eq!(id(&api.apply(&plan).await), id(&task));
    let task = api.outcome(&task, "succeeded").await;
    assert!(task["cluster"].is_string() && task["cluster"] != old["id"]);
    assert_eq!(world.writes(), ["POST clusters"]);
    assert_eq!(api.get("/tasks").await["total"], 1);
}

#[tokio::test]
async fn through_a_crash_before_the_provider_acted() {
    let world = World::new().await;
    world.sandbox.inject(Fault::once("POST", "/resize", Effect::Hang));
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    until(async || world.writes(), |writes| !writes.is_empty()).await;
    api.crash().await;

    let api = world.serve().await;
    assert_eq!(api.outcome(&task, "unknown").await["error"]["code"], "unconfirmed");
    api.refreshes(2).await;
    assert_eq!(world.writes(), ["POST resize"]);
}

#[tokio::test]
async fn through_a_lost_reply_or_a_server_error() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    world.sandbox.inject(Fault::once("POST", "/nodegroups", Effect::DropReply));
    assert!(says(
        &api.change("fleet.create", &web, json!({"name": "batch"})).await["events"],
        "not be sent again"
    ));

    let body = json!({"errors": [{"detail": "The conductor is away"}]}).to_string();
    world.sandbox.inject(Fault::once("POST", "/nodegroups", Effect::fail(503, &body)));
    let task = api.outcome(&api.start("fleet.create", &web, json!({"name": "spare"})).await, "unknown").await;
    assert!(says(&task["error"], "The conductor is away"));
    assert_eq!(world.writes(), ["POST nodegroups"; 2]);

    // The person tries again. What that makes is not the first attempt's doing.
    api.change("fleet.create", &web, json!({"name": "spare"})).await;
    api.refreshes(3).await;
    api.outcome(&task, "unknown").await;
}

#[tokio::test]
async fn but_a_definite_refusal_is_planned_again_and_sent_again() {
    let world = World::new().await;
    let api = world.serve().await;
    world.sandbox.inject(Fault::once("POST", "/resize", Effect::Throttle));
    api.change("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    let statuses: Vec<_> = world.sandbox.writes().iter().map(|write| write.status).collect();
    assert_eq!(statuses, [Some(429), Some(202)]);
}

#[tokio::test]
async fn a_shutdown_waits_for_the_reply_to_a_write() {
    let world = World::new().await;
    world.sandbox.inject(Fault::once("POST", "/resize", Effect::Delay(Duration::from_secs(1))));
    let api = world.serve().await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    until(async || world.writes(), |writes| !writes.is_empty()).await;
    api.shut_down().await;
    assert!(says(&world.serve().await.outcome(&task, "succeeded").await["events"], "accepted the request"));
    assert_eq!(world.writes(), ["POST resize"]);
}
