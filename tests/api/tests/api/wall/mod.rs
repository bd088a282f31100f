//! Wall screens: their credentials, and the picture that they get.

mod acknowledging;
mod picture;
mod screens;
mod tasks;

use crate::prelude::*;

/// Each of the picture's pins, runs or tiles as "name: condition".
fn told(picture: &Value, list: &str) -> Vec<String> {
    let text = |item: &Value, field: &str| item[field].as_str().unwrap().to_owned();
    picture[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(it, "name") + ": " + &text(it, "condition"))
        .collect()
}

async fn verdict(screen: &Client, wanted: &str) -> Value {
    screen.picture_until(|picture| picture["verdict"] == wanted).await
}

/// In Magnum's format, so that its words are quoted.
fn refusal(words: &str) -> Effect {
    Effect::fail(400, json!({"errors": [{"detail": words}]}).to_string())
}

fn set_status(world: &World, cluster: &str, status: &str, reason: &str) {
    world.sandbox.magnum().set_cluster(cluster, "status_reason", json!(reason)).unwrap();
    world.sandbox.magnum().set_cluster(cluster, "status", json!(status)).unwrap();
}
