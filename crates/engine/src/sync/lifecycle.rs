//! Keeps a provider's own ends of life for its Kubernetes versions.

use std::time::Duration;

use quarterdeck_core::api::Collection;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::lifecycle::{ENDS_OF_LIFE, Ends};
use quarterdeck_core::time::Time;
use quarterdeck_core::version::Version;
use tokio::sync::watch;

use crate::link::Link;
use crate::{Engine, Result};

const INTERVAL: Duration = Duration::from_secs(6 * 60 * 60);
const RETRY: Duration = Duration::from_secs(10 * 60);

impl Engine {
    pub(super) async fn keep_ends_of_life(
        &self,
        link: &Link,
        region: &str,
        mut reachable: watch::Receiver<bool>,
    ) {
        while reachable.wait_for(|reachable| *reachable).await.is_ok() {
            let read = self.read_ends_of_life(link, region).await;
            if let Err(error) = &read {
                tracing::warn!(connection = link.name(), region, %error, "cannot read the versions' ends of life");
            }
            tokio::time::sleep(if read.is_ok() { INTERVAL } else { RETRY }).await;
        }
    }

    async fn read_ends_of_life(&self, link: &Link, region: &str) -> Result<()> {
        let Some(versions) = link.connection.catalog(region, ENDS_OF_LIFE, &Facts::default()).await? else {
            return Ok(());
        };
        let mut dated: Vec<_> = (versions.iter())
            .filter_map(|one| {
                let at: jiff::Timestamp = one.document.as_str()?.parse().ok()?;
                Some((Version::parse(&one.value)?.line(), Time::from_millis(at.as_millisecond())))
            })
            .collect();
        // A minor version lasts as long as any of its patches: the last of a key stays.
        dated.sort();
        let ends = Ends::from_iter(dated);
        // A version that has left the list keeps its date.
        self.update_region(link, region, None, |record| record.ends_of_life.extend(ends)).await?;
        let mut writer = self.store.write().await?;
        writer.announce(&link.id, Collection::Clusters).await?;
        Ok(writer.commit().await?)
    }
}
