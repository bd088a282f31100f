//! A past that fits the estate. Each cluster's story is told backwards from its present state, so that
//! one change's old value is the new value of the change before it.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use super::accounts;
use super::catalog::VERSIONS;
use super::cloud::Cloud;

use super::model::{Cluster, DEFAULT_WORKER};
use crate::anecdotes::{self, BURSTS};
use crate::invent::{DAY, HOUR, MINUTE};
use crate::provider::PastEvent;

pub fn invent(cloud: &Cloud, events: usize) -> impl Iterator<Item = PastEvent> + Send + use<> {
    let stories = cloud.clusters.iter().filter_map(|(key, cluster)| Story::of(cluster, *key));
    let (mut lived, mut unborn): (Vec<_>, Vec<_>) = stories.partition(|story| story.lived);
    if lived.is_empty() {
        std::mem::swap(&mut lived, &mut unborn);
    }
    // All that has happened to a cluster that never came up is its failure.
    let failures = unborn.into_iter().filter(|story| story.error.is_some()).take(events / 10);
    let mut failures: Vec<_> = failures.map(|story| story.creation()).collect();
    failures.extend(bursts(&lived, (events / 50).min(4)));

    let (rest, clusters) = (events - failures.len(), lived.len());
    let share = move |index| rest / clusters + usize::from(index < rest % clusters);
    let told = lived.into_iter().enumerate().map(move |(index, story)| story.tell(share(index)));
    failures.sort_by_key(|failure| -failure.started_at_ms);
    told.kmerge_by(PastEvent::is_later).merge_by(failures, PastEvent::is_later)
}

/// For each burst, the same failure on up to `width` clusters within the hour.
fn bursts(stories: &[Story], width: usize) -> Vec<PastEvent> {
    let latest = stories.iter().map(|story| story.changed).max().unwrap_or_default();
    let mut failures = vec![];
    for (burst, days) in BURSTS.into_iter().enumerate() {
        let began = latest - days * DAY;
        let struck = stories.iter().filter(|story| story.created + HOUR < began);
        let groups =
            struck.filter_map(|story| Some((story, story.groups.iter().find(|it| it.added.is_none())?)));
        for ((story, group), at) in groups.take(width).zip((began..).step_by(11 * MINUTE as usize)) {
            let changes = vec![change("/node_count", group.size, group.size + 1)];
            let event = story.event("fleet.scale", Some(&group.name), at, at + 4 * MINUTE, changes);
            failures.push(PastEvent { error: Some(anecdotes::burst_failure(burst)), ..event });
        }
    }
    failures
}

struct Story {
    rng: Rng,
    connection: &'static str,
    uuid: String,
    name: String,
    lived: bool,
    created: i64,
    /// When the latest event ended.
    changed: i64,
    /// Why the latest event failed.
    error: Option<String>,
    /// An index into the templates.
    version: usize,
    groups: Vec<Workers>,
}

struct Workers {
    name: String,
    /// None for the default group, which came with the cluster.
    added: Option<i64>,
    size: u32,
    min: u32,
    max: Option<u32>,
}

impl Story {
    fn of(cluster: &Cluster, seed: u64) -> Option<Self> {
        let row = &cluster.row;
        let created = row.created_at.0.as_millisecond();
        let updated = row.updated_at.map_or(created, |time| time.0.as_millisecond());
        let running = row.status.ends_with("_IN_PROGRESS");
        let groups = cluster.groups.iter().filter(|group| !group.is_master()).map(|group| Workers {
            name: group.row.name.clone(),
            added: (!group.row.is_default).then(|| group.row.created_at.0.as_millisecond()),
            size: u32::try_from(group.servers.len()).unwrap_or(0),
            min: group.row.min_node_count,
            max: group.row.max_node_count,
        });
        Some(Self {
            rng: Rng::with_seed(seed),
            connection: accounts::connection_of(&row.project_id)?,
            uuid: row.uuid.clone(),
            name: row.name.clone(),
            lived: row.api_address.is_some(),
            created,
            changed: created.max(if running { updated - 3 * HOUR } else { updated }),
            error: row.status_reason.clone().filter(|_| row.status.ends_with("_FAILED")),
            version: VERSIONS.iter().position(|old| row.coe_version.as_deref() == Some(old)).unwrap_or(0),
            groups: groups.collect(),
        })
    }

