//! Kubeconfig downloads. Each is a task and an audit entry before the provider hears of it.

use std::sync::Arc;

use quarterdeck_core::access::Role;
use quarterdeck_core::api::Subject;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Fault, TaskState};
pub use quarterdeck_providers::Kubeconfig as Download;
use quarterdeck_store::{TaskRecord, now};

use super::Caller;
use super::planning::in_time;
use super::target::subject;
use crate::link::Link;
use crate::{Engine, Error, Result};

impl Engine {
    pub async fn kubeconfig(self: &Arc<Self>, caller: Caller, cluster_id: String) -> Result<Download> {
        // On its own task, so that the outcome is recorded even if the caller hangs up.
        let engine = self.clone();
        let download = tokio::spawn(async move { engine.recorded_download(&caller, &cluster_id).await });
        download.await.unwrap_or_else(|_| Err(Error::Unavailable("The server is stopping.".to_owned())))
    }

    async fn recorded_download(&self, caller: &Caller, cluster_id: &str) -> Result<Download> {
        if caller.actor.access.role < Role::Operator {
            return Err(Error::Forbidden("Your role does not allow downloading a kubeconfig.".to_owned()));
        }
        let viewpoint = self.viewpoint(&caller.actor.access).await?;
        let (cluster, _) = viewpoint.locate(cluster_id, Some(Kind::Cluster)).await?;
        let routes = viewpoint.routes(&cluster).await?;
        let link = viewpoint.kubeconfig_route(&routes)?.0.link;
        let subject = subject(link, &cluster, &cluster);

        let title = format!("Download a kubeconfig for {}", subject.name);
        let detail =
            caller.task(&subject, subject.name.clone(), "cluster.kubeconfig", title, TaskState::Running);
        let mut record = TaskRecord { connection_id: link.id.clone(), detail, work: None };
        let mut writer = self.store.write().await?;
        writer.audit(caller.entry_for(&record.detail.task, &link.id)).await?;
        writer.put_task(&record).await?;
        writer.commit().await?;

        let download = in_time(self.download(link, &subject)).await;
        match &download {
            Ok(_) => record.detail.end(now(), TaskState::Succeeded, None),
            Err(Error::Provider(fault)) => record.detail.end(now(), TaskState::Failed, Some(fault.clone())),
            Err(other) => record.detail.end(
                now(),
                TaskState::Failed,
                Some(Fault::new("unavailable", other.to_string())),
            ),
        }
        let mut writer = self.store.write().await?;
        writer.put_task(&record).await?;
        writer.commit().await?;
        download
    }

    async fn download(&self, link: &Link, subject: &Subject) -> Result<Download> {
        let _first = link.go_first().await;
        let facts = self.read_subject(link, subject).await?.facts;
        (link.provider.kubeconfig)(&facts).map_err(Error::Unavailable)?;
        let cluster = facts.cluster.ok_or(Error::NotFound("cluster"))?;
        Ok(link.connection.kubeconfig(&subject.region, &cluster).await?)
    }
}
