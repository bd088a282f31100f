//! The replies that Selectel publishes with its Go client and its OpenAPI file, played back.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use quarterdeck_core::facts::Facts;
use quarterdeck_core::plan::{Goal, Step};
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::selectel::{ADMISSION_CONTROLLERS, FEATURE_GATES, VERSIONS, operation};
use quarterdeck_core::task::TaskState;
use quarterdeck_providers::{Known, TypedSecrets};
use serde_json::json;

use super::*;
use crate::support::directory_in;

const CLUSTER: &str = "dbe7559b-55d8-4f65-9230-6a22b985ff73";
const BASIC: &str = "763f1f5f-951e-48b2-abae-815a75ee747c";
const GROUP: &str = "a376745a-fbcb-413d-b418-169d059d79ce";
const LOCAL_GROUP: &str = "63ed5342-b22c-4c7a-9d41-c1fe4a142c13";
const NODE: &str = "203d0f8c-547d-48a7-98ed-3075254b8d4a";

struct Samples {
    dir: PathBuf,
    unread: Arc<Mutex<BTreeSet<String>>>,
}

impl Samples {
    /// Answers a path that has one of these endings with that file, and any other with the 404.
    async fn play(&self, replies: Vec<(&'static str, &'static str)>) -> Connection {
        let (dir, unread) = (self.dir.clone(), Arc::clone(&self.unread));
        mock(move |path| {
            let found = replies.iter().find(|(end, _)| path.ends_with(end));
            let (status, name) = found.map_or((404, "error-404.json"), |(_, name)| (200, name));
            unread.lock().unwrap().remove(name);
            (status, std::fs::read_to_string(dir.join(name)).unwrap())
        })
        .await
    }
}

#[tokio::test]
async fn every_published_reply_is_understood() {
    let Some(dir) = directory_in("QUARTERDECK_TEST_SHARED") else { return };
    let dir = dir.join("providers/selectel-replies");
    let names =
        std::fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let unread = Arc::new(Mutex::new(names.filter(|name| !name.ends_with(".md")).collect()));
    let samples = Samples { dir, unread };
    lists(&samples).await;
    let cluster = deep_reads(&samples).await;
    writes(&samples).await;

    let connection = samples.play(vec![("kubeconfig", "kubeconfig.yaml")]).await;
    let file = connection.kubeconfig(REGION, &cluster).await.unwrap();
    assert_eq!(file.file_name, "test-cluster-dbe7559b.kubeconfig");
    assert!(file.text.contains("https://203.0.113.101:6443") && !file.text.contains("kubernetes"));
    assert_eq!(connection.read_cluster(REGION, CLUSTER, &Known::default()).await.unwrap(), None);
    assert_eq!(*samples.unread.lock().unwrap(), BTreeSet::new());
}

async fn lists(samples: &Samples) {
    let replies = vec![
        ("clusters", "clusters-list.json"),
        ("kubeversions", "kubeversions.json"),
        ("feature-gates", "feature-gates.json"),
        ("admission-controllers", "admission-controllers.json"),
    ];
    let connection = samples.play(replies).await;
    for (region, name, version) in [("ru-3", "cluster1", "1.16.9"), ("ru-1", "testing", "1.17.6")] {
        let [Reading { summary, .. }] = &connection.list_clusters(region).await.unwrap()[..] else {
            panic!()
        };
        assert_eq!((&*summary.name, summary.version.as_deref()), (name, Some(version)));
        assert_eq!((summary.phase, summary.size), (Phase::Ready, None));
    }
    let catalog = async |name| connection.catalog(REGION, name, &Facts::default()).await.unwrap().unwrap();
    let default = catalog(VERSIONS).await.remove(0);
    assert!(default.value == "1.15.10" && default.document["is_default"] == true);
    for (name, switch) in [(FEATURE_GATES, "HPAScaleToZero"), (ADMISSION_CONTROLLERS, "RuntimeClass")] {
        let choice = catalog(name).await.into_iter().find(|choice| choice.value == switch).unwrap();
        assert!(choice.is_offered_for(&json!("1.16")) && !choice.is_offered_for(&json!("1.15")));
    }
}

