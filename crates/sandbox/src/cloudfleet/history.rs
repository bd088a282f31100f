//! A past that fits the estate. As for Magnum, each cluster's story is told backwards from its present state.

use fastrand::Rng;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::CONNECTION;
use super::cloud::Cloud;
use super::model::{Cluster, Record};
use crate::invent::{self, MINUTE};
use crate::provider::PastEvent;

const SOCKET_BALANCING: &str = "/features/cilium_socket_lb_host_namespace_only";

pub fn invent(cloud: &Cloud, events: usize) -> impl Iterator<Item = PastEvent> + Send + use<> {
    let mut stories: Vec<_> = cloud.clusters.values().map(Story::of).collect();
    // Nothing has happened yet to a cluster that is being created.
    if stories.iter().any(|story| story.has_lived) {
        stories.retain(|story| story.has_lived);
    }
    let clusters = stories.len();
    let share = move |index| events / clusters + usize::from(index < events % clusters);
    let told = stories.into_iter().enumerate().map(move |(index, story)| story.tell(share(index)));
    told.kmerge_by(PastEvent::is_later)
}

struct Story {
    rng: Rng,
    has_lived: bool,
    /// The cluster's creation, and then those of its fleets.
    creations: Vec<PastEvent>,
    creation: PastEvent,
    /// When the latest change ended.
    changed: i64,
    balances_host_only: bool,
    /// The CPU limit of each fleet that has one.
    limits: Vec<(String, u64)>,
}

impl Story {
    fn of(cluster: &Cluster) -> Self {
        let (record, created) = (&cluster.record, millisecond(&cluster.record, "created_at"));
        let changed = millisecond(record, "updated_at");
        let creation = PastEvent {
            connection: CONNECTION.to_owned(),
            cluster_id: cluster.id.clone(),
            cluster_name: record.text("name").to_owned(),
            kind: "cluster.create".to_owned(),
            fleet_name: None,
            started_at_ms: created,
            ended_at_ms: changed.clamp(created, created + 3 * MINUTE),
            error: None,
            request_id: None,
            asker: None,
            changes: vec![("/name".to_owned(), Value::Null, record.fields["name"].clone())],
        };
        let additions = cluster.fleets.iter().map(|(id, fleet)| PastEvent {
            kind: "fleet.create".to_owned(),
            fleet_name: Some(id.clone()),
            started_at_ms: millisecond(&fleet.record, "created_at"),
            ended_at_ms: millisecond(&fleet.record, "created_at") + MINUTE,
            changes: vec![("/id".to_owned(), Value::Null, json!(id))],
            ..creation.clone()
        });
        let limits = cluster
            .fleets
            .iter()
            .filter_map(|(id, fleet)| Some((id.clone(), fleet.record.fields["limits"]["cpu"].as_u64()?)));
        Self {
            rng: invent::rng_for(&cluster.id),
            has_lived: record.text("status") != "creating",
            creations: std::iter::once(creation.clone()).chain(additions).collect(),
            changed,
            balances_host_only: record.fields.pointer(SOCKET_BALANCING) == Some(&Value::Bool(true)),
            limits: limits.collect(),
            creation,
        }
    }

    /// Exactly `events` events: creations up to half of them, and evenly spaced edits for the rest.
    fn tell(mut self, events: usize) -> impl Iterator<Item = PastEvent> + Send {
        let settled = self.creations.iter().map(|event| event.ended_at_ms).max().unwrap_or(self.changed);
        let creations: Vec<_> = self.creations.drain(..).take(events / 2).collect();
        let edits = i64::try_from(events - creations.len()).unwrap_or(i64::MAX);
        let gap = (self.changed - settled).max(0) / edits.max(1);
        let edits = (0..edits).map(move |step| {
            let ended_at_ms = self.changed - gap * step;
            let started_at_ms = ended_at_ms - self.rng.i64(MINUTE / 2..2 * MINUTE).min(gap);
            PastEvent { started_at_ms, ended_at_ms, ..self.undo_one() }
        });
        edits.chain(creations.into_iter().rev())
    }

    /// Invents the edit that led to the present state, and steps back to before it.
    fn undo_one(&mut self) -> PastEvent {
        let chosen = self.rng.choice(&mut self.limits).filter(|_| self.rng.u8(..6) > 0);
        let (kind, fleet_name, change) = match chosen {
            Some((fleet, limit)) => {
                let step = 8 * self.rng.u64(1..4);
                let was_lower = *limit > step && (*limit > 200 || self.rng.bool());
                let earlier = if was_lower { *limit - step } else { *limit + step };
                let later = std::mem::replace(limit, earlier);
                ("fleet.edit", Some(fleet.clone()), ("/limits/cpu".to_owned(), json!(earlier), json!(later)))
            }
            None => {
                self.balances_host_only ^= true;
                let earlier = self.balances_host_only;
                ("cluster.edit", None, (SOCKET_BALANCING.to_owned(), json!(earlier), json!(!earlier)))
            }
        };
        PastEvent { kind: kind.to_owned(), fleet_name, changes: vec![change], ..self.creation.clone() }
    }
}

fn millisecond(record: &Record, field: &str) -> i64 {
    record.text(field).parse().unwrap_or_else(|_| Timestamp::now()).as_millisecond()
}
