//! The lists that forms and plans draw on.

use quarterdeck_core::ack::{RESOURCES, UPGRADES, VERSIONS};
use quarterdeck_core::document::{list, merge, text};
use quarterdeck_core::facts::Choice;
use quarterdeck_core::lifecycle::ENDS_OF_LIFE;
use quarterdeck_core::resource::Reading;
use serde_json::{Value, json};

use crate::Error;
use crate::ack::api::Api;
use crate::ack::calls::{Ids, LIST_RESOURCES, LIST_VERSIONS};

const MANAGED: &str = "ManagedKubernetes";

pub async fn read(
    api: &Api<'_>,
    name: &str,
    cluster: Option<&Reading>,
) -> Result<Option<Vec<Choice>>, Error> {
    Ok(Some(match (name, cluster) {
        (VERSIONS, _) => {
            let listed = versions(api, &json!({"Mode": "creatable"})).await?;
            choices(listed.into_iter().filter(|entry| entry["creatable"] != false), "version")
        }
        (ENDS_OF_LIFE, _) => {
            let listed = choices(versions(api, &json!({"Mode": "supported"})).await?, "version").into_iter();
            listed.map(|it| Choice { document: it.document["expiration_date"].clone(), ..it }).collect()
        }
        (UPGRADES, Some(cluster)) => {
            let own = own_version(api, cluster).await?.unwrap_or_default();
            list(&own["upgradable_versions"])
                .iter()
                .filter_map(text)
                .map(|next| Choice::new(&next, &next))
                .collect()
        }
        (RESOURCES, Some(cluster)) => {
            let query = json!({"with_addon_resources": true});
            choices(
                api.list(&LIST_RESOURCES, Ids::cluster(&cluster.provider_id), &query).await?,
                "instance_id",
            )
        }
        _ => return Ok(None),
    }))
}

async fn versions(api: &Api<'_>, filters: &Value) -> Result<Vec<Value>, Error> {
    let mut query = json!({"Region": api.region, "ClusterType": MANAGED});
    merge(&mut query, filters);
    api.list(&LIST_VERSIONS, Ids::default(), &query).await
}

/// The entry for the cluster's version, which need not be one that can still be created.
async fn own_version(api: &Api<'_>, cluster: &Reading) -> Result<Option<Value>, Error> {
    let Some(version) = cluster.at("/current_version").as_str().map(bare).filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let filters = json!({
        "ClusterType": text(cluster.at("/cluster_type")).as_deref().unwrap_or(MANAGED),
        "Profile": text(cluster.at("/profile")),
        "KubernetesVersion": version,
        "Mode": "supported",
        "QueryUpgradableVersion": true,
    });
    Ok(versions(api, &filters)
        .await?
        .into_iter()
        .find(|entry| entry["version"].as_str().map(bare) == Some(version)))
}

/// A version has been seen with a leading `v`.
fn bare(version: &str) -> &str {
    version.trim_start_matches('v')
}

fn choices(entries: impl IntoIterator<Item = Value>, key: &str) -> Vec<Choice> {
    let choice = |document: Value| {
        let value = text(&document[key])?;
        Some(Choice { hint: text(&document["resource_type"]), document, ..Choice::new(&value, &value) })
    };
    entries.into_iter().filter_map(choice).collect()
}
