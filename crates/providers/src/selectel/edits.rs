//! The bodies of the calls that replace what they are given. Each is merged into a fresh, unredacted read.

use quarterdeck_core::document::{list, merge, put, take};
use reqwest::{Method, StatusCode};
use serde_json::{Map, Value, json};

use super::api::{Api, resources};
use super::clusters;
use super::translate;
use crate::Error;

const OPTIONS: &str = "kubernetes_options";

/// A top-level key that is left out stays, but what `kubernetes_options` leaves out is switched off.
pub async fn cluster(api: &Api<'_>, id: &str, mut patch: Value) -> Result<Value, Error> {
    if let Some(edited) = patch.get_mut(OPTIONS) {
        let mut options = existing(clusters::find(api, id).await?, "cluster")?[OPTIONS].take();
        merge(&mut options, edited);
        take(&mut options, "/oidc/ca_certs_expiration");
        *edited = options;
    }
    Ok(patch)
}

/// Labels, taints and the three autoscaling keys each go whole, and only if something in them was edited.
pub async fn group(api: &Api<'_>, cluster: &str, id: &str, patch: &Value) -> Result<Value, Error> {
    let mut group = existing(clusters::find_group(api, cluster, id).await?, "node group")?;
    merge(&mut group, patch);
    // To Selectel null means "unchanged", so clearing takes an empty value.
    let parts: [&[(&str, Value)]; 3] = [
        &[("labels", json!({}))],
        &[("taints", json!([]))],
        &[
            ("enable_autoscale", json!(false)),
            ("autoscale_min_nodes", json!(0)),
            ("autoscale_max_nodes", json!(0)),
        ],
    ];
    let edited = parts.into_iter().filter(|part| part.iter().any(|(key, _)| patch.get(key).is_some()));
    let body = edited.flatten().map(|(key, nothing)| {
        ((*key).to_owned(), group.get(key).filter(|value| !value.is_null()).unwrap_or(nothing).clone())
    });
    Ok(Map::from_iter(body).into())
}

/// Selectel does not say what a POST does to an integration that exists. A PUT of the old and the new keeps both.
pub async fn added_registries(
    api: &Api<'_>,
    cluster: &str,
    mut body: Value,
) -> Result<(Method, Value), Error> {
    let reply = api.get(&["clusters", cluster, "registries"], &[]).await?;
    let integration = match reply.status {
        // The API allows a 409 here without saying what it means. The cluster has the same list.
        StatusCode::CONFLICT => {
            existing(clusters::find(api, cluster).await?, "cluster")?["registries_integration"].take()
        }
        _ => resources(&reply, "registries").map(|_| reply.json())?,
    };
    let kept: Vec<Value> =
        translate::registries(&integration).iter().map(|one| json!({"id": one.provider_id})).collect();
    let method = if kept.is_empty() { Method::POST } else { Method::PUT };
    let new = list(&body["registries"]).iter().filter(|one| !kept.contains(one));
    let all = kept.iter().chain(new).cloned().collect();
    put(&mut body, "/registries", all);
    Ok((method, body))
}

pub fn existing(found: Option<Value>, noun: &str) -> Result<Value, Error> {
    found.ok_or_else(|| {
        let message = format!("Selectel no longer has the {noun}, so nothing was sent.");
        Error::gone(message)
    })
}
