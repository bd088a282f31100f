//! As much of the Kubernetes API as reading nodes and managing a Vizier takes. It checks no schema and has no RBAC.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Interior;
use crate::wire::{Call, Reply};

/// A review and a dry run are posted, but change nothing.
pub(crate) fn changes_nothing(call: &Call) -> bool {
    call.segments().contains(&"selfsubjectaccessreviews") || call.parameter("dryRun").is_some()
}

pub(crate) fn failure(code: u16, reason: &str, message: &str) -> Reply {
    Reply::json(
        code,
        &json!({"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message}),
    )
}

impl Interior {
    /// `path` is what follows the cluster's own address. A deploy takes `delay`.
    pub(crate) fn answer(
        &mut self,
        call: &Call,
        path: &[&str],
        version: &str,
        nodes: Vec<Value>,
        delay: Duration,
    ) -> Reply {
        self.catch_up(Timestamp::now());
        let list = |kind: &str, items: Vec<Value>| {
            Reply::json(200, &json!({"kind": format!("{kind}List"), "metadata": {}, "items": items}))
        };
        let no_route = || Reply::text(404, "text/plain", "404 page not found");
        match (call.method.as_str(), path) {
            ("GET", ["version"]) => {
                Reply::json(200, &json!({"gitVersion": version, "platform": "linux/amd64"}))
            }
            ("GET", ["apis"]) => {
                let groups = Vec::from_iter(self.has_pixie.then(|| json!({"name": "px.dev"})));
                Reply::json(200, &json!({"kind": "APIGroupList", "groups": groups}))
            }
            ("GET", ["api", "v1", "nodes"]) => list("Node", nodes),
            ("GET", ["api", "v1", "pods"]) => {
                let operator = json!({
                    "metadata": {"name": "vizier-operator", "uid": "operator"},
                    "status": {"conditions": [{"type": "Ready", "status": "True"}]},
                });
                list("Pod", Vec::from_iter(self.has_pixie.then_some(operator)))
            }
            ("POST", [.., "selfsubjectaccessreviews"]) => {
                Reply::json(201, &json!({"status": {"allowed": true}}))
            }
            (_, ["apis", "px.dev", ..]) if !self.has_pixie => no_route(),
            ("GET", ["apis", "px.dev", "v1alpha1", "viziers"]) => {
                list("Vizier", self.objects.values().filter(|it| it["kind"] == "Vizier").cloned().collect())
            }
            (_, ["apis", "px.dev", "v1alpha1", "namespaces", ..] | ["api", "v1", "namespaces", ..]) => {
                self.act(call, path, delay)
            }
            _ => no_route(),
        }
    }

    fn act(&mut self, call: &Call, parts: &[&str], delay: Duration) -> Reply {
        let (body, now, is_real) =
            (call.json().unwrap_or_default(), Timestamp::now(), call.parameter("dryRun").is_none());
        let mut path = format!("/{}", parts.join("/"));
        if call.method == "POST" {
            path = format!("{path}/{}", body["metadata"]["name"].as_str().unwrap_or_default());
        }
        let namespace = parts.iter().skip_while(|part| **part != "namespaces").nth(1);
        if namespace.is_some_and(|name| !self.objects.contains_key(&format!("/api/v1/namespaces/{name}"))) {
            return failure(404, "NotFound", "the namespace was not found");
        }
        let differs = |given: &Value, own: &Value| !given.is_null() && given != own;
        let (status, object) = match (call.method.as_str(), self.objects.get(&path).cloned()) {
            ("POST", Some(_)) => return failure(409, "AlreadyExists", "it already exists"),
            ("POST", None) => (201, body),
            (_, None) => return failure(404, "NotFound", "it was not found"),
            ("GET", Some(object)) => return Reply::json(200, &object),
            (_, Some(old))
                if differs(&body["metadata"]["resourceVersion"], &old["metadata"]["resourceVersion"])
                    || differs(&body["preconditions"]["uid"], &old["metadata"]["uid"]) =>
            {
                return failure(409, "Conflict", "the object has been modified");
            }
            ("PATCH", Some(mut object)) => {
                let generation = object["metadata"]["generation"].as_u64().unwrap_or_default() + 1;
                json_patch::merge(&mut object, &body);
                json_patch::merge(&mut object, &json!({"metadata": {"generation": generation}}));
                (200, object)
            }
            ("DELETE", Some(_)) => {
                self.objects.retain(|own, _| !is_real || *own != path);
                return Reply::json(200, &json!({"kind": "Status", "status": "Success"}));
            }
            _ => return failure(405, "MethodNotAllowed", "the method is not allowed"),
        };
        if !is_real {
            return Reply::json(status, &object);
        }
        if status == 201 {
            self.insert(&path, object, now);
        } else {
            self.objects.insert(path.clone(), object);
            self.patch(&path, &json!({}));
        }
        let reply = Reply::json(status, &self.objects[&path]);
        if parts.contains(&"viziers") {
            self.deploy(&path, now, delay);
        }
        reply
    }
}
