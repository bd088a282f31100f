//! The replies that Alibaba publishes, or that were assembled from its SDK's examples, played back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use quarterdeck_core::secret::REDACTED;
use quarterdeck_core::task::{Report, TaskState};

use super::*;
use crate::support::directory_in;

const CLUSTER: &str = "c82e6987e2961451182edacd74faf****";
const POOL: &str = "np615c0e0966124216a0412e10afe0****";
const NODES_POOL: &str = "np0794239424a84eb7a95327369d56****";

/// Each file's name and text, and the names of those not yet played.
#[derive(Clone)]
struct Samples(BTreeMap<String, String>, Arc<Mutex<BTreeSet<String>>>);

impl Samples {
    /// Answers each call with the sample that `choose` names for it.
    async fn play(&self, choose: impl Fn(&Call) -> String + Send + Sync + 'static) -> Connection {
        let Self(files, unplayed) = self.clone();
        let gateway = Gateway::start(move |call| {
            // The samples are not of one cluster, so the node's pool has none.
            if call.is("DescribeClusterNodePoolDetail") && !call.uri.path().contains("np615") {
                return ok(&pool(if call.uri.path().contains("np079") { NODES_POOL } else { "np1" }));
            }
            let (name, text) =
                files.iter().find(|(name, _)| name.split('.').next() == Some(&choose(call)))?;
            unplayed.lock().unwrap().remove(name);
            let status = if name.starts_with("error") { StatusCode::BAD_REQUEST } else { StatusCode::OK };
            Some((status, text.clone()).into_response())
        });
        gateway.await.connect()
    }
}

#[tokio::test]
async fn every_sample_reply_is_understood() {
    let Some(dir) = directory_in("QUARTERDECK_TEST_SHARED") else { return };
    let paths = std::fs::read_dir(dir.join("providers/ack-replies")).unwrap().map(|entry| entry.unwrap());
    let files =
        paths.map(|it| (it.file_name().into_string().unwrap(), std::fs::read_to_string(it.path()).unwrap()));
    let files = BTreeMap::from_iter(files.filter(|(name, _)| !name.ends_with(".md")));
    let unplayed = Arc::new(Mutex::new(files.keys().cloned().collect()));
    let samples = Samples(files, unplayed);

    let connection = samples.play(|call| call.action.clone()).await;
    let [listed] = connection.list_clusters("cn-beijing").await.unwrap().try_into().unwrap();
    assert_eq!((listed.summary.name.as_str(), listed.summary.size), ("test-cluster", Some(2)));
    assert_eq!(listed.summary.created_at.unwrap().to_string(), "2020-12-01T12:40:40.000Z");
    let cluster = deep_read(&connection).await;
    task(&connection).await;
    let [version] =
        connection.catalog(REGION, "versions", &Facts::default()).await.unwrap().unwrap().try_into().unwrap();
    assert!(version.value == "1.31.1-aliyun.1" && version.document["runtimes"][0]["name"] == "docker");
    // The sample's `config` is cut short.
    assert_error!(
        connection.kubeconfig(REGION, &cluster).await.err().unwrap(),
        Provider,
        "is not a kubeconfig"
    );
    writes(&samples).await;
    assert_eq!(*samples.1.lock().unwrap(), BTreeSet::new());
}

