//! Finding rows by words, in any letter case.

use quarterdeck_core::text::fold;

use crate::sql::{Sql, sql};

/// The text of a `search` column.
pub(crate) fn haystack<'a>(parts: impl IntoIterator<Item = Option<&'a str>>) -> String {
    fold(&parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}

/// Requires each word of `query` to occur in `column`.
pub(crate) fn require_words(statement: &mut Sql, column: &'static str, query: &str) {
    for word in fold(query).split_whitespace() {
        let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        sql!(statement, " AND ");
        sql!(statement, column);
        sql!(statement, " LIKE ? ESCAPE '!'", format!("%{literal}%"));
    }
}
