//! Labels: inherited from connections, set in bulk, and filtered by.

use crate::prelude::*;

on_both_databases!(lists_are_filtered_by_the_labels_that_they_show);

async fn label(api: &Client, clusters: &[&Value], set: Value, remove: Value) -> Reply {
    let ids: Vec<&str> = clusters.iter().map(|cluster| id(cluster)).collect();
    api.post("/labels", json!({"clusters": ids, "set": set, "remove": remove})).await
}

async fn lists_are_filtered_by_the_labels_that_they_show(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    // Both see every cluster, and they differ about `env`.
    world.connections = connection("a", "lab-password", "labels = { env = 'prod' }")
        + &connection("b", "lab-colleague", "labels = { env = 'test', site = 'north' }");
    world.sandbox.magnum().add_cluster("db");
    let api = world.serve().await;
    let (web, db) = (api.cluster("web").await, api.cluster("db").await);
    api.get_until("/connections", |page| items(page).iter().all(|one| one["clusters"] == 2)).await;
    api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    let writes = world.writes();

    label(&api, &[&web, &db], json!({"team": "платежи"}), json!([])).await.expect(200);
    label(&api, &[&db], json!({"env": "dev"}), json!([])).await.expect(200);
    let shown = api.cluster("db").await;
    assert_eq!(shown["labels"], json!({"env": "dev", "site": "north", "team": "платежи"}));
    assert_eq!(shown["own_labels"], json!(["env", "team"]));
    assert_eq!(api.cluster("web").await["labels"]["env"], "prod");
    for (labels, names) in [
        ("env=prod", &["web"][..]),
        ("env=test", &[]),
        ("env=dev,env=prod", &["db", "web"]),
        ("site=north,team=платежи,env=dev", &["db"]),
        ("team=';--", &[]),
    ] {
        assert_eq!(column(&api.get(&format!("/clusters?label={labels}")).await, "name"), names, "{labels}");
        let tiles = api.get(&format!("/wall?label={labels}")).await["picture"]["tiles"].clone();
        assert_eq!(column(&json!({"items": tiles}), "name"), names, "{labels}");
        let has_web = names.contains(&"web");
        for list in ["/fleets", "/tasks", "/tasks.csv", "/tasks.json"] {
            let reply = api.try_get(&format!("{list}?label={labels}&q=gpu")).await;
            assert_eq!((reply.status, reply.text.contains("gpu")), (200, has_web), "{list} {labels}");
        }
        assert_eq!(api.get(&format!("/tasks/histogram?label={labels}")).await["bars"] != json!([]), has_web);
    }
    assert_eq!(
        api.get("/labels").await["items"],
        json!(["env=dev", "env=prod", "env=test", "site=north", "team=платежи"])
    );
    assert_eq!(api.as_role("viewer", json!(["b"])).await.cluster("web").await["labels"]["env"], "test");

    assert_eq!(label(&api, &[&web, &db], json!({}), json!(["env"])).await.expect(200)["changed"], 1);
    assert_eq!(api.get("/clusters?label=env=prod,team=платежи").await["total"], 2);
    assert_eq!(api.get("/audit?q=cluster.label").await["total"], 4, "one for each cluster that changed");
    assert_eq!(world.writes(), writes);
}

#[tokio::test]
async fn a_refused_request_labels_no_cluster() {
    let world = World::new().await;
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let many: serde_json::Map<_, _> = (0..33).map(|n| (format!("n{n}"), json!("x"))).collect();
    for (clusters, set, remove, status) in [
        (vec![&web, &json!({"id": "zz"})], json!({"a": "b"}), json!([]), 404),
        (vec![&web, &gpu], json!({"a": "b"}), json!([]), 404),
        (vec![&web; 1001], json!({"a": "b"}), json!([]), 422),
        (vec![&web], json!({"a": "b", "c": "d,e"}), json!([]), 422),
        (vec![&web], json!({"a": "b"}), json!(["a"]), 422),
        (vec![&web], json!(many), json!([]), 422),
    ] {
        label(&api, &clusters, set, remove).await.expect(status);
    }
    assert_eq!(api.cluster("web").await["labels"], json!({}));
    assert!(says(&api.try_get("/clusters?label=prod").await.expect(400), "name=value"));
}
