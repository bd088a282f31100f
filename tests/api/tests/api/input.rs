//! Bad input gets a problem that names its cause, and nothing is sent.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::prelude::*;

#[tokio::test]
async fn a_bad_plan_names_its_field() {
    let world = World::new().await;
    let api = world.serve().await;
    let (web, gpu, lab) = (api.cluster("web").await, api.fleet("web", "gpu").await, api.connection().await);
    let plan = |action: &str, target: &Value, input: Value| json!({"action": action, "target": target["id"], "input": input});
    for (body, path) in [
        (json!({"target": gpu["id"]}), "/action"),
        (json!({"action": "fleet.scale", "target": 7}), "/target"),
        (json!({"action": "fleet.scale", "target": gpu["id"], "inptu": {}}), "/inptu"),
        (json!({"action": "fleet.scale", "target": gpu["id"], "input": size(2), "base": "x"}), "/base"),
        (plan("fleet.explode", &gpu, json!({})), "/action"),
        (plan("fleet.scale", &web, size(2)), "/action"),
        (plan("fleet.scale", &gpu, json!({"size": "two"})), "/size"),
        (plan("cluster.edit", &web, json!({"node_count": 6})), "/node_count"),
        (plan("cluster.upgrade", &web, json!({"cluster_template": "k8s-v1.29.12"})), "/cluster_template"),
        (plan("cluster.create", &lab, new_cluster("../x")), "/name"),
        (
            json!({"action": "cluster.create", "target": "lab", "options": {"region": "Mars"}}),
            "/options/region",
        ),
    ] {
        let reply = api.post("/plans", body.clone()).await;
        assert_eq!(reply.headers["content-type"], "application/problem+json");
        assert_eq!(reply.json["request_id"], reply.headers["x-request-id"].to_str().unwrap());
        assert_eq!(reply.expect(422)["errors"][0]["path"], path, "{body}");
    }
    let broken = api.send(api.request(Method::POST, "/plans").body("{\n\"action\": ")).await;
    assert!(says(&broken.expect(400), "line 2"));
    api.send(api.request(Method::POST, "/plans").body("[".repeat(100_000))).await.expect(400);
    assert_eq!(world.writes(), [""; 0]);
}

#[tokio::test]
async fn a_bad_query_names_its_parameter() {
    let world = World::new().await;
    let api = world.serve().await;
    let long = format!("q={}", "a".repeat(201));
    for query in [
        "limit=0",
        "limit=501",
        "limit=x",
        "cursor=x",
        "phase=happy",
        "sort=luck",
        "stale=7",
        "phaze=failed",
        &long,
    ] {
        let problem = api.try_get(&format!("/clusters?{query}")).await.expect(400);
        assert!(says(&problem["detail"], query.split('=').next().unwrap()), "{problem}");
    }
    for path in ["/clusters/%00", "/clusters/%ff", "/tasks/'", "/nothing"] {
        assert_eq!(api.try_get(path).await.expect(404)["code"], "not_found");
    }
    assert_eq!(api.call(Method::PUT, "/clusters", json!({})).await.expect(405)["code"], "wrong_method");
}

/// The reply's first line, to a request whose body is announced and then not finished.
async fn answer_to(api: &Client, head: &str, body: &[u8]) -> String {
    let mut socket = tokio::net::TcpStream::connect(api.origin.trim_start_matches("http://")).await.unwrap();
    socket
        .write_all(format!("POST /api/v1/plans HTTP/1.1\r\nHost: x\r\n{head}\r\n\r\n").as_bytes())
        .await
        .unwrap();
    socket.write_all(body).await.unwrap();
    let mut line = [0; 12];
    socket.read_exact(&mut line).await.unwrap();
    String::from_utf8_lossy(&line).into_owned()
}

#[tokio::test]
async fn a_stranger_or_an_oversized_body_is_refused_before_the_body_is_read() {
    let world = World::new().await;
    let api = world.serve().await;
    let token = format!("Authorization: Bearer {}", world.token);
    assert_eq!(answer_to(&api, "Content-Length: 100", b"").await, "HTTP/1.1 401");
    assert_eq!(answer_to(&api, &format!("{token}\r\nContent-Length: 262145"), b"").await, "HTTP/1.1 413");
    let chunk = [b"80000\r\n".as_slice(), &[b' '; 262_145]].concat();
    assert_eq!(
        answer_to(&api, &format!("{token}\r\nTransfer-Encoding: chunked"), &chunk).await,
        "HTTP/1.1 413"
    );
}

#[tokio::test]
async fn a_providers_text_stays_text_in_a_spreadsheet() {
    let world = World::new().await;
    let api = world.serve().await;
    api.cluster("web").await;
    world.sandbox.magnum().add_cluster("=SUM(1,\"квота\")");
    api.get_until("/tasks", |page| page["total"] == 1).await;
    let csv = api.try_get("/tasks.csv").await.text;
    assert!(csv.starts_with("\u{feff}id,") && csv.contains(",\"'=SUM(1,\"\"квота\"\")\","), "{csv}");
    assert_eq!(api.try_get("/tasks.csv?state=failed").await.text.lines().count(), 1);
}
