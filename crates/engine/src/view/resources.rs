//! Stored clusters, fleets and nodes as the API shows them, each with an honest age.

use std::collections::HashMap;

use quarterdeck_core::api::{Cluster, ClusterDetail, Fleet, FleetDetail, Page, Resource, Section};
use quarterdeck_core::label::Labels;
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Paging, Record, ResourceFilter, Sighting, Sightings};
use serde_json::Value;

use super::inside::last_visit;
use super::{Route, Seen, Viewpoint};
use crate::{Error, Result};

/// What it takes to show some records: their clusters and parents, who sees those clusters, and their own labels.
#[derive(Default)]
pub(crate) struct Context {
    pub(super) related: HashMap<String, Record>,
    pub(super) sightings: Sightings,
    pub(super) labels: HashMap<String, Labels>,
}

impl Context {
    /// The cluster or shelf that it is in.
    pub fn root_of<'r>(&'r self, record: &'r Record) -> &'r Record {
        self.related.get(&record.cluster_id).unwrap_or(record)
    }

    pub fn parent_of(&self, record: &Record) -> Option<&Record> {
        self.related.get(record.parent_id.as_ref()?)
    }
}

impl<'a> Viewpoint<'a> {
    pub async fn clusters(&self, filter: &ResourceFilter, paging: &Paging) -> Result<Page<Cluster>> {
        let (page, context) = self.list(Kind::Cluster, filter, paging).await?;
        Ok(page.map(|record| self.show_cluster(&record, &context)))
    }

    pub async fn fleets(&self, filter: &ResourceFilter, paging: &Paging) -> Result<Page<Fleet>> {
        let (page, context) = self.list(Kind::Fleet, filter, paging).await?;
        Ok(page.map(|record| self.show_fleet(&record, &context)))
    }

    /// Each with the id of the connection that sees it best. All must be visible.
    pub(crate) async fn these_clusters(&self, ids: &[&str]) -> Result<Vec<(Cluster, String)>> {
        let records = self.engine.store.read().await?.resources(ids).await?;
        let clusters: Vec<_> = records.into_values().filter(|it| it.kind == Kind::Cluster).collect();
        let context = self.context(&clusters).await?;
        let seen = |id: &&str| {
            let cluster = clusters.iter().find(|cluster| cluster.id == *id)?;
            Some((self.show_cluster(cluster, &context), self.seer(cluster, &context)?.0.record.id.clone()))
        };
        ids.iter().map(seen).collect::<Option<_>>().ok_or(Error::NotFound("cluster"))
    }

    pub async fn cluster(&self, id: &str) -> Result<ClusterDetail> {
        let (record, context) = self.find(id, Some(Kind::Cluster)).await?;
        let routes = self.routes(&record).await?;
        let (sections, document) = self.document(&record).await?;
        let seer = self.seer(&record, &context).map(|(seen, _)| &seen.record.id);
        let writable = routes.iter().map(|route| &route.link).find(|link| !link.settings().read_only);
        Ok(ClusterDetail {
            cluster: self.show_cluster(&record, &context),
            connection_id: writable.map(|link| &link.id).or(seer).cloned().unwrap_or_default(),
            sections,
            actions: self.offers(Kind::Cluster, &record.provider, &routes),
            kubeconfig: self.kubeconfig_offer(&routes),
            guards: routes
                .first()
                .map(|it| it.guards.show(self.access, &record.summary.name))
                .unwrap_or_default(),
            fleets_error: record.gaps.get(&Kind::Fleet).map(|gap| gap.reason.clone()),
            nodes_error: self.nodes_error(&record, &context),
            document,
        })
    }

    pub async fn fleet(&self, id: &str) -> Result<FleetDetail> {
        let (record, context) = self.find(id, Some(Kind::Fleet)).await?;
        let mut routes = self.routes(context.root_of(&record)).await?;
        let (sections, document) = self.document(&record).await?;
        Ok(FleetDetail {
            fleet: self.show_fleet_with_actions(&record, &context, &mut routes),
            sections,
            document,
        })
    }

