//! Calls the API as a script or a browser would, and keeps every reply.

use std::sync::{Arc, Mutex};

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::{id, items, until};

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub origin: String,
    headers: Vec<(&'static str, String)>,
    /// The headers and body of each reply to this client and to those made from it.
    pub transcript: Arc<Mutex<String>>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }
}

impl Client {
    pub fn anonymous(origin: &str) -> Self {
        // With no roots to load this is quick, and the tests speak plain HTTP.
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([])
            .build()
            .unwrap();
        Self { http, origin: origin.to_owned(), headers: vec![], transcript: Arc::default() }
    }

    pub fn with_headers(&self, headers: Vec<(&'static str, String)>) -> Self {
        Self { headers, ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_headers(vec![("authorization", format!("Bearer {token}"))])
    }

    /// A browser that has been given the reply's cookie.
    pub fn with_cookie(&self, reply: &Reply) -> Self {
        let cookie = reply.headers.get("set-cookie").unwrap_or_else(|| panic!("no cookie: {}", reply.text));
        let cookie = cookie.to_str().unwrap().split(';').next().unwrap();
        self.with_headers(vec![("cookie", cookie.to_owned()), ("origin", self.origin.clone())])
    }

    /// A path that starts with `//` is at the root; any other is under `/api/v1`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let path = path.strip_prefix("//").map_or(format!("/api/v1{path}"), |rest| format!("/{rest}"));
        let request = self.http.request(method, format!("{}{path}", self.origin));
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }

    pub async fn send(&self, request: RequestBuilder) -> Reply {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let endless = headers.get("content-type").is_some_and(|kind| kind == "text/event-stream");
        let bytes = if endless { vec![] } else { response.bytes().await.unwrap().into() };
        let text = String::from_utf8(bytes).unwrap();
        self.transcript.lock().unwrap().push_str(&format!("{headers:?}\n{text}\n"));
        Reply { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> Reply {
        let request = self.request(method.clone(), path);
        self.send(if method == Method::GET { request } else { request.json(&body) }).await
    }

    pub async fn try_get(&self, path: &str) -> Reply {
        self.call(Method::GET, path, Value::Null).await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.try_get(path).await.expect(200)
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.call(Method::POST, path, body).await
    }

    pub async fn get_until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        until(async || self.get(path).await, holds).await
    }

    /// The cluster of this name, once its fleets have been read.
    pub async fn cluster(&self, name: &str) -> Value {
        let read = |cluster: &&Value| cluster["name"] == name && !cluster["fleets_synced_at"].is_null();
        let page =
            self.get_until("/clusters?limit=500", |page| items(page).iter().any(|one| read(&one))).await;
        items(&page).iter().find(read).unwrap().clone()
    }

    pub async fn fleet(&self, cluster: &str, name: &str) -> Value {
        let path = format!("/clusters/{}/fleets", id(&self.cluster(cluster).await));
        let page = self.get_until(&path, |page| items(page).iter().any(|fleet| fleet["name"] == name)).await;
        items(&page).iter().find(|fleet| fleet["name"] == name).unwrap().clone()
    }

    /// The first connection, once it has synced.
    pub async fn connection(&self) -> Value {
        self.get_until("/connections", |page| page["items"][0]["state"] == "ok").await["items"][0].clone()
    }

    pub async fn try_plan(&self, action: &str, target: &Value, input: Value) -> Reply {
        self.post("/plans", json!({"action": action, "target": id(target), "input": input})).await
    }

    pub async fn plan(&self, action: &str, target: &Value, input: Value) -> Value {
        self.try_plan(action, target, input).await.expect(201)
    }

    pub async fn try_apply(&self, plan: &Value) -> Reply {
        self.post(&format!("/plans/{}/apply", id(plan)), json!({"confirm": plan["confirm"]})).await
    }

    pub async fn apply(&self, plan: &Value) -> Value {
        self.try_apply(plan).await.expect(202)
    }

    /// Plans and applies, and returns the task.
    pub async fn start(&self, action: &str, target: &Value, input: Value) -> Value {
        self.apply(&self.plan(action, target, input).await).await
    }

    pub async fn task_until(&self, task: &Value, holds: impl Fn(&Value) -> bool) -> Value {
        self.get_until(&format!("/tasks/{}", id(task)), holds).await
    }

    /// Waits until the task has ended or paused, and requires that to be in `state`.
    pub async fn outcome(&self, task: &Value, state: &str) -> Value {
        let task =
            self.task_until(task, |task| task["state"] != "queued" && task["state"] != "running").await;
        assert_eq!(task["state"], state, "{task:#}");
        task
    }

    /// Makes a change and waits for it to succeed.
    pub async fn change(&self, action: &str, target: &Value, input: Value) -> Value {
        self.outcome(&self.start(action, target, input).await, "succeeded").await
    }

    /// As an admin: a client with a new token. `connections` is null for all of them.
    pub async fn as_role(&self, role: &str, connections: Value) -> Self {
        let issued =
            self.post("/tokens", json!({"name": role, "role": role, "connections": connections})).await;
        self.with_token(issued.expect(201)["secret"].as_str().unwrap())
    }

    /// As an admin: the browser of a new person, and their id.
    pub async fn as_person(&self, name: &str, role: &str, connections: Value) -> (Self, String) {
        let link = self
            .post("/people", json!({"name": name, "role": role, "connections": connections}))
            .await
            .expect(201);
        let welcomed = self.redeem(link["url"].as_str().unwrap(), None, "a long enough password").await;
        (self.with_cookie(&welcomed), id(&link["person"]).to_owned())
    }

    /// Posts `{}` to `/{list}/{id}/{verb}`.
    pub async fn steer(&self, list: &str, item: &Value, verb: &str) -> Reply {
        self.post(&format!("/{list}/{}/{verb}", id(item)), json!({})).await
    }

    /// As an admin: the secret in a new link for a screen.
    pub async fn screen_secret(&self, scope: Value) -> String {
        let issued = self.post("/screens", json!({"name": "Kiosk", "scope": scope})).await.expect(201);
        issued["url"].as_str().unwrap().split_once("/wall#").unwrap().1.to_owned()
    }

    /// A browser that has opened the wall, and the code that it shows.
    pub async fn waiting_screen(&self) -> (Self, Value) {
        let reply = self.with_headers(vec![]).post("/wall/pairing", json!({})).await;
        (self.with_cookie(&reply), reply.expect(200)["code"].clone())
    }

    /// As an admin: a browser that has been paired, and its screen.
    pub async fn paired_screen(&self, scope: Value) -> (Self, Value) {
        let (browser, code) = self.waiting_screen().await;
        let issued = self.post("/screens", json!({"name": "Hall", "scope": scope, "code": code})).await;
        (browser.once_paired().await, issued.expect(201)["screen"].clone())
    }

    /// A waiting browser that asks again, and is given its credential.
    pub async fn once_paired(&self) -> Self {
        let reply = self.post("/wall/pairing", json!({})).await;
        assert_eq!(reply.json, json!({"code": null}));
        self.with_cookie(&reply)
    }

    pub async fn picture_until(&self, holds: impl Fn(&Value) -> bool) -> Value {
        self.get_until("/wall", |update| holds(&update["picture"])).await["picture"].clone()
    }

    /// Sets a password with a one-time link.
    pub async fn redeem(&self, link: &str, name: Option<&str>, password: &str) -> Reply {
        let secret = link.split_once('#').unwrap().1;
        self.with_headers(vec![])
            .post("/session/redeem", json!({"secret": secret, "name": name, "password": password}))
            .await
    }

    /// Waits for `count` more listings to complete.
    pub async fn refreshes(&self, count: usize) {
        let synced = |page: &Value| page["items"][0]["synced_at"].clone();
        for _ in 0..count {
            let last = synced(&self.get("/connections").await);
            self.get_until("/connections", |page| synced(page) != last).await;
        }
    }
}
