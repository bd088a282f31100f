//! What is done at a provider without us makes one row, with its fields before and after and no actor.

use crate::prelude::*;

/// Reads the rows that come after those that a first sync imports.
pub struct Watch<'a> {
    api: &'a Client,
    seen: Vec<String>,
}

impl<'a> Watch<'a> {
    pub async fn new(api: &'a Client) -> Self {
        let seen = column(&api.get("/tasks").await, "id").into_iter().map(str::to_owned).collect();
        Self { api, seen }
    }

    async fn unseen(&self) -> Vec<Value> {
        let page = self.api.get("/tasks").await;
        items(&page).iter().filter(|task| !self.seen.iter().any(|seen| seen == id(task))).cloned().collect()
    }

    /// Waits for one more row, and for it to end.
    pub async fn next(&mut self, origin: &str, kind: &str) -> Value {
        let new = until(async || self.unseen().await, |new| !new.is_empty()).await;
        assert_eq!(new.len(), 1, "{new:#?}");
        let task = self.api.task_until(&new[0], |task| !task["ended_at"].is_null()).await;
        assert!(task["origin"] == origin && task["kind"] == kind && task["actor"].is_null(), "{task:#}");
        self.seen.push(id(&task).to_owned());
        task
    }

    /// The same, for a row that must come to have this change.
    pub async fn change(&mut self, origin: &str, kind: &str, path: &str, from: Value, to: Value) -> Value {
        let task = self.next(origin, kind).await;
        let is_it = |it: &Value| it["path"] == path && it["from"] == from && it["to"] == to;
        self.api.task_until(&task, |task| task["changes"].as_array().unwrap().iter().any(is_it)).await
    }

    /// Once the sweep has come round.
    pub async fn nothing_more(&self) {
        self.api.refreshes(6).await;
        assert_eq!(self.unseen().await, [Value::Null; 0]);
    }
}

#[tokio::test]
async fn at_magnum() {
    let mut world = World::new().await;
    let (other, api) = (world.outsider().await, world.serve().await);
    let (web, gpu) = (other.cluster("web").await, other.fleet("web", "gpu").await);
    api.cluster("web").await;
    let mut watch = Watch::new(&api).await;

    other.change("fleet.scale", &gpu, size(5)).await;
    let task = watch.change("observed", "fleet.scale", "/node_count", json!(3), json!(5)).await;
    assert!(task["not_before"].as_str() < task["started_at"].as_str() && task["not_before"].is_string());
    other.change("fleet.edit", &gpu, json!({"min_node_count": 2})).await;
    watch.change("observed", "fleet.edit", "/min_node_count", json!(0), json!(2)).await;
    other.change("cluster.upgrade", &web, json!({"cluster_template": "k8s-v1.32.1"})).await;
    watch.change("observed", "cluster.upgrade", "/coe_version", json!("v1.31.4"), json!("v1.32.1")).await;
    other.change("fleet.create", &web, json!({"name": "more"})).await;
    watch.next("observed", "fleet.create").await;
    other.change("cluster.create", &other.connection().await, new_cluster("shop")).await;
    assert_eq!(watch.next("observed", "cluster.create").await["state"], "succeeded");
    other.change("cluster.delete", &web, json!({})).await;
    assert_eq!(watch.next("observed", "cluster.delete").await["state"], "succeeded");
    watch.nothing_more().await;
}

#[tokio::test]
async fn at_cloudfleet() {
    let mut world = crate::cloudfleet::world().await;
    let (other, api) = (world.outsider().await, world.serve().await);
    let (edge, main) = (other.cluster("edge").await, other.fleet("edge", "main").await);
    api.cluster("edge").await;
    let mut watch = Watch::new(&api).await;

    other.change("fleet.edit", &main, json!({"limits": {"cpu": 48}})).await;
    let task = watch.change("observed", "fleet.edit", "/limits/cpu", json!(24), json!(48)).await;
    assert_eq!(task["changes"].as_array().unwrap().len(), 1, "{task:#}");
    other.change("cluster.edit", &edge, json!({"name": "rim"})).await;
    watch.change("observed", "cluster.edit", "/name", json!("edge"), json!("rim")).await;
    other.change("fleet.delete", &main, json!({})).await;
    watch.next("observed", "fleet.delete").await;
    watch.nothing_more().await;
    // Its former name finds what it did under the new one too.
    assert_eq!(api.get("/tasks?q=edge").await["total"], 3);
}

