//! ACK through the binary: `init`, `check`, the variables, and where its secrets end up.

use std::fs;

use quarterdeck_sandbox::{Ack, Effect, Fault, Keys};
use quarterdeck_tests::{World, id, items};
use serde_json::{Value, json};

use crate::process::{Running, run};

const SERVE: &str = "serve --listen 127.0.0.1:0";
const PASSWORD: &str = "a long enough password";

async fn world() -> (World, Ack) {
    let world = World::new().await;
    let cloud = world.sandbox.ack().clone();
    cloud.add_cluster("shop");
    cloud.add_pool("shop", "web", 2).unwrap();
    (world, cloud)
}

fn profile(name: &str, mode: &str, keys: &Keys) -> Value {
    json!({"name": name, "mode": mode, "region_id": "cn-hangzhou", "access_key_id": keys.id,
        "access_key_secret": keys.secret, "sts_token": keys.token, "ram_role_arn": Ack::ROLE_ARN})
}

fn save_profiles(world: &World, profiles: &[Value]) {
    let dir = world.dir.path().join(".aliyun");
    fs::create_dir_all(&dir).unwrap();
    fs::write(dir.join("config.json"), json!({"profiles": profiles}).to_string()).unwrap();
}

#[tokio::test]
async fn init_refers_to_each_usable_profile_and_check_tells_what_is_wrong() {
    let (world, cloud) = world().await;
    let (dir, keys) = (world.dir.path(), cloud.keys());
    fs::remove_file(dir.join("clouds.yaml")).unwrap();
    let mut profiles = [
        profile("key", "AK", &keys),
        profile("token", "StsToken", &cloud.issue_token(3600)),
        profile("role", "RamRoleArn", &keys),
        profile("browser", "OAuth", &keys),
    ];
    save_profiles(&world, &profiles);
    let written = run(dir, "init", &[("ALIBABA_CLOUD_ENDPOINT", cloud.url())]).await;
    assert!(written.code == Some(0) && format!("{written:?}").contains("mode OAuth"), "{written:?}");
    let config = fs::read_to_string(dir.join("quarterdeck.toml")).unwrap();
    assert_eq!(
        [config.matches("profile = ").count(), config.matches(cloud.url()).count()],
        [3, 3],
        "{config}"
    );
    assert!(world.sandbox.secrets().iter().all(|secret| !config.contains(secret)));
    let passed = run(dir, "check", &[]).await;
    assert!(
        passed.code == Some(0) && passed.out.matches("1 cluster in Alibaba Cloud").count() == 3,
        "{passed:?}"
    );

    let failing = async |words: &[&str]| {
        let checked = run(dir, "check", &[]).await;
        let lines = Vec::from_iter(checked.out.lines().filter(|line| line.starts_with("FAILING")));
        let said =
            lines.len() == words.len() && words.iter().all(|words| lines.iter().any(|it| it.contains(words)));
        assert!(checked.code == Some(1) && said, "{checked:?}");
        assert!(world.sandbox.secrets().iter().all(|secret| !checked.out.contains(secret)));
    };
    cloud.shift_clock(-1800);
    failing(&["clock is 30m ahead"; 3]).await;
    cloud.shift_clock(0);
    profiles[0]["access_key_id"] = json!("LTAIunknown");
    profiles[1]["access_key_secret"] = json!("mistyped");
    save_profiles(&world, &profiles);
    failing(&["InvalidAccessKeyId", "SignatureDoesNotMatch"]).await;
}

