use super::*;

#[tokio::test]
async fn creates_a_cluster_from_acks_own_body_and_keeps_none_of_its_secrets() {
    let shop = Shop::new().await;
    let (api, ..) = shop.serve().await;
    let (password, script) = ("Hunter2-hunter2", "ZWNobyBzM2NyZXQ=");
    let (mut input, mut pool) = (new_ack_cluster(), new_pool());
    pool["scaling_group"]["login_password"] = json!(password);
    pool["kubernetes_config"] =
        json!({"runtime": "containerd", "runtime_version": "2.1.5", "user_data": script});
    input["nodepools"] = json!([pool]);

    let plan = api.plan("cluster.create", &api.connection().await, input.clone()).await;
    let paths = ["/nodepools/0/scaling_group/login_password", "/nodepools/0/kubernetes_config/user_data"];
    assert_eq!(plan["secrets"], json!(paths));
    let secrets = json!({"secrets": {paths[0]: password, paths[1]: script}});
    let task = api.post(&format!("/plans/{}/apply", id(&plan)), secrets).await.expect(202);
    let task = api.outcome(&task, "succeeded").await;

    shop.received(&["CreateCluster"]);
    assert_eq!(inputs(&shop), [input]);
    assert_eq!(api.cluster("mart").await["region"], "ap-southeast-1");
    let pool = api.get(&format!("/fleets/{}", id(&api.fleet("mart", "batch").await))).await;
    assert_eq!(pool["size"], 2);
    api.get(&format!("/tasks/{}", id(&task["children"][0]))).await;
    let seen = api.transcript.lock().unwrap();
    assert!(!seen.contains(password) && !seen.contains(script));
}

#[tokio::test]
async fn edits_a_cluster_and_writes_only_the_tags_that_differ() {
    let shop = Shop::new().await;
    [("env", "dev"), ("old", "x"), ("team", "a")].iter().for_each(|(key, value)| add_tag(&shop, key, value));
    let (api, cluster, _) = shop.serve().await;
    let window = json!({"enable": true, "maintenance_time": "2027-01-01T03:00:00+08:00", "duration": "4h",
        "weekly_period": "Monday,Thursday"});
    let input = json!({"name": "shop", "deletion_protection": true, "maintenance_window": window,
        "tags": pairs(&[("team", "a"), ("env", "prod")])});
    api.change("cluster.edit", &cluster, input).await;

    shop.received(&["UntagResources", "TagResources", "ModifyCluster"]);
    let sent = inputs(&shop);
    assert_eq!((&sent[0]["tag_keys"], &sent[1]["tags"]), (&json!(["old"]), &pairs(&[("env", "prod")])));
    assert_eq!(sent[2], json!({"deletion_protection": true, "maintenance_window": window}));
    assert_eq!(json!(tags(&shop)), json!({"env": "prod", "team": "a"}));

    api.change("cluster.edit", &cluster, json!({"name": "商店", "maintenance_window": {"duration": "2h"}}))
        .await;
    let mut window = window;
    window["duration"] = json!("2h");
    assert_eq!(inputs(&shop)[3], json!({"cluster_name": "商店", "maintenance_window": window}));
}

#[tokio::test]
async fn upgrades_the_control_plane_and_then_each_pool() {
    let shop = Shop::new().await;
    shop.cloud.add_pool("shop", "batch", 1).unwrap();
    let (api, cluster, _) = shop.serve().await;
    api.try_plan("cluster.upgrade", &cluster, json!({"next_version": "1.34.1-aliyun.1"})).await.expect(422);
    let options = json!({"rolling_policy": {"max_parallelism": 3}});
    succeed(
        &api,
        &plan_with(&api, "cluster.upgrade", &cluster, json!({"next_version": NEXT}), options).await,
    )
    .await;

    shop.received(&["UpgradeCluster", "UpgradeClusterNodepool", "UpgradeClusterNodepool"]);
    let pool = json!({"kubernetes_version": NEXT, "use_replace": false,
        "rolling_policy": {"max_parallelism": 3, "max_failed_nodes": 0, "pause_policy": "NotPause"}});
    assert_eq!(inputs(&shop), [json!({"next_version": NEXT, "master_only": true}), pool.clone(), pool]);
    assert!(shop.cloud.pools("shop").iter().all(|pool| pool["node_components"][0]["version"] == NEXT));
}

