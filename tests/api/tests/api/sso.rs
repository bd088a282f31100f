//! Single sign-on: who gets in, as what, and for how long.

use std::sync::Arc;

use quarterdeck_api::sso::{Roles, Settings, Sso};
use quarterdeck_core::access::{Holding, Role};
use quarterdeck_store::now;

use crate::prelude::*;

on_both_databases!(a_change_of_groups_takes_effect_while_the_person_is_away);

fn settings(issuer: &Issuer, recheck: Duration) -> Settings {
    let on = |connection: &str, role| Roles::On(vec![Holding { connection: connection.to_owned(), role }]);
    let groups = [
        ("owners", Roles::Everywhere(Role::Admin)),
        ("lab-readers", on("lab", Role::Viewer)),
        ("lab-ops", on("lab", Role::Operator)),
        ("staging-admins", on("staging", Role::Admin)),
    ];
    Settings {
        issuer: issuer.url.clone(),
        client_id: "deck".to_owned(),
        label: "Example".to_owned(),
        scopes: None,
        ask_consent: false,
        groups_claim: "groups".to_owned(),
        recheck,
        groups: groups.map(|(name, roles)| (name.to_owned(), roles)).into(),
    }
}

fn sso(settings: Settings) -> Option<Arc<Sso>> {
    Some(Arc::new(Sso::new(settings, "the client's secret".into()).unwrap()))
}

async fn start(backend: Backend, recheck: Duration) -> Option<(World, Issuer, Server)> {
    let (mut world, issuer) = (World::on(backend).await?, Issuer::start().await);
    world.connections += &connection("staging", "staging", "");
    world.sso = sso(settings(&issuer, recheck));
    let api = world.serve().await;
    Some((world, issuer, api))
}

const SELDOM: Duration = Duration::from_secs(900);
const OFTEN: Duration = Duration::from_millis(300);

async fn enter(issuer: &Issuer, api: &Client, subject: &str, groups: &[&str]) -> Client {
    issuer.set_groups(subject, groups);
    issuer.sign_in(api, subject, "/").await.1.unwrap()
}

async fn signed_out(client: &Client) {
    until(async || client.try_get("/session").await.status, |status| *status == 401).await;
}

#[tokio::test]
async fn a_role_holds_on_its_own_connection_only() {
    let (_world, issuer, api) = start(Backend::Sqlite, SELDOM).await.unwrap();
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let (task, lab) = (api.change("fleet.scale", &gpu, size(4)).await, api.connection().await);
    let browser = enter(&issuer, &api, "s1", &["lab-readers", "staging-admins", "unmapped"]).await;
    assert_eq!(
        browser.get("/session").await["actor"]["higher"],
        json!([{"connection": "staging", "role": "admin"}])
    );

    browser.get(&format!("/clusters/{}", id(&web))).await;
    for (path, body) in [
        ("/plans".to_owned(), json!({"action": "fleet.scale", "target": gpu["id"], "input": size(5)})),
        (
            "/plans".to_owned(),
            json!({"action": "cluster.create", "target": "lab", "input": new_cluster("x")}),
        ),
        ("/labels".to_owned(), json!({"clusters": [web["id"]], "set": {"a": "b"}})),
        ("/guards".to_owned(), json!({"kind": "lock", "cluster": web["id"]})),
        ("/guards".to_owned(), json!({"kind": "managed", "connection": "lab", "reason": "x"})),
        (format!("/clusters/{}/kubeconfig", id(&web)), json!({})),
        (format!("/connections/{}/refresh", id(&lab)), json!({})),
        (format!("/connections/{}/forget", id(&lab)), json!({})),
        (format!("/tasks/{}/notes", id(&task)), json!({"text": "x"})),
        (format!("/tasks/{}/cancel", id(&task)), json!({})),
        (format!("/tasks/{}/approve", id(&task)), json!({})),
        ("/tokens".to_owned(), json!({"name": "x", "role": "viewer"})),
    ] {
        assert_eq!(browser.post(&path, body).await.status, 403, "{path}");
    }
    let draft = crate::rollouts::draft(&browser, &[&web], "1.32").await;
    assert!(says(&draft["clusters"][0]["note"], "operator role on lab"), "{draft}");
    browser
        .post("/guards", json!({"kind": "managed", "connection": "staging", "reason": "x"}))
        .await
        .expect(201);
    assert_eq!(column(&browser.get("/audit").await, "action"), ["guard.create"]);
}

