//! One read of a cluster's own Kubernetes API, and the access that it takes.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::resource::{Kind, Phase, Reading};
use quarterdeck_core::task::Fault;
use quarterdeck_providers::{Interior, Look};
use quarterdeck_store::{Entry, Record, now};

use super::record::Recorder;
use crate::link::Link;
use crate::{Engine, Error, Result};

impl Engine {
    /// Reads the cluster's Viziers, and with a thorough look its nodes, and records the outcome, whatever it is. The
    /// reading has the Viziers and the ground alone.
    pub(crate) async fn read_inside<'a>(
        &self,
        link: &'a Link,
        cluster_id: &str,
        look: Look,
    ) -> Result<(Interior<'a>, Reading)> {
        let mut reader = self.store.read().await?;
        let cluster = reader.resource(cluster_id).await?.filter(|cluster| cluster.deleted_at.is_none());
        let cluster =
            cluster.ok_or_else(|| Error::Unavailable("The cluster has been deleted.".to_owned()))?;
        let reading = cluster.reading(reader.document(cluster_id).await?);
        drop(reader);

        let began = now();
        let interior = self.enter(link, &cluster, &reading).await;
        let viziers = match &interior {
            Ok(interior) => interior.viziers(look).await.map_err(|error| error.fault()),
            Err(fault) => Err(fault.clone()),
        };
        let kubelets = match (&interior, &viziers) {
            _ if !link.connection.issues_access() => None,
            (Ok(interior), read) if read.as_ref().err().is_none_or(|fault| fault.code != "unreachable") => {
                match look {
                    Look::Thorough => Some(interior.kubelets().await.map_err(|error| error.fault())),
                    Look::Brief => None,
                }
            }
            _ => Some(viziers.clone()),
        };
        if viziers.is_ok() || !self.is_watched_by_another(link, &cluster) {
            let mut recorder = Recorder::begin(&self.store, link, &cluster.region, began).await?;
            recorder.inside(cluster_id, Kind::Vizier, &viziers).await?;
            if let Some(kubelets) = &kubelets {
                recorder.inside(cluster_id, Kind::Kubelet, kubelets).await?;
            }
            recorder.commit().await?;
        }
        let (interior, children) =
            interior.and_then(|interior| Ok((interior, viziers?))).map_err(Error::Provider)?;
        Ok((interior, Reading { children, ..reading }))
    }

    async fn enter<'a>(
        &self,
        link: &'a Link,
        cluster: &Record,
        reading: &Reading,
    ) -> std::result::Result<Interior<'a>, Fault> {
        // Where a person could have no kubeconfig, the provider is not asked for ours.
        if link.connection.issues_access() {
            let stored = async { self.store.read().await?.connection_record(&link.id).await }.await;
            let traits = stored
                .ok()
                .flatten()
                .and_then(|mut it| it.regions.remove(&cluster.region))
                .unwrap_or_default()
                .traits;
            let obstacle = match cluster.summary.phase {
                Phase::Creating => Some("The cluster is still being created.".to_owned()),
                Phase::Disabled => Some("The cluster is disabled.".to_owned()),
                Phase::Deleting => Some("The cluster is being deleted.".to_owned()),
                _ => (link.provider.kubeconfig)(&Facts {
                    traits,
                    cluster: Some(reading.clone()),
                    ..Facts::default()
                })
                .err(),
            };
            obstacle.map_or(Ok(()), |reason| Err(Fault::new("unavailable", reason)))?;
        }
        let record = async { self.audit_access(link, cluster).await.is_ok() };
        link.connection.enter(&cluster.region, reading, record).await.map_err(|error| error.fault())
    }

    async fn audit_access(&self, link: &Link, cluster: &Record) -> Result<()> {
        let name = &cluster.summary.name;
        let system =
            Entry { actor: "system".to_owned(), connection_id: Some(link.id.clone()), ..Entry::default() };
        let summary = format!("Asked for access to the Kubernetes API of {name}, for Quarterdeck's own use");
        let mut writer = self.store.write().await?;
        writer.audit(system.about("cluster.access", name, summary)).await?;
        Ok(writer.commit().await?)
    }
}
