//! A statement put together from fixed text and bound values. Nothing else reaches the database.

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use quarterdeck_core::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AssertSqlSafe, Row};

use crate::{Reader, Result};

#[derive(Clone)]
pub(crate) enum Bound {
    Text(Option<String>),
    Integer(Option<i64>),
}

macro_rules! binds {
    ($($type:ty => |$value:ident| $bound:expr;)+) => {
        $(impl From<$type> for Bound {
            fn from($value: $type) -> Self {
                $bound
            }
        })+
    };
}

binds! {
    // PostgreSQL cannot hold a NUL.
    Option<&str> => |text| Self::Text(text.map(|text| text.replace('\0', "\u{fffd}")));
    &str => |text| Some(text).into();
    &String => |text| text.as_str().into();
    String => |text| text.as_str().into();
    i64 => |number| Self::Integer(Some(number));
    bool => |flag| i64::from(flag).into();
    Time => |time| time.millis().into();
    Option<Time> => |time| Self::Integer(time.map(Time::millis));
}

/// `sql!("... ? ...", value)` starts a statement; `sql!(statement, "... ? ...", value)` extends one.
macro_rules! sql {
    ($text:literal $(, $value:expr)* $(,)?) => {{
        let mut statement = $crate::sql::Sql::default();
        statement.push($text, vec![$($crate::sql::Bound::from($value)),*]);
        statement
    }};
    ($statement:ident, $text:expr $(, $value:expr)* $(,)?) => {
        $statement.push($text, vec![$($crate::sql::Bound::from($value)),*])
    };
}

pub(crate) use sql;

#[derive(Clone, Default)]
pub(crate) struct Sql {
    text: String,
    values: Vec<Bound>,
}

impl Sql {
    /// The text is `'static` so that nobody's input can become part of it.
    pub fn push(&mut self, text: &'static str, values: Vec<Bound>) {
        self.text.push_str(text);
        self.values.extend(values);
    }

    /// Names of tables or columns, from the schema.
    pub fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let quoted: Vec<String> =
            names.into_iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).collect();
        Self { text: quoted.join(", "), values: vec![] }
    }

    pub fn append(&mut self, other: &Sql) {
        self.text.push_str(&other.text);
        self.values.extend_from_slice(&other.values);
    }

    /// Adds ` IN (...)`. An empty list matches nothing.
    pub fn among<T: Into<Bound>>(&mut self, values: impl IntoIterator<Item = T>) {
        let values: Vec<Bound> = values.into_iter().map(Into::into).collect();
        let marks = if values.is_empty() { "''".to_owned() } else { vec!["?"; values.len()].join(", ") };
        self.append(&Sql { text: format!(" IN ({marks})"), values });
    }

    /// Adds ` VALUES (...), (...)`. There must be a row.
    pub fn values<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Bound; N]>) {
        self.rows_of(N, rows.into_iter().flatten().collect());
    }

    /// The same, from the cells of one row after another.
    pub fn rows_of(&mut self, width: usize, values: Vec<Bound>) {
        let row = format!("({})", vec!["?"; width].join(", "));
        self.append(&Sql { text: format!(" VALUES {}", vec![row; values.len() / width].join(", ")), values });
    }

    fn query(self, reader: &mut Reader) -> Query<'static, Any, AnyArguments> {
        let mut text = self.text;
        // SQLite takes `$1` too, but looks each one up among all the others.
        if !reader.is_sqlite() {
            let mut pieces = text.split('?');
            let mut numbered = pieces.next().unwrap_or_default().to_owned();
            numbered.extend((1..).zip(pieces).map(|(number, piece)| format!("${number}{piece}")));
            text = numbered;
        }
        self.values.into_iter().fold(sqlx::query(AssertSqlSafe(text)), |query, value| match value {
            Bound::Text(text) => query.bind(text),
            Bound::Integer(number) => query.bind(number),
        })
    }

    /// Returns the number of rows affected.
    pub async fn run(self, reader: &mut Reader) -> Result<u64> {
        Ok(reader.patience().wait_for(self.query(reader).execute(reader.connection())).await?.rows_affected())
    }

    pub async fn rows(self, reader: &mut Reader) -> Result<Vec<AnyRow>> {
        reader.patience().wait_for(self.query(reader).fetch_all(reader.connection())).await
    }

    pub fn stream(self, reader: &mut Reader) -> BoxStream<'_, sqlx::Result<AnyRow>> {
        self.query(reader).fetch(reader.connection())
    }

    /// Hands over each row as it comes, so that many are never held both as text and parsed.
    pub async fn each(self, reader: &mut Reader, mut take: impl FnMut(&AnyRow) -> Result<()>) -> Result<()> {
        let patience = reader.patience();
        let mut rows = self.stream(reader);
        while let Some(row) = patience.wait_for(rows.try_next()).await? {
            take(&row)?;
        }
        Ok(())
    }

    pub async fn row(self, reader: &mut Reader) -> Result<Option<AnyRow>> {
        Ok(self.rows(reader).await?.pop())
    }

    /// The first column of the only row; 0 if there is none.
    pub async fn number(self, reader: &mut Reader) -> Result<i64> {
        Ok(self.row(reader).await?.map(|row| row.try_get(0)).transpose()?.unwrap_or(0))
    }

    /// The text in each row's first column.
    pub async fn texts(self, reader: &mut Reader) -> Result<Vec<String>> {
        self.rows(reader).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The JSON in each row's first column.
    pub async fn bodies<T: DeserializeOwned>(self, reader: &mut Reader) -> Result<Vec<T>> {
        self.rows(reader).await?.iter().map(|row| parse(row, 0)).collect()
    }

    pub async fn body<T: DeserializeOwned>(self, reader: &mut Reader) -> Result<Option<T>> {
        Ok(self.bodies(reader).await?.pop())
    }
}

/// The numbers that `string_agg` joined with commas. Thousands cost far less this way than as rows.
pub(crate) fn numbers(row: Option<&AnyRow>, column: usize) -> Result<Vec<i64>> {
    let joined: Option<String> = row.map(|row| row.try_get(column)).transpose()?.flatten();
    Ok(serde_json::from_str(&format!("[{}]", joined.unwrap_or_default()))?)
}

pub(crate) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

pub(crate) fn parse<T: DeserializeOwned>(row: &AnyRow, column: usize) -> Result<T> {
    Ok(serde_json::from_str(&row.try_get::<String, _>(column)?)?)
}
