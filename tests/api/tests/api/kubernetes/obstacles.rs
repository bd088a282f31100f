//! A missing CRD, a read-only user and a dead API server each get their own words.

use super::*;

#[tokio::test]
async fn each_obstacle_has_its_own_message() {
    let Some(lab) = KubeLab::without_crd() else { return };
    let mut world = world_on(&lab).await;
    world.connections +=
        &(lab.connection("reader", "readonly") + &lab.connection("frozen", "token") + "read_only = true\n");
    let api = world.serve().await;
    let (cluster, readers, frozen) =
        (api.cluster("admin@lab").await, api.cluster("readonly@lab").await, api.cluster("token@lab").await);
    let spec = json!({"deployKey": KEY});

    let page = pixie_until(&api, &cluster, |page| check(page, "CRD")["result"] == "failed").await;
    assert!(
        page["error"].is_null() && says(&check(&page, "Operator")["commands"], "helm repo add"),
        "{page:#}"
    );
    assert!(says(&page["actions"][0]["unavailable"], "viziers.px.dev, is not installed"));
    assert!(says(
        &try_install(&api, &cluster, spec.clone()).await.expect(409),
        "viziers.px.dev, is not installed"
    ));

    lab.install_crd(&KubeLab::file("vizier-crd.yaml"));
    lab.kubectl("create namespace pl");
    lab.apply(&json!({"apiVersion": "px.dev/v1alpha1", "kind": "Vizier", "metadata": {"name": "pixie", "namespace": "pl"}, "spec": {}}));
    lab.deploy("MQ==");
    // A page is not one snapshot: the first that has the Vizier may have judged it by the read before.
    pixie_until(&api, &readers, |page| check(page, "CRD")["result"] == "passed").await;
    let vizier = vizier_until(&api, &readers, "ready").await;
    assert!(
        says(&vizier["actions"][0]["unavailable"], "no permission to patch viziers in the namespace pl"),
        "{vizier:#}"
    );
    assert!(says(
        &api.try_plan("vizier.delete", &vizier, json!({})).await.expect(409),
        "no permission to delete"
    ));
    let page = pixie_until(&api, &readers, |_| true).await;
    assert!(says(
        check(&page, "Permissions"),
        "create viziers, patch viziers, delete viziers, create secrets"
    ));
    api.try_plan("vizier.delete", &vizier_until(&api, &frozen, "ready").await, json!({})).await.expect(403);
    api.post(&format!("/clusters/{}/kubeconfig", id(&cluster)), json!({})).await.expect(409);

    // What may no longer be listed has not been deleted.
    lab.kubectl("delete clusterrolebinding lab-readonly");
    let page = pixie_until(&api, &readers, |page| page["error"]["code"] == "forbidden").await;
    assert_eq!(json!([page["total"], page["items"][0]["stale"], page["checks"]]), json!([1, true, []]));
    let detail = api
        .get_until(&format!("/clusters/{}", id(&readers)), |it| {
            says(&it["nodes_error"], "nodes is forbidden")
        })
        .await;
    assert_eq!(detail["phase"], "ready");

    let vizier = vizier_until(&api, &cluster, "ready").await;
    lab.down();
    let page = pixie_until(&api, &cluster, |page| page["error"]["code"] == "unreachable").await;
    assert!(
        says(&page["error"], &format!("{} cannot be reached", lab.url)) && page["items"][0]["stale"] == true,
        "{page:#}"
    );
    assert!(says(&api.try_plan("vizier.delete", &vizier, json!({})).await.expect(502), "cannot be reached"));
    let path = format!("/clusters/{}", id(&cluster));
    assert_eq!(
        api.get_until(&path, |it| it["phase"] == "unknown" && it["stale"] == true).await["version"],
        cluster["version"]
    );

    lab.up();
    api.get_until(&path, |it| it["phase"] == "ready" && it["stale"] == false).await;
    let page = pixie_until(&api, &cluster, |page| page["error"].is_null()).await;
    assert_eq!(page["items"][0]["id"], vizier["id"]);
    assert_eq!(api.get("/tasks?kind=vizier.delete,cluster.delete,fleet.delete").await["total"], 0);
}

#[tokio::test]
async fn a_credential_that_may_only_read_secrets_leaves_nothing_half_made() {
    let Some(lab) = KubeLab::start() else { return };
    lab.start_operator();
    let mut world = world_on(&lab).await;
    world.connections = lab.connection("onprem", "readonly");
    let rule = |group, resource, verbs: &[&str]| json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
    let rules =
        [rule("px.dev", "viziers", &["*"]), rule("", "namespaces", &["*"]), rule("", "secrets", &["get"])];
    lab.apply(&json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "more"}, "rules": rules}));
    lab.kubectl("create clusterrolebinding more --clusterrole more --group system:authenticated");
    let api = world.serve().await;
    let cluster = api.cluster("readonly@lab").await;
    let refused = try_install(&api, &cluster, json!({"deployKey": KEY})).await.expect(409);
    assert!(says(&refused, "no permission to create secrets in the namespace pl"), "{refused}");

    lab.kubectl("create namespace pl");
    lab.kubectl("-n pl create secret generic pixie-deploy-key --from-literal=deploy-key=k");
    lab.kubectl("-n pl label secret pixie-deploy-key app.kubernetes.io/managed-by=quarterdeck");
    let spec = json!({"customDeployKeySecret": "pixie-deploy-key"});
    lab.apply(&json!({"apiVersion": "px.dev/v1alpha1", "kind": "Vizier", "metadata": {"name": "pixie", "namespace": "pl"}, "spec": spec}));
    lab.deploy("MQ==");
    let plan = api.plan("vizier.delete", &vizier_until(&api, &cluster, "ready").await, json!({})).await;
    assert!(says(&plan["consequences"], "pixie-deploy-key is not deleted"));
    api.outcome(&api.apply(&plan).await, "succeeded").await;
}

#[tokio::test]
async fn a_reply_that_is_not_kubernetes_deletes_nothing() {
    let world = simulated().await;
    let api = world.serve().await;
    let cluster = api.cluster("rack-prod").await;
    let vizier = vizier_until(&api, &cluster, "ready").await;
    for effect in [
        Effect::fail(404, "<h1>Not found</h1>"),
        Effect::fail(200, json!({"items": []})),
        Effect::Redirect("/elsewhere".into()),
    ] {
        world.sandbox.inject(Fault::new("/apis", effect));
        assert_eq!(
            pixie_until(&api, &cluster, |page| !page["error"].is_null()).await["items"][0]["stale"],
            true
        );
        world.sandbox.clear_faults();
        assert_eq!(
            pixie_until(&api, &cluster, |page| page["error"].is_null()).await["items"][0]["id"],
            vizier["id"]
        );
    }
    assert!(
        world.sandbox.writes().is_empty()
            && world.sandbox.requests().iter().all(|it| !it.path.contains("elsewhere"))
    );
}
