//! Gives simulated clusters a past, since their provider may have no task feed to import one from.

use std::collections::HashMap;

use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Change, Fault, Origin, Stage, Task, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, TaskRecord};

use crate::link::Link;
use crate::sync::observed_task;
use crate::{Engine, Result};

/// Tasks in one transaction.
const BATCH: usize = 10_000;
/// Reading every cluster of a large estate would take minutes. In the others, a fleet's tasks are put on its cluster.
const CLUSTERS_READ: usize = 100;

pub struct PastTask {
    /// The provider's id.
    pub cluster: String,
    /// Its name.
    pub fleet: Option<String>,
    pub kind: String,
    pub title: String,
    pub started_at: Time,
    pub ended_at: Time,
    pub error: Option<String>,
    pub changes: Vec<Change>,
    pub request_id: Option<String>,
    /// Set for a change made in the console. Any other was observed.
    pub actor: Option<String>,
    pub reason: Option<String>,
    pub ticket: Option<String>,
}

struct Scene<'a> {
    link: &'a Link,
    cluster: Record,
    /// Ids by name, once the cluster has been read.
    fleets: Option<HashMap<String, String>>,
}

impl Engine {
    /// Lists every connection once, and stores `past` on the clusters that it names. Returns how many that was.
    /// It is quickest if `past` is in order of time, whichever way.
    pub async fn import_history(&self, mut past: impl Iterator<Item = PastTask>) -> Result<usize> {
        let mut scenes = HashMap::new();
        let links = self.links();
        for link in &links {
            for region in self.log_in(link).await? {
                self.list_region(link, &region).await?;
                for (cluster, _) in self.store.read().await?.sighted(&link.id, &region).await? {
                    scenes.insert(cluster.provider_id.clone(), Scene { link, cluster, fleets: None });
                }
            }
        }
        let (mut stored, mut read) = (0, 0);
        loop {
            let mut batch: Vec<PastTask> = past.by_ref().take(BATCH).collect();
            if batch.is_empty() {
                break;
            }
            batch.sort_by_key(|one| one.started_at);
            let mut records = vec![];
            for one in batch {
                let Some(scene) = scenes.get_mut(&one.cluster) else { continue };
                if scene.fleets.is_none() && read < CLUSTERS_READ {
                    (scene.fleets, read) = (Some(self.fleets_by_name(scene).await?), read + 1);
                }
                records.push(scene.record(one));
            }
            let mut writer = self.store.write().await?;
            writer.put_tasks(&records).await?;
            writer.commit().await?;
            stored += records.len();
        }
        let mut writer = self.store.write().await?;
        writer.retire(&self.server_id).await?;
        writer.commit().await?;
        self.store.settle().await?;
        Ok(stored)
    }

    async fn fleets_by_name(
        &self,
        Scene { link, cluster, .. }: &Scene<'_>,
    ) -> Result<HashMap<String, String>> {
        self.read_known(link, cluster).await?;
        let contents = self.store.read().await?.contents(&cluster.id).await?;
        let fleets = contents.into_iter().map(|(record, _)| record).filter(|it| it.kind == Kind::Fleet);
        Ok(fleets.map(|fleet| (fleet.summary.name, fleet.id)).collect())
    }
}

impl Scene<'_> {
    fn record(&self, past: PastTask) -> TaskRecord {
        let PastTask { kind, title, started_at, request_id, actor, reason, ticket, .. } = past;
        let fleet = self.fleets.as_ref().zip(past.fleet).and_then(|(ids, name)| ids.get(&name));
        let target = fleet.unwrap_or(&self.cluster.id);
        let mut detail = observed_task(self.link, &self.cluster, target, &kind, title, started_at);
        detail.changes = past.changes;
        if actor.is_some() {
            let stage = Stage::new(detail.task.title.clone(), TaskState::Running);
            detail.stages.push(Stage {
                started_at: Some(started_at),
                request_id: request_id.clone(),
                ..stage
            });
            detail.task = Task { origin: Origin::Console, actor, reason, ticket, ..detail.task };
        }
        let fault = past.error.map(|message| Fault { request_id, ..Fault::new("provider_failed", message) });
        detail.end(
            past.ended_at,
            if fault.is_some() { TaskState::Failed } else { TaskState::Succeeded },
            fault,
        );
        TaskRecord { connection_id: self.link.id.clone(), detail, work: None }
    }
}
