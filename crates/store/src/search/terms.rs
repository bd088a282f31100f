//! Cuts text into terms. Tasks and searches are cut in the same way, and neither database has a say in it.

use quarterdeck_core::text::{fold, is_uuid};
use unicode_normalization::UnicodeNormalization;

/// The most characters of a run that a search looks up. Longer runs are indexed in pieces that overlap by this.
const LONGEST: usize = 60;
/// An id is found by this many of its first characters, or more.
const ID_START: usize = 8;

/// Without letter case, full-width forms and separate accents. Russian is written with and without the dots on ё.
pub(super) fn normal(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    fold(&text.nfkc().collect::<String>()).replace('ё', "е")
}

/// Letters and digits in a row, all ASCII or all not. A dot between digits is kept, as in `10.0.0.1`.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub text: &'a str,
    /// Its first byte in the text that it was cut from.
    pub start: usize,
}

impl Run<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// Ids are many, and nobody looks for the middle of one.
    pub fn is_id(self) -> bool {
        // `InvalidIpv6AddressCount` is words.
        let is_mixed = self.text.bytes().filter(u8::is_ascii_digit).count() > 2;
        self.may_start_id() && (self.is_hex() || (self.text.len() >= 2 * ID_START && is_mixed))
    }

    pub fn may_start_id(self) -> bool {
        let bytes = self.text.as_bytes();
        bytes.len() >= ID_START
            && bytes.iter().all(u8::is_ascii_alphanumeric)
            && (self.is_hex() || bytes.iter().any(u8::is_ascii_digit))
    }

    fn is_hex(self) -> bool {
        self.text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// As much of it as is looked up.
    pub fn head(self) -> String {
        self.text.chars().take(LONGEST).collect()
    }

    /// Itself, or else pieces such that every [`Run::head`] of a part of it is within one.
    pub fn pieces(self) -> Vec<String> {
        if self.text.len() <= 2 * LONGEST {
            return vec![self.text.to_owned()];
        }
        let chars: Vec<char> = self.text.chars().collect();
        let starts = (0..chars.len()).step_by(LONGEST);
        starts.map(|start| chars[start..].iter().take(2 * LONGEST).collect()).collect()
    }

    /// Whether `text` has a UUID that starts with this run.
    pub fn starts_uuid(self, text: &str) -> bool {
        self.text.len() == 8 && text.get(self.start..self.start + 36).is_some_and(is_uuid)
    }
}

pub(super) fn runs(text: &str) -> Vec<Run<'_>> {
    let is_digit =
        |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
    let mut runs = vec![];
    let mut open: Option<(usize, bool)> = None;
    for (at, char) in text.char_indices().chain([(text.len(), ' ')]) {
        let joins = char == '.' && is_digit(at.checked_sub(1)) && is_digit(Some(at + 1));
        let script = (char.is_alphanumeric() || joins).then_some(char.is_ascii());
        if let Some((start, _)) = open.take_if(|(_, ascii)| script != Some(*ascii)) {
            runs.push(Run { text: &text[start..at], start });
        }
        open = open.or(script.map(|ascii| (at, ascii)));
    }
    runs
}

/// The words of what someone typed or pasted, without the quotes, brackets and punctuation around them.
pub(super) fn words(text: &str) -> Vec<String> {
    let text = normal(text);
    let words =
        text.split(|char: char| char.is_whitespace() || "\"`,;|()[]{}<>«»“”「」【】。、".contains(char));
    let bare = words.map(|word| word.trim_matches(|char: char| !char.is_alphanumeric()));
    let bare: Vec<String> = bare.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    // Punctuation alone is taken at its word, or it would match everything.
    if bare.is_empty() { text.split_whitespace().map(str::to_owned).collect() } else { bare }
}
