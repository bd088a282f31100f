//! What people write on tasks.

use quarterdeck_core::api::Note;
use sqlx::Row;

use crate::sql::{json, parse, sql};
use crate::{Reader, Result, Writer};

impl Reader {
    /// Oldest first.
    pub async fn notes(&mut self, task_id: &str) -> Result<Vec<Note>> {
        sql!("SELECT body FROM notes WHERE task_id = ? ORDER BY id", task_id).bodies(self).await
    }

    /// The same, with those of its children.
    pub async fn notes_under(&mut self, task_id: &str) -> Result<Vec<Note>> {
        let select = sql!(
            "SELECT body FROM notes WHERE task_id IN (
                 SELECT id FROM tasks WHERE id = ? UNION ALL SELECT id FROM tasks WHERE parent_id = ?)
             ORDER BY id",
            task_id,
            task_id,
        );
        select.bodies(self).await
    }

    /// The note, and the id of its task.
    pub async fn note(&mut self, id: &str) -> Result<Option<(Note, String)>> {
        let row = sql!("SELECT body, task_id FROM notes WHERE id = ?", id).row(self).await?;
        row.map(|row| Ok((parse(&row, 0)?, row.try_get(1)?))).transpose()
    }
}

impl Writer {
    pub async fn add_note(&mut self, task_id: &str, note: &Note) -> Result<()> {
        sql!("INSERT INTO notes (id, task_id, body) VALUES (?, ?, ?)", &note.id, task_id, json(note)?)
            .run(self)
            .await?;
        self.notes_changed(task_id).await
    }

    pub async fn remove_note(&mut self, task_id: &str, id: &str) -> Result<()> {
        sql!("DELETE FROM notes WHERE id = ? AND task_id = ?", id, task_id).run(self).await?;
        self.notes_changed(task_id).await
    }

    /// Writing the task again brings its search text up to date, and tells the pages that show it.
    async fn notes_changed(&mut self, task_id: &str) -> Result<()> {
        match self.task(task_id).await? {
            Some(record) => self.put_task(&record).await,
            None => Ok(()),
        }
    }
}
