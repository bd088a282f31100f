//! Keeps account of the times when a region could not be seen, and why.

use std::time::Duration;

use quarterdeck_core::api::GapCause;
use quarterdeck_core::task::Fault;
use quarterdeck_core::time::Time;
use quarterdeck_store::{GapRecord, Outage, RegionRecord, Writer, new_id, now};

use crate::link::Link;
use crate::{Engine, Result};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(60 * 60);
/// How many gaps in an hour get a row each. Those that follow join the last.
const TOLD_APART: usize = 3;
/// In leases: how much later a server that was running all along may be, as when it takes over from another.
const HANDOVER: u32 = 10;

const NO_SERVER: &str = "No Quarterdeck server was running with this connection in its config file.";
const NO_SYNC: &str =
    "Quarterdeck was running but not syncing. Its database may have been down, or its machine asleep.";

/// One try at listing a region, or at the login that it needs.
pub(super) struct Attempt<'a> {
    pub began: Time,
    pub failure: Option<&'a Fault>,
}

impl Engine {
    /// Brings the region's account up to now, and stores the gaps that `attempt` ends. It comes before
    /// `synced_at` is moved on.
    pub(super) async fn account_for(
        &self,
        writer: &mut Writer,
        link: &Link,
        name: &str,
        region: &mut RegionRecord,
        attempt: &Attempt<'_>,
    ) -> Result<()> {
        let patience = patience(link.settings().refresh);
        let tried_at = region.tried_at.replace(now());
        let late_at = region.late_at.replace(now() + patience);
        // Nothing was missed before the first listing: it takes in all that there is.
        let Some(synced_at) = region.synced_at else { return Ok(()) };
        let tried_at = tried_at.unwrap_or(synced_at);

        let stood_by = self.started_at <= tried_at;
        let allowance = if stood_by { self.timing.lease.saturating_mul(HANDOVER) } else { Duration::ZERO };
        let unwatched = attempt.began > late_at.unwrap_or(tried_at + patience) + allowance;
        if unwatched || attempt.failure.is_none() {
            let end = if unwatched { tried_at } else { attempt.began };
            if let Some(outage) = region.outage.take().filter(|outage| is_blind(outage, end, patience)) {
                let gap = gap(name, GapCause::Provider, outage.message, outage.since, end);
                store(writer, link, gap).await?;
            }
        }
        if unwatched {
            let message = if stood_by { NO_SYNC } else { NO_SERVER }.to_owned();
            store(writer, link, gap(name, GapCause::Server, message, tried_at, attempt.began)).await?;
        }
        if let Some(fault) = attempt.failure {
            let since = if unwatched { attempt.began } else { tried_at };
            let outage = region.outage.get_or_insert(Outage { since, ..Outage::default() });
            outage.failures = outage.failures.saturating_add(1);
            outage.message = match fault.code.as_str() {
                "credential" => format!("The provider refused the login: {}", fault.message),
                _ => format!("The provider could not be read: {}", fault.message),
            };
        }
        Ok(())
    }
}

/// How long after one listing the next is overdue: three refreshes, or less where a refresh is long.
pub(crate) fn patience(refresh: Duration) -> Duration {
    refresh.saturating_add(refresh.saturating_mul(2).min(5 * MINUTE))
}

/// Whether the outage, had it ended at `end`, would have hidden more than the wait between listings does.
pub(crate) fn is_blind(outage: &Outage, end: Time, patience: Duration) -> bool {
    end.since(outage.since) > if outage.failures > 1 { patience } else { patience.max(MINUTE) }
}

pub(crate) fn gap(region: &str, cause: GapCause, message: String, from: Time, to: Time) -> GapRecord {
    let regions = [region.to_owned()].into();
    GapRecord { id: new_id("g"), regions, cause, message, from, to, spells: 1, last_from: from }
}

async fn store(writer: &mut Writer, link: &Link, gap: GapRecord) -> Result<()> {
    let recent = writer.gaps(&link.id, Some(gap.from - HOUR), None).await?;
    Ok(writer.put_gap(&link.id, &joined(recent, gap, link.settings().refresh)).await?)
}

/// Whether two regions lost sight, or regained it, at what is one moment but for the turns of their listings.
pub(crate) fn coincide(one: Time, other: Time, refresh: Duration) -> bool {
    one.since(other).max(other.since(one)) <= patience(refresh) + MINUTE / 2
}

/// The row for a region's new gap: one of the `recent` ones, widened, or else its own.
fn joined(mut recent: Vec<GapRecord>, new: GapRecord, refresh: Duration) -> GapRecord {
    recent.retain(|old| old.cause == new.cause);
    let has_region = |old: &GapRecord| old.regions.is_superset(&new.regions);
    let is_same_outage = |old: &&GapRecord| {
        (!has_region(old) || old.spells > 1)
            && new.from < old.to
            && coincide(old.last_from, new.from, refresh)
            && coincide(old.to, new.to, refresh)
    };
    if let Some(old) = recent.iter().rfind(is_same_outage) {
        let (from, to) = (old.from.min(new.from), old.to.max(new.to));
        return GapRecord { regions: &old.regions | &new.regions, from, to, ..old.clone() };
    }

    recent.retain(has_region);
    let earlier = recent.len();
    // A long outage keeps a row of its own, with its true start.
    let is_brief = |gap: &GapRecord| gap.to.since(gap.last_from) < HOUR;
    match recent.pop().filter(|last| (last.spells > 1 || earlier >= TOLD_APART) && is_brief(last)) {
        Some(last) if is_brief(&new) => GapRecord {
            spells: last.spells.saturating_add(1),
            message: new.message,
            last_from: new.from,
            to: new.to.max(last.to),
            ..last
        },
        _ => new,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows left by outages of a region, from and to a second: their regions, seconds and spells.
    fn rows(outages: impl IntoIterator<Item = (&'static str, i64, i64)>) -> Vec<(String, i64, i64, u32)> {
        let mut rows: Vec<GapRecord> = Vec::new();
        for (region, from, to) in outages {
            let [from, to] = [from, to].map(|second| Time::from_millis(second * 1000));
            let recent = rows.iter().filter(|row| row.to + HOUR > from).cloned().collect();
            let row = joined(recent, gap(region, GapCause::Provider, String::new(), from, to), MINUTE / 2);
            rows.retain(|old| old.id != row.id);
            rows.push(row);
        }
        let seconds = |time: Time| time.millis() / 1000;
        let row =
            |row: GapRecord| (String::from_iter(row.regions), seconds(row.from), seconds(row.to), row.spells);
        rows.into_iter().map(row).collect()
    }

    #[test]
    fn regions_share_a_row_only_for_the_same_outage() {
        assert_eq!(rows([("a", 10, 600), ("b", 0, 620)]), [("ab".into(), 0, 620, 1)]);
        assert_eq!(rows([("a", 400, 600), ("b", 0, 620)]).len(), 2);
        assert_eq!(rows([("a", 0, 600), ("b", 0, 9000)]).len(), 2);
    }

    #[test]
    fn a_day_of_flapping_is_three_rows_and_a_long_outage_is_its_own() {
        let day = (0..288).flat_map(|n| [("a", n * 300, n * 300 + 120), ("b", n * 300 + 9, n * 300 + 129)]);
        assert_eq!(
            rows(day.chain([("a", 86_400, 96_000)])),
            [
                ("ab".into(), 0, 129, 1),
                ("ab".into(), 300, 429, 1),
                ("ab".into(), 600, 86_229, 286),
                ("a".into(), 86_400, 96_000, 1)
            ]
        );
    }
}
