//! The estate by minor version, against each one's end of life.

use std::collections::BTreeMap;

use quarterdeck_core::api::{DateSource, Headline, Support, VersionGroup};
use quarterdeck_core::lifecycle::{NOTICE, upstream_end};
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;
use quarterdeck_core::version::Minor;

use super::{Seen, Viewpoint};
use crate::Result;
use crate::words::day;

impl Viewpoint<'_> {
    /// Oldest first, and those with no version before all.
    pub async fn versions(&self) -> Result<Vec<VersionGroup>> {
        let mut groups = BTreeMap::new();
        for counted in self.engine.store.read().await?.count_minors(&self.store_view(false)).await? {
            let Some(seen) = self.seen(&counted.connection_id) else {
                continue;
            };
            let end = counted.minor.and_then(|minor| self.end_of(minor, seen, &counted.region));
            *groups.entry((counted.minor, end, &seen.record.name, &seen.record.provider)).or_default() +=
                counted.count;
        }
        let group = |((minor, end, connection, provider), clusters): (
            (Option<Minor>, Option<_>, &String, &String),
            i64,
        )| {
            let (ends_at, source): (Option<Time>, _) = end.unzip();
            let support = match ends_at {
                None => Support::Unknown,
                Some(at) if at <= self.now => Support::Ended,
                Some(at) if at <= self.now + NOTICE => Support::Ending,
                Some(_) => Support::Supported,
            };
            let (connection, provider) = (connection.clone(), provider.clone());
            VersionGroup {
                minor: minor.map(String::from),
                connection,
                provider,
                clusters,
                support,
                ends_at,
                source,
            }
        };
        Ok(groups.into_iter().map(group).collect())
    }

    /// One for each minor version, with its earliest end.
    pub(crate) async fn version_warnings(&self) -> Result<Vec<Headline>> {
        let mut groups = self.versions().await?;
        groups.retain(|group| group.support <= Support::Ending);
        let warning = |same: &[VersionGroup]| {
            let (first, clusters) = (same.first()?, same.iter().map(|group| group.clusters).sum());
            let (minor, end) = (first.minor.clone()?, first.ends_at?);
            let verb = if first.support == Support::Ended { "ended" } else { "ends" };
            let some = if same.iter().all(|group| group.ends_at == first.ends_at) { "" } else { " for some" };
            let detail = format!(
                "{} on Kubernetes {minor}, whose support {verb} on {}{some}.",
                count(clusters, "cluster"),
                day(end)
            );
            Some(Headline {
                title: format!("Kubernetes {minor} is at or near its end of life"),
                id: minor,
                detail,
            })
        };
        Ok(groups.chunk_by(|one, other| one.minor == other.minor).filter_map(warning).collect())
    }

    fn end_of(&self, minor: Minor, seen: &Seen, region: &str) -> Option<(Time, DateSource)> {
        let own = seen.record.regions.get(region).and_then(|region| region.ends_of_life.get(&minor));
        let dates = [
            (own.copied(), DateSource::Provider),
            (self.engine.policy.ends_of_life.get(&minor).copied(), DateSource::Config),
            (upstream_end(minor), DateSource::Upstream),
        ];
        dates.into_iter().find_map(|(at, source)| Some((at?, source)))
    }
}
