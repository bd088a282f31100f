//! Alibaba's own Python SDK works against the sandbox.

use std::collections::BTreeSet;
use std::time::Duration;

use quarterdeck_sandbox::{Ack, Options, Sandbox};
use serde_json::json;
use tokio::process::Command;

#[tokio::test]
async fn the_official_sdk_makes_every_call_and_reads_every_reply_whole() {
    let Some(python) = super::path_in("QUARTERDECK_TEST_ACK_SDK") else { return };
    let options = Options { delay: Duration::ZERO, page_limit: 2, ..Options::default() };
    let (sandbox, home) = (Sandbox::start(options).await.unwrap(), tempfile::tempdir().unwrap());
    let (ack, keys) = (sandbox.ack(), sandbox.ack().keys());
    let setup = json!({
        "endpoint": ack.url().strip_prefix("http://"), "control": sandbox.control_url(),
        "id": keys.id, "secret": keys.secret, "role": Ack::ROLE_ARN,
    });
    let output = Command::new(python)
        .args([
            "-I",
            "-X",
            "utf8",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/drive_ack.py"),
            &setup.to_string(),
        ])
        .current_dir(&home)
        .env_clear()
        .env("HOME", home.path())
        .env("ALIBABA_CLOUD_ECS_METADATA_DISABLED", "true")
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let succeeded = String::from_utf8(output.stdout).unwrap();
    assert_eq!(BTreeSet::from_iter(succeeded.lines()), BTreeSet::from_iter(Ack::actions()));
}
