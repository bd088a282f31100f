//! Kubeconfigs, and plans that give a file. Each is a task and an audit entry before the provider hears of it.

use std::sync::Arc;

use quarterdeck_core::access::Role;
use quarterdeck_core::action::{Availability, Style};
use quarterdeck_core::api::Handout;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Fault, Task, TaskDetail, TaskState};
pub use quarterdeck_providers::Download;
use quarterdeck_store::{TaskRecord, Writer, now};

use super::Caller;
use super::apply::own_plan;
use super::planning::in_time;
use super::target::subject;
use crate::link::Link;
use crate::view::permit_action;
use crate::{Engine, Error, Result};

/// On its own task, so that the outcome is recorded even if the caller hangs up.
async fn to_the_end(download: impl Future<Output = Result<Download>> + Send + 'static) -> Result<Download> {
    tokio::spawn(download)
        .await
        .unwrap_or_else(|_| Err(Error::Unavailable("The server is stopping.".to_owned())))
}

impl Engine {
    pub async fn kubeconfig(self: &Arc<Self>, caller: Caller, cluster_id: String) -> Result<Download> {
        let engine = self.clone();
        to_the_end(async move { engine.download_kubeconfig(&caller, &cluster_id).await }).await
    }

    /// A plan gives its file once.
    pub async fn download(self: &Arc<Self>, caller: Caller, plan_id: String) -> Result<Download> {
        let engine = self.clone();
        to_the_end(async move { engine.download_planned(&caller, &plan_id).await }).await
    }

    async fn download_kubeconfig(&self, caller: &Caller, cluster_id: &str) -> Result<Download> {
        if !caller.actor.access.holds_somewhere(Role::Operator) {
            return Err(Error::Forbidden("Your role does not allow downloading a kubeconfig.".to_owned()));
        }
        let viewpoint = self.viewpoint(&caller.actor.access).await?;
        let (cluster, _) = viewpoint.find(cluster_id, Some(Kind::Cluster)).await?;
        let routes = viewpoint.routes(&cluster).await?;
        let link = &viewpoint.kubeconfig_route(&routes)?.0.link;
        let subject = subject(link, &cluster, &cluster);

        let title = format!("Download a kubeconfig for {}", subject.name);
        let detail =
            caller.task(&subject, subject.name.clone(), "cluster.kubeconfig", title, TaskState::Running);
        let mut writer = self.store.write().await?;
        hand_out(&mut writer, caller, link, &detail.task).await?;
        self.recorded(writer, caller, link, detail, async {
            let facts = self.read_subject(link, &subject, None).await?.facts;
            (link.provider.kubeconfig)(&facts).map_err(Error::Unavailable)?;
            let cluster = facts.cluster.ok_or(Error::NotFound("cluster"))?;
            Ok(link.connection.kubeconfig(&subject.region, &cluster).await?)
        })
        .await
    }

    async fn download_planned(&self, caller: &Caller, plan_id: &str) -> Result<Download> {
        let (mut writer, mut plan) = own_plan(&self.store, caller, plan_id).await?;
        let intent = plan.body.clone();
        let (ref link, action) = self.planned_on(&plan)?;
        permit_action(&caller.actor.access, link, action)?;
        let Some(step) = intent.draft.steps.first().filter(|_| action.style.gives_file()) else {
            return Err(Error::Unavailable("This plan gives no file. Apply it.".to_owned()));
        };
        if plan.task_id.is_some() {
            return Err(Error::Unavailable("This plan has been used. Make it again.".to_owned()));
        }

        let (subject, title) = (&intent.subject, intent.draft.title.clone());
        let cluster_name = subject.cluster_name.clone().unwrap_or_default();
        let mut detail = caller.task(subject, cluster_name, action.name, title, TaskState::Running);
        (detail.input, detail.consequences) =
            (Some(intent.submission.input.clone()), intent.draft.consequences.clone());
        plan.task_id = Some(detail.task.id.clone());
        writer.put_plan(&plan).await?;
        if action.style == Style::Grant {
            hand_out(&mut writer, caller, link, &detail.task).await?;
        }
        self.recorded(writer, caller, link, detail, async {
            let facts = self.read_subject(link, subject, Some(action)).await?.facts;
            match (action.availability)(&facts) {
                Availability::Now => {}
                Availability::Later(state) => {
                    return Err(Error::Unavailable(format!("Try later, because {state}.")));
                }
                Availability::Never(reason) => return Err(Error::Unavailable(reason)),
            }
            let cluster = facts.cluster.as_ref().map(|cluster| cluster.provider_id.as_str());
            Ok(link.connection.download(&subject.region, cluster, step).await?)
        })
        .await
    }

    /// Commits the task and its audit entry with `writer`, and only then lets `download` begin.
    async fn recorded(
        &self,
        mut writer: Writer,
        caller: &Caller,
        link: &Link,
        detail: TaskDetail,
        download: impl Future<Output = Result<Download>>,
    ) -> Result<Download> {
        let mut record = TaskRecord { connection_id: link.id.clone(), detail, work: None };
        writer.audit(caller.entry_for(&record.detail.task, &link.id)).await?;
        writer.put_task(&record).await?;
        writer.commit().await?;

        let first = link.go_first().await;
        let download = in_time(download).await;
        drop(first);
        let fault = download.as_ref().err().map(|error| match error {
            Error::Provider(fault) => fault.clone(),
            other => Fault::new("unavailable", other.to_string()),
        });
        record.detail.end(
            now(),
            if fault.is_some() { TaskState::Failed } else { TaskState::Succeeded },
            fault,
        );
        let mut writer = self.store.write().await?;
        writer.put_task(&record).await?;
        if download.is_err() {
            writer.remove_handout(&record.detail.task.id).await?;
        }
        writer.commit().await?;
        download
    }
}

/// Notes it against the person, for the day that they leave.
async fn hand_out(writer: &mut Writer, caller: &Caller, link: &Link, task: &Task) -> Result<()> {
    let handout = Handout {
        task: task.id.clone(),
        title: task.title.clone(),
        cluster: task.cluster.clone().unwrap_or_default(),
        cluster_name: task.cluster_name.clone(),
        connection: task.connection.clone(),
        actor: caller.actor.name.clone(),
        at: task.started_at,
    };
    let person_id = writer.behind(&caller.actor.id).await?;
    Ok(writer.add_handout(&person_id, &link.id, &handout).await?)
}
