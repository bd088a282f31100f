//! What is on the shelves of connections and clusters, and single nodes.

use std::collections::HashMap;

use quarterdeck_core::api::{Item, ItemDetail, Items, Offer, Page, Sort};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::kubernetes::node;
use quarterdeck_core::provider::{Shelf, provider};
use quarterdeck_core::resource::Kind;
use quarterdeck_store::{Paging, Record, ResourceFilter};
use serde_json::Value;

use super::resources::Context;
use super::{Route, Seen, Viewpoint};
use crate::sync::holds;
use crate::{Error, Result};

impl<'a> Viewpoint<'a> {
    /// `parent` is a connection's name or id, or a cluster's id.
    pub async fn items(self, kind: Kind, parent: &str, words: String, paging: &Paging) -> Result<Items> {
        let mut filter = ResourceFilter { words, ..ResourceFilter::default() };
        let is_connection = self.connections.iter().any(|seen| seen.is_called(parent));
        let viewpoint = self.only(is_connection.then_some(parent));
        let mut items = match viewpoint.connections.first().filter(|_| is_connection) {
            Some(seen) => viewpoint.connection_shelf(seen, kind).await?,
            None => viewpoint.cluster_shelf(parent, kind, &mut filter).await?,
        };
        items.actions.retain(|offer| offer.action.split('.').next() == Some(kind.as_str()));

        let (page, context) = viewpoint.list(kind, &filter, paging).await?;
        let ids: Vec<&str> = page.items.iter().map(|record| record.id.as_str()).collect();
        let mut documents = viewpoint.engine.store.read().await?.documents(&ids).await?;
        let mut routes = HashMap::new();
        for root in page.items.iter().map(|record| context.root_of(record)) {
            if !routes.contains_key(&root.id) {
                routes.insert(root.id.clone(), viewpoint.routes(root).await?);
            }
        }
        items.page = page.map(|record| {
            let (document, routes) = (documents.remove(&record.id), routes.entry(record.cluster_id.clone()));
            viewpoint.show_item(&record, document.unwrap_or_default(), &context, routes.or_default())
        });
        Ok(items)
    }

    /// An item or a node.
    pub async fn item(&self, id: &str) -> Result<ItemDetail> {
        let (record, context) = self.find(id, None).await?;
        if matches!(record.kind, Kind::Cluster | Kind::Fleet | Kind::Shelf | Kind::Ground) {
            return Err(Error::NotFound("item"));
        }
        let mut routes = self.routes(context.root_of(&record)).await?;
        let (mut sections, document) = self.document(&record).await?;
        if record.kind == Kind::Node {
            let paired = self.kubelets(context.root_of(&record), &context).await?.shown.remove(&record.id);
            let is_current = |own: &Record| own.kind == Kind::Kubelet && !self.show(own, &context).stale;
            sections.extend(
                paired.iter().filter(|(own, _)| is_current(own)).flat_map(|(_, it)| node::sections(it)),
            );
        }
        Ok(ItemDetail {
            item: self.show_item(&record, document.clone(), &context, &mut routes),
            sections,
            document,
        })
    }

    async fn connection_shelf(&self, seen: &Seen, kind: Kind) -> Result<Items> {
        let shelf = find_shelf(&seen.record.provider, Kind::Connection, kind)?;
        let mut stored = self.engine.store.read().await?.shelves(&seen.record.id).await?;
        stored.retain(|one| holds(one) == Some(kind));
        let regions = seen.record.regions.values().filter(|region| !region.traits.is_null());
        let mut reasons = regions
            .map(|region| (shelf.closed)(&Facts { traits: region.traits.clone(), ..Facts::default() }));
        let unlisted = seen.record.regions.keys().find_map(|region| seen.staleness(region, self.now));
        Ok(Items {
            synced_at: stored.iter().map(|one| one.read_at).min().flatten(),
            stale_reason: unlisted
                .or_else(|| seen.record.error.clone().map(|fault| fault.message))
                .or_else(|| stored.iter().find_map(|one| one.read_error.clone())),
            closed: reasons.find_map(|reason| reason).filter(|_| stored.is_empty()),
            ..unfilled(self.describe(seen).map(|connection| connection.actions).unwrap_or_default())
        })
    }

    async fn cluster_shelf(&self, id: &str, kind: Kind, filter: &mut ResourceFilter) -> Result<Items> {
        let detail = self.cluster(id).await?;
        let cluster = detail.cluster.resource;
        if find_shelf(&cluster.provider, Kind::Cluster, kind)?.newest_first {
            (filter.sort, filter.descending) = (Sort::Created, true);
        }
        let gap = self.find(id, None).await?.0.gaps.remove(&kind).filter(|_| cluster.deleted_at.is_none());
        (filter.cluster_id, filter.deleted_at) = (Some(cluster.id), cluster.deleted_at);
        let synced_at = gap.as_ref().map_or(detail.cluster.fleets_synced_at, |gap| gap.read_at);
        let stale_reason = cluster.stale_reason.or(gap.map(|gap| gap.reason));
        Ok(Items { synced_at, stale_reason, ..unfilled(detail.actions) })
    }

    fn show_item(&self, record: &Record, document: Value, context: &Context, routes: &mut [Route]) -> Item {
        let cluster = Some(context.root_of(record)).filter(|root| root.kind == Kind::Cluster);
        let (parent, parent_name) = match context.parent_of(record).filter(|_| cluster.is_some()) {
            Some(parent) => (parent.id.clone(), parent.summary.name.clone()),
            None => {
                let seer = self.seer(record, context);
                seer.map(|(seen, _)| (seen.record.id.clone(), seen.record.name.clone())).unwrap_or_default()
            }
        };
        let shelf = provider(&record.provider).and_then(|provider| provider.shelf(record.kind));
        Item {
            resource: self.show(record, context),
            kind: record.kind,
            parent,
            parent_name,
            cluster: cluster.map(|cluster| cluster.id.clone()),
            cluster_name: cluster.map(|cluster| cluster.summary.name.clone()),
            cells: shelf.map(|shelf| (shelf.cells)(&record.reading(document))).unwrap_or_default(),
            actions: self.offers_on(record, context.parent_of(record), routes),
        }
    }
}

fn find_shelf(provider_name: &str, owner: Kind, kind: Kind) -> Result<&'static Shelf> {
    let shelf = provider(provider_name).and_then(|provider| provider.shelf(kind));
    shelf
        .filter(|shelf| shelf.owner == owner && !kind.is_inside())
        .ok_or(Error::NotFound("kind of item here"))
}

fn unfilled(actions: Vec<Offer>) -> Items {
    let page = Page::whole(vec![]);
    Items { page, synced_at: None, stale_reason: None, closed: None, actions }
}
