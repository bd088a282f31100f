//! The official `openstack coe` client, which the lab installs, manages a cluster in the sandbox.

use std::path::Path;
use std::time::Duration;

use quarterdeck_sandbox::Options;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::client::Rig;

#[tokio::test]
async fn the_official_client_manages_a_cluster() {
    let Some(lab) = std::env::var_os("QUARTERDECK_TEST_LAB") else {
        assert!(std::env::var_os("CI").is_none(), "QUARTERDECK_TEST_LAB is not set; ./dev test sets it");
        return eprintln!("skipped: QUARTERDECK_TEST_LAB is not set");
    };
    let rig = Rig::start(Options { delay: Duration::ZERO, ..Options::default() }).await;
    let dir = rig.dir.path();
    let run = async |program: &Path, arguments: &str| {
        let mut command = Command::new(program);
        command
            .args(arguments.split(' '))
            .current_dir(dir)
            .env_clear()
            .env("HOME", dir)
            .env("SHELL", "/bin/sh");
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let output = command.env("OS_CLIENT_CONFIG_FILE", dir.join("clouds.yaml")).output().await.unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default()
    };
    let client = Path::new(&lab).join("openstack");
    let coe = async |arguments: &str| run(&client, &format!("--os-cloud lab-password coe {arguments}")).await;

    coe("cluster create web --cluster-template k8s-v1.31.4 --node-count 2 --keypair lab-key").await;
    let listed = coe("cluster list -f json").await;
    assert_eq!(
        json!([listed[0]["name"], listed[0]["status"], listed[0]["node_count"]]),
        json!(["web", "CREATE_COMPLETE", 2])
    );

    coe("nodegroup create web gpu --node-count 1 --max-nodes 4 --flavor m1.large").await;
    coe("cluster resize web 3 --nodegroup gpu").await;
    let group = coe("nodegroup show web gpu -f json").await;
    assert_eq!(
        json!([group["node_count"], group["max_node_count"], group["flavor_id"]]),
        json!([3, 4, "m1.large"])
    );

    coe("cluster upgrade web k8s-v1.32.1").await;
    assert_eq!(rig.web("coe_version"), "v1.32.1");

    coe("cluster config web --dir . --output-certs").await;
    assert!(
        std::fs::read_to_string(dir.join("config"))
            .unwrap()
            .contains(rig.web("api_address").as_str().unwrap())
    );
    run(Path::new("openssl"), "verify -CAfile ca.pem cert.pem").await;

    coe("cluster delete web").await;
    assert_eq!(rig.sandbox.magnum().cluster("web"), None);
}
