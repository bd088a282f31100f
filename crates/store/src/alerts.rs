//! What each webhook has been told, and the outbox of what it is yet to be told.

use quarterdeck_core::api::{Alert, Collection, Delivery, Page};
use quarterdeck_core::time::Time;
use serde::{Deserialize, Serialize};

use crate::paging::{Counting, Key, Listing};
use crate::sql::{json, parse, sql};
use crate::{Paging, Reader, Result, Writer};

/// A fault that has not recovered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub alert: Alert,
    /// Whether another alert stood for it, so that neither it nor its recovery is sent.
    pub silent: bool,
    /// How bad it was when it was last told.
    pub level: i64,
}

impl Reader {
    pub async fn raised(&mut self, webhook: &str) -> Result<Vec<Raised>> {
        sql!("SELECT body FROM alerts WHERE webhook = ?", webhook).bodies(self).await
    }

    /// The oldest that is due. A recovery is never due while its fault is waiting.
    pub async fn next_delivery(&mut self, webhook: &str, now: Time) -> Result<Option<Delivery>> {
        let select = sql!(
            "SELECT body FROM outbox o WHERE webhook = ? AND due_at IS NOT NULL AND due_at <= ? AND NOT EXISTS (
                 SELECT 1 FROM outbox e
                 WHERE e.webhook = o.webhook AND e.alert_key = o.alert_key AND e.id < o.id AND e.due_at IS NOT NULL)
             ORDER BY id LIMIT 1",
            webhook,
            now
        );
        select.body(self).await
    }

    pub async fn count_undelivered(&mut self, webhook: &str) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM outbox WHERE webhook = ? AND due_at IS NOT NULL", webhook)
            .number(self)
            .await
    }

    /// Newest first.
    pub async fn deliveries(&mut self, paging: &Paging) -> Result<Page<Delivery>> {
        let (source, keys) = (sql!(" FROM outbox WHERE 1 = 1"), vec![Key::Text("id")]);
        let listing = Listing { columns: "body", source, keys, descending: true, counting: Counting::Capped };
        listing.page(self, paging, |row| parse(row, 0)).await
    }
}

impl Writer {
    /// `None` removes it.
    pub async fn put_raised(&mut self, webhook: &str, key: &str, raised: Option<&Raised>) -> Result<()> {
        sql!("DELETE FROM alerts WHERE webhook = ? AND alert_key = ?", webhook, key).run(self).await?;
        if let Some(raised) = raised {
            sql!(
                "INSERT INTO alerts (webhook, alert_key, body) VALUES (?, ?, ?)",
                webhook,
                key,
                json(raised)?
            )
            .run(self)
            .await?;
        }
        Ok(())
    }

    /// `due_at` is when to try it next, if ever.
    pub async fn put_delivery(&mut self, delivery: &Delivery, due_at: Option<Time>) -> Result<()> {
        let upsert = sql!(
            "INSERT INTO outbox (id, webhook, alert_key, made_at, due_at, body) VALUES (?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at, body = excluded.body",
            &delivery.alert.id,
            &delivery.webhook,
            &delivery.alert.key,
            delivery.alert.at,
            due_at,
            json(delivery)?,
        );
        upsert.run(self).await?;
        self.announce("", Collection::Alerts).await
    }

    pub async fn forget_deliveries(&mut self, made_before: Time) -> Result<()> {
        sql!("DELETE FROM outbox WHERE made_at < ?", made_before).run(self).await.map(drop)
    }
}
