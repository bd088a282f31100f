//! What the picture says of the estate.

use super::{refusal, set_status, told, verdict};
use crate::prelude::*;

#[tokio::test]
async fn an_answer_waits_for_news_and_asks_nothing_of_the_provider() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let screen = api.with_token(&api.screen_secret(json!({"labels": ["team=web"]})).await);
    let empty = screen.get("/wall").await;
    assert_eq!(
        (&empty["picture"]["verdict"], &empty["picture"]["headline"]),
        (&json!("empty"), &json!("Nothing to show"))
    );

    let path = format!("/wall?seen={}", empty["version"].as_str().unwrap());
    assert_eq!(screen.get(&path).await["picture"], Value::Null);
    let asked = world.sandbox.requests().len();
    let labelling = api.post("/labels", json!({"clusters": [web["id"]], "set": {"team": "web"}}));
    let (update, _) = tokio::join!(screen.get(&path), labelling);
    assert_eq!(told(&update["picture"], "tiles"), ["web: ready"]);
    assert_eq!(world.sandbox.requests().len(), asked);
}

#[tokio::test]
async fn faults_are_pinned_worst_first_and_one_failure_is_one_pin() {
    let world = World::new().await;
    for name in ["sick-db", "broken", "odd"] {
        world.sandbox.magnum().add_cluster(name);
    }
    let api = world.serve().await;
    api.cluster("broken").await;
    set_status(&world, "broken", "UPDATE_FAILED", &format!("Quota exceeded\n{}", "x".repeat(5000)));
    set_status(&world, "odd", "MIGRATION_PENDING", "Moving house");
    world.sandbox.magnum().set_group("web", "gpu", "status", json!("UPDATE_FAILED")).unwrap();
    api.get_until("/tasks?state=failed", |page| page["total"] == 2).await;

    let tiles = ["broken: failed", "odd: unknown", "sick-db: degraded", "web: degraded"];
    api.picture_until(|picture| told(picture, "tiles") == tiles).await;
    // The pictures that follow have the failed tasks too.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let picture = verdict(&api, "failed").await;
    let mut pins = told(&picture, "pins");
    pins[..2].sort();
    assert_eq!(pins, ["broken: failed", "web: gpu: failed", "sick-db: degraded", "odd: unknown"]);
    assert_eq!(picture["headline"], "4 faults need attention");
    assert_eq!(picture["summary"], "In 3 clusters, 1 fleet");
    assert!(says(&picture["pins"], "Quota exceeded xxx") && picture.to_string().len() < 3000);

    // No task that was only the sight of a failure outlives it. A fleet is pinned if it is worse than its
    // cluster.
    ["broken", "odd"].into_iter().for_each(|name| set_status(&world, name, "UPDATE_COMPLETE", ""));
    world.sandbox.magnum().set_group("web", "gpu", "status", json!("MIGRATION_PENDING")).unwrap();
    world.sandbox.magnum().set_group("sick-db", "default-worker", "status", json!("UPDATE_FAILED")).unwrap();
    let pins = ["sick-db: default-worker: failed", "sick-db: degraded", "web: gpu: unknown"];
    api.picture_until(|picture| told(picture, "pins") == pins).await;
}

#[tokio::test]
async fn a_stale_connections_clusters_are_unknown_with_their_age() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "labels = { env = 'prod' }");
    let api = world.serve().await;
    verdict(&api, "well").await;
    world.sandbox.inject(Fault::new("/v1/clusters", Effect::Hang));
    let picture = verdict(&api, "unknown").await;
    assert_eq!(picture["headline"], "State of 1 cluster unknown");
    assert_eq!(picture["counts"], json!([{"condition": "unknown", "count": 1}]));
    assert_eq!(told(&picture, "pins"), ["Connection lab: unknown"]);
    assert!(picture["tiles"][0]["seen_at"].is_string() && picture["pins"][0]["since"].is_string());
    assert_eq!(api.get("/wall?label=env=test").await["picture"]["verdict"], "empty");

    world.sandbox.clear_faults();
    verdict(&api, "well").await;
}

