//! What walls show. The store is read once, into a [`Survey`], and each scope's picture is drawn from that.

mod estate;
mod finding;
mod picture;
mod tiles;
mod work;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use finding::Finding;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Picture, Trouble, WallScope};
use quarterdeck_core::label::Selector;
use quarterdeck_core::task::TaskState;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Acknowledged, ConnectionRecord, Record, TaskFilter, TaskRecord, now};

use super::resources::Context;
use crate::{Engine, Error, Result};

/// How long a failed task stays pinned, if nothing makes it good.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A fault may be out of sight for a while, as during an outage, and come back as it was.
const ACKNOWLEDGEMENT_MEMORY: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// All that any wall could show, at one moment.
pub struct Survey<'a> {
    engine: &'a Engine,
    now: Time,
    connections: Vec<ConnectionRecord>,
    /// Its `related` are all the clusters.
    context: Context,
    unwell_fleets: Vec<Record>,
    open: Vec<TaskRecord>,
    unmended: Vec<TaskRecord>,
    acknowledged: HashMap<String, Acknowledged>,
}

/// The part of a survey that is in one scope.
struct Scene {
    clusters: Vec<estate::Spot>,
    /// Worst first, and those that are acknowledged last.
    faults: Vec<Finding>,
    /// Newest first.
    runs: Vec<Finding>,
}

impl Engine {
    pub async fn survey(&self) -> Result<Survey<'_>> {
        let (now, mut reader) = (now(), self.store.read().await?);
        // First, so that no cluster is older than its connection says.
        let connections = reader.connections().await?;
        let mut context = Context { labels: reader.labels(None).await?, ..Context::default() };
        for (cluster, connection_id, sighting) in reader.all_sighted().await? {
            context.sightings.entry(cluster.id.clone()).or_default().insert(connection_id, sighting);
            context.related.insert(cluster.id.clone(), cluster);
        }
        let states = vec![TaskState::Queued, TaskState::Running, TaskState::Paused];
        let open = reader.task_records(&TaskFilter { states, ..TaskFilter::default() }).await?;

        let (mut unmended, mut gone) = (reader.unmended_tasks(now - DAY).await?, HashSet::new());
        for some in unmended.chunks(1000) {
            let targets: Vec<&str> = some.iter().map(|record| record.detail.task.target.as_str()).collect();
            let targets = reader.resources(&targets).await?.into_values();
            gone.extend(targets.filter(|target| target.deleted_at.is_some()).map(|target| target.id));
        }
        unmended.retain(|record| !gone.contains(&record.detail.task.target));

        let (unwell_fleets, acknowledged) = (reader.unwell_fleets().await?, reader.acknowledgements().await?);
        Ok(Survey { engine: self, now, connections, context, unwell_fleets, open, unmended, acknowledged })
    }
}

impl Survey<'_> {
    pub fn picture(&self, scope: &WallScope) -> Result<Picture> {
        let selector = Selector::parse(scope.labels.iter().map(String::as_str))
            .map_err(|message| Error::invalid("/labels", message))?;
        let access = Access { role: Role::Viewer, connections: scope.connections.clone() };
        Ok(picture::draw(self.scene(&access, &selector), scope))
    }

    /// The faults that this caller may see, in the order of a wall.
    pub fn troubles(&self, access: &Access) -> Vec<Trouble> {
        self.faults(access).map(|found| found.trouble).collect()
    }

    /// One of them, and the id of its connection.
    pub(crate) fn trouble(&self, access: &Access, id: &str) -> Result<(Trouble, Option<String>)> {
        let found =
            self.faults(access).find(|found| found.trouble.id == id).ok_or(Error::NotFound("fault"))?;
        let connection = self.connections.iter().find(|record| record.name == found.connection);
        Ok((found.trouble, connection.map(|record| record.id.clone())))
    }

    /// The subjects of old acknowledgements that no longer cover anything.
    pub(crate) fn spent_acknowledgements(&self) -> Vec<&str> {
        let troubles = self.troubles(&Access::everywhere(Role::Viewer));
        let in_trouble: HashSet<&String> = troubles.iter().map(|trouble| &trouble.id).collect();
        let spent = self.acknowledged.iter().filter(|(id, known)| {
            let last = known.acknowledgement.until.unwrap_or(known.at + ACKNOWLEDGEMENT_MEMORY);
            last < self.now && !in_trouble.contains(id)
        });
        spent.map(|(id, _)| id.as_str()).collect()
    }

    /// A connection that is gone is the fault of a wall's scope, and has no id.
    fn faults(&self, access: &Access) -> impl Iterator<Item = Finding> {
        self.scene(access, &Selector::default())
            .faults
            .into_iter()
            .filter(|found| !found.trouble.id.is_empty())
    }

    fn scene(&self, access: &Access, selector: &Selector) -> Scene {
        let mut viewpoint = self.engine.viewpoint_on(self.connections.clone(), access, self.now);
        viewpoint.connections.retain(|seen| seen.link.is_some());
        let mut scene = estate::scene(self, &viewpoint, selector);
        work::add_to(&mut scene, self, &viewpoint, selector);
        for found in &mut scene.faults {
            found.acknowledge(self.acknowledged.get(&found.trouble.id), self.now);
        }
        scene.faults.sort_by(|one, other| one.urgency().cmp(&other.urgency()));
        scene.runs.sort_by(|one, other| other.recency().cmp(&one.recency()));
        scene
    }
}
