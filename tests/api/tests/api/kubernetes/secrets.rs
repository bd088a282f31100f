//! What an API server may quote. `server/tests/cli/pixie.rs` looks through the log and the files too.

use super::*;

#[tokio::test]
async fn an_error_that_quotes_the_object_or_the_key_shows_neither() {
    let world = simulated().await;
    let api = world.serve().await;
    let vizier = vizier_until(&api, &api.cluster("rack-prod").await, "ready").await;
    // An older key has no prefix to be known by.
    let old = json!({"spec": {"deployKey": "0b9d-marker-without-prefix"}, "status": {"message": "refused 0b9d-marker-without-prefix"}});
    world.sandbox.kubernetes().patch_vizier("rack-prod", &old).unwrap();
    let patches = json!({
        "yaml": "env:\n- name: DB_PASSWORD\n  value: marker-1",
        "cut": r#"{"env":[{"name":"PL_DEPLOY_KEY","value":"marker-2"}]"#,
        "harmless": "replicas: 2",
    });
    world.sandbox.kubernetes().patch_vizier("rack-prod", &json!({"spec": {"patches": patches}})).unwrap();
    api.get_until("/viziers", |page| says(page, "replicas: 2")).await;
    let secrets = world.sandbox.secrets();
    let edit = json!({"spec": {"pemMemoryLimit": "3Gi"}});

    let quoted =
        json!({"kind": "Status", "message": format!("Invalid value: \"{old}\": strict decoding error")});
    let caused = json!({"details": {"causes": [{"field": "spec.pemMemoryLimit", "message": "not with 0b9d-marker-without-prefix"}]}});
    for (body, status) in [(&quoted, 409), (&caused, 422)] {
        world.sandbox.inject(Fault::once("PATCH", "dryRun", Effect::fail(422, body)));
        api.try_plan("vizier.edit", &vizier, edit.clone()).await.expect(status);
    }
    let plan = api.plan("vizier.edit", &vizier, edit).await;
    world.sandbox.inject(Fault::once("PATCH", "viziers", Effect::fail(422, &quoted)));
    assert!(says(&api.outcome(&api.apply(&plan).await, "failed").await["error"], "Invalid value"));

    let cluster = api.cluster("factory").await;
    let plan = try_install(&api, &cluster, json!({"deployKey": "typed-marker-key"})).await.expect(201);
    let echo = json!({"message": "denied typed-marker-key, or dHlwZWQtbWFya2VyLWtleQ=="});
    world.sandbox.inject(Fault::once("POST", "/secrets", Effect::fail(400, echo)));
    let task = api.outcome(&apply_with(&api, &plan, "typed-marker-key").await, "failed").await;
    assert!(says(&task["error"], "denied [redacted], or [redacted]"), "{task:#}");
    api.get("/viziers").await;

    let told = world.store.dump().await.unwrap() + &api.transcript.lock().unwrap();
    for secret in secrets.iter().map(String::as_str).chain(["marker"]) {
        assert_eq!(told.lines().find(|line| line.contains(secret)), None, "{secret}");
    }
}
