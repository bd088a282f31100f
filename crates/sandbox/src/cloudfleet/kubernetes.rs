//! The clusters' Kubernetes APIs, which take the organization's own access token. One port serves them all, each below
//! its id.

use jiff::Timestamp;

use super::Cloudfleet;
use super::model::Cluster;
use crate::invent;
use crate::kubernetes::{Machine, changes_nothing, failure};
use crate::wire::{Call, Reply, Service};

pub struct Apis(pub Cloudfleet);

impl Service for Apis {
    fn answer(&self, call: &Call) -> Reply {
        if !self.0.realm.admits(call) {
            return failure(401, "Unauthorized", "Unauthorized");
        }
        let (segments, mut cloud) = (call.segments(), self.0.cloud());
        let delay = cloud.delay;
        let Some((cluster, path)) =
            segments.split_first().and_then(|(id, path)| Some((cloud.clusters.get_mut(*id)?, path)))
        else {
            return Reply::empty(404);
        };
        if cluster.record.text("status") == "disabled" {
            return Reply::html(503, "<h1>503 Service Unavailable</h1>");
        }
        let version = format!("v{}", cluster.record.text("version_current"));
        let born = cluster.record.text("created_at").parse().unwrap_or(Timestamp::UNIX_EPOCH);
        let nodes = machines(cluster)
            .enumerate()
            .map(|(index, machine)| machine.object(index, &version, born))
            .collect();
        cluster.interior.answer(call, path, &version, nodes, delay)
    }

    fn is_login(&self, call: &Call) -> bool {
        changes_nothing(call)
    }
}

/// Each fleet that is ready has two.
fn machines(cluster: &Cluster) -> impl Iterator<Item = Machine> {
    let ready = cluster.fleets.iter().filter(|(_, fleet)| fleet.record.fields["ready"] == true);
    ready.flat_map(|(fleet, _)| {
        [("cpx41", 8), ("cpx31", 4)].map(|(kind, cores)| Machine {
            name: format!(
                "{fleet}-{:.5}",
                invent::id_for(&format!("{} {fleet} {kind}", cluster.id)).to_string()
            ),
            pool: ("karpenter.sh/nodepool", fleet.clone()),
            kind,
            cores,
            architecture: "amd64",
            ready: true,
        })
    })
}
