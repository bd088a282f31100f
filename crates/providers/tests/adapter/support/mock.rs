//! A Keystone and Magnum on one port that say whatever a test wants.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use quarterdeck_providers::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::connect;

#[derive(Clone, Debug)]
pub struct Seen {
    /// The mock's own address.
    pub origin: String,
    pub uri: Uri,
    pub body: Value,
    pub peer: SocketAddr,
}

pub struct Mock {
    pub url: String,
    pub address: SocketAddr,
    pub dir: TempDir,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    /// Takes any login, and has no clusters.
    pub async fn plain() -> Self {
        Self::start(|_| None).await
    }

    /// Like [`Self::plain`] wherever `script` gives no reply.
    pub async fn start(script: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (url, seen, script) =
            (format!("http://{address}"), Arc::<Mutex<Vec<Seen>>>::default(), Arc::new(script));
        let (origin, log) = (url.clone(), Arc::clone(&seen));
        let handler = async move |ConnectInfo(peer), uri: Uri, body: Bytes| {
            let seen = Seen { origin, uri, body: serde_json::from_slice(&body).unwrap_or_default(), peer };
            log.lock().unwrap().push(seen.clone());
            script(&seen).unwrap_or_else(|| usual(&seen))
        };
        let app = axum::Router::new().fallback(handler).into_make_service_with_connect_info::<SocketAddr>();
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, address, dir: TempDir::new().unwrap(), seen }
    }

    pub fn connect(&self, keys: &str) -> Connection {
        connect(self.dir.path(), &format!("{}\n{keys}", cloud_at(&self.url)))
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn last_login(&self) -> Value {
        self.seen().into_iter().rfind(Seen::is_login).unwrap().body["auth"].take()
    }
}

impl Seen {
    pub fn is_login(&self) -> bool {
        self.uri.path().ends_with("/v3/auth/tokens")
    }

    pub fn is_listing(&self) -> bool {
        self.uri.path().ends_with("/clusters/detail")
    }
}

/// A connection's keys for a cloud that needs no file.
pub fn cloud_at(url: &str) -> String {
    format!("auth_url = '{url}'\nuser_id = 'u'\nproject_id = 'p'\npassword = 'mock-password'\n")
}

pub fn answer(status: u16, body: impl ToString) -> Response {
    let mut headers = HeaderMap::new();
    headers.insert("x-subject-token", "mock-token-0123456789".parse().unwrap());
    headers.insert("openstack-api-maximum-version", "container-infra 1.10".parse().unwrap());
    (StatusCode::from_u16(status).unwrap(), headers, body.to_string()).into_response()
}

/// A token's body, with a catalog of (type, interface, region, address).
pub fn token(endpoints: &[(&str, &str, &str, String)]) -> Value {
    let services = endpoints.iter().map(|(kind, interface, region, url)| {
        json!({"type": kind, "endpoints": [{"interface": interface, "region_id": region, "url": url}]})
    });
    // It ran out long ago by our clock, which must not matter.
    json!({"token": {
        "issued_at": "2001-01-01T00:00:00.000000Z",
        "expires_at": "2001-01-01T01:00:00.000000Z",
        "project": {"id": "p", "name": "mock"},
        "user": {"id": "u"},
        "roles": [{"name": "Member"}],
        "catalog": services.collect::<Value>(),
    }})
}

fn usual(seen: &Seen) -> Response {
    match seen.uri.path() {
        _ if seen.is_login() => {
            answer(201, token(&[("container-infra", "public", "RegionOne", format!("{}/v1", seen.origin))]))
        }
        path if path.ends_with("/v1") => answer(200, "{}"),
        _ if seen.is_listing() => answer(200, json!({"clusters": []})),
        _ => answer(404, "<h1>Not Found</h1>"),
    }
}
