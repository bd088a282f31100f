//! Regions, pages, credentials, and what a deep read cannot get.

use super::*;

fn path(cluster: &Value) -> String {
    format!("/clusters/{}", id(cluster))
}

#[tokio::test]
async fn clusters_and_nodes_are_whole_across_pages_and_regions() {
    let shop = Shop::new().await;
    shop.cloud.resize_pool("shop", "web", 7).unwrap();
    (0..4).for_each(|n| drop(shop.cloud.add_cluster(&format!("集群-{n}"))));
    shop.cloud.add_cluster_in("ap-southeast-1", "south");
    let (api, cluster, pool) = shop.serve().await;
    api.get_until("/clusters", |page| page["total"] == 6).await;
    assert_eq!(api.cluster("south").await["region"], "ap-southeast-1");
    assert_eq!([&cluster["nodes"], &pool["size"]], [7, 7]);
    assert_eq!(api.get(&format!("{}/nodes", path(&cluster))).await["total"], 7);

    api.refreshes(3).await;
    assert_eq!(api.get("/tasks?origin=observed").await["total"], 0);
    shop.cloud.remove_cluster("集群-1").unwrap();
    api.get_until("/clusters", |page| page["total"] == 5).await;
    shop.received(&[]);
}

#[tokio::test]
async fn while_one_region_is_refused_its_clusters_stay_stale_and_the_other_updates() {
    let shop = Shop::new().await;
    shop.cloud.add_cluster_in("ap-southeast-1", "south");
    let (api, down, _) = shop.serve().await;
    let (down, up) = (path(&down), path(&api.cluster("south").await));
    // The second page alone fails, so that a part of the list has been read.
    (0..2).for_each(|n| drop(shop.cloud.add_cluster(&format!("more-{n}"))));
    let refusal = Effect::fail(403, json!({"Code": "Forbidden.RAM", "Message": "Not authorized."}));
    shop.inject(Fault::new("/regions/cn-hangzhou/clusters?page_number=2", refusal));
    api.get_until(&down, |cluster| cluster["stale"] == true).await;

    shop.cloud.set_cluster("south", "state", "unavailable").unwrap();
    api.get_until(&up, |cluster| cluster["phase"] == "failed" && cluster["stale"] == false).await;
    assert!(api.get(&down).await["deleted_at"].is_null());
    let regions = api.get("/connections").await["items"][0]["regions"].take();
    assert!(
        regions[0]["state"] == "ok" && says(&regions[1]["error"], "cs:DescribeClustersForRegion"),
        "{regions:#}"
    );

    shop.world.sandbox.clear_faults();
    api.get_until(&down, |cluster| cluster["stale"] == false).await;
}

#[tokio::test]
async fn a_skewed_clock_is_named_and_sync_goes_on_once_it_is_right() {
    let shop = Shop::new().await;
    let (api, ..) = shop.serve().await;
    shop.cloud.shift_clock(3600);
    api.get_until("/connections", |page| says(page, "clock is 1h behind")).await;
    shop.cloud.shift_clock(0);
    shop.cloud.throttle(3, 50);
    shop.cloud.add_cluster("later");
    api.cluster("later").await;
}

#[tokio::test]
async fn a_role_sees_the_same_cluster_as_a_key_and_outlives_its_tokens() {
    let mut shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    api.shut_down().await;

    let keys = shop.cloud.keys();
    let profile = json!({"name": "work", "mode": "RamRoleArn", "region_id": "cn-hangzhou", "ram_role_arn": Ack::ROLE_ARN,
        "access_key_id": keys.id, "access_key_secret": keys.secret});
    std::fs::write(shop.world.dir.path().join("aliyun.json"), json!({"profiles": [profile]}).to_string())
        .unwrap();
    shop.world.connections = format!(
        "[asia]\nprovider = 'ack'\nprofile = 'work'\nconfig_file = 'aliyun.json'\nendpoint = '{}'\n\
         requests_per_second = 500\nrefresh = '1s'\n",
        shop.cloud.url()
    );
    let api = shop.world.serve().await;
    api.refreshes(2).await;
    assert_eq!(column(&api.get("/clusters").await, "id"), [id(&cluster)]);

    // Gone under a later token than the one that last saw it, which is the same standing.
    shop.cloud.revoke_tokens();
    shop.cloud.remove_cluster("shop").unwrap();
    api.get_until(&path(&cluster), |cluster| !cluster["deleted_at"].is_null()).await;
    assert!(shop.world.sandbox.requests().iter().filter(|it| it.path.starts_with("/?")).count() >= 2);
}

#[tokio::test]
async fn events_and_policies_stay_while_they_cannot_be_read() {
    let shop = Shop::new().await;
    shop.cloud.add_policy("shop", "ACKAllowedRepos", r#""repos": ["a"]"#).unwrap();
    shop.cloud.add_event("shop", "warning", "DiskFull", "The disk is full").unwrap();
    let (api, cluster, pool) = shop.serve().await;
    let names = async || {
        let list = async |kind| api.get(&format!("/items?kind={kind}&parent={}", id(&cluster))).await;
        [list("policy").await, list("event").await].map(|page| column(&page, "name").join(" "))
    };
    let before = names().await;
    assert!(!before[0].is_empty() && before[1] == "DiskFull", "{before:?}");

    for call in ["/policies", "/events", "/tasks"] {
        shop.inject(Fault::new(call, Effect::fail(403, json!({"code": "APISERVER.403"}))));
    }
    shop.cloud.resize_pool("shop", "web", 4).unwrap();
    api.get_until(&format!("/fleets/{}", id(&pool)), |pool| pool["size"] == 4).await;
    assert_eq!(names().await, before);
}
