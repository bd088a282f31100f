//! `backup`, `restore` and `move`, and stores from a newer release.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use quarterdeck_sandbox::{Options, Sandbox};
use quarterdeck_store::testing::{Backend, fresh};
use quarterdeck_store::{Location, Store, on_both_databases};
use quarterdeck_tests::{Client, column, id};
use serde_json::{Value, json};

use crate::process::{Finished, Running, run};

on_both_databases!(a_restored_backup_sends_nothing_again, a_store_from_a_newer_release_is_refused_untouched);

const LAB: &str = "[connections.lab]\nprovider = 'magnum'\nclouds_yaml = 'clouds.yaml'\ncloud = 'lab-password'\nrefresh = '1s'\n";

/// A running server with a change under way, one queued behind it, and a rollout between two waves.
struct Busy {
    dir: tempfile::TempDir,
    sandbox: Sandbox,
    server: Running,
    api: Client,
    token: String,
    sent: Value,
    queued: Value,
    rollout: String,
}

impl Busy {
    async fn new() -> Self {
        let (dir, sandbox) =
            (tempfile::tempdir().unwrap(), Sandbox::start(Options::default()).await.unwrap());
        sandbox.write_files(dir.path()).unwrap();
        for name in ["web", "first", "second"] {
            sandbox.magnum().add_cluster(name);
        }
        fs::write(dir.path().join("quarterdeck.toml"), LAB).unwrap();
        let token = succeed(dir.path(), "token create --name ci --role admin").await.trim().to_owned();
        let (server, api) = serve(dir.path(), &token).await;

        let clusters = [api.cluster("first").await, api.cluster("second").await].map(|it| it["id"].clone());
        let draft = api.post("/rollouts", json!({"clusters": clusters, "version": "1.32"})).await.expect(201);
        let rollout = format!("/rollouts/{}", id(&draft));
        api.get_until(&rollout, |it| it["state"] == "draft").await;
        let course = json!({"waves": clusters.map(|id| [id]), "at_once": 1, "wait_seconds": 3600});
        api.post(&format!("{rollout}/start"), course).await.expect(200);
        api.get_until(&rollout, |it| it["next_wave_at"].is_string()).await;

        sandbox.magnum().hold_operations();
        let workers = api.fleet("web", "default-worker").await;
        let sent = api.start("fleet.scale", &workers, json!({"size": 4})).await;
        api.task_until(&sent, |task| task["provider_status"] == "UPDATE_IN_PROGRESS").await;
        let queued = api.start("fleet.create", &api.cluster("web").await, json!({"name": "extra"})).await;
        api.post(&format!("/tasks/{}/notes", id(&sent)), json!({"text": "Спросить Ольгу"})).await.expect(201);
        Self { dir, sandbox, server, api, token, sent, queued, rollout }
    }
}

async fn serve(dir: &Path, token: &str) -> (Running, Client) {
    let server = Running::start(dir, "serve --listen 127.0.0.1:0", &[]);
    let api = server.client().await.with_token(token);
    (server, api)
}

async fn succeed(dir: &Path, line: &str) -> String {
    let done = run(dir, line, &[]).await;
    assert_eq!(done.code, Some(0), "{done:?}");
    done.out
}

async fn refuse(dir: &Path, line: &str, cause: &str) {
    let Finished { code, err, .. } = run(dir, line, &[]).await;
    assert!(code == Some(1) && err.contains(cause), "{line}: {err}");
}

fn use_database(dir: &Path, location: &Location) {
    let database = match location {
        Location::Sqlite(path) => path.display().to_string(),
        Location::Postgres(url) => url.clone(),
    };
    fs::write(dir.join("quarterdeck.toml"), format!("database = '{database}'\n{LAB}")).unwrap();
}

