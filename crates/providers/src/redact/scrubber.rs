//! Replaces known secrets wherever they are quoted.

use std::cmp::Reverse;

use quarterdeck_core::facts::Choice;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::secret::{REDACTED, is_secret_key, without_plain_secrets};
use quarterdeck_core::task::{ProviderTask, Report};
use quarterdeck_core::text::fold;
use serde_json::Value;

use super::finding::decoded_parts;
use super::{Finder, IsPublic};
use crate::Error;

/// The most characters in a message or a reason.
const MAX_MESSAGE: usize = 2000;
pub(super) const PASSWORD: [&str; 3] = ["password", "пароль", "密码"];

/// The spellings to look for, longest first so that a secret within another leaves no remnant.
#[derive(Default)]
pub(crate) struct Scrubber(Vec<String>);

impl Scrubber {
    pub fn error(&self, error: Error) -> Error {
        Error {
            kind: error.kind,
            message: self.message(&error.message),
            remedy: error.remedy.map(|text| self.message(&text)),
            request_id: error.request_id.map(|text| self.message(&text)),
        }
    }

    /// All but its tasks and events. Returns what [`Self::document`] does.
    pub(super) fn reading(&self, reading: &mut Reading, finder: &Finder<'_>) -> Option<Self> {
        let wider = self.document(&mut reading.document, finder);
        let scrubber = wider.as_ref().unwrap_or(self);
        let summary = &mut reading.summary;
        scrubber.messages(
            [&mut summary.reason, &mut summary.address, &mut summary.version].into_iter().flatten(),
        );
        scrubber.messages(reading.gaps.values_mut());
        // An event is named after its reason.
        scrubber.messages((reading.kind == Kind::Event).then_some(&mut summary.name));
        for child in reading.children.iter_mut().filter(|child| child.kind != Kind::Event) {
            scrubber.reading(child, finder);
        }
        wider
    }

    pub(super) fn task(&self, task: &mut ProviderTask, finder: &Finder<'_>) {
        let wider = self.document(&mut task.document, finder);
        let scrubber = wider.as_ref().unwrap_or(self);
        scrubber.messages(&mut task.error);
        let Report::Read(report) = &mut task.report else { return };
        if let Some(parameters) = &mut report.parameters {
            scrubber.document(parameters, finder);
        }
        scrubber.messages(&mut report.current_stage);
        for stage in &mut report.stages {
            scrubber.messages(stage.message.iter_mut().chain([&mut stage.name]));
        }
        for event in &mut report.events {
            scrubber.messages(event.reason.iter_mut().chain([&mut event.message]));
        }
        scrubber.messages(report.results.iter_mut().map(|result| &mut result.item));
    }

    fn messages<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| *text = self.message(text));
    }

    pub fn choice(&self, choice: &mut Choice, is_public: IsPublic<'_>) {
        self.document(&mut choice.document, &Finder { is_public, is_history: false });
        choice.hint = choice.hint.as_deref().map(|hint| self.message(hint));
    }

    /// Cut only after scrubbing, or half a secret could survive.
    pub fn message(&self, text: &str) -> String {
        let mut clean = self.text(text);
        if let Some((end, _)) = clean.char_indices().nth(MAX_MESSAGE) {
            clean.replace_range(end.., "…");
        }
        clean
    }

    /// A document's own secrets may be quoted in its failure, so this returns a scrubber that knows
    /// them too, if it had any.
    fn document(&self, document: &mut Value, finder: &Finder<'_>) -> Option<Self> {
        // The finder may cut an address at an `@` inside its password, and the rest of that would then go unrecognised.
        for secret in self.0.iter().filter(|secret| secret.contains('@')) {
            let (password, mark) = (format!(":{secret}@"), format!(":{REDACTED}@"));
            rewrite(document, &|text| text.replace(&password, &mark));
        }
        let own = finder.take(document);
        let wider = (!own.is_empty()).then(|| self.with(own));
        let clean = |text: &str| wider.as_ref().unwrap_or(self).text(text);
        match document {
            Value::Object(fields) => {
                // An edit sends taints back whole, and they quote nothing.
                let others = fields.iter_mut().filter(|(key, value)| {
                    !(identifies(key) && value.is_string() || key.ends_with("taints"))
                });
                others.for_each(|(_, value)| rewrite(value, &clean));
            }
            other => rewrite(other, &clean),
        }
        wider
    }

    pub fn text(&self, text: &str) -> String {
        let mut clean = text.to_owned();
        for secret in self.0.iter().filter(|secret| text.contains(secret.as_str())) {
            clean = without(&clean, secret);
        }
        without_plain_secrets(&clean)
    }

    pub(super) fn with(&self, secrets: impl IntoIterator<Item = String>) -> Self {
        let mut spellings = self.0.clone();
        let secrets =
            secrets.into_iter().flat_map(|secret| decoded_parts(&secret).into_iter().chain([secret]));
        for secret in secrets.filter(|secret| !secret.is_empty()) {
            // An echoed request has it as JSON spells it.
            let quoted = Value::from(secret.as_str()).to_string();
            let escaped = quoted.get(1..quoted.len() - 1).filter(|escaped| *escaped != secret);
            spellings.extend(escaped.map(str::to_owned));
            spellings.push(secret);
        }
        spellings.sort_by_key(|spelling| Reverse(spelling.len()));
        Self(spellings)
    }
}

