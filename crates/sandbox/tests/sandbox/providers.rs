//! Several providers in one sandbox: their shares of the estate, and faults and a log that tell them apart.

use std::collections::{BTreeSet, HashMap};

use quarterdeck_sandbox::{Effect, Fault, Options, Sandbox};
use serde_json::{Value, json};

use crate::client::{Api, Rig, http, read};
use crate::{cloudfleet, selectel};

async fn estate(clusters: usize, providers: &[&str]) -> Rig {
    let providers = providers.iter().map(ToString::to_string).collect();
    Rig::start(Options { clusters, providers, ..Options::default() }).await
}

async fn listed(api: Api, pointer: &str) -> Vec<Value> {
    api.get("/clusters").await.1.pointer(pointer).unwrap().as_array().cloned().unwrap_or_default()
}

/// The clusters of Selectel and of Cloudfleet.
async fn clusters(sandbox: &Sandbox) -> [Vec<Value>; 2] {
    let mut shop = listed(selectel::region(sandbox, "ru-3").await, "/clusters").await;
    shop.extend(listed(selectel::region(sandbox, "ru-7").await, "/clusters").await);
    [shop, listed(cloudfleet::log_in(sandbox).await, "").await]
}

fn statuses(items: &[Value]) -> Vec<&str> {
    Vec::from_iter(BTreeSet::from_iter(items.iter().map(|item| item["status"].as_str().unwrap())))
}

#[tokio::test]
async fn the_chosen_providers_share_the_estate_and_get_connections() {
    let cases: [(&[&str], _, &[&str]); 3] = [
        (&[], [9, 5, 4, 4], &["asia", "edge", "onprem", "science", "shop", "staging"]),
        (&["magnum"], [25, 0, 0, 0], &["science", "staging"]),
        (&["cloudfleet", "selectel"], [0, 13, 12, 0], &["edge", "shop"]),
    ];
    for (providers, shares, connections) in cases {
        let rig = estate(25, providers).await;
        let magnum = if shares[0] > 0 { rig.session("lab-admin").await.clusters().await.len() } else { 0 };
        let [shop, edge] = clusters(&rig.sandbox).await;
        assert_eq!([magnum, shop.len(), edge.len(), rig.sandbox.ack().clusters().len()], shares);
        let config: toml::Table = rig.connections.parse().unwrap();
        assert_eq!(Vec::from_iter(config["connections"].as_table().unwrap().keys()), connections);
        assert!(rig.sandbox.secrets().iter().all(|secret| !rig.connections.contains(secret)));
        for file in std::fs::read_dir(rig.dir.path()).unwrap() {
            let name = file.unwrap().file_name().into_string().unwrap();
            assert!(name == "control-url" || Sandbox::FILES.contains(&&*name), "{name}");
        }
    }
    let unknown = Sandbox::start(Options { providers: vec!["gke".into()], ..Options::default() }).await;
    assert!(
        unknown
            .err()
            .unwrap()
            .to_string()
            .ends_with("gke; it has magnum, selectel, cloudfleet, ack, kubernetes")
    );
}

#[tokio::test]
async fn the_demos_estate_is_varied_and_the_same_in_every_run() {
    let mut runs = Vec::new();
    for _ in 0..2 {
        let Rig { sandbox, .. } = estate(34, &[]).await;
        let [shop, edge] = clusters(&sandbox).await;
        let ids = shop.iter().map(|cluster| cluster["id"].as_str().unwrap());
        let groups: Vec<_> = ids.clone().flat_map(|id| sandbox.selectel().groups(id)).collect();
        let tasks: Vec<_> = ids.flat_map(|id| sandbox.selectel().tasks(id)).collect();
        assert_eq!(statuses(&shop), ["ACTIVE", "MAINTENANCE", "PENDING_UPGRADE_MINOR_VERSION"]);
        assert_eq!(statuses(&groups), ["ACTIVE", "ERROR", "PENDING_SCALE_UP"]);
        assert_eq!(statuses(&tasks), ["DONE", "ERROR", "IN_PROGRESS"]);
        assert_eq!(statuses(&edge), ["creating", "deployed", "disabled", "updating"]);
        runs.push(Vec::from_iter([shop, groups, tasks, edge].concat().iter().map(|item| item["id"].clone())));
    }
    assert_eq!(runs[0], runs[1]);
}

