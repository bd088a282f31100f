//! Puts other people's text into Markdown as text. Each piece loses what looks like a secret on the way.
//!
//! Reports are often read unrendered, so only what could become markup is escaped.

use quarterdeck_providers::without_secrets;

/// For the middle of a line.
pub fn text(said: &str) -> String {
    escaped(&one_line(said))
}

/// For a person or a token, whose `token:ci` would pass for a secret.
pub fn name(name: &str) -> String {
    escaped(&name.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// For an id or a value.
pub fn code(said: &str) -> String {
    let said = one_line(said);
    let fence = fence(&said, 1);
    match said.as_str() {
        "" => "(empty)".to_owned(),
        _ if said.contains('`') => format!("{fence} {said} {fence}"),
        _ => format!("{fence}{said}{fence}"),
    }
}

/// For text whose every character and line counts.
pub fn block(said: &str) -> String {
    let said = without_secrets(said);
    let fence = fence(&said, 3);
    format!("{fence}text\n{said}\n{fence}")
}

fn one_line(said: &str) -> String {
    without_secrets(said).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// More backticks than `said` has in a row.
fn fence(said: &str, least: usize) -> String {
    let longest = said.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn escaped(line: &str) -> String {
    let letters: Vec<char> = line.chars().collect();
    let is = |at: Option<usize>, test: fn(&char) -> bool| at.and_then(|at| letters.get(at)).is_some_and(test);
    let mut text = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let (before, after) = (at.checked_sub(1), Some(at + 1));
        let is_markup = match letter {
            '\\' | '`' | '*' | '<' | '~' | '&' | '$' => true,
            '_' => !(is(before, |it| it.is_alphanumeric()) && is(after, |it| it.is_alphanumeric())),
            // Brackets make a link only with its address right behind them, or as a footnote or a wiki's.
            '[' => is(before, |it| "[]".contains(*it)) || is(after, |it| "[^".contains(*it)),
            '(' | ':' => is(before, |it| *it == ']'),
            '#' => !is(after, |it| it.is_alphanumeric()),
            _ => false,
        };
        text.extend(is_markup.then_some('\\'));
        text.push(*letter);
    }
    text
}
