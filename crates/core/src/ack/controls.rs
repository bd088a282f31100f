//! Controls and fields that several of ACK's forms use.

use crate::document::last_key;
use crate::facts::Choice;
use crate::form::{Control, Field, MAX_LINES, MAX_TEXT};

pub const NAME: Control = Control::Text { max_len: 63 };
pub const TEXT: Control = Control::Text { max_len: MAX_TEXT };
pub const SCRIPT: Control = Control::Base64 { max_len: MAX_LINES };
pub const WORDS: Control = Control::Many { choices: vec![], open: true };
/// For a number whose limits are ACK's to enforce.
pub const COUNT: Control = Control::at_least(0);

/// One of these values, each with its hint.
pub fn hinted(values: &[(&str, &str)], open: bool) -> Control {
    let choices = values.iter().map(|(value, hint)| Choice::new(value, value).hint(hint));
    Control::One { choices: choices.collect(), open }
}

pub fn rows(noun: &str, fields: Vec<Field>) -> Control {
    Control::Rows { noun: noun.to_owned(), fields }
}

/// Fields that scripts may give and no form draws: for each control, its paths below `parent`, apart by spaces.
pub fn scripted(parent: &str, table: &[(Control, &str)]) -> Vec<Field> {
    let paths =
        table.iter().flat_map(|(control, paths)| paths.split_whitespace().map(move |at| (control, at)));
    let field = |(control, path): (&Control, &str)| {
        let path = format!("{parent}/{path}");
        Field::new(&path, &path.trim_start_matches('/').replace('/', "."), control.clone()).api_only()
    };
    paths.map(field).collect()
}

/// The same, for a list of objects.
pub fn scripted_rows(table: &[(Control, &str)]) -> Control {
    rows("entry", scripted("", table))
}

/// Fields that are not drawn, but tell a script why it cannot set them.
pub fn refused(paths: &str, reason: &str) -> Vec<Field> {
    let field = |path| Field::new(path, &last_key(path), TEXT).fixed(reason).api_only();
    paths.split_whitespace().map(field).collect()
}
