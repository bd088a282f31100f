//! One step, one write.

use quarterdeck_core::cloudfleet::{CLUSTER, FLEET, Shape, operation};
use quarterdeck_core::plan::Step;
use quarterdeck_core::secret::redact;
use quarterdeck_core::text::plain;
use serde_json::Value;

use super::api::{Api, CLUSTERS, Collection, FLEETS, id_of};
use super::calls::{self, Call};
use super::fault::{blame, request_id};
use crate::redact::Redactor;
use crate::transport::Reply;
use crate::{Error, Receipt, SendError};

pub async fn send(
    api: &Api<'_>,
    redactor: &Redactor,
    cluster: Option<&str>,
    step: &Step,
) -> Result<Receipt, SendError> {
    let write = async |call: &Call, ids: &[&str], body: Option<&Value>| {
        api.write(call, ids, body.cloned(), |error, _| error).await
    };
    let (reply, created_id) = match (step.operation.as_str(), cluster, step.fleet_id.as_deref()) {
        (operation::CREATE_CLUSTER, ..) => {
            let reply = write(&calls::CREATE_CLUSTER, &[], Some(&step.body)).await?;
            let id = cluster_id_in(&reply);
            (reply, id)
        }
        (operation::EDIT_CLUSTER, Some(id), _) => {
            (overwrite(api, redactor, &CLUSTERS, &CLUSTER, &calls::UPDATE_CLUSTER, &[id], step).await?, None)
        }
        (operation::DELETE_CLUSTER, Some(id), _) => (write(&calls::DELETE_CLUSTER, &[id], None).await?, None),
        // A fleet's id is the one that we gave it.
        (operation::CREATE_FLEET, Some(id), _) => {
            (write(&calls::CREATE_FLEET, &[id], Some(&step.body)).await?, Some(id_of(&step.body).to_owned()))
        }
        (operation::EDIT_FLEET, Some(id), Some(fleet)) => {
            (overwrite(api, redactor, &FLEETS, &FLEET, &calls::UPDATE_FLEET, &[id, fleet], step).await?, None)
        }
        (operation::DELETE_FLEET, Some(id), Some(fleet)) => {
            (write(&calls::DELETE_FLEET, &[id, fleet], None).await?, None)
        }
        (unknown, ..) => return Err(SendError::Refused(Error::unknown_step(unknown))),
    };
    Ok(Receipt { created_id, task_id: None, request_id: request_id(&reply) })
}

/// Merges the step's patch into a fresh read. A masked key goes back as it came, which keeps the stored one.
async fn overwrite(
    api: &Api<'_>,
    redactor: &Redactor,
    kind: &Collection,
    shape: &Shape,
    call: &Call,
    ids: &[&str],
    step: &Step,
) -> Result<Reply, SendError> {
    let gone = || Error::gone("Cloudfleet no longer has it.");
    let document =
        api.find(kind, ids).await.map_err(SendError::NotNow)?.ok_or_else(|| SendError::Refused(gone()))?;
    let body = shape.body(document, &step.body, &step.options);
    // A refusal may quote the body, with any secret that an unknown field holds.
    for (_, secret) in redact(&mut body.clone()) {
        redactor.remember_typed(&plain(&secret));
    }
    let carried = shape.unknown(&body);
    api.write(call, ids, Some(body), |error, reply| blame(error, reply, &carried)).await
}

/// The id may be quoted, bare, or in an object. Without one, the cluster is found by its name.
fn cluster_id_in(reply: &Reply) -> Option<String> {
    let (json, text) = (reply.json(), String::from_utf8_lossy(&reply.body));
    let id = json.as_str().or(json["id"].as_str()).unwrap_or(text.trim());
    uuid::Uuid::try_parse(id).is_ok().then(|| id.to_owned())
}
