//! Makes a plan's steps into calls, and sends them or has them tried.
//!
//! None asks for strict field validation, whose 422 quotes the whole stored object.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Method, StatusCode};
use quarterdeck_core::document::{at, is_empty, merge, put, text};
use quarterdeck_core::form::FieldError;
use quarterdeck_core::pixie::{
    self, DEPLOY_KEY, KEY_NAME, NAMESPACE, Right, is_ours, namespace_id, operation, secret_id,
};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::text::plain;
use serde_json::{Value, json};

use super::fault::{causes, error_of, unquoted};
use super::server::Call;
use super::viziers::GROUP;
use super::{Api, Rehearsal, ground};
use crate::transport::Reply;
use crate::{Error, ErrorKind, Receipt, SendError};

struct Write {
    method: Method,
    path: Vec<String>,
    body: Value,
    /// Our id of the namespace or Secret that it makes.
    object_id: Option<String>,
}

pub async fn send(api: &Api, cluster: &Reading, step: &Step) -> Result<Receipt, SendError> {
    let write = Write::of(api, cluster, step).map_err(SendError::Refused)?;
    let path = write.path();
    let reply = api
        .send(&Call { method: write.method.clone(), path: &path, query: &[], body: Some(&write.body) })
        .await?;
    let (answer, request_id) = (reply.json(), reply.header("audit-id").map(str::to_owned));
    let error = || Error { request_id: request_id.clone(), ..error_of(&reply) };
    match reply.status {
        // A plan cannot know this, as it has no secrets. There is no deploy to wait for.
        status
            if status.is_success()
                && step.operation == operation::EDIT
                && is_idle(cluster, step, &answer) =>
        {
            let message = "Nothing was changed: the hidden values were already as you typed them.";
            Err(SendError::Refused(Error::new(ErrorKind::Invalid, message, "There is nothing to do.")))
        }
        status if status.is_success() => {
            let created_id =
                write.object_id.or(text(&answer["metadata"]["uid"])).filter(|_| write.method == Method::POST);
            Ok(Receipt { created_id, request_id, task_id: None })
        }
        // It has moved since the read. The change is planned again, which shows whether that matters.
        StatusCode::CONFLICT if answer["reason"] == "Conflict" => Err(SendError::NotNow(error())),
        StatusCode::UNAUTHORIZED => Err(SendError::NotNow(error())),
        StatusCode::NOT_FOUND if write.method == Method::DELETE && answer["kind"] == "Status" => {
            Ok(Receipt::default())
        }
        _ => Err(reply.refusal(error())),
    }
}

pub async fn rehearse(api: &Api, cluster: &Reading, steps: &[Step]) -> Result<Rehearsal, Error> {
    let mut rehearsal = Rehearsal::default();
    // Nothing can be tried in a namespace that is yet to be made, so another stands in for it.
    let is_homeless = steps.iter().any(|step| step.operation == operation::CREATE_NAMESPACE);
    for step in steps {
        let mut step = step.clone();
        let stands_in = is_homeless && step.operation != operation::CREATE_NAMESPACE;
        if stands_in {
            may_create(api, &step).await?;
            put(&mut step.options, "/namespace", "default".into());
            step.body.pointer_mut(NAMESPACE).into_iter().for_each(|namespace| *namespace = "default".into());
        }
        let mut write = Write::of(api, cluster, &step)?;
        match write.method {
            // With a body, a delete's query is not read.
            Method::DELETE => write.body = json!({"dryRun": ["All"]}),
            // The operator's next status would make it a conflict.
            _ => _ = quarterdeck_core::document::take(&mut write.body, "/metadata/resourceVersion"),
        }
        let (path, query) = (write.path(), &[("dryRun", "All")]);
        let reply = api
            .ask(&Call { method: write.method.clone(), path: &path, query, body: Some(&write.body) })
            .await?;
        if reply.status.is_success() {
            let is_vizier = [operation::CREATE, operation::EDIT].contains(&step.operation.as_str());
            rehearsal.errors.extend(dropped(&write.body, &reply.json()).filter(|_| is_vizier));
            rehearsal.warnings.extend(warnings(&reply));
        } else if let causes @ [_, ..] = causes(&reply).as_slice()
            && reply.status == StatusCode::UNPROCESSABLE_ENTITY
        {
            rehearsal.errors.extend_from_slice(causes);
        } else if !(stands_in && matches!(reply.status.as_u16(), 403 | 404 | 409)) {
            let error = error_of(&reply);
            let message =
                format!("A dry run of “{}” failed, so nothing was changed. {}", step.label, error.message);
            let is_refusal = reply.status.is_client_error()
                && !matches!(error.kind, ErrorKind::Throttled | ErrorKind::Credential);
            return Err(Error {
                message,
                kind: if is_refusal { ErrorKind::Invalid } else { error.kind },
                ..error
            });
        }
    }
    Ok(rehearsal)
}

