//! Walks every route with every role and with none.

use std::collections::BTreeSet;

use crate::prelude::*;

const ROLES: [&str; 4] = ["viewer", "support", "operator", "admin"];

/// Method, path, the least role (or `anyone`), and what that role gets. A variable in a path stands for
/// something real, unless a success would remove it or the credential.
pub const ROUTES: &[(&str, &str, &str, u16)] = &[
    ("GET", "//healthz", "anyone", 200),
    ("GET", "//readyz", "anyone", 200),
    ("GET", "//metrics", "viewer", 200),
    ("POST", "/session", "anyone", 422),
    ("POST", "/session/link", "anyone", 422),
    ("POST", "/session/redeem", "anyone", 422),
    ("POST", "/wall/pairing", "anyone", 200),
    ("GET", "/session/methods", "anyone", 200),
    ("GET", "//sso/start", "anyone", 404),
    ("GET", "//sso/callback", "anyone", 404),
    ("GET", "/session", "viewer", 200),
    ("PUT", "/session/password", "viewer", 422),
    ("GET", "/openapi.json", "viewer", 200),
    ("GET", "/events", "viewer", 200),
    ("GET", "/overview", "viewer", 200),
    ("GET", "/search", "viewer", 200),
    ("GET", "/connections", "viewer", 200),
    ("GET", "/connections/removed", "viewer", 200),
    ("POST", "/connections/{connection}/refresh", "admin", 202),
    ("POST", "/connections/{connection}/forget", "admin", 204),
    ("GET", "/clusters", "viewer", 200),
    ("GET", "/clusters/{cluster}", "viewer", 200),
    ("GET", "/clusters/{cluster}/fleets", "viewer", 200),
    ("GET", "/clusters/{cluster}/nodes", "viewer", 200),
    ("GET", "/clusters/{cluster}/viziers", "viewer", 200),
    ("GET", "/viziers", "viewer", 200),
    ("POST", "/clusters/{cluster}/kubeconfig", "admin", 200),
    ("GET", "/labels", "viewer", 200),
    ("POST", "/labels", "operator", 200),
    ("GET", "/fleets", "viewer", 200),
    ("GET", "/fleets/{fleet}", "viewer", 200),
    ("GET", "/fleets/{fleet}/nodes", "viewer", 200),
    ("GET", "/items?{shelf}", "viewer", 404),
    ("GET", "/items/{node}", "viewer", 200),
    ("GET", "/forms/{form}", "operator", 200),
    ("POST", "/plans", "operator", 201),
    ("POST", "/plans/{absent}/apply", "operator", 404),
    ("POST", "/plans/{absent}/download", "operator", 404),
    ("GET", "/tasks", "viewer", 200),
    ("GET", "/tasks/histogram", "viewer", 200),
    ("GET", "/tasks/kinds", "viewer", 200),
    ("GET", "/tasks.csv", "viewer", 200),
    ("GET", "/tasks.json", "viewer", 200),
    ("GET", "/tasks/{task}", "viewer", 200),
    ("POST", "/tasks/{task}/cancel", "operator", 409),
    ("POST", "/tasks/{task}/resume", "operator", 409),
    ("POST", "/tasks/{task}/approve", "operator", 409),
    ("POST", "/tasks/{task}/reject", "operator", 409),
    ("GET", "/approvals", "viewer", 200),
    ("GET", "/guards", "viewer", 200),
    ("POST", "/guards", "admin", 422),
    ("DELETE", "/guards/{absent}", "admin", 404),
    ("GET", "/versions", "viewer", 200),
    ("GET", "/rollouts", "viewer", 200),
    ("POST", "/rollouts", "operator", 201),
    ("GET", "/rollouts/{absent}", "viewer", 404),
    ("POST", "/rollouts/{absent}/start", "operator", 404),
    ("POST", "/rollouts/{absent}/pause", "operator", 404),
    ("POST", "/rollouts/{absent}/resume", "operator", 404),
    ("POST", "/rollouts/{absent}/cancel", "operator", 404),
    ("GET", "/webhooks", "admin", 200),
    ("POST", "/webhooks/{absent}/test", "admin", 404),
    ("GET", "/alerts", "admin", 200),
    ("GET", "/gaps", "viewer", 200),
    ("GET", "/tasks/{task}/context", "viewer", 200),
    ("GET", "/tasks/{task}/report", "viewer", 200),
    ("POST", "/tasks/{task}/notes", "support", 422),
    ("DELETE", "/notes/{absent}", "support", 404),
    ("GET", "/wall", "viewer", 200),
    ("GET", "/faults", "viewer", 200),
    ("PUT", "/faults/{absent}/acknowledgement", "support", 404),
    ("DELETE", "/faults/{absent}/acknowledgement", "support", 404),
    ("GET", "/screens", "admin", 200),
    ("POST", "/screens", "admin", 422),
    ("PUT", "/screens/{absent}", "admin", 422),
    ("DELETE", "/screens/{absent}", "admin", 404),
    ("GET", "/audit", "admin", 200),
    ("GET", "/people", "admin", 200),
    ("POST", "/people", "admin", 422),
    ("PUT", "/people/{absent}", "admin", 422),
    ("DELETE", "/people/{absent}", "admin", 404),
    ("POST", "/people/{absent}/reset", "admin", 404),
    ("POST", "/people/{absent}/readmit", "admin", 404),
    ("GET", "/people/{absent}/kubeconfigs", "admin", 200),
    ("GET", "/tokens", "admin", 200),
    ("POST", "/tokens", "admin", 422),
    ("DELETE", "/tokens/{absent}", "admin", 404),
    // Last, because it signs the caller out.
    ("DELETE", "/session", "viewer", 204),
];

