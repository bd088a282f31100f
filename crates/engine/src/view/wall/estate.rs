//! How the connections, clusters and fleets in a scope stand.

use std::collections::HashMap;

use quarterdeck_core::api::{Condition, ConnectionState, Resource};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::text::{count, fold};
use quarterdeck_core::time::Time;
use quarterdeck_store::Record;

use super::finding::{Draft, Finding, Wording, alias, joined};
use super::{Scene, Survey};
use crate::view::{Seen, Viewpoint};

/// A cluster on a wall.
pub(super) struct Spot {
    pub cluster: Resource,
    pub connection_id: String,
    /// Its own, or worse if a fleet or a task of it is.
    pub condition: Condition,
    /// For a stale one, when all was last well with reading it.
    pub confirmed_at: Option<Time>,
    /// Whether it is stale because its connection is, whose fault then stands for it.
    is_unseen: bool,
}

pub(super) fn scene(survey: &Survey<'_>, viewpoint: &Viewpoint<'_>, selector: &Selector) -> Scene {
    let context = &survey.context;
    let spot = |record: &Record| {
        let (seen, _) = viewpoint.seer(record, context)?;
        if !selector.is_empty() && !selector.matches(&viewpoint.labels_of(&record.id, context)) {
            return None;
        }
        let cluster = viewpoint.show(record, context);
        let is_unseen = seen.record.regions.contains_key(&record.region)
            && seen.staleness(&record.region, viewpoint.now).is_some();
        let condition = if cluster.stale { Condition::Unknown } else { condition_of(cluster.phase) };
        // Listings go on while its own reads fail.
        let read_at = if record.read_error.is_some() { record.read_at } else { cluster.synced_at };
        let confirmed_at = read_at.filter(|_| cluster.stale);
        Some(Spot { cluster, connection_id: seen.record.id.clone(), condition, confirmed_at, is_unseen })
    };
    let mut clusters: Vec<Spot> = context.related.values().filter_map(spot).collect();
    clusters.sort_by_cached_key(|Spot { cluster, .. }| {
        (cluster.connection.clone(), fold(&cluster.name), cluster.id.clone())
    });

    let connections = viewpoint.connections.iter();
    let mut faults: Vec<Finding> =
        connections.filter_map(|seen| connection_fault(viewpoint, seen, &clusters, selector)).collect();
    let named = viewpoint.access.connections.iter().flatten();
    let lost = named.filter(|name| viewpoint.connections.iter().all(|seen| seen.record.name != **name));
    faults.extend(lost.map(|name| lost_connection(name)));
    faults.extend(clusters.iter().filter_map(cluster_fault));

    // A cluster that is not well itself has a pin already.
    let mut hosts: HashMap<String, &mut Spot> = (clusters.iter_mut())
        .filter(|spot| spot.condition > Condition::Unknown && spot.cluster.phase != Phase::Deleting)
        .map(|spot| (spot.cluster.id.clone(), spot))
        .collect();
    for fleet in &survey.unwell_fleets {
        if let Some(spot) = hosts.get_mut(&fleet.cluster_id) {
            spot.condition = Condition::Degraded;
            faults.push(fleet_fault(fleet, &spot.cluster));
        }
    }
    Scene { clusters, faults, runs: vec![] }
}

fn condition_of(phase: Phase) -> Condition {
    match phase {
        Phase::Failed => Condition::Failed,
        Phase::Degraded => Condition::Degraded,
        Phase::Unknown => Condition::Unknown,
        Phase::Creating | Phase::Updating | Phase::Deleting => Condition::Busy,
        Phase::Disabled => Condition::Disabled,
        Phase::Ready => Condition::Ready,
    }
}

/// A connection with no cluster in the scope still matters if one that it cannot see would be in it.
fn connection_fault(
    viewpoint: &Viewpoint<'_>,
    seen: &Seen<'_>,
    clusters: &[Spot],
    selector: &Selector,
) -> Option<Finding> {
    let connection = viewpoint.describe(seen).filter(|it| it.state != ConnectionState::Ok)?;
    let unseen = clusters.iter().filter(|spot| spot.is_unseen && spot.connection_id == connection.id).count();
    if unseen == 0 && !selector.matches(&connection.labels) {
        return None;
    }
    let behind = connection.regions.iter().filter(|region| region.state != ConnectionState::Ok);
    let place = if unseen == 0 { String::new() } else { count(unseen as i64, "cluster") + " unknown" };
    let (detail, plain) = match &connection.error {
        Some(fault) => (fault.message.as_str(), "Its provider cannot be read."),
        None => ("It has not been read yet.", "It has not been read yet."),
    };
    let draft = Draft {
        id: &connection.id,
        kind: Kind::Connection,
        connection: &connection.name,
        condition: Condition::Unknown,
        since: behind.filter_map(|region| region.synced_at).min(),
        // The words of one outage differ from try to try.
        essence: "",
        full: Wording {
            name: format!("Connection {}", connection.name),
            place: place.clone(),
            detail: detail.into(),
        },
        anonymous: Wording { name: alias("Connection", &connection.id), place, detail: plain.into() },
    };
    Some(draft.into())
}

/// One that the scope names, and that has been renamed or removed.
fn lost_connection(name: &str) -> Finding {
    let wording =
        |name: String| Wording { name, detail: "It is no longer configured.".into(), ..Wording::default() };
    let draft = Draft {
        id: "",
        kind: Kind::Connection,
        connection: name,
        condition: Condition::Unknown,
        since: None,
        essence: "",
        full: wording(format!("Connection {name}")),
        anonymous: wording("A connection".into()),
    };
    draft.into()
}

fn cluster_fault(spot: &Spot) -> Option<Finding> {
    let cluster = &spot.cluster;
    if spot.condition > Condition::Unknown || spot.is_unseen {
        return None;
    }
    let reason = cluster.reason.as_deref().or(cluster.provider_status.as_deref()).unwrap_or_default();
    let (since, detail, essence) = match &cluster.stale_reason {
        Some(why) => (None, why.as_str(), "stale"),
        None => (Some(cluster.phase_since), reason, reason),
    };
    let draft = Draft {
        id: &cluster.id,
        kind: Kind::Cluster,
        connection: &cluster.connection,
        condition: spot.condition,
        since: since.or(spot.confirmed_at),
        essence,
        full: Wording {
            name: cluster.name.clone(),
            place: joined(&[&cluster.connection, &cluster.region]),
            detail: detail.into(),
        },
        anonymous: Wording { name: alias("Cluster", &cluster.id), ..Wording::default() },
    };
    Some(draft.into())
}

fn fleet_fault(fleet: &Record, cluster: &Resource) -> Finding {
    let summary = &fleet.summary;
    let reason = summary.reason.as_deref().or(summary.provider_status.as_deref()).unwrap_or_default();
    let draft = Draft {
        id: &fleet.id,
        kind: Kind::Fleet,
        connection: &cluster.connection,
        condition: condition_of(summary.phase),
        since: Some(fleet.phase_since),
        essence: reason,
        full: Wording {
            name: format!("{}: {}", cluster.name, summary.name),
            place: joined(&[&cluster.connection, &cluster.region]),
            detail: reason.into(),
        },
        anonymous: Wording { name: alias("Nodes of cluster", &cluster.id), ..Wording::default() },
    };
    draft.into()
}