    /// Exactly `events` events: creations up to half of them, and changes for the rest.
    fn tell(mut self, events: usize) -> impl Iterator<Item = PastEvent> + Send {
        let additions = self.groups.iter().filter_map(|group| {
            let (added, changes) = (group.added?, vec![change("/name", Value::Null, &*group.name)]);
            Some(self.event(
                "fleet.create",
                Some(&group.name),
                added,
                self.changed.min(added + 6 * MINUTE),
                changes,
            ))
        });
        let creations: Vec<_> = std::iter::once(self.creation()).chain(additions).take(events / 2).collect();
        let steps = events - creations.len();

        let added = self.groups.iter().filter_map(|group| group.added).max().unwrap_or(self.created);
        let span = (self.changed - added - HOUR).max(0);
        let count = i64::try_from(steps).unwrap_or(i64::MAX).max(1);
        let gap = (span / count).min(HOUR);
        let changes = (0..count).take(steps).map(move |step| {
            // Crowded towards the present, and never closer than the gap.
            let slack = (span - gap * count) as f64 * (step as f64 / count as f64).powi(3);
            let ended = self.changed - gap * step - slack as i64;
            let started = ended - self.rng.i64(2 * MINUTE..14 * MINUTE).min(gap);
            self.undo_one(step == 0, started, ended)
        });
        changes.chain(creations.into_iter().rev())
    }

    fn creation(&self) -> PastEvent {
        let ended = if self.lived { self.changed.min(self.created + 10 * MINUTE) } else { self.changed };
        let changes = vec![change("/name", Value::Null, &*self.name)];
        let error = self.error.clone().filter(|_| !self.lived);
        PastEvent { error, ..self.event("cluster.create", None, self.created, ended, changes) }
    }

    /// Invents the change that led to the present state, and steps back to before it.
    fn undo_one(&mut self, is_latest: bool, started: i64, ended: i64) -> PastEvent {
        let rng = &mut self.rng;
        let error = match is_latest {
            true => self.error.clone(),
            false => (rng.u8(..12) == 0).then(|| anecdotes::failure(rng)),
        };
        let (roll, step) = (rng.u8(..10), rng.u32(1..4));
        let default = self.groups.iter().position(|group| group.name == DEFAULT_WORKER);
        let chosen = if is_latest && error.is_some() { default } else { rng.choice(0..self.groups.len()) };

        let (kind, fleet, change) = match chosen.and_then(|index| self.groups.get_mut(index)) {
            // A failed change left things as they were.
            Some(group) if error.is_some() => {
                let wanted = (group.size + step).min(group.max.unwrap_or(u32::MAX));
                let wanted = if wanted == group.size { wanted.saturating_sub(1) } else { wanted };
                ("fleet.scale", Some(group.name.clone()), change("/node_count", group.size, wanted))
            }
            Some(group) if roll >= 8 => {
                let earlier = Some(group.size + 2 * step).filter(|max| Some(*max) != group.max);
                let later = std::mem::replace(&mut group.max, earlier);
                ("fleet.edit", Some(group.name.clone()), change("/max_node_count", earlier, later))
            }
            Some(group) if roll >= 2 || self.version == 0 => {
                let smaller = group.size.checked_sub(step).filter(|size| *size >= group.min);
                let larger = Some(group.size + step).filter(|size| *size <= group.max.unwrap_or(12));
                let earlier = if rng.bool() { smaller.or(larger) } else { larger.or(smaller) };
                let earlier =
                    earlier.unwrap_or(if group.size > group.min { group.size - 1 } else { group.size + 1 });
                let later = std::mem::replace(&mut group.size, earlier);
                ("fleet.scale", Some(group.name.clone()), change("/node_count", earlier, later))
            }
            _ => {
                let earlier = self.version.saturating_sub(1);
                let later = std::mem::replace(&mut self.version, earlier);
                ("cluster.upgrade", None, change("/coe_version", VERSIONS[earlier], VERSIONS[later]))
            }
        };
        PastEvent { error, ..self.event(kind, fleet.as_deref(), started, ended, vec![change]) }
    }

    fn event(
        &self,
        kind: &str,
        fleet: Option<&str>,
        started: i64,
        ended: i64,
        changes: Vec<Change>,
    ) -> PastEvent {
        PastEvent {
            connection: self.connection.to_owned(),
            cluster_id: self.uuid.clone(),
            cluster_name: self.name.clone(),
            kind: kind.to_owned(),
            fleet_name: fleet.map(str::to_owned),
            started_at_ms: started,
            ended_at_ms: ended.max(started),
            error: None,
            changes,
            request_id: None,
            asker: None,
        }
    }
}

type Change = (String, Value, Value);

fn change(pointer: &str, from: impl serde::Serialize, to: impl serde::Serialize) -> Change {
    (pointer.to_owned(), json!(from), json!(to))
}
