//! The binary, on a real kube-apiserver.

use std::fs;

use quarterdeck_tests::{KubeLab, id, items};
use serde_json::{Value, json};

use crate::process::{Running, run};

#[tokio::test]
async fn no_deploy_key_or_dsn_reaches_a_reply_the_log_or_the_database() {
    let Some(lab) = KubeLab::start() else { return };
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let file = lab.path("token.kubeconfig");
    let vars = [("KUBECONFIG", file.to_str().unwrap())];
    assert_eq!(run(dir, "init", &vars).await.code, Some(0));
    let checked = run(dir, "check", &[]).await;
    assert!(checked.code == Some(0) && checked.out.contains("token (global): 1 cluster"), "{checked:?}");
    let config = fs::read_to_string(dir.join("quarterdeck.toml")).unwrap();
    fs::write(dir.join("quarterdeck.toml"), config + "refresh = '1s'\n").unwrap();

    // As Helm or kubectl leaves it: with the key inline, and an older one in the annotation.
    lab.kubectl("create namespace pl");
    lab.start_operator();
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"env": [{"name": "API_TOKEN", "value": "MARKER-in-a-patch"}]}]}}}});
    let spec = json!({"deployKey": "MARKER-applied-key", "patches": {"kelvin": patch.to_string()}, "dataCollectorParams": {"customPEMFlags": {"PL_PASSWORD": "MARKER-in-a-flag"}}});
    lab.apply(&json!({"apiVersion": "px.dev/v1alpha1", "kind": "Vizier", "metadata": {"name": "pixie", "namespace": "pl"}, "spec": spec}));
    lab.set_spec(json!({"deployKey": "MARKER-inline-key"}));
    lab.deploy("MQ==");

    let mut server = Running::start(dir, "serve --listen 127.0.0.1:0", &[("QUARTERDECK_LOG", "trace")]);
    let api = server.admin("a password for tests only").await;
    let cluster = api.cluster("token@lab").await;
    let vizier = api.get_until("/viziers", |page| page["total"] == 1).await["items"][0].clone();
    let message = "MARKER-inline-key, MARKER-applied-key and MARKER-dsn-key were refused at https://MARKER-dsn-key@sentry.example.com/77001";
    lab.set_status(json!({"vizierPhase": "Unhealthy", "vizierReason": "Novel", "message": message, "sentryDSN": "https://MARKER-dsn-key@sentry.example.com/77001"}));
    let ill = api.get_until("/viziers", |page| page["items"][0]["phase"] == "failed").await;
    assert_eq!(
        ill["items"][0]["explanation"],
        "[redacted], [redacted] and [redacted] were refused at [redacted]"
    );

    let apply = async |plan: Value, secrets: Value| {
        api.post(
            &format!("/plans/{}/apply", id(&plan)),
            json!({"confirm": plan["confirm"], "secrets": secrets}),
        )
        .await
        .expect(202)
    };
    let typed = patch.to_string().replace("in-a-patch", "typed-in-a-patch");
    let plan = api.plan("vizier.edit", &vizier, json!({"spec": {"patches": {"vizier-pem": typed}}})).await;
    let task = apply(plan, json!({"/spec/patches/vizier-pem": typed})).await;
    quarterdeck_tests::until(
        async || lab.vizier()["spec"].clone(),
        |spec| spec["patches"]["vizier-pem"] == typed,
    )
    .await;
    assert_eq!(
        [&lab.vizier()["spec"]["deployKey"], &lab.vizier()["spec"]["patches"]["kelvin"]],
        [&json!("MARKER-inline-key"), &spec["patches"]["kelvin"]]
    );
    lab.deploy("Mg==");
    api.outcome(&task, "succeeded").await;
    for path in [format!("/items/{}", id(&vizier)), format!("/forms/vizier.edit?target={}", id(&vizier))] {
        api.get(&path).await;
    }
    api.change("vizier.delete", &vizier, json!({})).await;

    // A key in the wrong field is refused, and one in the right field goes into a Secret.
    for field in ["customDeployKeySecret", "clusterName"] {
        api.try_plan("vizier.create", &cluster, json!({"spec": {field: "px-dep-marker-astray"}}))
            .await
            .expect(422);
    }
    let plan = api.plan("vizier.create", &cluster, json!({"spec": {"deployKey": "MARKER-typed-key"}})).await;
    let task = apply(plan, json!({"/spec/deployKey": "MARKER-typed-key"})).await;
    quarterdeck_tests::until(async || lab.vizier(), Value::is_object).await;
    lab.deploy("MQ==");
    api.outcome(&task, "succeeded").await;
    for task in items(&api.get("/tasks").await) {
        for part in ["", "/report", "/context"] {
            api.get(&format!("/tasks/{}{part}", id(task))).await;
        }
    }
    for path in ["/overview", "/viziers?deleted=true", "/faults", "/audit", "/tasks.csv", "/tasks.json"] {
        api.get(path).await;
    }
    assert!(server.terminate().await.success());

    let stored = ["quarterdeck.db", "quarterdeck.db-wal"]
        .map(|name| fs::read(dir.join(name)).unwrap_or_default())
        .concat();
    let (replies, stored, log) =
        (api.transcript.lock().unwrap().clone(), String::from_utf8_lossy(&stored).into_owned(), server.log());
    assert!(stored.contains("pixie-deploy-key") && log.contains("TRACE"));
    let token = lab.read("token.kubeconfig").split("token: ").nth(1).unwrap().trim().to_owned();
    // The third is how base64 of a marker begins.
    for secret in ["MARKER", "marker-", "TUFSS0VS", "example.com/77001", &token] {
        for (place, text) in [("a reply", &replies), ("the log", &log), ("the database", &stored)] {
            assert_eq!(text.lines().find(|line| line.contains(secret)), None, "{secret} is in {place}");
        }
    }

    lab.down();
    let checked = run(dir, "check", &[]).await;
    assert!(
        checked.code == Some(1) && checked.out.contains("(token@lab): The Kubernetes API at"),
        "{checked:?}"
    );
}
