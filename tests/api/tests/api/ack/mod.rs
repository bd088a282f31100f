//! ACK, from the API to the requests that the provider receives. A [`World`] checks each of those against the
//! SDK's field trees as it ends.

mod actions;
mod conformance;
mod driver;
mod following;
mod gaps;
mod kubelet;
mod steering;
mod sync;
mod tasks;

use quarterdeck_sandbox::Ack;

use crate::prelude::*;

/// The connection `asia`, and in `cn-hangzhou` the cluster `shop` with a pool `web` of 3 nodes.
pub struct Shop {
    pub world: World,
    pub cloud: Ack,
}

impl Shop {
    pub async fn new() -> Self {
        let mut world = World::new().await;
        let cloud = world.sandbox.ack().clone();
        world.connections =
            format!("[asia]\n{}requests_per_second = 500\nrefresh = '1s'\n", cloud.connection_keys());
        cloud.add_cluster("shop");
        cloud.add_pool("shop", "web", 3).unwrap();
        Self { world, cloud }
    }

    /// A server, and the cluster and the pool (with its document) as it shows them.
    pub async fn serve(&self) -> (Server, Value, Value) {
        let api = self.world.serve().await;
        let cluster = api.cluster("shop").await;
        let pool = api.get(&format!("/fleets/{}", id(&api.fleet("shop", "web").await))).await;
        (api, cluster, pool)
    }

    pub fn inject(&self, fault: Fault) {
        self.world.sandbox.inject(fault);
    }

    /// Requires that the writes so far were exactly these actions.
    #[track_caller]
    pub fn received(&self, actions: &[&str]) {
        let writes = self.world.sandbox.writes();
        assert_eq!(Vec::from_iter(writes.iter().map(|write| &write.headers["x-acs-action"])), actions);
    }
}
