//! The nine ways in which Magnum misleads a client.

use std::time::Duration;

use quarterdeck_sandbox::Options;
use serde_json::{Value, json};

use crate::client::{Rig, replace};

#[tokio::test]
async fn changes_in_the_wrong_status_are_accepted_and_dropped() {
    let (rig, api) = Rig::with_web().await;
    let magnum = rig.sandbox.magnum();
    magnum.set_cluster("web", "status", "CREATE_FAILED").unwrap();
    magnum.set_group("web", "default-worker", "status", "CREATE_FAILED").unwrap();

    assert_eq!(api.resize_web(3).send().await.unwrap().status(), 202);
    assert_eq!(api.send("PATCH", "/clusters/web", replace("/node_count", 3)).await.0, 202);
    let (status, echo) =
        api.send("PATCH", "/clusters/web/nodegroups/default-worker", replace("/max_node_count", 9)).await;
    assert_eq!((status, &echo["max_node_count"]), (202, &json!(9)));

    assert_eq!((rig.web("status"), rig.web("node_count")), (json!("CREATE_FAILED"), json!(1)));
    assert_eq!(magnum.group("web", "default-worker").unwrap()["max_node_count"], Value::Null);
}

#[tokio::test]
async fn the_group_list_has_false_bounds() {
    let (_rig, api) = Rig::with_web().await;
    let gpu = json!({"name": "gpu", "node_count": 2, "min_node_count": 1, "max_node_count": 4});
    api.send("POST", "/clusters/web/nodegroups", gpu).await;
    let bounds = |group: &Value| json!([group["name"], group["min_node_count"], group["max_node_count"]]);
    assert_eq!(
        bounds(&api.get("/clusters/web/nodegroups").await.1["nodegroups"][2]),
        json!(["gpu", 0, null])
    );
    assert_eq!(bounds(&api.get("/clusters/web/nodegroups/gpu").await.1), json!(["gpu", 1, 4]));
}

#[tokio::test]
async fn the_count_is_read_as_a_sum_and_written_to_the_default_group() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.magnum().add_group("web", "gpu", 3).unwrap();
    rig.sandbox.magnum().set_cluster("web", "node_count", 6).unwrap();
    api.send("PATCH", "/clusters/web", replace("/node_count", rig.web("node_count"))).await;
    assert_eq!(rig.web("node_count"), 9);
}

#[tokio::test]
async fn nothing_shows_just_after_a_202() {
    let rig = Rig::start(Options { delay: Duration::from_secs(600), ..Options::default() }).await;
    rig.sandbox.magnum().add_cluster("web");
    let api = rig.session("lab-password").await;
    assert_eq!(api.create("new").await, 202);
    assert_eq!(api.get("/clusters/new").await.0, 404);
    assert_eq!(api.resize_web(3).send().await.unwrap().status(), 202);
    assert_eq!((rig.web("status"), rig.web("node_count")), (json!("CREATE_COMPLETE"), json!(1)));
}

#[tokio::test]
async fn listings_break_on_request() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.magnum().break_listings(1);
    let (status, body) = api.get("/clusters/detail").await;
    assert_eq!(status, 400);
    assert!(body["errors"][0]["detail"].as_str().unwrap().contains("master_count. Value: '0'"));
    assert_eq!(api.clusters().await.len(), 1);
}

#[tokio::test]
async fn an_upgrade_needs_a_batch_size() {
    let (rig, api) = Rig::with_web().await;
    let mut upgrade = json!({"cluster_template": "k8s-v1.32.1"});
    assert_eq!(api.send("POST", "/clusters/web/actions/upgrade", upgrade.clone()).await.0, 500);
    upgrade["max_batch_size"] = json!(1);
    assert_eq!(api.send("POST", "/clusters/web/actions/upgrade", upgrade).await.0, 202);
    assert_eq!(rig.web("coe_version"), "v1.32.1");
}

#[tokio::test]
async fn only_the_creator_gets_certificates() {
    let (rig, _) = Rig::with_web().await;
    let key = rcgen::KeyPair::generate().unwrap();
    let csr = rcgen::CertificateParams::default().serialize_request(&key).unwrap().pem().unwrap();
    for (cloud, statuses) in
        [("lab-appcred", (200, 201)), ("lab-colleague", (403, 403)), ("lab-admin", (404, 400))]
    {
        let api = rig.session(cloud).await;
        let signed = api.send("POST", "/certificates", json!({"cluster_uuid": "web", "csr": csr})).await;
        assert_eq!((api.get("/certificates/web").await.0, signed.0), statuses, "{cloud}");
    }
}

#[tokio::test]
async fn creating_with_an_application_credential_fails_on_request() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.magnum().refuse_trusts(true);
    assert_eq!(rig.session("lab-appcred").await.create("by-credential").await, 202);
    assert_eq!(api.create("by-password").await, 202);
    assert_eq!(api.get("/clusters/by-credential").await.1["status"], "CREATE_FAILED");
    assert_eq!(api.get("/clusters/by-password").await.1["status"], "CREATE_COMPLETE");
}

#[tokio::test]
async fn the_service_name_in_a_reply_cannot_be_sent_back() {
    let (_rig, api) = Rig::with_web().await;
    let reply = api.magnum_request("GET", "/clusters").send().await.unwrap();
    let echoed = &reply.headers()["openstack-api-version"];
    assert_eq!(echoed, "container-infrastructure-management 1.12");
    let again =
        api.request("GET", &format!("{}/clusters", api.magnum)).header("openstack-api-version", echoed);
    assert_eq!(again.send().await.unwrap().status(), 406);
}