    pub async fn fleets_of(&self, cluster_id: &str, paging: &Paging) -> Result<Page<Fleet>> {
        let (cluster, _) = self.find(cluster_id, Some(Kind::Cluster)).await?;
        let mut routes = self.routes(&cluster).await?;
        let (page, context) = self.list_held(Kind::Fleet, &cluster, vec![], paging).await?;
        Ok(page.map(|record| self.show_fleet_with_actions(&record, &context, &mut routes)))
    }

    /// A resource that the caller may see.
    pub(crate) async fn find(&self, id: &str, kind: Option<Kind>) -> Result<(Record, Context)> {
        let absent = || Error::NotFound(kind.map_or("target", Kind::as_str));
        let record = self.engine.store.read().await?.resource(id).await?;
        let record =
            record.filter(|record| kind.is_none_or(|kind| record.kind == kind)).ok_or_else(absent)?;
        let context = self.context(std::slice::from_ref(&record)).await?;
        self.seer(&record, &context).ok_or_else(absent)?;
        let is_unread = record.read_at.is_none() && record.read_error.is_none();
        if record.kind == Kind::Cluster && is_unread && record.read_due != Time::default() {
            self.engine.read_soon(&record.id).await?;
        }
        Ok((record, context))
    }

    pub(super) async fn list(
        &self,
        kind: Kind,
        filter: &ResourceFilter,
        paging: &Paging,
    ) -> Result<(Page<Record>, Context)> {
        let view = self.store_view(filter.with_deleted || filter.cluster_id.is_some());
        let page = self.engine.store.read().await?.list(kind, &view, filter, paging).await?;
        let context = self.context(&page.items).await?;
        Ok((page, context))
    }

    pub(super) async fn list_held(
        &self,
        kind: Kind,
        owner: &Record,
        also: Vec<String>,
        paging: &Paging,
    ) -> Result<(Page<Record>, Context)> {
        let parent_id = Some(owner.id.clone()).filter(|_| owner.kind != Kind::Cluster);
        let filter = ResourceFilter {
            cluster_id: Some(owner.cluster_id.clone()),
            parent_id,
            also,
            deleted_at: owner.deleted_at,
            ..Default::default()
        };
        self.list(kind, &filter, paging).await
    }

    pub(super) async fn context(&self, records: &[Record]) -> Result<Context> {
        let clusters: Vec<&str> = records.iter().map(|record| record.cluster_id.as_str()).collect();
        let above =
            records.iter().filter_map(|record| Some([record.parent_id.as_deref()?, &record.cluster_id]));
        let above: Vec<&str> = above.flatten().collect();
        let mut reader = self.engine.store.read().await?;
        Ok(Context {
            related: reader.resources(&above).await?,
            sightings: reader.sightings(&clusters).await?,
            labels: reader.labels(Some(&clusters)).await?,
        })
    }

    pub(super) async fn document(&self, record: &Record) -> Result<(Vec<Section>, Value)> {
        let reading = record.reading(self.engine.store.read().await?.document(&record.id).await?);
        Ok((
            provider(&record.provider).map(|provider| provider.sections(&reading)).unwrap_or_default(),
            reading.document,
        ))
    }