struct Walk {
    values: Vec<(&'static str, String)>,
    plan: Value,
    labelling: Value,
}

impl Walk {
    async fn prepare(api: &Client) -> Self {
        let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
        let task = api.change("fleet.scale", &gpu, size(3)).await;
        let values = vec![
            ("{connection}", id(&api.connection().await).to_owned()),
            ("{cluster}", id(&web).to_owned()),
            ("{fleet}", id(&gpu).to_owned()),
            ("{form}", format!("fleet.scale?target={}", id(&gpu))),
            ("{node}", id(&api.get(&format!("/fleets/{}/nodes", id(&gpu))).await["items"][0]).to_owned()),
            ("{shelf}", "kind=registry&parent=lab".to_owned()),
            ("{task}", id(&task).to_owned()),
            ("{absent}", "absent".to_owned()),
        ];
        let plan = json!({"action": "fleet.scale", "target": gpu["id"], "input": size(4)});
        Self { values, plan, labelling: json!({"clusters": [web["id"]], "set": {"team": "gpu"}}) }
    }

    async fn call(&self, client: &Client, method: &str, path: &str) -> Reply {
        let body = match path {
            "/plans" => self.plan.clone(),
            "/labels" => self.labelling.clone(),
            "/faults/{absent}/acknowledgement" => json!({"note": "known"}),
            "/guards" => json!({"kind": "lock"}),
            "/rollouts" => json!({"clusters": self.labelling["clusters"], "version": "1.32"}),
            "/rollouts/{absent}/start" => json!({"waves": []}),
            _ => json!({}),
        };
        let path = self.values.iter().fold(path.to_owned(), |path, (name, value)| path.replace(name, value));
        client.call(method.parse().unwrap(), &path, body).await
    }
}

#[tokio::test]
async fn the_list_has_every_route_that_the_api_has() {
    let world = World::new().await;
    let document = world.serve().await.get("/openapi.json").await;
    let shape = |method: &str, path: &str| {
        let parts: Vec<&str> = path
            .split(['/', '?'])
            .filter(|part| *part != "{shelf}")
            .map(|part| if part.starts_with('{') { "*" } else { part })
            .collect();
        format!("{} {}", method.to_uppercase(), parts.join("/"))
    };
    let paths = document["paths"].as_object().unwrap().iter();
    let served: BTreeSet<String> = paths
        .flat_map(|(path, methods)| {
            methods.as_object().unwrap().keys().map(move |method| shape(method, path))
        })
        .collect();
    let under_api = ROUTES.iter().filter(|route| !route.1.starts_with("//"));
    assert_eq!(
        under_api.map(|route| shape(route.0, &format!("/api/v1{}", route.1))).collect::<BTreeSet<_>>(),
        served
    );

    let text = document.to_string();
    for name in text.split("\"#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(
            document["components"]["schemas"][name].is_object(),
            "{name} is referred to but not described"
        );
    }
}

