//! Signing in, links, people and tokens.

use quarterdeck_api::{Site, accounts};

use crate::prelude::*;

const PASSWORD: &str = "a long enough password";

on_both_databases!(people_are_invited_reset_and_removed, wrong_passwords_are_throttled_and_recorded);

async fn sign_in(api: &Client, name: &str, password: &str) -> Reply {
    api.with_headers(vec![]).post("/session", json!({"name": name, "password": password})).await
}

/// The person's id, and their browser.
async fn invite(admin: &Client, name: &str, role: &str) -> (String, Client) {
    let link = admin.post("/people", json!({"name": name, "role": role})).await.expect(201);
    let welcomed = admin.redeem(link["url"].as_str().unwrap(), None, PASSWORD).await;
    (id(&link["person"]).to_owned(), admin.with_cookie(&welcomed))
}

#[tokio::test]
async fn the_first_admin_link_works_once_and_the_last_admin_stays() {
    let world = World::new().await;
    let api = world.serve().await;
    let site = Site::at(api.origin.parse().unwrap());
    let link = async || accounts::setup_link(&world.store, &site).await.unwrap();
    let (earlier, later) = (link().await.unwrap(), link().await.unwrap());
    assert_eq!(
        api.redeem(&later, Some("admin"), "short").await.expect(422)["errors"][0]["path"],
        "/password"
    );
    assert_eq!(
        api.redeem(&later, Some("token:ci"), PASSWORD).await.expect(422)["errors"][0]["path"],
        "/name"
    );

    let welcomed = api.redeem(&later, Some("admin"), PASSWORD).await;
    let cookie = welcomed.headers["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Strict"));
    for spent in [earlier, later] {
        api.redeem(&spent, Some("second"), PASSWORD).await.expect(401);
    }
    assert_eq!(link().await, None);

    let (admin, own) = (api.with_cookie(&welcomed), format!("/people/{}", id(&welcomed.json["actor"])));
    admin.call(Method::DELETE, &own, json!({})).await.expect(409);
    admin.call(Method::PUT, &own, json!({"role": "admin", "connections": ["lab"]})).await.expect(409);
    assert_eq!(admin.get("/people").await["items"][0]["connections"], Value::Null);
}

async fn people_are_invited_reset_and_removed(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    invite(&api, "keeper", "admin").await;
    let (person, browser) = invite(&api, "Second", "admin").await;
    api.post("/people", json!({"name": "SECOND ", "role": "viewer"})).await.expect(422);
    let their_token = browser.as_role("admin", Value::Null).await;

    let reset = api.post(&format!("/people/{person}/reset"), json!({})).await.expect(200);
    let url = reset["url"].as_str().unwrap();
    api.redeem(url, None, "another long password").await.expect(200);
    api.redeem(url, None, "yet another password").await.expect(401);
    browser.try_get("/session").await.expect(401);
    sign_in(&api, "second", PASSWORD).await.expect(401);
    let browser = api.with_cookie(&sign_in(&api, "second", "another long password").await);

    api.call(Method::PUT, &format!("/people/{person}"), json!({"role": "viewer"})).await.expect(200);
    let from_old_form = json!({"role": "admin", "connections": ["lab"], "base": {"role": "admin"}});
    api.call(Method::PUT, &format!("/people/{person}"), from_old_form).await.expect(409);
    browser.try_get("/session").await.expect(401);
    their_token.try_get("/people").await.expect(401);
    api.call(Method::DELETE, &format!("/people/{person}"), json!({})).await.expect(200);
    browser.try_get("/session").await.expect(401);
    let log = api.get("/audit?q=person.+second").await;
    assert_eq!(column(&log, "action"), ["person.delete", "person.edit", "person.reset", "person.create"]);
}

async fn wrong_passwords_are_throttled_and_recorded(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let api = world.serve().await;
    let (person, _) = invite(&api, "viewer", "viewer").await;
    for name in ["viewer", "nobody"] {
        for _ in 0..5 {
            assert_eq!(sign_in(&api, name, "a wrong guess").await.expect(401)["code"], "wrong_password");
        }
        sign_in(&api, &name.to_uppercase(), PASSWORD).await.expect(429);
    }
    assert_eq!(column(&api.get("/audit?q=session.create").await, "outcome"), ["failed"; 5]);

    let reset = api.post(&format!("/people/{person}/reset"), json!({})).await.expect(200);
    api.redeem(reset["url"].as_str().unwrap(), None, PASSWORD).await.expect(200);
    sign_in(&api, "viewer", PASSWORD).await.expect(200);
    assert!(world.store.dump().await.unwrap().contains("$argon2id$"));
}

