//! Reaching into clusters. Most of these tests have a real kube-apiserver.

mod access;
mod contexts;
mod crd;
mod health;
mod obstacles;
mod secrets;
mod viziers;

use crate::prelude::*;

const KEY: &str = "px-dep-5f0c1a52-marker-4c1e-9b52-7d1e2a6f8c03";

/// One connection, to the lab as its admin. kubectl acts there too.
async fn world_on(lab: &KubeLab) -> World {
    let mut world = World::new().await;
    (world.connections, world.is_shared) = (lab.connection("onprem", "admin"), true);
    world.timing.poll = Duration::from_millis(250);
    world
}

/// The sandbox's four clusters, each with Pixie in another state. Nothing else is in their estate.
async fn simulated() -> World {
    let mut world = World::new().await;
    let options = quarterdeck_sandbox::Options {
        clusters: 4,
        providers: vec!["kubernetes".to_owned()],
        delay: Duration::from_millis(600),
        ..Default::default()
    };
    world.sandbox = quarterdeck_sandbox::Sandbox::start(options).await.unwrap();
    world.sandbox.write_files(world.dir.path()).unwrap();
    world.connections = "[onprem]\nprovider = 'kubernetes'\nkubeconfig = 'kubeconfig'\nrefresh = '1s'\nrequests_per_second = 500\n".into();
    world
}

async fn pixie_until(api: &Client, cluster: &Value, holds: impl Fn(&Value) -> bool) -> Value {
    api.get_until(&format!("/clusters/{}/viziers", id(cluster)), holds).await
}

async fn vizier_until(api: &Client, cluster: &Value, phase: &str) -> Value {
    pixie_until(api, cluster, |page| page["items"][0]["phase"] == phase).await["items"][0].clone()
}

fn check<'a>(page: &'a Value, title: &str) -> &'a Value {
    page["checks"].as_array().unwrap().iter().find(|check| check["title"] == title).unwrap_or(&Value::Null)
}

async fn try_install(api: &Client, cluster: &Value, spec: Value) -> Reply {
    let request = json!({"action": "vizier.create", "target": id(cluster), "input": {"spec": spec}, "options": {"create_namespace": true}});
    api.post("/plans", request).await
}

/// Applies a plan that has the deploy key as its secret.
async fn apply_with(api: &Client, plan: &Value, key: &str) -> Value {
    api.post(&format!("/plans/{}/apply", id(plan)), json!({"secrets": {"/spec/deployKey": key}}))
        .await
        .expect(202)
}

/// Waits until the last step of a change has been sent.
async fn sent(api: &Client, task: &Value) {
    let accepted = |task: &Value| task["events"].to_string().matches("accepted the request").count();
    api.task_until(task, |task| Some(accepted(task)) == task["stages"].as_array().map(Vec::len)).await;
}
