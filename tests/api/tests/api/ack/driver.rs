//! Calls ACK through the adapter alone, with no plan and no server.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::plan::{Goal, Step};
use quarterdeck_providers::{Connection, Environment, TypedSecrets};

use super::*;

pub const REGION: &str = "cn-hangzhou";

pub struct Driver {
    cloud: Ack,
    pub connection: Connection,
    pub cluster: String,
}

impl Driver {
    /// From here on the sandbox's tasks move only when they are told to.
    pub fn new(shop: &Shop) -> Self {
        let (name, table) = toml::de::DeTable::parse(&shop.world.connections)
            .unwrap()
            .into_inner()
            .into_iter()
            .next()
            .unwrap();
        let dir = shop.world.dir.path();
        let connection =
            Connection::from_config(name.get_ref(), table, dir, &Environment::empty(dir)).unwrap();
        shop.cloud.hold_operations();
        let cluster = shop.cloud.cluster("shop").unwrap()["cluster_id"].as_str().unwrap().to_owned();
        Self { cloud: shop.cloud.clone(), connection, cluster }
    }

    /// About the pool `web`. Returns the task that it starts.
    pub async fn send(&self, operation: &str, task: Option<String>, body: Value) -> Option<String> {
        let pool = self.cloud.pool("shop", "web");
        let fleet_id = pool.and_then(|pool| Some(pool["nodepool_info"]["nodepool_id"].as_str()?.to_owned()));
        let step =
            Step { fleet_id, item_id: task, ..Step::new("", operation, &Facts::default(), body, Goal::Gone) };
        let sent = self.connection.send(REGION, Some(&self.cluster), &step, &TypedSecrets::default()).await;
        sent.unwrap_or_else(|failure| panic!("{operation}: {failure}")).task_id
    }

    pub fn finish(&self) {
        (0..20).for_each(|_| self.cloud.step());
    }
}
