//! Cloudfleet, from a request to our API to the requests that the provider receives.

mod clusters;
mod fleets;
mod overwriting;
mod unconfirmed;

use crate::prelude::*;

/// One cluster, `edge`, on the `pro` tier with a version pin and GPU sharing. Its fleet `main` is at
/// Hetzner, with a limit of 24 CPUs and two taints.
pub async fn world() -> World {
    let mut world = World::new().await;
    let cloud = world.sandbox.cloudfleet();
    cloud.add_cluster("edge");
    cloud.add_fleet("edge", "main").unwrap();
    // Times are in seconds, and a test is quicker than any person.
    cloud.set_fleet("edge", "main", "updated_at", "2026-01-01T00:00:00Z").unwrap();
    world.connections =
        format!("[org]\n{}refresh = '1s'\nrequests_per_second = 500\n", cloud.connection_keys());
    world
}

fn bodies(world: &World) -> Vec<Value> {
    world.sandbox.writes().into_iter().map(|write| write.body).collect()
}

/// Plans `input`, and applies it with its Hetzner key.
async fn start_with_key(api: &Client, action: &str, target: &Value, input: Value) -> Value {
    let secrets = json!({"secrets": {"/hetzner/apiKey": input["hetzner"]["apiKey"]}});
    let plan = api.plan(action, target, input).await;
    api.post(&format!("/plans/{}/apply", id(&plan)), secrets).await.expect(202)
}

async fn form(api: &Client, action: &str, target: &Value) -> Value {
    api.get(&format!("/forms/{action}?target={}", id(target))).await
}

fn field<'a>(form: &'a Value, path: &str) -> Option<&'a Value> {
    form["fields"].as_array().unwrap().iter().find(|field| field["path"] == path)
}
