//! Installing, editing and deleting a Vizier, with kubectl as the operator and the witness.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[tokio::test]
async fn a_viziers_whole_life() {
    let Some(lab) = KubeLab::start() else { return };
    lab.start_operator();
    let world = world_on(&lab).await;
    let api = world.serve().await;
    let cluster = api.cluster("admin@lab").await;

    let input = json!({"spec": {"deployKey": KEY, "pemMemoryLimit": "3Gi", "useEtcdOperator": false}});
    let refused = api.try_plan("vizier.create", &cluster, input.clone()).await.expect(422);
    assert!(
        says(&refused["errors"][0], "/metadata/namespace") && says(&refused, "no namespace pl"),
        "{refused}"
    );
    let plan = try_install(&api, &cluster, input["spec"].clone()).await.expect(201);
    assert!(says(&plan["consequences"], "Too small") && says(&plan["consequences"], "small-3"), "{plan:#}");
    assert_eq!(
        [lab.get("namespace pl"), lab.get("viziers -A"), lab.get("secrets -A")],
        [(); 3].map(|()| Value::Null),
        "a plan changes nothing"
    );

    let task = apply_with(&api, &plan, KEY).await;
    sent(&api, &task).await;
    let spec = json!({"cloudAddr": "getcosmic.ai:443", "customDeployKeySecret": "pixie-deploy-key", "pemMemoryLimit": "3Gi"});
    assert_eq!(lab.vizier()["spec"], spec);
    assert_eq!(
        lab.get("-n pl secret pixie-deploy-key")["data"],
        json!({"deploy-key": BASE64_STANDARD.encode(KEY)})
    );
    vizier_until(&api, &cluster, "creating").await;
    assert_eq!(api.get(&format!("/tasks/{}", id(&task))).await["state"], "running");
    lab.deploy("MQ==");
    api.outcome(&task, "succeeded").await;
    let vizier = vizier_until(&api, &cluster, "ready").await;
    assert_eq!(
        json!([vizier["name"], vizier["namespace"], vizier["version"], vizier["reason"]]),
        json!(["pixie", "pl", "0.14.15", null])
    );
    assert!(says(&try_install(&api, &cluster, json!({"deployKey": KEY})).await.expect(409), "only one"));

    // The operator turns etcd on between the plan and its sending, and that stays.
    let input = json!({"spec": {"pemMemoryLimit": null, "pod": {"labels": {"team": "sre"}}}});
    let plan = api.plan("vizier.edit", &vizier, input).await;
    assert_eq!(lab.vizier()["spec"]["pemMemoryLimit"], "3Gi", "the dry run changes nothing");
    lab.set_spec(json!({"useEtcdOperator": true}));
    let task = api.apply(&plan).await;
    sent(&api, &task).await;
    let spec = lab.vizier()["spec"].clone();
    let labels = json!({"team": "sre", "vizier-name": "pixie"});
    assert_eq!(
        json!([spec["pemMemoryLimit"], spec["useEtcdOperator"], spec["pod"]["labels"]]),
        json!([null, true, labels])
    );
    api.refreshes(2).await;
    assert_eq!(
        api.get(&format!("/tasks/{}", id(&task))).await["state"],
        "running",
        "it has not been deployed"
    );
    lab.deploy("Mg==");
    api.outcome(&task, "succeeded").await;

    // The operator writes quantities and rows back in its own spelling.
    let pod = |cpu, row| json!({"pod": {"resources": {"limits": {"cpu": cpu}}, "tolerations": [row]}});
    let input = json!({"spec": pod("0.5", json!({"key": "a", "value": ""}))});
    let task = api.start("vizier.edit", &vizier, input).await;
    sent(&api, &task).await;
    lab.set_spec(pod("500m", json!({"key": "a"})));
    lab.deploy("Mw==");
    api.outcome(&task, "succeeded").await;

    let plan = api.plan("vizier.edit", &vizier, json!({"spec": {"version": "0.14.16"}})).await;
    lab.set_spec(json!({"version": "0.15.0"}));
    assert_eq!(api.outcome(&api.apply(&plan).await, "failed").await["error"]["code"], "conflict");
    assert_eq!(lab.vizier()["spec"]["version"], "0.15.0");

    let plan = api.plan("vizier.delete", &vizier, json!({})).await;
    assert!(
        plan["confirm"] == "pixie"
            && !lab.vizier().is_null()
            && !lab.get("-n pl secret pixie-deploy-key").is_null()
    );
    api.outcome(&api.apply(&plan).await, "succeeded").await;
    assert!(
        lab.vizier().is_null()
            && lab.get("-n pl secret pixie-deploy-key").is_null()
            && !lab.get("namespace pl").is_null()
    );
    let observed = api.get("/tasks?origin=observed").await;
    assert_eq!(
        column(&observed, "kind"),
        ["vizier.upgrade", "vizier.edit"],
        "only kubectl's own edits: {observed:#}"
    );
}

