//! Private databases for tests, and ways to look into them and break them.

use std::path::Path;

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};

use crate::sql::sql;
use crate::{Location, Result, Store, new_id};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

/// A new, empty database. `None`, with a note, when there is no PostgreSQL to make one in.
pub async fn fresh(backend: Backend, dir: &Path) -> Option<Location> {
    if backend == Backend::Sqlite {
        return Some(Location::Sqlite(dir.join("quarterdeck.db")));
    }
    let Ok(server) = std::env::var("QUARTERDECK_TEST_POSTGRES") else {
        assert!(std::env::var_os("CI").is_none(), "QUARTERDECK_TEST_POSTGRES is not set");
        // Straight to the stream, since the test harness hides what `eprintln!` writes.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: QUARTERDECK_TEST_POSTGRES is not set\n",
        );
        return None;
    };
    let name = new_id("test");
    let mut admin = PgConnection::connect(&server).await.expect("PostgreSQL answers");
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
        .execute(&mut admin)
        .await
        .expect("a database is made");
    let mut url: url::Url = server.parse().expect("QUARTERDECK_TEST_POSTGRES is a URL");
    url.set_path(&name);
    Some(Location::Postgres(url.into()))
}

/// Makes the database as the first `migrations` left it, and runs `script` on that.
pub async fn as_of_migration(location: &Location, migrations: usize, script: &str) -> Result<()> {
    let mut connection = crate::database::connect(location).await?;
    crate::schema::migrate(&mut connection, location, migrations).await?;
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}

impl Store {
    /// Runs any statement, to set up a fault.
    pub async fn tamper(&self, statement: &'static str) -> Result<()> {
        let mut writer = self.write().await?;
        sqlx::raw_sql(statement).execute(writer.connection()).await?;
        writer.commit().await
    }

    /// Every text in every table.
    pub async fn dump(&self) -> Result<String> {
        let mut reader = self.read().await?;
        let is_sqlite = reader.is_sqlite();
        let tables = match is_sqlite {
            true => sql!("SELECT name FROM sqlite_master WHERE type = 'table'"),
            false => sql!("SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = 'public'"),
        };
        let mut text = String::new();
        for table in tables.rows(&mut reader).await? {
            let name: String = table.try_get(0)?;
            if name == "_sqlx_migrations" {
                continue;
            }
            let cells = match is_sqlite {
                true => format!("SELECT * FROM {name}"),
                // The driver cannot read the word index's type.
                false => format!("SELECT cell.value FROM {name} t, jsonb_each_text(to_jsonb(t)) cell"),
            };
            for row in sqlx::query(AssertSqlSafe(cells)).fetch_all(reader.connection()).await? {
                text.extend(
                    (0..row.len())
                        .filter_map(|column| row.try_get::<String, _>(column).ok())
                        .map(|cell| cell + "\n"),
                );
            }
        }
        Ok(text)
    }
}

/// Declares one test for each database from `async fn name(backend: Backend)`.
#[macro_export]
macro_rules! on_both_databases {
    ($($name:ident),+ $(,)?) => {
        $(mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::testing::Backend::Sqlite).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                super::$name($crate::testing::Backend::Postgres).await;
            }
        })+
    };
}
