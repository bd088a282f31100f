//! The review, and what can be started from it.

use super::*;

fn steps(rollout: &Value, name: &str) -> Vec<String> {
    member(rollout, name)["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["to"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn each_cluster_gets_its_steps_or_the_reason_why_it_cannot_go() {
    let mut world = estate(Backend::Sqlite).await.unwrap();
    world.sandbox.cloudfleet().add_cluster("edge");
    world.sandbox.magnum().add_cluster("sick");
    world.connections += &table("far", &world.sandbox.cloudfleet().connection_keys());
    let api = world.serve().await;
    let [web, _, shop, trade] = clusters(&api).await;
    let all = [&web, &shop, &trade, &api.cluster("edge").await, &api.cluster("sick").await];

    let far = draft(&api, &all, "1.34").await;
    assert_eq!(steps(&far, "shop"), ["1.33 (Selectel picks the patch)", "1.34 (Selectel picks the patch)"]);
    assert_eq!(steps(&far, "trade"), ["1.33.3-aliyun.1", "1.34 (the newest patch that ACK then offers)"]);
    assert_eq!(member(&far, "web")["note"], "No template installs 1.34.");

    let near = draft(&api, &all, "1.32").await;
    assert_eq!(
        [steps(&near, "web"), steps(&near, "shop"), steps(&near, "trade")].concat(),
        ["v1.32.1 (template k8s-v1.32.1)", "1.32.10", "1.32.7-aliyun.1"]
    );
    assert!(says(&member(&near, "web")["consequences"], "cannot be undone"));
    assert!(says(&member(&near, "sick")["note"], "Mend that first"), "{near:#}");

    let beyond = draft(&api, &all, "1.38").await;
    assert_eq!(turns(&beyond), ["blocked"; 5]);
    assert!(says(&member(&beyond, "edge")["note"], "Cloudfleet upgrades clusters itself"));
    assert_eq!(turns(&draft(&api, &all[..3], "1.30").await), ["up_to_date"; 3]);
    assert_eq!((world.writes().len(), &api.get("/rollouts").await["total"]), (0, &json!(0)));
}

#[tokio::test]
async fn a_template_of_another_kind_is_never_chosen_and_a_tie_is_not_guessed() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let add = |name: &str, version: &str, driver: &str| {
        magnum.add_template(name);
        magnum.set_template(name, "labels", json!({"kube_tag": version})).unwrap();
        magnum.set_template(name, "network_driver", driver).unwrap();
    };
    add("other-network", "v1.32.9", "flannel");
    add("candidate", "v1.32.8-rc.1", "calico");
    for (field, value) in [("hidden", json!(true)), ("volume_driver", json!("cinder"))] {
        add(field, "v1.32.7", "calico");
        magnum.set_template(field, field, value).unwrap();
    }
    assert_eq!(steps(&draft(&api, &[&web], "1.32").await, "web"), ["v1.32.1 (template k8s-v1.32.1)"]);
    add("left", "v1.32.5", "calico");
    assert_eq!(steps(&draft(&api, &[&web], "1.32").await, "web"), ["v1.32.5 (template left)"]);
    add("right", "v1.32.5", "calico");
    assert!(says(&draft(&api, &[&web], "1.32").await["clusters"][0]["note"], "Several templates fit"));
}

