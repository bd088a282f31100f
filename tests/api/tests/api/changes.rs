//! Changes that go well, and the rules around applying them.

use crate::prelude::*;

on_both_databases!(a_clusters_whole_life_is_in_tasks_and_the_audit_log);

async fn a_clusters_whole_life_is_in_tasks_and_the_audit_log(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let created = api.change("cluster.create", &api.connection().await, new_cluster("shop")).await;
    let shop = api.cluster("shop").await;
    assert_eq!(created["cluster"], shop["id"]);
    api.change("fleet.create", &shop, json!({"name": "batch", "node_count": 2, "max_node_count": 4})).await;
    let batch = api.fleet("shop", "batch").await;
    assert_eq!([&batch["size"], &batch["min"], &batch["max"]], [2, 0, 4]);
    api.change("fleet.edit", &batch, json!({"max_node_count": null})).await;
    api.change("fleet.scale", &batch, size(0)).await;
    api.change("fleet.delete", &batch, json!({})).await;
    api.post(&format!("/clusters/{}/kubeconfig", id(&shop)), json!({})).await.expect(200);
    api.change("cluster.upgrade", &shop, json!({"cluster_template": "k8s-v1.32.1"})).await;
    assert_eq!(api.cluster("shop").await["version"], "v1.32.1");

    let plan = api.plan("cluster.delete", &shop, json!({})).await;
    assert_eq!(
        [&plan["confirm"], &plan["subject"]["connection"], &plan["subject"]["region"]],
        ["shop", "lab", "RegionOne"]
    );
    for confirm in [json!({}), json!({"confirm": "Shop"})] {
        assert_eq!(
            api.post(&format!("/plans/{}/apply", id(&plan)), confirm).await.expect(422)["errors"][0]["path"],
            "/confirm"
        );
    }
    api.outcome(&api.apply(&plan).await, "succeeded").await;
    assert_eq!(world.sandbox.magnum().cluster("shop"), None);
    api.try_plan("cluster.delete", &shop, json!({})).await.expect(409);

    // Nothing of ours is counted a second time, as an observed change.
    api.refreshes(2).await;
    let newest_first = [
        "cluster.delete",
        "cluster.upgrade",
        "cluster.kubeconfig",
        "fleet.delete",
        "fleet.scale",
        "fleet.edit",
        "fleet.create",
        "cluster.create",
    ];
    assert_eq!(column(&api.get("/tasks").await, "kind"), newest_first);
    assert_eq!(column(&api.get(&format!("/tasks?cluster={}", id(&shop))).await, "kind"), newest_first);
    assert_eq!(column(&api.get("/audit?q=SHOP").await, "action"), newest_first);

    // The id in a ticket still finds all of it.
    let uuid = shop["provider_id"].as_str().unwrap();
    assert_eq!(api.get(&format!("/search?q={uuid}")).await["clusters"][0]["id"], shop["id"]);
    assert_eq!(column(&api.get(&format!("/tasks?q={uuid}")).await, "kind"), newest_first);
    assert_eq!(column(&api.get(&format!("/audit?q={uuid}")).await, "action"), newest_first);
}

#[tokio::test]
async fn the_chosen_node_is_the_one_that_goes() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    let nodes = format!("/fleets/{}/nodes", id(&gpu));
    let before = api.get(&nodes).await;
    let mut addresses = column(&before, "address");
    let options = json!({"nodes_to_remove": [addresses.remove(1)]});
    let request = json!({"action": "fleet.scale", "target": gpu["id"], "input": size(2), "options": options});
    api.outcome(&api.apply(&api.post("/plans", request).await.expect(201)).await, "succeeded").await;
    assert_eq!(column(&api.get(&nodes).await, "address"), addresses);
}

