//! Turns a plan's step into ACK's call. A step's body is the call's input, but for what is added here.

mod edits;

use quarterdeck_core::document::{put, text};
use quarterdeck_core::plan::Step;
use quarterdeck_core::text::pointer;
use serde_json::{Value, json};
use uuid::Uuid;

use super::api::Api;
use super::calls::{Ids, WRITES};
use super::fault::{field, request_id};
use crate::{Error, ErrorKind, Receipt, SendError};

pub async fn send(api: &Api<'_>, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
    let call = WRITES.iter().find(|call| call.action == step.operation);
    let call = call.ok_or_else(|| SendError::Refused(Error::unknown_step(&step.operation)))?;
    // Nothing has been written yet, whatever went wrong.
    let input = input(api, cluster, &step).await.map_err(|error| match error.kind {
        ErrorKind::NotFound | ErrorKind::Invalid | ErrorKind::Forbidden => SendError::Refused(error),
        _ => SendError::NotNow(error),
    })?;
    let item = step.body["policy_name"].as_str().or(step.item_id.as_deref());
    let reply =
        api.write(call, Ids { cluster, pool: step.fleet_id.as_deref(), item, region: None }, &input).await?;

    // Some replies have no body, and what the others hold is not promised. It is the evidence that decides.
    let body = reply.json();
    let created_id = match call.action {
        "CreateCluster" => field(&body, "clusterid"),
        "CreateClusterNodePool" => field(&body, "nodepoolid"),
        _ => None,
    };
    Ok(Receipt { created_id, task_id: field(&body, "taskid"), request_id: request_id(&reply) })
}

async fn input(api: &Api<'_>, cluster: Option<&str>, step: &Step) -> Result<Value, Error> {
    let cluster = || cluster.ok_or_else(|| Error::unknown_step(&step.operation));
    let pool = || step.fleet_id.as_deref().ok_or_else(|| Error::unknown_step(&step.operation));
    let body = &step.body;
    // A script's own token is what makes its repeats harmless.
    let token = text(&body["client_token"]).unwrap_or_else(|| Uuid::new_v4().to_string());
    let client_token = json!({"client_token": token});
    Ok(match step.operation.as_str() {
        "CreateCluster" => {
            // It would be made in one region, and looked for in another.
            if let Some(other) = text(&body["region_id"]).filter(|region| region != api.region) {
                let message =
                    format!("`region_id` is {other}, but the change was planned for {}.", api.region);
                return Err(Error::new(ErrorKind::Invalid, message, "Plan the change again."));
            }
            with(with(body.clone(), &json!({"region_id": api.region})), &client_token)
        }
        "ModifyCluster" => with(edits::cluster(api, cluster()?, body).await?, &client_token),
        "TagResources" | "UntagResources" => {
            let about =
                json!({"region_id": api.region, "resource_type": "CLUSTER", "resource_ids": [cluster()?]});
            with(body.clone(), &about)
        }
        "ModifyClusterNodePool" => with(edits::pool(api, cluster()?, pool()?, body).await?, &step.options),
        "ModifyNodePoolNodeConfig" => {
            with(edits::kubelet(api, cluster()?, pool()?, body).await?, &step.options)
        }
        "ModifyPolicyInstance" => edits::policy(api, cluster()?, body).await?,
        "PauseTask" | "ResumeTask" | "CancelTask" => Value::Null,
        _ => body.clone(),
    })
}

/// `body` with the keys of `more` at its top.
fn with(mut body: Value, more: &Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        put(&mut body, &pointer("", key), value.clone());
    }
    body
}
