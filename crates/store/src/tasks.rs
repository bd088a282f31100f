//! Tasks, and the engine's private notes on those that it carries out.

use quarterdeck_core::api::{Collection, Page};
use quarterdeck_core::task::{Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::time::Time;
use serde_json::Value;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::paging::{Key, Listing};
use crate::search::{haystack, require_words};
use crate::sql::{Sql, json, parse, sql};
use crate::{Paging, Reader, Result, Writer, now};

#[derive(Clone, Debug, PartialEq)]
pub struct TaskRecord {
    pub connection_id: String,
    pub detail: TaskDetail,
    /// Only the engine reads it, and no reply holds it.
    pub work: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    /// Tasks made through these connections, or on a cluster that one of them sees. `None` means all.
    pub connection_ids: Option<Vec<String>>,
    pub id: Option<String>,
    pub cluster_id: Option<String>,
    pub parent_id: Option<String>,
    /// Any of these ids of the provider's; `None` means all.
    pub provider_ids: Option<Vec<String>>,
    pub words: String,
    /// Any of them; none means all.
    pub states: Vec<TaskState>,
    pub origins: Vec<Origin>,
    /// Leaves out tasks that ended before this. Open ones stay.
    pub ended_after: Option<Time>,
}

impl Reader {
    /// Newest first. A task that another caused is listed only in a search, or when its origin is asked for.
    pub async fn tasks(&mut self, filter: &TaskFilter, paging: &Paging) -> Result<Page<Task>> {
        let mut source = source(filter);
        if filter.words.trim().is_empty() && filter.origins != [Origin::Provider] {
            sql!(source, " AND t.parent_id IS NULL");
        }
        let listing = Listing {
            columns: "t.body, n.name",
            source,
            keys: vec![Key::Text("t.id")],
            descending: true,
            capped: true,
        };
        listing.page(self, paging, |row| Ok(detail(row)?.served(now()).task)).await
    }

    /// Oldest first, and all of them: for filters that match few.
    pub async fn task_records(&mut self, filter: &TaskFilter) -> Result<Vec<TaskRecord>> {
        self.records(filter, sql!(" ORDER BY t.id")).await
    }

    /// A cluster's tasks whose reports are still to be fetched: failures first, and then the newest.
    pub async fn unread_tasks(&mut self, cluster_id: &str, limit: i64) -> Result<Vec<TaskRecord>> {
        let filter = TaskFilter { cluster_id: Some(cluster_id.to_owned()), ..TaskFilter::default() };
        self.records(
            &filter,
            sql!(" AND t.unread = 1 ORDER BY t.state = 'failed' DESC, t.id DESC LIMIT ?", limit),
        )
        .await
    }

    /// When the latest task imported from a cluster's feed began.
    pub async fn newest_imported(&mut self, cluster_id: &str) -> Result<Option<Time>> {
        let filter = TaskFilter {
            cluster_id: Some(cluster_id.to_owned()),
            origins: vec![Origin::Provider],
            ..TaskFilter::default()
        };
        let mut newest = self.records(&filter, sql!(" ORDER BY t.id DESC LIMIT 1")).await?;
        Ok(newest.pop().map(|record| record.detail.task.started_at))
    }

    async fn records(&mut self, filter: &TaskFilter, ending: Sql) -> Result<Vec<TaskRecord>> {
        let mut select = sql!("SELECT t.body, n.name, t.connection_id, t.work");
        select.append(&source(filter));
        select.append(&ending);
        let record = |row: &AnyRow| {
            let work =
                row.try_get::<Option<String>, _>(3)?.map(|work| serde_json::from_str(&work)).transpose()?;
            Ok(TaskRecord { detail: detail(row)?, connection_id: row.try_get(2)?, work })
        };
        select.rows(self).await?.iter().map(record).collect()
    }

    pub async fn task(&mut self, id: &str) -> Result<Option<TaskRecord>> {
        Ok(self.task_records(&TaskFilter { id: Some(id.to_owned()), ..TaskFilter::default() }).await?.pop())
    }
}

impl Writer {
    pub async fn put_task(&mut self, record: &TaskRecord) -> Result<()> {
        let task = &record.detail.task;
        // A ticket is likelier to quote the provider's id of a cluster or a fleet than ours.
        let about = self.resources(&[&task.target, task.cluster.as_deref().unwrap_or_default()]).await?;
        let provider_ids = about.values().map(|resource| Some(resource.provider_id.as_str()));
        let texts = [&task.id, &task.kind, &task.title, &task.cluster_name, &task.target]
            .map(|text| Some(text.as_str()));
        let optional = [&task.provider_id, &task.actor, &task.cluster].map(Option::as_deref);
        let error =
            task.error.iter().flat_map(|error| [Some(error.message.as_str()), error.request_id.as_deref()]);
        let requests = record.detail.stages.iter().map(|stage| stage.request_id.as_deref());
        let upsert = sql!(
            "INSERT INTO tasks (id, connection_id, cluster_id, parent_id, provider_id, unread, origin, state, ended_at,
                 search, body, work)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET cluster_id = excluded.cluster_id, parent_id = excluded.parent_id,
                 unread = excluded.unread, state = excluded.state, ended_at = excluded.ended_at,
                 search = excluded.search, body = excluded.body, work = excluded.work",
            &task.id,
            &record.connection_id,
            task.cluster.as_deref(),
            task.parent.as_deref(),
            task.provider_id.as_deref(),
            record.detail.unread,
            task.origin.as_str(),
            task.state.as_str(),
            task.ended_at,
            haystack(texts.into_iter().chain(optional).chain(error).chain(requests).chain(provider_ids)),
            json(&record.detail)?,
            record.work.as_ref().map(json).transpose()?.as_deref(),
        );
        upsert.run(self).await?;
        if let Some(cluster_id) = &task.cluster {
            self.announce_for_cluster(cluster_id, Collection::Tasks).await?;
        }
        // The audit log shows a task's state as its entry's outcome.
        if task.origin == Origin::Console {
            self.announce(&record.connection_id, Collection::Audit).await?;
        }
        self.announce(&record.connection_id, Collection::Tasks).await
    }
}

