//! Someone scoped to one connection learns nothing of another.

use crate::live::{hear, listen};
use crate::prelude::*;
use crate::rollouts;
use crate::routes::ROUTES;

on_both_databases!(all_that_happens_on_another_connection_changes_no_answer);

/// Every list, count, search and export, without what moves with the clock.
async fn everything(client: &Client, more: &[String]) -> Vec<(String, String)> {
    fn timeless(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, _| {
                    !["synced_at", "fleets_synced_at", "now", "request_id"].contains(&key.as_str())
                });
                fields.values_mut().for_each(timeless);
            }
            Value::Array(items) => items.iter_mut().for_each(timeless),
            _ => {}
        }
    }
    let whole = ROUTES.iter().filter(|it| it.0 == "GET" && !it.1.contains('{')).map(|it| it.1.to_owned());
    let lists = [
        "/search",
        "/clusters",
        "/fleets",
        "/tasks",
        "/tasks.csv",
        "/tasks.json",
        "/audit",
        "/tasks/histogram",
    ];
    let asked = lists.into_iter().flat_map(|list| {
        let filters = if ["/search", "/audit"].contains(&list) {
            &[][..]
        } else {
            &["connection=secret", "label=plan=secret"]
        };
        ["q=web", "q=secret", "q=gpu"].iter().chain(filters).map(move |query| format!("{list}?{query}"))
    });
    let mut answers = Vec::new();
    for path in whole.chain(asked).chain(more.iter().cloned()) {
        let Reply { status, mut json, text, .. } = client.try_get(&path).await;
        timeless(&mut json);
        // The bars run up to now.
        if let Some(bars) = json["bars"].as_array() {
            json = bars.iter().filter_map(|bar| bar["total"].as_i64()).sum::<i64>().into();
        }
        // The metrics of one's own connection move with the clock.
        let moves = |line: &&str| {
            line.contains("connection=\"store\"")
                && (line.contains("_seconds") || line.contains("provider_requests"))
        };
        let text: String = text.lines().filter(|line| !moves(line)).collect();
        answers.push((path, format!("{status} {}", if json.is_null() { text } else { json.to_string() })));
    }
    answers
}

async fn all_that_happens_on_another_connection_changes_no_answer(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    let (magnum, selectel) = (world.sandbox.magnum().clone(), world.sandbox.selectel().clone());
    selectel.add_cluster("shop");
    world.connections = table("store", &selectel.connection_keys());
    let api = world.serve().await;
    let shop = api.cluster("shop").await;
    let secret = api
        .post("/tokens", json!({"name": "x", "role": "admin", "connections": ["store"]}))
        .await
        .expect(201)["secret"]
        .clone();
    let probes =
        ["/wall?connection=secret", "/clusters?deleted=true", "/gaps?connection=secret"].map(String::from);
    let before = everything(&api.with_token(secret.as_str().unwrap()), &probes).await;
    api.shut_down().await;

    world.connections +=
        &connection("secret", "lab-password", "require_approval = true\nlabels = { plan = 'secret' }");
    magnum.add_cluster("sick-secret");
    let api = world.serve().await;
    let (web, gpu, sick) =
        (api.cluster("web").await, api.fleet("web", "gpu").await, api.cluster("sick-secret").await);
    api.cluster("shop").await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    let outsider = api.with_token(secret.as_str().unwrap());
    let mut stream = listen(&outsider).await;

    let (second, _) = api.as_person("second", "operator", Value::Null).await;
    let (done, waiting) =
        (api.start("fleet.scale", &gpu, size(4)).await, api.start("fleet.scale", &gpu, size(9)).await);
    second.steer("tasks", &done, "approve").await.expect(200);
    api.outcome(&done, "succeeded").await;
    let note = api.post(&format!("/tasks/{}/notes", id(&done)), json!({"text": "secret"})).await.expect(201);
    api.post("/labels", json!({"clusters": [web["id"]], "set": {"team": "secret"}})).await.expect(200);
    api.call(Method::PUT, &format!("/faults/{}/acknowledgement", id(&sick)), json!({"note": "secret"}))
        .await
        .expect(204);
    let lock = api.post("/guards", json!({"kind": "lock", "cluster": web["id"]})).await.expect(201);
    api.steer("clusters", &web, "kubeconfig").await.expect(200);
    let rollout = rollouts::start(&api, &[&[&web]], "1.32", 1, 0).await;
    // One that includes a cluster in sight, but is not all in sight.
    let mixed = rollouts::draft(&api, &[&web, &shop], "1.33").await;
    let freeze = json!({"kind": "freeze", "connection": "secret", "reason": "secret", "until": in_hours(1)});
    let freeze = api.post("/guards", freeze).await.expect(201);

    for (before, after) in before.iter().zip(everything(&outsider, &probes).await) {
        assert_eq!(*before, after);
    }
    let hidden_connection = api.connection().await;
    for hidden in
        [&web, &gpu, &sick, &done, &waiting, &note, &lock, &freeze, &rollout, &mixed, &hidden_connection]
    {
        assert_eq!(errors(&outsider, id(hidden)).await, errors(&outsider, "c_absent").await, "{hidden}");
    }
    // Its own connection's listings are announced all the time.
    api.call(Method::DELETE, &format!("/tokens/{}", id(&outsider.get("/session").await["actor"])), json!({}))
        .await
        .expect(204);
    let mut heard = String::new();
    while let Some(more) = hear(&mut stream, "\n\n").await {
        heard += &more;
    }
    let collections =
        heard.lines().filter(|line| line.contains("collection") && !line.contains("connections"));
    assert_eq!(Vec::from_iter(collections), [""; 0]);
}

