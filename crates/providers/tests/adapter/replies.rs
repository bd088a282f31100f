//! Replies recorded from a real Keystone and Magnum, played back.

use quarterdeck_core::magnum::TEMPLATES;
use quarterdeck_core::resource::Phase;
use quarterdeck_providers::ErrorKind;
use serde_json::json;

use crate::support::{Mock, REGION, answer, directory_in};

const WEB: &str = "feb9bde7-e642-44f6-b0cb-4095e821b4a4";
const GPU: &str = "4e08ee62-aa6b-45af-8827-dbf977285ef4";

/// Answers a path that has one of these endings with that status and file.
async fn play(replies: &'static [(&str, u16, &str)]) -> Option<Mock> {
    let dir = directory_in("QUARTERDECK_TEST_SHARED")?.join("providers/magnum-replies");
    let mock = Mock::start(move |seen| {
        // Only one of the recorded list's groups was recorded singly.
        if seen.uri.path().ends_with("/nodegroups") {
            return Some(answer(200, json!({"nodegroups": [{"uuid": GPU}]})));
        }
        let login = [("/auth/tokens", 201, "keystone-token-appcred")];
        let (_, status, name) =
            replies.iter().chain(&login).find(|(end, ..)| seen.uri.path().ends_with(end))?;
        let text = std::fs::read_to_string(dir.join(format!("{name}.json"))).unwrap();
        Some(answer(*status, text.replace("http://127.0.0.1:18201", &seen.origin)))
    });
    Some(mock.await)
}

#[tokio::test]
async fn lists_translate() {
    let replies = &[("/detail", 200, "clusters-detail"), ("/clustertemplates", 200, "clustertemplates-list")];
    let Some(mock) = play(replies).await else { return };
    let connection = mock.connect("");
    assert_eq!(connection.log_in().await.unwrap().account_name, "demo");
    assert_eq!(connection.standing(REGION).await.unwrap().traits["restricted"], true);

    let clusters = connection.list_clusters(REGION).await.unwrap();
    let expected = json!({
        "name": "web", "phase": "ready", "provider_status": "CREATE_COMPLETE", "reason": null, "version": "v1.31.4",
        "size": 2, "min": null, "max": null, "role": null, "machine": null, "address": "https://127.0.0.1:18202",
        "created_at": "2027-01-01T02:01:39.539Z", "rolled_back": false,
    });
    assert_eq!(json!(clusters[0].summary), expected);
    let failed = &clusters[1].summary;
    assert_eq!((failed.phase, failed.version.as_deref()), (Phase::Failed, Some("v1.31.4")));
    assert!(failed.reason.as_ref().unwrap().starts_with("Quota exceeded for cores"));

    let template = connection.catalog(REGION, TEMPLATES, None).await.unwrap().unwrap().remove(1);
    assert_eq!(template.value, "d8703def-e666-49c4-bb5e-c541565d3a75");
    assert_eq!((template.label.as_str(), template.hint.as_deref()), ("k8s-v1.32.1", Some("v1.32.1")));
}

#[tokio::test]
async fn a_deep_read_translates() {
    let replies = &[
        (WEB, 200, "cluster-show-in-progress"),
        (GPU, 200, "nodegroup-show"),
        ("nope", 404, "error-404-cluster"),
    ];
    let Some(recorded) = play(replies).await else { return };
    assert_eq!(recorded.connect("").read_cluster(REGION, "nope", &[]).await.unwrap(), None);
    let cluster = recorded.connect("").read_cluster(REGION, WEB, &[]).await.unwrap().unwrap();
    assert_eq!(cluster.summary.phase, Phase::Creating);
    let expected = json!({
        "name": "gpu", "phase": "ready", "provider_status": "CREATE_COMPLETE", "reason": null, "version": "v1.31.4",
        "size": 2, "min": 1, "max": 4, "role": "worker", "machine": "m1.large", "address": null,
        "created_at": "2027-01-01T02:01:51.855Z", "rolled_back": false,
    });
    assert_eq!((json!(cluster.children[0].summary), cluster.children[0].children.len()), (expected, 2));
}

#[tokio::test]
async fn errors_keep_the_providers_whole_words() {
    let cases: [(&'static [_], _, _); 5] = [
        (&[("/detail", 403, "error-403-quota")], ErrorKind::Forbidden, "You may delete a cluster"),
        (&[("/detail", 400, "error-400-wrong-status")], ErrorKind::Invalid, "is not supported."),
        (&[("/detail", 400, "error-400-transient-list")], ErrorKind::Provider, "Value: '0'"),
        (&[("/detail", 401, "error-401-expired-token")], ErrorKind::Credential, "requires authentication"),
        (&[("/detail", 406, "error-406-microversion")], ErrorKind::Invalid, "supported version range"),
    ];
    for (replies, kind, words) in cases {
        let Some(mock) = play(replies).await else { return };
        let error = mock.connect("").list_clusters(REGION).await.unwrap_err();
        assert!(error.kind == kind && error.message.contains(words), "{error:?}");
    }
}
