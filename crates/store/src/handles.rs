//! A connection in use: for reading, or inside the one transaction that may write.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, Transaction};

use crate::{Error, Result};

/// For PostgreSQL's answer to a statement.
const PATIENCE: Duration = Duration::from_secs(30);
/// The same, for one that may rewrite the whole history.
const LONG_PATIENCE: Duration = Duration::from_secs(60 * 60);

enum Handle {
    Plain(PoolConnection<Any>),
    Transaction(Transaction<'static, Any>),
}

pub struct Reader {
    handle: Handle,
    patience: Patience,
}

/// How long an answer is waited for. A file on this machine cannot go silent, so SQLite has no limit.
#[derive(Clone, Copy)]
pub(crate) struct Patience(Option<Duration>);

impl Patience {
    fn with(connection: &AnyConnection) -> Self {
        Self((connection.backend_name() != "SQLite").then_some(PATIENCE))
    }

    pub async fn wait_for<T>(self, answer: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let Some(limit) = self.0 else { return Ok(answer.await?) };
        let silence = || std::io::Error::new(std::io::ErrorKind::TimedOut, format!("no answer in {limit:?}"));
        Ok(tokio::time::timeout(limit, answer).await.map_err(|_| Error::Database(silence().into()))??)
    }
}

impl Reader {
    pub(crate) fn new(connection: PoolConnection<Any>) -> Self {
        Self { patience: Patience::with(&connection), handle: Handle::Plain(connection) }
    }

    pub(crate) fn is_sqlite(&mut self) -> bool {
        self.connection().backend_name() == "SQLite"
    }

    /// An `INDEXED BY` clause for SQLite, which has no statistics to choose by. PostgreSQL is left to choose.
    pub(crate) fn indexed(&mut self, clause: &'static str) -> &'static str {
        if self.is_sqlite() { clause } else { "" }
    }

    pub(crate) fn patience(&self) -> Patience {
        self.patience
    }

    pub(crate) fn be_patient(&mut self) {
        self.patience.0 = self.patience.0.and(Some(LONG_PATIENCE));
    }

    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.handle {
            Handle::Plain(connection) => connection,
            Handle::Transaction(transaction) => transaction,
        }
    }
}

pub struct Writer(Reader);

impl Writer {
    pub(crate) async fn begin(connection: PoolConnection<Any>) -> Result<Self> {
        let patience = Patience::with(&connection);
        let transaction = patience.wait_for(Transaction::begin(connection, None)).await?;
        Ok(Self(Reader { handle: Handle::Transaction(transaction), patience }))
    }

    pub async fn commit(self) -> Result<()> {
        match self.0.handle {
            Handle::Transaction(transaction) => self.0.patience.wait_for(transaction.commit()).await,
            Handle::Plain(_) => Ok(()),
        }
    }
}

impl Deref for Writer {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}

impl DerefMut for Writer {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.0
    }
}