#[tokio::test]
async fn a_person_is_an_issuer_and_a_subject_and_with_no_group_nobody() {
    let (_world, issuer, api) = start(Backend::Sqlite, SELDOM).await.unwrap();
    let (_, local) = api.as_person("root", "admin", Value::Null).await;
    let claims = json!({"preferred_username": "Root", "email": "root@example.com", "email_verified": true, "groups": "lab-readers"});
    issuer.ledger().people.extend([("s1".to_owned(), claims.clone()), ("s2".to_owned(), claims)]);
    let actor = async |subject| {
        issuer.sign_in(&api, subject, "/").await.1.unwrap().get("/session").await["actor"].clone()
    };
    let (first, second) = (actor("s1").await, actor("s2").await);
    assert_eq!([&first["name"], &second["name"], &first["role"]], ["Root (2)", "Root (3)", "viewer"]);
    issuer.ledger().people.get_mut("s1").unwrap()["preferred_username"] = "renamed".into();
    assert_eq!(actor("s1").await, first);
    assert_ne!(first["id"], local);
    api.post(&format!("/people/{}/reset", id(&first)), json!({})).await.expect(409);
    api.call(Method::PUT, &format!("/people/{}", id(&first)), json!({"role": "admin"})).await.expect(409);

    issuer.set_groups("stranger", &["Owners", "unmapped"]);
    let (page, browser) = issuer.sign_in(&api, "stranger", "/tasks?q=x").await;
    assert!(page == "/tasks?q=x#sso=no_group" && browser.is_none(), "{page}");
    assert_eq!(api.get("/people").await["total"], 3);
    assert_eq!(column(&api.get("/audit?q=stranger").await, "outcome"), ["failed"]);
}

#[tokio::test]
async fn a_reply_that_is_not_for_this_sign_in_lets_nobody_in() {
    let (_world, issuer, api) = start(Backend::Sqlite, SELDOM).await.unwrap();
    issuer.set_groups("s1", &["owners"]);
    let refusal = |(page, browser): (String, Option<Client>)| Some(page).filter(|_| browser.is_none());
    let failed = Some("/#sso=failed".to_owned());
    for patch in [
        json!({"nonce": "other"}),
        json!({"nonce": null}),
        json!({"aud": "other"}),
        json!({"iss": "https://example.org"}),
        json!({"exp": 1}),
    ] {
        issuer.ledger().spoil = Some(patch.clone());
        assert_eq!(refusal(issuer.sign_in(&api, "s1", "/").await), failed, "{patch}");
    }
    issuer.ledger().spoil = None;
    issuer.ledger().signs_with_another_key = true;
    assert_eq!(refusal(issuer.sign_in(&api, "s1", "/").await), failed);
    issuer.ledger().signs_with_another_key = false;

    let ((mine, my_callback), (theirs, their_callback)) =
        (issuer.authorize(&api, "s1", "/").await, issuer.authorize(&api, "s1", "/").await);
    let visit =
        async |browser: &Client, path: &str| refusal(Issuer::outcome(&api, browser.try_get(path).await));
    assert_eq!(visit(&theirs, &my_callback).await.unwrap(), "/#sso=expired");
    // My code with their state: only the code's verifier tells.
    let stolen = format!(
        "{}&state={}",
        my_callback.split("&state=").next().unwrap(),
        their_callback.split("&state=").last().unwrap()
    );
    assert_eq!(visit(&theirs, &stolen).await, failed);
    assert_eq!(
        visit(&mine, &my_callback.replace("code=", "error=access_denied&x=")).await.unwrap(),
        "/#sso=denied"
    );
    assert_eq!(api.get("/people").await["total"], 0);

    for (asked, page) in
        [("/clusters?q=web", "/clusters?q=web"), ("//example.org", "/"), ("https://example.org/x", "/")]
    {
        let (ended_at, browser) = issuer.sign_in(&api, "s1", asked).await;
        assert!(ended_at == page && browser.is_some(), "{asked}: {ended_at}");
    }
}

