//! Counts of tasks, for monitoring.

use std::collections::HashMap;

use quarterdeck_core::task::{Origin, TaskState};
use sqlx::Row;

use super::TaskRecord;
use crate::sql::sql;
use crate::{Reader, Result, Writer};

/// For an open state, how many tasks are in it now. For any other, how many have ever ended in it.
pub struct Tallies(HashMap<[String; 3], i64>);

impl Tallies {
    pub fn of(&self, connection_id: &str, origin: Origin, state: TaskState) -> i64 {
        let key = [connection_id, origin.as_str(), state.as_str()].map(str::to_owned);
        self.0.get(&key).copied().unwrap_or_default()
    }
}

impl Reader {
    pub async fn tallies(&mut self) -> Result<Tallies> {
        let mut select = sql!(
            "SELECT connection_id, origin, state, tally FROM outcomes
             UNION ALL SELECT connection_id, origin, state, COUNT(*) FROM tasks WHERE state"
        );
        select.among(TaskState::ALL.iter().filter(|state| state.is_open()).map(|state| state.as_str()));
        sql!(select, " GROUP BY connection_id, origin, state");
        let mut tallies = HashMap::new();
        for row in select.rows(self).await? {
            tallies.insert([row.try_get(0)?, row.try_get(1)?, row.try_get(2)?], row.try_get(3)?);
        }
        Ok(Tallies(tallies))
    }
}

impl Writer {
    pub(super) async fn tally(&mut self, ended: &TaskRecord) -> Result<()> {
        let raise = sql!(
            "INSERT INTO outcomes (connection_id, origin, state, tally) VALUES (?, ?, ?, 1)
             ON CONFLICT (connection_id, origin, state) DO UPDATE SET tally = outcomes.tally + 1",
            &ended.connection_id,
            ended.detail.task.origin.as_str(),
            ended.detail.task.state.as_str(),
        );
        raise.run(self).await.map(drop)
    }
}