/// What each route that takes an id answers to this one.
async fn errors(client: &Client, id: &str) -> Vec<String> {
    let mut calls: Vec<(&str, String, Value)> = vec![
        ("POST", "/plans".into(), json!({"action": "cluster.delete", "target": id})),
        (
            "POST",
            "/plans".into(),
            json!({"action": "no.such", "target": id, "input": {"region": "RegionOne"}}),
        ),
        ("POST", "/labels".into(), json!({"clusters": [id], "set": {"a": "b"}})),
        ("POST", "/rollouts".into(), json!({"clusters": [id], "version": "1.33"})),
        ("POST", "/guards".into(), json!({"kind": "lock", "cluster": id})),
        ("POST", "/guards".into(), json!({"kind": "managed", "connection": id, "reason": "x"})),
    ];
    for list in [
        "/tasks?cluster",
        "/tasks?target",
        "/tasks?q",
        "/search?q",
        "/gaps?cluster",
        "/items?kind=template&parent",
        "/forms/cluster.delete?target",
    ] {
        calls.push(("GET", format!("{list}={id}"), Value::Null));
    }
    for &(method, path, ..) in ROUTES {
        if let Some((start, rest)) = path.split_once("/{") {
            let body = match path {
                _ if path.ends_with("start") => json!({"waves": []}),
                _ if path.ends_with("notes") => json!({"text": "x"}),
                _ if path.ends_with("acknowledgement") => json!({"note": "x"}),
                _ => json!({}),
            };
            calls.push((method, format!("{start}/{id}{}", rest.split_once('}').unwrap().1), body));
        }
    }
    let mut answers = Vec::new();
    for (method, path, body) in calls {
        let mut reply = client.call(method.parse().unwrap(), &path, body).await;
        reply.json["request_id"] = Value::Null;
        answers.push(format!("{method} {}: {} {}", path.replace(id, "ID"), reply.status, reply.json));
    }
    answers
}

#[tokio::test]
async fn a_shared_clusters_history_does_not_name_the_other_connection() {
    let mut world = World::new().await;
    world.connections += &connection("secret", "lab-colleague", "");
    let api = world.serve().await;
    api.get_until("/connections", |page| column(page, "state") == ["ok"; 2]).await;
    let (gpu, theirs) = (api.fleet("web", "gpu").await, api.as_role("operator", json!(["secret"])).await);
    let task = theirs.change("fleet.scale", &gpu, size(4)).await;
    let rollout = rollouts::start(&theirs, &[&[&api.cluster("web").await]], "1.32", 1, 0).await;
    let step =
        rollouts::outcome(&theirs, &rollout, "succeeded").await["clusters"][0]["steps"][0]["task"].clone();
    api.post("/guards", json!({"kind": "managed", "connection": "secret", "reason": "secret"}))
        .await
        .expect(201);

    let warned = api.change("fleet.scale", &gpu, size(2)).await;

    let ours = api.as_role("admin", json!(["lab"])).await;
    let mut paths = Vec::from(["", "/context", "/report"].map(|part| format!("/tasks/{}{part}", id(&task))));
    paths.push(format!("/tasks/{}", id(&warned)));
    paths.push(format!("/clusters/{}", task["cluster"].as_str().unwrap()));
    for (path, answer) in everything(&ours, &paths).await {
        assert!(path == "/openapi.json" || !answer.contains("secret"), "{path}: {answer}");
    }
    assert_eq!(ours.get(&paths[0]).await["connection"], "lab");
    assert_eq!(ours.get(&format!("/tasks/{}", step.as_str().unwrap())).await["rollout"], Value::Null);
    assert!(!says(&ours.steer("tasks", &task, "cancel").await.expect(403), "secret"));
    assert!(says(&ours.plan("fleet.scale", &gpu, size(5)).await["managed"], "another tool"));
    assert_eq!(api.get(&paths[0]).await["connection"], "secret");
}
