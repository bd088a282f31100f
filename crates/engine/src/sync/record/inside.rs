//! Records what a read of a cluster's own Kubernetes API found.

use quarterdeck_core::api::Collection;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::Fault;
use quarterdeck_store::Visit;
use serde_json::Value;

use super::{Contents, Recorder};
use crate::Result;
use crate::sync::observe::observe;

impl Recorder<'_> {
    /// `kind` is `Kubelet`, or `Vizier`, whose read has the ground too. After a failure, what is stored stays.
    pub async fn inside(
        &mut self,
        cluster_id: &str,
        kind: Kind,
        read: &std::result::Result<Vec<Reading>, Fault>,
    ) -> Result<()> {
        let cluster = self.writer.resource(cluster_id).await?;
        let Some(mut cluster) = cluster.filter(|cluster| cluster.deleted_at.is_none()) else { return Ok(()) };
        let last = cluster.inside.remove(&kind).unwrap_or_default();
        if last.tried_at > self.began {
            return Ok(());
        }
        let read_at = if read.is_ok() { Some(self.began) } else { last.read_at };
        let visit = Visit {
            connection_id: self.link.id.clone(),
            tried_at: self.began,
            read_at,
            error: read.as_ref().err().cloned(),
        };
        // After a long time without a read, pages have been showing it as stale.
        let was_overdue = last.read_at.is_none_or(|at| self.began.since(at) > self.link.sweep_limit());
        let mut changed = visit.error != last.error || (read.is_ok() && was_overdue);
        cluster.inside.insert(kind, visit);
        self.writer.put_resource(&cluster).await?;

        if let Ok(children) = read {
            let reading = Reading { children: children.clone(), ..cluster.reading(Value::Null) };
            let covers = if kind == Kind::Vizier { vec![kind, Kind::Ground] } else { vec![kind] };
            let (contents, mut transitions) =
                (Contents { reading: &reading, known_fleets: &[], covers: &covers }, vec![]);
            changed |= self.contents(&cluster, contents, |_| last.read_at, &mut transitions).await?;
            observe(&mut self.writer, self.link, &cluster, &transitions, &[]).await?;
        }
        if changed {
            self.writer.announce_for_cluster(cluster_id, Collection::Clusters).await?;
        }
        Ok(())
    }
}
