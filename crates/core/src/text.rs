//! Small pieces of wording.

use serde_json::Value;

/// The form in which text is searched and sorted, so that letter case does not matter.
pub fn fold(text: &str) -> String {
    // Going through upper case makes "ß" meet "SS"; going by character keeps "ς" and "σ" together.
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// "1 node", "3 nodes".
pub fn count(n: i64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "Label" for "Labels", and "Patch" for "Patches".
pub fn singular(label: &str) -> &str {
    label.strip_suffix(if label.ends_with("ches") { "es" } else { "s" }).unwrap_or(label)
}

/// Those of `parts` that are not empty, on one line.
pub fn joined(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// The sentences that apply.
pub(crate) fn said(notes: &[(bool, &str)]) -> Vec<String> {
    notes.iter().filter(|note| note.0).map(|(_, note)| (*note).to_owned()).collect()
}

/// A JSON value as a person reads it: a string has no quotes.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The JSON Pointer to `key` inside `parent`.
pub fn pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Whether `text` is a UUID with its hyphens.
pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// The last id in pasted text, or else its last IPv4 address.
pub fn pasted_id(text: &str) -> Option<&str> {
    let tokens = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let mut tokens = tokens.map(|token| token.trim_matches(['-', '_', '.']));
    let is_random = |part: &str| {
        part.len() >= 12
            && (part.bytes().all(|it| it.is_ascii_hexdigit())
                || part.bytes().filter(u8::is_ascii_digit).count() > 2)
    };
    let id = tokens.clone().find(|token| token.split(['-', '_', '.']).any(is_random));
    id.or_else(|| tokens.find(|token| token.parse::<std::net::Ipv4Addr>().is_ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_case_in_any_script() {
        for (one, other) in [("ПРОД", "прод"), ("Straße", "STRASSE"), ("ΟΔΟΣ", "οδος")] {
            assert_eq!(fold(one), fold(other));
        }
    }
}
