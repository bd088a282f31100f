//! Routine churn makes one row, or none.

use super::observed::Watch;
use crate::prelude::*;

#[tokio::test]
async fn flapping_health_is_one_row_and_a_failure_is_its_own() {
    let world = World::new().await;
    let (api, magnum) = (world.serve().await, world.sandbox.magnum());
    let web = format!("/clusters/{}", id(&api.cluster("web").await));
    let mut watch = Watch::new(&api).await;

    magnum.set_cluster("web", "health_status", "UNHEALTHY").unwrap();
    let row = watch.next("observed", "cluster.health").await;
    for (step, health) in [(2, "HEALTHY"), (3, "UNHEALTHY"), (4, "HEALTHY")] {
        magnum.set_cluster("web", "health_status", health).unwrap();
        api.task_until(&row, |task| task["folded"] == step).await;
    }
    let row = api.task_until(&row, |_| true).await;
    assert!(
        row["title"] == "web changed health 4 times, and was left ready"
            && row["events"].as_array().unwrap().len() == 4
    );

    magnum.set_cluster("web", "status_reason", "No valid host was found").unwrap();
    magnum.set_cluster("web", "status", "UPDATE_FAILED").unwrap();
    let failure = watch.next("observed", "cluster.update").await;
    assert!(failure["state"] == "failed" && failure["error"]["class"] == "capacity", "{failure:#}");
    assert_eq!(api.get(&web).await["provider_status"], "UPDATE_FAILED");
    watch.nothing_more().await;
}

#[tokio::test]
async fn only_an_autoscaled_fleets_steps_are_one_row() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    magnum.set_group("web", "gpu", "max_node_count", 10).unwrap();
    let api = world.serve().await;
    api.cluster("web").await;
    let mut watch = Watch::new(&api).await;

    magnum.set_group("web", "gpu", "node_count", 4).unwrap();
    let row = watch.next("observed", "fleet.scale").await;
    for (step, nodes) in [(2, 6), (3, 2)] {
        magnum.set_group("web", "gpu", "node_count", nodes).unwrap();
        api.task_until(&row, |task| task["folded"] == step).await;
    }
    assert_eq!(api.task_until(&row, |_| true).await["title"], "gpu resized 3 times, between 2 and 6");

    for nodes in [2, 3] {
        magnum.set_group("web", "default-worker", "node_count", nodes).unwrap();
        watch.change("observed", "fleet.scale", "/node_count", json!(nodes - 1), json!(nodes)).await;
    }
}

#[tokio::test]
async fn timestamps_are_no_change_and_a_field_that_all_gain_is_one_row() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    let names = ["web", "shop", "blog"];
    names[1..].iter().for_each(|name| drop(magnum.add_cluster(name)));
    let api = world.serve().await;
    for name in names {
        api.cluster(name).await;
    }
    let mut watch = Watch::new(&api).await;

    magnum.set_cluster("web", "updated_at", "2026-05-01T10:00:00+00:00").unwrap();
    magnum.set_cluster("web", "last_heartbeat", 17).unwrap();
    magnum.set_cluster("web", "health_status_reason", json!({"api": "slow"})).unwrap();
    for name in names {
        magnum.set_cluster(name, "billing_plan", "standard").unwrap();
    }
    let row = watch.next("observed", "cluster.fields").await;
    let row = api.task_until(&row, |task| task["folded"] == 3).await;
    assert!(row["title"] == "Field billing_plan appeared 3 times" && row["cluster"].is_null(), "{row:#}");
    watch.nothing_more().await;
}
