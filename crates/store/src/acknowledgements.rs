//! Faults that someone has said are known.

use std::collections::HashMap;

use quarterdeck_core::api::{Acknowledgement, Condition};
use quarterdeck_core::resource::Kind;
use serde::{Deserialize, Serialize};
use sqlx::Row;

use crate::sql::{json, parse, sql};
use crate::{Reader, Result, Writer};

/// An acknowledgement, and the fault as it was then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acknowledged {
    pub acknowledgement: Acknowledgement,
    pub kind: Kind,
    pub condition: Condition,
    /// How many of a connection's regions it covered.
    pub extent: usize,
    pub signature: String,
}

impl Reader {
    /// By the id of what has the fault.
    pub async fn acknowledgements(&mut self) -> Result<HashMap<String, Acknowledged>> {
        let rows = sql!("SELECT subject_id, body FROM acknowledgements").rows(self).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, parse(row, 1)?))).collect()
    }
}

impl Writer {
    /// `None` removes it. Announcing it is the caller's concern, who knows whose fault it is.
    pub async fn put_acknowledgement(
        &mut self,
        subject_id: &str,
        known: Option<&Acknowledged>,
    ) -> Result<()> {
        sql!("DELETE FROM acknowledgements WHERE subject_id = ?", subject_id).run(self).await?;
        if let Some(known) = known {
            let insert = sql!(
                "INSERT INTO acknowledgements (subject_id, body) VALUES (?, ?)",
                subject_id,
                json(known)?
            );
            insert.run(self).await?;
        }
        Ok(())
    }
}
