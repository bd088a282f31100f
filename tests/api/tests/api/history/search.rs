//! Searching through the API. What each kind of word matches is tested in the store.

use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::testing::Backend;
use quarterdeck_store::{TaskRecord, on_both_databases, ordered_id};
use quarterdeck_tests::{Client, World, column, connection, id, items};
use serde_json::{Value, json};

on_both_databases!(
    a_node_and_its_cluster_are_found_after_both_have_gone,
    bars_keep_to_the_clock_and_add_up_to_the_list
);

async fn a_node_and_its_cluster_are_found_after_both_have_gone(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.sandbox.magnum().add_cluster("web-2");
    world.connections += &connection("other", "staging", "");
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let node = api.get(&format!("/fleets/{}/nodes", id(&gpu))).await["items"][0].clone();
    let address = node["address"].as_str().unwrap();
    let task = api.change("fleet.scale", &gpu, json!({"size": 4})).await;
    api.change("cluster.delete", &web, json!({})).await;
    api.get_until("/clusters", |page| column(page, "name") == ["web-2"]).await;

    let found = api.get(&format!("/search?q={address}")).await;
    let named = found["named"].as_array().unwrap().iter().find(|named| named["id"] == node["id"]).unwrap();
    assert_eq!([&named["fleet"], &named["cluster_name"]], [&gpu["id"], &web["name"]]);
    assert!(named["deleted_at"].is_string());
    assert!(column(&api.get(&format!("/tasks?q={address}")).await, "id").contains(&id(&task)));
    let audit = api.get(&format!("/audit?q={}", id(&task))).await;
    let request = column(&audit, "request_id")[0];
    assert_eq!(column(&api.get(&format!("/tasks?q={request}")).await, "id"), [id(&task)]);

    let limited = api.as_role("support", json!(["other"])).await;
    let nothing = json!({"clusters": [], "fleets": [], "tasks": [], "named": []});
    for word in ["web", address, id(&task)] {
        assert_eq!(limited.get(&format!("/search?q={word}")).await, nothing);
    }
    for query in ["", "q=web"] {
        assert_eq!(limited.get(&format!("/tasks/histogram?{query}")).await["bars"], json!([]));
        assert_ne!(api.get(&format!("/tasks/histogram?{query}")).await["bars"], json!([]));
    }
    assert_eq!(limited.get("/tasks/kinds").await["items"], json!([]));
    assert!(items(&api.get("/tasks/kinds").await).contains(&json!("fleet.scale")));

    assert_eq!(clusters_found(&api, "web").await, ["web-2", "web"]);
    api.shut_down().await;
    world.connections = connection("other", "staging", "");
    assert_eq!(clusters_found(&*world.serve().await, "web").await, ["web", "web-2"]);
}

async fn clusters_found(api: &Client, words: &str) -> Vec<Value> {
    let found = api.get(&format!("/search?q={words}")).await;
    found["clusters"].as_array().unwrap().iter().map(|cluster| cluster["name"].clone()).collect()
}

fn time(value: &Value) -> Time {
    serde_json::from_value(value.clone()).unwrap()
}

async fn bars_keep_to_the_clock_and_add_up_to_the_list(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    // One an hour for 40 days. Berlin's clocks go back at 01:00 UTC on 26 October.
    let first = time(&json!("2025-10-01T00:00:00Z")).millis();
    let tasks = (0..960).map(|hour| {
        let at = Time::from_millis(first + hour * 3_600_000);
        let task = Task::new(ordered_id("t", at), Origin::Observed, "fleet.scale", "Grow 配额".into(), at);
        let mut detail = TaskDetail::new(task);
        detail.end(at, if hour % 5 == 0 { TaskState::Failed } else { TaskState::Succeeded }, None);
        TaskRecord { connection_id: "gone".into(), detail, work: None }
    });
    let mut writer = world.store.write().await.unwrap();
    writer.put_tasks(&Vec::from_iter(tasks)).await.unwrap();
    writer.commit().await.unwrap();
    let api = world.serve().await;

    for (query, hours_in_longest) in [
        ("to=2025-11-10T00:00:00Z", 25),
        ("q=grow&from=2025-10-22T00:30:00%2B02:00&to=2025-10-28T10:10:00Z", 4),
        ("q=配额&from=2025-10-25T00:00:00Z&to=2025-10-27T00:00:00Z", 1),
    ] {
        let histogram = api.get(&format!("/tasks/histogram?zone=Europe/Berlin&{query}")).await;
        let bars = histogram["bars"].as_array().unwrap();
        assert!((30..=62).contains(&bars.len()), "{histogram}");
        assert!(bars.windows(2).all(|pair| pair[0]["to"] == pair[1]["from"]));
        for (field, state) in [("total", ""), ("failed", "failed")] {
            let sum: i64 = bars.iter().map(|bar| bar[field].as_i64().unwrap()).sum();
            assert_eq!(api.get(&format!("/tasks?{query}&state={state}")).await["total"], sum, "{query}");
        }
        let longest = bars.iter().max_by_key(|bar| time(&bar["to"]).since(time(&bar["from"]))).unwrap();
        let narrowed =
            api.get(&format!("/tasks?from={}&to={}", time(&longest["from"]), time(&longest["to"]))).await;
        assert_eq!([&longest["total"], &narrowed["total"]], [hours_in_longest; 2], "{longest}");
    }
    for range in ["", "from=0001-01-01T00:00:00Z&to=9999-12-30T00:00:00Z", "to=2025-10-01T00:00:00.001Z"] {
        let histogram = api.get(&format!("/tasks/histogram?zone=Pacific/Apia&{range}")).await;
        let sum: i64 =
            histogram["bars"].as_array().unwrap().iter().map(|bar| bar["total"].as_i64().unwrap()).sum();
        assert_eq!(api.get(&format!("/tasks?{range}")).await["total"], sum, "{range}");
    }
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let world = World::new().await;
    let api = world.serve().await;
    for path in ["/tasks", "/tasks/histogram", "/tasks.csv"] {
        for query in [
            "from=yesterday",
            "to=2026-03-01T09:30:00",
            "from=2026-03-02T00:00:00Z&to=2026-03-01T00:00:00Z",
            "kind=Fleet%25",
            "state=lost",
            "origin=elsewhere",
            "zone=Mars/Olympus",
            "cursor=abc",
        ] {
            let problem = api.try_get(&format!("{path}?{query}")).await.expect(400);
            let name = query.split('=').next().unwrap();
            assert!(problem["detail"].as_str().unwrap().contains(name), "{path}?{query}: {problem}");
        }
    }
}