/// Rights can be asked about in a namespace that does not exist yet.
async fn may_create(api: &Api, step: &Step) -> Result<(), Error> {
    let right = if step.operation == operation::CREATE { Right::Create } else { Right::CreateSecret };
    let namespace = plain(&step.options["namespace"]);
    if !ground::denied(api, &namespace).await?.contains(&right) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Invalid, right.denial(&namespace), ""))
}

/// The API server raises the generation with each real change of the spec.
fn is_idle(cluster: &Reading, step: &Step, written: &Value) -> bool {
    const GENERATION: &str = "/metadata/generation";
    let stored = step.item_id.as_ref().and_then(|id| cluster.child(Kind::Vizier, id));
    stored.is_some_and(|it| it.at(GENERATION).is_number() && it.at(GENERATION) == at(written, GENERATION))
}

/// An older CRD takes a field that it does not know, and drops it.
fn dropped<'a>(sent: &'a Value, stored: &'a Value) -> impl Iterator<Item = FieldError> + use<> {
    let lost = pixie::spec_paths().filter(|path| {
        let sets = at(sent, path).as_object().is_none_or(|map| map.values().any(|entry| !entry.is_null()));
        sets && !is_empty(at(sent, path)) && at(stored, path).is_null()
    });
    let message =
        "This cluster would drop it: its Vizier CRD may be too old. Upgrade Pixie's operator first.";
    Vec::from_iter(lost.map(|path| FieldError::new(path, message))).into_iter()
}

/// Each is `299 - "TEXT"`.
fn warnings(reply: &Reply) -> impl Iterator<Item = String> {
    let texts = reply
        .headers
        .get_all("warning")
        .iter()
        .filter_map(|value| value.to_str().ok()?.strip_prefix("299 - "));
    texts.take(10).map(|text| {
        format!("Kubernetes warns: {}", unquoted(&plain(&text.parse().unwrap_or_else(|_| text.into()))))
    })
}

impl Write {
    fn of(api: &Api, cluster: &Reading, step: &Step) -> Result<Self, Error> {
        let [namespace, name] =
            ["namespace", "name"].map(|key| step.options[key].as_str().unwrap_or_default());
        let write = |method, path: &[&str], body| Self {
            method,
            path: path.iter().map(|part| (*part).to_owned()).collect(),
            body,
            object_id: None,
        };
        let viziers = [&GROUP[..], &["namespaces", namespace, "viziers", name]].concat();
        let secrets = ["api", "v1", "namespaces", namespace, "secrets", name];
        let vizier = || {
            let found = step.item_id.as_ref().and_then(|id| cluster.child(Kind::Vizier, id));
            found.ok_or_else(|| Error::gone("The cluster no longer has the Vizier."))
        };
        let old_secret = || match cluster.child(Kind::Object, &secret_id(namespace, name)) {
            Some(found) if !is_ours(found) => {
                Err(Error::gone(format!("The Secret {name} is no longer the one that was made here.")))
            }
            found => Ok(found),
        };
        let secret = || {
            let key = BASE64_STANDARD.encode(plain(at(&step.body, DEPLOY_KEY)));
            api.redactor().remember_typed(&key);
            let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": step.options["metadata"], "data": {KEY_NAME: key}});
            put(&mut secret, "/metadata/name", name.into());
            secret
        };
        let guarded = |mut patch: Value, old: Option<&Reading>| {
            let version = old
                .and_then(|old| text(old.at("/metadata/resourceVersion")))
                .ok_or_else(|| Error::unknown_step(&step.operation))?;
            merge(&mut patch["metadata"], &json!({"resourceVersion": version}));
            Ok::<_, Error>(patch)
        };
        let only = |old: Option<&Reading>| json!({"preconditions": {"uid": old.map_or(&json!("absent"), |old| old.at("/metadata/uid"))}});
        Ok(match step.operation.as_str() {
            operation::CREATE_NAMESPACE => {
                let body = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
                Self { object_id: Some(namespace_id(name)), ..write(Method::POST, &secrets[..3], body) }
            }
            operation::CREATE_SECRET => Self {
                object_id: Some(secret_id(namespace, name)),
                ..write(Method::POST, &secrets[..5], secret())
            },
            operation::REPLACE_SECRET => write(Method::PATCH, &secrets, guarded(secret(), old_secret()?)?),
            operation::DELETE_SECRET => write(Method::DELETE, &secrets, only(old_secret()?)),
            operation::CREATE => write(Method::POST, &viziers[..6], step.body.clone()),
            operation::EDIT => write(Method::PATCH, &viziers, guarded(step.body.clone(), Some(vizier()?))?),
            operation::DELETE => write(Method::DELETE, &viziers, only(Some(vizier()?))),
            other => return Err(Error::unknown_step(other)),
        })
    }

    fn path(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }
}
