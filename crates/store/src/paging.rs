//! Paging by key: a page costs the same wherever it is, and rows that arrive meanwhile shift nothing.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use quarterdeck_core::api::{MAX_TOTAL, Page};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::sql::{Bound, Sql, json, sql};
use crate::{Error, Reader, Result};

#[derive(Clone, Debug)]
pub struct Paging {
    pub limit: u32,
    pub cursor: Option<String>,
}

impl Paging {
    pub fn first(limit: u32) -> Self {
        Self { limit, cursor: None }
    }

    /// For a list whose order is one number: where the page before ended.
    pub(crate) fn after(&self, order: &str) -> Result<Option<i64>> {
        match self.cursor.as_deref().map(|cursor| decode(cursor, order)).transpose()?.as_deref() {
            None => Ok(None),
            Some([Position::Integer(number)]) => Ok(Some(*number)),
            Some(_) => Err(Error::Cursor),
        }
    }

    pub(crate) fn cursor_at(order: &str, number: i64) -> Result<String> {
        encode(order, &[Position::Integer(number)])
    }
}

/// A column that is never null.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    Text(&'static str),
    Integer(&'static str),
}

impl Key {
    fn column(self) -> &'static str {
        let (Self::Text(column) | Self::Integer(column)) = self;
        column
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Position {
    Integer(i64),
    Text(String),
}

fn encode(order: &str, positions: &[Position]) -> Result<String> {
    Ok(URL_SAFE_NO_PAD.encode(json(&(order, positions))?))
}

fn decode(cursor: &str, order: &str) -> Result<Vec<Position>> {
    let bytes = URL_SAFE_NO_PAD.decode(cursor).map_err(|_| Error::Cursor)?;
    let (its_order, positions): (String, _) = serde_json::from_slice(&bytes).map_err(|_| Error::Cursor)?;
    if its_order == order { Ok(positions) } else { Err(Error::Cursor) }
}

pub(crate) struct Listing {
    pub columns: &'static str,
    /// From `FROM` to the end of the `WHERE` clause.
    pub source: Sql,
    /// The last one is unique.
    pub keys: Vec<Key>,
    pub descending: bool,
    pub counting: Counting,
}

/// What a page's total counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counting {
    All,
    /// Up to [`MAX_TOTAL`].
    Capped,
    Page,
}

impl Listing {
    pub async fn page<T>(
        self,
        reader: &mut Reader,
        paging: &Paging,
        convert: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Page<T>> {
        let mut select = sql!("SELECT ");
        sql!(select, self.columns);
        sql!(select, ", ");
        self.list_keys(&mut select, "");
        select.append(&self.source);
        if let Some(cursor) = &paging.cursor {
            self.start_after(&mut select, cursor)?;
        }
        sql!(select, " ORDER BY ");
        self.list_keys(&mut select, if self.descending { " DESC" } else { "" });
        sql!(select, " LIMIT ?", i64::from(paging.limit) + 1);

        let mut rows = select.rows(reader).await?;
        let more = rows.len() > paging.limit as usize;
        rows.truncate(paging.limit as usize);
        let next = rows.last().filter(|_| more).map(|row| self.cursor_at(row)).transpose()?;
        let total = if self.counting != Counting::Page && (more || paging.cursor.is_some()) {
            self.count(reader).await?
        } else {
            rows.len() as i64
        };
        let total_capped = self.counting == Counting::Capped && total > MAX_TOTAL;
        let items = rows.iter().map(convert).collect::<Result<_>>()?;
        let total = if total_capped { MAX_TOTAL } else { total };
        Ok(Page { items, total, total_capped, next, scanned_to: None })
    }

    async fn count(&self, reader: &mut Reader) -> Result<i64> {
        let mut count = sql!("SELECT COUNT(*) FROM (SELECT 1 AS one");
        count.append(&self.source);
        if self.counting == Counting::Capped {
            sql!(count, " LIMIT ?", MAX_TOTAL + 1);
        }
        sql!(count, ") AS counted");
        count.number(reader).await
    }

    fn list_keys(&self, statement: &mut Sql, suffix: &'static str) {
        for (index, key) in self.keys.iter().enumerate() {
            sql!(statement, if index == 0 { "" } else { ", " });
            sql!(statement, key.column());
            sql!(statement, suffix);
        }
    }

    /// Names the order, so that a cursor from another one is refused and not misread.
    fn order(&self) -> String {
        let direction = if self.descending { "-" } else { "+" };
        format!("{direction}{}", self.keys.first().map_or("", |key| key.column()))
    }

    fn cursor_at(&self, row: &AnyRow) -> Result<String> {
        let columns = (row.len() - self.keys.len()..).zip(&self.keys);
        let positions = columns.map(|(column, key)| match key {
            Key::Text(_) => row.try_get(column).map(Position::Text),
            Key::Integer(_) => row.try_get(column).map(Position::Integer),
        });
        let positions: Vec<Position> = positions.collect::<sqlx::Result<_>>()?;
        encode(&self.order(), &positions)
    }

    fn start_after(&self, statement: &mut Sql, cursor: &str) -> Result<()> {
        let positions = decode(cursor, &self.order())?;
        if positions.len() != self.keys.len() {
            return Err(Error::Cursor);
        }
        sql!(statement, " AND (");
        self.list_keys(statement, "");
        sql!(statement, if self.descending { ") < (" } else { ") > (" });
        for (index, pair) in self.keys.iter().zip(positions).enumerate() {
            let value: Bound = match pair {
                (Key::Text(_), Position::Text(text)) => text.into(),
                (Key::Integer(_), Position::Integer(number)) => number.into(),
                _ => return Err(Error::Cursor),
            };
            sql!(statement, if index == 0 { "?" } else { ", ?" }, value);
        }
        sql!(statement, ")");
        Ok(())
    }
}
