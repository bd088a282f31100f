//! Checks traffic to ACK against the field trees of Alibaba's SDK.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use quarterdeck_sandbox::{Request, Sandbox};
use serde_json::{Map, Value};

use super::{fits, spec};

static FILE: LazyLock<Option<Value>> = LazyLock::new(|| spec::read("ack-operations.json"));

pub struct AckSpec(&'static Value);

/// Panics unless every logged request to ACK is as the file says. A [`crate::World`] does this as it ends.
pub fn ack_conforms(sandbox: &Sandbox) {
    let requests = AckSpec::traffic(sandbox);
    if let Some(spec) = requests.first().and_then(|_| AckSpec::load()) {
        let replies: Vec<&str> = requests.iter().filter_map(|request| request.reply.as_deref()).collect();
        let problems = BTreeSet::from_iter(requests.iter().flat_map(|request| {
            let problems = spec.check_request(request, &replies).into_iter();
            problems.map(move |problem| format!("{} {}: {problem}", request.method, request.path))
        }));
        assert!(problems.is_empty(), "not as in ACK's operations: {problems:#?}");
    }
}

impl AckSpec {
    /// None if the file is not to be had.
    pub fn load() -> Option<Self> {
        FILE.as_ref().map(Self)
    }

    /// The file's entry for an action; null if it has none.
    pub fn operation(&self, action: &str) -> &Value {
        &self.0["operations"][action]
    }

    /// The logged requests to ACK, which are all that the simulated Alibaba Cloud receives but STS's.
    pub fn traffic(sandbox: &Sandbox) -> Vec<Request> {
        let mut requests = [sandbox.requests(), sandbox.writes()].concat();
        requests.retain(|request| {
            request.service.starts_with("ack") && header(request, "action") != "AssumeRole"
        });
        requests
    }

    /// What is wrong with the request. A kubelet setting that the file lacks may be carried through from one of
    /// the `replies`.
    pub fn check_request(&self, request: &Request, replies: &[&str]) -> Vec<String> {
        let operation = self.operation(header(request, "action"));
        let Some(template) = operation["path"].as_str() else {
            return vec!["there is no such action".to_owned()];
        };
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let mut check = Check { problems: vec![], is_reply: false, replies };
        check.require(!is_withdrawn(operation), "the call", "is withdrawn");
        check.require(operation["method"] == request.method, "the method", "is not the action's");
        check.require(fits(template, path), "the path", "is not the action's");
        check.require(self.0["version"] == header(request, "version"), "the version", "is not the API's");

        let mut parameters = Map::new();
        for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
            let is_text = operation["query"][&*name]["type"] == "string";
            let value = serde_json::from_str(&text).ok().filter(|_| !is_text).unwrap_or(Value::from(&*text));
            check.require(parameters.insert(name.to_string(), value).is_none(), &name, "is repeated");
        }
        check.fields("?", &operation["query"], &parameters);

        let is_json = request.headers.get("content-type").map(|kind| kind.starts_with("application/json"));
        if operation["body"].is_null() {
            check.require(request.body.is_null() && is_json.is_none(), "the call", "takes no body");
        } else {
            check.require(is_json == Some(true), "the body", "is not sent as JSON");
            check.value("body", &operation["body"], &request.body);
        }
        check.problems
    }

    /// What is wrong with a successful reply to the request.
    pub fn check_reply(&self, request: &Request) -> Vec<String> {
        let shape = &self.operation(header(request, "action"))["reply"];
        let mut check = Check { problems: vec![], is_reply: true, replies: &[] };
        if !shape.is_null() && request.status.is_some_and(|status| status < 300) {
            match request.reply.as_deref().map(serde_json::from_str) {
                Some(Ok(reply)) => check.value(header(request, "action"), shape, &reply),
                _ => check.require(false, "the reply", "is not JSON"),
            }
        }
        check.problems
    }
}

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers.get(&format!("x-acs-{name}")).map_or("", String::as_str)
}

fn is_withdrawn(shape: &Value) -> bool {
    shape["deprecated"] == true || shape["retired"] == true
}

struct Check<'a> {
    problems: Vec<String>,
    /// A reply may hold null, and what is deprecated.
    is_reply: bool,
    replies: &'a [&'a str],
}

impl Check<'_> {
    fn require(&mut self, holds: bool, what: &str, otherwise: &str) {
        self.problems.extend((!holds).then(|| format!("{what} {otherwise}")));
    }

    fn value(&mut self, at: &str, shape: &Value, value: &Value) {
        self.require(self.is_reply || !is_withdrawn(shape), at, "is deprecated");
        match (shape["type"].as_str().unwrap(), value) {
            (_, Value::Null) if self.is_reply => {}
            ("any", _) | ("string", Value::String(_)) | ("boolean", Value::Bool(_)) => {}
            ("number", Value::Number(_)) => {}
            ("integer", Value::Number(number)) if number.is_i64() => {}
            ("array", Value::Array(items)) => {
                items.iter().for_each(|item| self.value(&format!("{at}[]"), &shape["items"], item));
            }
            ("map", Value::Object(map)) => {
                map.iter()
                    .for_each(|(key, inner)| self.value(&format!("{at}.{key}"), &shape["values"], inner));
            }
            ("object", Value::Object(given)) => self.fields(&format!("{at}."), &shape["fields"], given),
            (kind, _) => self.require(false, at, &format!("is no {kind}")),
        }
    }

    fn fields(&mut self, prefix: &str, shapes: &Value, given: &Map<String, Value>) {
        for (name, _) in
            shapes.as_object().into_iter().flatten().filter(|(_, shape)| shape["required"] == true)
        {
            self.require(self.is_reply || given.contains_key(name), &format!("{prefix}{name}"), "is missing");
        }
        for (name, value) in given {
            let was_read = |reply: &&str| reply.contains(&format!("\"{name}\":{value}"));
            match shapes.get(name) {
                Some(shape) => self.value(&format!("{prefix}{name}"), shape, value),
                None if prefix.starts_with("body.kubelet_config.") && self.replies.iter().any(was_read) => {}
                None => self.require(false, &format!("{prefix}{name}"), "is unknown"),
            }
        }
    }
}