#[tokio::test]
async fn changing_a_password_or_signing_out_ends_sessions() {
    let world = World::new().await;
    let api = world.serve().await;
    let (_, browser) = invite(&api, "viewer", "viewer").await;
    let elsewhere = api.with_cookie(&sign_in(&api, "viewer", PASSWORD).await);
    let change = async |current| {
        browser
            .call(
                Method::PUT,
                "/session/password",
                json!({"current": current, "password": "a newer password"}),
            )
            .await
    };
    assert_eq!(change("not it").await.expect(422)["errors"][0]["path"], "/current");
    let renewed = api.with_cookie(&change(PASSWORD).await);
    elsewhere.try_get("/session").await.expect(401);
    renewed.call(Method::DELETE, "/session", json!({})).await.expect(204);
    renewed.try_get("/session").await.expect(401);
}

#[tokio::test]
async fn a_write_by_cookie_needs_our_origin_and_json() {
    let world = World::new().await;
    let api = world.serve().await;
    invite(&api, "admin", "admin").await;
    let cookie = sign_in(&api, "admin", PASSWORD).await.headers["set-cookie"].to_str().unwrap().to_owned();
    let by_name = api.origin.replace("127.0.0.1", "localhost");
    for (origin, kind, status) in [
        (None, "application/json", 403),
        (Some("http://127.0.0.1:1"), "application/json", 403),
        (Some(api.origin.as_str()), "text/plain", 415),
        (Some(by_name.as_str()), "application/json; charset=utf-8", 201),
    ] {
        let mut headers =
            vec![("cookie", cookie.split(';').next().unwrap().to_owned()), ("content-type", kind.to_owned())];
        headers.extend(origin.map(|origin| ("origin", origin.to_owned())));
        let request = api.with_headers(headers).request(Method::POST, "/tokens");
        api.send(request.body(r#"{"name": "ci", "role": "viewer"}"#)).await.expect(status);
    }
    let foreign = api.with_headers(vec![("origin", "http://127.0.0.1:1".to_owned())]);
    foreign.post("/session", json!({"name": "admin", "password": PASSWORD})).await.expect(403);
}

#[tokio::test]
async fn a_token_is_checked_when_made_and_expires() {
    let world = World::new().await;
    let api = world.serve().await;
    for (extra, value) in [
        ("expires_in_days", json!(0)),
        ("connections", json!(["labs"])),
        ("connections", json!([])),
        ("role", json!("root")),
    ] {
        let mut request = json!({"name": "ci", "role": "viewer"});
        request[extra] = value;
        assert_eq!(api.post("/tokens", request).await.expect(422)["errors"][0]["path"], format!("/{extra}"));
    }
    let viewer = api.as_role("viewer", Value::Null).await;
    let own = viewer.get("/session").await["actor"].clone();
    let mut writer = world.store.write().await.unwrap();
    let mut token = writer.token(id(&own)).await.unwrap().unwrap();
    let first = writer.token_by_secret(&world.token).await.unwrap().unwrap();
    assert_eq!(first.expires_at.since(first.created_at).as_secs() / 86_400, 90);
    token.expires_at = quarterdeck_store::now();
    writer.update_token(&token).await.unwrap();
    writer.commit().await.unwrap();
    viewer.try_get("/session").await.expect(401);
}

#[tokio::test]
async fn what_someone_made_ends_with_their_access() {
    let world = World::new().await;
    let api = world.serve().await;
    let (keeper, _) = invite(&api, "keeper", "admin").await;
    let (leaver, browser) = invite(&api, "leaver", "admin").await;
    let brief = browser
        .post("/tokens", json!({"name": "brief", "role": "admin", "expires_in_days": 1}))
        .await
        .expect(201);
    let script = api.with_token(brief["secret"].as_str().unwrap());
    let child = script.post("/tokens", json!({"name": "child", "role": "admin"})).await.expect(201);
    assert_eq!(child["token"]["expires_at"], brief["token"]["expires_at"]);
    let reset = browser.post(&format!("/people/{keeper}/reset"), json!({})).await.expect(200);
    let invitation = script.post("/people", json!({"name": "spare", "role": "admin"})).await.expect(201);

    api.call(Method::DELETE, &format!("/people/{leaver}"), json!({})).await.expect(200);
    for link in [reset, invitation] {
        api.redeem(link["url"].as_str().unwrap(), None, PASSWORD).await.expect(401);
    }
    api.with_token(child["secret"].as_str().unwrap()).try_get("/session").await.expect(401);
}
