//! Server-sent events.

use crate::prelude::*;

/// Reads the stream until it has said `words`; `None` if it ends first.
pub async fn hear(stream: &mut reqwest::Response, words: &str) -> Option<String> {
    let mut heard = String::new();
    let listening = async {
        while !heard.contains(words) {
            heard.push_str(std::str::from_utf8(&stream.chunk().await.unwrap()?).unwrap());
        }
        Some(())
    };
    tokio::time::timeout(Duration::from_secs(60), listening).await.unwrap().map(|()| heard)
}

pub async fn listen(api: &Client) -> reqwest::Response {
    let mut stream = api.request(Method::GET, "/events").send().await.unwrap();
    hear(&mut stream, "event: ping").await.unwrap();
    stream
}

#[tokio::test]
async fn an_event_names_only_the_collection_and_only_to_those_who_see_it() {
    let mut world = World::new().await;
    world.connections += &connection("staging", "staging", "");
    let api = world.serve().await;
    let (gpu, outsider) = (api.fleet("web", "gpu").await, api.as_role("viewer", json!(["staging"])).await);
    let (mut ours, mut theirs) = (listen(&api).await, listen(&outsider).await);
    api.change("fleet.scale", &gpu, size(4)).await;
    let heard = hear(&mut ours, "event: changed\ndata: {\"collection\":\"tasks\"}\n").await.unwrap();
    assert!(!heard.contains("gpu"));

    // Revoking the token ends its stream, by which time it has had every chance to hear.
    let token = format!("/tokens/{}", id(&outsider.get("/session").await["actor"]));
    api.refreshes(2).await;
    api.call(Method::DELETE, &token, json!({})).await.expect(204);
    assert_eq!(hear(&mut theirs, "tasks").await, None);
}

#[tokio::test]
async fn an_open_stream_does_not_hold_up_a_shutdown() {
    let world = World::new().await;
    let api = world.serve().await;
    let mut stream = listen(&api).await;
    api.shut_down().await;
    assert_eq!(hear(&mut stream, "never said").await, None);
}