    /// The visible connection with the best view of the record's cluster.
    pub(super) fn seer<'s>(
        &'s self,
        record: &Record,
        context: &'s Context,
    ) -> Option<(&'s Seen, &'s Sighting)> {
        let sightings = context.sightings.get(&record.cluster_id)?;
        let seers = self.connections.iter().filter_map(|seen| Some((seen, sightings.get(&seen.record.id)?)));
        let is_blind = |seen: &Seen| record.kind.is_inside() && !seen.reaches_inside();
        seers
            .min_by_key(|(seen, sighting)| (is_blind(seen), seen.dimness(sighting, &record.region, self.now)))
    }

    /// When the provider last confirmed the record, and why it is stale if it is. `cluster` is what it is in.
    pub(super) fn freshness(
        &self,
        record: &Record,
        cluster: &Record,
        seer: Option<(&Seen, &Sighting)>,
    ) -> (Option<Time>, Option<String>) {
        let (seen, sighting) = seer.unzip();
        let missing_since = sighting.and_then(|sighting| sighting.missing_since);
        let listed_at =
            missing_since.or(seen.and_then(|seen| seen.synced_at(&record.region))).max(Some(cluster.as_of));
        let (read_at, failure) = if record.kind.is_inside() {
            let (read_at, error) = last_visit(cluster, record.kind, seen);
            (read_at, error.map(|fault| fault.message))
        } else {
            let gap = cluster.gaps.get(&record.kind);
            (
                gap.map_or(cluster.read_at, |gap| gap.read_at),
                cluster.read_error.clone().or(gap.map(|gap| gap.reason.clone())),
            )
        };
        // A listing that cannot tell how it is confirms nothing.
        let blind = sighting.and_then(|sighting| sighting.blind.clone());
        let is_listed = record.kind == Kind::Cluster && blind.is_none();
        let synced_at = if is_listed { listed_at } else { read_at };
        let overdue =
            record.kind != Kind::Cluster && synced_at < seen.map(|seen| seen.sweep_horizon(self.now));

        let stale_reason = seen
            .and_then(|seen| seen.staleness(&record.region, self.now))
            .or_else(|| {
                missing_since.map(|_| {
                    "It is no longer visible to this connection, but not known to be deleted.".into()
                })
            })
            .or(blind)
            .or(failure)
            .or_else(|| overdue.then(|| "It has not been read for a while.".into()))
            // That it was deleted stays true.
            .filter(|_| record.deleted_at.is_none());
        (record.deleted_at.or(synced_at), stale_reason)
    }

    pub(super) fn show(&self, record: &Record, context: &Context) -> Resource {
        let (cluster, seer) = (context.root_of(record), self.seer(record, context));
        let (seen, (synced_at, stale_reason)) = (seer.unzip().0, self.freshness(record, cluster, seer));
        Resource {
            id: record.id.clone(),
            provider_id: record.provider_id.clone(),
            connection: seen.map(|seen| seen.record.name.clone()).unwrap_or_default(),
            connection_removed: seen.is_some_and(|seen| seen.link.is_none()),
            provider: record.provider.clone(),
            region: cluster.location().to_owned(),
            name: record.summary.name.clone(),
            phase: record.summary.phase,
            provider_status: record.summary.provider_status.clone(),
            reason: record.summary.reason.clone(),
            phase_since: record.phase_since,
            version: record.summary.version.clone(),
            created_at: record.summary.created_at,
            deleted_at: record.deleted_at,
            synced_at,
            stale: stale_reason.is_some(),
            stale_reason,
        }
    }

    fn show_cluster(&self, record: &Record, context: &Context) -> Cluster {
        Cluster {
            resource: self.show(record, context),
            nodes: record.summary.size,
            fleets_synced_at: record.read_at,
            labels: self.labels_of(&record.id, context),
            own_labels: context.labels.get(&record.id).into_iter().flat_map(Labels::keys).cloned().collect(),
        }
    }

    fn show_fleet(&self, record: &Record, context: &Context) -> Fleet {
        let summary = &record.summary;
        Fleet {
            resource: self.show(record, context),
            cluster: record.cluster_id.clone(),
            cluster_name: context.root_of(record).summary.name.clone(),
            size: summary.size,
            min: summary.min,
            max: summary.max,
            role: summary.role.clone(),
            machine: summary.machine.clone(),
            actions: vec![],
        }
    }

    fn show_fleet_with_actions(&self, record: &Record, context: &Context, routes: &mut [Route]) -> Fleet {
        Fleet { actions: self.offers_on(record, None, routes), ..self.show_fleet(record, context) }
    }
}
