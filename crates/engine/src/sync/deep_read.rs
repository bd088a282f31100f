//! Reading one cluster or shelf with all that it holds, and the loops that decide which is next.

use std::time::Duration;

use quarterdeck_core::api::Collection;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::time::Time;
use quarterdeck_providers::Known;
use quarterdeck_store::{Record, now};
use tokio::sync::watch;

use super::record::{Recorder, is_sought};
use super::reports::Backlog;
use super::shelves::read_shelf;
use crate::link::Link;
use crate::{Engine, Error, Result};

const IDLE: Duration = Duration::from_secs(1);

impl Engine {
    /// Reads the region's clusters as they fall due: the busy and changed ones, or the sweep of the rest.
    pub(super) async fn keep_reading(
        &self,
        link: &Link,
        region: &str,
        urgent: bool,
        mut reachable: watch::Receiver<bool>,
    ) {
        // Without a provider each cluster has a server of its own, which may hang. So its own watch reads it.
        if !link.connection.issues_access() {
            return;
        }
        // While listings fail, reading each cluster as well would only add to the provider's trouble.
        while reachable.wait_for(|reachable| *reachable).await.is_ok() {
            link.let_plans_go_first().await;
            match self.read_next(link, region, urgent).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => {
                    tracing::warn!(connection = link.name(), region, %error, "cannot read a cluster")
                }
            }
            let _ = tokio::time::timeout(IDLE, reachable.changed()).await;
        }
    }

    /// Returns whether any was due.
    async fn read_next(&self, link: &Link, region: &str, urgent: bool) -> Result<bool> {
        for kind in [Kind::Shelf, Kind::Cluster] {
            let due = self.store.read().await?.most_overdue(kind, &link.id, region, urgent, now()).await?;
            if let Some(root) = due {
                return self.read_known(link, &root).await.map(|_| true);
            }
        }
        Ok(false)
    }

    /// Reads a stored cluster or shelf and records the outcome, whatever it is. `None` if it was not found.
    pub(crate) async fn read_known(&self, link: &Link, root: &Record) -> Result<Option<Reading>> {
        let contents = self.store.read().await?.contents(&root.id).await?;
        let sought = contents.into_iter().filter(|(record, _)| is_sought(root, record));
        let known: Vec<String> = sought.map(|(record, _)| record.provider_id).collect();
        let began = now();
        let read = match root.kind {
            Kind::Shelf => {
                self.take_read(link, &root.region, None, &known, read_shelf(link, root, &known)).await
            }
            _ => {
                let newest_task = self.store.read().await?.newest_imported(&root.id).await?;
                let known = Known { fleets: known, newest_task: newest_task.max(self.horizon()) };
                let read = async {
                    let found = link.connection.read_cluster(&root.region, &root.provider_id, &known).await?;
                    // The id may have passed to a cluster elsewhere.
                    Ok(found.filter(|found| found.account == root.account))
                };
                self.take_read(link, &root.region, Some(&root.id), &known.fleets, read).await
            }
        };
        let problem = match &read {
            Ok(None) => {
                // It takes a listing too to call it deleted.
                link.relist.send_replace(());
                "The provider no longer finds it.".to_owned()
            }
            Err(Error::Provider(fault)) => format!("The last read failed: {}", fault.message),
            _ => return read.map(|found| found.map(|(reading, _)| reading)),
        };

        let mut writer = self.store.write().await?;
        if let Some(record) = writer.resource(&root.id).await?
            && record.deleted_at.is_none()
            && record.read_at < Some(began)
        {
            let read_due = now() + link.settings().refresh;
            writer
                .put_resource(&Record { read_error: Some(problem), read_due, read_urgent: true, ..record })
                .await?;
            writer.announce_for_cluster(&root.id, Collection::Clusters).await?;
            writer.commit().await?;
        }
        read.map(|_| None)
    }

    /// Reads a cluster, which need not be stored yet, and stores it. Returns it with our id for it.
    pub(crate) async fn read_new(
        &self,
        link: &Link,
        region: &str,
        provider_id: &str,
    ) -> Result<Option<(Reading, String)>> {
        let read = async { Ok(link.connection.read_cluster(region, provider_id, &Known::default()).await?) };
        self.take_read(link, region, None, &[], read).await
    }

    async fn take_read(
        &self,
        link: &Link,
        region: &str,
        cluster_id: Option<&str>,
        known: &[String],
        read: impl Future<Output = Result<Option<Reading>>>,
    ) -> Result<Option<(Reading, String)>> {
        let began = now();
        let scope = link.connection.standing(region).await?.scope;
        let Some(mut reading) = read.await? else { return Ok(None) };
        let backlog = match &mut reading.tasks {
            Some(listed) => self.fetch_reports(link, region, cluster_id, listed).await?,
            None => Backlog::default(),
        };
        let mut recorder = Recorder::begin(&self.store, link, region, began).await?;
        let id = recorder.read(&reading, &backlog, scope, known).await?;
        recorder.commit().await?;
        Ok(id.map(|id| (reading, id)))
    }

    /// Moves a cluster that has never been read in depth to the front. It was due anyway, so looking at
    /// it costs the provider nothing more.
    pub(crate) async fn read_soon(&self, cluster_id: &str) -> Result<()> {
        let mut writer = self.store.write().await?;
        if let Some(record) = writer.resource(cluster_id).await?.filter(|record| record.read_at.is_none()) {
            writer.put_resource(&Record { read_due: Time::default(), read_urgent: true, ..record }).await?;
        }
        Ok(writer.commit().await?)
    }
}
