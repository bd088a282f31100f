//! The audit log. Entries are added, and never changed or removed.

use quarterdeck_core::api::{AuditEntry, Collection, Page};
use quarterdeck_core::task::TaskState;
use sqlx::Row;

use crate::paging::{Counting, Key, Listing};
use crate::search::{haystack, require_words};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer, now, ordered_id};

/// Something to record.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub actor: String,
    pub actor_id: Option<String>,
    pub address: Option<String>,
    pub request_id: Option<String>,
    pub action: String,
    pub target: String,
    pub summary: String,
    pub connection_id: Option<String>,
    /// The task whose state is this entry's outcome.
    pub task_id: Option<String>,
    pub refused: bool,
}

impl Entry {
    /// An entry by the same actor, in the same request, about something else.
    pub fn about(&self, action: &str, target: &str, summary: impl Into<String>) -> Self {
        Self { action: action.to_owned(), target: target.to_owned(), summary: summary.into(), ..self.clone() }
    }
}

impl Reader {
    /// Newest first. `connection_ids` keeps only the entries about those connections.
    pub async fn audit_log(
        &mut self,
        connection_ids: Option<&[String]>,
        words: &str,
        paging: &Paging,
    ) -> Result<Page<AuditEntry>> {
        let mut source = sql!(
            " FROM audit a LEFT JOIN tasks t ON t.id = a.task_id LEFT JOIN connections n ON n.id = a.connection_id
              WHERE 1 = 1"
        );
        if let Some(ids) = connection_ids {
            sql!(source, " AND a.connection_id");
            source.among(ids);
        }
        require_words(&mut source, "(a.search || ' ' || COALESCE(t.search || t.ids, ''))", words);
        let keys = vec![Key::Text("a.id")];
        let listing = Listing {
            columns: "a.body, COALESCE(t.state, a.outcome), n.name",
            source,
            keys,
            descending: true,
            counting: Counting::Capped,
        };
        let entry = |row: &sqlx::any::AnyRow| {
            let entry: AuditEntry = parse(row, 0)?;
            let state = row.try_get::<Option<String>, _>(1)?.and_then(|state| state.parse().ok());
            Ok(AuditEntry { outcome: state.unwrap_or(entry.outcome), connection: row.try_get(2)?, ..entry })
        };
        listing.page(self, paging, entry).await
    }
}

impl Writer {
    pub async fn audit(&mut self, entry: Entry) -> Result<()> {
        let Entry {
            actor,
            actor_id,
            address,
            request_id,
            action,
            target,
            summary,
            connection_id,
            task_id,
            refused,
        } = entry;
        let texts = [&actor, &action, &target, &summary].map(|text| Some(text.as_str()));
        let search = haystack(
            texts.into_iter().chain([&actor_id, &address, &request_id, &task_id].map(Option::as_deref)),
        );
        let at = now();
        let entry = AuditEntry {
            id: ordered_id("a", at),
            at,
            actor,
            actor_id,
            action,
            target,
            summary,
            connection: None,
            task: task_id,
            outcome: if refused { TaskState::Failed } else { TaskState::Succeeded },
            address,
            request_id,
        };
        let insert = sql!(
            "INSERT INTO audit (id, connection_id, task_id, search, body) VALUES (?, ?, ?, ?, ?)",
            &entry.id,
            connection_id.as_deref(),
            entry.task.as_deref(),
            search,
            json(&entry)?,
        );
        insert.run(self).await?;
        self.announce(connection_id.as_deref().unwrap_or_default(), Collection::Audit).await
    }
}
