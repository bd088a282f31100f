//! Locks, freezes and marks, at each point on the way to a provider.

use crate::prelude::*;

on_both_databases!(a_lock_refuses_deletion_and_nothing_else, a_freeze_on_a_label_cannot_be_labelled_away);

async fn set(api: &Client, guard: Value) -> Value {
    api.post("/guards", guard).await.expect(201)
}

async fn lift(api: &Client, guard: &Value) -> Reply {
    api.call(Method::DELETE, &format!("/guards/{}", id(guard)), json!({})).await
}

fn freeze(place: &str, name: &str) -> Value {
    json!({"kind": "freeze", place: name, "reason": "Year end", "until": in_hours(2)})
}

#[track_caller]
fn is_guarded(reply: Reply, words: &str) {
    let problem = reply.expect(409);
    assert!(problem["code"] == "guarded" && says(&problem["detail"], words), "{problem}");
}

async fn a_lock_refuses_deletion_and_nothing_else(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let early = api.plan("cluster.delete", &web, json!({})).await;
    let lock = set(&api, json!({"kind": "lock", "cluster": web["id"], "reason": "It has the ledger"})).await;
    api.post("/guards", json!({"kind": "lock", "cluster": web["id"]})).await.expect(409);

    is_guarded(api.try_apply(&early).await, "It has the ledger");
    is_guarded(api.try_plan("cluster.delete", &web, json!({})).await, "locked against deletion");
    let detail = api.get(&format!("/clusters/{}", id(&web))).await;
    let offer =
        detail["actions"].as_array().unwrap().iter().find(|it| it["action"] == "cluster.delete").unwrap();
    assert_eq!(offer["unavailable"], detail["guards"][0]["summary"]);
    api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    assert_eq!(world.writes(), ["POST resize"]);

    assert_eq!(column(&api.get("/guards").await, "cluster_name"), ["web"]);
    lift(&api, &lock).await.expect(204);
    api.change("cluster.delete", &web, json!({})).await;
    assert_eq!(column(&api.get("/audit?q=guard.").await, "action"), ["guard.delete", "guard.create"]);
}

#[tokio::test]
async fn a_lock_is_the_same_at_every_provider() {
    let mut world = World::new().await;
    let sandbox = &world.sandbox;
    sandbox.selectel().add_cluster("shop");
    sandbox.ack().add_cluster("trade");
    sandbox.cloudfleet().add_cluster("edge");
    world.connections += &(table("store", &sandbox.selectel().connection_keys())
        + &table("asia", &sandbox.ack().connection_keys())
        + &table("far", &sandbox.cloudfleet().connection_keys()));
    let api = world.serve().await;
    for name in ["web", "shop", "trade", "edge"] {
        let cluster = api.cluster(name).await;
        let plan = api.plan("cluster.delete", &cluster, json!({})).await;
        set(&api, json!({"kind": "lock", "cluster": cluster["id"]})).await;
        is_guarded(api.try_apply(&plan).await, "locked");
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_freeze_pauses_what_is_waiting_and_its_end_sets_nothing_off() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let waiting = api.start("fleet.scale", &gpu, size(4)).await;
    let until = (quarterdeck_store::now() + Duration::from_secs(8)).to_string();
    set(&api, json!({"kind": "freeze", "connection": "lab", "reason": "Year end", "until": until})).await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();

    assert!(says(&api.outcome(&waiting, "paused").await["note"], "Year end"));
    is_guarded(api.steer("tasks", &waiting, "resume").await, "frozen until");
    is_guarded(api.try_plan("cluster.create", &json!({"id": "lab"}), new_cluster("x")).await, "Year end");
    assert!(says(&api.connection().await["actions"][0]["unavailable"], "frozen"));
    assert!(says(
        &api.get(&format!("/forms/fleet.scale?target={}", id(&gpu))).await["unavailable"],
        "frozen"
    ));
    api.steer("clusters", &web, "kubeconfig").await.expect(200);

    api.get_until("/guards", |page| page["total"] == 0).await;
    api.refreshes(2).await;
    assert_eq!(world.writes(), ["POST certificates"]);
    api.steer("tasks", &waiting, "resume").await.expect(200);
    api.outcome(&waiting, "succeeded").await;
}

async fn a_freeze_on_a_label_cannot_be_labelled_away(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.connections = connection("lab", "lab-password", "labels = { env = 'prod' }");
    world.sandbox.magnum().add_cluster("scratch");
    let api = world.serve().await;
    let (web, scratch) = (api.cluster("web").await, api.cluster("scratch").await);
    let relabel = async |cluster: &Value, set: Value| {
        api.post("/labels", json!({"clusters": [cluster["id"]], "set": set})).await
    };
    relabel(&scratch, json!({"env": "test"})).await.expect(200);
    set(&api, freeze("label", "env=prod")).await;

    is_guarded(api.try_plan("cluster.delete", &web, json!({})).await, "Changes to env=prod are frozen");
    is_guarded(relabel(&web, json!({"env": "test"})).await, "take web out of a freeze");
    assert_eq!(api.cluster("web").await["labels"], json!({"env": "prod"}));
    relabel(&web, json!({"team": "shop"})).await.expect(200);
    api.plan("cluster.delete", &scratch, json!({})).await;
}

/// Relabelling holds nothing to the guards, so only the claim can stop this one.
#[tokio::test]
async fn the_claim_itself_asks_the_guards() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    set(&api, freeze("label", "env=prod")).await;
    let task = api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.post("/labels", json!({"clusters": [task["cluster"]], "set": {"env": "prod"}})).await.expect(200);
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    api.outcome(&task, "paused").await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_freeze_between_two_steps_stops_the_rest_but_lets_work_be_paused() {
    let shop = crate::ack::Shop::new().await;
    shop.cloud.hold_operations();
    let (api, cluster, _) = shop.serve().await;
    let task = api.start("cluster.upgrade", &cluster, json!({})).await;
    api.task_until(&task, |task| task["children"][0].is_object()).await;
    set(&api, freeze("connection", "asia")).await;
    is_guarded(api.try_plan("task.cancel", &task, json!({})).await, "frozen");
    assert_ne!(api.try_plan("task.pause", &task, json!({})).await.json["code"], "guarded");

    shop.cloud.release_operations();
    let error = &api.outcome(&task, "failed").await["error"];
    assert!(error["code"] == "guarded" && says(&error["remedy"], "Upgrade the node pool web"), "{error}");
    shop.received(&["UpgradeCluster"]);
}

#[tokio::test]
async fn a_mark_warns_in_every_plan_and_no_plan_goes_without_it() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let (early, queued) =
        (api.plan("fleet.scale", &gpu, size(5)).await, api.start("fleet.scale", &gpu, size(6)).await);
    set(&api, json!({"kind": "managed", "cluster": web["id"], "reason": "Terraform"})).await;
    assert!(says(&api.try_apply(&early).await.expect(409), "Terraform"));
    assert_eq!(api.outcome(&queued, "failed").await["error"]["code"], "conflict");

    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    set(&api, json!({"kind": "managed", "connection": "lab", "reason": "Heat"})).await;
    let create = api.plan("cluster.create", &api.connection().await, new_cluster("x")).await;
    assert!(says(&create["consequences"][0], "managed by Heat") && !says(&create, "Terraform"));
    let task = api.change("fleet.scale", &gpu, size(4)).await;
    assert!(
        says(&task["consequences"], "managed by Terraform") && says(&task["consequences"], "managed by Heat")
    );
    assert_eq!(world.writes(), ["POST resize"]);
}

