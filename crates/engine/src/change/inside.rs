//! Changes that are made through a cluster's own Kubernetes API. They take the same path as all others, with these reads.

use quarterdeck_core::action::Action;
use quarterdeck_core::api::Subject;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::Submission;
use quarterdeck_core::plan::{Draft, Step, Watched};
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_providers::{Interior, Look};

use crate::link::Link;
use crate::view::stored_reading;
use crate::{Engine, Error, Result};

impl Engine {
    /// The subject's cluster, with its Viziers as they are now and its nodes as they are stored.
    pub(super) async fn read_for_change<'a>(
        &self,
        link: &'a Link,
        subject: &Subject,
    ) -> Result<(Interior<'a>, Reading)> {
        let id = subject.cluster.as_ref().ok_or(Error::NotFound("cluster"))?;
        let (interior, mut cluster) = self.read_inside(link, id, Look::Thorough).await?;
        let mut reader = self.store.read().await?;
        let record = reader.resource(id).await?.ok_or(Error::NotFound("cluster"))?;
        let stored = stored_reading(&mut reader, &record).await?.children;
        cluster
            .children
            .extend(stored.into_iter().filter(|it| matches!(it.kind, Kind::Fleet | Kind::Kubelet)));
        Ok((interior, cluster))
    }

    /// The cluster, as far as the step's evidence needs it.
    pub(super) async fn read_for_evidence(
        &self,
        link: &Link,
        cluster_id: &str,
        step: &Step,
    ) -> Result<Reading> {
        let (interior, mut cluster) = self.read_inside(link, cluster_id, Look::Brief).await?;
        cluster.children.extend(interior.objects(&watched_object(step)).await?);
        Ok(cluster)
    }
}

/// Adds the objects that the input names. Once some steps have been made, `step` is the next, and only its object counts.
pub(super) async fn read_objects(
    interior: Option<&Interior<'_>>,
    action: &Action,
    submission: &Submission,
    step: Option<&Step>,
    facts: &mut Facts,
) -> Result<()> {
    let ids = step.map_or_else(|| (action.seeks)(submission, facts), watched_object);
    if let Some((interior, cluster)) = interior.zip(facts.cluster.as_mut()) {
        cluster.children.extend(interior.objects(&ids).await?);
    }
    Ok(())
}

/// Has the API server try the plan, and adds what it warns of.
pub(super) async fn rehearse(interior: &Interior<'_>, cluster: &Reading, draft: &mut Draft) -> Result<()> {
    let rehearsal = interior.rehearse(cluster, &draft.steps).await.map_err(|error| match error.fault() {
        fault if fault.code == "invalid" => Error::Unavailable(fault.message),
        fault => Error::Provider(fault),
    })?;
    draft.warnings.extend(rehearsal.warnings);
    if rehearsal.errors.is_empty() { Ok(()) } else { Err(Error::Invalid(rehearsal.errors)) }
}

fn watched_object(step: &Step) -> Vec<String> {
    match &step.evidence.watched {
        Watched::Item { kind: Kind::Object, id } | Watched::NewItem { kind: Kind::Object, name: id } => {
            vec![id.clone()]
        }
        _ => vec![],
    }
}
