//! Turns a plan's step into Selectel's call.

use quarterdeck_core::document::{put, text};
use quarterdeck_core::plan::Step;
use quarterdeck_core::selectel::operation::*;
use reqwest::Method;
use serde_json::json;

use super::api::{Api, nonsense, request_id};
use super::edits;
use crate::transport::Request;
use crate::{Error, ErrorKind, Receipt, SendError};

pub async fn send(api: &Api<'_>, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
    let creates = step.operation == CREATE_CLUSTER;
    // Nothing has been written yet, whatever went wrong.
    let request = request(api, cluster, step).await.map_err(|error| match error.kind {
        ErrorKind::NotFound | ErrorKind::Invalid | ErrorKind::Forbidden => SendError::Refused(error),
        _ => SendError::NotNow(error),
    })?;
    let reply = api.write(&request).await?;
    // Only a new cluster's reply has an id. A 2xx that is neither empty nor JSON may not be Selectel's.
    let body = reply.json();
    let created_id = text(&body["cluster"]["id"]).filter(|_| creates);
    if (creates && created_id.is_none()) || !(reply.body.is_empty() || body.is_object()) {
        return Err(SendError::Unknown(nonsense(&reply)));
    }
    Ok(Receipt { created_id, task_id: None, request_id: request_id(&reply) })
}

async fn request(api: &Api<'_>, cluster: Option<&str>, step: Step) -> Result<Request, Error> {
    let Step { operation, fleet_id, item_id, mut body, .. } = step;
    if operation == CREATE_CLUSTER {
        put(&mut body, "/region", api.region.into());
        return api.request(Method::POST, &["clusters"], Some(json!({"cluster": body})));
    }
    let cluster = cluster.ok_or_else(|| Error::unknown_step(&operation))?;
    let (method, path, body) = match (operation.as_str(), fleet_id.as_deref(), item_id.as_deref()) {
        (EDIT_CLUSTER, ..) => {
            (Method::PUT, vec![], Some(json!({"cluster": edits::cluster(api, cluster, body).await?})))
        }
        (UPGRADE_PATCH, ..) => (Method::POST, vec!["upgrade-patch-version"], None),
        (UPGRADE_MINOR, ..) => (Method::POST, vec!["upgrade-minor-version"], None),
        (ROTATE_CERTIFICATES, ..) => (Method::POST, vec!["rotate-certs"], None),
        (DELETE_CLUSTER, ..) => (Method::DELETE, vec![], None),
        (CREATE_GROUP, ..) => (Method::POST, vec!["nodegroups"], Some(json!({"nodegroup": body}))),
        (EDIT_GROUP, Some(group), _) => {
            let body = edits::group(api, cluster, group, &body).await?;
            (Method::PUT, vec!["nodegroups", group], Some(json!({"nodegroup": body})))
        }
        (RESIZE_GROUP, Some(group), _) => {
            (Method::POST, vec!["nodegroups", group, "resize"], Some(json!({"nodegroup": body})))
        }
        (DELETE_GROUP, Some(group), _) => (Method::DELETE, vec!["nodegroups", group], None),
        (REINSTALL_NODE, Some(group), Some(node)) => {
            require_node(api, cluster, group, node).await?;
            (Method::POST, vec!["nodegroups", group, node, "reinstall"], None)
        }
        (DELETE_NODE, Some(group), Some(node)) => {
            require_node(api, cluster, group, node).await?;
            (Method::DELETE, vec!["nodegroups", group, node], None)
        }
        (ADD_REGISTRIES, ..) => {
            let (method, body) = edits::added_registries(api, cluster, body).await?;
            (method, vec!["registries"], Some(body))
        }
        (REPLACE_REGISTRIES, ..) => (Method::PUT, vec!["registries"], Some(body)),
        (CLEAR_REGISTRIES, ..) => (Method::DELETE, vec!["registries"], None),
        (DELETE_REGISTRY, _, Some(registry)) => (Method::DELETE, vec!["registries", registry], None),
        _ => return Err(Error::unknown_step(&operation)),
    };
    api.request(method, &[vec!["clusters", cluster], path].concat(), body)
}

/// A node's address is its group's with one more segment. Before anything is erased there, it must answer
/// as that very node.
async fn require_node(api: &Api<'_>, cluster: &str, group: &str, node: &str) -> Result<(), Error> {
    let found = api.find(&["clusters", cluster, "nodegroups", group, node], "node", &[]).await?;
    edits::existing(found, "node").map(drop)
}
