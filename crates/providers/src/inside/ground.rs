//! Looks for what a Vizier needs. A 403 means that it is not known, and never that it is absent.

use http::Method;
use quarterdeck_core::document::list;
use quarterdeck_core::pixie::{self, Ground, Namespace, Operator, Right, USUAL_NAMESPACE};
use serde_json::{Value, json};

use super::Api;
use super::fault::error_of;
use super::server::Call;
use super::viziers::GROUP;
use crate::{Error, ErrorKind};

/// `home` is the namespace of the cluster's Vizier, if it has one.
pub async fn survey(api: &Api, crd: bool, home: Option<String>) -> Result<Ground, Error> {
    let mut ground = Ground { crd, operator: Operator::Absent, ..Ground::default() };
    let mut name = home.clone().unwrap_or_else(|| USUAL_NAMESPACE.to_owned());
    if crd {
        (ground.operator, ground.lacks, ground.denied) =
            tokio::try_join!(operator(api), lacks(api), denied(api, &name))?;
        // A credential that is kept to one namespace can install there.
        if let Some(own) =
            api.own_namespace().filter(|_| home.is_none() && ground.denied.contains(&Right::Create))
            && let there = denied(api, own).await?
            && !there.contains(&Right::Create)
        {
            (name, ground.denied) = (own.to_owned(), there);
        }
    }
    if ground.operator == Operator::Absent {
        ground.olm = exists(api, &["apis", "operators.coreos.com", "v1alpha1"]).await?;
    }
    ground.namespace = Namespace { exists: exists(api, &["api", "v1", "namespaces", &name]).await?, name };
    Ok(ground)
}

/// `None` where we may not look.
fn known<T>(read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read {
        Err(error) if error.kind == ErrorKind::Forbidden => Ok(None),
        other => other.map(Some),
    }
}

async fn exists(api: &Api, path: &[&str]) -> Result<Option<bool>, Error> {
    let reply = api.read(path, &[]).await?;
    let is_answer = reply.status.is_success() || reply.status == 404;
    known(if is_answer { Ok(reply.status.is_success()) } else { Err(error_of(&reply)) })
}

async fn operator(api: &Api) -> Result<Operator, Error> {
    let is_ready = |pod: Value| {
        list(&pod["status"]["conditions"]).iter().any(|it| it["type"] == "Ready" && it["status"] == "True")
    };
    // The selector is that of Pixie's CLI. Version 0 is served from the API server's cache.
    let query = [("labelSelector", "app=pixie-operator"), ("resourceVersion", "0")];
    Ok(match known(api.list(&["api", "v1", "pods"], &query, is_ready).await)? {
        None => Operator::Unknown,
        Some(pods) if pods.contains(&true) => Operator::Running,
        Some(pods) if !pods.is_empty() || is_subscribed(api).await? => Operator::Starting,
        Some(_) => Operator::Absent,
    })
}

async fn is_subscribed(api: &Api) -> Result<bool, Error> {
    let path = ["apis", "operators.coreos.com", "v1alpha1", "subscriptions"];
    match api.list(&path, &[], |subscription| subscription["spec"]["name"] == "pixie-operator").await {
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => Ok(false),
        listed => Ok(listed?.contains(&true)),
    }
}

/// Where the CRD cannot be read, a plan's dry run finds the fields that it drops.
async fn lacks(api: &Api) -> Result<Vec<String>, Error> {
    let crd = api
        .read(&["apis", "apiextensions.k8s.io", "v1", "customresourcedefinitions", "viziers.px.dev"], &[])
        .await?
        .json();
    let Some(version) = list(&crd["spec"]["versions"]).iter().find(|version| version["name"] == GROUP[2])
    else {
        return Ok(vec![]);
    };
    let is_dropped = |path: &&str| {
        let mut schema = &version["schema"]["openAPIV3Schema"];
        path.split('/').skip(1).any(|key| {
            let is_closed = !schema.is_null() && schema["x-kubernetes-preserve-unknown-fields"] != true;
            schema = &schema["properties"][key];
            is_closed && schema.is_null()
        })
    };
    Ok(pixie::spec_paths().filter(is_dropped).map(str::to_owned).collect())
}

/// A review is posted, but stores nothing. One that is not answered denies nothing.
pub async fn denied(api: &Api, namespace: &str) -> Result<Vec<Right>, Error> {
    let mut denied = Vec::new();
    for right in Right::ALL {
        let [verb, group, resource] = right.rule();
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": {"namespace": namespace, "verb": verb, "group": group, "resource": resource}},
        });
        let path = &["apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"];
        let reply = api.ask(&Call { method: Method::POST, path, query: &[], body: Some(&review) }).await?;
        denied.extend((reply.json()["status"]["allowed"] == false).then_some(right));
    }
    Ok(denied)
}