async fn a_change_of_groups_takes_effect_while_the_person_is_away(backend: Backend) {
    let Some((world, issuer, api)) = start(backend, OFTEN).await else { return };
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let browser = enter(&issuer, &api, "s1", &["owners"]).await;
    let script = browser.as_role("viewer", Value::Null).await;
    browser.steer("clusters", &web, "kubeconfig").await.expect(200);
    world.sandbox.magnum().set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let task = browser.start("fleet.scale", &gpu, size(4)).await;

    // Two servers must not spend one refresh token twice.
    let _second = world.serve().await;
    until(async || issuer.ledger().refreshes, |count| *count > 6).await;
    script.get("/session").await;
    let stored =
        world.store.read().await.unwrap().refresh_token(id(&browser.get("/session").await["actor"])).await;
    assert!(!issuer.ledger().refresh_tokens.contains_key(&stored.unwrap().unwrap()));

    issuer.set_groups("s1", &["lab-readers"]);
    signed_out(&browser).await;
    script.try_get("/session").await.expect(401);
    assert_eq!(api.get(&format!("/tasks/{}", id(&task))).await["error"]["code"], "not_permitted");
    let summary = &api.get("/audit?q=person.edit").await["items"][0]["summary"];
    assert!(
        says(summary, "to viewer on lab, because their groups changed") && says(summary, "web (lab)"),
        "{summary}"
    );
}

#[tokio::test]
async fn whoever_the_issuer_disowns_is_out_with_their_tokens_and_invitations() {
    let (_world, issuer, api) = start(Backend::Sqlite, OFTEN).await.unwrap();
    let (_, keeper) = api.as_person("keeper", "admin", Value::Null).await;
    let browser = enter(&issuer, &api, "s1", &["owners"]).await;
    let script = browser.as_role("viewer", Value::Null).await;
    let invitation = browser.post("/people", json!({"name": "spare", "role": "admin"})).await.expect(201);
    issuer.ledger().people.clear();
    signed_out(&browser).await;
    script.try_get("/session").await.expect(401);
    api.redeem(invitation["url"].as_str().unwrap(), None, "a long enough password").await.expect(401);
    api.call(Method::DELETE, &format!("/people/{keeper}"), json!({})).await.expect(409);

    enter(&issuer, &api, "s1", &["owners"]).await;
    script.get("/session").await;
}

#[tokio::test]
async fn an_outage_is_borne_for_an_hour_and_then_their_changes_wait() {
    let (world, issuer, api) = start(Backend::Sqlite, OFTEN).await.unwrap();
    let magnum = world.sandbox.magnum();
    let browser = enter(&issuer, &api, "s1", &["owners"]).await;
    let (script, person) =
        (browser.as_role("viewer", Value::Null).await, browser.get("/session").await["actor"].clone());
    issuer.ledger().is_down = true;
    magnum.add_cluster("api");
    magnum.hold_operations();
    let rollout = crate::rollouts::start(&browser, &[&[&api.cluster("api").await]], "1.33", 1, 0).await;
    until(async || world.writes().len(), |count| *count == 1).await;
    magnum.set_cluster("web", "status", "UPDATE_IN_PROGRESS").unwrap();
    let task = browser.start("fleet.scale", &api.fleet("web", "gpu").await, size(4)).await;
    api.refreshes(2).await;
    script.get("/session").await;

    let mut writer = world.store.write().await.unwrap();
    let mut stored = writer.person(id(&person)).await.unwrap().unwrap();
    let until = &mut stored.sso.as_mut().unwrap().confirmed_until;
    assert!((3000..=3600).contains(&until.since(now()).as_secs()));
    *until = now();
    writer.put_person(&stored).await.unwrap();
    writer.commit().await.unwrap();
    browser.try_get("/session").await.expect(401);
    script.try_get("/session").await.expect(401);
    magnum.set_cluster("web", "status", "UPDATE_COMPLETE").unwrap();
    magnum.release_operations();
    api.task_until(&task, |task| says(&task["note"], "must sign in again")).await;
    api.get_until(&format!("/rollouts/{}", id(&rollout)), |it| says(&it["clusters"], "must sign in again"))
        .await;
    assert_eq!(world.writes().len(), 1);

    issuer.ledger().is_down = false;
    enter(&issuer, &api, "s1", &["owners"]).await;
    api.outcome(&task, "succeeded").await;
    crate::rollouts::outcome(&api, &rollout, "succeeded").await;
}

