//! Removes history that is older than the retention period. The audit log stays whole.

use quarterdeck_core::api::Collection;
use quarterdeck_core::time::Time;

use crate::sql::{Sql, sql};
use crate::tasks::first_at;
use crate::{Result, Writer, ordered_id};

impl Writer {
    /// Removes up to `limit` tasks that ended before `time`, each with its children and notes. One stays while a
    /// child is newer, or either has a newer note. Returns whether it removed any.
    pub async fn prune_tasks(&mut self, time: Time, limit: i64) -> Result<bool> {
        let first_note = ordered_id("o", time);
        let select = sql!(
            "SELECT t.id FROM tasks t WHERE t.ended_at < ? AND t.parent_id IS NULL
             AND NOT EXISTS (SELECT 1 FROM notes o WHERE o.task_id = t.id AND o.id >= ?)
             AND NOT EXISTS (SELECT 1 FROM tasks c WHERE c.parent_id = t.id AND (
                 c.ended_at IS NULL OR c.ended_at >= ?
                 OR EXISTS (SELECT 1 FROM notes o WHERE o.task_id = c.id AND o.id >= ?)))
             ORDER BY t.ended_at LIMIT ?",
            time,
            &first_note,
            time,
            &first_note,
            limit,
        );
        let mut ids = select.texts(self).await?;
        if ids.is_empty() {
            return Ok(false);
        }
        let children = among(sql!("SELECT id FROM tasks WHERE parent_id"), &ids).texts(self).await?;
        ids.extend(children);
        for some in ids.chunks(1000) {
            let outcomes = sql!(
                "UPDATE audit SET outcome = (SELECT state FROM tasks t WHERE t.id = audit.task_id)
                 WHERE task_id"
            );
            for statement in
                [outcomes, sql!("DELETE FROM notes WHERE task_id"), sql!("DELETE FROM plans WHERE task_id")]
            {
                among(statement, some).run(self).await?;
            }
            self.remove_tasks(some).await?;
        }
        self.announce_everywhere(Collection::Tasks).await.map(|()| true)
    }

    /// Removes up to `limit` resources that were deleted before `time`, and that no task is about any more.
    /// What was in a cluster goes before the cluster does. Returns whether it removed any.
    pub async fn prune_resources(&mut self, time: Time, limit: i64) -> Result<bool> {
        let select = sql!(
            "SELECT r.id FROM resources r WHERE r.deleted_at < ?
             AND NOT EXISTS (SELECT 1 FROM resources i WHERE i.cluster_id = r.cluster_id AND i.parent_id = r.id)
             AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.cluster_id = r.cluster_id AND t.place < ?)
             AND NOT EXISTS (SELECT 1 FROM tasks t WHERE t.cluster_id = r.id)
             LIMIT ?",
            time,
            first_at(time),
            limit,
        );
        let ids = select.texts(self).await?;
        if ids.is_empty() {
            return Ok(false);
        }
        for statement in [
            sql!("DELETE FROM documents WHERE resource_id"),
            sql!("DELETE FROM acknowledgements WHERE subject_id"),
            sql!("DELETE FROM guards WHERE cluster_id"),
            sql!("DELETE FROM labels WHERE cluster_id"),
            sql!("DELETE FROM names WHERE resource_id"),
            sql!("DELETE FROM sightings WHERE cluster_id"),
            sql!("DELETE FROM resources WHERE id"),
        ] {
            among(statement, &ids).run(self).await?;
        }
        self.announce_everywhere(Collection::Clusters).await.map(|()| true)
    }
}

fn among(mut statement: Sql, ids: &[String]) -> Sql {
    statement.among(ids);
    statement
}
