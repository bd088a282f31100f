//! Finds what an action is aimed at, with the stored facts about it.

use std::sync::Arc;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::action::Action;
use quarterdeck_core::api::Subject;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::resource::Kind;
use quarterdeck_store::Record;

use super::require_somewhere;
use crate::link::Link;
use crate::view::{Route, Steered, Viewpoint, aim, permit_action, stored_reading};
use crate::{Engine, Error, Result};

pub(crate) struct Target {
    /// With facts from the store.
    pub route: Route,
    pub action: &'static Action,
    pub subject: Subject,
    /// The choice of regions, when the target is a connection.
    pub regions: Vec<String>,
}

pub(super) fn subject(link: &Link, record: &Record, root: &Record) -> Subject {
    let cluster = Some(root).filter(|root| root.kind == Kind::Cluster);
    Subject {
        id: record.id.clone(),
        kind: record.kind,
        name: record.summary.name.clone(),
        provider: record.provider.clone(),
        provider_id: Some(record.provider_id.clone()),
        connection: link.name().to_owned(),
        region: record.region.clone(),
        location: root.summary.location.clone(),
        cluster: cluster.map(|cluster| cluster.id.clone()),
        cluster_name: cluster.map(|cluster| cluster.summary.name.clone()),
        nodes: record.summary.size,
    }
}

impl Engine {
    pub(crate) async fn target<'a>(
        &'a self,
        access: &'a Access,
        action: &str,
        id: &str,
        region: Option<&str>,
    ) -> Result<Target> {
        require_somewhere(access, Role::Operator, "make changes")?;
        let connection = self.links().into_iter().find(|link| access.sees(link.name()) && link.is_called(id));
        if let Some(link) = connection {
            let action = find_action(&link, action, Kind::Connection)?;
            permit_action(access, &link, action)?;
            return self.connection_target(link, action, region).await;
        }

        let viewpoint = self.viewpoint(access).await?;
        let (record, context) = match viewpoint.find(id, None).await {
            Err(Error::NotFound(_)) => return task_target(&viewpoint, access, action, id).await,
            found => found?,
        };
        let root = context.root_of(&record);
        let mut routes = viewpoint.routes(root).await?;
        let first = routes.first().filter(|_| record.deleted_at.is_none()).ok_or_else(Route::none)?;
        let action = find_action(&first.link, action, record.kind)?;
        for route in &mut routes {
            aim(&mut route.facts, &record, context.parent_of(&record));
        }
        let route = best_route(&viewpoint, access, action, routes)?;
        Ok(Target { subject: subject(&route.link, &record, root), route, action, regions: vec![] })
    }

    /// `name`, if `target` is a connection with such a region.
    pub(super) async fn region_called(&self, target: &str, name: Option<&str>) -> Result<Option<String>> {
        let link = self.links().into_iter().find(|link| link.is_called(target));
        let Some((link, name)) = link.zip(name) else { return Ok(None) };
        let record = self.store.read().await?.connection_record(&link.id).await?;
        Ok(record.filter(|record| record.regions.contains_key(name)).map(|_| name.to_owned()))
    }

    async fn connection_target(
        &self,
        link: Arc<Link>,
        action: &'static Action,
        region: Option<&str>,
    ) -> Result<Target> {
        let record = self.store.read().await?.connection_record(&link.id).await?.unwrap_or_default();
        let regions: Vec<String> = record.regions.keys().cloned().collect();
        let Some(first) = regions.first() else {
            return Err(record.error.map_or_else(Route::not_reached, Error::Provider));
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
            location: None,
            cluster: None,
            cluster_name: None,
            nodes: None,
        };
        let mut facts = Facts { traits: stored.traits.clone(), ..Facts::default() };
        if let Some(shelf) = self.stored_root(&link, &subject, action.kind()).await? {
            facts.set_root(stored_reading(&mut self.store.read().await?, &shelf).await?);
        }
        let guards = self.guards_on(&mut self.store.read().await?, None, &link.id).await?;
        Ok(Target { route: Route { link, facts, guards }, action, subject, regions })
    }

    /// The cluster or shelf that the subject is in. For a connection, its shelf of `kind`, if it has one.
    pub(super) async fn stored_root(
        &self,
        link: &Link,
        subject: &Subject,
        kind: Option<Kind>,
    ) -> Result<Option<Record>> {
        if subject.kind == Kind::Connection {
            let Some(kind) = kind else { return Ok(None) };
            return self.stored_shelf(link, &subject.region, kind).await;
        }
        let mut reader = self.store.read().await?;
        let record = reader
            .resource(subject.cluster.as_ref().unwrap_or(&subject.id))
            .await?
            .ok_or(Error::NotFound("target"))?;
        Ok(reader.resource(&record.cluster_id).await?)
    }
}

async fn task_target<'a>(
    viewpoint: &Viewpoint<'a>,
    access: &Access,
    action: &str,
    id: &str,
) -> Result<Target> {
    let Steered { task, cluster, routes } = viewpoint.steered(id).await.map_err(|error| match error {
        Error::NotFound(_) => Error::NotFound("target"),
        other => other,
    })?;
    let action = find_action(&routes.first().ok_or_else(Route::none)?.link, action, Kind::Task)?;
    let route = best_route(viewpoint, access, action, routes)?;
    let within = subject(&route.link, &cluster, &cluster);
    let subject = Subject {
        id: task.id,
        kind: Kind::Task,
        name: task.title,
        provider_id: task.provider_id,
        nodes: None,
        ..within
    };
    Ok(Target { subject, route, action, regions: vec![] })
}

/// The stored status may be out of date, so it only chooses the route; a fresh read will decide.
fn best_route<'a>(
    viewpoint: &Viewpoint<'a>,
    access: &Access,
    action: &Action,
    routes: Vec<Route>,
) -> Result<Route> {
    let rank = |route: &Route| {
        let refused = permit_action(access, &route.link, action).is_err();
        (refused, viewpoint.allows(action, route).is_err(), !(action.prefers)(&route.facts))
    };
    let route = routes.into_iter().min_by_key(rank).ok_or_else(Route::none)?;
    permit_action(access, &route.link, action)?;
    Ok(route)
}

pub(super) fn choose_region(regions: &[String]) -> Error {
    Error::invalid("/options/region", format!("Choose a region: {}.", regions.join(", ")))
}

fn find_action(link: &Link, name: &str, kind: Kind) -> Result<&'static Action> {
    let offered = link.provider.all_actions().filter(|action| action.target == kind);
    offered.clone().find(|action| action.name == name).ok_or_else(|| {
        let names: Vec<&str> = offered.map(|action| action.name).collect();
        let list = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Error::invalid("/action", format!("The actions on this {kind} are: {list}."))
    })
}
