//! 6. No record, no action.

use crate::prelude::*;

on_both_databases!(nothing_is_sent_when_the_audit_log_cannot_be_written);

async fn nothing_is_sent_when_the_audit_log_cannot_be_written(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let kubeconfig = format!("/clusters/{}/kubeconfig", id(&api.cluster("web").await));
    let plan = api.plan("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    world.store.tamper("ALTER TABLE audit RENAME TO away").await.unwrap();
    api.try_apply(&plan).await.expect(503);
    api.post(&kubeconfig, json!({})).await.expect(503);
    api.refreshes(2).await;
    assert_eq!(api.get("/tasks").await["total"], 0);
    assert_eq!(world.writes(), [""; 0]);

    world.store.tamper("ALTER TABLE away RENAME TO audit").await.unwrap();
    api.outcome(&api.apply(&plan).await, "succeeded").await;
}

#[tokio::test]
async fn the_record_is_there_while_the_provider_has_yet_to_answer() {
    let world = World::new().await;
    let api = world.serve().await;
    let kubeconfig = format!("/clusters/{}/kubeconfig", id(&api.cluster("web").await));
    world.sandbox.inject(Fault::new("/v1/", Effect::ActThenHang).method("POST"));
    api.start("fleet.scale", &api.fleet("web", "gpu").await, size(5)).await;
    let (download, ()) = tokio::join!(api.post(&kubeconfig, json!({})), async {
        until(async || world.writes(), |writes| writes.len() == 2).await;
        let log = api.get("/audit?q=web").await;
        assert_eq!(column(&log, "action"), ["cluster.kubeconfig", "fleet.scale"]);
        assert_eq!(
            (column(&log, "outcome"), column(&log, "actor")),
            (vec!["running"; 2], vec!["token:admin"; 2])
        );
        world.sandbox.clear_faults();
    });
    assert!(download.text.contains("client-key-data"));
    let entry = &api.get("/audit?q=kubeconfig").await["items"][0];
    assert_eq!(
        [&entry["outcome"], &entry["connection"], &entry["address"]],
        ["succeeded", "lab", "127.0.0.1"]
    );
    assert_eq!(entry["request_id"], download.headers["x-request-id"].to_str().unwrap());
}
