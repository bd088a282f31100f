//! Which release a database is from, and bringing it up to date.

use std::cmp::Ordering;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, SqlSafeStr};

use crate::database::look_at;
use crate::{Error, Location, Result, Store};

/// A migration that has been released stays as it is; the next one corrects it.
pub(crate) const MIGRATIONS: &[(&str, &str)] = &[
    ("start", include_str!("../migrations/0001_start.sql")),
    ("feeds", include_str!("../migrations/0002_feeds.sql")),
    ("reports", include_str!("../migrations/0003_reports.sql")),
    ("notes", include_str!("../migrations/0004_notes.sql")),
    ("gaps", include_str!("../migrations/0005_gaps.sql")),
    ("search", include_str!("../migrations/0006_search.sql")),
    ("walls", include_str!("../migrations/0007_walls.sql")),
    ("teams", include_str!("../migrations/0008_teams.sql")),
    ("scale", include_str!("../migrations/0009_scale.sql")),
];

/// What the migration of the same name goes on to do in SQLite, and in PostgreSQL.
const DIALECTS: &[(&str, &str, &str)] = &[
    (
        "search",
        include_str!("../migrations/0006_search.sqlite.sql"),
        include_str!("../migrations/0006_search.postgres.sql"),
    ),
    (
        "scale",
        include_str!("../migrations/0009_scale.sqlite.sql"),
        include_str!("../migrations/0009_scale.postgres.sql"),
    ),
];

/// Which release a database is from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    Nothing,
    Older,
    Current,
}

impl Store {
    /// What is in the database, found out without making or changing it. One from a newer release is an error.
    pub async fn probe(location: &Location) -> Result<Found> {
        let Some(mut reader) = look_at(location).await? else { return Ok(Found::Nothing) };
        let tables = match location {
            Location::Sqlite(_) => "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'",
            Location::Postgres(_) => "SELECT COUNT(to_regclass('_sqlx_migrations'))",
        };
        let version: i64 = match sqlx::query_scalar(tables).fetch_one(&mut reader).await? {
            0_i64 => 0,
            _ => {
                sqlx::query_scalar("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations")
                    .fetch_one(&mut reader)
                    .await?
            }
        };
        reader.close().await?;
        match version.cmp(&(MIGRATIONS.len() as i64)) {
            _ if version == 0 => Ok(Found::Nothing),
            Ordering::Less => Ok(Found::Older),
            Ordering::Equal => Ok(Found::Current),
            Ordering::Greater => Err(Error::Newer),
        }
    }
}

pub(crate) async fn migrate(connection: &mut AnyConnection, location: &Location, count: usize) -> Result<()> {
    let migrations = (1..).zip(MIGRATIONS).take(count).map(|(version, (name, script))| {
        let (_, sqlite, postgres) = DIALECTS.iter().find(|own| own.0 == *name).copied().unwrap_or_default();
        let script = AssertSqlSafe(match location {
            Location::Sqlite(_) => format!("{script}{sqlite}"),
            // Text sorts by its bytes, as in SQLite, whatever the database's locale.
            Location::Postgres(_) => script.replace("TEXT", "TEXT COLLATE \"C\"") + postgres,
        })
        .into_sql_str();
        Migration::new(version, (*name).into(), MigrationType::Simple, script, false)
    });
    Migrator::with_migrations(migrations.collect()).run_direct(None, connection, false).await.map_err(
        |error| match error {
            MigrateError::VersionMissing(_) => Error::Newer,
            other => Error::Migration(other),
        },
    )
}
