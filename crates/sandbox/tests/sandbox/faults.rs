//! Faults, the request log and the control API.

use std::time::Duration;

use quarterdeck_sandbox::{Effect, Fault};
use serde_json::json;

use crate::client::{Rig, http, read, until};

#[tokio::test]
async fn each_effect_answers_and_acts_as_it_says() {
    for (effect, status, acts) in [
        (Effect::Throttle, Some(429), false),
        (Effect::fail(503, "down"), Some(503), false),
        (Effect::Ignore, Some(202), false),
        (Effect::Redirect("/elsewhere".into()), Some(307), false),
        (Effect::Delay(Duration::from_millis(10)), Some(202), true),
        (Effect::DropReply, None, true),
    ] {
        let (rig, api) = Rig::with_web().await;
        rig.sandbox.inject(Fault::once("POST", "/resize", effect.clone()));
        let seen = api.resize_web(3).send().await.ok().map(|reply| reply.status().as_u16());
        assert_eq!((seen, rig.web("node_count") == 3), (status, acts), "{effect:?}");

        api.resize_web(5).send().await.unwrap();
        let statuses: Vec<_> = rig.sandbox.writes().iter().map(|write| write.status).collect();
        assert_eq!((statuses, rig.web("node_count")), (vec![status, Some(202)], json!(5)));
    }
}

#[tokio::test]
async fn a_hanging_request_is_logged_on_arrival_and_released_by_clearing() {
    for (effect, status, count) in [(Effect::Hang, 504, 1), (Effect::ActThenHang, 202, 3)] {
        let (rig, api) = Rig::with_web().await;
        rig.sandbox.inject(Fault::new("/v1", effect));
        let hanging = tokio::spawn(api.resize_web(3).send());
        until(|| !rig.sandbox.writes().is_empty()).await;
        let write = &rig.sandbox.writes()[0];
        assert_eq!((write.path.as_str(), write.status), ("/v1/clusters/web/actions/resize", None));
        assert_eq!((&write.body, &write.headers["x-auth-token"]), (&json!({"node_count": 3}), &api.token));
        assert_eq!(rig.web("node_count"), count);

        rig.sandbox.clear_faults();
        assert_eq!(hanging.await.unwrap().unwrap().status(), status);
        assert_eq!(rig.web("node_count"), count);
    }
}

#[tokio::test]
async fn a_delayed_write_happens_after_its_caller_has_left() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.inject(Fault::new("/resize", Effect::Delay(Duration::from_millis(300))));
    let caller = tokio::spawn(api.resize_web(3).send());
    until(|| !rig.sandbox.writes().is_empty()).await;
    caller.abort();
    until(|| rig.web("node_count") == 3).await;
}

#[tokio::test]
async fn a_truncated_reply_breaks_off_in_its_body() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.inject(Fault::once("POST", "/resize", Effect::Truncate));
    let reply = api.resize_web(3).send().await.unwrap();
    assert_eq!((reply.status().as_u16(), rig.web("node_count")), (202, json!(3)));
    assert!(reply.bytes().await.is_err());
}

#[tokio::test]
async fn the_control_api_tells_what_the_provider_did_whatever_the_caller_heard() {
    let (rig, api) = Rig::with_web().await;
    let began = jiff::Timestamp::now();
    rig.sandbox.inject(Fault::once("POST", "/resize", Effect::DropReply));
    rig.sandbox.inject(Fault::once("POST", "/resize", Effect::Ignore));
    for size in 3..6 {
        let _ = api.resize_web(size).send().await;
    }
    let url = format!("{}/writes", rig.sandbox.control_url());
    let (_, writes) = read(http().get(url).send().await.unwrap()).await;
    let fates: Vec<_> =
        (0..3).map(|n| json!([writes[n]["fault"], writes[n]["handled"], writes[n]["status"]])).collect();
    assert_eq!(json!(fates), json!([["drop_reply", 202, null], ["ignore", null, 202], [null, 202, 202]]));
    assert!(writes[0]["arrived_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() >= began);
}

#[tokio::test]
async fn the_control_api_does_what_the_library_does() {
    let (rig, api) = Rig::with_web().await;
    let url = std::fs::read_to_string(rig.dir.path().join("control-url")).unwrap();
    let post = async |path: &str, body| {
        read(http().post(format!("{url}{path}")).json(&body).send().await.unwrap()).await
    };

    post("/faults", json!({"path_contains": "/v1", "effect": {"fail": {"status": 503}}})).await;
    assert_eq!(api.create("new").await, 503);
    http().delete(format!("{url}/faults")).send().await.unwrap();
    let (_, added) = post("/magnum", json!({"command": "add_cluster", "name": "other"})).await;
    assert_eq!(api.get("/clusters/other").await.1["uuid"], added["uuid"]);
    let (_, writes) = read(http().get(format!("{url}/writes")).send().await.unwrap()).await;
    assert_eq!((writes.as_array().unwrap().len(), &writes[0]["body"]["name"]), (1, &json!("new")));

    assert_eq!(post("/magnum", json!({"command": "remove_cluster", "cluster": "absent"})).await.0, 404);
    assert_eq!(post("/faults", json!({"effect": "melt"})).await.0, 400);
    let from_a_page = http().get(format!("{url}/requests")).header("origin", "http://localhost");
    assert_eq!(from_a_page.send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn dropping_the_sandbox_ends_its_connections() {
    let (rig, api) = Rig::with_web().await;
    rig.sandbox.inject(Fault::new("", Effect::Hang));
    let hanging = tokio::spawn(api.resize_web(3).send());
    until(|| !rig.sandbox.writes().is_empty()).await;
    drop(rig);
    assert!(hanging.await.unwrap().is_err());
}
