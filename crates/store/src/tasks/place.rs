//! A task's place: its start time in milliseconds, with a serial number below it. No two tasks have the same.

use std::collections::HashMap;
use std::ops::Range;

use quarterdeck_core::time::Time;
use sqlx::Row;

use crate::sql::sql;
use crate::{Result, Writer};

const PER_MILLISECOND: i64 = 1 << 20;

/// The first place at a time. Times after the year 2248 share their places.
pub(crate) fn first_at(time: Time) -> i64 {
    time.millis().min(i64::MAX / PER_MILLISECOND - 1) * PER_MILLISECOND
}

pub(super) fn time_of(place: i64) -> Time {
    Time::from_millis(place / PER_MILLISECOND)
}

pub(super) fn between(from: Option<Time>, to: Option<Time>) -> Range<i64> {
    from.map_or(0, first_at)..to.map_or(i64::MAX, first_at)
}

/// The next free place in each millisecond that has tasks.
#[derive(Default)]
pub(super) struct Vacancies(HashMap<i64, i64>);

impl Vacancies {
    /// Quick if the times are close together.
    pub async fn around(writer: &mut Writer, times: &[Time]) -> Result<Self> {
        let (Some(first), Some(last)) = (times.iter().min(), times.iter().max()) else {
            return Ok(Self::default());
        };
        let select = sql!(
            "SELECT MAX(place) FROM tasks WHERE place >= ? AND place < ? GROUP BY place / ?",
            first_at(*first),
            first_at(*last) + PER_MILLISECOND,
            PER_MILLISECOND,
        );
        let mut vacancies = Self::default();
        for row in select.rows(writer).await? {
            let taken: i64 = row.try_get(0)?;
            vacancies.0.insert(first_at(time_of(taken)), taken + 1);
        }
        Ok(vacancies)
    }

    pub fn take(&mut self, time: Time) -> i64 {
        let next = self.0.entry(first_at(time)).or_insert(first_at(time));
        *next += 1;
        *next - 1
    }
}
