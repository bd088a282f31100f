use std::fs;
use std::os::unix::fs::PermissionsExt;

use quarterdeck_sandbox::{Options, Sandbox};
use quarterdeck_tests::{column, id};
use serde_json::{Value, json};

use crate::process::{Running, run};

const PASSWORD: &str = "a long enough password";
const SERVE: &str = "serve --listen 127.0.0.1:0";

#[tokio::test]
async fn the_demo_is_marked_ignores_real_credentials_and_leaves_nothing_behind() {
    let dir = tempfile::tempdir().unwrap();
    let vars = [("OS_CLOUD", "real"), ("OS_AUTH_URL", "http://127.0.0.1:1/v3"), ("OS_PASSWORD", "wrong")];
    let mut demo = Running::start(
        dir.path(),
        "demo --provider magnum --clusters 7 --tasks 33 --listen 127.0.0.1:0",
        &vars,
    );
    let admin = demo.admin(PASSWORD).await;
    assert_eq!(admin.get("/session").await["simulated"], true);
    admin.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    assert_eq!([&admin.get("/clusters").await["total"], &admin.get("/tasks").await["total"]], [7, 33]);
    assert!(demo.terminate().await.success());
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 2, "only the two files of its output");
}

#[tokio::test]
async fn the_sandbox_is_served_with_a_token_made_beforehand_and_the_log_is_structured() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let sandbox = Running::start(dir, "sandbox --dir box --provider magnum --clusters 6", &[]);
    let config = format!("--config {}", sandbox.printed("Serve it with").await);
    let made =
        run(dir, &format!("token create --name ci --role viewer --connection staging {config}"), &[]).await;
    assert_eq!((made.code, made.out.lines().count(), made.err.as_str()), (Some(0), 1, ""));
    let typo =
        run(dir, &format!("token create --name ci --role viewer --connection stagign {config}"), &[]).await;
    assert!(typo.code == Some(1) && typo.out.is_empty() && typo.err.contains("stagign"), "{typo:?}");
    assert_eq!(fs::metadata(dir.join("box/quarterdeck.db")).unwrap().permissions().mode() & 0o077, 0);

    let mut server = Running::start(dir, &format!("{SERVE} {config}"), &[]);
    let api = server.client().await.with_token(made.out.trim());
    api.get_until("/clusters", |page| column(page, "connection") == ["staging"; 2]).await;
    let problem = api.try_get("/audit").await.expect(403);
    assert!(server.terminate().await.success());
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["span"]["request_id"] == problem["request_id"] && line["status"] == 403)
    );
    assert_eq!(lines.last().unwrap()["message"], "stopped");
}

#[tokio::test]
async fn the_demo_shows_every_provider() {
    let dir = tempfile::tempdir().unwrap();
    let demo = Running::start(dir.path(), "demo --listen 127.0.0.1:0", &[]);
    let admin = demo.admin(PASSWORD).await;
    admin.get_until("/connections", |page| column(page, "state") == ["ok"; 6]).await;
    let clusters = admin.get_until("/clusters", |page| page["total"] == 34).await;
    let providers = column(&clusters, "provider");
    let shares = Sandbox::PROVIDERS.map(|name| providers.iter().filter(|one| **one == name).count());
    assert_eq!(shares, [12, 6, 6, 6, 4]);
    let viziers = admin.get_until("/viziers?sort=phase", |page| page["total"] == 3).await;
    assert_eq!(column(&viziers, "phase"), ["degraded", "ready", "ready"]);
}

#[tokio::test]
async fn an_unknown_provider_is_refused_with_the_known_ones() {
    let dir = tempfile::tempdir().unwrap();
    let refused = run(dir.path(), "demo --provider gke", &[]).await;
    assert!(refused.code == Some(2) && refused.err.contains(&Sandbox::PROVIDERS.join(", ")), "{refused:?}");
}

#[tokio::test]
async fn the_sandbox_and_init_overwrite_nothing() {
    let dir = tempfile::tempdir().unwrap();
    for (file, line) in [("clouds.yaml", "sandbox --dir ."), ("quarterdeck.toml", "init")] {
        fs::write(dir.path().join(file), "mine").unwrap();
        let refused = run(dir.path(), line, &[]).await;
        assert!(refused.code == Some(1) && refused.err.contains(file), "{refused:?}");
        assert_eq!(fs::read_to_string(dir.path().join(file)).unwrap(), "mine");
    }
}

#[tokio::test]
async fn init_then_check_finds_the_clouds_and_says_which_is_wrong() {
    let (dir, sandbox) = (tempfile::tempdir().unwrap(), Sandbox::start(Options::default()).await.unwrap());
    let dir = dir.path();
    sandbox.write_files(&dir.join(".config/openstack")).unwrap();
    sandbox.magnum().add_cluster("web");
    assert_eq!(run(dir, "init", &[]).await.code, Some(0));
    let config = fs::read_to_string(dir.join("quarterdeck.toml")).unwrap();
    assert!(sandbox.secrets().iter().all(|secret| !config.contains(secret)));
    let checked = run(dir, "check", &[]).await;
    assert!(
        checked.code == Some(0) && checked.out.contains("science (RegionOne): 1 cluster in"),
        "{checked:?}"
    );

    sandbox.magnum().set_password("reader", "changed-elsewhere").unwrap();
    let checked = run(dir, "check", &[]).await;
    let failing: Vec<&str> = checked.out.lines().filter(|line| line.starts_with("FAILING")).collect();
    assert!(
        checked.code == Some(1) && failing.len() == 1 && failing[0].contains("lab-reader"),
        "{checked:?}"
    );
    assert!(sandbox.writes().is_empty() && !dir.join("quarterdeck.db").exists());
}

#[tokio::test]
async fn with_no_file_the_environments_cloud_is_served_read_only_on_loopback() {
    let (dir, sandbox) = (tempfile::tempdir().unwrap(), Sandbox::start(Options::default()).await.unwrap());
    sandbox.write_files(dir.path()).unwrap();
    sandbox.magnum().add_cluster("web");
    let vars = [("OS_CLOUD", "science")];
    let exposed =
        run(dir.path(), "serve --listen 0.0.0.0:0 --public-url https://deck.example.com", &vars).await;
    assert!(exposed.code == Some(1) && exposed.err.contains("only on loopback"), "{exposed:?}");

    let server = Running::start(dir.path(), SERVE, &vars);
    let admin = server.admin(PASSWORD).await;
    assert!(admin.get("/session").await["notice"].as_str().unwrap().contains("read-only"));
    admin.try_plan("cluster.delete", &admin.cluster("web").await, json!({})).await.expect(403);
}

#[tokio::test]
async fn an_admin_who_is_locked_out_is_recovered() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("quarterdeck.toml"), "").unwrap();
    let server = Running::start(dir.path(), SERVE, &[]);
    let old = server.admin(PASSWORD).await;
    let before = old.get("/session").await;
    let link = run(dir.path(), "admin recover --name ADMIN", &[]).await.out;
    let recovered = old.redeem(link.trim(), None, "the newer password").await;
    assert_eq!(id(&recovered.json["actor"]), id(&before["actor"]));
    assert_eq!(old.with_cookie(&recovered).get("/audit?q=person.recover").await["total"], 1);
    old.try_get("/session").await.expect(401);
}
