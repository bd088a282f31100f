//! Opens the database, and hands out readers and writers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::{AnyConnection, Connection};

use crate::pool::Pool;
use crate::schema::{MIGRATIONS, migrate};
use crate::sql::sql;
use crate::{Reader, Result, Writer};

/// A step's claim must outlast a power cut, or the step could be sent twice.
const SQLITE_SETTINGS: &str =
    "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";

/// A server that freezes during its turn to write must not stop the others for long. The best index depends on
/// the values asked for, so no plan is reused. Compiling a query, or starting workers, takes longer than ours run.
const POSTGRES_SETTINGS: &str =
    "SET idle_in_transaction_session_timeout = '10s'; SET client_min_messages = warning;
    SET plan_cache_mode = force_custom_plan; SET jit = off; SET max_parallel_workers_per_gather = 0";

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
    readers: Pool,
    /// One connection: this process's writers queue here in order, not in the database.
    writer: Pool,
}

impl Store {
    pub async fn open(location: &Location) -> Result<Self> {
        // First, since even a connection's settings may change the file.
        Self::probe(location).await?;
        let mut first = connect(location).await?;
        migrate(&mut first, location, MIGRATIONS.len()).await?;
        first.close().await?;

        let (url, settings) = url_and_settings(location)?;
        let store = Self { readers: Pool::new(&url, settings, 6)?, writer: Pool::new(&url, settings, 1)? };
        store.index_old_names().await?;
        store.index_old_tasks().await?;
        Ok(store)
    }

    pub async fn read(&self) -> Result<Reader> {
        Ok(Reader::new(self.readers.acquire().await?))
    }

    /// Waits for the turn to write. Dropping the writer without [`Writer::commit`] undoes its work.
    /// Never ask for a second one, or call a provider, while holding it.
    pub async fn write(&self) -> Result<Writer> {
        let mut writer = Writer::begin(self.writer.acquire().await?).await?;
        sql!("UPDATE write_turn SET turns = turns + 1").run(&mut writer).await?;
        Ok(writer)
    }

    /// Readies the database for queries after very many tasks were added at once. PostgreSQL would get round to it.
    pub async fn settle(&self) -> Result<()> {
        let mut reader = self.read().await?;
        let script = if reader.is_sqlite() {
            "INSERT INTO task_terms (task_terms) VALUES ('optimize'); PRAGMA wal_checkpoint(TRUNCATE)"
        } else {
            "VACUUM ANALYZE tasks, task_terms, words, names"
        };
        Ok(sqlx::raw_sql(script).execute(reader.connection()).await.map(drop)?)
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

fn url_and_settings(location: &Location) -> Result<(String, &'static str)> {
    Ok(match location {
        Location::Sqlite(path) => {
            create_private(path)?;
            (sqlite_url(path)?, SQLITE_SETTINGS)
        }
        Location::Postgres(url) => (url.clone(), POSTGRES_SETTINGS),
    })
}

/// A connection that has none of our settings. `None` for a file that has yet to be made.
pub(crate) async fn look_at(location: &Location) -> Result<Option<AnyConnection>> {
    sqlx::any::install_default_drivers();
    let url = match location {
        Location::Sqlite(path) if path.exists() => sqlite_url(path)?,
        Location::Sqlite(path) => {
            return Ok(path.parent().map(std::fs::read_dir).transpose().map(|_| None)?);
        }
        Location::Postgres(url) => url.clone(),
    };
    Ok(Some(AnyConnection::connect(&url).await?))
}

/// A pool hides the reason for a failed connection behind a timeout; a direct one tells at once.
pub(crate) async fn connect(location: &Location) -> Result<AnyConnection> {
    sqlx::any::install_default_drivers();
    let (url, settings) = url_and_settings(location)?;
    let mut connection = AnyConnection::connect(&url).await?;
    sqlx::raw_sql(settings).execute(&mut connection).await?;
    Ok(connection)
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