#[tokio::test]
async fn an_upgrade_stops_at_a_pool_that_fails_and_the_rest_can_follow_later() {
    let shop = Shop::new().await;
    shop.cloud.add_pool("shop", "batch", 1).unwrap();
    let (api, cluster, web) = shop.serve().await;
    shop.cloud.hold_operations();
    let task = api.start("cluster.upgrade", &cluster, json!({"next_version": NEXT})).await;
    until(async || shop.cloud.tasks("shop").len(), |begun| *begun == 1).await;
    shop.cloud.fail_next("kubelet did not start");
    shop.cloud.release_operations();

    let task = api.outcome(&task, "failed").await;
    assert!(says(&task["error"], "kubelet did not start"), "{task:#}");
    shop.received(&["UpgradeCluster", "UpgradeClusterNodepool"]);
    assert_eq!(shop.cloud.cluster("shop").unwrap()["current_version"], NEXT);
    assert_eq!(shop.cloud.pool("shop", "web").unwrap()["node_components"][0]["version"], "1.32.1-aliyun.1");

    api.change("fleet.upgrade", &web, Value::Null).await;
    assert_eq!(shop.cloud.pool("shop", "web").unwrap()["node_components"][0]["version"], NEXT);
    assert_eq!(api.plan("fleet.upgrade", &web, Value::Null).await["changes"], json!([]));
}

#[tokio::test]
async fn a_deletion_releases_exactly_what_its_plan_lists_as_released() {
    let chosen = json!({"delete_options": {"SLB": "retain", "SLS_Data": "delete"}});
    for (mut options, expected) in [(json!({}), 3 + 3), (chosen, 3 + 2)] {
        let shop = Shop::new().await;
        shop.cloud.add_pool("shop", "yearly", 1).unwrap();
        shop.cloud.set_pool("shop", "yearly", "/scaling_group/instance_charge_type", "PrePaid").unwrap();
        let resources = shop.cloud.resources("shop");
        if !options["delete_options"].is_null() {
            let gateway = resources.iter().find(|one| says(&one["resource_type"], "NatGateway")).unwrap();
            options["retain_resources"] = json!([gateway["instance_id"]]);
        }
        let all = [resources, shop.cloud.nodes("shop", "web"), shop.cloud.nodes("shop", "yearly")].concat();
        let (api, cluster, _) = shop.serve().await;

        let plan = plan_with(&api, "cluster.delete", &cluster, Value::Null, options).await;
        assert_eq!(plan["confirm"], "shop");
        succeed(&api, &plan).await;
        shop.received(&["DeleteCluster"]);
        let released = shop.cloud.released("shop");
        assert_eq!(released.len(), expected, "{released:?}");
        for one in &all {
            let name = one.get("node_name").unwrap_or(&one["instance_id"]).as_str().unwrap();
            let names = |line: &&Value| {
                line.as_str().unwrap().split([' ', ',', ';']).any(|word| word.trim_end_matches('.') == name)
            };
            let lines = Vec::from_iter(plan["consequences"].as_array().unwrap().iter().filter(names));
            assert_eq!(lines.len(), 1, "{name}: {plan:#}");
            let is_kept = released.iter().all(|id| one["instance_id"] != *id);
            assert_eq!(says(lines[0], "still billed"), is_kept, "{name}: {plan:#}");
        }
    }
}

#[tokio::test]
async fn a_protected_cluster_is_deleted_only_once_that_is_switched_off() {
    let shop = Shop::new().await;
    shop.cloud.set_cluster("shop", "deletion_protection", true).unwrap();
    let (api, cluster, _) = shop.serve().await;
    assert!(says(
        &api.try_plan("cluster.delete", &cluster, Value::Null).await.expect(409),
        "protection is on"
    ));
    api.change("cluster.edit", &cluster, json!({"deletion_protection": false})).await;
    api.change("cluster.delete", &cluster, Value::Null).await;
    shop.received(&["ModifyCluster", "DeleteCluster"]);
}

