//! How the connections, clusters, fleets and Viziers in a scope stand.

use std::collections::HashMap;

use quarterdeck_core::api::{Condition, ConnectionState};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::text::{count, joined};
use quarterdeck_core::time::Time;
use quarterdeck_store::Record;

use super::finding::{Draft, Finding, Wording, alias};
use super::{Scene, Survey};
use crate::view::{Seen, Viewpoint};

/// A cluster on a wall.
pub(super) struct Spot<'s> {
    pub cluster: &'s Record,
    /// The name of the one with the best view of it.
    pub connection: &'s str,
    /// Its own, or worse if a fleet or a task of it is.
    pub condition: Condition,
    pub stale_reason: Option<String>,
    /// For a stale one, when all was last well with reading it.
    pub confirmed_at: Option<Time>,
    /// Whether it is stale because its connection is, whose fault then stands for it.
    is_unseen: bool,
}

impl Spot<'_> {
    pub fn place(&self) -> String {
        joined(&[self.connection, self.cluster.location()])
    }
}

pub(super) fn scene<'s>(survey: &'s Survey<'_>, viewpoint: &Viewpoint<'s>, selector: &Selector) -> Scene<'s> {
    let spot = |cluster: &'s Record| {
        let (seen, sighting) = viewpoint.seer(cluster, &survey.context)?;
        let (synced_at, stale_reason) = viewpoint.freshness(cluster, cluster, Some((seen, sighting)));
        let is_stale = stale_reason.is_some();
        // Listings go on while its own reads fail.
        let read_at = if cluster.read_error.is_some() { cluster.read_at } else { synced_at };
        Some(Spot {
            cluster,
            connection: survey.name_of(&seen.record.id)?,
            condition: if is_stale { Condition::Unknown } else { condition_of(cluster.summary.phase) },
            stale_reason,
            confirmed_at: read_at.filter(|_| is_stale),
            is_unseen: is_stale
                && seen.record.regions.contains_key(&cluster.region)
                && seen.staleness(&cluster.region, viewpoint.now).is_some(),
        })
    };
    let chosen = survey.clusters.iter().filter(|it| viewpoint.is_labelled(&it.id, &survey.context, selector));
    let mut clusters: Vec<Spot<'s>> = chosen.filter_map(spot).collect();
    clusters.sort_by_key(|spot| spot.connection);

    let connections = viewpoint.connections.iter();
    let mut faults: Vec<Finding> =
        connections.filter_map(|seen| connection_fault(viewpoint, seen, &clusters, selector)).collect();
    let named = viewpoint.access.connections.iter().flatten();
    let lost = named.filter(|name| viewpoint.connections.iter().all(|seen| seen.record.name != **name));
    faults.extend(lost.map(|name| lost_connection(name)));
    faults.extend(clusters.iter().filter_map(cluster_fault));

    let mut hosts: HashMap<&String, &mut Spot<'s>> = (clusters.iter_mut())
        .filter(|spot| spot.stale_reason.is_none() && spot.cluster.summary.phase != Phase::Deleting)
        .map(|spot| (&spot.cluster.id, spot))
        .collect();
    for part in &survey.unwell_parts {
        let Some(spot) = hosts.get_mut(&part.cluster_id) else { continue };
        let (own, around) = (condition_of(part.summary.phase), condition_of(spot.cluster.summary.phase));
        if part.kind == Kind::Vizier {
            // The cluster itself may be well, so its tile stays as it is.
            let seer = viewpoint.seer(part, &survey.context).filter(|(seen, _)| seen.reaches_inside());
            let stale_reason = seer.map(|seer| viewpoint.freshness(part, spot.cluster, Some(seer)).1);
            faults.extend(stale_reason.map(|why| part_fault(part, spot, why)));
        // A cluster that is as bad has a pin already, and the fleets of a new one are not expected to be ready.
        } else if own < around && (own == Condition::Failed || spot.cluster.summary.phase != Phase::Creating)
        {
            spot.condition = spot.condition.min(own.max(Condition::Degraded));
            faults.push(part_fault(part, spot, None));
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
    seen: &Seen,
    clusters: &[Spot<'_>],
    selector: &Selector,
) -> Option<Finding> {
    let connection = viewpoint.describe(seen).filter(|it| it.state != ConnectionState::Ok)?;
    let unseen = clusters.iter().filter(|spot| spot.is_unseen && spot.connection == connection.name).count();
    if unseen == 0 && !selector.matches(&connection.labels) {
        return None;
    }
    let behind: Vec<_> =
        connection.regions.iter().filter(|region| region.state != ConnectionState::Ok).collect();
    let regions: Vec<&str> = behind.iter().map(|region| region.name.as_str()).collect();
    let place = if unseen == 0 { String::new() } else { count(unseen as i64, "cluster") + " unknown" };
    let (detail, plain) = match &connection.error {
        Some(fault) => (fault.message.as_str(), "Its provider cannot be read."),
        None => ("It has not been read yet.", "It has not been read yet."),
    };
    let draft = Draft {
        id: &connection.id,
        kind: Kind::Connection,
        connection: &connection.name,
        cluster: None,
        condition: Condition::Unknown,
        since: behind.iter().filter_map(|region| region.synced_at).min(),
        // The words of one outage differ from try to try.
        essence: &format!("{} {regions:?}", connection.state),
        full: Wording {
            name: format!("Connection {}", connection.name),
            place: place.clone(),
            detail: detail.into(),
        },
        anonymous: Wording { name: alias("Connection", &connection.id), place, detail: plain.into() },
    };
    let mut found = Finding::from(draft);
    found.extent = regions.len();
    Some(found)
}

/// One that the scope names, and that has been renamed or removed.
fn lost_connection(name: &str) -> Finding {
    let wording =
        |name: String| Wording { name, detail: "It is no longer configured.".into(), ..Wording::default() };
    let draft = Draft {
        id: "",
        kind: Kind::Connection,
        connection: name,
        cluster: None,
        condition: Condition::Unknown,
        since: None,
        essence: "",
        full: wording(format!("Connection {name}")),
        anonymous: wording("A connection".into()),
    };
    draft.into()
}

fn cluster_fault(spot: &Spot<'_>) -> Option<Finding> {
    let (cluster, summary) = (spot.cluster, &spot.cluster.summary);
    if spot.condition > Condition::Unknown || spot.is_unseen {
        return None;
    }
    let reason = summary.reason.as_deref().or(summary.provider_status.as_deref()).unwrap_or_default();
    let (since, detail, essence) = match &spot.stale_reason {
        Some(why) => (None, why.as_str(), "stale"),
        None => (Some(cluster.phase_since), reason, reason),
    };
    let draft = Draft {
        id: &cluster.id,
        kind: Kind::Cluster,
        connection: spot.connection,
        cluster: Some(&cluster.id),
        condition: spot.condition,
        since: since.or(spot.confirmed_at),
        essence,
        full: Wording { name: summary.name.clone(), place: spot.place(), detail: detail.into() },
        anonymous: Wording { name: alias("Cluster", &cluster.id), ..Wording::default() },
    };
    Some(draft.into())
}

/// Of a fleet or a Vizier.
fn part_fault(part: &Record, spot: &Spot<'_>, stale_reason: Option<String>) -> Finding {
    let (cluster, summary) = (spot.cluster, &part.summary);
    let reason = summary.reason.as_deref().or(summary.provider_status.as_deref()).unwrap_or_default();
    let (name, noun) = match part.kind {
        Kind::Vizier => ("Pixie", "Pixie in cluster"),
        _ => (summary.name.as_str(), "Nodes of cluster"),
    };
    let (condition, detail) = match stale_reason {
        Some(why) => (Condition::Unknown, format!("It was {} when last read. {why}", summary.phase)),
        None => (condition_of(summary.phase), reason.to_owned()),
    };
    let draft = Draft {
        id: &part.id,
        kind: part.kind,
        connection: spot.connection,
        cluster: Some(&cluster.id),
        condition,
        since: Some(part.phase_since),
        essence: reason,
        full: Wording { name: format!("{}: {name}", cluster.summary.name), place: spot.place(), detail },
        anonymous: Wording { name: alias(noun, &cluster.id), ..Wording::default() },
    };
    draft.into()
}
