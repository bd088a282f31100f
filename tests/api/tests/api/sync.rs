//! What sync makes of the provider: identity, changes made elsewhere, and connections that fail.

use crate::prelude::*;

on_both_databases!(changes_made_elsewhere_are_observed_with_no_actor);

async fn changes_made_elsewhere_are_observed_with_no_actor(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    api.cluster("web").await;
    assert_eq!(api.get("/tasks").await["total"], 0);
    let magnum = world.sandbox.magnum();
    let newest = async |total: i64| {
        let page = api.get_until("/tasks", |page| page["total"] == total).await;
        api.task_until(&page["items"][0], |task| task["state"] != "running").await
    };

    magnum.set_group("web", "gpu", "node_count", 6).unwrap();
    let task = newest(1).await;
    assert_eq!((&task["origin"], &task["actor"]), (&json!("observed"), &Value::Null));
    assert_eq!(task["changes"][0], json!({"path": "/node_count", "label": "Nodes", "from": 3, "to": 6}));
    assert_eq!(column(&json!({"items": task["changes"]}), "label")[1..], ["Node added"; 3]);
    magnum.remove_group("web", "gpu").unwrap();
    assert_eq!(newest(2).await["title"], "Delete node group gpu");
    magnum.add_cluster("shop");
    assert_eq!(newest(3).await["title"], "Create cluster shop");

    let first = api.cluster("shop").await;
    magnum.remove_cluster("shop").unwrap();
    assert_eq!(newest(4).await["title"], "Delete cluster shop");
    magnum.add_cluster("shop");
    assert_ne!(api.cluster("shop").await["id"], first["id"]);
}

#[tokio::test]
async fn a_cluster_that_two_connections_see_is_one_cluster() {
    let mut world = World::new().await;
    world.connections =
        connection("a-reader", "lab-reader", "") + &connection("b-member", "lab-password", "");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    let web = api.cluster("web").await;
    for path in ["/clusters", "/clusters?connection=a-reader", "/clusters?connection=b-member"] {
        assert_eq!(column(&api.get(path).await, "id"), [id(&web)]);
    }
    assert_eq!(
        api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await["connection"],
        "b-member"
    );
    assert_eq!(api.get("/tasks?connection=a-reader").await["total"], 1);
}

#[tokio::test]
async fn a_connection_that_cannot_log_in_says_why_and_does_not_keep_trying() {
    let mut world = World::new().await;
    world.sandbox.magnum().set_password("colleague", "changed-elsewhere").unwrap();
    world.connections +=
        &(connection("refused", "lab-colleague", "") + &connection("typo", "no-such-cloud", ""));
    let api = world.serve().await;
    let page =
        api.get_until("/connections", |page| column(page, "state") == ["ok", "failing", "failing"]).await;
    assert!(
        page["items"][1]["error"]["code"] == "credential" && page["items"][1]["error"]["remedy"].is_string()
    );
    assert!(says(&page["items"][2]["error"], "no-such-cloud"));
    api.try_get("//readyz").await.expect(200);

    let refusals =
        async || world.sandbox.requests().iter().filter(|request| request.status == Some(401)).count();
    api.refreshes(3).await;
    assert_eq!(refusals().await, 1);
    api.post(&format!("/connections/{}/refresh", id(&page["items"][1])), json!({})).await.expect(202);
    until(refusals, |count| *count == 2).await;
}

#[tokio::test]
async fn a_second_server_takes_over_when_the_first_dies() {
    let world = World::new().await;
    let first = world.serve().await;
    first.cluster("web").await;
    let second = world.serve().await;
    world.sandbox.clear_requests();
    second.refreshes(3).await;
    let logins =
        world.sandbox.requests().iter().filter(|request| request.path.contains("/auth/tokens")).count();
    assert_eq!(logins, 0, "the second server has no lease, and so no business with the provider");

    first.crash().await;
    world.sandbox.magnum().add_cluster("shop");
    second.cluster("shop").await;
}

