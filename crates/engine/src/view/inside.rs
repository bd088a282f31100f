//! Viziers, and how far what was read inside a cluster can be trusted. It is listed only through a connection that
//! still reaches there.

use std::collections::HashSet;

use quarterdeck_core::api::{Page, Vizier, Viziers};
use quarterdeck_core::document::text;
use quarterdeck_core::pixie::{self, NAMESPACE, RECONCILIATION};
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::task::Fault;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Paging, Record, ResourceFilter};

use super::resources::Context;
use super::{Route, Seen, Viewpoint};
use crate::Result;

/// When the cluster's resources of this kind were last read, and why they cannot be now.
pub(super) fn last_visit(cluster: &Record, kind: Kind, seen: Option<&Seen>) -> (Option<Time>, Option<Fault>) {
    let visit = cluster.inside.get(&kind).cloned().unwrap_or_default();
    let off = seen.and_then(|seen| seen.link()?.settings().access_is_off());
    (visit.read_at, off.map(|off| off.fault()).or(visit.error))
}

impl<'a> Viewpoint<'a> {
    pub async fn viziers(&self, filter: &ResourceFilter, paging: &Paging) -> Result<Page<Vizier>> {
        let mut view = self.store_view(filter.with_deleted);
        let is_blind = |id: &String| self.seen(id).is_some_and(|seen| !seen.reaches_inside());
        view.connection_ids.retain(|id| filter.with_deleted || !is_blind(id));
        let page = self.engine.store.read().await?.list(Kind::Vizier, &view, filter, paging).await?;
        let context = self.context(&page.items).await?;
        self.show_viziers(page, &context, None).await
    }

    pub async fn viziers_of(&self, cluster_id: &str, paging: &Paging) -> Result<Viziers> {
        let (cluster, around) = self.find(cluster_id, Some(Kind::Cluster)).await?;
        let mut routes = self.routes(&cluster).await?;
        let (synced_at, error) = last_visit(&cluster, Kind::Vizier, self.insider(&cluster, &around));
        let error = error.filter(|_| cluster.deleted_at.is_none());
        let is_off = error.as_ref().is_some_and(|fault| fault.code == "off");
        // Checks that could not be made again say nothing of the present.
        let checks = routes.first().filter(|_| error.is_none()).map(|route| pixie::checks(&route.facts));
        let mut actions = self.offers(Kind::Cluster, &cluster.provider, &routes);
        actions.retain(|offer| Kind::names_inside(&offer.action));
        let (page, context) = match is_off {
            true => (Page::whole(vec![]), around),
            false => self.list_held(Kind::Vizier, &cluster, vec![], paging).await?,
        };
        let page = self.show_viziers(page, &context, Some(&mut routes)).await?;
        Ok(Viziers {
            page,
            synced_at: synced_at.filter(|_| !is_off),
            error,
            checks: checks.unwrap_or_default(),
            actions,
        })
    }

    /// The visible connection with the best view into the cluster.
    pub(super) fn insider<'s>(&'s self, cluster: &Record, context: &'s Context) -> Option<&'s Seen> {
        self.seer(&Record { kind: Kind::Vizier, ..cluster.clone() }, context).map(|(seen, _)| seen)
    }

    async fn show_viziers(
        &self,
        page: Page<Record>,
        context: &Context,
        mut routes: Option<&mut [Route]>,
    ) -> Result<Page<Vizier>> {
        let ids = |id: fn(&Record) -> &str| Vec::from_iter(page.items.iter().map(id));
        let mut reader = self.engine.store.read().await?;
        let mut documents = reader.documents(&ids(|it| &it.id)).await?;
        let grounds = reader.held(&ids(|it| &it.cluster_id), Kind::Ground).await?.into_iter();
        let frozen: HashSet<String> =
            grounds.filter(|it| it.summary.phase == Phase::Disabled).map(|it| it.cluster_id).collect();
        Ok(page.map(|record| {
            let reading = record.reading(documents.remove(&record.id).unwrap_or_default());
            let (trouble, mut resource) = (pixie::trouble(&reading), self.show(&record, context));
            resource.reason = trouble.code;
            Vizier {
                resource,
                namespace: text(reading.at(NAMESPACE)).unwrap_or_default(),
                cluster: record.cluster_id.clone(),
                cluster_name: context.root_of(&record).summary.name.clone(),
                reconciliation: text(reading.at(RECONCILIATION)),
                explanation: trouble.explanation,
                remedy: trouble.remedy,
                frozen: frozen.contains(&record.cluster_id),
                actions: routes
                    .as_mut()
                    .map(|routes| self.offers_on(&record, None, routes))
                    .unwrap_or_default(),
                document: reading.document,
            }
        }))
    }
}