async fn deep_reads(samples: &Samples) -> Reading {
    let replies = vec![
        (CLUSTER, "cluster-get.json"),
        ("nodegroups", "nodegroups-list.json"),
        (LOCAL_GROUP, "nodegroup-get-local-volume.json"),
        ("tasks", "tasks-list.json"),
    ];
    let read = samples
        .play(replies)
        .await
        .read_cluster(REGION, CLUSTER, &Known::fleets(&[LOCAL_GROUP.into()]))
        .await;
    let cluster = read.unwrap().unwrap();
    assert_eq!((cluster.summary.phase, cluster.summary.size), (Phase::Ready, Some(3)));
    assert_eq!(cluster.summary.created_at.unwrap().to_string(), "2020-02-13T09:18:32.057Z");
    let [listed, single] = [GROUP, LOCAL_GROUP].map(|id| cluster.child(Kind::Fleet, id).unwrap());
    assert_eq!((&*listed.summary.name, listed.summary.max), ("ru-1a · 99b6… · a376745a", None));
    assert_eq!((single.summary.min, single.summary.max), (Some(1), Some(10)));
    assert_eq!(single.at("/user_data"), "[redacted]");
    let node = &single.children[0].summary;
    assert_eq!((&*node.name, node.address.as_deref()), ("first-node", Some("198.51.100.101")));
    let tasks = cluster.tasks.as_ref().unwrap();
    assert!(tasks.iter().any(|task| task.kind == "cluster.upgrade" && task.state == TaskState::Failed));
    // The sample's eleven tasks have seven ids between them.
    assert_eq!(tasks.len(), 7);
    assert!(tasks.iter().all(|task| task.title != task.provider_kind), "a type is not known");

    let replies = vec![
        (BASIC, "cluster-get-basic-upgrading.json"),
        ("nodegroups", "nodegroups-list.json"),
        ("tasks", "tasks-list-error-details.json"),
    ];
    let basic =
        samples.play(replies).await.read_cluster(REGION, BASIC, &Known::default()).await.unwrap().unwrap();
    assert_eq!(basic.summary.phase, Phase::Updating);
    let outcomes: Vec<_> = basic.tasks.unwrap().into_iter().map(|task| (task.state, task.error)).collect();
    assert_eq!(outcomes, [(TaskState::Succeeded, None), (TaskState::Succeeded, None)]);

    single_task(samples).await;
    cluster
}

/// No published list has this task. It is asked for once only if the reply to that was understood.
async fn single_task(samples: &Samples) {
    let text = std::fs::read_to_string(samples.dir.join("task-get.json")).unwrap();
    let (unread, listed) =
        (Arc::clone(&samples.unread), serde_json::from_str::<Value>(&text).unwrap()["task"].take());
    let calls = Arc::new(Mutex::new(0));
    let counter = Arc::clone(&calls);
    let connection = mock(move |path| match path {
        "clusters/c" => ok(json!({"cluster": {"id": "c"}})),
        "clusters/c/nodegroups" => ok(json!({"nodegroups": null})),
        "clusters/c/tasks" => ok(json!({"tasks": [listed]})),
        _ => {
            unread.lock().unwrap().remove("task-get.json");
            *counter.lock().unwrap() += 1;
            (200, text.clone())
        }
    });
    let connection = connection.await;
    for _ in 0..2 {
        let tasks =
            connection.read_cluster(REGION, "c", &Known::default()).await.unwrap().unwrap().tasks.unwrap();
        assert_eq!((tasks[0].kind.as_str(), *calls.lock().unwrap()), ("cluster.create", 1));
    }
}

async fn writes(samples: &Samples) {
    let facts =
        Facts { fleet_id: Some(GROUP.into()), item: Some((Kind::Node, NODE.into())), ..Facts::default() };
    for (operation, reply, created) in [
        (operation::CREATE_CLUSTER, ("clusters", "cluster-create.json"), Some("1f4dfa6a")),
        (operation::CREATE_CLUSTER, ("clusters", "cluster-create-basic.json"), Some("effe751d")),
        (operation::UPGRADE_MINOR, ("upgrade-minor-version", "cluster-upgrade-minor.json"), None),
        // Each of these reads its target first.
        (operation::EDIT_GROUP, (GROUP, "nodegroup-get.json"), None),
        (operation::DELETE_NODE, (NODE, "node-get.json"), None),
    ] {
        let (connection, step) =
            (samples.play(vec![reply]).await, Step::new("", operation, &facts, json!({}), Goal::Gone));
        let receipt = connection.send(REGION, Some(CLUSTER), &step, &TypedSecrets::default()).await.unwrap();
        assert_eq!(receipt.created_id.as_ref().map(|id| &id[..8]), created);
    }
}