#[tokio::test]
async fn a_providers_refusal_fails_the_task_in_its_own_words() {
    let world = World::new().await;
    let api = world.serve().await;
    let input = json!({"name": "shop", "cluster_template_id": "k8s-v1.31.4", "flavor_id": "m9.absurd"});
    let task =
        api.outcome(&api.start("cluster.create", &api.connection().await, input).await, "failed").await;
    assert!(says(&task["error"]["message"], "m9.absurd"));
    let request_id = task["error"]["request_id"].as_str().unwrap();
    assert_eq!(column(&api.get(&format!("/tasks?q={request_id}")).await, "id"), [id(&task)]);
}

#[tokio::test]
async fn a_plan_is_its_makers_alone_and_expires() {
    let mut world = World::new().await;
    world.timing.plan_lifetime = Duration::ZERO;
    let api = world.serve().await;
    let plan = api.plan("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.as_role("admin", Value::Null).await.try_apply(&plan).await.expect(404);
    assert_eq!(api.try_apply(&plan).await.expect(409)["code"], "plan_expired");
}

#[tokio::test]
async fn a_kubeconfig_comes_through_the_connection_that_made_the_cluster() {
    let mut world = World::new().await;
    world.connections = connection("colleague", "lab-colleague", "kubeconfig_role = 'operator'")
        + &connection("creator", "lab-password", "");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    let path = format!("/clusters/{}", id(&api.cluster("web").await));
    assert!(says(&api.get(&path).await["kubeconfig"]["notices"], "cannot be revoked"));
    let file = api.post(&format!("{path}/kubeconfig"), json!({})).await;
    assert!(file.text.contains("client-key-data"));
    assert_eq!(file.headers["cache-control"], "no-store");

    // An operator may ask on `colleague`, where Magnum would refuse, and may not on `creator`.
    for (connection, status, words) in
        [("colleague", 409, "creator, OpenStack user"), ("creator", 403, "admin role")]
    {
        let operator = api.as_role("operator", json!([connection])).await;
        assert!(says(&operator.get(&path).await["kubeconfig"]["unavailable"], words));
        assert!(says(&operator.post(&format!("{path}/kubeconfig"), json!({})).await.expect(status), words));
    }
    assert_eq!(world.writes(), ["POST certificates"]);
}

#[tokio::test]
async fn a_typed_secret_is_carried_by_apply_and_lost_with_its_server() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let apply = async |name: &str| {
        let plan = api
            .plan("fleet.create", &web, json!({"name": name, "labels": {"admin_password": "s3cret-value"}}))
            .await;
        assert_eq!(plan["secrets"], json!(["/labels/admin_password"]));
        assert_eq!(api.try_apply(&plan).await.expect(422)["errors"][0]["path"], "/labels/admin_password");
        let secrets = json!({"secrets": {"/labels/admin_password": "s3cret-value"}});
        api.post(&format!("/plans/{}/apply", id(&plan)), secrets).await.expect(202)
    };
    api.outcome(&apply("sent").await, "succeeded").await;
    assert_eq!(
        world.sandbox.magnum().group("web", "sent").unwrap()["labels"]["admin_password"],
        "s3cret-value"
    );

    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let waiting = apply("unsent").await;
    api.crash().await;
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    assert_eq!(world.serve().await.outcome(&waiting, "failed").await["error"]["code"], "secret_lost");
    assert_eq!(world.writes(), ["POST nodegroups"]);
}

#[tokio::test]
async fn scaling_does_not_depend_on_the_list_of_servers() {
    let world = World::new().await;
    world.sandbox.inject(Fault::new("/v2.1", Effect::Hang));
    let api = world.serve().await;
    api.change("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
}

#[tokio::test]
async fn a_connection_can_let_operators_download_a_kubeconfig() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "kubeconfig_role = 'operator'");
    let api = world.serve().await;
    let path = format!("/clusters/{}/kubeconfig", id(&api.cluster("web").await));
    for (role, status) in [("support", 403), ("operator", 200)] {
        api.as_role(role, Value::Null).await.post(&path, json!({})).await.expect(status);
    }
}
