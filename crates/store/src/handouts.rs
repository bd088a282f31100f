//! The kubeconfigs and certificates that each person has taken.

use quarterdeck_core::api::{Handout, Page};
use sqlx::Row;

use crate::paging::{Counting, Key, Listing};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer};

impl Reader {
    /// Newest first.
    pub async fn handouts(&mut self, person_id: &str, paging: &Paging) -> Result<Page<Handout>> {
        let source = sql!(
            " FROM handouts h JOIN connections n ON n.id = h.connection_id WHERE h.person_id = ?",
            person_id
        );
        let keys = vec![Key::Text("h.task_id")];
        let listing =
            Listing { columns: "h.body, n.name", source, keys, descending: true, counting: Counting::All };
        listing.page(self, paging, |row| Ok(Handout { connection: row.try_get(1)?, ..parse(row, 0)? })).await
    }
}

impl Writer {
    pub async fn add_handout(
        &mut self,
        person_id: &str,
        connection_id: &str,
        handout: &Handout,
    ) -> Result<()> {
        let insert = sql!(
            "INSERT INTO handouts (task_id, person_id, connection_id, body) VALUES (?, ?, ?, ?)",
            &handout.task,
            person_id,
            connection_id,
            json(handout)?,
        );
        insert.run(self).await.map(drop)
    }

    /// For a download that gave no file.
    pub async fn remove_handout(&mut self, task_id: &str) -> Result<()> {
        sql!("DELETE FROM handouts WHERE task_id = ?", task_id).run(self).await.map(drop)
    }
}
