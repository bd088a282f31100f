//! Secrets go to the provider and never come back, even when it echoes them.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::operation::CREATE_CLUSTER;
use quarterdeck_core::secret::REDACTED;
use quarterdeck_providers::{Known, SendError, TypedSecrets};
use quarterdeck_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use crate::support::{Backend, REGION, Target, eventually, step};

fn typed(secrets: Value) -> TypedSecrets {
    TypedSecrets::new(serde_json::from_value(secrets).unwrap())
}

#[tokio::test]
async fn typed_secrets_fill_the_marks_and_nothing_else() {
    let backend = Backend::sandbox().await;
    let connection = backend.member();
    let labels = json!({"a/password": REDACTED, "token": REDACTED});
    let create = step(
        CREATE_CLUSTER,
        None,
        json!({"name": "web", "cluster_template_id": "k8s-v1.31.4", "labels": labels}),
    );
    for incomplete in [json!({}), json!({"/labels/a~1password": "x", "/labels/token": null})] {
        let sent = connection.send(REGION, None, &create, &typed(incomplete)).await;
        assert!(matches!(sent, Err(SendError::Refused(_))) && backend.sim().requests().is_empty());
    }

    let secrets =
        typed(json!({"/labels/a~1password": "typed-marker-1", "/labels/token": 1234, "/name": "other"}));
    let id = connection.send(REGION, None, &create, &secrets).await.unwrap().created_id.unwrap();
    let sent = backend.sim().writes().remove(0).body;
    assert_eq!(
        (&sent["name"], &sent["labels"]),
        (&json!("web"), &json!({"a/password": "typed-marker-1", "token": "1234"}))
    );

    // A connection that never handled the secret, as after a restart, knows it from the labels.
    let later = backend.member();
    let cluster = Target::new(&later, Some(&id));
    eventually(async || cluster.look().await).await;
    backend.sim().magnum().set_cluster(&id, "status", "UPDATE_FAILED").unwrap();
    backend.sim().magnum().set_cluster(&id, "status_reason", "helm --set p=typed-marker-1").unwrap();
    let read = cluster.read().await;
    assert_eq!(
        (read.at("/labels"), read.summary.reason.as_deref()),
        (&labels, Some("helm --set p=[redacted]"))
    );
    assert!(!json!(read).to_string().contains("typed-marker"));

    let echo = json!({"errors": [{"detail": format!("Bad request {sent}")}]});
    backend.sim().inject(Fault::once("POST", "/v1/clusters", Effect::fail(400, echo)));
    let error = connection.send(REGION, None, &create, &secrets).await.unwrap_err().to_string();
    assert!(
        error.contains("Bad request") && !error.contains("typed-marker") && !error.contains("1234"),
        "{error}"
    );
}

#[tokio::test]
async fn echoed_credentials_and_tokens_are_scrubbed() {
    let backend = Backend::sandbox().await;
    let (connection, sandbox) = (backend.member(), backend.sim());
    let id = sandbox.magnum().add_cluster("web");
    connection.list_clusters(REGION).await.unwrap();
    let token = sandbox.requests().pop().unwrap().headers.remove("x-auth-token").unwrap();
    let password = backend.auth("lab-password")["password"].as_str().unwrap().to_owned();
    let echo = format!("sent {token} and {password} via https://me:pw@proxy/{}", "x".repeat(5000));
    sandbox.magnum().set_cluster(&id, "status", "UPDATE_FAILED").unwrap();
    sandbox.magnum().set_cluster(&id, "status_reason", echo.as_str()).unwrap();
    sandbox.magnum().set_group(&id, "default-worker", "notes", json!([{"text": echo}])).unwrap();

    let cluster = connection.read_cluster(REGION, &id, &Known::default()).await.unwrap().unwrap();
    assert!(cluster.summary.reason.as_ref().unwrap().len() < 2100);
    let mut shown =
        vec![json!(cluster).to_string(), json!(connection.list_clusters(REGION).await.unwrap()).to_string()];
    sandbox.inject(Fault::new("", Effect::fail(403, json!({"error": {"message": echo}}))));
    shown.extend([
        connection.list_clusters(REGION).await.unwrap_err().message,
        connection.read_cluster(REGION, &id, &Known::default()).await.unwrap_err().message,
        connection.catalog(REGION, "templates", &Facts::default()).await.unwrap_err().message,
        connection.kubeconfig(REGION, &cluster).await.err().unwrap().message,
    ]);
    for text in shown {
        assert!(text.contains("sent [redacted] and [redacted] via https://[redacted]@proxy"), "{text}");
        assert!(!text.contains(&token) && !text.contains(&password) && !text.contains("me:pw"));
    }
    assert!(!backend.member().log_in().await.unwrap_err().message.contains(&password));
}

#[tokio::test]
async fn a_password_that_is_a_common_word_mangles_nothing() {
    for word in ["admin", "demo", "a", "COMPLETE", "kubernetes"] {
        let backend = Backend::sandbox().await;
        let id = backend.sim().magnum().add_cluster(word);
        let before = Target::new(&backend.member(), Some(&id)).read().await;
        backend.sim().magnum().set_password("demo", word).unwrap();
        let connection = backend.connect("lab-password", &format!("password = '{word}'"));
        assert_eq!(Target::new(&connection, Some(&id)).read().await, before);
    }
}
