//! The last matches in PostgreSQL's word index. GIN gives all its matches at once and in no order, so each task has
//! its period as a term, and a common word is asked for in one period after another until there are enough.

use std::ops::Range;

use crate::sql::{numbers, sql};
use crate::{Reader, Result};

/// About six days of places.
pub(super) const PERIOD: i64 = 1 << 49;
/// A query with under so many matches, in so many of the latest periods, would have to ask most of the others.
const RARE: usize = 200;
const LATEST: i64 = 3;
/// So many matches are quicker to fetch at once.
const AT_ONCE: usize = 5000;

/// The last `limit` places in `range` that match a `tsquery`, in no order.
pub(super) async fn propose(
    reader: &mut Reader,
    query: &str,
    range: &Range<i64>,
    limit: usize,
) -> Result<Vec<i64>> {
    // A range with a start seldom has many periods.
    if range.start == 0 {
        let sought = limit.min(RARE);
        let latest = by_period(reader, query, range, sought, LATEST).await?;
        if latest.len() == limit {
            return Ok(latest);
        }
        if latest.len() < sought
            && let Some(mut all) = all_if_few(reader, query).await?
        {
            all.retain(|place| range.contains(place));
            all.sort_unstable();
            return Ok(all.split_off(all.len().saturating_sub(limit)));
        }
    }
    by_period(reader, query, range, limit, i64::MAX).await
}

async fn all_if_few(reader: &mut Reader, query: &str) -> Result<Option<Vec<i64>>> {
    // Materializing keeps the planner from scanning the table in the hope of early matches.
    let select = sql!(
        "WITH matches AS MATERIALIZED (
             SELECT place FROM task_terms WHERE terms @@ (SELECT CAST(? || '' AS TSQUERY)))
         SELECT string_agg(CAST(place AS TEXT), ',') FROM (SELECT place FROM matches LIMIT ?) AS proposed",
        query,
        AT_ONCE as i64 + 1,
    );
    let places = numbers(select.row(reader).await?.as_ref(), 0)?;
    Ok((places.len() <= AT_ONCE).then_some(places))
}

async fn by_period(
    reader: &mut Reader,
    query: &str,
    range: &Range<i64>,
    limit: usize,
    most_periods: i64,
) -> Result<Vec<i64>> {
    // Adding 0 keeps the planner from walking the primary key in the hope of early matches. The period is a
    // condition of its own, because GIN skips ahead between conditions but not within one.
    let select = sql!(
        "WITH RECURSIVE periods (first, nth) AS (
             SELECT MAX(place) / ? * ?, 1 FROM task_terms WHERE place < ?
             UNION ALL
             SELECT (SELECT MAX(place) / ? * ? FROM task_terms WHERE place < first), nth + 1 FROM periods
             WHERE first > ? AND nth < ?)
         SELECT string_agg(CAST(place AS TEXT), ',') FROM (
             SELECT place FROM periods CROSS JOIN LATERAL (
                 SELECT place FROM task_terms
                 WHERE terms @@ (SELECT CAST(? || '' AS TSQUERY))
                 AND terms @@ (SELECT CAST('_p' || first / ? AS TSQUERY))
                 AND place + 0 >= ? AND place + 0 < ? ORDER BY place + 0 DESC LIMIT ?) AS in_period
             LIMIT ?) AS proposed",
        PERIOD,
        PERIOD,
        range.end,
        PERIOD,
        PERIOD,
        range.start,
        most_periods,
        query,
        PERIOD,
        range.start,
        range.end,
        limit as i64,
        limit as i64,
    );
    numbers(select.row(reader).await?.as_ref(), 0)
}
