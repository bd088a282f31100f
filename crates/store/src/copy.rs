//! Whole copies of a SQLite store: into a file, and into PostgreSQL.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Connection, Row};

use crate::database::look_at;
use crate::sql::{Bound, Sql, sql};
use crate::{Error, Location, Reader, Result, Store, Writer, now};

/// The databases take some 30,000 values in a statement.
const ROWS_AT_ONCE: usize = 1000;
/// What a migration fills, and what only says which servers were running.
const LEFT_BEHIND: [&str; 4] = ["_sqlx_migrations", "write_turn", "servers", "leases"];

impl Store {
    /// Copies the file at `from`, as it is at one moment, into the empty file `to`. Its server need not stop.
    pub async fn snapshot(from: &Path, to: &Path) -> Result<()> {
        let mut source = look_into(from).await?;
        let to = to.to_str().ok_or(std::io::Error::from(std::io::ErrorKind::InvalidFilename))?;
        sqlx::query("VACUUM INTO ?").bind(to).execute(&mut source).await?;
        Ok(source.close().await?)
    }

    /// Makes a closed SQLite store one plain file, which can be read where nothing can be written beside it.
    pub async fn seal(path: &Path) -> Result<()> {
        let mut file = look_into(path).await?;
        sqlx::raw_sql("PRAGMA journal_mode = DELETE").execute(&mut file).await?;
        Ok(file.close().await?)
    }

    /// Reads every page of a SQLite store.
    pub async fn verify(&self) -> Result<()> {
        match sql!("PRAGMA quick_check(1)").texts(&mut self.read().await?).await?.pop() {
            Some(damage) if damage != "ok" => Err(Error::Copy(format!("the database is damaged: {damage}"))),
            _ => Ok(()),
        }
    }
}

impl Reader {
    pub async fn is_served(&mut self) -> Result<bool> {
        Ok(sql!("SELECT COUNT(*) FROM servers WHERE alive_until > ?", now()).number(self).await? > 0)
    }

    /// Copies this SQLite store into a PostgreSQL one that has nothing in it. Returns the number of rows.
    pub async fn copy_into(&mut self, target: &mut Writer) -> Result<i64> {
        target.be_patient();
        // Reading a large table may take longer than a server's turn to write is allowed to rest.
        sql!("SET LOCAL idle_in_transaction_session_timeout = 0").run(target).await?;
        let mut tables = sql!("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'")
            .texts(self)
            .await?;
        tables.retain(|name| !name.starts_with("sqlite_") && !LEFT_BEHIND.contains(&name.as_str()));
        for table in &tables {
            if count(target, table).await? > 0 {
                return Err(Error::Copy(
                    "the PostgreSQL database is already in use by Quarterdeck".to_owned(),
                ));
            }
        }
        let mut total = 0;
        for table in &tables {
            self.copy_table(table, target).await?;
            let (had, has) = (count(self, table).await?, count(target, table).await?);
            if had != has {
                return Err(Error::Copy(format!("only {has} of the {had} rows of {table} arrived")));
            }
            total += has;
        }
        self.copy_terms(target).await?;
        Ok(total)
    }

    async fn copy_table(&mut self, table: &str, target: &mut Writer) -> Result<()> {
        let described = sql!("SELECT name, type FROM pragma_table_info(?)", table).rows(self).await?;
        let columns: Vec<(String, String)> =
            described.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect::<Result<_>>()?;
        let names = Sql::names(columns.iter().map(|(name, _)| name.as_str()));
        let mut select = sql!("SELECT ");
        select.append(&names);
        sql!(select, " FROM ");
        select.append(&Sql::names([table]));
        let cell = |row: &AnyRow, index: usize, kind: &str| match kind {
            "TEXT" => row.try_get(index).map(Bound::Text),
            _ => row.try_get(index).map(Bound::Integer),
        };
        let mut batches = select.stream(self).try_chunks(ROWS_AT_ONCE);
        while let Some(rows) = batches.try_next().await.map_err(|failure| failure.1)? {
            let cells = rows
                .iter()
                .flat_map(|row| columns.iter().enumerate().map(move |(at, (_, kind))| cell(row, at, kind)));
            let mut insert = sql!("INSERT INTO ");
            insert.append(&Sql::names([table]));
            sql!(insert, " (");
            insert.append(&names);
            sql!(insert, ")");
            insert.rows_of(columns.len(), cells.collect::<sqlx::Result<_>>()?);
            insert.run(target).await?;
        }
        Ok(())
    }

    /// FTS5 keeps no text, so each task's terms are gathered from the index itself.
    async fn copy_terms(&mut self, target: &mut Writer) -> Result<()> {
        let vocabulary =
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.instances USING fts5vocab(main, task_terms, instance)";
        sqlx::raw_sql(vocabulary).execute(self.connection()).await?;
        let select = sql!("SELECT doc, string_agg(term, ' ') FROM temp.instances GROUP BY doc");
        let mut batches = select.stream(self).try_chunks(ROWS_AT_ONCE);
        while let Some(rows) = batches.try_next().await.map_err(|failure| failure.1)? {
            let terms = rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?)));
            target.put_terms(terms.collect::<Result<_>>()?).await?;
        }
        Ok(())
    }
}

impl Writer {
    /// Forgets what must not work a second time in a copy: sign-ins, one-time links, open plans and leases.
    pub async fn forget_the_moment(&mut self) -> Result<()> {
        for statement in [
            sql!("DELETE FROM sessions"),
            sql!("DELETE FROM links"),
            sql!("DELETE FROM pairings"),
            sql!("DELETE FROM plans WHERE task_id IS NULL"),
            sql!("DELETE FROM servers"),
        ] {
            statement.run(self).await?;
        }
        Ok(())
    }
}

async fn look_into(path: &Path) -> Result<AnyConnection> {
    let file = look_at(&Location::Sqlite(path.to_owned())).await?;
    Ok(file.ok_or(std::io::Error::from(std::io::ErrorKind::NotFound))?)
}

async fn count(reader: &mut Reader, table: &str) -> Result<i64> {
    let mut select = sql!("SELECT COUNT(*) FROM ");
    select.append(&Sql::names([table]));
    select.number(reader).await
}