#[tokio::test]
async fn another_connection_to_the_cluster_and_a_new_name_are_no_way_round() {
    let mut world = World::new().await;
    world.connections += &connection("side", "lab-colleague", "");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok", "ok"]).await;
    let gpu = api.fleet("web", "gpu").await;
    let guard = set(&api, freeze("connection", "lab")).await;
    let aside = api.as_role("admin", json!(["side"])).await;
    let refusal = aside.try_plan("fleet.scale", &gpu, size(4)).await;
    assert!(!refusal.text.contains("Year end") && !refusal.text.contains("lab"), "{}", refusal.text);
    is_guarded(refusal, "frozen until");
    lift(&aside, &guard).await.expect(404);
    aside.post("/guards", freeze("label", "env=prod")).await.expect(403);
    api.shut_down().await;

    world.connections = connection("science", "lab-password", "");
    let api = world.serve().await;
    api.connection().await;
    assert_eq!(column(&api.get("/guards").await, "connection"), ["science"]);
    is_guarded(api.try_plan("cluster.create", &json!({"id": "science"}), new_cluster("x")).await, "Year end");
}

#[tokio::test]
async fn a_guard_that_makes_no_sense_is_refused_by_its_field() {
    let world = World::new().await;
    let api = world.serve().await;
    for (path, guard) in [
        ("/kind", json!({"kind": "approval", "connection": "lab"})),
        ("/cluster", json!({"kind": "lock", "connection": "lab"})),
        ("/connection", json!({"kind": "freeze", "reason": "x", "until": in_hours(1)})),
        ("/until", json!({"kind": "freeze", "connection": "lab", "reason": "x"})),
        (
            "/until",
            json!({"kind": "freeze", "connection": "lab", "reason": "x", "until": "2020-01-01T00:00:00Z"}),
        ),
        ("/until", json!({"kind": "freeze", "connection": "lab", "reason": "x", "until": in_hours(9000)})),
        ("/reason", json!({"kind": "freeze", "connection": "lab", "reason": " ", "until": in_hours(1)})),
        ("/label", freeze("label", "prod")),
        ("/reason", json!({"kind": "managed", "connection": "lab"})),
    ] {
        assert_eq!(
            api.post("/guards", guard.clone()).await.expect(422)["errors"][0]["path"],
            path,
            "{guard}"
        );
    }
}
