//! Selectel, from the API to the requests that the provider receives.

mod clusters;
mod evidence;
mod groups;
mod journey;
mod sparse;
mod sync;

use quarterdeck_sandbox::Selectel;

use crate::prelude::*;

/// The cluster `shop` in `ru-3`, which has OIDC, feature gates, admission controllers and a group of 3 nodes.
pub struct Shop {
    pub world: World,
    pub cloud: Selectel,
    /// Selectel's id of the group.
    group: String,
}

impl Shop {
    pub async fn new() -> Self {
        let mut world = World::new().await;
        let cloud = world.sandbox.selectel().clone();
        world.connections =
            format!("[store]\n{}requests_per_second = 500\nrefresh = '1s'\n", cloud.connection_keys());
        cloud.add_cluster("shop");
        let group = cloud.add_group("shop", 3).unwrap();
        Self { world, cloud, group }
    }

    /// A server, and the cluster and the group as it shows them.
    pub async fn serve(&self) -> (Server, Value, Value) {
        let api = self.world.serve().await;
        let cluster = api.cluster("shop").await;
        let group = fleet(&api, &cluster, &self.group).await;
        (api, cluster, group)
    }

    fn set_group(&self, field: &str, value: impl Into<Value>) {
        self.cloud.set_group("shop", &self.group, field, value).unwrap();
    }

    fn stored_group(&self) -> Value {
        self.cloud.group("shop", &self.group).unwrap()
    }

    fn inject(&self, fault: Fault) {
        self.world.sandbox.inject(fault);
    }

    /// The body of each write so far.
    fn bodies(&self) -> Vec<Value> {
        self.world.sandbox.writes().into_iter().map(|write| write.body).collect()
    }

    /// Requires exactly these writes, and that all the traffic was as Selectel's OpenAPI file says.
    #[track_caller]
    fn received(&self, writes: &[&str]) {
        assert_eq!(self.world.writes(), writes);
        conforms(&self.world.sandbox);
    }
}

/// With its document.
async fn fleet(api: &Client, cluster: &Value, provider_id: &str) -> Value {
    let find = |page: &Value| items(page).iter().find(|one| one["provider_id"] == provider_id).cloned();
    let page = api.get_until(&format!("/clusters/{}/fleets", id(cluster)), |page| find(page).is_some()).await;
    api.get(&format!("/fleets/{}", id(&find(&page).unwrap()))).await
}

async fn nodes(api: &Client, cluster: &Value) -> Vec<Value> {
    items(&api.get(&format!("/clusters/{}/nodes", id(cluster))).await).to_vec()
}

async fn registries(api: &Client, cluster: &Value) -> Value {
    api.get(&format!("/items?kind=registry&parent={}", id(cluster))).await
}

fn new_group() -> Value {
    json!({"count": 2, "availability_zone": "ru-3b", "cpus": 4, "ram_mb": 8192, "volume_gb": 40,
        "volume_type": "fast.ru-3b"})
}

fn registry_list(ids: &[&str]) -> Value {
    json!({"registries": Value::from_iter(ids.iter().map(|id| json!({"id": id})))})
}

fn with(mut document: Value, patch: Value) -> Value {
    quarterdeck_core::document::merge(&mut document, &patch);
    document
}
