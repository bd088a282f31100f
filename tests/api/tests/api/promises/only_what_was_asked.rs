//! 1. Only what was asked for changes.

use crate::prelude::*;

#[tokio::test]
async fn an_idle_server_undoes_nothing_and_a_plan_sends_nothing() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    api.change("fleet.scale", &gpu, size(4)).await;
    world.sandbox.clear_requests();

    world.sandbox.magnum().set_group("web", "gpu", "node_count", 7).unwrap();
    api.plan("fleet.delete", &gpu, json!({})).await;
    api.plan("cluster.delete", &api.cluster("web").await, json!({})).await;
    api.get_until(&format!("/fleets/{}", id(&gpu)), |fleet| fleet["size"] == 7).await;
    api.shut_down().await;
    world.serve().await.refreshes(3).await;
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn an_edit_sends_only_its_field_and_keeps_what_others_changed() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.get(&format!("/fleets/{}", id(&api.fleet("web", "gpu").await))).await;
    let mut whole_form = gpu["document"].clone();
    whole_form["max_node_count"] = 12.into();
    world.sandbox.magnum().set_group("web", "gpu", "min_node_count", 2).unwrap();
    let request =
        json!({"action": "fleet.edit", "target": gpu["id"], "input": whole_form, "base": gpu["document"]});
    let plan = api.post("/plans", request).await.expect(201);
    world.sandbox.magnum().set_group("web", "gpu", "node_count", 9).unwrap();
    api.outcome(&api.apply(&plan).await, "succeeded").await;

    let bodies: Vec<Value> = world.sandbox.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(bodies, [json!([{"op": "add", "path": "/max_node_count", "value": 12}])]);
    let group = world.sandbox.magnum().group("web", "gpu").unwrap();
    assert_eq!([&group["min_node_count"], &group["node_count"], &group["max_node_count"]], [2, 9, 12]);
}

#[tokio::test]
async fn a_field_that_moved_since_the_review_is_a_conflict() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    // Confirmed as adding two nodes; sent now, it would remove four.
    let plan = api.plan("fleet.scale", &gpu, size(5)).await;
    world.sandbox.magnum().set_group("web", "gpu", "node_count", 9).unwrap();
    let task = api.outcome(&api.apply(&plan).await, "failed").await;
    assert_eq!(task["error"]["code"], "conflict");
    let conflict = &task["conflicts"][0];
    assert_eq!([&conflict["base"], &conflict["theirs"], &conflict["mine"]], [3, 9, 5]);

    let from_old_form =
        json!({"action": "fleet.scale", "target": gpu["id"], "input": size(5), "base": {"node_count": 3}});
    assert_eq!(api.post("/plans", from_old_form).await.expect(409)["conflicts"][0], *conflict);
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn so_is_another_starting_version_or_another_consequence() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let upgrade = api.plan("cluster.upgrade", &web, json!({"cluster_template": "k8s-v1.33.2"})).await;
    let delete = api.plan("cluster.delete", &web, json!({})).await;
    world.sandbox.magnum().set_cluster("web", "coe_version", "v1.32.7").unwrap();
    assert_eq!(api.outcome(&api.apply(&upgrade).await, "failed").await["conflicts"][0]["theirs"], "v1.32.7");
    world.sandbox.magnum().add_group("web", "database", 20).unwrap();
    assert!(says(
        &api.outcome(&api.apply(&delete).await, "failed").await["conflicts"][0]["theirs"],
        "24 worker nodes"
    ));
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_change_that_changes_nothing_sends_nothing() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    for (action, input) in
        [("fleet.scale", size(3)), ("fleet.edit", json!({"min_node_count": 0})), ("fleet.edit", json!({}))]
    {
        assert_eq!(api.change(action, &gpu, input).await["changes"], json!([]));
    }
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_read_only_connection_refuses_changes_even_those_already_queued() {
    let mut world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let queued = api.start("fleet.scale", &gpu, size(4)).await;
    api.shut_down().await;

    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    world.connections = connection("lab", "lab-password", "read_only = true");
    let api = world.serve().await;
    assert!(says(&api.outcome(&queued, "failed").await["error"], "read-only"));
    assert!(says(&api.try_plan("fleet.scale", &gpu, size(4)).await.expect(403), "read-only"));
    api.post(&format!("/clusters/{}/kubeconfig", id(&api.cluster("web").await)), json!({})).await.expect(403);
    assert_eq!(world.writes(), [""; 0]);
}
