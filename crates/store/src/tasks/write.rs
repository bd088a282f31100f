//! Stores and removes tasks, and keeps the word index in step.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use quarterdeck_core::api::{AuditEntry, Collection, Note};
use quarterdeck_core::task::Origin;
use quarterdeck_core::time::Time;
use sqlx::Row;

use super::place::Vacancies;
use super::{COLUMNS, TaskRecord, record};
use crate::search::Searchable;
use crate::sql::{Bound, json, parse, sql};
use crate::{Result, Store, Writer, digest, now};

/// The most tasks in one statement. The databases take some 30,000 values.
const AT_ONCE: usize = 1000;
/// A task that had ended longer ago when it was first seen is history, and counts as no outcome.
const NEWS: Duration = Duration::from_secs(15 * 60);

impl Writer {
    pub async fn put_task(&mut self, record: &TaskRecord) -> Result<()> {
        self.put_tasks(std::slice::from_ref(record)).await
    }

    /// For many tasks, none of them twice, and best in order of time.
    pub async fn put_tasks(&mut self, records: &[TaskRecord]) -> Result<()> {
        for some in records.chunks(AT_ONCE) {
            self.save(some).await?;
        }
        let clusters: BTreeSet<&String> = records.iter().flat_map(|it| &it.detail.task.cluster).collect();
        for cluster_id in clusters {
            self.announce_for_cluster(cluster_id, Collection::Tasks).await?;
        }
        let mut changed = BTreeSet::new();
        for TaskRecord { connection_id, detail, .. } in records {
            changed.insert((connection_id, Collection::Tasks));
            // The audit log shows a task's state as its entry's outcome.
            if detail.task.origin == Origin::Console {
                changed.insert((connection_id, Collection::Audit));
            }
        }
        for (connection_id, collection) in changed {
            self.announce(connection_id, collection).await?;
        }
        Ok(())
    }

    /// Removes the tasks and their terms. Their notes and audit entries are the caller's concern, as is announcing it.
    pub async fn remove_tasks(&mut self, ids: &[impl AsRef<str>]) -> Result<()> {
        let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
        for some in ids.chunks(AT_ONCE) {
            self.unindex(some).await?;
            let mut delete = sql!("DELETE FROM tasks WHERE id");
            delete.among(some.iter().copied());
            delete.run(self).await?;
        }
        Ok(())
    }

