//! Turns a plan's step into Magnum's call.

use quarterdeck_core::document::text;
use quarterdeck_core::magnum::operation::*;
use quarterdeck_core::plan::Step;
use quarterdeck_core::text::plain;
use reqwest::Method;
use serde_json::Value;

use super::api::{Api, nonsense};
use super::patch;
use crate::keystone::request_id;
use crate::{Error, ErrorKind, Receipt, SendError};

pub async fn send(api: &Api, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
    let operation = step.operation.as_str();
    let (method, path) =
        route(cluster, &step).ok_or_else(|| SendError::Refused(Error::unknown_step(operation)))?;
    let reply = if matches!(operation, PATCH_GROUP | PATCH_TEMPLATE) {
        patch::send(api, &path, &step.body).await?
    } else {
        let body = Some(with_text_maps(step.body.clone())).filter(|body| !body.is_null());
        let written = api.write(&api.magnum.request(method, &path, body).map_err(SendError::Refused)?).await;
        written.map_err(|failure| {
            failure.map(|error| match (operation, error.kind) {
                (CREATE_QUOTA, ErrorKind::NotFound) => {
                    error.with_remedy("Give the project's id, not its name.")
                }
                _ => error,
            })
        })?
    };

    // Magnum answers a delete with nothing and all else with an id. Any other 2xx may not be Magnum's.
    let is_quota = matches!(operation, CREATE_QUOTA | PATCH_QUOTA | DELETE_QUOTA);
    let id = text(&reply.json()[if is_quota { "project_id" } else { "uuid" }]);
    let creates = matches!(
        operation,
        CREATE_CLUSTER | CREATE_GROUP | CREATE_TEMPLATE | CREATE_QUOTA | CREATE_FEDERATION
    );
    if id.is_none() && (creates || !reply.body.is_empty()) {
        return Err(SendError::Unknown(nonsense(&reply)));
    }
    Ok(Receipt { created_id: id.filter(|_| creates), task_id: None, request_id: request_id(&reply) })
}

fn route<'a>(cluster: Option<&'a str>, step: &'a Step) -> Option<(Method, Vec<&'a str>)> {
    let (group, item) = (step.fleet_id.as_deref(), step.item_id.as_deref());
    // An action that names no group is applied to default-worker.
    let names_group = group.is_some_and(|group| step.body["nodegroup"] == group);
    Some(match step.operation.as_str() {
        CREATE_CLUSTER => (Method::POST, vec!["clusters"]),
        UPGRADE_CLUSTER => (Method::POST, vec!["clusters", cluster?, "actions", "upgrade"]),
        DELETE_CLUSTER => (Method::DELETE, vec!["clusters", cluster?]),
        ROTATE_CA => (Method::PATCH, vec!["certificates", cluster?]),
        ROTATE_CREDENTIAL => (Method::PATCH, vec!["credentials", cluster?]),
        CREATE_GROUP => (Method::POST, vec!["clusters", cluster?, "nodegroups"]),
        PATCH_GROUP => (Method::PATCH, vec!["clusters", cluster?, "nodegroups", group?]),
        DELETE_GROUP => (Method::DELETE, vec!["clusters", cluster?, "nodegroups", group?]),
        RESIZE_GROUP if names_group => (Method::POST, vec!["clusters", cluster?, "actions", "resize"]),
        UPGRADE_GROUP if names_group => (Method::POST, vec!["clusters", cluster?, "actions", "upgrade"]),
        CREATE_TEMPLATE => (Method::POST, vec!["clustertemplates"]),
        PATCH_TEMPLATE => (Method::PATCH, vec!["clustertemplates", item?]),
        DELETE_TEMPLATE => (Method::DELETE, vec!["clustertemplates", item?]),
        CREATE_QUOTA => (Method::POST, vec!["quotas"]),
        PATCH_QUOTA => (Method::PATCH, vec!["quotas", item?, "Cluster"]),
        DELETE_QUOTA => (Method::DELETE, vec!["quotas", item?, "Cluster"]),
        CREATE_FEDERATION => (Method::POST, vec!["federations"]),
        DELETE_FEDERATION => (Method::DELETE, vec!["federations", item?]),
        _ => return None,
    })
}

/// A typed secret may be a number, but Magnum's maps hold strings.
fn with_text_maps(mut body: Value) -> Value {
    let maps = body.as_object_mut().into_iter().flatten().filter_map(|(_, field)| field.as_object_mut());
    maps.flatten().for_each(|(_, value)| *value = plain(value).into());
    body
}