#[tokio::test]
async fn the_rest_of_a_change_does_not_wait_for_ever_for_its_asker() {
    for in_rollout in [false, true] {
        let (mut shop, issuer) = (crate::ack::Shop::new().await, Issuer::start().await);
        shop.world.sso = sso(settings(&issuer, SELDOM));
        shop.cloud.hold_operations();
        let (api, cluster, _) = shop.serve().await;
        let browser = enter(&issuer, &api, "s1", &["owners"]).await;
        let person = browser.get("/session").await["actor"].clone();
        let change = match in_rollout {
            true => crate::rollouts::start(&browser, &[&[&cluster]], "1.33", 1, 0).await,
            false => {
                browser.start("cluster.upgrade", &cluster, json!({"next_version": "1.33.3-aliyun.1"})).await
            }
        };
        until(async || shop.world.writes().len(), |count| *count == 1).await;

        let mut writer = shop.world.store.write().await.unwrap();
        let mut stored = writer.person(id(&person)).await.unwrap().unwrap();
        stored.sso.as_mut().unwrap().confirmed_until = now() - Duration::from_secs(3700);
        writer.put_person(&stored).await.unwrap();
        writer.commit().await.unwrap();
        shop.cloud.release_operations();
        let why = match in_rollout {
            true => {
                let is_held = |it: &Value| {
                    it["state"] == "stopped" && says(&it["clusters"], "until its rollout is resumed")
                };
                api.get_until(&format!("/rollouts/{}", id(&change)), is_held).await["note"].take()
            }
            false => api.outcome(&change, "failed").await["error"].take(),
        };
        assert!(says(&why, "must sign in again"), "{why}");
        enter(&issuer, &api, "s1", &["owners"]).await;
        api.refreshes(3).await;
        shop.received(&["UpgradeCluster"]);
    }
}

#[tokio::test]
async fn an_admin_whom_the_issuer_disowns_does_not_reopen_the_first_set_up() {
    let (world, issuer, api) = start(Backend::Sqlite, OFTEN).await.unwrap();
    let site = quarterdeck_api::Site::at("http://127.0.0.1".parse().unwrap());
    let link = async || quarterdeck_api::accounts::setup_link(&world.store, &site).await.unwrap();
    assert!(link().await.is_some());
    let browser = enter(&issuer, &api, "s1", &["owners"]).await;
    issuer.ledger().people.clear();
    signed_out(&browser).await;
    assert_eq!(link().await, None);
}

#[tokio::test]
async fn someone_who_is_removed_stays_out_whatever_their_groups() {
    let (_world, issuer, api) = start(Backend::Sqlite, OFTEN).await.unwrap();
    let browser = enter(&issuer, &api, "s1", &["lab-ops"]).await;
    let person = browser.get("/session").await["actor"].clone();
    api.call(Method::DELETE, &format!("/people/{}", id(&person)), json!({})).await.expect(200);
    browser.try_get("/session").await.expect(401);
    assert_eq!(issuer.sign_in(&api, "s1", "/").await.0, "/#sso=removed");
    api.steer("people", &person, "readmit").await.expect(200);
    assert_eq!(enter(&issuer, &api, "s1", &["lab-ops"]).await.get("/session").await["actor"], person);
}

#[tokio::test]
async fn the_config_files_roles_hold_from_the_next_start() {
    let (mut world, issuer, mut api) = start(Backend::Sqlite, SELDOM).await.unwrap();
    enter(&issuer, &api, "s1", &["lab-ops", "lab-readers", "renamed"]).await;
    let mut fewer = settings(&issuer, SELDOM);
    fewer.groups.remove("lab-ops");
    let mut moved = fewer.clone();
    moved.groups.insert("renamed".to_owned(), Roles::Everywhere(Role::Support));
    let another = Settings { issuer: Issuer::start().await.url, ..settings(&issuer, SELDOM) };
    for (settings, access) in [
        (fewer, json!(["viewer", ["lab"]])),
        (moved, json!(["support", null])),
        (another, json!(["viewer", []])),
    ] {
        api.shut_down().await;
        world.sso = sso(settings);
        api = world.serve().await;
        let person = &api.get("/people").await["items"][0];
        assert_eq!(json!([person["role"], person["connections"]]), access);
    }
}