    async fn save(&mut self, records: &[TaskRecord]) -> Result<()> {
        let ids: Vec<&str> = records.iter().map(|record| record.detail.task.id.as_str()).collect();
        let texts = self.searchables(records, &ids).await?;
        let mut select = sql!("SELECT id, place, indexed, state FROM tasks WHERE id");
        select.among(ids);
        let mut stored = HashMap::<String, (i64, String)>::new();
        let mut states = HashMap::<String, String>::new();
        for row in select.rows(self).await? {
            states.insert(row.try_get(0)?, row.try_get(3)?);
            if let Some(place) = row.try_get(1)? {
                stored.insert(row.try_get(0)?, (place, row.try_get(2)?));
            }
        }
        for record in records {
            let task = &record.detail.task;
            let is_news = match states.get(&task.id) {
                Some(state) => state != task.state.as_str(),
                None => task.ended_at.is_some_and(|at| now().since(at) < NEWS),
            };
            if is_news && !task.state.is_open() {
                self.tally(record).await?;
            }
        }
        let new =
            records.iter().map(|record| &record.detail.task).filter(|task| !stored.contains_key(&task.id));
        let starts: Vec<Time> = new.map(|task| task.started_at).collect();
        let mut vacancies = Vacancies::around(self, &starts).await?;

        let (mut rows, mut reworded) = (vec![], vec![]);
        for (record, text) in records.iter().zip(&texts) {
            let task = &record.detail.task;
            let (place, indexed) =
                stored.remove(&task.id).unwrap_or_else(|| (vacancies.take(task.started_at), String::new()));
            let mut mark = digest(&json(&text.terms)?);
            mark.truncate(16);
            if mark != indexed {
                reworded.push((place, text));
            }
            rows.push(row(record, place, text, mark)?);
        }
        let mut upsert = sql!(
            "INSERT INTO tasks (id, place, connection_id, cluster_id, target, parent_id, provider_id, unread, kind,
                 origin, state, failed_items, ended_at, search, ids, indexed, body, work)"
        );
        upsert.values(rows);
        sql!(
            upsert,
            " ON CONFLICT (id) DO UPDATE SET place = excluded.place, cluster_id = excluded.cluster_id,
                 target = excluded.target, parent_id = excluded.parent_id, unread = excluded.unread,
                 kind = excluded.kind, state = excluded.state, ended_at = excluded.ended_at, search = excluded.search,
                 ids = excluded.ids, indexed = excluded.indexed, body = excluded.body, work = excluded.work,
                 failed_items = excluded.failed_items"
        );
        upsert.run(self).await?;
        self.index(&reworded).await
    }

    /// A ticket is likelier to quote the provider's id of a cluster or a fleet than ours, so those count too.
    async fn searchables(&mut self, records: &[TaskRecord], ids: &[&str]) -> Result<Vec<Searchable>> {
        let mut remarks = HashMap::<String, Vec<String>>::new();
        let mut select = sql!("SELECT task_id, body FROM audit WHERE task_id IS NOT NULL AND task_id");
        select.among(ids.iter().copied());
        for row in select.rows(self).await? {
            remarks.entry(row.try_get(0)?).or_default().extend(parse::<AuditEntry>(&row, 1)?.request_id);
        }
        let mut select = sql!("SELECT task_id, body FROM notes WHERE task_id");
        select.among(ids.iter().copied());
        for row in select.rows(self).await? {
            let Note { author, text, .. } = parse(&row, 1)?;
            remarks.entry(row.try_get(0)?).or_default().extend([author, text]);
        }
        let tasks = records.iter().map(|record| &record.detail.task);
        let about: BTreeSet<&str> =
            tasks.flat_map(|task| task.cluster.iter().chain([&task.target])).map(String::as_str).collect();
        let resources = self.resources(&Vec::from_iter(about)).await?;
        let searchable = |TaskRecord { detail, .. }: &TaskRecord| {
            let about =
                detail.task.cluster.iter().chain([&detail.task.target]).filter_map(|id| resources.get(id));
            let about = about.flat_map(|it| it.parent_id.iter().chain([&it.provider_id, &it.summary.name]));
            let besides = about.chain(remarks.get(&detail.task.id).into_iter().flatten());
            Searchable::of(detail, &besides.map(String::as_str).collect::<Vec<_>>())
        };
        Ok(records.iter().map(searchable).collect())
    }
}

fn row(record: &TaskRecord, place: i64, text: &Searchable, indexed: String) -> Result<[Bound; 18]> {
    let task = &record.detail.task;
    Ok([
        (&task.id).into(),
        place.into(),
        (&record.connection_id).into(),
        task.cluster.as_deref().into(),
        (&task.target).into(),
        task.parent.as_deref().into(),
        task.provider_id.as_deref().into(),
        record.detail.unread.into(),
        (&task.kind).into(),
        task.origin.as_str().into(),
        task.state.as_str().into(),
        i64::from(task.failed_items).into(),
        task.ended_at.into(),
        (&text.wording).into(),
        (&text.ids).into(),
        indexed.into(),
        json(&record.detail)?.into(),
        record.work.as_ref().map(json).transpose()?.as_deref().into(),
    ])
}

impl Store {
    /// Places and indexes tasks that were stored before there was a word index. If interrupted, it goes on next time.
    pub(crate) async fn index_old_tasks(&self) -> Result<()> {
        let left =
            sql!("SELECT COUNT(*) FROM tasks WHERE place IS NULL").number(&mut self.read().await?).await?;
        if left == 0 {
            return Ok(());
        }
        let mut after = String::new();
        loop {
            let mut writer = self.write().await?;
            let mut select = sql!("SELECT ");
            sql!(select, COLUMNS);
            sql!(select, ", connection_id, work FROM tasks t WHERE id > ? AND place + 0 IS NULL", &after);
            sql!(select, " ORDER BY id LIMIT ?", AT_ONCE as i64);
            let records: Vec<TaskRecord> =
                select.rows(&mut writer).await?.iter().map(record).collect::<Result<_>>()?;
            let Some(last) = records.last() else { break };
            after.clone_from(&last.detail.task.id);
            writer.save(&records).await?;
            writer.commit().await?;
        }
        self.settle().await
    }
}
