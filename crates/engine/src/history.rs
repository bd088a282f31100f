//! Gives simulated clusters a past, since their provider may have no task feed to import one from.

use std::collections::HashMap;

use quarterdeck_core::task::{Change, Fault, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::TaskRecord;

use crate::sync::observed_task;
use crate::{Engine, Result};

pub struct PastTask {
    /// The provider's id.
    pub cluster: String,
    pub kind: String,
    pub title: String,
    pub started_at: Time,
    pub ended_at: Time,
    pub error: Option<String>,
    pub changes: Vec<Change>,
}

impl Engine {
    /// Lists every connection once, and stores `past` as observed on the clusters that it names.
    pub async fn import_history(&self, past: impl Iterator<Item = PastTask>) -> Result<()> {
        let mut clusters = HashMap::new();
        for link in &self.links {
            for region in self.log_in(link).await? {
                self.list_region(link, &region).await?;
                let sighted = self.store.read().await?.sighted(&link.id, &region).await?;
                clusters.extend(
                    sighted.into_iter().map(|(cluster, _)| (cluster.provider_id.clone(), (link, cluster))),
                );
            }
        }
        let mut writer = self.store.write().await?;
        for one in past {
            let Some((link, cluster)) = clusters.get(&one.cluster) else { continue };
            let mut detail = observed_task(link, cluster, &cluster.id, &one.kind, one.title, one.started_at);
            detail.changes = one.changes;
            let state = if one.error.is_some() { TaskState::Failed } else { TaskState::Succeeded };
            detail.end(one.ended_at, state, one.error.map(|message| Fault::new("provider_failed", message)));
            writer.put_task(&TaskRecord { connection_id: link.id.clone(), detail, work: None }).await?;
        }
        writer.retire(&self.server_id).await?;
        Ok(writer.commit().await?)
    }
}
