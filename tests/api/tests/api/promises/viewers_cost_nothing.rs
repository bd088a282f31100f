//! 7. Viewers cost providers nothing.

use crate::prelude::*;

#[tokio::test]
async fn every_page_is_served_from_the_store_and_form_choices_are_cached() {
    let mut world = World::new().await;
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    let api = world.serve().await;
    let (web, gpu, lab) = (api.cluster("web").await, api.fleet("web", "gpu").await, api.connection().await);
    let forms = [("cluster.create", &lab), ("cluster.upgrade", &web), ("fleet.scale", &gpu)]
        .map(|(action, target)| format!("/forms/{action}?target={}", id(target)));
    for form in &forms {
        assert!(says(&api.get(form).await["facts"]["catalogs"], "k8s-v1.32.1"));
    }

    world.sandbox.clear_requests();
    let lists = [
        "/overview",
        "/connections",
        "/clusters",
        "/fleets",
        "/tasks",
        "/tasks.csv",
        "/search?q=w",
        "/events",
        "//metrics",
    ];
    let singles = ["", "/fleets", "/nodes"].map(|part| format!("/clusters/{}{part}", id(&web)));
    let fleet = ["", "/nodes"].map(|part| format!("/fleets/{}{part}", id(&gpu)));
    for _ in 0..5 {
        for path in lists.map(String::from).iter().chain(&singles).chain(&fleet).chain(&forms) {
            api.get(path).await;
        }
    }
    assert_eq!(world.sandbox.requests().len(), 0, "{:#?}", world.sandbox.requests());
}
