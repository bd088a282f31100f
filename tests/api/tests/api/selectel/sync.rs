//! Regions, listings and the task feed.

use super::*;

#[tokio::test]
async fn while_one_region_is_down_its_clusters_stay_stale_and_the_other_updates() {
    let shop = Shop::new().await;
    shop.cloud.add_cluster_in("ru-7", "north").unwrap();
    let (api, down, _) = shop.serve().await;
    let [down, up] = [down, api.cluster("north").await].map(|cluster| format!("/clusters/{}", id(&cluster)));
    shop.cloud.set_region_down("ru-3", true).unwrap();
    api.get_until(&down, |cluster| cluster["stale"] == true).await;

    shop.cloud.upgrade_minor("north").unwrap();
    api.get_until(&up, |cluster| cluster["version"] == "1.33.6" && cluster["stale"] == false).await;
    let cluster = api.get(&down).await;
    assert!(
        cluster["stale"] == true && cluster["deleted_at"].is_null() && cluster["nodes"] == 3,
        "{cluster:#}"
    );
    assert_eq!(api.get("/clusters").await["total"], 2);
    api.get_until("/connections", |page| {
        let regions = &page["items"][0]["regions"];
        says(&regions[0]["error"], "503") && regions[1]["state"] == "ok"
    })
    .await;

    shop.cloud.set_region_down("ru-3", false).unwrap();
    api.get_until(&down, |cluster| cluster["stale"] == false).await;
    shop.received(&[]);
}

#[tokio::test]
async fn listings_and_deep_reads_agree() {
    let shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    let path = format!("/clusters/{}", id(&cluster));
    let before = api.get(&path).await;
    assert!(before["nodes"] == 3 && says(&before["sections"], r#""format":"expiry""#), "{before:#}");

    // From here on only listings get through.
    let deep = format!("/clusters/{}", cluster["provider_id"].as_str().unwrap());
    shop.inject(Fault::new(deep, Effect::Hang));
    shop.cloud.set_cluster("shop", "kube_version", "1.32.10").unwrap();
    let after = api.get_until(&path, |cluster| cluster["version"] == "1.32.10").await;
    assert_eq!((&after["nodes"], &after["sections"]), (&before["nodes"], &before["sections"]));
    shop.received(&[]);
}

#[tokio::test]
async fn tasks_are_imported_once_with_their_errors_and_linked_to_our_change() {
    let shop = Shop::new().await;
    let (api, _, group) = shop.serve().await;
    shop.cloud.resize_group("shop", &shop.group, 4).unwrap();
    shop.cloud.fail_next("No cores left");
    let ours = api.outcome(&api.start("fleet.scale", &group, size(6)).await, "failed").await;
    api.shut_down().await;
    let (api, ..) = shop.serve().await;
    api.refreshes(5).await;

    let [created, theirs, caused] = <[Value; 3]>::try_from(shop.cloud.tasks("shop")).unwrap();
    let listed = api.get("/tasks").await;
    assert_eq!(column(&listed, "provider_id"), ["null", id(&theirs), id(&created)], "{listed:#}");
    assert_eq!(column(&listed, "kind"), ["fleet.scale", "fleet.scale", "cluster.create"]);

    let resize = api.get(&format!("/tasks/{}", id(&listed["items"][1]))).await;
    assert_eq!(resize["changes"][0], json!({"path": "/count", "label": "Nodes", "from": 3, "to": 4}));
    assert_eq!(column(&json!({"items": resize["changes"]}), "label"), ["Nodes", "Node added"]);

    let children = api.get(&format!("/tasks/{}", id(&ours))).await["children"].take();
    assert_eq!(children.as_array().unwrap().len(), 1);
    let child = api.get(&format!("/tasks/{}", id(&children[0]))).await;
    assert_eq!(
        [&child["provider_id"], &child["parent"], &child["target"]],
        [&caused["id"], &ours["id"], &group["id"]]
    );
    assert!(
        child["origin"] == "provider" && child["state"] == "failed" && says(&child["error"], "No cores left")
    );
    assert_eq!(child["document"]["task_data"]["location_name"], "ru-3a");
    assert_eq!(api.get(&format!("/tasks?q={}", id(&caused))).await["total"], 1);
    shop.received(&["POST resize"]);
}