#[tokio::test]
async fn each_role_gets_as_far_as_it_should_and_no_further() {
    let world = World::new().await;
    let api = world.serve().await;
    let walk = Walk::prepare(&api).await;
    let bogus_cookie = format!("quarterdeck_{}=bogus", api.origin.rsplit(':').next().unwrap());
    for stranger in [
        api.with_headers(vec![]),
        api.with_token("qd_bogus"),
        api.with_headers(vec![("cookie", bogus_cookie)]),
    ] {
        for &(method, path, least, status) in ROUTES {
            let reply = walk.call(&stranger, method, path).await;
            assert_eq!(reply.status, if least == "anyone" { status } else { 401 }, "{method} {path}");
            assert!(
                reply.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'self'")
            );
        }
    }

    for (rank, role) in ROLES.into_iter().enumerate() {
        let link = api.post("/people", json!({"name": role, "role": role})).await.expect(201);
        let browser =
            api.with_cookie(&api.redeem(link["url"].as_str().unwrap(), None, "a long enough password").await);
        for (client, is_token) in [(api.as_role(role, Value::Null).await, true), (browser, false)] {
            for &(method, path, least, status) in ROUTES {
                let needs_session = (method, path) == ("DELETE", "/session");
                let allowed = !(ROLES[rank + 1..].contains(&least) || (is_token && needs_session));
                let reply = walk.call(&client, method, path).await;
                assert_eq!(
                    reply.status,
                    if allowed { status } else { 403 },
                    "{role}: {method} {path}: {}",
                    reply.text
                );
            }
        }
    }
    assert_eq!(world.writes(), ["POST certificates"; 2]);
}

#[tokio::test]
async fn to_an_admin_of_another_connection_this_one_is_absent() {
    let mut world = World::new().await;
    world.connections += &connection("staging", "staging", "");
    let api = world.serve().await;
    let walk = Walk::prepare(&api).await;
    let outsider = api.as_role("admin", json!(["staging"])).await;
    for &(method, path, _, status) in ROUTES {
        let reply = walk.call(&outsider, method, path).await;
        let expected = match path {
            _ if ["/people", "/tokens", "/screens", "/webhooks", "/alerts"]
                .iter()
                .any(|start| path.starts_with(start)) =>
            {
                403
            }
            "/labels" | "/rollouts" if method == "POST" => 404,
            "/session" if method == "DELETE" => 403,
            _ if path.contains('{') || path == "/plans" => 404,
            _ => status,
        };
        assert_eq!(reply.status, expected, "{method} {path}");
        let leak = ["\"web\"", "gpu", "\"lab\"", "token:admin\",\"action"]
            .into_iter()
            .find(|word| reply.text.contains(word));
        assert_eq!(leak, None, "{method} {path}");
    }
    outsider.try_plan("cluster.create", &json!({"id": "lab"}), new_cluster("x")).await.expect(404);
}

#[tokio::test]
async fn a_screens_credential_opens_its_wall_and_nothing_else() {
    let world = World::new().await;
    let api = world.serve().await;
    let walk = Walk::prepare(&api).await;
    let (secret, paired) = (api.screen_secret(json!({})).await, api.paired_screen(json!({})).await.0);
    let as_session = format!("quarterdeck_{}={secret}", api.origin.rsplit(':').next().unwrap());
    let as_session = api.with_headers(vec![("cookie", as_session), ("origin", api.origin.clone())]);
    for (screen, on_wall) in [(api.with_token(&secret), 200), (paired, 200), (as_session, 401)] {
        for &(method, path, least, status) in ROUTES {
            let expected = match path {
                "/wall" => on_wall,
                _ if least == "anyone" => status,
                _ => 401,
            };
            assert_eq!(walk.call(&screen, method, path).await.status, expected, "{method} {path}");
        }
    }
}
