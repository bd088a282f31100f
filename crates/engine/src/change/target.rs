//! Finds what an action is aimed at, and gathers the facts about it.

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::Subject;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::provider::Action;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_store::Record;

use crate::link::Link;
use crate::view::{Route, permit};
use crate::{Engine, Error, Result};

pub(super) struct Target<'a> {
    /// With facts from the store.
    pub route: Route<'a>,
    pub action: &'static Action,
    pub subject: Subject,
    /// The choice of regions for a new cluster.
    pub regions: Vec<String>,
}

/// Facts straight from the provider.
pub(super) struct Fresh {
    pub facts: Facts,
    /// The region's clusters, when a new one is to join them.
    pub peers: Vec<Reading>,
}

pub(super) fn subject(link: &Link, record: &Record, cluster: &Record) -> Subject {
    Subject {
        id: record.id.clone(),
        kind: record.kind,
        name: record.summary.name.clone(),
        provider: record.provider.clone(),
        provider_id: Some(record.provider_id.clone()),
        connection: link.name().to_owned(),
        region: record.region.clone(),
        cluster: Some(cluster.id.clone()),
        cluster_name: Some(cluster.summary.name.clone()),
        nodes: record.summary.size,
    }
}

pub(super) fn require_operator(access: &Access) -> Result<()> {
    if access.role < Role::Operator {
        return Err(Error::Forbidden("It takes the operator role to make changes.".to_owned()));
    }
    Ok(())
}

impl Engine {
    pub(super) async fn target<'a>(
        &'a self,
        access: &'a Access,
        action: &str,
        id: &str,
        region: Option<&str>,
    ) -> Result<Target<'a>> {
        require_operator(access)?;
        let connection =
            self.links.iter().find(|link| access.sees(link.name()) && (link.id == id || link.name() == id));
        if let Some(link) = connection {
            permit(access, link)?;
            return self.connection_target(link, find_action(link, action, Kind::Connection)?, region).await;
        }

        let viewpoint = self.viewpoint(access).await?;
        let (record, cluster) = viewpoint.locate(id, None).await?;
        let mut routes = viewpoint.routes(&cluster).await?;
        let first = routes.first().filter(|_| record.deleted_at.is_none()).ok_or_else(Route::none)?;
        let action = find_action(first.link, action, record.kind)?;
        for route in &mut routes {
            route.facts.fleet_id = Some(record.provider_id.clone()).filter(|_| record.kind == Kind::Fleet);
        }
        // The stored status may be out of date, so it only chooses the route; a fresh read will decide.
        let rank = |route: &Route<'_>| {
            (permit(access, route.link).is_err(), viewpoint.allows(action, route).is_err())
        };
        let route = routes.into_iter().min_by_key(rank).ok_or_else(Route::none)?;
        permit(access, route.link)?;
        Ok(Target { subject: subject(route.link, &record, &cluster), route, action, regions: vec![] })
    }

    async fn connection_target<'a>(
        &self,
        link: &'a Link,
        action: &'static Action,
        region: Option<&str>,
    ) -> Result<Target<'a>> {
        let record = self.store.read().await?.connection_record(&link.id).await?.unwrap_or_default();
        let regions: Vec<String> = record.regions.keys().cloned().collect();
        let Some(first) = regions.first() else {
            let waiting =
                || Error::Unavailable("This connection has not reached its provider yet.".to_owned());
            return Err(record.error.map_or_else(waiting, Error::Provider));
        };
        let region = region.unwrap_or(first);
        let stored = record.regions.get(region).ok_or_else(|| choose_region(&regions))?;
        let subject = Subject {
            id: link.id.clone(),
            kind: Kind::Connection,
            name: link.name().to_owned(),
            provider: link.provider.name.to_owned(),
            provider_id: record.account.clone(),
            connection: link.name().to_owned(),
            region: region.to_owned(),
            cluster: None,
            cluster_name: None,
            nodes: None,
        };
        let facts = Facts { traits: stored.traits.clone(), ..Facts::default() };
        Ok(Target { route: Route { link, facts }, action, subject, regions })
    }

    /// Reads the subject from its provider. `Unavailable` if it is not there.
    pub(super) async fn read_subject(&self, link: &Link, subject: &Subject) -> Result<Fresh> {
        let mut facts =
            Facts { traits: link.connection.standing(&subject.region).await?.traits, ..Facts::default() };
        let Some(cluster_id) = &subject.cluster else {
            // The name in the config file may have been pointed at another account since.
            if subject.provider_id != Some(link.connection.log_in().await?.account) {
                return Err(Error::Unavailable(format!("{} now logs in to another account.", link.name())));
            }
            let peers = link.connection.list_clusters(&subject.region).await?;
            facts.cluster_names = peers.iter().map(|peer| peer.summary.name.clone()).collect();
            return Ok(Fresh { facts, peers });
        };
        let cluster =
            self.store.read().await?.resource(cluster_id).await?.ok_or(Error::NotFound("cluster"))?;
        facts.cluster = self.read_known(link, &cluster).await?;
        facts.fleet_id = subject.provider_id.clone().filter(|_| subject.kind == Kind::Fleet);
        if facts.target().is_none() {
            return Err(Error::Unavailable(format!("The provider no longer has {}.", subject.name)));
        }
        Ok(Fresh { facts, peers: vec![] })
    }
}

/// Adds the lists that the action's rules and plan depend on, uncached.
pub(super) async fn read_catalogs(
    link: &Link,
    region: &str,
    action: &Action,
    facts: &mut Facts,
) -> Result<()> {
    for name in action.catalogs {
        let catalog = link.connection.catalog(region, name, facts.fleet()).await?;
        facts.catalogs.extend(catalog.map(|choices| ((*name).to_owned(), choices)));
    }
    Ok(())
}

pub(super) fn choose_region(regions: &[String]) -> Error {
    Error::invalid("/options/region", format!("Choose a region: {}.", regions.join(", ")))
}

fn find_action(link: &Link, name: &str, kind: Kind) -> Result<&'static Action> {
    let offered = link.provider.actions.iter().filter(|action| action.target == kind);
    offered.clone().find(|action| action.name == name).ok_or_else(|| {
        let names: Vec<&str> = offered.map(|action| action.name).collect();
        let list = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Error::invalid("/action", format!("The actions on this {kind} are: {list}."))
    })
}
