//! Lists clusters, and reads one with its node groups.

use quarterdeck_core::resource::Reading;
use serde_json::Value;

use super::api::Api;
use super::{paging, translate};
use crate::adapter::Listing;
use crate::{Error, ErrorKind};

/// The microversion that brought node groups.
const NODE_GROUPS: u32 = 9;

pub async fn list(api: &Api) -> Result<Listing, Error> {
    // As text a cluster takes a fifth of the memory, while the other pages are awaited.
    let pack = |cluster: Value| is_in_scope(api, &cluster).then(|| cluster.to_string().into_boxed_str());
    let all =
        paging::list_as(api, &api.magnum.get(&["clusters", "detail"])?, "clusters", "uuid", pack).await?;
    let project = api.token().project_id.clone();
    Ok(Box::new(all.into_iter().flatten().map(move |text| {
        let cluster =
            serde_json::from_str(&text).map_err(|_| Error::provider("A listed cluster cannot be read."))?;
        Ok(translate::cluster(cluster, &project))
    })))
}

pub async fn read(api: &Api, id: &str, known_groups: &[String]) -> Result<Option<Reading>, Error> {
    let Some(document) = find(api, id).await? else { return Ok(None) };
    let children = match groups(api, id, known_groups).await {
        Ok(groups) => groups,
        // The cluster went while its groups were being read.
        Err(error) if error.kind == ErrorKind::NotFound && find(api, id).await?.is_none() => return Ok(None),
        Err(error) => return Err(error),
    };
    Ok(Some(Reading { children, ..translate::cluster(document, &api.token().project_id) }))
}

/// A cluster's document. One that is out of scope is an error, since `None` would mean deleted.
pub async fn find(api: &Api, id: &str) -> Result<Option<Value>, Error> {
    match api.find(&["clusters", id]).await? {
        Some(cluster) if !is_in_scope(api, &cluster) => Err(Error::new(
            ErrorKind::Forbidden,
            format!("Cluster {id} belongs to another project than this connection's."),
            "Set `all_projects = true` on the connection, or add a connection for that project.",
        )),
        found => Ok(found),
    }
}

pub async fn require(api: &Api, id: &str) -> Result<Value, Error> {
    find(api, id).await?.ok_or_else(|| Error::gone(format!("Magnum has no cluster {id}.")))
}

/// Magnum shows an admin every project's clusters and templates, unasked.
pub fn is_in_scope(api: &Api, document: &Value) -> bool {
    api.all_projects || document["project_id"].as_str().is_none_or(|owner| owner == api.token().project_id)
}

async fn groups(api: &Api, cluster: &str, known: &[String]) -> Result<Vec<Reading>, Error> {
    if api.max_microversion < NODE_GROUPS {
        return Ok(vec![]);
    }
    let listed =
        paging::list(api, &api.magnum.get(&["clusters", cluster, "nodegroups"])?, "nodegroups", "uuid")
            .await?;
    let mut ids: Vec<&str> = listed.iter().filter_map(|group| group["uuid"].as_str()).collect();
    for id in known {
        if !ids.contains(&id.as_str()) {
            ids.push(id);
        }
    }
    // The list says that every group has a minimum of 0 and no maximum. Only the single read is true.
    let mut groups = Vec::new();
    for id in ids {
        groups.extend(api.find(&["clusters", cluster, "nodegroups", id]).await?.map(translate::group));
    }
    Ok(groups)
}
