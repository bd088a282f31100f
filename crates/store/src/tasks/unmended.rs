//! Tasks that went wrong lately, and that nothing has made good.

use quarterdeck_core::time::Time;

use super::{COLUMNS, TaskRecord, record};
use crate::sql::sql;
use crate::{Reader, Result};

/// A later try at the same thing stands for the earlier one, however it ended. A creation's target is only its
/// parent, which does not tell whether another was the same.
const IS_LAST_TRY: &str = " AND parent_id IS NULL AND (kind LIKE '%.create' OR NOT EXISTS (
    SELECT 1 FROM tasks s WHERE s.target = t.target AND s.place > t.place AND s.parent_id IS NULL
    AND s.state IN ('succeeded', 'failed') AND s.kind = t.kind LIMIT 1 OFFSET 0))";

impl Reader {
    /// Those that ended since then: failed, not confirmed, or successful for only some of their items.
    pub async fn unmended_tasks(&mut self, since: Time) -> Result<Vec<TaskRecord>> {
        let mut tasks = vec![];
        for (index, test) in [
            (
                " INDEXED BY tasks_live",
                " WHERE state IN ('failed', 'unknown') AND COALESCE(ended_at, 999999999999999) >= ?",
            ),
            (
                " INDEXED BY tasks_partial",
                " WHERE failed_items > 0 AND state = 'succeeded' AND ended_at >= ?",
            ),
        ] {
            let mut select = sql!("SELECT ");
            sql!(select, COLUMNS);
            sql!(select, ", connection_id, CAST(NULL AS TEXT) FROM tasks t");
            sql!(select, if self.is_sqlite() { index } else { "" });
            sql!(select, test, since);
            sql!(select, IS_LAST_TRY);
            for row in select.rows(self).await? {
                tasks.push(record(&row)?);
            }
        }
        Ok(tasks)
    }
}