fn rewrite(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, change)),
        Value::Object(map) => map.values_mut().for_each(|item| rewrite(item, change)),
        _ => {}
    }
}

/// Plans and history hang on these fields, and a match in one is a coincidence.
fn identifies(key: &str) -> bool {
    matches!(key, "id" | "uuid" | "name" | "status" | "role") || key.ends_with("_id")
}

/// The shorter a secret, the likelier it is to occur by chance, and the more we ask of a match.
/// Blanking every `admin` would garble the text, and tell any reader what the password is.
fn without(text: &str, secret: &str) -> String {
    if secret.len() >= 12 {
        return text.replace(secret, REDACTED);
    }
    let ordinary = secret.len() < 6
        || secret.chars().all(char::is_alphabetic)
        || secret.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.');
    // Chinese and its neighbours put no space around a word that they quote.
    let in_word = |c: char| (c.is_alphanumeric() && c < '\u{2e80}') || c == '-' || c == '_';
    let (mut clean, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let (before, after) = (&text[..start], &text[start + secret.len()..]);
        let words_before = before.rsplit(|c| !in_word(c)).filter(|word| !word.is_empty());
        let called_secret = || {
            let lead = fold(before.trim_end_matches([' ', ':', '：', '是', '为']));
            PASSWORD.iter().any(|word| lead.ends_with(word))
                || words_before.take(2).find(|word| *word != "is").is_some_and(is_secret_key)
        };
        if !before.ends_with(in_word) && !after.starts_with(in_word) && (!ordinary || called_secret()) {
            clean.extend([&text[copied..start], REDACTED]);
            copied = start + secret.len();
        }
    }
    clean + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::{MEMORY, Redactor};

    #[test]
    fn a_secret_goes_and_a_coincidence_stays() {
        let cases = [
            ("gAAAAABm-long-token", "bad:gAAAAABm-long-tokenX", "bad:[redacted]X"),
            ("hunter2!", "tried hunter2! twice", "tried [redacted] twice"),
            ("a\"b\\c-and-more", r#"got {"p": "a\"b\\c-and-more"}"#, r#"got {"p": "[redacted]"}"#),
            ("admin", "Cluster admin needs the admin role", "Cluster admin needs the admin role"),
            (
                "admin",
                r#"{"name": "admin", "password": "admin"}"#,
                r#"{"name": "admin", "password": "[redacted]"}"#,
            ),
            ("demo", "the password is demo, not demo-2", "the password is [redacted], not demo-2"),
            ("Abc12345", "无法用Abc12345登录", "无法用[redacted]登录"),
            ("admin", "Пароль: admin, 密码是admin", "Пароль: [redacted], 密码是[redacted]"),
            ("v1.31.4", "v1.31.4", "v1.31.4"),
            ("é", "café, token é", "café, token [redacted]"),
            ("", "via http://me:pw@proxy/", "via http://[redacted]@proxy/"),
        ];
        for (secret, said, shown) in cases {
            let redactor = Redactor::default();
            redactor.remember_credential(secret);
            assert_eq!(redactor.scrubber().message(said), shown);
        }
    }

    #[test]
    fn a_long_message_is_cut_but_not_through_a_secret() {
        let redactor = Redactor::default();
        redactor.remember_credential("marker-marker-marker");
        (0..2 * MEMORY).for_each(|n| redactor.remember_typed(&n.to_string()));
        let said = format!("{}marker-marker-marker and more", "ж".repeat(MAX_MESSAGE - 10));
        assert!(redactor.scrubber().message(&said).ends_with("ж[redacted]…"));
    }
}
