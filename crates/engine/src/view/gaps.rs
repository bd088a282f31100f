//! The times when a connection could not be seen. One that still lasts is worked out from the clock.

use std::cmp::Reverse;

use quarterdeck_core::api::{Gap, GapCause, Page};
use quarterdeck_core::time::Time;
use quarterdeck_store::{GapRecord, Paging};

use super::{Seen, Viewpoint};
use crate::Result;
use crate::sync::gaps::{coincide, gap, is_blind, patience};

#[derive(Clone, Debug, Default)]
pub struct GapFilter {
    /// Keeps those in this cluster's region and lifetime, on the connections that see it.
    pub cluster_id: Option<String>,
    pub from: Option<Time>,
    /// The first moment that is left out.
    pub to: Option<Time>,
    /// Whether a connection that has left the config file has a gap from then on, which may never end.
    pub with_removed: bool,
}

impl Viewpoint<'_> {
    /// Newest first. There are few, so they are paged here; the cursor is the first gap's place in the order.
    pub async fn gaps(&self, mut filter: GapFilter, paging: &Paging) -> Result<Page<Gap>> {
        let mut reader = self.engine.store.read().await?;
        let mut connections = Vec::from_iter(&self.connections);
        let mut region = None;
        if let Some(id) = &filter.cluster_id {
            let Some(cluster) = reader.resource(id).await? else { return Ok(Page::whole(vec![])) };
            let sightings = reader.sightings(&[id]).await?.remove(id).unwrap_or_default();
            connections.retain(|seen| sightings.contains_key(&seen.record.id));
            filter.from = filter.from.max(cluster.summary.created_at);
            filter.to = filter.to.into_iter().chain(cluster.deleted_at).min();
            region = Some(cluster.region);
        }

        let mut gaps = Vec::new();
        for seen in connections {
            let ended = reader.gaps(&seen.record.id, filter.from, filter.to).await?;
            let lasting = seen.lasting_gaps(self.now, filter.with_removed).into_iter().filter(|gap| {
                filter.from.is_none_or(|from| from <= self.now) && filter.to.is_none_or(|to| gap.from < to)
            });
            let all = ended.into_iter().map(|gap| (Some(gap.to), gap)).chain(lasting.map(|gap| (None, gap)));
            let here = all.filter(|(_, gap)| region.as_ref().is_none_or(|it| gap.regions.contains(it)));
            gaps.extend(here.map(|(to, gap)| seen.show(gap, to)));
        }

        gaps.sort_by_cached_key(|gap| Reverse((gap.from, gap.id.clone())));
        let total = gaps.len() as i64;
        if let Some(cursor) = &paging.cursor {
            let place = cursor.split_once('.').and_then(|(from, id)| Some((from.parse().ok()?, id)));
            let place: (i64, &str) = place.ok_or(quarterdeck_store::Error::Cursor)?;
            gaps.retain(|gap| (gap.from.millis(), gap.id.as_str()) <= place);
        }
        let next = gaps.get(paging.limit as usize).map(|gap| format!("{}.{}", gap.from.millis(), gap.id));
        gaps.truncate(paging.limit as usize);
        Ok(Page { total, next, ..Page::whole(gaps) })
    }
}

impl Seen {
    fn lasting_gaps(&self, now: Time, with_removed: bool) -> Vec<GapRecord> {
        let refresh = self.refresh_interval();
        let mut gaps: Vec<GapRecord> = Vec::new();
        for (name, region) in &self.record.regions {
            let (cause, message, from) = match (self.link(), &region.outage, region.tried_at) {
                (Some(_), Some(outage), _) if is_blind(outage, now, patience(refresh)) => {
                    (GapCause::Provider, outage.message.clone(), outage.since)
                }
                // Another server may have it in its config file, and is then not late.
                (None, outage, Some(tried_at))
                    if with_removed && region.synced_at.is_some() && region.late_at < Some(now) =>
                {
                    let from = outage.as_ref().map_or(tried_at, |outage| outage.since);
                    (GapCause::Server, "The connection is no longer in the config file.".to_owned(), from)
                }
                _ => continue,
            };
            match gaps.iter_mut().find(|gap| coincide(gap.from, from, refresh)) {
                Some(gap) => {
                    gap.regions.insert(name.clone());
                    gap.from = gap.from.min(from);
                }
                None => {
                    let id = format!("g_{}_{}", self.record.id, gaps.len());
                    gaps.push(GapRecord { id, ..gap(name, cause, message, from, now) });
                }
            }
        }
        gaps
    }

    fn show(&self, gap: GapRecord, to: Option<Time>) -> Gap {
        let everywhere = self.record.regions.keys().all(|region| gap.regions.contains(region));
        Gap {
            id: gap.id,
            connection: self.record.name.clone(),
            regions: if everywhere { vec![] } else { Vec::from_iter(gap.regions) },
            cause: gap.cause,
            message: match gap.spells {
                1 => gap.message,
                spells => format!("On and off, {spells} times. {}", gap.message),
            },
            from: gap.from,
            to,
        }
    }
}
