//! Replies recorded from a real Keystone and Magnum, played back.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::response::Response;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::TEMPLATES;
use quarterdeck_core::magnum::operation::{CREATE_CLUSTER, CREATE_GROUP, SHOW_CA, SIGN_CSR};
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_providers::{ErrorKind, Known, TypedSecrets};
use serde_json::json;
use x509_parser::pem::parse_x509_pem;

use crate::support::{Mock, REGION, answer, directory_in, step};

const WEB: &str = "feb9bde7-e642-44f6-b0cb-4095e821b4a4";
const FAILED: &str = "5e33a830-2597-4076-b33e-bdf552815e9f";
const GPU: &str = "4e08ee62-aa6b-45af-8827-dbf977285ef4";

/// The directory of recorded replies, and which of them the adapter has been given.
struct Recording {
    dir: PathBuf,
    played: Arc<Mutex<BTreeSet<String>>>,
}

impl Recording {
    /// Answers a path and query that has one of these endings with that status and file.
    async fn play(&self, replies: &'static [(&str, u16, &str)]) -> Mock {
        let (dir, played) = (self.dir.clone(), Arc::clone(&self.played));
        Mock::start(move |seen| {
            let login = [("/auth/tokens", 201, "keystone-token-appcred")];
            let asked = seen.uri.to_string();
            let Some((_, status, name)) = replies.iter().chain(&login).find(|(end, ..)| asked.ends_with(end))
            else {
                return unrecorded(&asked);
            };
            let file = format!("{name}.json");
            let text = std::fs::read_to_string(dir.join(&file)).unwrap();
            played.lock().unwrap().insert(file);
            Some(answer(*status, text.replace("http://127.0.0.1:18201", &seen.origin)))
        })
        .await
    }
}

/// The end of the recorded page, and the default groups, which were not recorded singly.
fn unrecorded(asked: &str) -> Option<Response> {
    match asked.split_once("/nodegroups/") {
        Some((_, group)) => Some(answer(200, json!({"uuid": group}))),
        None => asked.contains("marker=").then(|| answer(200, json!({"clusters": []}))),
    }
}

#[tokio::test]
async fn every_recorded_reply_is_understood() {
    let Some(shared) = directory_in("QUARTERDECK_TEST_SHARED") else { return };
    let recording = Recording { dir: shared.join("providers/magnum-replies"), played: Arc::default() };
    lists_translate(&recording).await;
    a_deep_read_translates(&recording).await;
    shelves_translate(&recording).await;
    writes_and_downloads_are_read(&recording).await;
    errors_keep_the_providers_whole_words(&recording).await;

    let files = std::fs::read_dir(&recording.dir)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(*recording.played.lock().unwrap(), files.collect());
}

async fn lists_translate(recording: &Recording) {
    let replies = &[("/detail", 200, "clusters-detail"), ("/clustertemplates", 200, "clustertemplates-list")];
    let mock = recording.play(replies).await;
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

    let template = connection.catalog(REGION, TEMPLATES, &Facts::default()).await.unwrap().unwrap().remove(1);
    assert_eq!(template.value, "d8703def-e666-49c4-bb5e-c541565d3a75");
    assert_eq!((template.label.as_str(), template.hint.as_deref()), ("k8s-v1.32.1", Some("v1.32.1")));
}

async fn a_deep_read_translates(recording: &Recording) {
    let replies = &[
        (WEB, 200, "cluster-show-in-progress"),
        (FAILED, 200, "cluster-show-failed"),
        ("/nodegroups", 200, "nodegroups-list"),
        (GPU, 200, "nodegroup-show"),
        ("nope", 404, "error-404-cluster"),
    ];
    let recorded = recording.play(replies).await;
    assert_eq!(recorded.connect("").read_cluster(REGION, "nope", &Known::default()).await.unwrap(), None);
    let cluster = recorded.connect("").read_cluster(REGION, WEB, &Known::default()).await.unwrap().unwrap();
    assert_eq!(cluster.summary.phase, Phase::Creating);
    let expected = json!({
        "name": "gpu", "phase": "ready", "provider_status": "CREATE_COMPLETE", "reason": null, "version": "v1.31.4",
        "size": 2, "min": 1, "max": 4, "role": "worker", "machine": "m1.large", "address": null,
        "created_at": "2027-01-01T02:01:51.855Z", "rolled_back": false,
    });
    assert_eq!((json!(cluster.children[2].summary), cluster.children[2].children.len()), (expected, 2));
    let failed = recorded.connect("").read_cluster(REGION, FAILED, &Known::default()).await.unwrap().unwrap();
    assert!(failed.summary.phase == Phase::Failed && failed.at("/faults/default-worker").is_string());
}

