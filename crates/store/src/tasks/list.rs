//! Pages of tasks, each with the tasks that it caused.

use std::collections::HashMap;

use quarterdeck_core::api::{MAX_TOTAL, Page};
use quarterdeck_core::task::Task;

use super::filter::Selection;
use super::walk::Found;
use super::{TaskFilter, detail, place, select_for};
use crate::sql::sql;
use crate::{Paging, Reader, Result, now};

/// How many tasks one page of a search may look at.
const PATIENCE: usize = 20_000;
const ORDER: &str = "-place";

impl Reader {
    /// Newest first. A task that another caused is a row of its own only if that other does not match.
    pub async fn tasks(&mut self, filter: &TaskFilter, paging: &Paging) -> Result<Page<Task>> {
        let selection = Selection::listing(self, filter).await?;
        let most = MAX_TOTAL.max(paging.limit.into()) as usize;
        let counted = self.walk(&selection, selection.range(), most + 1, PATIENCE).await?;
        let total = (counted.places.len() as i64).min(MAX_TOTAL);
        let total_capped = counted.places.len() as i64 > total || counted.stopped_at.is_some();
        let found = if paging.cursor.is_some() { self.walk_page(&selection, paging).await? } else { counted };
        Ok(Page { total, total_capped, ..self.page_of(filter, found, paging).await? })
    }

    /// The same rows as [`Reader::tasks`], with a `total` that counts only those on the page.
    pub async fn task_batch(&mut self, filter: &TaskFilter, paging: &Paging) -> Result<Page<Task>> {
        let selection = Selection::listing(self, filter).await?;
        let found = self.walk_page(&selection, paging).await?;
        self.page_of(filter, found, paging).await
    }

    /// The kinds of the tasks made through these connections, in order.
    pub async fn task_kinds(&mut self, connection_ids: Option<&[String]>) -> Result<Vec<String>> {
        // Steps through the index from each kind to the next, which neither database does for DISTINCT.
        let mut select = sql!(
            "WITH RECURSIVE kinds (name) AS (
                 SELECT MIN(kind) FROM tasks
                 UNION ALL
                 SELECT (SELECT MIN(kind) FROM tasks WHERE kind > name) FROM kinds WHERE name IS NOT NULL)
             SELECT name FROM kinds WHERE name IS NOT NULL"
        );
        if let Some(ids) = connection_ids {
            sql!(select, " AND EXISTS (SELECT 1 FROM tasks WHERE kind = name AND connection_id");
            select.among(ids);
            sql!(select, " LIMIT 1 OFFSET 0)");
        }
        sql!(select, " ORDER BY name");
        select.texts(self).await
    }

    async fn walk_page(&mut self, selection: &Selection<'_>, paging: &Paging) -> Result<Found> {
        let mut range = selection.range();
        range.end = range.end.min(paging.after(ORDER)?.unwrap_or(i64::MAX));
        self.walk(selection, range, paging.limit as usize + 1, PATIENCE).await
    }

    async fn page_of(
        &mut self,
        filter: &TaskFilter,
        Found { mut places, stopped_at, .. }: Found,
        paging: &Paging,
    ) -> Result<Page<Task>> {
        let more = places.len() > paging.limit as usize;
        places.truncate(paging.limit as usize);
        let last = if more { places.last().copied() } else { stopped_at };
        Ok(Page {
            next: last.map(|place| Paging::cursor_at(ORDER, place)).transpose()?,
            scanned_to: stopped_at.filter(|_| !more).map(place::time_of),
            ..Page::whole(self.families(filter, &places).await?)
        })
    }

    async fn families(&mut self, filter: &TaskFilter, places: &[i64]) -> Result<Vec<Task>> {
        let (mut parents, now) = (sql!(" FROM tasks t WHERE 1 = 1"), now());
        parents.append(&self.at_places(places)?);

        let mut select = select_for(filter);
        let mut select_children = select.clone();
        select.append(&parents);
        sql!(select, " ORDER BY place DESC");
        let rows = select.rows(self).await?;
        let mut tasks: Vec<Task> =
            rows.iter().map(|row| Ok(detail(row)?.served(now).task)).collect::<Result<_>>()?;

        sql!(select_children, " FROM tasks t WHERE parent_id IS NOT NULL AND parent_id");
        select_children.among(tasks.iter().map(|task| &task.id));
        sql!(select_children, " ORDER BY place + 0");
        let mut children = HashMap::<String, Vec<Task>>::new();
        for row in select_children.rows(self).await? {
            let child = detail(&row)?.served(now).task;
            children.entry(child.parent.clone().unwrap_or_default()).or_default().push(child);
        }
        for task in &mut tasks {
            task.children = children.remove(&task.id).unwrap_or_default();
        }
        Ok(tasks)
    }
}