#[tokio::test]
async fn check_names_a_missing_permission_and_fails_only_if_changes_need_it() {
    let (world, cloud) = world().await;
    cloud.add_past_tasks("shop", 1).unwrap();
    let config = format!("[connections.asia]\n{}", cloud.connection_keys());
    fs::write(world.dir.path().join("quarterdeck.toml"), config).unwrap();
    for (path, action, code) in [
        ("/nodes", "cs:DescribeClusterNodes", 1),
        ("/tasks?", "cs:DescribeClusterTasks", 1),
        ("/tasks/", "cs:DescribeTaskInfo", 1),
        ("/policies", "cs:DescribePolicyInstances", 0),
    ] {
        world.sandbox.inject(Fault::new(path, Effect::fail(403, json!({"Code": "Forbidden.RAM"}))));
        let checked = run(world.dir.path(), "check", &[]).await;
        assert!(checked.code == Some(code) && checked.out.contains(action), "{checked:?}");
        world.sandbox.clear_faults();
    }
}

#[tokio::test]
async fn with_no_file_the_variables_account_is_served_read_only() {
    let (world, cloud) = world().await;
    let keys = cloud.issue_token(3600);
    let vars = [
        ("ALIBABA_CLOUD_ACCESS_KEY_ID", keys.id.as_str()),
        ("ALIBABA_CLOUD_ACCESS_KEY_SECRET", &keys.secret),
        ("ALIBABA_CLOUD_SECURITY_TOKEN", keys.token.as_ref().unwrap()),
        ("ALIBABA_CLOUD_REGION_ID", "cn-hangzhou"),
        ("ALIBABA_CLOUD_ENDPOINT", cloud.url()),
    ];
    let server = Running::start(world.dir.path(), SERVE, &vars);
    let api = server.admin(PASSWORD).await;
    let cluster = api.cluster("shop").await;
    assert_eq!(cluster["provider"], "ack");
    assert_eq!(api.post(&format!("/clusters/{}/kubeconfig", id(&cluster)), json!({})).await.status, 403);
}

#[tokio::test]
async fn no_key_token_or_script_reaches_a_reply_the_log_or_the_database() {
    const SCRIPT: &str = "MARKER-user-data";
    let (world, cloud) = world().await;
    let dir = world.dir.path();
    cloud.set_pool("shop", "web", "/kubernetes_config/user_data", SCRIPT).unwrap();
    save_profiles(&world, &[profile("role", "RamRoleArn", &cloud.keys())]);
    let config = format!(
        "[connections.asia]\nprovider = 'ack'\nprofile = 'role'\nendpoint = '{}'\nrefresh = '1s'\n",
        cloud.url()
    );
    fs::write(dir.join("quarterdeck.toml"), config).unwrap();
    let mut server = Running::start(dir, SERVE, &[("QUARTERDECK_LOG", "trace")]);
    let api = server.admin(PASSWORD).await;
    let cluster = api.cluster("shop").await;

    let token = &world.sandbox.requests().pop().unwrap().headers["x-acs-security-token"];
    let echo = json!({"Code": "Odd", "Message": format!("Refused {} with {token}", cloud.keys().secret)});
    world.sandbox.inject(Fault::new("/regions/", Effect::fail(400, echo)));
    api.get_until("/connections", |page| page.to_string().contains("Refused [redacted] with [redacted]"))
        .await;
    world.sandbox.clear_faults();
    for list in ["/clusters", "/fleets", "/tasks"] {
        for item in items(&api.get(list).await) {
            api.get(&format!("{list}/{}", id(item))).await;
        }
    }
    let replies = api.transcript.lock().unwrap().clone();
    assert_eq!(api.post(&format!("/clusters/{}/kubeconfig", id(&cluster)), json!({})).await.status, 200);
    assert!(server.terminate().await.success());

    let files =
        ["db", "db-wal"].map(|end| fs::read(dir.join(format!("quarterdeck.{end}"))).unwrap_or_default());
    let (stored, log) = (String::from_utf8_lossy(&files.concat()).into_owned(), server.log());
    assert!(stored.contains("user_data") && log.contains("ACK"));
    let secrets = [world.sandbox.secrets(), vec![SCRIPT.to_owned(), token.clone()]].concat();
    for (place, text) in [("a reply", replies), ("the log", log), ("the database", stored)] {
        assert_eq!(secrets.iter().find(|secret| text.contains(*secret)), None, "in {place}");
    }
}
