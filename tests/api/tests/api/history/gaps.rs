//! The times when a provider could not be seen.

use quarterdeck_core::time::Time;
use quarterdeck_store::now;

use crate::prelude::*;

fn time(value: &Value) -> Time {
    serde_json::from_value(value.clone()).unwrap()
}

/// With no server running: waits until every connection's next listing is overdue.
async fn until_overdue(world: &World) {
    let records = world.store.read().await.unwrap().connections().await.unwrap();
    let late = records.iter().flat_map(|it| it.regions.values()).filter_map(|region| region.late_at).max();
    until(async || now(), |now| *now > late.unwrap()).await;
}

async fn selectel() -> World {
    let mut world = World::new().await;
    let cloud = world.sandbox.selectel();
    cloud.add_cluster("shop");
    cloud.add_cluster_in("ru-7", "north").unwrap();
    world.connections +=
        &format!("[store]\n{}requests_per_second = 500\nrefresh = '1s'\n", cloud.connection_keys());
    world
}

on_both_databases!(an_outage_is_a_gap_while_it_lasts_and_after_a_restart);

async fn an_outage_is_a_gap_while_it_lasts_and_after_a_restart(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    api.cluster("web").await;
    api.connection().await;
    assert_eq!(api.get("/gaps").await["total"], 0);

    let words = json!({"errors": [{"status": 500, "title": "Down", "detail": "the database is on fire"}]});
    world.sandbox.inject(Fault::new("/clusters/detail", Effect::fail(500, words)));
    let lasting = api.get_until("/gaps", |page| page["total"] == 1).await["items"][0].take();
    assert_eq!(
        json!([lasting["connection"], lasting["cause"], lasting["to"]]),
        json!(["lab", "provider", null])
    );
    assert!(says(&lasting["message"], "the database is on fire"), "{lasting:#}");

    let mended = now();
    world.sandbox.clear_faults();
    api.get_until("/gaps", |page| page["items"][0]["to"].is_string()).await;
    api.shut_down().await;
    let api = world.serve().await;
    let gap = items(&api.get("/gaps").await).last().unwrap().clone();
    assert_eq!([&gap["from"], &gap["message"]], [&lasting["from"], &lasting["message"]]);
    assert!(time(&gap["to"]) + Duration::from_secs(20) > mended);

    let [from, to] = ["from", "to"].map(|end| gap[end].as_str().unwrap());
    for (range, found) in
        [(format!("from={from}&to={to}"), true), (format!("from={to}"), false), (format!("to={from}"), false)]
    {
        assert_eq!(column(&api.get(&format!("/gaps?{range}")).await, "id").contains(&id(&gap)), found);
    }
    assert!(says(&api.try_get("/gaps?from=yesterday").await.expect(400), "`from`"));
    api.try_get("/gaps?cursor=x").await.expect(400);

    let mut writer = world.store.write().await.unwrap();
    assert_eq!(writer.remove_gaps_before(time(&gap["to"])).await.unwrap(), 0);
    assert!(writer.remove_gaps_before(now()).await.unwrap() >= 1);
}

#[tokio::test]
async fn a_refused_login_is_a_gap_unless_the_connection_never_worked() {
    let mut world = World::new().await;
    world.connections += &connection("never", "lab-colleague", "");
    world.sandbox.magnum().set_password("colleague", "changed-elsewhere").unwrap();
    let api = world.serve().await;
    api.connection().await;
    world.sandbox.magnum().set_password("demo", "changed-elsewhere").unwrap();
    let page = api.get_until("/gaps", |page| says(page, "refused the login")).await;
    assert_eq!(column(&page, "connection"), ["lab"]);
}

#[tokio::test]
async fn one_failed_listing_and_a_handover_leave_no_gap() {
    let world = World::new().await;
    let first = world.serve().await;
    first.connection().await;
    world.sandbox.inject(Fault::once("GET", "/clusters/detail", Effect::fail(403, "not now")));
    let second = world.serve().await;
    second.refreshes(3).await;
    first.crash().await;
    second.refreshes(2).await;
    assert_eq!(second.get("/gaps").await["items"], json!([]));
}

#[tokio::test]
async fn a_gap_names_its_regions_and_shows_only_to_those_who_see_its_connection() {
    let world = selectel().await;
    let api = world.serve().await;
    let (shop, north, web) =
        (api.cluster("shop").await, api.cluster("north").await, api.cluster("web").await);
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    world.sandbox.selectel().set_region_down("ru-7", true).unwrap();
    let page = api.get_until("/gaps", |page| page["total"] == 1).await;
    assert_eq!(page["items"][0]["regions"], json!(["ru-7"]));

    let outsider = api.as_role("viewer", json!(["lab"])).await;
    let of = |cluster: &Value| format!("/gaps?cluster={}", id(cluster));
    for (client, path, total) in [
        (&*api, of(&north), 1),
        (&*api, of(&shop), 0),
        (&*api, of(&web), 0),
        (&*api, "/gaps?cluster=absent".to_owned(), 0),
        (&*api, "/gaps?connection=store".to_owned(), 1),
        (&outsider, "/gaps".to_owned(), 0),
        (&outsider, of(&north), 0),
    ] {
        assert_eq!(client.get(&path).await["total"], total, "{path}");
    }
}

#[tokio::test]
async fn our_own_downtime_is_one_gap_for_each_connection_through_a_removal_and_a_new_name() {
    let mut world = selectel().await;
    let both = world.connections.clone();
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    api.crash().await;
    let crashed = now();
    until_overdue(&world).await;

    world.connections = connection("lab", "lab-password", "");
    let api = world.serve().await;
    let down = api.get_until("/gaps", |page| page["total"] == 1).await["items"][0].take();
    assert!(down["cause"] == "server" && time(&down["from"]) <= crashed && time(&down["to"]) > crashed);
    let removed = api.get("/gaps?connection=store").await;
    assert!(removed["total"] == 1 && removed["items"][0]["to"].is_null(), "{removed:#}");
    api.shut_down().await;

    world.connections = both.replace("[lab]", "[science]");
    let api = world.serve().await;
    api.refreshes(2).await;
    let whole = |page: &Value| page["total"] == 1 && page["items"][0]["regions"] == json!([]);
    let store = api.get_until("/gaps?connection=store", whole).await["items"][0].take();
    assert!(store["cause"] == "server" && time(&store["to"]) > time(&down["to"]), "{store:#}");
    assert!(column(&api.get("/gaps?connection=science").await, "id").contains(&id(&down)));

    let (all, first) = (api.get("/gaps").await, api.get("/gaps?limit=1").await);
    let rest = api.get(&format!("/gaps?cursor={}", first["next"].as_str().unwrap())).await;
    assert_eq!([items(&first), items(&rest)].concat(), items(&all));
}
