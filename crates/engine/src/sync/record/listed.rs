//! Records what a listing shows: clusters in outline, and the shelves that are in sight.

use quarterdeck_core::api::Collection;
use quarterdeck_core::resource::{Phase, Reading, Summary};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, Sighting};

use super::{Recorder, SKEW};
use crate::Result;

impl Recorder<'_> {
    /// A cluster's entry in a listing. `last_listing` is when the one before it began. What has changed is told by
    /// the deep read that follows, which has the whole document and the provider's tasks. Unless it `tells`, only the
    /// sighting is kept.
    pub async fn listed(
        &mut self,
        reading: &Reading,
        sighting: &Sighting,
        last_listing: Option<Time>,
        tells: bool,
    ) -> Result<()> {
        let Some((before, mut cluster)) = self.find_cluster(reading).await? else { return Ok(()) };
        if cluster.as_of <= self.began && (tells || before.is_none()) {
            // A listing may say less than a deep read did; what it leaves out stays until the next one.
            let old_document = self.writer.document(&cluster.id).await?;
            let mut document = reading.document.clone();
            if let (Some(listed), Some(old)) = (document.as_object_mut(), old_document.as_object()) {
                for (key, value) in old {
                    listed.entry(key).or_insert_with(|| value.clone());
                }
            }
            self.writer.put_document(&cluster.id, &document).await?;
            // A first listing, or one with wider roles, shows clusters that are new only to us.
            let born_since = |last: &Time| reading.summary.created_at.is_none_or(|born| born + SKEW >= *last);
            match before {
                Some(old) => {
                    cluster.last_read.overwritten.get_or_insert(old.snapshot(old_document).into());
                }
                // A new context is no new cluster.
                None if !self.link.connection.issues_access() => {}
                None => cluster.last_read.absent_at = last_listing.filter(born_since),
            }
            let size = reading.summary.size.or(cluster.summary.size);
            let last_known = cluster.summary.version.clone().filter(|_| sighting.blind.is_some());
            let version = reading.summary.version.clone().or(last_known);
            self.take_summary(&mut cluster, &Summary { size, version, ..reading.summary.clone() });
            // At once, but after any that someone has asked for, which is due at zero.
            cluster.read_due = Time::from_millis(1);
            cluster.read_urgent = last_listing.is_some() || cluster.summary.phase != Phase::Ready;
            self.writer.put_resource(&cluster).await?;
        }
        self.writer.put_sighting(&cluster.id, &self.link.id, sighting).await?;
        Ok(self.writer.announce_for_cluster(&cluster.id, Collection::Clusters).await?)
    }

    /// A shelf that the connection can see, to be read soon.
    pub async fn sighted(&mut self, shelf: &Reading) -> Result<()> {
        let Some((_, record)) = self.find_cluster(shelf).await? else { return Ok(()) };
        let record = Record { read_due: Time::default(), read_urgent: true, ..record };
        self.writer.put_resource(&record).await?;
        Ok(self.writer.put_sighting(&record.id, &self.link.id, &Sighting::default()).await?)
    }

    pub async fn out_of_sight(&mut self, shelf_id: &str) -> Result<()> {
        Ok(self.writer.remove_sighting(shelf_id, &self.link.id).await?)
    }
}
