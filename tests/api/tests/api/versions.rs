//! The estate by version, and whose date each end of life is.

use quarterdeck_core::version::Minor;
use quarterdeck_store::now;

use crate::prelude::*;

on_both_databases!(the_date_is_the_providers_then_the_configs_then_upstreams);

async fn the_date_is_the_providers_then_the_configs_then_upstreams(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    let magnum = world.sandbox.magnum();
    for (name, version) in
        [("a", "v1.32.1"), ("b", "v1.32.9"), ("c", "v1.90.0"), ("d", "v1.91.0"), ("e", "v1.9.0"), ("f", "")]
    {
        magnum.add_cluster(name);
        magnum.set_cluster(name, "coe_version", version).unwrap();
    }
    magnum.set_cluster("f", "labels", json!({})).unwrap();
    world.sandbox.ack().add_cluster("trade");
    world.connections +=
        &(table("asia", &world.sandbox.ack().connection_keys()) + &connection("twin", "lab-colleague", ""));
    let days = |days: u64| now() + Duration::from_secs(days * 86_400);
    world.policy.ends_of_life =
        [(Minor(1, 32), days(400)), (Minor(1, 90), days(59)), (Minor(1, 91), days(61))].into();
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 3]).await;

    let page = api.get_until("/versions", |page| column(page, "source").contains(&"provider")).await;
    let row = |it: &Value| {
        format!("{} {} {} {}", it["minor"], it["connection"], it["clusters"], it["source"]).replace('"', "")
    };
    let mut rows: Vec<String> = items(&page).iter().map(row).collect();
    rows[3..5].sort();
    let expected = [
        "null lab 1 null",
        "1.9 lab 1 null",
        "1.31 lab 1 upstream",
        "1.32 asia 1 provider",
        "1.32 lab 2 config",
        "1.90 lab 1 config",
        "1.91 lab 1 config",
    ];
    assert_eq!(rows, expected);
    assert_eq!(column(&page, "support")[..3], ["unknown", "unknown", "ended"]);
    assert_eq!(column(&page, "support")[5..], ["ending", "supported"]);
    assert_eq!(page["items"][2]["ends_at"], "2025-11-11T00:00:00.000Z");
    assert_eq!(
        items(&page).iter().find(|it| it["source"] == "provider").unwrap()["ends_at"],
        "2027-07-30T00:00:00.000Z"
    );

    let warnings = json!({"items": api.as_role("viewer", json!(["lab"])).await.get("/overview").await["ending_versions"]});
    assert_eq!(column(&warnings, "id"), ["1.31", "1.90"]);
    assert_eq!(column(&api.get("/clusters?version=1.32").await, "name"), ["a", "b", "trade"]);
    assert_eq!(column(&api.get("/clusters?version=1.9").await, "name"), ["e"]);
    api.try_get("/clusters?version=1.32.1").await.expect(400);
}
