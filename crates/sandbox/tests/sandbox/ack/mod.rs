//! The simulated ACK, and a caller that signs its requests.

mod estate;
mod gateway;
mod rollouts;
mod sdk;
mod traps;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use quarterdeck_sandbox::{Ack, Keys, Options, Sandbox};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::client::{http, read};

type Headers = BTreeMap<&'static str, String>;

/// A sandbox whose tasks take no time. It has a cluster `web`, with a pool `main` of 5 nodes.
struct Caller {
    sandbox: Sandbox,
    keys: Keys,
    http: reqwest::Client,
    cluster: String,
    pool: String,
}

impl Caller {
    async fn start() -> Self {
        let sandbox = Sandbox::start(Options { delay: Duration::ZERO, ..Options::default() }).await.unwrap();
        let cluster = sandbox.ack().add_cluster("web");
        let pool = sandbox.ack().add_pool("web", "main", 5).unwrap();
        Self { keys: sandbox.ack().keys(), http: http(), sandbox, cluster, pool }
    }

    fn ack(&self) -> &Ack {
        self.sandbox.ack()
    }

    /// `line` is an action, a method and a target, in which `{c}` and `{p}` stand for the two ids.
    /// The query must be canonical already. `change` has its way with the headers before they are signed.
    fn request(&self, line: &str, body: &Value, change: impl FnOnce(&mut Headers)) -> RequestBuilder {
        let line = line.replace("{c}", &self.cluster).replace("{p}", &self.pool);
        let [action, method, target] = Vec::from_iter(line.split(' ')).try_into().unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let hash = hex::encode(Sha256::digest(&body));
        let mut headers = Headers::from([
            ("host", self.ack().url().replace("http://", "")),
            ("x-acs-action", action.into()),
            ("x-acs-version", if action == "AssumeRole" { "2015-04-01" } else { "2015-12-15" }.into()),
            ("x-acs-date", format!("{:.0}", Timestamp::now())),
            ("x-acs-signature-nonce", uuid::Uuid::new_v4().to_string()),
            ("x-acs-content-sha256", hash.clone()),
        ]);
        headers.extend((!body.is_empty()).then(|| ("content-type", "application/json".into())));
        headers.extend(self.keys.token.clone().map(|token| ("x-acs-security-token", token)));
        change(&mut headers);

        let names = Vec::from_iter(headers.keys().copied()).join(";");
        let block = String::from_iter(headers.iter().map(|(name, value)| format!("{name}:{value}\n")));
        let digest = hex::encode(Sha256::digest([method, path, query, &block, &names, &hash].join("\n")));
        let mac = Hmac::<Sha256>::new_from_slice(self.keys.secret.as_bytes()).unwrap();
        let signature =
            hex::encode(mac.chain_update(format!("ACS3-HMAC-SHA256\n{digest}")).finalize().into_bytes());
        let claim = format!(
            "ACS3-HMAC-SHA256 Credential={},SignedHeaders={names},Signature={signature}",
            self.keys.id
        );
        headers.insert("authorization", claim);
        let request = self.http.request(method.parse().unwrap(), format!("{}{target}", self.ack().url()));
        headers.into_iter().fold(request.body(body), |request, (name, value)| request.header(name, value))
    }

    async fn call(&self, line: &str, body: Value) -> Value {
        let (status, reply) = read(self.request(line, &body, |_| {}).send().await.unwrap()).await;
        assert_eq!(status, 200, "{line}: {reply}");
        reply
    }

    async fn get(&self, line: &str) -> Value {
        self.call(line, Value::Null).await
    }

    async fn refusal(&self, line: &str, body: Value) -> String {
        code(self.request(line, &body, |_| {})).await
    }

    fn pool(&self, pointer: &str) -> Value {
        self.ack().pool("web", "main").unwrap().pointer(pointer).cloned().unwrap_or_default()
    }

    fn last_task(&self) -> Value {
        self.ack().tasks("web").pop().unwrap()
    }
}

/// The code of an error in either shape, or nothing for a success.
async fn code(request: RequestBuilder) -> String {
    let (_, reply) = read(request.send().await.unwrap()).await;
    reply["Code"].as_str().or(reply["code"].as_str()).unwrap_or_default().to_owned()
}

/// One field of each item in a list.
fn each(items: &Value, key: &str) -> Value {
    json!(Vec::from_iter(items.as_array().unwrap().iter().map(|item| &item[key])))
}

fn path_in(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable);
    if path.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{variable} is not set; ./dev test sets it");
        eprintln!("skipped: {variable} is not set");
    }
    path.map(PathBuf::from)
}
