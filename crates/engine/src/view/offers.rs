//! Whether a caller may do something now, and through which connection. The answer that disables a
//! button is the one that refuses the request.

use std::collections::HashMap;

use std::sync::Arc;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::action::{Action, Availability, Style};
use quarterdeck_core::api::{KubeconfigOffer, Offer};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::label::Labels;
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_store::{Reader, Record};
use serde_json::Value;

use super::Viewpoint;
use crate::guards::Guards;
use crate::link::Link;
use crate::{Error, Result};

/// One connection that sees a resource, with the stored facts as that connection has them.
#[derive(Clone)]
pub(crate) struct Route {
    pub link: Arc<Link>,
    pub facts: Facts,
    pub guards: Guards,
}

pub(crate) fn permit(access: &Access, link: &Link) -> Result<()> {
    require(access, Role::Operator, link, "make changes")
}

pub(crate) fn permit_action(access: &Access, link: &Link, action: &Action) -> Result<()> {
    match action.style {
        Style::Grant => require(access, link.settings().kubeconfig_role, link, "give access to a cluster"),
        Style::Download => require(access, Role::Operator, link, "download this"),
        _ if let Some(off) = link.settings().access_is_off().filter(|_| action.is_inside()) => {
            Err(Error::Unavailable(format!("{off} {}", off.remedy.as_deref().unwrap_or_default())))
        }
        _ => permit(access, link),
    }
}

/// Makes `record` the target among the facts about its cluster or shelf.
pub(crate) fn aim(facts: &mut Facts, record: &Record, parent: Option<&Record>) {
    let fleet = [Some(record), parent].into_iter().flatten().find(|one| one.kind == Kind::Fleet);
    facts.fleet_id = fleet.map(|fleet| fleet.provider_id.clone());
    let is_item = !matches!(record.kind, Kind::Cluster | Kind::Fleet);
    facts.item = is_item.then(|| (record.kind, record.provider_id.clone()));
}

fn permit_kubeconfig(access: &Access, link: &Link) -> Result<()> {
    require(access, link.settings().kubeconfig_role, link, "download a kubeconfig")
}

fn require(access: &Access, role: Role, link: &Link, deed: &str) -> Result<()> {
    if !access.holds(role, link.name()) {
        Err(Error::Forbidden(format!("It takes the {role} role on {} to {deed}.", link.name())))
    } else if link.settings().read_only {
        Err(Error::Forbidden(format!("The connection {} is read-only.", link.name())))
    } else {
        Ok(())
    }
}

impl<'a> Viewpoint<'a> {
    /// The configured connections through which the caller sees the cluster or shelf, the best view first.
    pub(crate) async fn routes(&self, cluster: &Record) -> Result<Vec<Route>> {
        let mut reader = self.engine.store.read().await?;
        let sightings = reader.sightings(&[&cluster.id]).await?.remove(&cluster.id).unwrap_or_default();
        if cluster.deleted_at.is_some() {
            return Ok(vec![]);
        }
        let reading = stored_reading(&mut reader, cluster).await?;
        let own = match cluster.kind {
            Kind::Cluster => Some(self.engine.guards_on_cluster(&mut reader, &cluster.id).await?),
            _ => None,
        };
        let mut routes = Vec::new();
        for seen in &self.connections {
            let region = seen.record.regions.get(&cluster.region);
            let (Some(link), Some(sighting), Some(region)) =
                (seen.link.clone(), sightings.get(&seen.record.id), region)
            else {
                continue;
            };
            let mut facts = Facts { traits: region.traits.clone(), ..Facts::default() };
            facts.set_root(reading.clone());
            let guards = own.clone().unwrap_or_else(|| self.guards_of(&link));
            routes.push((seen.dimness(sighting, &cluster.region, self.now), Route { link, facts, guards }));
        }
        routes.sort_by_key(|(dimness, _)| *dimness);
        Ok(routes.into_iter().map(|(_, route)| route).collect())
    }

    pub(super) fn guards_of(&self, link: &Link) -> Guards {
        self.engine.guards_over(&self.guards, &[&link.id], &Labels::new())
    }