#[tokio::test]
async fn lists_filter_sort_and_page() {
    let world = World::new().await;
    for (name, version) in [("sick-db", "v1.10.0"), ("Old", "v1.9.11")] {
        world.sandbox.magnum().add_cluster(name);
        world.sandbox.magnum().set_cluster(name, "coe_version", version).unwrap();
    }
    world.sandbox.magnum().set_cluster("sick-db", "health_status", "UNHEALTHY").unwrap();
    let api = world.serve().await;
    api.get_until("/fleets", |page| page["total"] == 7).await;
    for (query, names) in [
        ("", vec!["Old", "sick-db", "web"]),
        ("sort=version&order=desc", vec!["web", "sick-db", "Old"]),
        ("sort=phase&limit=1", vec!["sick-db"]),
        ("q=oLD", vec!["Old"]),
        ("phase=degraded,failed&connection=lab&q=", vec!["sick-db"]),
        ("connection=other", vec![]),
    ] {
        assert_eq!(column(&api.get(&format!("/clusters?{query}")).await, "name"), names, "{query}");
    }
    let first = api.get("/clusters?limit=2").await;
    let second = api.get(&format!("/clusters?limit=2&cursor={}", first["next"].as_str().unwrap())).await;
    assert_eq!(
        (column(&second, "name"), &second["total"], &second["next"]),
        (vec!["web"], &json!(3), &Value::Null)
    );
    assert_eq!(column(&api.get("/fleets?q=web+worker").await, "name"), ["default-worker"]);
}

#[tokio::test]
async fn a_change_avoids_a_failing_connection_when_another_sees_the_cluster() {
    let mut world = World::new().await;
    world.connections += &connection("colleague", "lab-colleague", "");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    world.sandbox.magnum().set_password("colleague", "changed-elsewhere").unwrap();
    api.get_until("/connections", |page| column(page, "state") == ["failing", "ok"]).await;
    assert_eq!(api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await["connection"], "lab");
}

#[tokio::test]
async fn a_connection_that_is_narrowed_stops_showing_what_another_keeps_current() {
    let mut world = World::new().await;
    let own = world.connections.clone();
    world.connections = own.clone() + &connection("wide", "lab-admin", "all_projects = true");
    let api = world.serve().await;
    let viewer = api.as_role("viewer", json!(["wide"])).await;
    let path = format!("/clusters/{}", id(&viewer.cluster("web").await));
    let token = api
        .post("/tokens", json!({"name": "t", "role": "viewer", "connections": ["wide"]}))
        .await
        .expect(201);
    api.shut_down().await;

    world.connections = own + &connection("wide", "lab-admin", "");
    let api = world.serve().await;
    let viewer = api.with_token(token["secret"].as_str().unwrap());
    until(async || viewer.try_get(&path).await.status, |status| *status == 404).await;
    api.get_until(&path, |web| web["stale"] == false).await;
}

#[tokio::test]
async fn a_failure_from_before_we_first_looked_is_not_shown_as_new() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_FAILED").unwrap();
    world.sandbox.magnum().set_cluster("web", "updated_at", "2020-02-03T04:05:06+00:00").unwrap();
    assert_eq!(world.serve().await.cluster("web").await["phase_since"], "2020-02-03T04:05:06.000Z");
}

#[tokio::test]
async fn a_cluster_that_someone_opens_is_read_before_the_others_that_wait() {
    let mut world = World::new().await;
    let names = Vec::from_iter((0..12).map(|number| format!("ill-{number:02}")));
    for name in &names {
        world.sandbox.magnum().add_cluster(name);
        world.sandbox.magnum().set_cluster(name, "status", "UPDATE_FAILED").unwrap();
    }
    world.sandbox.inject(Fault::new("/nodegroups", Effect::Delay(Duration::from_millis(300))));
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    let api = world.serve().await;
    let listed = api.get_until("/clusters?q=ill-11", |page| page["total"] == 1).await;
    let path = format!("/clusters/{}", id(&listed["items"][0]));
    api.get_until(&path, |it| it["fleets_synced_at"].is_string()).await;
    let all = api.get("/clusters").await;
    assert!(items(&all).iter().filter(|it| it["fleets_synced_at"].is_null()).count() > 3, "{all}");
}