async fn shelves_translate(recording: &Recording) {
    let replies = &[
        ("/auth/tokens", 201, "keystone-token-password"),
        ("/clustertemplates", 200, "clustertemplates-list"),
        ("/clusters", 200, "clusters-list-page"),
        ("/Cluster", 200, "quota-default"),
        ("project_id=d70a90367dc24891baa092dc0d72e600", 200, "stats"),
        ("/mservices", 200, "mservices"),
    ];
    let mock = recording.play(replies).await;
    let connection = mock.connect("");
    assert_eq!(connection.standing(REGION).await.unwrap().traits["restricted"], false);
    for (kind, expected) in [
        (Kind::Template, "k8s-v1.31.4: v1.31.4, ubuntu-kube, public, 2"),
        (Kind::Quota, "demo: 3, 20, the cloud's default"),
        (Kind::Usage, "demo: 3, 10"),
        (Kind::Service, "magnum-conductor on lab: lab, no, "),
    ] {
        let item = connection.list_items(REGION, kind, &[]).await.unwrap().remove(0);
        let cells = (provider("magnum").unwrap().shelf(kind).unwrap().cells)(&item);
        let cells: Vec<String> = cells.into_iter().map(|cell| cell.value).collect();
        assert_eq!(format!("{}: {}", item.summary.name, cells.join(", ")), expected);
        assert_eq!(item.summary.phase, Phase::Ready);
    }
}

async fn writes_and_downloads_are_read(recording: &Recording) {
    let replies = &[
        ("/clusters", 202, "cluster-create-202"),
        ("/nodegroups", 202, "nodegroup-create-202"),
        ("/certificates/feb9bde7-e642-44f6-b0cb-4095e821b4a4", 200, "certificate-ca"),
        ("/certificates", 201, "certificate-signed-201"),
        (WEB, 200, "cluster-show"),
    ];
    let mock = recording.play(replies).await;
    let connection = mock.connect("");
    for (operation, id) in [(CREATE_CLUSTER, WEB), (CREATE_GROUP, GPU)] {
        let sent = connection
            .send(REGION, Some(WEB), &step(operation, None, json!({})), &TypedSecrets::default())
            .await;
        assert_eq!(sent.unwrap().created_id.as_deref(), Some(id));
    }
    for (operation, ending, is_ca) in [(SHOW_CA, "ca", true), (SIGN_CSR, "client", false)] {
        let step = step(operation, None, json!({"ca_cert_type": "kubernetes", "csr": "any"}));
        let file = connection.download(REGION, Some(WEB), &step).await.unwrap();
        assert_eq!(file.file_name, format!("web-feb9bde7-kubernetes-{ending}.pem"));
        assert_eq!(parse_x509_pem(file.text.as_bytes()).unwrap().1.parse_x509().unwrap().is_ca(), is_ca);
    }
}

async fn errors_keep_the_providers_whole_words(recording: &Recording) {
    let cases: [(&'static [_], _, _); 6] = [
        // What Magnum's root says, to a proxy that drops the path.
        (&[("/detail", 200, "versions")], ErrorKind::Provider, "not with what its API describes"),
        (&[("/detail", 403, "error-403-quota")], ErrorKind::Forbidden, "You may delete a cluster"),
        (&[("/detail", 400, "error-400-wrong-status")], ErrorKind::Invalid, "is not supported."),
        (&[("/detail", 400, "error-400-transient-list")], ErrorKind::Provider, "Value: '0'"),
        (&[("/detail", 401, "error-401-expired-token")], ErrorKind::Credential, "requires authentication"),
        (&[("/detail", 406, "error-406-microversion")], ErrorKind::Invalid, "supported version range"),
    ];
    for (replies, kind, words) in cases {
        let mock = recording.play(replies).await;
        let error = mock.connect("").list_clusters(REGION).await.unwrap_err();
        assert!(error.kind == kind && error.message.contains(words), "{error:?}");
    }
}