async fn deep_read(connection: &Connection) -> Reading {
    let known = Known::fleets(&[NODES_POOL.to_owned()]);
    let cluster = connection.read_cluster(REGION, CLUSTER, &known).await.unwrap().unwrap();
    assert!(cluster.gaps.is_empty(), "{:?}", cluster.gaps);
    assert_eq!(
        (cluster.summary.phase, cluster.summary.version.as_deref()),
        (Phase::Ready, Some("1.32.1-aliyun.1"))
    );
    assert!(!cluster.document.to_string().contains(REDACTED));

    let pool = cluster.child(Kind::Fleet, POOL).unwrap();
    let summary = &pool.summary;
    assert_eq!(
        json!([summary.name, summary.size, summary.min, summary.max, summary.version]),
        json!(["default-nodepool", 3, 1, 10, "1.33.3-aliyun.1"])
    );
    assert_eq!(pool.at("/node_config/kubelet_configuration/maxPods"), 110);
    for path in
        ["/kubernetes_config/user_data", "/kubernetes_config/pre_user_data", "/scaling_group/login_password"]
    {
        assert_eq!(pool.at(path), REDACTED);
    }
    assert_eq!(pool.document.to_string().matches(REDACTED).count(), 3);

    let node = &cluster
        .child(Kind::Fleet, NODES_POOL)
        .unwrap()
        .child(Kind::Node, "i-2vcckdmxp7u0urj2****")
        .unwrap()
        .summary;
    assert_eq!(
        json!([node.name, node.phase, node.address, node.reason]),
        json!(["cn-chengdu.192.168.0.36", "ready", "192.168.0.36", null])
    );
    let policy = cluster.child(Kind::Policy, "ACKPSPCapabilities/no-env-var-secrets-****").unwrap();
    assert_eq!(*policy.at("/parameters"), json!({"restrictedNamespaces": ["test"]}));
    let event = &cluster.children_of(Kind::Event).next().unwrap().summary;
    assert_eq!(json!([event.name, event.created_at]), json!(["Started", "2025-05-14T02:00:56.000Z"]));
    let [task] = cluster.tasks.clone().unwrap().try_into().unwrap();
    assert_eq!((task.state, task.report, task.error), (TaskState::Succeeded, Report::Unread, None));
    assert_eq!(task.ended_at.unwrap().to_string(), "2022-08-03T02:12:03.482Z");
    cluster
}

async fn task(connection: &Connection) {
    let task = connection.read_task(REGION, "T-5faa48fb31b6b8078d000006").await.unwrap().unwrap();
    assert_eq!((task.state, task.kind.as_str(), task.fleet_id), (TaskState::Running, "fleet.scale", None));
    let Report::Read(report) = task.report else { panic!("no report") };
    let (stage, event) = (&report.stages[0], &report.events[0]);
    assert_eq!(
        json!([stage.name, stage.started_at, stage.local_start]),
        json!(["DrainNodes", null, "2022-12-15 23:00:00"])
    );
    assert_eq!(json!([event.at, event.level]), json!(["2022-11-29T07:17:09.286Z", "Normal"]));
    assert_eq!((report.results[0].item.as_str(), report.results[0].state), ("i-xxx", TaskState::Succeeded));
}

async fn writes(samples: &Samples) {
    let answered_with = async |sample: &'static str, operation| {
        let connection =
            samples.play(move |call| if call.method == "GET" { "" } else { sample }.to_owned()).await;
        send(&connection, step(operation, json!({}))).await
    };
    // The start of the new resource's id, of the task's and of the request's. The last two calls are never
    // made, so their samples answer the nearest that is.
    for (sample, operation, expected) in [
        ("CreateCluster", None, ["cb95", "T-5a", "687C"]),
        ("DeleteCluster", None, ["", "T-5a", "687C"]),
        ("UpgradeCluster", None, ["", "T-5f", "0527"]),
        ("CreateClusterNodePool", None, ["np31", "", ""]),
        ("ModifyNodePoolNodeConfig", None, ["", "T-5f", "D763"]),
        ("UpgradeClusterNodepool", None, ["", "T-5f", "2D69"]),
        ("ScaleClusterNodePool", Some("ModifyClusterNodePool"), ["", "T-5f", ""]),
        ("ListTagResources", Some("TagResources"), ["", "", "E368"]),
    ] {
        let receipt = answered_with(sample, operation.unwrap_or(sample)).await.unwrap();
        let ids = [receipt.created_id, receipt.task_id, receipt.request_id];
        assert_eq!(ids.map(|id| format!("{:.4}", id.unwrap_or_default())), expected, "{sample}");
    }
    let Err(SendError::NotNow(error)) = answered_with("error-throttling", "DeleteCluster").await else {
        panic!("not put off")
    };
    assert_error!(error, Throttled, "user flow control");
}
