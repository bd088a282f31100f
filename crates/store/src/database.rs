//! Opens the database, migrates it, and hands out readers and writers.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Connection, SqlSafeStr, Transaction};

use crate::sql::sql;
use crate::{Error, Result};

/// A migration that has been released stays as it is; the next one corrects it.
const MIGRATIONS: &[(&str, &str)] = &[
    ("start", include_str!("../migrations/0001_start.sql")),
    ("feeds", include_str!("../migrations/0002_feeds.sql")),
    ("reports", include_str!("../migrations/0003_reports.sql")),
    ("notes", include_str!("../migrations/0004_notes.sql")),
    ("gaps", include_str!("../migrations/0005_gaps.sql")),
];

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A URL, which may hold a password.
    Postgres(String),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.postgres_url()) {
            (Self::Sqlite(path), _) => path.display().fmt(f),
            (_, Some(url)) => write!(f, "PostgreSQL at {}{}", url.host_str().unwrap_or_default(), url.path()),
            _ => f.write_str("PostgreSQL"),
        }
    }
}

impl Location {
    fn postgres_url(&self) -> Option<url::Url> {
        let Self::Postgres(url) = self else { return None };
        url.parse().ok()
    }
}

#[derive(Clone)]
pub struct Store {
    readers: AnyPool,
    /// One connection: this process's writers queue here in order, not in the database.
    writer: AnyPool,
}

impl Store {
    pub async fn open(location: &Location) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (url, settings, text) = match location {
            Location::Sqlite(path) => {
                create_private(path)?;
                // A step's claim must outlast a power cut, or the step could be sent twice.
                let settings =
                    "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
                (sqlite_url(path)?, settings, "TEXT")
            }
            // A server that freezes during its turn to write must not stop the others for long.
            // Text sorts by its bytes, as in SQLite, whatever the database's locale.
            Location::Postgres(url) => (
                url.clone(),
                "SET idle_in_transaction_session_timeout = '10s'; SET client_min_messages = warning",
                "TEXT COLLATE \"C\"",
            ),
        };
        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(Duration::from_secs(15))
                .after_connect(move |connection, _| {
                    Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
                })
        };

        // A pool hides the reason for a failed connection behind a timeout; a direct one tells at once.
        let mut first = AnyConnection::connect(&url).await?;
        sqlx::raw_sql(settings).execute(&mut first).await?;
        migrate(&mut first, text).await?;
        first.close().await?;
        Ok(Self { readers: pool(6).connect_lazy(&url)?, writer: pool(1).connect_lazy(&url)? })
    }

    /// Whether the database could be opened, without making or changing it.
    pub async fn probe(location: &Location) -> Result<()> {
        sqlx::any::install_default_drivers();
        let url = match location {
            Location::Sqlite(path) if path.exists() => sqlite_url(path)?,
            Location::Sqlite(path) => {
                return Ok(path.parent().map(std::fs::read_dir).transpose().map(drop)?);
            }
            Location::Postgres(url) => url.clone(),
        };
        let mut connection = AnyConnection::connect(&url).await?;
        // SQLite opens any file, and only finds out that it is no database when it reads it.
        if matches!(location, Location::Sqlite(_)) {
            sqlx::raw_sql("PRAGMA schema_version").execute(&mut connection).await?;
        }
        Ok(connection.close().await?)
    }

    pub async fn read(&self) -> Result<Reader> {
        Ok(Reader(Handle::Plain(self.readers.acquire().await?)))
    }

    /// Waits for the turn to write. Dropping the writer without [`Writer::commit`] undoes its work.
    /// Never ask for a second one, or call a provider, while holding it.
    pub async fn write(&self) -> Result<Writer> {
        let mut writer = Writer(Reader(Handle::Transaction(self.writer.begin().await?)));
        sql!("UPDATE write_turn SET turns = turns + 1").run(&mut writer).await?;
        Ok(writer)
    }

    /// Whether the database answers, told before a load balancer's probe gives up.
    pub async fn ping(&self) -> Result<()> {
        let ping =
            async { sql!("SELECT turns FROM write_turn").number(&mut self.read().await?).await.map(drop) };
        tokio::time::timeout(Duration::from_secs(2), ping).await.map_err(|_| sqlx::Error::PoolTimedOut)?
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

fn sqlite_url(path: &Path) -> std::io::Result<String> {
    let file = url::Url::from_file_path(std::fs::canonicalize(path)?);
    Ok(format!("sqlite://{}", file.map_err(|()| std::io::ErrorKind::InvalidFilename)?.path()))
}

/// The file holds password hashes and the whole estate, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<()> {
    // Closing any handle to the file would drop the locks that SQLite holds on it in this process.
    if path.exists() {
        return Ok(());
    }
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path).map(drop)
}

async fn migrate(connection: &mut AnyConnection, text_type: &str) -> Result<()> {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, script))| {
        let script = AssertSqlSafe(script.replace("TEXT", text_type)).into_sql_str();
        Migration::new(version, (*name).into(), MigrationType::Simple, script, false)
    });
    Migrator::with_migrations(migrations.collect()).run_direct(None, connection, false).await.map_err(
        |error| match error {
            MigrateError::VersionMissing(_) => Error::Newer,
            other => Error::Migration(other),
        },
    )
}

enum Handle {
    Plain(PoolConnection<Any>),
    Transaction(Transaction<'static, Any>),
}

pub struct Reader(Handle);

impl Reader {
    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.0 {
            Handle::Plain(connection) => connection,
            Handle::Transaction(transaction) => transaction,
        }
    }
}

pub struct Writer(Reader);

impl Writer {
    pub async fn commit(self) -> Result<()> {
        if let Handle::Transaction(transaction) = self.0.0 {
            transaction.commit().await?;
        }
        Ok(())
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
