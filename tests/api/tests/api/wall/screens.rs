//! Pairing, links, scope and revocation.

use quarterdeck_core::api::SCREEN_LIFETIME;
use quarterdeck_store::now;

use super::{told, verdict};
use crate::prelude::*;

on_both_databases!(a_screen_is_paired_rescoped_and_revoked_from_a_desk);

async fn pair(api: &Client, code: &str) -> Reply {
    api.post("/screens", json!({"name": "Hall", "code": code})).await
}

async fn a_screen_is_paired_rescoped_and_revoked_from_a_desk(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.connections += &connection("staging", "staging", "");
    let api = world.serve().await;
    let (browser, code) = api.waiting_screen().await;
    browser.try_get("/wall").await.expect(401);
    assert_eq!(browser.post("/wall/pairing", json!({})).await.expect(200)["code"], code);

    let typed = code.as_str().unwrap().to_lowercase().replace('-', " ");
    let issued = pair(&api, &typed).await.expect(201);
    assert_eq!(issued["url"], Value::Null);
    pair(&api, &typed).await.expect(422);
    let browser = browser.once_paired().await;
    assert_eq!(told(&verdict(&browser, "well").await, "tiles"), ["web: ready"]);

    let (screen, path) = (&issued["screen"], format!("/screens/{}", id(&issued["screen"])));
    let change = json!({"name": "Hall", "scope": {"connections": ["staging"]}, "base": screen});
    api.call(Method::PUT, &path, change.clone()).await.expect(200);
    api.call(Method::PUT, &path, change).await.expect(409);
    verdict(&browser, "empty").await;
    assert!(!says(&browser.get("/wall?connection=lab").await, "web"), "a screen cannot choose its scope");

    api.call(Method::DELETE, &path, json!({})).await.expect(204);
    browser.try_get("/wall").await.expect(401);
    let actions = api.get("/audit?q=screen.").await;
    assert_eq!(
        column(&actions, "action"),
        ["screen.delete", "screen.edit", "screen.create", "screen.create"]
    );
}

#[tokio::test]
async fn a_code_expires_but_one_that_has_just_left_the_screen_still_works() {
    let world = World::new().await;
    let api = world.serve().await;
    let age_by_six_minutes = "UPDATE pairings SET expires_at = expires_at - 360000";
    let (_, expired) = api.waiting_screen().await;
    world.store.tamper(age_by_six_minutes).await.unwrap();
    let (browser, earlier) = api.waiting_screen().await;
    world.store.tamper(age_by_six_minutes).await.unwrap();
    pair(&api, expired.as_str().unwrap()).await.expect(422);

    let later = browser.post("/wall/pairing", json!({})).await.expect(200)["code"].clone();
    assert_ne!(later, earlier);
    pair(&api, earlier.as_str().unwrap()).await.expect(201);
    pair(&api, later.as_str().unwrap()).await.expect(422);
    browser.once_paired().await.get("/wall").await;
}

#[tokio::test]
async fn guesses_and_requests_for_codes_are_throttled() {
    let world = World::new().await;
    let api = world.serve().await;
    let (_, code) = api.waiting_screen().await;
    for _ in 0..10 {
        pair(&api, "BBBB-BBBB").await.expect(422);
    }
    pair(&api, code.as_str().unwrap()).await.expect(429);
    pair(&api.as_role("admin", Value::Null).await, code.as_str().unwrap()).await.expect(201);

    let (waiting, _) = api.waiting_screen().await;
    for _ in 1..200 {
        api.waiting_screen().await;
    }
    api.with_headers(vec![]).post("/wall/pairing", json!({})).await.expect(429);
    waiting.post("/wall/pairing", json!({})).await.expect(200);
}

#[tokio::test]
async fn a_secret_that_the_browser_chose_never_becomes_a_credential() {
    let world = World::new().await;
    let api = world.serve().await;
    let cookie = format!("quarterdeck_{}_pairing=chosen", api.origin.rsplit(':').next().unwrap());
    let planted = api.with_headers(vec![("cookie", cookie)]);
    let reply = planted.post("/wall/pairing", json!({})).await;
    pair(&api, reply.json["code"].as_str().unwrap()).await.expect(201);
    assert!(planted.post("/wall/pairing", json!({})).await.json["code"].is_string());
    api.with_cookie(&reply).once_paired().await.get("/wall").await;
}

#[tokio::test]
async fn a_credential_is_renewed_by_use_and_is_stored_only_as_a_hash() {
    let world = World::new().await;
    let api = world.serve().await;
    let (browser, screen) = api.paired_screen(json!({})).await;
    let last_heard = async |ago: Duration| {
        let mut writer = world.store.write().await.unwrap();
        writer.hear_screen(id(&screen), now() - ago, "192.0.2.1").await.unwrap();
        writer.commit().await.unwrap();
    };
    last_heard(SCREEN_LIFETIME - Duration::from_secs(600)).await;
    let (began, reply) = (json!(now()), browser.try_get("/wall").await);
    let cookie = reply.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("Max-Age=7776000") && cookie.contains("HttpOnly"), "{cookie}");
    let page = api.get_until("/screens", |page| page["items"][0]["address"] == "127.0.0.1").await;
    assert!(page["items"][0]["heard_at"].as_str() >= began.as_str());

    last_heard(SCREEN_LIFETIME).await;
    browser.try_get("/wall").await.expect(401);

    let (link, stored) = (api.screen_secret(json!({})).await, world.store.dump().await.unwrap());
    assert!(!stored.contains(&link) && !stored.contains(cookie.split(['=', ';']).nth(1).unwrap()));
}

#[tokio::test]
async fn a_failing_database_is_not_a_revocation_and_its_last_picture_is_not_served() {
    let world = World::new().await;
    let api = world.serve().await;
    let (browser, _) = api.paired_screen(json!({})).await;
    verdict(&browser, "well").await;

    // The first table checks credentials, and the second is only read for the picture.
    for (harm, repair) in [
        ("ALTER TABLE screens RENAME TO away", "ALTER TABLE away RENAME TO screens"),
        ("ALTER TABLE acknowledgements RENAME TO away", "ALTER TABLE away RENAME TO acknowledgements"),
    ] {
        world.store.tamper(harm).await.unwrap();
        let refusal = until(async || browser.try_get("/wall").await, |reply| reply.status != 200).await;
        assert!(!refusal.headers.contains_key("set-cookie"));
        assert_eq!(refusal.expect(503)["code"], "database");
        world.store.tamper(repair).await.unwrap();
        until(async || browser.try_get("/wall").await.status, |status| *status == 200).await;
    }
}

#[tokio::test]
async fn a_scope_that_names_nothing_real_is_refused() {
    let world = World::new().await;
    let api = world.serve().await;
    for (scope, path) in [
        (json!({"connections": ["lob"]}), "/scope/connections"),
        (json!({"connections": []}), "/scope/connections"),
        (json!({"labels": ["prod"]}), "/scope/labels"),
        (json!({"hide_name": true}), "/scope/hide_name"),
    ] {
        let refusal = api.post("/screens", json!({"name": "Hall", "scope": scope})).await.expect(422);
        assert_eq!(refusal["errors"][0]["path"], path);
    }
    api.try_get("/wall?connection=lob").await.expect(400);
}