#[tokio::test]
async fn at_selectel_the_providers_task_takes_the_fields() {
    let mut shop = crate::selectel::Shop::new().await;
    let other = shop.world.outsider().await;
    let cluster = other.cluster("shop").await;
    let group = other.get(&format!("/clusters/{}/fleets", id(&cluster))).await["items"][0].take();
    let (api, ..) = shop.serve().await;
    let mut watch = Watch::new(&api).await;

    other.change("fleet.scale", &group, size(5)).await;
    watch.change("provider", "fleet.scale", "/count", json!(3), json!(5)).await;
    other.change("fleet.edit", &group, json!({"labels": {"team": "ml"}})).await;
    watch.change("provider", "fleet.edit", "/labels/team", Value::Null, json!("ml")).await;
    shop.cloud.upgrade_minor("shop").unwrap();
    watch.change("provider", "cluster.upgrade", "/kube_version", json!("1.32.7"), json!("1.33.6")).await;
    // Selectel has no task for this.
    shop.cloud.set_cluster("shop", "enable_autorepair", false).unwrap();
    watch.change("observed", "cluster.edit", "/enable_autorepair", json!(true), json!(false)).await;
    shop.cloud.add_cluster("second");
    watch.next("provider", "cluster.create").await;
    watch.nothing_more().await;
}

#[tokio::test]
async fn at_ack_the_providers_task_takes_the_fields() {
    let mut shop = crate::ack::Shop::new().await;
    let other = shop.world.outsider().await;
    let pool = other.fleet("shop", "web").await;
    let (api, ..) = shop.serve().await;
    let mut watch = Watch::new(&api).await;

    other.change("fleet.scale", &pool, size(5)).await;
    watch.change("provider", "fleet.scale", "/status/total_nodes", json!(3), json!(5)).await;
    shop.cloud.set_cluster("shop", "deletion_protection", true).unwrap();
    watch.change("observed", "cluster.edit", "/deletion_protection", json!(false), json!(true)).await;

    let gone = shop.cloud.nodes("shop", "web")[0]["ip_address"][0].as_str().unwrap().to_owned();
    shop.cloud.replace_node("shop", "web").unwrap();
    let task = watch.next("observed", "fleet.replace_nodes").await;
    assert!(task["title"] == "Replace 1 node in web" && says(&task["changes"][0]["from"], &gone), "{task:#}");
    other.change("fleet.delete", &pool, json!({})).await;
    watch.next("provider", "fleet.delete").await;
    watch.nothing_more().await;
}

#[tokio::test]
async fn a_change_of_ours_is_one_row_with_the_providers_tasks_under_it() {
    let (selectel, ack) = (crate::selectel::Shop::new().await, crate::ack::Shop::new().await);
    for (api, _, fleet) in [selectel.serve().await, ack.serve().await] {
        let before = api.get("/tasks").await["total"].as_i64().unwrap();
        let change = api.change("fleet.scale", &fleet, size(5)).await;
        api.refreshes(2).await;
        let page = api.get("/tasks").await;
        let (row, children) = (&page["items"][0], page["items"][0]["children"].as_array().unwrap());
        assert!(page["total"] == before + 1 && row["id"] == change["id"], "{page:#}");
        assert!(children.len() == 1 && children[0]["origin"] == "provider", "{row:#}");
        let found = api.get(&format!("/tasks?q={}", children[0]["provider_id"].as_str().unwrap())).await;
        assert_eq!(column(&found, "id"), [id(&children[0])]);
    }
}

#[tokio::test]
async fn what_another_does_during_a_change_of_ours_is_not_put_down_to_us() {
    let world = World::new().await;
    let (api, magnum) = (world.serve().await, world.sandbox.magnum());
    let gpu = api.fleet("web", "gpu").await;
    magnum.hold_operations();
    let ours = api.start("fleet.scale", &gpu, size(5)).await;
    until(async || world.writes().len(), |sent| *sent == 1).await;
    let mut watch = Watch::new(&api).await;

    magnum.set_group("web", "gpu", "min_node_count", 2).unwrap();
    api.get_until("/tasks", |page| page["total"] == 2).await;
    magnum.release_operations();
    watch.change("observed", "fleet.edit", "/min_node_count", json!(0), json!(2)).await;
    assert_eq!(api.outcome(&ours, "succeeded").await["changes"].as_array().unwrap().len(), 1);
    watch.nothing_more().await;
}

#[tokio::test]
async fn what_was_done_while_we_were_down_is_told_afterwards_with_its_window() {
    let world = World::new().await;
    let api = world.serve().await;
    api.cluster("web").await;
    api.shut_down().await;
    let stopped = quarterdeck_store::now().to_string();
    world.sandbox.magnum().set_group("web", "gpu", "node_count", 1).unwrap();

    let api = world.serve().await;
    let mut watch = Watch { api: &api, seen: vec![] };
    let task = watch.change("observed", "fleet.scale", "/node_count", json!(3), json!(1)).await;
    assert!(task["not_before"].as_str().unwrap() <= stopped.as_str(), "{task:#}");
}

