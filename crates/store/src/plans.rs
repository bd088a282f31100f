//! Plans, from being shown to being applied.

use quarterdeck_core::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Row;

use crate::sql::{json, parse, sql};
use crate::{Reader, Result, Writer};

#[derive(Clone, Debug, PartialEq)]
pub struct PlanRecord<T> {
    pub id: String,
    pub expires_at: Time,
    /// The task that it became. Applying it again gives the same one.
    pub task_id: Option<String>,
    pub body: T,
}

impl Reader {
    pub async fn plan<T: DeserializeOwned>(&mut self, id: &str) -> Result<Option<PlanRecord<T>>> {
        let Some(row) =
            sql!("SELECT expires_at, task_id, body FROM plans WHERE id = ?", id).row(self).await?
        else {
            return Ok(None);
        };
        let expires_at = Time::from_millis(row.try_get(0)?);
        Ok(Some(PlanRecord {
            id: id.to_owned(),
            expires_at,
            task_id: row.try_get(1)?,
            body: parse(&row, 2)?,
        }))
    }
}

impl Writer {
    pub async fn put_plan<T: Serialize>(&mut self, plan: &PlanRecord<T>) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO plans (id, expires_at, task_id, body) VALUES (?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET task_id = excluded.task_id",
            &plan.id,
            plan.expires_at,
            plan.task_id.as_deref(),
            json(&plan.body)?,
        );
        upsert.run(self).await.map(drop)
    }

    /// Forgets the plans that expired before `time` without being applied.
    pub async fn forget_plans(&mut self, time: Time) -> Result<()> {
        sql!("DELETE FROM plans WHERE task_id IS NULL AND expires_at < ?", time).run(self).await.map(drop)
    }
}
