//! Reads the facts about an action's target from its provider.

use quarterdeck_core::action::Action;
use quarterdeck_core::api::Subject;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::{Fault, ProviderTask};
use quarterdeck_providers::Interior;
use serde_json::Value;

use crate::link::Link;
use crate::view::{Route, aim};
use crate::{Engine, Error, Result};

/// Facts straight from the provider.
pub(crate) struct Fresh<'a> {
    pub facts: Facts,
    /// The region's clusters, when a new one is to join them.
    pub peers: Vec<Reading>,
    /// The way into the cluster, for an action that is made inside it.
    pub interior: Option<Interior<'a>>,
}

impl Engine {
    /// The cluster as stored, with one task read afresh as its feed; `None` if the cluster has been deleted. A bad
    /// rollout must be stoppable while the rest of its cluster cannot be read.
    pub(super) async fn read_task_alone(
        &self,
        link: &Link,
        cluster_id: &str,
        id: &str,
    ) -> Result<Option<Reading>> {
        let cluster = self.store.read().await?.resource(cluster_id).await?;
        let Some(cluster) = cluster.filter(|cluster| cluster.deleted_at.is_none()) else { return Ok(None) };
        let tasks = Some(Vec::from_iter(self.read_unlisted(link, cluster_id, id).await?));
        Ok(Some(Reading { tasks, ..cluster.reading(Value::Null) }))
    }

    /// Reads the subject from its provider. `Unavailable` if it is not there.
    pub(crate) async fn read_subject<'a>(
        &self,
        link: &'a Link,
        subject: &Subject,
        action: Option<&Action>,
    ) -> Result<Fresh<'a>> {
        if action.is_some_and(Action::is_inside) {
            return self.read_subject_inside(link, subject).await;
        }
        let mut facts =
            Facts { traits: link.connection.standing(&subject.region).await?.traits, ..Facts::default() };
        // The name in the config file may have been pointed at another account since.
        if subject.kind == Kind::Connection
            && subject.provider_id != Some(link.connection.log_in().await?.account)
        {
            return Err(Error::Unavailable(format!("{} now logs in to another account.", link.name())));
        }
        let lost = || Error::Unavailable(format!("The provider no longer has {}.", subject.name));
        if let (Kind::Task, Some(cluster_id), Some(id)) =
            (subject.kind, &subject.cluster, &subject.provider_id)
        {
            let cluster = self.read_task_alone(link, cluster_id, id).await?.ok_or_else(lost)?;
            let task = cluster.tasks.iter().flatten().next().ok_or_else(lost)?;
            facts.task = Some(ProviderTask { title: subject.name.clone(), ..task.clone() }.reading());
            facts.set_root(cluster);
            return Ok(Fresh { facts, peers: vec![], interior: None });
        }
        let kind = action.and_then(Action::kind);
        if let Some(root) = self.stored_root(link, subject, kind).await?
            && let Some(reading) = self.read_known(link, &root).await?
        {
            // A plan for a fleet counts and names its nodes.
            require_read(&reading, |kind| {
                kind == subject.kind || (kind, subject.kind) == (Kind::Node, Kind::Fleet)
            })?;
            facts.set_root(reading);
        }

        let mut peers = Vec::new();
        if subject.kind != Kind::Connection {
            let mut reader = self.store.read().await?;
            let record = reader.resource(&subject.id).await?.ok_or(Error::NotFound("target"))?;
            let parent = reader.resource(record.parent_id.as_ref().unwrap_or(&record.id)).await?;
            aim(&mut facts, &record, parent.as_ref());
            if facts.target().is_none() {
                return Err(lost());
            }
        } else if let Some(shelf) = kind.and_then(|kind| link.provider.shelf(kind)) {
            // Without knowing what is there already, an old item might be taken for the new one.
            if facts.shelf.is_none() {
                return Err((shelf.closed)(&facts).map_or_else(Route::not_reached, Error::Unavailable));
            }
        } else {
            peers = link.connection.list_clusters(&subject.region).await?;
            facts.cluster_names = peers.iter().map(|peer| peer.summary.name.clone()).collect();
        }
        Ok(Fresh { facts, peers, interior: None })
    }

    async fn read_subject_inside<'a>(&self, link: &'a Link, subject: &Subject) -> Result<Fresh<'a>> {
        let (interior, cluster) = self.read_for_change(link, subject).await?;
        let id = subject.provider_id.clone().filter(|_| subject.kind != Kind::Cluster);
        let facts =
            Facts { cluster: Some(cluster), item: id.map(|id| (subject.kind, id)), ..Facts::default() };
        if facts.target().is_none() {
            return Err(Error::Unavailable(format!("The cluster no longer has {}.", subject.name)));
        }
        Ok(Fresh { facts, peers: vec![], interior: Some(interior) })
    }
}

/// Adds the provider's lists, uncached.
pub(crate) async fn read_catalogs(
    link: &Link,
    region: &str,
    names: &[&str],
    facts: &mut Facts,
) -> Result<()> {
    for name in names {
        let catalog = link.connection.catalog(region, name, facts).await?;
        facts.catalogs.extend(catalog.map(|choices| ((*name).to_owned(), choices)));
    }
    Ok(())
}

/// What a read could not list must not be taken for gone.
pub(super) fn require_read(reading: &Reading, needed: impl Fn(Kind) -> bool) -> Result<()> {
    let gap = reading.gaps.iter().find(|(kind, _)| needed(**kind));
    gap.map_or(Ok(()), |(_, reason)| Err(Error::Provider(Fault::new("provider", reason))))
}
