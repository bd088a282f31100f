use super::*;

#[tokio::test]
async fn creates_a_pool_from_acks_own_body_and_deletes_it() {
    let shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    let mut input = new_pool();
    input["scaling_group"]["data_disks"] =
        json!([{"category": "cloud_essd", "size": 100, "encrypted": "true"}]);
    input["node_config"] = json!({"kubelet_configuration": {"maxPods": 64}});
    api.change("fleet.create", &cluster, input.clone()).await;

    let plan = api.plan("fleet.delete", &api.fleet("shop", "batch").await, Value::Null).await;
    assert_eq!(
        (&plan["confirm"], &plan["instead"]["action"]),
        (&json!("batch"), &json!("fleet.remove_nodes"))
    );
    let nodes = shop.cloud.nodes("shop", "batch");
    assert!(nodes.iter().all(|node| says(&plan["consequences"], node["node_name"].as_str().unwrap())));
    succeed(&api, &plan).await;

    shop.received(&["CreateClusterNodePool", "DeleteClusterNodepool"]);
    assert_eq!(inputs(&shop), [input, json!({"force": true})]);
    assert_eq!(shop.cloud.released("shop").len(), 2);
}

#[tokio::test]
async fn scales_to_an_absolute_size_down_to_none() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    api.change("fleet.scale", &pool, size(5)).await;
    let down = api.plan("fleet.scale", &pool, size(0)).await;
    assert!(says(&down["consequences"], "5 nodes without draining"), "{down:#}");
    assert_eq!(down["instead"]["action"], "fleet.remove_nodes");
    succeed(&api, &down).await;
    api.change("fleet.delete", &pool, Value::Null).await;

    shop.received(&["ModifyClusterNodePool", "ModifyClusterNodePool", "DeleteClusterNodepool"]);
    let sized = |size: i64| json!({"scaling_group": {"desired_size": size}});
    assert_eq!(inputs(&shop), [sized(5), sized(0), json!({"force": false})]);
}

#[tokio::test]
async fn labels_and_taints_go_without_the_autoscaling_or_the_size() {
    let shop = Shop::new().await;
    shop.cloud.set_pool("shop", "web", "auto_scaling", autoscaling(1, 5)).unwrap();
    let (api, _, pool) = shop.serve().await;
    // As a script would that sends the whole document back.
    let mut whole = pool["document"].clone();
    whole["kubernetes_config"]["labels"] = pairs(&[("tier", "web"), ("bare", "")]);
    api.change("fleet.edit", &pool, whole).await;
    let taints = json!([{"key": "gpu", "effect": "NoExecute"}]);
    let input = json!({"kubernetes_config": {"labels": null, "taints": taints}});
    succeed(&api, &plan_with(&api, "fleet.edit", &pool, input, json!({"update_nodes": true})).await).await;

    let first = json!({"kubernetes_config": {"labels": pairs(&[("tier", "web"), ("bare", "")])}, "update_nodes": false});
    let second = json!({"kubernetes_config": {"labels": [], "taints": taints}, "update_nodes": true});
    assert_eq!(inputs(&shop), [first, second]);
    assert_eq!(shop.cloud.pool("shop", "web").unwrap()["auto_scaling"], autoscaling(1, 5));
}

#[tokio::test]
async fn autoscaling_is_switched_on_narrowed_and_switched_off_with_a_size() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    api.change("fleet.edit", &pool, json!({"auto_scaling": autoscaling(1, 5)})).await;
    assert!(says(&api.try_plan("fleet.scale", &pool, size(4)).await.expect(409), "switch autoscaling off"));

    let narrow = api.plan("fleet.edit", &pool, json!({"auto_scaling": {"max_instances": 2}})).await;
    assert!(says(&narrow["consequences"], "1 node without draining"), "{narrow:#}");
    succeed(&api, &narrow).await;
    assert_eq!(shop.cloud.nodes("shop", "web").len(), 2);

    let sized = json!({"desired_size": 4});
    api.change("fleet.edit", &pool, json!({"auto_scaling": {"enable": false}, "scaling_group": sized})).await;
    let expected = [
        json!({"auto_scaling": autoscaling(1, 5)}),
        json!({"auto_scaling": autoscaling(1, 2)}),
        json!({"auto_scaling": {"enable": false, "min_instances": 1, "max_instances": 2}}),
        json!({"scaling_group": sized}),
    ];
    assert_eq!(inputs(&shop), expected);
    assert_eq!(shop.cloud.nodes("shop", "web").len(), 4);
}

#[tokio::test]
async fn management_is_switched_on_without_acks_defaults_for_what_is_off() {
    let shop = Shop::new().await;
    let (api, _, pool) = shop.serve().await;
    let name = json!({"name": "front"});
    api.change(
        "fleet.edit",
        &pool,
        json!({"nodepool_info": name, "management": {"enable": true, "auto_repair": true}}),
    )
    .await;
    let management =
        json!({"enable": true, "auto_repair": true, "auto_upgrade": false, "auto_vul_fix": false});
    assert_eq!(inputs(&shop), [json!({"nodepool_info": name, "management": management})]);
}

#[tokio::test]
async fn removes_the_chosen_nodes_and_releases_them_only_on_request() {
    let shop = Shop::new().await;
    let (api, cluster, pool) = shop.serve().await;
    let nodes = nodes(&api, &cluster).await;
    let form = api.get(&format!("/forms/fleet.remove_nodes?target={}", id(&pool))).await;
    assert_eq!(form["fields"][0]["control"]["many"]["choices"].as_array().map(Vec::len), Some(3));

    api.change("node.remove", &nodes[0], Value::Null).await;
    assert_eq!(shop.cloud.released("shop").len(), 0);
    let input = json!({"instance_ids": [nodes[1]["name"]]});
    let options = json!({"drain_node": false, "release_node": true});
    succeed(&api, &plan_with(&api, "fleet.remove_nodes", &pool, input, options).await).await;

    shop.received(&["RemoveNodePoolNodes", "RemoveNodePoolNodes"]);
    let removal = |node: &Value, drain: bool| json!({"instance_ids": [node["provider_id"]], "drain_node": drain, "release_node": !drain});
    assert_eq!(inputs(&shop), [removal(&nodes[0], true), removal(&nodes[1], false)]);
    assert_eq!(json!(shop.cloud.released("shop")), json!([nodes[1]["provider_id"]]));
}

#[tokio::test]
async fn repairs_only_the_chosen_nodes_and_fails_if_one_does() {
    let shop = Shop::new().await;
    let (api, cluster, pool) = shop.serve().await;
    let nodes = nodes(&api, &cluster).await;
    api.change("node.repair", &nodes[0], json!({"operations": restart()})).await;

    let input = json!({"nodes": [nodes[1]["name"]], "operations": restart()});
    shop.cloud.fail_items(&[nodes[1]["name"].as_str().unwrap()]);
    api.outcome(&api.start("fleet.repair", &pool, input.clone()).await, "failed").await;
    shop.received(&["RepairClusterNodePool", "RepairClusterNodePool"]);
    assert_eq!(inputs(&shop), [json!({"nodes": [nodes[0]["name"]], "operations": restart()}), input]);
}
