//! Promise 5: provider credentials stay in the server's memory. Marker secrets are planted wherever a
//! secret can be, and then looked for in every reply, the log and the database.

use std::fs;

use quarterdeck_sandbox::{Effect, Fault};
use quarterdeck_store::testing::Backend;
use quarterdeck_store::{Location, on_both_databases};
use quarterdeck_tests::{World, connection, id, items};
use serde_json::json;

use crate::process::Running;

on_both_databases!(no_marker_reaches_a_reply_the_log_or_the_database);

async fn no_marker_reaches_a_reply_the_log_or_the_database(backend: Backend) {
    let Some(world) = World::on(backend).await else { return };
    let (dir, magnum) = (world.dir.path(), world.sandbox.magnum());
    magnum.set_password("colleague", "MARKER-password").unwrap();
    let labels =
        json!({"grafana_admin_passwd": "MARKER-label", "proxy": "http://me:MARKER-userinfo@proxy:3128"});
    magnum.set_cluster("web", "labels", labels).unwrap();
    magnum.set_group("web", "gpu", "labels", json!({"ssh_key": "MARKER-in-group"})).unwrap();
    let database = match &world.location {
        Location::Sqlite(_) => "quarterdeck.db",
        Location::Postgres(url) => url,
    };
    let config = format!("database = '{database}'\n")
        + &connection("connections.a", "lab-colleague", "password = { env = 'CLOUD_PASSWORD' }")
        + &connection("connections.b", "lab-appcred", "")
        + &connection("connections.c", "lab-reader", "password = 'MARKER-wrong'");
    fs::write(dir.join("quarterdeck.toml"), config).unwrap();
    let vars = [("CLOUD_PASSWORD", "MARKER-password"), ("QUARTERDECK_LOG", "trace")];
    let mut server = Running::start(dir, "serve --listen 127.0.0.1:0", &vars);
    let api = server.admin("MARKER-account-password").await;
    let mistaken = json!({"name": "MARKER-typed-as-name", "password": "MARKER-guess"});
    api.post("/session", mistaken).await.expect(401);
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);

    // A typed secret, and a provider that repeats it, and our password, in its refusal.
    api.connection().await;
    let echo = "Refused MARKER-typed for MARKER-password";
    let refusal = Effect::fail(400, json!({"errors": [{"detail": echo}]}).to_string());
    world.sandbox.inject(Fault::once("POST", "/nodegroups", refusal));
    for state in ["failed", "succeeded"] {
        let plan = api
            .plan("fleet.create", &web, json!({"name": "new", "labels": {"api_token": "MARKER-typed"}}))
            .await;
        let secrets = json!({"secrets": {"/labels/api_token": "MARKER-typed"}});
        api.outcome(&api.post(&format!("/plans/{}/apply", id(&plan)), secrets).await.expect(202), state)
            .await;
    }
    api.try_plan("fleet.create", &web, json!({"name": 1, "password": "MARKER-misplaced"})).await.expect(422);
    magnum
        .set_cluster(
            "web",
            "status_reason",
            "Cannot reach https://me:MARKER-reason@registry/ with MARKER-in-group",
        )
        .unwrap();
    magnum.set_cluster("web", "status", "UPDATE_FAILED").unwrap();
    api.get_until("/clusters", |page| page["items"][0]["phase"] == "failed").await;

    let mut paths = [
        "/overview",
        "/connections",
        "/fleets",
        "/tasks.csv",
        "/audit",
        "/people",
        "/tokens",
        "/search?q=",
        "//metrics",
    ]
    .map(String::from)
    .to_vec();
    paths.extend(["", "/fleets", "/nodes"].map(|part| format!("/clusters/{}{part}", id(&web))));
    paths.push(format!("/forms/fleet.edit?target={}", id(&gpu)));
    for list in ["/fleets", "/tasks"] {
        paths.extend(items(&api.get(list).await).iter().map(|item| format!("{list}/{}", id(item))));
    }
    for path in &paths {
        api.get(path).await;
    }
    let kubeconfig = api.post(&format!("/clusters/{}/kubeconfig", id(&web)), json!({})).await.text;
    let key = kubeconfig
        .split("client-key-data:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .find(|word| word.len() > 40)
        .unwrap();
    let link = server.printed("first admin").await;
    assert!(server.terminate().await.success());

    let replies = api.transcript.lock().unwrap().clone();
    let files =
        ["quarterdeck.db", "quarterdeck.db-wal"].map(|name| fs::read(dir.join(name)).unwrap_or_default());
    let stored = world.store.dump().await.unwrap() + &String::from_utf8_lossy(&files.concat());
    let log = server.log();
    assert!(
        replies.contains("Refused [redacted]")
            && stored.contains("grafana_admin_passwd")
            && log.contains("answered")
    );
    let theirs = [world.sandbox.secrets(), vec!["MARKER".to_owned(), "marker-".to_owned()]].concat();
    let cookie = replies.split("set-cookie\": \"").nth(1).unwrap().split(['=', ';']).nth(1).unwrap();
    let ours = [key, cookie, link.split_once('#').unwrap().1, &world.token].map(String::from);
    for (place, text, more) in
        [("a reply", &replies, &[][..]), ("the log", &log, &ours), ("the database", &stored, &ours)]
    {
        for secret in theirs.iter().chain(more) {
            assert_eq!(text.lines().find(|line| line.contains(secret)), None, "{secret} is in {place}");
        }
    }
}
