//! Counts a list's rows by when they began.

use quarterdeck_core::api::{Bar, Histogram};
use quarterdeck_core::time::Time;
use sqlx::Row;

use super::filter::{IN_ORDER, Selection};
use super::{TaskFilter, place};
use crate::sql::{numbers, sql};
use crate::{Reader, Result};

/// How many tasks the histogram of a search may look at.
const PATIENCE: usize = 100_000;

impl Reader {
    /// `edges` is given the times of the first and the last match, and returns those of bars that cover them.
    pub async fn histogram(
        &mut self,
        filter: &TaskFilter,
        edges: impl FnOnce(Time, Time) -> Vec<Time>,
    ) -> Result<Histogram> {
        let selection = Selection::listing(self, filter).await?;
        let bars_over = |first: Option<i64>, last: Option<i64>| -> Vec<Bar> {
            let Some((first, last)) = first.zip(last) else { return vec![] };
            let edges = edges(place::time_of(first), place::time_of(last));
            edges.windows(2).map(|pair| Bar { from: pair[0], to: pair[1], ..Bar::default() }).collect()
        };
        if selection.words.is_empty() && !selection.is_few() {
            let mut bars =
                bars_over(self.end_of(&selection, true).await?, self.end_of(&selection, false).await?);
            for bar in &mut bars {
                self.count(&selection, bar).await?;
            }
            return Ok(Histogram { bars, scanned_to: None });
        }
        let found = self.walk(&selection, selection.range(), PATIENCE + 1, PATIENCE).await?;
        let mut bars = bars_over(found.places.last().copied(), found.places.first().copied());
        for bar in &mut bars {
            let range = place::between(Some(bar.from), Some(bar.to));
            let within = |places: &[i64]| places.iter().filter(|place| range.contains(place)).count() as i64;
            (bar.total, bar.failed) = (within(&found.places), within(&found.failed));
        }
        Ok(Histogram { bars, scanned_to: found.stopped_at.map(place::time_of) })
    }

    async fn end_of(&mut self, selection: &Selection<'_>, oldest: bool) -> Result<Option<i64>> {
        let mut select = sql!("SELECT CAST(place AS TEXT) AS spelled");
        select.append(&selection.source(selection.index(), &selection.range()));
        selection.require_own_row(&mut select);
        select.append(&selection.order(oldest));
        sql!(select, " LIMIT 1");
        Ok(numbers(select.row(self).await?.as_ref(), 0)?.pop())
    }

    async fn count(&mut self, selection: &Selection<'_>, bar: &mut Bar) -> Result<()> {
        let mut select = sql!("SELECT COUNT(*), COUNT(*) FILTER (WHERE state = 'failed')");
        select.append(&selection.source(IN_ORDER, &place::between(Some(bar.from), Some(bar.to))));
        selection.require_own_row(&mut select);
        if let Some(row) = select.row(self).await? {
            (bar.total, bar.failed) = (row.try_get(0)?, row.try_get(1)?);
        }
        Ok(())
    }
}
