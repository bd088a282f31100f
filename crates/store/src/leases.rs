//! Which server does a connection's background work.

use quarterdeck_core::time::Time;

use crate::sql::sql;
use crate::{Reader, Result, Writer};

impl Reader {
    /// The epoch of the lease, if `server` holds it. The epoch rises each time the holder changes.
    pub async fn lease_epoch(&mut self, connection_id: &str, server: &str) -> Result<Option<i64>> {
        let epoch =
            sql!("SELECT epoch FROM leases WHERE connection_id = ? AND holder = ?", connection_id, server);
        Ok(Some(epoch.number(self).await?).filter(|epoch| *epoch > 0))
    }

    /// Whether a living server holds the lease.
    pub async fn is_leased(&mut self, connection_id: &str, now: Time) -> Result<bool> {
        let holders = sql!(
            "SELECT COUNT(*) FROM leases l JOIN servers s ON s.id = l.holder WHERE l.connection_id = ? AND s.alive_until > ?",
            connection_id,
            now,
        );
        Ok(holders.number(self).await? > 0)
    }

    pub async fn is_alive(&mut self, server: &str, now: Time) -> Result<bool> {
        Ok(sql!("SELECT COUNT(*) FROM servers WHERE id = ? AND alive_until > ?", server, now)
            .number(self)
            .await?
            > 0)
    }
}

impl Writer {
    /// Says that `server` lives, and forgets the servers that have stopped saying so.
    pub async fn keep_alive(&mut self, server: &str, now: Time, until: Time) -> Result<()> {
        sql!("DELETE FROM servers WHERE id = ? OR alive_until <= ?", server, now).run(self).await?;
        sql!("INSERT INTO servers (id, alive_until) VALUES (?, ?)", server, until).run(self).await.map(drop)
    }

    /// Frees the server's leases at once.
    pub async fn retire(&mut self, server: &str) -> Result<()> {
        sql!("DELETE FROM servers WHERE id = ?", server).run(self).await.map(drop)
    }

    /// Frees one lease. Its epoch goes on rising.
    pub async fn give_up_lease(&mut self, connection_id: &str, server: &str) -> Result<()> {
        sql!("UPDATE leases SET holder = '' WHERE connection_id = ? AND holder = ?", connection_id, server)
            .run(self)
            .await
            .map(drop)
    }

    /// Takes the lease unless a living server has it. Returns its epoch if `server` now holds it.
    pub async fn take_lease(&mut self, connection_id: &str, server: &str) -> Result<Option<i64>> {
        let take = sql!(
            "INSERT INTO leases (connection_id, holder, epoch) VALUES (?, ?, 1)
             ON CONFLICT (connection_id) DO UPDATE SET holder = excluded.holder, epoch = leases.epoch + 1
             WHERE leases.holder NOT IN (SELECT id FROM servers)",
            connection_id,
            server,
        );
        take.run(self).await?;
        self.lease_epoch(connection_id, server).await
    }
}
