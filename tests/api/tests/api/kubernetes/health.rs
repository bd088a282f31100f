//! A Vizier's health, in the lists, on the overview and the wall, and in the history.

use super::*;

#[tokio::test]
async fn an_unhealthy_vizier_is_shown_everywhere_and_its_cluster_stays_well() {
    let mut world = simulated().await;
    world.connections += &format!("[lab]\n{}", world.sandbox.cloudfleet().connection_keys());
    let api = world.serve().await;
    let cluster = api.cluster("rack-prod").await;
    vizier_until(&api, &cluster, "ready").await;
    let all = api.get_until("/viziers?sort=phase", |page| page["total"] == 2).await;
    assert_eq!(
        [column(&all, "cluster_name"), column(&all, "reason")],
        [["rack-staging", "rack-prod"], ["PEMsHighFailureRate", "null"]]
    );
    assert!(says(&all["items"][0]["remedy"], "raise the memory limit"));
    assert_eq!(api.get("/tasks").await["total"], 0, "what was there at first sight is no news");

    let report = async |phase: &str, reason: Value| {
        let status = json!({"status": {"vizierPhase": phase, "vizierReason": reason}});
        world.sandbox.kubernetes().patch_vizier("rack-prod", &status).unwrap();
        let title = format!("Vizier pixie became {phase}");
        api.get_until("/tasks", |page| page["items"][0]["title"] == title).await;
        pixie_until(&api, &cluster, |_| true).await["items"][0].clone()
    };
    let vizier = report("Unhealthy", json!("NATSPodPending")).await;
    assert!(vizier["phase"] == "failed" && says(&vizier["remedy"], "kubectl -n pl describe pod pl-nats-0"));
    let overview = api.get("/overview").await;
    assert_eq!(column(&overview["troubled_viziers"], "cluster_name"), ["rack-prod", "rack-staging"]);
    assert_eq!(overview["troubled_clusters"]["total"], 0);
    let picture = api.picture_until(|picture| says(picture, "rack-prod: Pixie")).await;
    assert!(says(&picture, "The message bus is still starting. (NATSPodPending)"));
    let (screen, _) = api.paired_screen(json!({"hide_names": true})).await;
    let hidden = screen.picture_until(|picture| says(picture, "Pixie in cluster")).await;
    assert!(!says(&hidden, "rack") && !says(&hidden, "NATS"));
    let stranger = api.as_role("admin", json!(["lab"])).await;
    assert_eq!(
        [
            &stranger.get("/viziers").await["total"],
            &stranger.get("/overview").await["troubled_viziers"]["total"]
        ],
        [0, 0]
    );
    stranger.try_get(&format!("/items/{}", id(&vizier))).await.expect(404);

    report("Disconnected", json!("CloudConnectorMissing")).await;
    let vizier = report("Hibernating", json!("SomethingNew")).await;
    assert_eq!(
        json!([vizier["phase"], vizier["provider_status"], vizier["reason"]]),
        json!(["unknown", "Hibernating", "SomethingNew"])
    );
    world
        .sandbox
        .kubernetes()
        .patch_vizier("rack-prod", &json!({"status": {"vizierPhase": "Unhealthy"}}))
        .unwrap();
    vizier_until(&api, &cluster, "failed").await;
    report("Healthy", Value::Null).await;
    api.picture_until(|picture| !says(picture, "rack-prod: Pixie")).await;
    assert_eq!(api.get("/tasks?state=failed").await["total"], 0, "illness is no failed work");

    let status = json!({"status": {"reconciliationPhase": "Failed", "vizierReason": "NATSPodPending"}});
    world.sandbox.kubernetes().patch_vizier("rack-prod", &status).unwrap();
    api.get_until("/tasks", |page| says(page, "The operator gave up deploying Vizier pixie")).await;
    let vizier = vizier_until(&api, &cluster, "failed").await;
    assert!(
        says(&vizier["explanation"], "10 minutes. The message bus") && says(&vizier["remedy"], "pl-nats-0")
    );
}

#[tokio::test]
async fn an_edit_that_mends_it_succeeds_and_the_recovery_is_told() {
    let mut world = simulated().await;
    // With the operator.
    world.is_shared = true;
    let api = world.serve().await;
    let vizier = vizier_until(&api, &api.cluster("rack-staging").await, "degraded").await;
    api.change("vizier.edit", &vizier, json!({"spec": {"pemMemoryLimit": "2Gi"}})).await;
    assert_eq!(
        column(&api.get("/tasks").await, "title"),
        ["Vizier pixie became Healthy", "Edit Vizier pixie"]
    );
}
