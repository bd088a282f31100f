//! SIGHUP, and secret files that change under a running server.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use quarterdeck_sandbox::{Options, Sandbox};
use quarterdeck_tests::{Client, column, until};
use serde_json::json;

use crate::process::Running;

fn table(name: &str, cloud: &str, more: &str) -> String {
    format!(
        "[connections.{name}]\nprovider = 'magnum'\nclouds_yaml = 'clouds.yaml'\ncloud = '{cloud}'\nrefresh = '1s'\n{more}\n"
    )
}

async fn serve(dir: &Path, config: &str) -> (Running, Client) {
    fs::write(dir.join("quarterdeck.toml"), config).unwrap();
    let server = Running::start(dir, "serve --listen 127.0.0.1:0", &[]);
    let admin = server.admin("a long enough password").await;
    admin.connection().await;
    (server, admin)
}

async fn world() -> (tempfile::TempDir, Sandbox) {
    let (dir, sandbox) = (tempfile::tempdir().unwrap(), Sandbox::start(Options::default()).await.unwrap());
    sandbox.write_files(dir.path()).unwrap();
    sandbox.magnum().add_cluster("web");
    (dir, sandbox)
}

fn logins(sandbox: &Sandbox) -> usize {
    sandbox.requests().iter().filter(|request| request.path.ends_with("/auth/tokens")).count()
}

#[tokio::test]
async fn a_hangup_adds_changes_and_removes_connections_and_leaves_the_rest_alone() {
    let (dir, sandbox) = world().await;
    let (file, lab) = (dir.path().join("quarterdeck.toml"), table("lab", "lab-password", ""));
    let (server, admin) = serve(dir.path(), &lab).await;
    let reload = async |config: String, times| {
        fs::write(&file, config).unwrap();
        server.signal("-HUP").await;
        server.logged("reloaded the connections", times).await;
    };

    reload(format!("behind_proxy = true\n# A remark.\n{lab}{}", table("view", "lab-reader", "")), 1).await;
    admin.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    assert_eq!(logins(&sandbox), 2, "the first connection keeps its token");
    assert!(
        server.log().lines().any(|line| line.contains("takes a restart") && line.contains("behind_proxy"))
    );

    sandbox.magnum().hold_operations();
    let workers = admin.fleet("web", "default-worker").await;
    let sent = admin.start("fleet.scale", &workers, json!({"size": 4})).await;
    admin.task_until(&sent, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
    let waiting = admin.start("fleet.edit", &workers, json!({"max_node_count": 9})).await;
    reload(table("lab", "lab-password", "read_only = true"), 2).await;
    assert_eq!(column(&admin.get("/connections").await, "name"), ["lab"]);
    sandbox.magnum().release_operations();
    admin.outcome(&sent, "succeeded").await;
    assert_eq!(admin.outcome(&waiting, "failed").await["error"]["code"], "not_permitted");
    assert_eq!(sandbox.writes().len(), 1);
}

#[tokio::test]
async fn a_broken_or_emptied_config_changes_nothing() {
    let (dir, sandbox) = world().await;
    let lab = table("lab", "lab-password", "");
    let (server, admin) = serve(dir.path(), &lab).await;
    for (times, broken) in (1..).zip([format!("{lab}refersh = '2s'"), lab[..30].to_owned(), String::new()]) {
        fs::write(dir.path().join("quarterdeck.toml"), broken).unwrap();
        server.signal("-HUP").await;
        server.logged("the config was not reloaded", times).await;
    }
    assert!(server.log().contains("line 7: `refersh`"));
    admin.refreshes(2).await;
    assert_eq!((admin.cluster("web").await["stale"].as_bool(), logins(&sandbox)), (Some(false), 1));
}

#[tokio::test]
async fn a_changed_secret_is_taken_up_and_a_broken_one_is_not() {
    let (dir, sandbox) = world().await;
    let file = dir.path().join("clouds.yaml");
    let (server, admin) = serve(dir.path(), &table("lab", "lab-reader", "")).await;
    let good = fs::read_to_string(&file).unwrap();
    let is_well = async || {
        admin.refreshes(2).await;
        assert_eq!(admin.get("/connections").await["items"][0]["state"], "ok");
    };

    fs::write(&file, "clouds: [").unwrap();
    server.logged("what its files said before", 1).await;
    sandbox.magnum().revoke_tokens();
    is_well().await;
    assert_eq!(logins(&sandbox), 2, "it logs in again with the last good secret");

    let with_password = |password: &str| {
        let line = |line: &str| match line.split_once("password: ") {
            Some((indent, _)) => format!("{indent}password: {password}\n"),
            None => format!("{line}\n"),
        };
        fs::write(&file, good.lines().map(line).collect::<String>()).unwrap();
    };
    with_password("mistyped");
    server.logged("a new credential was refused", 1).await;
    is_well().await;
    assert_eq!(logins(&sandbox), 3, "a wrong password is tried once");

    sandbox.magnum().set_password("reader", "rotated").unwrap();
    with_password("rotated");
    until(async || admin.get("/connections").await, |_| logins(&sandbox) >= 4).await;
    sandbox.magnum().revoke_tokens();
    admin.get_until("/connections", |page| page["items"][0]["state"] == "ok").await;
    is_well().await;
    assert!(!server.log().contains("mistyped") && !server.log().contains("rotated"));
}

#[tokio::test]
async fn a_changed_address_in_clouds_yaml_is_taken_up_with_the_same_secret() {
    let (dir, _sandbox) = world().await;
    let file = dir.path().join("clouds.yaml");
    let (_server, admin) = serve(dir.path(), &table("lab", "lab-reader", "")).await;
    let moved = "  lab-reader:\n    container_infra_endpoint_override: http://127.0.0.1:1/v1\n";
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("  lab-reader:\n", moved)).unwrap();
    admin
        .get_until("/connections", |page| page["items"][0]["error"].to_string().contains("127.0.0.1:1"))
        .await;
}

#[tokio::test]
async fn a_hangup_ends_a_server_that_has_no_file_to_read_again() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    if u64::from_str_radix(ignored.trim(), 16).unwrap() & 1 == 1 {
        return eprintln!("skipped: SIGHUP is ignored here, as under nohup, and the server inherits that");
    }
    let dir = tempfile::tempdir().unwrap();
    let mut demo =
        Running::start(dir.path(), "demo --provider magnum --clusters 1 --listen 127.0.0.1:0", &[]);
    demo.printed("first admin").await;
    demo.signal("-HUP").await;
    assert_eq!(demo.terminate().await.signal(), Some(1));
}
