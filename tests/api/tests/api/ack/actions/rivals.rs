//! What others change meanwhile either survives, or stops ours before anything is sent.

use super::*;

#[tokio::test]
async fn what_others_change_elsewhere_survives() {
    let shop = Shop::new().await;
    shop.cloud.set_pool("shop", "web", "auto_scaling", autoscaling(1, 5)).unwrap();
    let (api, cluster, pool) = shop.serve().await;
    let plans = [
        api.plan("fleet.edit", &pool, labels(&[("tier", "web")])).await,
        api.plan("fleet.edit", &pool, json!({"auto_scaling": {"max_instances": 9}})).await,
        api.plan("cluster.edit", &cluster, json!({"deletion_protection": true})).await,
    ];
    let taints = json!([{"key": "theirs", "value": "", "effect": "NoSchedule"}]);
    shop.cloud.set_pool("shop", "web", "/kubernetes_config/taints", taints.clone()).unwrap();
    shop.cloud.set_pool("shop", "web", "/auto_scaling/min_instances", 2).unwrap();
    shop.cloud.resize_pool("shop", "web", 4).unwrap();
    add_tag(&shop, "theirs", "1");
    for plan in &plans {
        succeed(&api, plan).await;
    }
    let stored = shop.cloud.pool("shop", "web").unwrap();
    assert_eq!(
        (&stored["auto_scaling"], &stored["kubernetes_config"]["taints"]),
        (&autoscaling(2, 9), &taints)
    );
    assert_eq!((&stored["status"]["total_nodes"], json!(tags(&shop))), (&json!(4), json!({"theirs": "1"})));
}

#[tokio::test]
async fn a_tag_that_is_added_between_two_steps_survives() {
    let shop = Shop::new().await;
    add_tag(&shop, "old", "x");
    let (api, cluster, _) = shop.serve().await;
    shop.inject(Fault::once("DELETE", "/tags", Effect::ActThenHang));
    let task = api.start("cluster.edit", &cluster, json!({"tags": pairs(&[("new", "y")])})).await;
    until(async || tags(&shop), BTreeMap::is_empty).await;
    add_tag(&shop, "theirs", "1");
    shop.world.sandbox.clear_faults();
    api.outcome(&task, "succeeded").await;
    assert_eq!(json!(tags(&shop)), json!({"new": "y", "theirs": "1"}));
}

#[tokio::test]
async fn what_makes_ours_a_different_change_is_a_conflict() {
    fn set_pool(shop: &Shop, path: &str, value: Value) {
        shop.cloud.set_pool("shop", "web", path, value).unwrap();
    }
    fn grow(shop: &Shop) {
        let size = shop.cloud.nodes("shop", "web").len() as u32;
        shop.cloud.resize_pool("shop", "web", size + 2).unwrap();
    }
    type Rival = fn(&Shop);
    let cases: [(&str, Value, Rival); 8] = [
        ("cluster.edit", json!({"tags": pairs(&[("mine", "1")])}), |shop| add_tag(shop, "theirs", "1")),
        ("cluster.upgrade", json!({"next_version": NEXT}), |shop| {
            shop.cloud.set_cluster("shop", "current_version", "1.32.7-aliyun.1").unwrap();
        }),
        ("cluster.upgrade", json!({"next_version": NEXT}), |shop| _ = shop.cloud.add_pool("shop", "new", 1)),
        ("cluster.delete", Value::Null, grow),
        ("fleet.delete", Value::Null, grow),
        ("fleet.scale", size(8), grow),
        ("fleet.edit", labels(&[("mine", "1")]), |shop| {
            set_pool(shop, "/kubernetes_config/labels", pairs(&[("theirs", "1")]));
        }),
        ("fleet.edit", json!({"auto_scaling": autoscaling(1, 10)}), grow),
    ];
    let shop = Shop::new().await;
    let (api, cluster, pool) = shop.serve().await;
    for (action, input, rival) in cases {
        let plan = api.plan(action, if action.starts_with("fleet") { &pool } else { &cluster }, input).await;
        rival(&shop);
        let task = api.outcome(&api.apply(&plan).await, "failed").await;
        assert_eq!(task["error"]["code"], "conflict", "{action}");
    }
    shop.received(&[]);
}

#[tokio::test]
async fn a_form_that_is_older_than_someones_tag_does_not_remove_it() {
    let shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    let base = shop.cloud.cluster("shop");
    add_tag(&shop, "theirs", "1");
    let input = json!({"tags": pairs(&[("mine", "1")])});
    let request = json!({"action": "cluster.edit", "target": id(&cluster), "input": input, "base": base});
    assert!(says(&api.post("/plans", request).await.expect(409), "theirs"));
}