#[tokio::test]
async fn a_retry_that_fails_between_two_reads_is_no_success() {
    let world = World::new().await;
    let set = |field, value: Value| world.sandbox.magnum().set_group("web", "gpu", field, value).unwrap();
    set("status", json!("UPDATE_FAILED"));
    set("status_reason", json!("No valid host"));
    let api = world.serve().await;
    api.cluster("web").await;
    let mut watch = Watch::new(&api).await;

    set("node_count", json!(4));
    assert_eq!(watch.next("observed", "fleet.scale").await["state"], "unknown");
    let seen = watch.seen;
    api.shut_down().await;
    set("node_count", json!(5));
    set("status_reason", json!("Quota exceeded"));
    let api = world.serve().await;
    let mut watch = Watch { api: &api, seen };
    assert_eq!(watch.next("observed", "fleet.scale").await["error"]["class"], "quota");
    set("status", json!("UPDATE_COMPLETE"));
    assert_eq!(watch.next("observed", "fleet.health").await["title"], "gpu became ready again");
}

#[tokio::test]
async fn a_delete_that_came_to_nothing_hides_no_later_edit_and_an_edit_keeps_no_secret() {
    let world = World::new().await;
    let api = world.serve().await;
    world.sandbox.inject(Fault::once("DELETE", "nodegroups", Effect::Ignore));
    api.outcome(&api.start("fleet.delete", &api.fleet("web", "gpu").await, json!({})).await, "unknown").await;
    let mut watch = Watch::new(&api).await;

    world.sandbox.magnum().set_group("web", "gpu", "flavor_id", "big --token=Hunter2").unwrap();
    let task = watch.next("observed", "fleet.edit").await;
    assert_eq!(task["changes"][0]["to"], "big --token=[redacted]");
}

#[tokio::test]
async fn a_clusters_failure_is_told_while_the_provider_works_on_a_pool() {
    let mut shop = crate::ack::Shop::new().await;
    let other = shop.world.outsider().await;
    let pool = other.fleet("shop", "web").await;
    let (api, ..) = shop.serve().await;
    shop.cloud.hold_operations();
    other.start("fleet.scale", &pool, size(5)).await;
    api.get_until("/tasks", |page| {
        column(page, "target") != [""; 0] && page["items"][0]["target"] != page["items"][0]["cluster"]
    })
    .await;
    let mut watch = Watch::new(&api).await;

    shop.cloud.set_cluster("shop", "state", "failed").unwrap();
    assert_eq!(watch.next("observed", "cluster.update").await["state"], "failed");
}

#[tokio::test]
async fn the_providers_tasks_from_our_downtime_are_kept_even_if_the_cluster_is_not() {
    let mut shop = crate::ack::Shop::new().await;
    let other = shop.world.outsider().await;
    let (cluster, pool) = (other.cluster("shop").await, other.fleet("shop", "web").await);
    shop.serve().await.0.shut_down().await;
    other.change("fleet.scale", &pool, size(6)).await;
    other.change("fleet.scale", &pool, size(5)).await;

    let api = shop.world.serve().await;
    let page = api.get_until("/tasks", |page| page["total"] == 2).await;
    let down = api.get(&format!("/tasks/{}", id(&page["items"][0]))).await;
    assert_eq!(down["changes"], json!([]), "it did not grow the pool");
    assert!(says(&down["events"], "net result of this and 1 other task: Scale web from 3 to 5"), "{down:#}");
    api.shut_down().await;
    shop.cloud.fail_next("No stock");
    other.outcome(&other.start("fleet.scale", &pool, size(9)).await, "failed").await;
    other.change("cluster.delete", &cluster, json!({})).await;

    let api = shop.world.serve().await;
    let page = api.get_until("/tasks", |page| page["total"] != 2).await;
    assert_eq!(column(&page, "origin"), ["provider"; 4]);
    assert!(page["items"][0]["kind"] == "cluster.delete" && says(&page["items"][1]["error"], "No stock"));
}

#[tokio::test]
async fn the_end_of_a_creation_is_no_change_of_health() {
    for (status, phase) in [("CREATE_FAILED", "failed"), ("CREATE_COMPLETE", "ready")] {
        let world = World::new().await;
        world.sandbox.magnum().set_cluster("web", "status", "CREATE_IN_PROGRESS").unwrap();
        let api = world.serve().await;
        let path = format!("/clusters/{}", id(&api.cluster("web").await));
        api.get_until(&path, |it| it["phase"] == "creating" && !it["fleets_synced_at"].is_null()).await;
        world.sandbox.magnum().set_cluster("web", "status", status).unwrap();
        api.get_until(&path, |it| it["phase"] == phase).await;
        api.refreshes(3).await;
        let tasks = api.get("/tasks").await;
        assert!(!column(&tasks, "kind").contains(&"cluster.health"), "{:?}", column(&tasks, "title"));
    }
}
