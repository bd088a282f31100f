//! What people write on tasks: notes, and a change's reason and ticket.

use quarterdeck_core::access::Role;
use quarterdeck_core::api::{MAX_NOTE, NewNote, Note};
use quarterdeck_providers::without_secrets;
use quarterdeck_store::{Entry, TaskRecord, now, ordered_id};

use crate::{Caller, Engine, Error, Result};

/// A task's page shows all of its notes.
const MOST_NOTES: usize = 200;

impl Engine {
    pub async fn add_note(&self, caller: &Caller, task_id: &str, new: NewNote) -> Result<Note> {
        let task = self.task_as(caller, Role::Support, "write notes", task_id).await?;
        let text = written("/text", Some(&new.text), MAX_NOTE)?;
        let text = text.ok_or_else(|| Error::invalid("/text", "Write something."))?;

        let mut writer = self.store.write().await?;
        // It may have been pruned since.
        writer.task(task_id).await?.ok_or(Error::NotFound("task"))?;
        if writer.notes(task_id).await?.len() >= MOST_NOTES {
            return Err(Error::Unavailable(format!("A task can have at most {MOST_NOTES} notes.")));
        }
        let (at, author, author_id) = (now(), caller.actor.name.clone(), caller.actor.id.clone());
        let note = Note { id: ordered_id("o", at), author, author_id, at, text };
        writer.add_note(task_id, &note).await?;
        writer.audit(entry(caller, "note.create", "Added a note to", &task)).await?;
        writer.commit().await?;
        Ok(note)
    }

    pub async fn remove_note(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Role::Support, "write notes")?;
        let (note, task_id) = self.store.read().await?.note(id).await?.ok_or(Error::NotFound("note"))?;
        let absent =
            |error| if matches!(error, Error::NotFound(_)) { Error::NotFound("note") } else { error };
        let task = if note.author_id == caller.actor.id {
            self.task_as(caller, Role::Support, "write notes", &task_id).await
        } else {
            self.viewpoint(&caller.actor.access).await?.task_record(&task_id).await.map_err(absent)?;
            self.task_as(caller, Role::Admin, "remove another's note", &task_id).await
        };
        let task = task.map_err(absent)?;
        let mut writer = self.store.write().await?;
        writer.remove_note(&task_id, id).await?;
        let deed = format!("Removed a note by {} from", note.author);
        writer.audit(entry(caller, "note.delete", &deed, &task)).await?;
        Ok(writer.commit().await?)
    }
}

/// The note's text is left out, so that removing the note removes it.
fn entry(caller: &Caller, action: &str, deed: &str, record: &TaskRecord) -> Entry {
    let task = &record.detail.task;
    let entry = caller.entry(action, task.place(), format!("{deed} “{}” ({})", task.title, task.id));
    Entry { connection_id: Some(record.connection_id.clone()), ..entry }
}

/// A person's text as it is kept: trimmed, with plain line ends, and without what looks like a secret.
/// `None` if it is blank.
pub(crate) fn written(path: &str, text: Option<&str>, most: usize) -> Result<Option<String>> {
    let text = text.unwrap_or_default().trim().replace("\r\n", "\n");
    if text.chars().count() > most {
        return Err(Error::invalid(path, format!("Use at most {most} characters.")));
    }
    Ok(Some(without_secrets(&text)).filter(|text| !text.is_empty()))
}
