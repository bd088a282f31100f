//! ACK and STS on one port. Unless a test says otherwise, there is a cluster `c1` with a pool `np1`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use quarterdeck_providers::Environment;
use tempfile::TempDir;

use super::*;
use crate::support::configure;

#[derive(Clone, Debug)]
pub struct Call {
    pub action: String,
    /// How many calls of this action came before it.
    pub earlier: usize,
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

pub struct Gateway {
    pub url: String,
    pub dir: TempDir,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Gateway {
    pub async fn start(script: impl Fn(&Call) -> Option<Response> + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (calls, script) = (Arc::<Mutex<Vec<Call>>>::default(), Arc::new(script));
        let log = Arc::clone(&calls);
        let handler = async move |method, uri, headers: HeaderMap, bytes| {
            let action = headers["x-acs-action"].to_str().unwrap().to_owned();
            let mut log = log.lock().unwrap();
            let earlier = log.iter().filter(|call| call.action == action).count();
            let call = Call { action, earlier, method, uri, headers, bytes };
            log.push(call.clone());
            script(&call).unwrap_or_else(|| usual(&call))
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, dir: TempDir::new().unwrap(), calls }
    }

    /// Answers each of these actions with that body.
    pub async fn answering(replies: Vec<(&'static str, Value)>) -> Self {
        Self::start(move |call| ok(&replies.iter().find(|(action, _)| call.is(action))?.1)).await
    }

    /// With a key pair.
    pub fn connect(&self) -> Connection {
        self.connect_with(&format!(
            "regions = ['{REGION}']\naccess_key_id = '{KEY_ID}'\naccess_key_secret = '{SECRET}'"
        ))
    }

    pub fn connect_with(&self, keys: &str) -> Connection {
        let keys = format!("provider = 'ack'\nendpoint = '{}'\nrequests_per_second = 1000\n{keys}", self.url);
        configure(&keys, self.dir.path(), &Environment::empty(self.dir.path())).unwrap()
    }

    pub fn all(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    pub fn calls(&self, action: &str) -> Vec<Call> {
        self.all().into_iter().filter(|call| call.is(action)).collect()
    }

    pub fn last(&self) -> Call {
        self.all().pop().unwrap()
    }
}

impl Call {
    pub fn is(&self, action: &str) -> bool {
        self.action == action
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn query(&self) -> BTreeMap<String, String> {
        url::form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes()).into_owned().collect()
    }

    pub fn body(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_default()
    }

    pub fn key_id(&self) -> &str {
        self.header("authorization").split(['=', ',']).nth(1).unwrap()
    }

    /// Its number and its size.
    pub fn page(&self) -> (usize, usize) {
        let query = self.query();
        let get = |names: [&str; 2]| names.iter().find_map(|name| query.get(*name)).unwrap().parse().unwrap();
        (get(["page_number", "pageNumber"]), get(["page_size", "pageSize"]))
    }
}

pub fn ok(body: &Value) -> Option<Response> {
    Some(body.to_string().into_response())
}

pub fn fault(status: u16, code: &str) -> Option<Response> {
    let body = json!({"Code": code, "Message": "It says no.", "RequestId": "R-1"});
    Some((StatusCode::from_u16(status).unwrap(), body.to_string()).into_response())
}

/// The page of `all` that `call` asks for, from a server that gives at most `cap`.
pub fn page(call: &Call, list: &str, all: &[Value], cap: usize) -> Value {
    let (number, size) = (call.page().0, call.page().1.min(cap));
    let counts = if list == "nodes" { "page" } else { "page_info" };
    let entries = all.chunks(size).nth(number - 1).unwrap_or_default();
    json!({list: entries, counts: {"page_number": number, "page_size": size, "total_count": all.len()}})
}

fn usual(call: &Call) -> Response {
    let body = match call.action.as_str() {
        LIST => page(call, "clusters", &[cluster("c1")], 50),
        "DescribeClusterDetail" => cluster("c1"),
        "DescribeClusterNodePools" => json!({"nodepools": [pool("np1")]}),
        "DescribeClusterNodePoolDetail" => pool("np1"),
        "DescribeClusterNodes" => page(call, "nodes", &[], 100),
        "DescribeClusterTasks" => page(call, "tasks", &[], 100),
        "DescribeClusterEvents" => page(call, "events", &[], 100),
        "DescribePolicyInstances" => json!([]),
        _ => json!({"task_id": "T-1"}),
    };
    body.to_string().into_response()
}
