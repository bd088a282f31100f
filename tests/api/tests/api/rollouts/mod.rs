//! Upgrading many clusters in waves.

mod obstacles;
mod reviewing;
mod running;

use crate::prelude::*;

/// Magnum's `web` and `api` at 1.31, and at 1.32 Selectel's `shop` and ACK's `trade`.
async fn estate(backend: Backend) -> Option<World> {
    let mut world = World::on(backend).await?;
    let sandbox = &world.sandbox;
    sandbox.magnum().add_cluster("api");
    sandbox.selectel().add_cluster("shop");
    sandbox.ack().add_cluster("trade");
    sandbox.ack().add_pool("trade", "pool", 1).unwrap();
    world.connections += &(table("store", &sandbox.selectel().connection_keys())
        + &table("asia", &sandbox.ack().connection_keys()));
    Some(world)
}

async fn clusters(api: &Client) -> [Value; 4] {
    [
        api.cluster("web").await,
        api.cluster("api").await,
        api.cluster("shop").await,
        api.cluster("trade").await,
    ]
}

pub async fn draft(api: &Client, clusters: &[&Value], version: &str) -> Value {
    let ids: Vec<&str> = clusters.iter().map(|cluster| id(cluster)).collect();
    let draft = api.post("/rollouts", json!({"clusters": ids, "version": version})).await.expect(201);
    wait(api, &draft, |it| it["state"] == "draft").await
}

async fn try_start(api: &Client, draft: &Value, waves: &[&[&Value]], mut more: Value) -> Reply {
    more["waves"] =
        waves.iter().map(|wave| wave.iter().map(|cluster| id(cluster)).collect::<Value>()).collect();
    api.post(&format!("/rollouts/{}/start", id(draft)), more).await
}

pub async fn start(
    api: &Client,
    waves: &[&[&Value]],
    version: &str,
    at_once: u32,
    wait_seconds: u32,
) -> Value {
    let draft = draft(api, &waves.concat(), version).await;
    try_start(api, &draft, waves, json!({"at_once": at_once, "wait_seconds": wait_seconds})).await.expect(200)
}

async fn wait(api: &Client, rollout: &Value, holds: impl Fn(&Value) -> bool) -> Value {
    api.get_until(&format!("/rollouts/{}", id(rollout)), holds).await
}

/// Waits until nothing more will happen by itself, and requires that to be in `state`.
pub async fn outcome(api: &Client, rollout: &Value, state: &str) -> Value {
    let is_busy = |it: &Value| turns(it).iter().any(|turn| ["upgrading", "checking"].contains(turn));
    let rollout = wait(api, rollout, |it| it["state"] != "running" && !is_busy(it)).await;
    assert_eq!(rollout["state"], state, "{rollout:#}");
    rollout
}

fn turns(rollout: &Value) -> Vec<&str> {
    rollout["clusters"].as_array().unwrap().iter().map(|it| it["state"].as_str().unwrap()).collect()
}

fn member<'a>(rollout: &'a Value, name: &str) -> &'a Value {
    rollout["clusters"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

/// The task of the first cluster's first step, once it has one.
async fn first_task(api: &Client, rollout: &Value) -> Value {
    let task = |it: &Value| it["clusters"][0]["steps"][0]["task"].clone();
    json!({"id": task(&wait(api, rollout, |it| task(it).is_string()).await)})
}