#[tokio::test]
async fn a_cluster_whose_pools_or_nodes_cannot_be_read_is_still_edited_and_deleted() {
    for (path, state) in [("/nodes", "running"), ("/nodepools/", "running"), ("/nodepools", "failed")] {
        let shop = Shop::new().await;
        let (api, cluster, pool) = shop.serve().await;
        shop.cloud.set_cluster("shop", "state", state).unwrap();
        let refusal = Effect::fail(403, r#"{"code": "APISERVER.403", "message": "no"}"#);
        shop.inject(Fault { method: Some("GET".into()), ..Fault::new(path, refusal) });
        api.try_plan("fleet.delete", &pool, Value::Null).await.expect(502);
        api.change("cluster.edit", &cluster, json!({"name": "mart"})).await;
        let plan = api.plan("cluster.delete", &cluster, Value::Null).await;
        assert!(says(&plan["consequences"], "could not all be read"), "{plan:#}");
        succeed(&api, &plan).await;
    }
}

#[tokio::test]
async fn every_kubeconfig_is_short_lived_and_only_for_admins() {
    let shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    let input = json!({"TemporaryDurationMinutes": 15, "PrivateIpAddress": true});
    let operator = api.as_role("operator", Value::Null).await;
    operator.try_plan("cluster.kubeconfig", &cluster, input.clone()).await.expect(403);

    let plan = api.plan("cluster.kubeconfig", &cluster, input.clone()).await;
    let chosen = api.post(&format!("/plans/{}/download", id(&plan)), json!({})).await;
    assert!(chosen.status == 200 && chosen.text.contains("192.168.0.251"), "{chosen:?}");
    let usual = api.post(&format!("/clusters/{}/kubeconfig", id(&cluster)), json!({})).await;
    assert!(usual.status == 200 && usual.text.contains("203.0.113.24"), "{usual:?}");

    let requests = shop.world.sandbox.requests();
    let asked = Vec::from_iter(requests.iter().filter(|one| one.path.contains("user_config")).map(query));
    assert_eq!(asked, [input, json!({"TemporaryDurationMinutes": 60, "PrivateIpAddress": false})]);
}

#[tokio::test]
async fn lists_events_newest_first_and_edits_a_policy_without_losing_the_rest() {
    let shop = Shop::new().await;
    let instance = shop.cloud.add_policy("shop", "ACKAllowedRepos", r#""repos": ["a/"]"#).unwrap();
    shop.cloud.set_policy("shop", &instance, "policy_scope", "shop,web").unwrap();
    let (api, cluster, pool) = shop.serve().await;
    let policy = shelf(&api, &cluster, "policy").await["items"][0].take();

    let plan = api.plan("policy.edit", &policy, json!({"policy_action": "deny"})).await;
    assert!(says(
        &plan["consequences"],
        "refuses to create or update whatever breaks ACKAllowedRepos in shop, web"
    ));
    succeed(&api, &plan).await;
    api.change("policy.edit", &policy, json!({"policy_scope": "*", "parameters": {"repos": ["b/"]}})).await;
    let body = |namespaces: Value, repo: &str| json!({"instance_name": instance, "action": "deny", "namespaces": namespaces, "parameters": {"repos": [repo]}});
    assert_eq!(inputs(&shop), [body(json!(["shop", "web"]), "a/"), body(json!([]), "b/")]);

    // Two tasks, so that the events span more than the second to which ACK gives their times.
    api.change("fleet.scale", &pool, size(4)).await;
    api.change("fleet.scale", &pool, size(5)).await;
    let events = shelf(&api, &cluster, "event").await;
    let times = column(&events, "created_at");
    assert!(times.is_sorted_by(|one, next| one >= next) && times.first() > times.last(), "{events:#}");
}
