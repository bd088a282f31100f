//! A provider's JSON document.

use leptos::prelude::*;
use serde_json::Value;

use super::{Cell, all, card, code_block, watch};

pub fn document_view(read: impl Fn() -> Value + Send + Sync + 'static) -> AnyView {
    json_card("As the provider describes it", "the document", read)
}

/// `name` is what its button offers to copy.
pub fn json_card(
    title: &str,
    name: &'static str,
    read: impl Fn() -> Value + Send + Sync + 'static,
) -> AnyView {
    erased(title, name, Box::new(read))
}

fn erased(title: &str, name: &'static str, read: Box<dyn Fn() -> Value + Send + Sync>) -> AnyView {
    let text = move || format!("{:#}", read());
    let code = watch(text, move |text: String| code_block(name, all(text.split_inclusive('\n').map(line))));
    card(title, Cell::dim("Secrets are redacted").view(), code)
}

fn line(line: &str) -> AnyView {
    let (key, value) = split_key(line);
    let class = match value.trim_start().chars().next() {
        Some('"') => "json-text",
        Some('{' | '}' | '[' | ']' | 'n') => "dim",
        _ => "json-number",
    };
    let (key, value) = (key.to_owned(), value.to_owned());
    view! { <span class="json-key">{key}</span><span class=class>{value}</span> }.into_any()
}

/// Splits a line of indented JSON after its key, if it has one.
fn split_key(line: &str) -> (&str, &str) {
    let is_key = |end: &usize| line.get(..*end).is_some_and(|key| key.parse::<Value>().is_ok());
    let end = line.match_indices("\": ").map(|(at, _)| at + 1).find(is_key);
    line.split_at(end.map_or(0, |end| end + 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_not_confused_with_text_that_looks_like_one() {
        assert_eq!(split_key(r#"  "a\": b": "c","#), (r#"  "a\": b": "#, r#""c","#));
        assert_eq!(split_key(r#"  "a\": b","#), ("", r#"  "a\": b","#));
    }
}
