//! The word index: FTS5 in SQLite and a GIN index in PostgreSQL.

use std::collections::BTreeSet;
use std::ops::Range;

use quarterdeck_core::task::{Task, TaskState};

use super::{Searchable, gin};
use crate::sql::{Sql, json, numbers, sql};
use crate::{Reader, Result, Writer};

#[derive(Clone)]
pub(crate) enum Term {
    Whole(String),
    Prefix(String),
}

/// What a task is, as terms that no text has, so that a filter narrows a common word within the index.
#[derive(Clone, Copy)]
pub(crate) enum Facet {
    Cluster,
    /// What it acts on. A task of a cluster as a whole has the cluster too.
    Target,
    Kind,
    Origin,
    /// Only for states that [`Facet::has_state`].
    State,
}

impl Facet {
    /// The usual course of a task leaves the index alone.
    pub fn has_state(state: TaskState) -> bool {
        !state.is_open() && state != TaskState::Succeeded
    }

    pub fn term(self, value: &str) -> Term {
        Term::Whole(self.spell(value))
    }

    fn spell(self, value: &str) -> String {
        let plain: String = value.chars().filter(char::is_ascii_alphanumeric).take(60).collect();
        format!("_{}{}", self as u8, plain.to_ascii_lowercase())
    }

    pub(super) fn terms_of(task: &Task) -> impl Iterator<Item = String> {
        let cluster = task.cluster.as_deref();
        let facets = [
            (Self::Cluster, cluster),
            (Self::Target, Some(task.target.as_str())),
            (Self::Target, cluster.filter(|_| task.kind.starts_with("cluster."))),
            (Self::Kind, Some(task.kind.as_str())),
            (Self::Origin, Some(task.origin.as_str())),
            (Self::State, Self::has_state(task.state).then_some(task.state.as_str())),
        ];
        facets.into_iter().filter_map(|(facet, value)| Some(facet.spell(value?)))
    }
}

/// Wants one term from each list. Terms have no quotes in them, so nothing typed can act as an operator.
#[derive(Clone, Default)]
pub(crate) struct Lookup(Vec<Vec<Term>>);

impl Lookup {
    pub fn require_any(&mut self, terms: impl IntoIterator<Item = Term>) {
        self.0.push(terms.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn spell(&self, quote: char, [prefix, or, and]: [&str; 3]) -> String {
        let term = |term: &Term| match term {
            Term::Whole(text) => format!("{quote}{text}{quote}"),
            Term::Prefix(text) => format!("{quote}{text}{quote}{prefix}"),
        };
        let any = |terms: &Vec<Term>| format!("({})", terms.iter().map(term).collect::<Vec<_>>().join(or));
        self.0.iter().map(any).collect::<Vec<_>>().join(and)
    }
}

impl Reader {
    /// The last places in `range` whose tasks have what `lookup` wants, in no order.
    pub(crate) async fn propose(
        &mut self,
        lookup: &Lookup,
        range: &Range<i64>,
        limit: usize,
    ) -> Result<Vec<i64>> {
        if lookup.0.iter().any(Vec::is_empty) {
            return Ok(vec![]);
        }
        if !self.is_sqlite() {
            return gin::propose(self, &lookup.spell('\'', [":*", " | ", " & "]), range, limit).await;
        }
        let select = sql!(
            "SELECT string_agg(place, ',') FROM (
                 SELECT rowid AS place FROM task_terms WHERE task_terms MATCH ? AND rowid >= ? AND rowid < ?
                 ORDER BY rowid DESC LIMIT ?)",
            lookup.spell('"', ["*", " OR ", " AND "]),
            range.start,
            range.end,
            limit as i64,
        );
        numbers(select.row(self).await?.as_ref(), 0)
    }

    /// ` AND place IN (...)`, as one value however many they are.
    pub(crate) fn at_places(&mut self, places: &[i64]) -> Result<Sql> {
        let list = json(&places)?;
        Ok(if self.is_sqlite() {
            sql!(" AND place IN (SELECT value FROM json_each(?))", list)
        } else {
            sql!(" AND place = ANY (ARRAY(SELECT unnest(CAST(translate(?, '[]', '{}') AS BIGINT[]))))", list)
        })
    }
}

impl Writer {
    /// Replaces whatever the index has for these places.
    pub(crate) async fn index(&mut self, tasks: &[(i64, &Searchable)]) -> Result<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        let spaced = |text: &Searchable| text.terms.iter().map(String::as_str).collect::<Vec<_>>().join(" ");
        self.put_terms(tasks.iter().map(|(place, text)| (*place, spaced(text))).collect()).await?;
        let words: BTreeSet<&String> = tasks.iter().flat_map(|(_, text)| &text.words).collect();
        for some in Vec::from_iter(words).chunks(5000) {
            let mut insert = sql!("INSERT INTO words (word)");
            insert.values(some.iter().map(|word| [(*word).into()]));
            sql!(insert, " ON CONFLICT DO NOTHING");
            insert.run(self).await?;
        }
        Ok(())
    }

    /// For each place, its terms with spaces between them. There must be one.
    pub(crate) async fn put_terms(&mut self, places: Vec<(i64, String)>) -> Result<()> {
        let (mut insert, ending) = if self.is_sqlite() {
            (sql!("INSERT OR REPLACE INTO task_terms (rowid, terms)"), Sql::default())
        } else {
            let start = sql!(
                "INSERT INTO task_terms (place, terms)
                 SELECT place, array_to_tsvector(string_to_array(terms || ' _p' || place / ?, ' ')) FROM (",
                gin::PERIOD
            );
            (
                start,
                sql!(") AS given (place, terms) ON CONFLICT (place) DO UPDATE SET terms = excluded.terms"),
            )
        };
        insert.values(places.into_iter().map(|(place, terms)| [place.into(), terms.into()]));
        insert.append(&ending);
        insert.run(self).await.map(drop)
    }

    pub(crate) async fn unindex(&mut self, task_ids: &[&str]) -> Result<()> {
        let mut delete = sql!("DELETE FROM task_terms WHERE ");
        sql!(delete, if self.is_sqlite() { "rowid" } else { "place" });
        sql!(delete, " IN (SELECT place FROM tasks WHERE id");
        delete.among(task_ids.iter().copied());
        sql!(delete, ")");
        delete.run(self).await.map(drop)
    }
}
