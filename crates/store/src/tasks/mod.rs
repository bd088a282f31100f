//! Tasks, and the engine's private notes on those that it carries out.

mod filter;
mod histogram;
mod list;
mod place;
mod tally;
mod unmended;
mod walk;
mod write;

use filter::Selection;
pub use filter::TaskFilter;
pub(crate) use place::first_at;
use quarterdeck_core::task::{Origin, TaskDetail};
use quarterdeck_core::time::Time;
use serde_json::Value;
use sqlx::Row;
use sqlx::any::AnyRow;
pub use tally::Tallies;

use crate::sql::{Sql, parse, sql};
use crate::{Reader, Result};

/// What [`detail`] reads: the body, and the connection's present name.
const COLUMNS: &str = "body, (SELECT n.name FROM connections n WHERE n.id = t.connection_id)";

/// Starts a query for [`COLUMNS`]. A task that is in sight only through its cluster is named for a visible connection.
fn select_for(filter: &TaskFilter) -> Sql {
    let mut select = sql!("SELECT ");
    let Some(ids) = &filter.visible_ids else {
        sql!(select, COLUMNS);
        return select;
    };
    sql!(select, "body, COALESCE((SELECT n.name FROM connections n WHERE n.id = t.connection_id AND n.id");
    select.among(ids);
    sql!(
        select,
        "), (SELECT MIN(n.name) FROM sightings s JOIN connections n ON n.id = s.connection_id
             WHERE s.cluster_id = t.cluster_id AND n.id"
    );
    select.among(ids);
    sql!(select, "), '')");
    select
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskRecord {
    pub connection_id: String,
    pub detail: TaskDetail,
    /// Only the engine reads it, and no reply holds it.
    pub work: Option<Value>,
}

impl Reader {
    /// Oldest first, and all of them: for filters that match few.
    pub async fn task_records(&mut self, filter: &TaskFilter) -> Result<Vec<TaskRecord>> {
        let selection = Selection::new(self, filter).await?;
        // Adding 0 keeps the order from deciding which index is used.
        self.records(&selection, selection.index(), sql!(" ORDER BY place + 0")).await
    }

    /// The first few, whatever caused them.
    pub async fn some_tasks(
        &mut self,
        filter: &TaskFilter,
        oldest_first: bool,
        limit: u32,
    ) -> Result<Vec<TaskDetail>> {
        let selection = Selection::new(self, filter).await?;
        let mut ending = selection.order(oldest_first);
        sql!(ending, " LIMIT ?", i64::from(limit));
        let records = self.records(&selection, selection.index(), ending).await?;
        Ok(records.into_iter().map(|record| record.detail).collect())
    }

    /// A cluster's tasks whose reports are still to be fetched: failures first, and then the newest.
    pub async fn unread_tasks(&mut self, cluster_id: &str, limit: i64) -> Result<Vec<TaskRecord>> {
        let filter = TaskFilter { cluster_id: Some(cluster_id.to_owned()), ..TaskFilter::default() };
        let selection = Selection::new(self, &filter).await?;
        let ending = sql!(" AND unread = 1 ORDER BY state = 'failed' DESC, id DESC LIMIT ?", limit);
        self.records(&selection, " INDEXED BY tasks_unread", ending).await
    }

    /// When the latest task imported from a cluster's feed began.
    pub async fn newest_imported(&mut self, cluster_id: &str) -> Result<Option<Time>> {
        let filter = TaskFilter {
            cluster_id: Some(cluster_id.to_owned()),
            origins: vec![Origin::Provider],
            ..TaskFilter::default()
        };
        let selection = Selection::new(self, &filter).await?;
        let ending = sql!(" AND provider_id IS NOT NULL ORDER BY place DESC LIMIT 1");
        let mut newest = self.records(&selection, " INDEXED BY tasks_imported", ending).await?;
        Ok(newest.pop().map(|record| record.detail.task.started_at))
    }

    async fn records(
        &mut self,
        selection: &Selection<'_>,
        index: &'static str,
        ending: Sql,
    ) -> Result<Vec<TaskRecord>> {
        let mut select = select_for(selection.filter);
        sql!(select, ", connection_id, work");
        select.append(&selection.source(index, &selection.range()));
        selection.words.require(&mut select, false);
        select.append(&ending);
        select.rows(self).await?.iter().map(record).collect()
    }

    pub async fn task(&mut self, id: &str) -> Result<Option<TaskRecord>> {
        Ok(self.task_records(&TaskFilter { id: Some(id.to_owned()), ..TaskFilter::default() }).await?.pop())
    }
}

fn detail(row: &AnyRow) -> Result<TaskDetail> {
    let mut detail: TaskDetail = parse(row, 0)?;
    if let Some(name) = row.try_get(1)? {
        detail.task.connection = name;
    }
    Ok(detail)
}

/// Reads [`COLUMNS`], `connection_id` and `work`.
fn record(row: &AnyRow) -> Result<TaskRecord> {
    let work = row.try_get::<Option<String>, _>(3)?.map(|work| serde_json::from_str(&work)).transpose()?;
    Ok(TaskRecord { detail: detail(row)?, connection_id: row.try_get(2)?, work })
}