#[tokio::test]
async fn history_is_shared_by_the_providers_without_a_feed() {
    for clusters in [1, 3, 24] {
        let rig = estate(clusters, &[]).await;
        for events in [0, 1, 7, 5000] {
            assert_eq!(rig.sandbox.history(events).count(), events, "{clusters} clusters");
        }
    }
    let Rig { sandbox, .. } = estate(12, &["selectel", "cloudfleet"]).await;
    let mut events: Vec<_> = sandbox.history(200).collect();
    events.sort_by_key(|event| event.ended_at_ms);
    assert!(events.len() == 200 && events.iter().all(|event| event.connection == "edge"));
    let mut values = HashMap::new();
    for event in &events {
        let (pointer, from, to) = &event.changes[0];
        let previous = values.insert((&event.cluster_id, &event.fleet_name, pointer), to);
        assert!(from != to && previous.is_none_or(|previous| previous == from), "{event:?}");
    }
    for ((cluster, fleet, pointer), value) in values {
        let edge = sandbox.cloudfleet();
        let present =
            fleet.as_ref().map_or_else(|| edge.cluster(cluster), |fleet| edge.fleet(cluster, fleet));
        assert_eq!(present.unwrap().pointer(pointer), Some(value));
    }
}

#[tokio::test]
async fn faults_and_the_log_know_the_service() {
    let Rig { sandbox, .. } = estate(0, &[]).await;
    let apis = [
        selectel::region(&sandbox, "ru-3").await,
        selectel::region(&sandbox, "ru-7").await,
        cloudfleet::log_in(&sandbox).await,
    ];
    for (service, expected) in
        [("selectel/ru-7", [200, 500, 200]), ("selectel", [500, 500, 200]), ("cloudfleet", [200, 200, 500])]
    {
        sandbox.clear_faults();
        sandbox.clear_requests();
        sandbox.inject(Fault::new("/v1", Effect::fail(500, "down")).service(service));
        for (api, status) in apis.iter().zip(expected) {
            assert_eq!(api.get("/clusters").await.0, status, "{service}");
        }
    }
    let log =
        Value::from_iter(sandbox.requests().iter().map(|request| json!([request.service, request.reply])));
    let empty = r#"{"clusters":null}"#;
    assert_eq!(log, json!([["selectel/ru-3", empty], ["selectel/ru-7", empty], ["cloudfleet", "down"]]));
}

#[tokio::test]
async fn the_log_keeps_only_the_latest_large_replies() {
    let Rig { sandbox, .. } = estate(0, &[]).await;
    let api = cloudfleet::log_in(&sandbox).await;
    sandbox.inject(Fault::new("/v1", Effect::fail(500, "x".repeat(12 << 20))));
    for _ in 0..3 {
        api.request("GET", "/clusters").send().await.unwrap();
    }
    let kept = Vec::from_iter(sandbox.requests().iter().map(|request| request.reply.is_some()));
    assert_eq!(kept, [false, false, true, true]);
}

#[tokio::test]
async fn the_control_api_reaches_each_provider() {
    let Rig { sandbox, .. } = estate(0, &[]).await;
    let run = async |provider: &str, command: Value| {
        read(
            http().post(format!("{}/{provider}", sandbox.control_url())).json(&command).send().await.unwrap(),
        )
        .await
    };
    for provider in ["selectel", "cloudfleet"] {
        let (_, added) = run(provider, json!({"command": "add_cluster", "name": "web"})).await;
        let set =
            json!({"command": "set_cluster", "cluster": added["id"], "field": "status", "value": "odd"});
        assert_eq!(run(provider, set).await, (200, Value::Null));
        assert_eq!(run(provider, json!({"command": "cluster", "cluster": "web"})).await.1["status"], "odd");
        assert_eq!(run(provider, json!({"command": "remove_cluster", "cluster": "db"})).await.0, 404);
    }
}
