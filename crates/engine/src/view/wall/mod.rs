//! What walls show. The store is read once, into a [`Survey`], and each scope's picture is drawn from that.

mod alarms;
mod estate;
mod failures;
mod finding;
mod picture;
mod tiles;
mod work;

use std::collections::HashMap;

pub(crate) use alarms::{Alarms, Concern};
pub(crate) use finding::Finding;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Picture, Trouble, WallScope};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::TaskState;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Acknowledged, ConnectionRecord, Record, TaskFilter, TaskRecord, now};

use super::resources::Context;
use crate::{Engine, Error, Result};

/// All that any wall could show, at one moment.
pub struct Survey<'a> {
    engine: &'a Engine,
    now: Time,
    connections: Vec<ConnectionRecord>,
    /// By name.
    clusters: Vec<Record>,
    context: Context,
    unwell_parts: Vec<Record>,
    open: Vec<TaskRecord>,
    failures: Vec<failures::Failure>,
    acknowledged: HashMap<String, Acknowledged>,
}

/// The part of a survey that is in one scope.
struct Scene<'s> {
    /// By connection, and then by name.
    clusters: Vec<estate::Spot<'s>>,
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
        let labels = reader.labels(None).await?;
        let (clusters, sightings) = reader.all_sighted().await?;
        let context = Context { labels, sightings, ..Context::default() };
        let states = vec![TaskState::Queued, TaskState::Running, TaskState::Paused];
        let open = reader.task_records(&TaskFilter { states, ..TaskFilter::default() }).await?;
        let failures = failures::read(&mut reader, &clusters, &context, now).await?;
        let (unwell_parts, acknowledged) = (reader.unwell_parts().await?, reader.acknowledgements().await?);
        Ok(Survey {
            engine: self,
            now,
            connections,
            clusters,
            context,
            unwell_parts,
            open,
            failures,
            acknowledged,
        })
    }
}

impl Survey<'_> {
    pub fn picture(&self, scope: &WallScope) -> Result<Picture> {
        let selector = Selector::parse(scope.labels.iter().map(String::as_str))
            .map_err(|message| Error::invalid("/labels", message))?;
        let access = Access::new(Role::Viewer, scope.connections.clone());
        Ok(picture::draw(self.scene(&access, &selector), scope))
    }

    /// The faults that this caller may see, in the order of a wall.
    pub fn troubles(&self, access: &Access) -> Vec<Trouble> {
        self.faults(access).map(|found| found.trouble).collect()
    }

    /// One of them, and the id of its connection.
    pub(crate) fn fault(&self, access: &Access, id: &str) -> Result<(Finding, Option<String>)> {
        let found =
            self.faults(access).find(|found| found.trouble.id == id).ok_or(Error::NotFound("fault"))?;
        let connection = self.connections.iter().find(|record| record.name == found.connection);
        Ok((found, connection.map(|record| record.id.clone())))
    }

    /// Whether it can never apply again. A resource's fault may be out of sight for long, and come back as it
    /// was.
    pub(crate) fn is_spent(&self, id: &str, known: &Acknowledged) -> bool {
        let mut tasks = self.open.iter().chain(self.failures.iter().map(|failure| &failure.record));
        known.acknowledgement.until.is_some_and(|until| until < self.now)
            || (known.kind == Kind::Task && tasks.all(|record| record.detail.task.id != id))
    }

    fn name_of(&self, connection_id: &str) -> Option<&str> {
        self.connections.iter().find(|record| record.id == connection_id).map(|record| record.name.as_str())
    }

    /// A connection that is gone is the fault of a wall's scope, and has no id.
    fn faults(&self, access: &Access) -> impl Iterator<Item = Finding> {
        self.scene(access, &Selector::default())
            .faults
            .into_iter()
            .filter(|found| !found.trouble.id.is_empty())
    }

    fn scene<'s>(&'s self, access: &'s Access, selector: &Selector) -> Scene<'s> {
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
