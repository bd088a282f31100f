//! Finds a list's rows, newest first. A search looks at a bounded number of tasks, and says where it stopped.

use std::ops::Range;

use super::filter::{FEW, IN_ORDER, Selection};
use crate::sql::{Sql, numbers, sql};
use crate::{Reader, Result};

/// The most tasks looked at in one statement.
const LONGEST_STRIDE: usize = 50_000;

#[derive(Default)]
pub(super) struct Found {
    /// Newest first.
    pub places: Vec<i64>,
    /// Those of `places` that failed, in no order.
    pub failed: Vec<i64>,
    /// Set if the walk gave up: the earliest place that it looked at.
    pub stopped_at: Option<i64>,
}

impl Reader {
    /// The last `wanted` rows in `range`, or as many as are among the last `patience` candidates.
    pub(super) async fn walk(
        &mut self,
        selection: &Selection<'_>,
        mut range: Range<i64>,
        wanted: usize,
        mut patience: usize,
    ) -> Result<Found> {
        let mut found = Found::default();
        if selection.words.is_empty() {
            self.gather(selection, selection.source(selection.index(), &range), wanted, &mut found).await?;
            return Ok(found);
        }
        let lookup = selection.lookup();
        // The index knows nothing of connections, and may propose others' tasks without end. So if its first
        // proposals are not enough, it is worth asking whether the filters alone leave few.
        let may_be_few = selection.is_scoped() && !selection.is_few();
        let mut strides_until_asking = may_be_few.then_some(u8::from(lookup.is_some()));
        let mut stride = wanted.saturating_add(wanted / 4);
        while patience > 0 {
            if strides_until_asking == Some(0)
                && let Some(mut few) = self.few_in(selection, &range).await?
            {
                selection.words.require(&mut few, false);
                self.gather(selection, few, wanted, &mut found).await?;
                return Ok(found);
            }
            strides_until_asking = strides_until_asking.and_then(|left| left.checked_sub(1));
            stride = stride.min(patience).min(LONGEST_STRIDE);
            let (mut candidates, earliest) = match &lookup {
                Some(lookup) => {
                    let places = self.propose(lookup, &range, stride).await?;
                    let mut source = selection.source(IN_ORDER, &(0..i64::MAX));
                    source.append(&self.at_places(&places)?);
                    (source, places.iter().copied().min().filter(|_| places.len() == stride))
                }
                None => {
                    let earliest = self.nth_last(selection, &range, stride).await?;
                    let stretch = earliest.unwrap_or(range.start)..range.end;
                    (selection.source(selection.index(), &stretch), earliest)
                }
            };
            selection.words.require(&mut candidates, lookup.is_some());
            self.gather(selection, candidates, wanted, &mut found).await?;
            let Some(earliest) = earliest.filter(|_| found.places.len() < wanted) else { return Ok(found) };
            (range.end, patience, stride) = (earliest, patience - stride, stride * 4);
        }
        Ok(Found { stopped_at: Some(range.end), ..found })
    }

    /// A source of all that the filters leave in `range`, if that is few.
    async fn few_in(&mut self, selection: &Selection<'_>, range: &Range<i64>) -> Result<Option<Sql>> {
        let mut select = sql!("SELECT string_agg(CAST(place AS TEXT), ',') FROM (SELECT place");
        select.append(&selection.source(selection.index(), range));
        sql!(select, " ORDER BY place DESC LIMIT ?) AS own", FEW as i64);
        let places = numbers(select.row(self).await?.as_ref(), 0)?;
        let mut source = selection.source(IN_ORDER, range);
        source.append(&self.at_places(&places)?);
        Ok((places.len() < FEW).then_some(source))
    }

    async fn nth_last(
        &mut self,
        selection: &Selection<'_>,
        range: &Range<i64>,
        n: usize,
    ) -> Result<Option<i64>> {
        let mut select = sql!("SELECT CAST(place AS TEXT)");
        select.append(&selection.source(selection.index(), range));
        sql!(select, " ORDER BY t.place DESC LIMIT 1 OFFSET ?", n as i64 - 1);
        Ok(numbers(select.row(self).await?.as_ref(), 0)?.pop())
    }

    /// Adds rows from `source`, which must all be earlier than those found so far.
    async fn gather(
        &mut self,
        selection: &Selection<'_>,
        source: Sql,
        wanted: usize,
        found: &mut Found,
    ) -> Result<()> {
        let mut select = sql!(
            "SELECT string_agg(CAST(place AS TEXT), ','),
                 string_agg(CAST(place AS TEXT), ',') FILTER (WHERE state = 'failed')
             FROM (SELECT place, state"
        );
        select.append(&source);
        selection.require_own_row(&mut select);
        select.append(&selection.order(false));
        sql!(select, " LIMIT ?) AS listed", (wanted - found.places.len()) as i64);
        let row = select.row(self).await?;
        let mut places = numbers(row.as_ref(), 0)?;
        places.sort_unstable_by(|one, other| other.cmp(one));
        found.places.extend(places);
        found.failed.extend(numbers(row.as_ref(), 1)?);
        Ok(())
    }
}
