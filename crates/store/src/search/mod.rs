//! Finding rows by words, in any letter case.
//!
//! Resources and audit entries are scanned. Tasks have a word index, which only proposes candidates: what
//! matches is decided by [`Words::require`], whether a task was proposed or scanned.

mod gin;
mod index;
mod names;
mod terms;
mod text;
mod words;

pub(crate) use index::{Facet, Lookup};
use quarterdeck_core::text::fold;
pub(crate) use text::Searchable;
pub(crate) use words::Words;

use crate::sql::{Sql, sql};

/// The text of a `search` column.
pub(crate) fn haystack<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    fold(&parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

/// Requires each word of `query` to occur in `column`.
pub(crate) fn require_words(statement: &mut Sql, column: &'static str, query: &str) {
    for pattern in patterns(query) {
        sql!(statement, " AND ");
        sql!(statement, column);
        sql!(statement, " LIKE ? ESCAPE '!'", pattern);
    }
}

/// One for each word.
pub(crate) fn patterns(query: &str) -> Vec<String> {
    fold(query).split_whitespace().map(containing).collect()
}

/// The `LIKE` pattern, with `!` as its escape, for text that has `word` in it.
fn containing(word: &str) -> String {
    format!("%{}%", word.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
}