#[tokio::test]
async fn without_an_operator_it_is_not_called_installed_and_others_secrets_are_left_alone() {
    let Some(lab) = KubeLab::start() else { return };
    lab.kubectl("create namespace pl");
    lab.kubectl("label namespace pl pod-security.kubernetes.io/enforce=baseline");
    lab.kubectl("-n pl create secret generic pixie-deploy-key --from-literal=other=1");
    let mut world = world_on(&lab).await;
    world.timing.quiet = Duration::from_secs(2);
    let api = world.serve().await;
    let cluster = api.cluster("admin@lab").await;

    for (spec, words) in [
        (json!({"deployKey": KEY}), "someone else made"),
        (json!({"customDeployKeySecret": "absent"}), "There is no Secret absent"),
        (json!({"customDeployKeySecret": "pixie-deploy-key"}), "nothing under `deploy-key`"),
    ] {
        assert!(says(&try_install(&api, &cluster, spec).await.expect(422)["errors"], words), "{words}");
    }
    lab.kubectl("-n pl create secret generic theirs --from-literal=deploy-key=k");
    let plan = try_install(&api, &cluster, json!({"customDeployKeySecret": "theirs"})).await.expect(201);
    for words in
        ["operator is not installed", "helm template pixie", "--set deployOLM=true", "baseline level"]
    {
        assert!(says(&plan["consequences"], words), "{words}: {plan:#}");
    }
    let task = api.outcome(&api.apply(&plan).await, "unknown").await;
    assert!(says(&task["error"], "Pixie is not installed"), "{task:#}");
    let vizier = vizier_until(&api, &cluster, "unknown").await;
    assert!(says(&vizier["explanation"], "only stored") && vizier["frozen"] == true);

    lab.start_operator();
    lab.deploy("MQ==");
    api.task_until(&task, |task| task["state"] == "succeeded").await;
    api.change("vizier.delete", &vizier, json!({})).await;
    assert!(lab.vizier().is_null() && !lab.get("-n pl secret theirs").is_null());
}

#[tokio::test]
async fn a_patch_goes_only_onto_the_version_that_was_read() {
    let world = simulated().await;
    let api = world.serve().await;
    let vizier = vizier_until(&api, &api.cluster("rack-prod").await, "ready").await;
    let plan = api.plan("vizier.edit", &vizier, json!({"spec": {"pemMemoryLimit": "3Gi"}})).await;
    let patches = async || Vec::from_iter(world.sandbox.writes().into_iter().map(|write| write.body));

    // The status moves while the patch is on its way, so it is refused, planned again and sent again.
    world.sandbox.inject(Fault::once("PATCH", "viziers", Effect::Delay(Duration::from_secs(2))));
    let task = api.apply(&plan).await;
    until(patches, |all| all.len() == 1).await;
    world.sandbox.kubernetes().patch_vizier("rack-prod", &json!({"status": {"message": "moved"}})).unwrap();
    api.task_until(&task, |task| task["state"] == "succeeded").await;
    let [first, second] = patches().await.try_into().unwrap();
    assert_ne!(first["metadata"]["resourceVersion"], second["metadata"]["resourceVersion"]);
    assert_eq!(second["spec"], json!({"pemMemoryLimit": "3Gi"}));

    // If it is the same field that moves, it is not sent again.
    world.sandbox.clear_requests();
    let plan = api.plan("vizier.edit", &vizier, json!({"spec": {"pemMemoryLimit": "4Gi"}})).await;
    world.sandbox.inject(Fault::once("PATCH", "viziers", Effect::Delay(Duration::from_secs(2))));
    let task = api.apply(&plan).await;
    until(patches, |all| all.len() == 1).await;
    world
        .sandbox
        .kubernetes()
        .patch_vizier("rack-prod", &json!({"spec": {"pemMemoryLimit": "5Gi"}}))
        .unwrap();
    assert_eq!(api.task_until(&task, |task| task["state"] == "failed").await["error"]["code"], "conflict");
    assert_eq!(patches().await.len(), 1);
}

