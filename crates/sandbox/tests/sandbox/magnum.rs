//! Magnum's ordinary behaviour, and the Nova behind it.

use quarterdeck_sandbox::Options;
use serde_json::{Value, json};

use crate::client::{Rig, read, replace};

#[tokio::test]
async fn names_decide_how_creation_ends() {
    let (_rig, api) = Rig::with_web().await;
    for (name, status, health) in [
        ("will-fail", "CREATE_FAILED", None),
        ("stuck", "CREATE_IN_PROGRESS", None),
        ("sick", "CREATE_COMPLETE", Some("UNHEALTHY")),
        (&"x".repeat(65), "CREATE_FAILED", None),
    ] {
        assert_eq!(api.create(name).await, 202);
        let (_, cluster) = api.get(&format!("/clusters/{name}")).await;
        assert_eq!((cluster["status"].as_str(), cluster["health_status"].as_str()), (Some(status), health));
    }
    let (_, failed) = api.get("/clusters/will-fail").await;
    assert!(failed["faults"]["default-worker"].as_str().unwrap().starts_with("Quota exceeded"));
}

#[tokio::test]
async fn bad_input_is_refused_and_changes_nothing() {
    let (rig, api) = Rig::with_web().await;
    let before = api.clusters().await;
    let create =
        |field: &str, value: Value| ("POST", "", json!({"cluster_template_id": "k8s-v1.31.4", field: value}));
    for ((method, path, body), status) in [
        (create("unheard_of", json!(1)), 400),
        (create("stack_id", json!("x")), 400),
        (create("name", json!("1st")), 400),
        (create("master_count", json!(2)), 400),
        (create("node_count", json!(u64::MAX)), 400),
        (create("flavor_id", json!("m9.vast")), 400),
        (create("keypair", json!("other")), 404),
        (("POST", "", json!([])), 400),
        (("PATCH", "/web", replace("/name", "other")), 400),
        (("PATCH", "/web", replace("/node_count", "3")), 400),
        (("PATCH", "/web", json!([7])), 400),
        (("POST", "/web/nodegroups", json!({"name": "default-worker"})), 409),
        (("POST", "/web/nodegroups", json!({"name": "gpu", "min_node_count": 2})), 409),
        (("PATCH", "/web/nodegroups/default-worker", replace("/node_count", 2)), 400),
        (("DELETE", "/web/nodegroups/default-worker", Value::Null), 400),
    ] {
        assert_eq!(api.send(method, &format!("/clusters{path}"), body.clone()).await.0, status, "{body}");
    }
    assert_eq!(api.clusters().await, before);

    api.resize_web(2_000_000_000).send().await.unwrap();
    assert_eq!(rig.web("status"), "UPDATE_FAILED");
}

#[tokio::test]
async fn an_old_magnum_lacks_the_newer_calls() {
    let rig = Rig::start(Options { max_microversion: 9, ..Options::default() }).await;
    rig.sandbox.magnum().add_cluster("web");
    let api = rig.session("science").await;
    assert_eq!(api.get("/clusters").await.1["errors"][0]["max_version"], "1.9");
    for (version, count, status) in [("1.6", 2, 406), ("1.9", 0, 400), ("1.9", 2, 202)] {
        let request = api.request("POST", &format!("{}/clusters/web/actions/resize", api.magnum));
        let request = request.header("openstack-api-version", format!("container-infra {version}"));
        assert_eq!(read(request.json(&json!({"node_count": count})).send().await.unwrap()).await.0, status);
    }
}

#[tokio::test]
async fn a_resize_removes_the_servers_that_it_names() {
    let (rig, api) = Rig::with_web().await;
    api.resize_web(3).send().await.unwrap();
    let before = rig.web("node_addresses");
    let address = before[0].as_str().unwrap();
    let (_, found) = api.nova(&format!("/servers/detail?ip={address}$")).await;
    assert_eq!(found["servers"][0]["addresses"]["private"][0]["addr"], address);
    let id = found["servers"][0]["id"].as_str().unwrap();
    assert_eq!(api.nova(&format!("/servers/{id}")).await.1["server"]["name"], "web-default-worker-0");

    // An address is not a server id, so naming one has no effect.
    let resize = json!({"node_count": 2, "nodes_to_remove": [before[1], id]});
    api.send("POST", "/clusters/web/actions/resize", resize).await;
    assert_eq!(rig.web("node_addresses"), json!([before[1], before[2]]));
    assert_eq!(api.nova(&format!("/servers/{id}")).await.0, 404);
    assert_eq!(api.nova("/servers/detail?ip=(").await.0, 400);
}

#[tokio::test]
async fn held_operations_begin_but_do_not_end() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.magnum().hold_operations();
    assert_eq!(api.send("DELETE", "/clusters/web", Value::Null).await.0, 204);
    assert_eq!(rig.web("status"), "DELETE_IN_PROGRESS");
    rig.sandbox.magnum().release_operations();
    assert_eq!(api.get("/clusters/web").await.0, 404);
}

#[tokio::test]
async fn any_field_can_be_set_and_a_cluster_hidden() {
    let (rig, api) = Rig::with_web().await;
    let magnum = rig.sandbox.magnum();
    let fields = [
        ("novelty", json!({"a": 1})),
        ("status", json!("NEW")),
        ("labels", json!(7)),
        ("node_count", Value::Null),
    ];
    for (field, value) in fields {
        magnum.set_cluster("web", field, value.clone()).unwrap();
        assert_eq!(api.clusters().await[0].get(field), Some(&value));
    }
    magnum.hide_cluster("web", true).unwrap();
    assert_eq!((api.clusters().await.len(), api.get("/clusters/web").await.0), (0, 200));
    magnum.remove_cluster("web").unwrap();
    assert_eq!(magnum.remove_cluster("web").unwrap_err().to_string(), "the sandbox has no cluster web");
}