/// Reads a row that starts with the body and the connection's present name.
fn detail(row: &AnyRow) -> Result<TaskDetail> {
    let mut detail: TaskDetail = parse(row, 0)?;
    if let Some(name) = row.try_get(1)? {
        detail.task.connection = name;
    }
    Ok(detail)
}

fn source(filter: &TaskFilter) -> Sql {
    let mut source = sql!(" FROM tasks t LEFT JOIN connections n ON n.id = t.connection_id WHERE 1 = 1");
    if let Some(ids) = &filter.connection_ids {
        sql!(source, " AND (t.connection_id");
        source.among(ids);
        sql!(
            source,
            " OR EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = t.cluster_id AND s.connection_id"
        );
        source.among(ids);
        sql!(source, "))");
    }
    if let Some(id) = &filter.id {
        sql!(source, " AND t.id = ?", id);
    }
    if let Some(id) = &filter.cluster_id {
        sql!(source, " AND t.cluster_id = ?", id);
    }
    if let Some(id) = &filter.parent_id {
        sql!(source, " AND t.parent_id = ?", id);
    }
    if let Some(ids) = &filter.provider_ids {
        sql!(source, " AND t.provider_id");
        source.among(ids);
    }
    if !filter.states.is_empty() {
        sql!(source, " AND t.state");
        source.among(filter.states.iter().map(|state| state.as_str()));
    }
    if !filter.origins.is_empty() {
        sql!(source, " AND t.origin");
        source.among(filter.origins.iter().map(|origin| origin.as_str()));
    }
    if let Some(time) = filter.ended_after {
        sql!(source, " AND (t.ended_at IS NULL OR t.ended_at >= ?)", time);
    }
    require_words(&mut source, "t.search", &filter.words);
    source
}