#[tokio::test]
async fn a_write_is_sent_once_and_a_key_left_by_a_failed_install_is_replaced() {
    let world = simulated().await;
    let api = world.serve().await;
    let cluster = api.cluster("factory").await;
    let plan = try_install(&api, &cluster, json!({"deployKey": "px-dep-first"})).await.expect(201);
    world.sandbox.inject(Fault::once("POST", "/secrets", Effect::DropReply));
    world.sandbox.inject(Fault::once("POST", "/viziers", Effect::fail(400, json!({"message": "denied"}))));
    api.outcome(&apply_with(&api, &plan, "px-dep-first").await, "failed").await;

    let plan = try_install(&api, &cluster, json!({"deployKey": KEY})).await.expect(201);
    assert!(says(&plan["consequences"], "an earlier install left"));
    world.sandbox.inject(Fault::once("POST", "/viziers", Effect::fail(503, "away")));
    api.outcome(&apply_with(&api, &plan, KEY).await, "unknown").await;
    assert_eq!(
        world.writes(),
        ["POST namespaces", "POST secrets", "POST viziers", "PATCH pixie-deploy-key", "POST viziers"]
    );
    assert!(world.sandbox.secrets().contains(&KEY.to_owned()));
}

#[tokio::test]
async fn a_change_inside_a_cluster_and_one_at_its_provider_do_not_wait_for_each_other() {
    let mut world = crate::cloudfleet::world().await;
    world.connections += "kubernetes_access = true\ncacert = 'cloudfleet-ca.pem'\n";
    let api = world.serve().await;
    let (cluster, fleet) = (api.cluster("edge").await, api.fleet("edge", "main").await);
    world.sandbox.cloudfleet().hold_operations();
    let held = api.start("fleet.edit", &fleet, json!({"limits": {"cpu": 48}})).await;
    sent(&api, &held).await;

    let plan = try_install(&api, &cluster, json!({"deployKey": KEY})).await.expect(201);
    api.outcome(&apply_with(&api, &plan, KEY).await, "succeeded").await;
    assert_eq!(api.get(&format!("/tasks/{}", id(&held))).await["state"], "running");
    world.sandbox.cloudfleet().release_operations();
    api.outcome(&held, "succeeded").await;
    vizier_until(&api, &cluster, "ready").await;

    world.sandbox.cloudfleet().remove_cluster("edge").unwrap();
    api.get_until("/viziers", |page| page["total"] == 0).await;
}

#[tokio::test]
async fn a_hidden_value_typed_again_as_it_is_waits_for_no_deploy() {
    let Some(lab) = KubeLab::start() else { return };
    let flag = |value| json!({"dataCollectorParams": {"customPEMFlags": {"API_TOKEN": value}}});
    lab.kubectl("create namespace pl");
    lab.apply(&json!({"apiVersion": "px.dev/v1alpha1", "kind": "Vizier", "metadata": {"name": "pixie", "namespace": "pl"}, "spec": flag("first-token")}));
    lab.deploy("MQ==");
    let world = world_on(&lab).await;
    let api = world.serve().await;
    let vizier = vizier_until(&api, &api.cluster("admin@lab").await, "ready").await;
    let retype = async |value| {
        let plan = api.plan("vizier.edit", &vizier, json!({"spec": flag(value)})).await;
        let secrets = json!({"secrets": {plan["secrets"][0].as_str().unwrap(): value}});
        api.post(&format!("/plans/{}/apply", id(&plan)), secrets).await.expect(202)
    };
    let task = api.outcome(&retype("first-token").await, "failed").await;
    assert!(says(&task["error"], "already as you typed them"), "{task:#}");
    let task = retype("second-token").await;
    sent(&api, &task).await;
    lab.deploy("Mg==");
    api.outcome(&task, "succeeded").await;
}
