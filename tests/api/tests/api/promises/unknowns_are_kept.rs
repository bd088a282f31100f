//! 8. What we do not know is kept.

use crate::prelude::*;

#[tokio::test]
async fn an_unknown_status_shows_as_unknown_with_the_providers_word() {
    let world = World::new().await;
    world.sandbox.magnum().set_cluster("web", "status", "HIBERNATE_COMPLETE").unwrap();
    let api = world.serve().await;
    let web = api.cluster("web").await;
    assert_eq!([&web["phase"], &web["provider_status"]], ["unknown", "HIBERNATE_COMPLETE"]);
    assert_eq!(column(&api.get("/overview").await["troubled_clusters"], "name"), ["web"]);
    // The provider might take a resize in this status and drop it.
    assert!(says(
        &api.try_plan("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await.expect(409),
        "HIBERNATE"
    ));
}

#[tokio::test]
async fn an_unknown_field_is_shown_and_survives_an_edit() {
    let world = World::new().await;
    let novelty = json!({"zones": ["a", "b"]});
    world.sandbox.magnum().set_group("web", "gpu", "placement", novelty.clone()).unwrap();
    let api = world.serve().await;
    let gpu = api.fleet("web", "gpu").await;
    api.change("fleet.edit", &gpu, json!({"max_node_count": 8})).await;
    let document = &api.get(&format!("/fleets/{}", id(&gpu))).await["document"];
    assert_eq!((&document["placement"], &document["max_node_count"]), (&novelty, &json!(8)));
}
