//! Clusters with their fleets, and the organization's quota.

use std::collections::BTreeSet;

use quarterdeck_core::facts::Choice;
use quarterdeck_core::resource::{Phase, Reading};
use serde_json::Value;

use super::api::{Api, CLUSTERS, FLEETS, id_of};
use super::calls::READ_ORGANIZATION;
use super::translate;
use crate::Error;

pub async fn clusters(api: &Api<'_>) -> Result<Vec<Reading>, Error> {
    let documents = api.list(&CLUSTERS, &[]).await?;
    Ok(documents
        .into_iter()
        .map(|document| translate::cluster(document, &api.token().organization))
        .collect())
}

pub async fn cluster(api: &Api<'_>, id: &str, known_fleets: &[String]) -> Result<Option<Reading>, Error> {
    let Some(mut cluster) = bare_cluster(api, id).await? else { return Ok(None) };
    // It takes no fleet until it is deployed, and may refuse to list them too.
    if cluster.summary.phase == Phase::Creating && known_fleets.is_empty() {
        return Ok(Some(cluster));
    }
    let listed = api.list(&FLEETS, &[id]).await?;
    let fleets: BTreeSet<&str> =
        listed.iter().map(id_of).chain(known_fleets.iter().map(String::as_str)).collect();
    // Each is read as an edit will read it: nothing says that a list holds whole fleets.
    for fleet in fleets {
        cluster.children.extend(api.find(&FLEETS, &[id, fleet]).await?.map(translate::fleet));
    }
    Ok(Some(cluster))
}

pub async fn bare_cluster(api: &Api<'_>, id: &str) -> Result<Option<Reading>, Error> {
    Ok(api.find(&CLUSTERS, &[id]).await?.map(|found| translate::cluster(found, &api.token().organization)))
}

pub async fn quota(api: &Api<'_>) -> Result<Reading, Error> {
    // An organization has no quota until its billing is set up.
    let fits =
        |body: &Value| body["quota"].is_object() || (body["quota"].is_null() && body["id"].is_string());
    let organization = api.get(&READ_ORGANIZATION, &[], "an organization with its quota", fits).await?;
    Ok(translate::quota(&organization, &api.token().organization))
}

/// One of the quota's lists, whose items are words or `{id, label}`.
pub async fn choices(api: &Api<'_>, list: &str) -> Result<Vec<Choice>, Error> {
    let quota = quota(api).await?.document;
    let choice = |item: &Value| {
        let value = item.as_str().or(item["id"].as_str())?;
        let hint = item["label"].as_str().filter(|label| *label != value).map(str::to_owned);
        Some(Choice { hint, ..Choice::new(value, value) })
    };
    Ok(quota[list].as_array().into_iter().flatten().filter_map(choice).collect())
}
