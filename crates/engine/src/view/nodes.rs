//! A provider's nodes together with what Kubernetes says of them, and those that only Kubernetes lists.

use std::collections::HashMap;

use quarterdeck_core::api::{Kubelet, Node, Page};
use quarterdeck_core::document::text;
use quarterdeck_core::kubernetes::node;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::task::Fault;
use quarterdeck_store::{Paging, Record};

use super::Viewpoint;
use super::inside::last_visit;
use super::resources::Context;
use crate::Result;

/// The databases take some 30,000 values in a query, and Kubernetes has at most 5,000 nodes.
const MOST_UNPAIRED: usize = 20_000;

/// The nodes of one cluster, as Kubernetes has them.
#[derive(Default)]
pub(super) struct Kubelets {
    /// By the id of the row that shows it: a provider's node, or else itself.
    pub shown: HashMap<String, (Record, Reading)>,
    /// The ids of those that are no node of the provider's, each with the fleet that its labels name.
    unpaired: HashMap<String, Option<Record>>,
}

impl Viewpoint<'_> {
    /// The nodes of a cluster or of a fleet.
    pub async fn nodes_of(&self, kind: Kind, id: &str, paging: &Paging) -> Result<Page<Node>> {
        let (owner, around) = self.find(id, Some(kind)).await?;
        let mut routes = self.routes(around.root_of(&owner)).await?;
        let kubelets = self.kubelets(around.root_of(&owner), &around).await?;
        let belongs = |fleet: &Option<Record>| {
            kind == Kind::Cluster || fleet.as_ref().is_some_and(|fleet| fleet.id == id)
        };
        let also = kubelets.unpaired.iter().filter(|(_, fleet)| belongs(fleet)).map(|(id, _)| id.clone());
        let (page, context) =
            self.list_held(Kind::Node, &owner, also.take(MOST_UNPAIRED).collect(), paging).await?;
        Ok(page.map(|record| {
            let fleet = kubelets.unpaired.get(&record.id).map_or(context.parent_of(&record), Option::as_ref);
            let kubelet = kubelets.shown.get(&record.id);
            Node {
                resource: self.show(&record, &context),
                fleet: fleet.map(|fleet| fleet.id.clone()),
                fleet_name: fleet.map(|fleet| fleet.summary.name.clone()),
                kubelet: kubelet.map(|(own, reading)| describe(reading, self.show(own, &context).stale)),
                address: record.summary.address.clone(),
                role: record.summary.role.clone().or_else(|| fleet?.summary.role.clone()),
                machine: record.summary.machine.clone().or_else(|| fleet?.summary.machine.clone()),
                actions: self.offers_on(&record, fleet, &mut routes),
            }
        }))
    }

    /// Why Kubernetes adds nothing, or nothing current, to the cluster's nodes.
    pub(super) fn nodes_error(&self, cluster: &Record, context: &Context) -> Option<Fault> {
        let seen = self.insider(cluster, context).filter(|_| cluster.deleted_at.is_none())?;
        if seen.link()?.connection.issues_access() {
            return last_visit(cluster, Kind::Kubelet, Some(seen)).1;
        }
        cluster.gaps.get(&Kind::Node).map(|gap| Fault::new("forbidden", &gap.reason))
    }

    pub(super) async fn kubelets(&self, cluster: &Record, context: &Context) -> Result<Kubelets> {
        let reaches = self.insider(cluster, context).is_some_and(|seen| seen.reaches_inside());
        let kinds = [Kind::Fleet, Kind::Node, Kind::Kubelet];
        let mut contents = self.engine.store.read().await?.some_contents(&cluster.id, &kinds).await?;
        let mut take = |kind| {
            let held = contents.extract_if(.., |(record, _)| record.kind == kind);
            Vec::from_iter(held.map(|(record, document)| (record.clone(), record.reading(document))))
        };
        let [fleets, nodes, mut listed] = kinds.map(&mut take);
        listed.retain(|_| reaches);

        let readings = |all| Vec::from_iter(<[(Record, Reading)]>::iter(all).map(|(_, reading)| reading));
        let pairs = node::pair(&readings(&nodes), &readings(&listed));
        let (mut kubelets, mut listed) = (Kubelets::default(), Vec::from_iter(listed.into_iter().map(Some)));
        for (own, pair) in nodes.into_iter().zip(pairs) {
            let (id, paired) = (own.0.id.clone(), pair.and_then(|at| listed.get_mut(at)?.take()));
            kubelets
                .shown
                .extend(paired.or(Some(own).filter(|own| node::is_object(&own.1))).map(|it| (id, it)));
        }
        for (record, reading) in listed.into_iter().flatten() {
            let pool = node::pool(&reading.document).map(|(_, name)| name);
            let is_named = |fleet: &&Record| {
                pool.as_ref().is_some_and(|pool| [&fleet.provider_id, &fleet.summary.name].contains(&pool))
            };
            kubelets
                .unpaired
                .insert(record.id.clone(), fleets.iter().map(|(fleet, _)| fleet).find(is_named).cloned());
            kubelets.shown.insert(record.id.clone(), (record, reading));
        }
        Ok(kubelets)
    }
}

fn describe(node: &Reading, stale: bool) -> Kubelet {
    Kubelet {
        ready: node.summary.phase == Phase::Ready,
        status: node.status().to_owned(),
        version: node.summary.version.clone(),
        capacity: node::capacity_in_words(&node.document),
        architecture: text(node.at("/status/nodeInfo/architecture")),
        stale,
    }
}