#[tokio::test]
async fn the_clusters_confirmed_are_exactly_the_clusters_changed() {
    let world = estate(Backend::Sqlite).await.unwrap();
    let api = world.serve().await;
    let [web, other, shop, trade] = clusters(&api).await;
    api.post("/guards", json!({"kind": "freeze", "connection": "asia", "reason": "x", "until": in_hours(1)}))
        .await
        .expect(201);
    let draft = draft(&api, &[&web, &other, &trade], "1.32").await;
    world.sandbox.magnum().add_cluster("newcomer");
    api.cluster("newcomer").await;

    let refused: [&[&[&Value]]; 5] = [&[], &[&[&web], &[]], &[&[&web], &[&web]], &[&[&shop]], &[&[&trade]]];
    for waves in refused {
        assert_eq!(
            try_start(&api, &draft, waves, json!({})).await.expect(422)["errors"][0]["path"],
            "/waves"
        );
    }
    try_start(&api, &draft, &[&[&web]], json!({"at_once": 0})).await.expect(422);
    let colleague = api.as_role("admin", Value::Null).await;
    colleague.try_get(&format!("/rollouts/{}", id(&draft))).await.expect(404);
    try_start(&colleague, &draft, &[&[&web]], json!({})).await.expect(404);

    let waves: &[&[&Value]] = &[&[&web]];
    let twice = tokio::join!(
        try_start(&api, &draft, waves, json!({"ticket": "OPS-7"})),
        try_start(&api, &draft, waves, json!({"ticket": "OPS-7"}))
    );
    assert_eq!((twice.0.status, twice.1.status), (200, 200));
    try_start(&api, &draft, &[&[&other]], json!({})).await.expect(409);
    let ended = outcome(&api, &draft, "succeeded").await;
    assert_eq!(turns(&ended), ["succeeded"]);
    let left_out = |rollout: &Value| -> Vec<String> {
        rollout["left_out"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["name"], it["state"]))
            .collect()
    };
    assert_eq!(left_out(&ended), [r#""trade" "blocked""#, r#""api" "cancelled""#]);
    let near = api.as_role("viewer", json!([web["connection"]])).await;
    assert_eq!(left_out(&near.get(&format!("/rollouts/{}", id(&draft))).await), [r#""api" "cancelled""#]);
    let writes = world.sandbox.writes();
    assert!(writes.len() == 1 && writes[0].path.contains(web["provider_id"].as_str().unwrap()));
    let task = api.outcome(&first_task(&api, &draft).await, "succeeded").await;
    assert_eq!(
        [&task["kind"], &task["ticket"], &task["rollout"]],
        [&json!("cluster.upgrade"), &json!("OPS-7"), &draft["id"]]
    );
    assert_eq!(column(&api.get("/audit?q=web").await, "action"), ["cluster.upgrade", "rollout.create"]);
}

#[tokio::test]
async fn a_cluster_is_in_one_rollout_at_a_time() {
    let world = World::new().await;
    world.sandbox.magnum().hold_operations();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let early = draft(&api, &[&web], "1.33").await;
    start(&api, &[&[&web]], "1.32", 1, 0).await;
    assert!(says(&try_start(&api, &early, &[&[&web]], json!({})).await.expect(422), "another rollout"));
    assert_eq!(turns(&draft(&api, &[&web], "1.33").await), ["blocked"]);
    for (clusters, version) in
        [(json!([]), "1.33"), (json!([web["id"]]), "1.33.2"), (json!([web["id"]]), "latest")]
    {
        api.post("/rollouts", json!({"clusters": clusters, "version": version})).await.expect(422);
    }
}

on_both_databases!(a_review_follows_a_renamed_connection);

async fn a_review_follows_a_renamed_connection(backend: Backend) {
    let Some(mut world) = estate(backend).await else { return };
    let api = world.serve().await;
    let [web, other, ..] = clusters(&api).await;
    let draft = draft(&api, &[&web, &other], "1.32").await;
    api.shut_down().await;

    world.connections = connection("science", "lab-password", "");
    let api = world.serve().await;
    api.get_until("/clusters", |it| column(it, "connection") == ["science", "science"]).await;
    try_start(&api, &draft, &[&[&web]], json!({})).await.expect(200);
    outcome(&api, &draft, "succeeded").await;
    let near = api.as_role("admin", json!(["science"])).await;
    assert_eq!(near.get(&format!("/rollouts/{}", id(&draft))).await["left_out"][0]["name"], "api");
    assert_eq!(column(&near.get("/audit?q=web").await, "action"), ["cluster.upgrade", "rollout.create"]);
}
