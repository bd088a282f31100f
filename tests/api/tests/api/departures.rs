//! What ends when a person is removed, or loses a role.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::live::{hear, listen};
use crate::prelude::*;

on_both_databases!(a_removal_ends_everything_at_once_and_lists_the_kubeconfigs);

async fn a_removal_ends_everything_at_once_and_lists_the_kubeconfigs(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    api.as_person("keeper", "admin", Value::Null).await;
    let (leaver, leaver_id) = api.as_person("leaver", "admin", Value::Null).await;
    let script = leaver.as_role("admin", Value::Null).await;
    for client in [&leaver, &script, &*api] {
        client.steer("clusters", &web, "kubeconfig").await.expect(200);
    }
    world.sandbox.inject(Fault::once("POST", "/certificates", Effect::fail(500, "down")));
    leaver.steer("clusters", &web, "kubeconfig").await.expect(502);
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let tasks =
        [leaver.start("fleet.scale", &gpu, size(4)).await, script.start("fleet.scale", &gpu, size(5)).await];
    leaver.screen_secret(json!({})).await;
    script.screen_secret(json!({})).await;
    let mut stream = listen(&leaver).await;
    // By the next ping it has had the events of all that went before.
    hear(&mut stream, "event: ping").await.unwrap();

    let departure = api.call(Method::DELETE, &format!("/people/{leaver_id}"), json!({})).await.expect(200);
    assert_eq!((&departure["changes_ended"], &departure["screens"]), (&json!(2), &json!(["Kiosk", "Kiosk"])));
    assert_eq!(column(&json!({"items": departure["kubeconfigs"]}), "actor"), ["token:admin", "leaver"]);
    for task in &tasks {
        assert_eq!(api.get(&format!("/tasks/{}", id(task))).await["error"]["code"], "not_permitted");
    }
    leaver.try_get("/session").await.expect(401);
    script.try_get("/session").await.expect(401);
    assert_eq!(hear(&mut stream, "accounts").await, None);
    assert_eq!(api.get(&format!("/people/{leaver_id}/kubeconfigs")).await["items"], departure["kubeconfigs"]);
    assert!(says(&api.get("/audit?q=person.delete").await["items"][0]["summary"], "for web (lab)"));
}

#[tokio::test]
async fn a_gain_ends_nothing_and_a_loss_only_the_changes_that_needed_it() {
    let mut world = World::new().await;
    world.connections += &connection("staging", "staging", "");
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let api = world.serve().await;
    let (browser, person) = api.as_person("mover", "operator", json!(["lab"])).await;
    let grant = async |connections: Value| {
        let grant = json!({"role": "operator", "connections": connections});
        api.call(Method::PUT, &format!("/people/{person}"), grant).await.expect(200)["changes_ended"].clone()
    };
    let task = browser.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;

    assert_eq!(grant(json!(["lab", "staging"])).await, 0);
    browser.get("/session").await;
    assert_eq!(grant(json!(["lab"])).await, 0);
    browser.try_get("/session").await.expect(401);
    assert_eq!(grant(json!(["staging"])).await, 1);
    api.outcome(&task, "failed").await;
}

#[tokio::test]
async fn a_request_whose_body_comes_after_the_removal_is_refused() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let token = json!({"name": "kept", "role": "admin"});
    for (path, body) in [("/tokens", token), ("/guards", json!({"kind": "lock", "cluster": web["id"]}))] {
        let issued = api.post("/tokens", json!({"name": "leaver", "role": "admin"})).await.expect(201);
        let (body, host) = (body.to_string(), api.origin.trim_start_matches("http://"));
        let head = format!(
            "POST /api/v1{path} HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {}\r\ncontent-length: {}\r\n\
             expect: 100-continue\r\nconnection: close\r\n\r\n",
            issued["secret"].as_str().unwrap(),
            body.len()
        );
        let mut stream = BufReader::new(TcpStream::connect(host).await.unwrap());
        stream.write_all(head.as_bytes()).await.unwrap();
        // The server asks for the body once it has admitted the request.
        let mut reply = String::new();
        stream.read_line(&mut reply).await.unwrap();
        assert!(reply.contains("100 Continue"), "{reply}");
        api.call(Method::DELETE, &format!("/tokens/{}", id(&issued["token"])), json!({})).await.expect(204);
        stream.write_all(body.as_bytes()).await.unwrap();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(reply.contains("HTTP/1.1 401"), "{path}: {reply}");
    }
}
