//! Known faults.

use quarterdeck_store::now;

use super::{set_status, verdict};
use crate::prelude::*;

async fn acknowledge(api: &Client, fault: &Value, body: Value) -> Reply {
    api.call(Method::PUT, &format!("/faults/{}/acknowledgement", id(fault)), body).await
}

#[tokio::test]
async fn a_known_fault_stays_pinned_with_its_note_until_it_changes() {
    let world = World::new().await;
    set_status(&world, "web", "UPDATE_FAILED", "No valid host");
    let api = world.serve().await;
    api.cluster("web").await;
    let support = api.as_role("support", json!(["lab"])).await;
    let fault = support.get("/faults").await["items"][0].clone();
    for bad in [
        json!({"note": " \u{200b}\u{0}"}),
        json!({"note": "x".repeat(101)}),
        json!({"note": "x", "minutes": 0}),
    ] {
        acknowledge(&support, &fault, bad).await.expect(422);
    }
    let body = json!({"note": "Ticket 42, password=hunter2hunter2", "signature": fault["signature"]});
    acknowledge(&support, &fault, body.clone()).await.expect(204);
    let picture = verdict(&api, "acknowledged").await;
    let known = json!({"note": "Ticket 42, password=[redacted]", "by": "token:support", "until": null});
    assert_eq!(picture["pins"][0]["acknowledgement"], known);
    assert_eq!(picture["tiles"][0]["condition"], "failed");

    // It outlasts an outage, in which the fault cannot be seen.
    world.sandbox.inject(Fault::new("/v1/clusters", Effect::fail(500, "down")));
    verdict(&api, "unknown").await;
    world.sandbox.clear_faults();
    verdict(&api, "acknowledged").await;

    set_status(&world, "web", "UPDATE_FAILED", "Quota exceeded");
    verdict(&api, "failed").await;
    acknowledge(&support, &fault, body).await.expect(409);
}

#[tokio::test]
async fn one_for_a_time_ends_with_it_or_when_the_fault_gets_worse() {
    let world = World::new().await;
    world.sandbox.magnum().add_cluster("sick-db");
    let api = world.serve().await;
    let (fault, for_an_hour) = (api.cluster("sick-db").await, json!({"note": "Known", "minutes": 60}));
    acknowledge(&api, &fault, for_an_hour.clone()).await.expect(204);
    verdict(&api, "acknowledged").await;
    set_status(&world, "sick-db", "UPDATE_FAILED", "One reason");
    verdict(&api, "failed").await;

    acknowledge(&api, &fault, for_an_hour.clone()).await.expect(204);
    set_status(&world, "sick-db", "UPDATE_FAILED", "Another reason");
    let picture = api.picture_until(|picture| says(picture, "Another reason")).await;
    assert!(says(&picture["pins"], "Known"));
    let path = format!("/faults/{}/acknowledgement", id(&fault));
    api.call(Method::DELETE, &path, json!({})).await.expect(204);
    api.picture_until(|picture| !says(picture, "Known")).await;

    acknowledge(&api, &fault, for_an_hour).await.expect(204);
    let mut writer = world.store.write().await.unwrap();
    let mut known = writer.acknowledgements().await.unwrap().remove(id(&fault)).unwrap();
    assert_eq!(known.acknowledgement.until.unwrap().since(now()).as_secs().div_ceil(600), 6);
    known.acknowledgement.until = Some(now() + Duration::from_secs(5));
    writer.put_acknowledgement(id(&fault), Some(&known)).await.unwrap();
    writer.commit().await.unwrap();
    api.picture_until(|picture| says(picture, "Known")).await;
    api.picture_until(|picture| !says(picture, "Known")).await;
}

#[tokio::test]
async fn the_task_behind_a_known_failure_is_known_too() {
    let world = World::new().await;
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    let task = api.outcome(&api.start("fleet.scale", &gpu, size(1001)).await, "failed").await;
    let faults = api.get_until("/faults", |page| column(page, "kind") == ["cluster"]).await;
    acknowledge(&api, &faults["items"][0], json!({"note": "Known"})).await.expect(204);

    world.sandbox.magnum().set_group("web", "gpu", "status", json!("UPDATE_COMPLETE")).unwrap();
    set_status(&world, "web", "UPDATE_COMPLETE", "");
    let faults = api.get_until("/faults", |page| column(page, "id") == [id(&task)]).await;
    assert_eq!(faults["items"][0]["pin"]["acknowledgement"]["note"], "Known");
}

#[tokio::test]
async fn one_regions_known_outage_does_not_cover_anothers() {
    let world = crate::selectel::Shop::new().await.world;
    let api = world.serve().await;
    let shop = api.connection().await;
    let is_known = |page: &Value| says(page, "Known");
    world.sandbox.selectel().set_region_down("ru-7", true).unwrap();
    for minutes in [json!(null), json!(60)] {
        api.get_until("/connections", |page| page["items"][0]["state"] == "stale").await;
        acknowledge(&api, &shop, json!({"note": "Known", "minutes": minutes})).await.expect(204);
        api.get_until("/faults", is_known).await;
        world.sandbox.selectel().set_region_down("ru-3", true).unwrap();
        api.get_until("/faults", |page| !is_known(page)).await;
        world.sandbox.selectel().set_region_down("ru-3", false).unwrap();
        api.get_until("/faults", is_known).await;
    }
}