    pub(crate) fn allows(&self, action: &Action, route: &Route) -> Result<()> {
        permit_action(self.access, &route.link, action)?;
        match (action.availability)(&route.facts) {
            Availability::Never(reason) => Err(Error::Unavailable(reason)),
            _ => route.pass_guards(action, self.access),
        }
    }

    pub(super) fn offers(&self, kind: Kind, provider_name: &str, routes: &[Route]) -> Vec<Offer> {
        let Some(provider) = provider(provider_name) else { return vec![] };
        let offer = |action: &Action| Offer {
            action: action.name.to_owned(),
            label: action.label.to_owned(),
            unavailable: first_open(routes, |route| self.allows(action, route))
                .err()
                .map(|error| error.to_string()),
        };
        provider.all_actions().filter(|action| action.offered && action.target == kind).map(offer).collect()
    }

    /// The offers on something inside the cluster or shelf that `routes` lead to.
    pub(super) fn offers_on(
        &self,
        record: &Record,
        parent: Option<&Record>,
        routes: &mut [Route],
    ) -> Vec<Offer> {
        for route in routes.iter_mut() {
            aim(&mut route.facts, record, parent);
        }
        let routes = if record.deleted_at.is_some() { &[] } else { &*routes };
        self.offers(record.kind, &record.provider, routes)
    }

    /// The route for a kubeconfig, and what to say first.
    pub(crate) fn kubeconfig_route<'r>(&self, routes: &'r [Route]) -> Result<(&'r Route, Vec<String>)> {
        first_open(routes, |route| {
            permit_kubeconfig(self.access, &route.link)?;
            (route.link.provider.kubeconfig)(&route.facts).map_err(Error::Unavailable)
        })
    }

    pub(super) fn kubeconfig_offer(&self, routes: &[Route]) -> KubeconfigOffer {
        match self.kubeconfig_route(routes) {
            Ok((_, notices)) => KubeconfigOffer { unavailable: None, notices },
            Err(error) => KubeconfigOffer { unavailable: Some(error.to_string()), notices: vec![] },
        }
    }
}

/// The first route that passes `test`, or else the first one's reason for failing it.
fn first_open<T>(routes: &[Route], test: impl Fn(&Route) -> Result<T>) -> Result<(&Route, T)> {
    let mut refusal = None;
    for route in routes {
        match test(route) {
            Ok(value) => return Ok((route, value)),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    Err(refusal.unwrap_or_else(Route::none))
}

impl Route {
    /// A download changes nothing, so no guard is in its way.
    pub fn pass_guards(&self, action: &Action, access: &Access) -> Result<()> {
        if action.style.gives_file() { Ok(()) } else { self.guards.permit(action.name, access) }
    }

    pub fn not_reached() -> Error {
        Error::Unavailable("This connection has not reached its provider yet.".to_owned())
    }

    pub fn none() -> Error {
        Error::Unavailable("It has been deleted, or no configured connection sees it.".to_owned())
    }
}

/// The cluster or shelf as its last reads left it, with all that it holds.
pub(crate) async fn stored_reading(reader: &mut Reader, cluster: &Record) -> Result<Reading> {
    type ByParent = HashMap<Option<String>, Vec<(Record, Value)>>;
    fn assemble(record: &Record, document: Value, all: &mut ByParent) -> Reading {
        let inside = all.remove(&Some(record.id.clone())).unwrap_or_default().into_iter();
        let children = inside.map(|(child, document)| assemble(&child, document, all)).collect();
        Reading { children, ..record.reading(document) }
    }
    let mut contents = ByParent::new();
    for (record, document) in reader.contents(&cluster.id).await? {
        contents.entry(record.parent_id.clone()).or_default().push((record, document));
    }
    let gaps = cluster
        .inside
        .iter()
        .filter_map(|(kind, visit)| Some((*kind, visit.error.clone()?.message)))
        .collect();
    Ok(Reading { gaps, ..assemble(cluster, reader.document(&cluster.id).await?, &mut contents) })
}