#[tokio::test]
async fn a_connection_that_was_never_read_or_is_gone_keeps_its_wall_from_being_green() {
    let mut world = World::new().await;
    world.connections += &connection("lost", "no-such-cloud", "");
    let api = world.serve().await;
    api.cluster("web").await;
    let secret = api.screen_secret(json!({"connections": ["lab", "lost"]})).await;
    assert_eq!(
        told(&verdict(&api.with_token(&secret), "unknown").await, "pins"),
        ["Connection lost: unknown"]
    );

    api.shut_down().await;
    world.connections = connection("lab", "lab-password", "");
    let api = world.serve().await;
    verdict(&api, "well").await;
    assert_eq!(
        verdict(&api.with_token(&secret), "unknown").await["pins"][0]["detail"],
        "It is no longer configured."
    );
}

#[tokio::test]
async fn with_names_hidden_the_server_sends_none() {
    let mut world = World::new().await;
    world.connections =
        connection("marker-lab", "lab-password", "refresh = '3s'\nlabels = { marker = 'marker' }")
            + &connection("marker-lost", "marker-cloud", "labels = { marker = 'marker' }");
    for name in ["marker-one", "marker-two", "marker-three"] {
        world.sandbox.magnum().add_cluster(name);
        world.sandbox.magnum().add_group(name, "marker-pool", 1).unwrap();
    }
    let api = world.serve().await;
    let pool = api.fleet("marker-three", "marker-pool").await;
    world.sandbox.inject(Fault::once("POST", "/actions/resize", refusal("marker refusal")));
    api.outcome(&api.start("fleet.scale", &pool, size(2)).await, "failed").await;
    world.sandbox.magnum().hold_operations();
    api.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    set_status(&world, "marker-one", "UPDATE_FAILED", "marker reason");
    world.sandbox.magnum().set_group("marker-two", "marker-pool", "status", json!("UPDATE_FAILED")).unwrap();
    let faults = api.get_until("/faults", |page| page["total"] == 4).await;
    let path = format!("/faults/{}/acknowledgement", id(&faults["items"][0]));
    api.call(Method::PUT, &path, json!({"note": "marker note"})).await.expect(204);

    let scope = json!({"connections": ["marker-lab", "marker-lost"], "labels": ["marker=marker"], "hide_names": true});
    let lobby = api.with_token(&api.screen_secret(scope).await);
    for (more, is_grouped) in [(0, false), (240, true)] {
        (0..more).for_each(|n| drop(world.sandbox.magnum().add_cluster(&format!("marker-{n}"))));
        let is_whole = |it: &Value| {
            it["faults"] == 4 && it["running"] == 1 && (it["tiles"][0]["counts"] != json!([])) == is_grouped
        };
        assert!(says(&api.picture_until(is_whole).await, "marker note"));
        lobby.picture_until(is_whole).await;
        let sent = lobby.get("/wall?hide_names=false").await.to_string();
        let leak = ["marker", "web", "gpu", "Region", "admin"].into_iter().find(|name| sent.contains(name));
        assert_eq!(leak, None, "{sent}");
    }
}

#[tokio::test]
async fn the_picture_of_a_large_estate_is_small_and_counts_it_all() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    (0..300).for_each(|n| drop(world.sandbox.magnum().add_cluster(&format!("sick-{n}"))));
    let api = world.serve().await;
    let picture =
        api.picture_until(|picture| picture["faults"] == 300 && says(&picture["counts"], "ready")).await;
    let counts = json!([{"condition": "degraded", "count": 300}, {"condition": "ready", "count": 1}]);
    assert_eq!((&picture["counts"], &picture["tiles"][0]["counts"]), (&counts, &counts));
    assert_eq!(
        (told(&picture, "pins").len(), told(&picture, "tiles")),
        (40, vec!["lab: degraded".to_owned()])
    );

    let first = api.get("/faults?limit=200").await;
    let rest = api.get(&format!("/faults?limit=200&cursor={}", first["next"].as_str().unwrap())).await;
    assert_eq!((items(&first).len(), items(&rest).len(), &rest["next"]), (200, 100, &Value::Null));
}
