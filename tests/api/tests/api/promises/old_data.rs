//! 4. Old data never looks fresh, and a failed or partial listing never looks like a deletion.

use crate::prelude::*;

fn all_stale(page: &Value, stale: bool) -> bool {
    !items(page).is_empty() && items(page).iter().all(|item| item["stale"] == stale)
}

#[tokio::test]
async fn a_listing_that_fails_half_way_or_hangs_leaves_everything_marked_stale() {
    let world = World::new().await;
    for name in ["a", "b", "c", "d"] {
        world.sandbox.magnum().add_cluster(name);
    }
    let api = world.serve().await;
    api.cluster("web").await;
    for fault in
        [Fault::new("marker=", Effect::fail(403, "no second page")), Fault::new("/v1/", Effect::Hang)]
    {
        api.get_until("/clusters", |page| page["total"] == 5 && all_stale(page, false)).await;
        world.sandbox.inject(fault);
        let page = api.get_until("/clusters", |page| all_stale(page, true)).await;
        assert_eq!(page["total"], 5);
        assert!(all_stale(&api.get("/fleets").await, true));
        let overview = api.get("/overview").await;
        assert_eq!((&overview["phases"], &overview["stale"]), (&json!([]), &json!(5)));
        assert_eq!(overview["connections"][0]["state"], "stale");
        assert!(overview["connections"][0]["error"]["message"].is_string());
        world.sandbox.clear_faults();
    }
    assert_eq!(api.get("/tasks").await["total"], 0);
}

#[tokio::test]
async fn a_cluster_is_deleted_only_when_a_listing_and_a_direct_read_agree() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let (path, uuid) = (format!("/clusters/{}", id(&web)), web["provider_id"].as_str().unwrap());

    world.sandbox.magnum().hide_cluster("web", true).unwrap();
    api.get_until(&path, |web| says(&web["stale_reason"], "no longer visible")).await;
    // A proxy's 404 is not the provider's word.
    world.sandbox.inject(Fault::new(uuid, Effect::fail(404, "<h1>Not Found</h1>")));
    api.refreshes(3).await;
    assert_eq!(api.get("/clusters").await["items"][0]["stale"], true);

    world.sandbox.clear_faults();
    world.sandbox.magnum().remove_cluster("web").unwrap();
    api.get_until(&path, |web| web["deleted_at"].is_string()).await;
    assert_eq!([&api.get("/clusters").await["total"], &api.get("/fleets").await["total"]], [0, 0]);
    assert_eq!(column(&api.get("/clusters?deleted=true").await, "name"), ["web"]);
    assert_eq!(api.get(&format!("{path}/fleets")).await["total"], 3, "its page shows it as last seen");
}

#[tokio::test]
async fn what_another_scope_cannot_find_is_not_deleted() {
    let mut world = World::new().await;
    let api = world.serve().await;
    api.cluster("web").await;
    api.shut_down().await;

    world.connections = connection("lab", "staging", "");
    let api = world.serve().await;
    api.refreshes(3).await;
    let page = api.get("/clusters").await;
    assert!(page["total"] == 1 && says(&page["items"][0]["stale_reason"], "no longer visible"), "{page}");
    assert_eq!(api.get("/tasks").await["total"], 0);

    // An admin can take it off the lists. It comes back when it is seen again.
    let lab = api.connection().await;
    assert_eq!(lab["missing"], 1);
    api.post(&format!("/connections/{}/forget", id(&lab)), json!({})).await.expect(204);
    api.refreshes(2).await;
    assert_eq!([&api.get("/clusters").await["total"], &api.connection().await["missing"]], [0, 0]);
    assert_eq!(api.get("/clusters?deleted=true").await["items"][0]["deleted_at"], Value::Null);
    api.shut_down().await;
    world.connections = connection("lab", "lab-password", "");
    assert_eq!(world.serve().await.cluster("web").await["id"], page["items"][0]["id"]);
}

#[tokio::test]
async fn fleets_that_cannot_be_read_stay_and_are_stale() {
    let world = World::new().await;
    let api = world.serve().await;
    api.cluster("web").await;
    world.sandbox.inject(Fault::new("/nodegroups", Effect::fail(403, "no")));
    assert_eq!(api.get_until("/fleets", |page| all_stale(page, true)).await["total"], 3);
    world.sandbox.clear_faults();
    api.get_until("/fleets", |page| all_stale(page, false)).await;
}

#[tokio::test]
async fn fleets_whose_read_hangs_go_stale_by_their_own_age() {
    let world = World::new().await;
    let api = world.serve().await;
    api.cluster("web").await;
    world.sandbox.inject(Fault::new("/nodegroups", Effect::Hang));
    api.get_until("/fleets", |page| all_stale(page, true)).await;
    assert_eq!(
        [&api.get("/fleets?stale=false").await["total"], &api.get("/fleets?stale=true").await["total"]],
        [0, 3]
    );
}