async fn a_restored_backup_sends_nothing_again(backend: Backend) {
    let elsewhere = tempfile::tempdir().unwrap();
    let Some(target) = fresh(backend, elsewhere.path()).await else { return };
    let Busy { dir, sandbox, mut server, api, token, sent, queued, rollout } = Busy::new().await;
    let dir = dir.path();
    let (browser, _) = api.as_person("ada", "viewer", Value::Null).await;
    let open_plan = api.plan("cluster.delete", &api.cluster("second").await, json!({})).await;
    assert!(succeed(dir, "backup copy.db").await.contains("1 change and 1 rollout"));
    assert_eq!(fs::metadata(dir.join("copy.db")).unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(
        fs::read(dir.join("copy.db")).unwrap()[18],
        1,
        "a file in WAL mode is unreadable on a read-only disk"
    );
    refuse(dir, "backup copy.db", "exists already").await;
    refuse(dir, "restore copy.db", "is in the way").await;

    // The original is not touched, and goes on to send what was queued.
    sandbox.magnum().release_operations();
    api.outcome(&queued, "succeeded").await;
    assert_eq!(api.get(&rollout).await["state"], "running");
    server.terminate().await;
    let writes = sandbox.writes().len();

    use_database(dir, &target);
    succeed(dir, "restore copy.db").await;
    refuse(
        dir,
        "restore copy.db",
        if backend == Backend::Sqlite { "is in the way" } else { "already in use" },
    )
    .await;
    let (_server, api) = serve(dir, &token).await;
    api.outcome(&sent, "succeeded").await;
    api.refreshes(3).await;
    assert!(api.outcome(&queued, "paused").await["note"].as_str().unwrap().contains("a copy"));
    assert_eq!(api.get(&rollout).await["state"], "paused");
    api.try_apply(&open_plan).await.expect(404);
    let mut browser = browser;
    browser.origin.clone_from(&api.origin);
    browser.try_get("/clusters").await.expect(401);
    assert_eq!(column(&api.get("/tasks?q=ольгу").await, "id"), [id(&sent)]);

    // Confirmed without looking, it is planned again, and finds its own result.
    api.steer("tasks", &queued, "resume").await.expect(200);
    api.outcome(&queued, "failed").await;
    assert_eq!(sandbox.writes().len(), writes);
}

#[tokio::test]
async fn what_is_not_a_whole_backup_is_not_restored() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    fs::write(dir.join("quarterdeck.toml"), "").unwrap();
    refuse(dir, "backup copy.db", "there is no Quarterdeck store").await;
    succeed(dir, "token create --name ci --role admin").await;
    succeed(dir, "backup copy.db").await;
    fs::remove_file(dir.join("quarterdeck.db")).unwrap();
    let whole = fs::read(dir.join("copy.db")).unwrap();
    for (bytes, cause) in
        [(&whole[..whole.len() / 2], "malformed"), (b"text", "not a database"), (b"", "no Quarterdeck")]
    {
        fs::write(dir.join("bad.db"), bytes).unwrap();
        refuse(dir, "restore bad.db", cause).await;
    }
    assert_eq!(
        fs::read_dir(dir)
            .unwrap()
            .filter(|file| !file.as_ref().unwrap().path().to_string_lossy().contains("bad.db"))
            .count(),
        2
    );
}

#[tokio::test]
async fn a_move_to_postgresql_keeps_everything_and_the_work_goes_on_there() {
    let Some(target) = fresh(Backend::Postgres, Path::new("")).await else { return };
    let Location::Postgres(url) = &target else { unreachable!() };
    let Busy { dir, sandbox, mut server, api, token, sent, queued, rollout } = Busy::new().await;
    let (dir, line) = (dir.path(), format!("move --to {url}"));
    api.as_person("ada", "support", json!(["lab"])).await;
    api.paired_screen(json!({})).await;
    let lock = json!({"kind": "lock", "cluster": id(&api.cluster("second").await), "reason": "Billing"});
    api.post("/guards", lock).await.expect(201);
    let reads = [
        "/tasks",
        "/tasks?q=ольгу",
        "/tasks?q=cale+default",
        "/tasks?q=upgrade&kind=cluster.upgrade",
        "/audit",
        "/people",
        "/screens",
        "/guards",
        "/tokens",
        "/rollouts",
        "/clusters",
        "/fleets",
    ];
    let read_all = async |api: &Client| {
        let mut ids = Vec::new();
        for path in reads {
            ids.push(column(&api.get(path).await, "id").join(" "));
        }
        ids
    };
    let before = read_all(&api).await;
    assert!(before.iter().all(|ids| !ids.is_empty()), "{before:?}");
    refuse(dir, &line, "stop it first").await;
    server.terminate().await;

    let texts = async |location: &Location| {
        let store = Store::open(location).await.unwrap();
        let texts: std::collections::BTreeSet<String> =
            store.dump().await.unwrap().lines().map(str::to_owned).collect();
        store.close().await;
        texts
    };
    let source = Location::Sqlite(dir.join("quarterdeck.db"));
    let had = texts(&source).await;
    succeed(dir, &line).await;
    let has = texts(&target).await;
    let lost: Vec<_> = had.difference(&has).filter(|text| text.starts_with(['{', '['])).collect();
    assert!(lost.is_empty() && had.len() > 100, "{lost:?}");
    refuse(dir, &line, "already in use").await;

    // What is left behind can be served by mistake without sending anything.
    let (mut old, api) = serve(dir, &token).await;
    api.outcome(&queued, "paused").await;
    old.terminate().await;

    use_database(dir, &target);
    let (_server, api) = serve(dir, &token).await;
    assert_eq!(read_all(&api).await, before);
    assert_eq!(api.get(&rollout).await["state"], "running");
    sandbox.magnum().release_operations();
    api.outcome(&sent, "succeeded").await;
    api.outcome(&queued, "succeeded").await;
    assert_eq!(sandbox.writes().iter().filter(|write| write.path.ends_with("/nodegroups")).count(), 1);
}

async fn a_store_from_a_newer_release_is_refused_untouched(backend: Backend) {
    let dir = tempfile::tempdir().unwrap();
    let (dir, Some(location)) = (dir.path(), fresh(backend, dir.path()).await) else { return };
    use_database(dir, &location);
    let store = Store::open(&location).await.unwrap();
    let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                 SELECT 1000, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    store.tamper(newer).await.unwrap();
    let state = async || match &location {
        Location::Sqlite(path) => fs::read(path).unwrap(),
        Location::Postgres(_) => store.dump().await.unwrap().into_bytes(),
    };
    if backend == Backend::Sqlite {
        store.close().await;
    }
    let before = state().await;
    for line in ["serve --listen 127.0.0.1:0", "token create --name ci --role admin", "admin hold"] {
        refuse(dir, line, "newer release").await;
    }
    if backend == Backend::Sqlite {
        refuse(dir, "backup copy.db", "newer release").await;
    }
    assert!(state().await == before);
}
