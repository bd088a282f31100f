//! Finds the secrets in a document: under their own keys, and where a key alone does not show them.

use base64::prelude::{BASE64_STANDARD, Engine};
use quarterdeck_core::document::text;
use quarterdeck_core::secret::{REDACTED, is_secret_key, redact};
use quarterdeck_core::text::{plain, pointer};
use serde_json::{Map, Value};

use super::IsPublic;

/// The members of an object that stands for one key and its value.
const PAIRS: [[&str; 2]; 3] = [["key", "value"], ["name", "value"], ["parameterkey", "parametervalue"]];
const QUOTES: [char; 3] = ['"', '\'', '\\'];

pub struct Finder<'a> {
    pub is_public: IsPublic<'a>,
    /// Whether the document only tells what happened. No edit starts from it, so more of it can be suspected.
    pub is_history: bool,
}

impl Finder<'_> {
    /// Marks the secrets, and returns what they were. Some are left for the caller to scrub from their text.
    pub fn take(&self, document: &mut Value) -> Vec<String> {
        let mut found = Vec::new();
        self.take_at(document, "", &mut found);
        // A provider's own mask says nothing, and would be found in every masked id.
        found.retain(|secret| secret != REDACTED && !secret.chars().all(|c| c == '*'));
        found
    }

    fn take_at(&self, document: &mut Value, root: &str, found: &mut Vec<String>) {
        self.look_inside(document, root, found);
        for (path, value) in redact(document) {
            match document.pointer_mut(&path) {
                Some(place) if (self.is_public)(&format!("{root}{path}"), &value) => *place = value,
                Some(place) if *place == REDACTED => found.push(plain(&value)),
                _ => {}
            }
        }
    }

    fn look_inside(&self, value: &mut Value, path: &str, found: &mut Vec<String>) {
        match value {
            Value::Object(fields) => {
                let paired = self.secret_member(fields, path);
                for (key, inner) in fields {
                    if paired.as_ref() == Some(key) || (is_authority(key) && text(inner).is_some()) {
                        found.push(plain(&std::mem::replace(inner, REDACTED.into())));
                    } else {
                        self.look_inside(inner, &pointer(path, key), found);
                    }
                }
            }
            Value::Array(items) => {
                for (index, inner) in items.iter_mut().enumerate() {
                    self.look_inside(inner, &format!("{path}/{index}"), found);
                }
            }
            Value::String(text) => self.look_in_text(text, path, found),
            _ => {}
        }
    }

    fn look_in_text(&self, text: &mut String, path: &str, found: &mut Vec<String>) {
        let embedded = text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str::<Value>(text));
        if let Some(Ok(whole)) = embedded {
            let mut clean = whole.clone();
            self.take_at(&mut clean, path, found);
            if clean != whole {
                *text = clean.to_string();
            }
        } else if holds_private_key(text) {
            found.push(std::mem::replace(text, REDACTED.to_owned()));
        } else if self.is_history {
            let secret = |(key, value): &(&str, &str)| self.is_secret(path, key, &(*value).into());
            found.extend(
                assignments(text).chain(flags(text)).filter(secret).map(|(_, value)| value.to_owned()),
            );
        }
    }

    /// The member that holds the value, if `fields` are a pair whose key looks secret. An edit sends labels,
    /// taints and tags back whole, and those are made to be seen.
    fn secret_member(&self, fields: &Map<String, Value>, path: &str) -> Option<String> {
        let list = path.rsplit('/').nth(1).unwrap_or_default();
        if !self.is_history
            && ["labels", "taints", "tolerations", "tags"].iter().any(|name| list.ends_with(name))
        {
            return None;
        }
        let member =
            |name: &str| fields.iter().find(|(key, _)| key.replace('_', "").eq_ignore_ascii_case(name));
        PAIRS.iter().find_map(|[key, value]| {
            let (key, (name, value)) = (member(key)?.1.as_str()?, member(value)?);
            self.is_secret(path, key, value).then(|| name.clone())
        })
    }

    fn is_secret(&self, path: &str, key: &str, value: &Value) -> bool {
        let says_nothing = matches!(plain(value).as_str(), "" | "null" | "true" | "false");
        (is_secret_key(key) || is_authority(key))
            && !says_nothing
            && !(self.is_public)(&pointer(path, key), value)
    }
}

/// A certificate authority that someone brings may come with its key.
fn is_authority(key: &str) -> bool {
    key.replace(['_', '-'], "").eq_ignore_ascii_case("userca")
}

/// A start-up script is sent in base64, and quoted as it was written: whole, by the line, or by a value in it.
pub fn decoded_parts(secret: &str) -> Vec<String> {
    /// Anything shorter would be found by chance.
    const SHORTEST: usize = 12;
    let Some(script) = BASE64_STANDARD.decode(secret).ok().and_then(|bytes| String::from_utf8(bytes).ok())
    else {
        return vec![];
    };
    let lines = script.lines().chain([script.as_str()]).map(str::trim).filter(|line| line.len() >= SHORTEST);
    lines.chain(named_secrets(&script)).map(str::to_owned).collect()
}

/// The values that the text gives to names that look secret.
pub fn named_secrets(text: &str) -> impl Iterator<Item = &str> {
    assignments(text).chain(flags(text)).filter(|(key, _)| is_secret_key(key)).map(|(_, value)| value)
}

/// Each `--key value` in the text.
fn flags(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices("--").filter_map(|(at, _)| {
        let rest = &text[at + 2..];
        let (key, after) = rest.split_at(rest.find(|c| !in_key(c))?);
        let value = leading_value(after.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']))?;
        (!value.starts_with("--")).then_some((key, value))
    })
}

fn in_key(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The word or the quotation that `text` starts with.
fn leading_value(text: &str) -> Option<&str> {
    match text.trim_start_matches('\\').strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(QUOTES).next(),
        None => text.split(|c: char| c.is_whitespace() || QUOTES.contains(&c) || ",;&}".contains(c)).next(),
    }
}

/// As PEM or in a kubeconfig, either of which may be in base64.
fn holds_private_key(text: &str) -> bool {
    let holds = |text: &str| text.contains("PRIVATE KEY-----") || text.contains("client-key-data:");
    holds(text) || BASE64_STANDARD.decode(text).is_ok_and(|bytes| holds(&String::from_utf8_lossy(&bytes)))
}

/// Each `key=value` and `"key": value` in the text, and each `key: value` that is a line of it.
fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(['=', ':']).filter_map(move |(at, sign)| {
        let (before, after) = (&text[..at], text[at + 1..].trim_start_matches(' '));
        let unquoted = before.trim_end_matches(QUOTES);
        let lead = unquoted.trim_end_matches(in_key);
        let value = leading_value(after)?;
        let indent = lead.trim_end_matches(' ');
        let is_line = || {
            (indent.is_empty() || indent.ends_with('\n'))
                && after.lines().next().is_some_and(|rest| rest.trim().trim_matches(QUOTES) == value)
        };
        (sign == "=" || unquoted.len() < before.len() || is_line()).then(|| (&unquoted[lead.len()..], value))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn take(document: &mut Value, is_history: bool) -> Vec<String> {
        Finder { is_public: &|path, _| path.ends_with("/http_tokens"), is_history }.take(document)
    }

    #[test]
    fn finds_secrets_in_json_text_in_pairs_and_in_pem() {
        let pem = "-----BEGIN RSA PRIVATE KEY-----\nabc";
        let nested =
            json!({"config": json!({"token": "a", "http_tokens": "optional"}).to_string()}).to_string();
        let mut document = json!({
            "meta": nested,
            "untouched": "{ \"b\": 1 }",
            "envs": [{"name": "DB_PASSWORD", "value": "b"}, {"name": "MODE", "value": "fast"}],
            "labels": [{"key": "token-tier", "value": "gold"}],
            "Key": BASE64_STANDARD.encode(pem),
            "password": "******",
        });
        let mut found = take(&mut document, false);
        found.sort();
        assert_eq!(found, [BASE64_STANDARD.encode(pem).as_str(), "a", "b"]);
        assert_eq!(document["meta"], nested.replace(r#"\"a\""#, r#"\"[redacted]\""#));
        assert_eq!(document["untouched"], "{ \"b\": 1 }");
        assert_eq!(document["envs"][0]["value"], REDACTED);
        assert_eq!(take(&mut document, true), ["gold"]);
    }

    #[test]
    fn finds_what_a_history_assigns_to_a_secret_name() {
        let cases: [(&str, &[&str]); 9] = [
            ("ran join.sh --zone b --token  a1 --password 'a b'", &["a1", "a b"]),
            ("join.sh --token --zone b --secret", &[]),
            ("sent user_ca=a1", &["a1"]),
            ("ran join.sh --token=a1 --zone=b, and failed", &["a1"]),
            (r#"sent {\"login_password\":\"a b\",\"n\":1}"#, &["a b"]),
            ("user: é\n  password: 'c3'\n", &["c3"]),
            ("InvalidToken: The token has expired", &[]),
            ("http_tokens=optional use_token=true password=", &[]),
            ("é=:=\\", &[]),
        ];
        for (said, secrets) in cases {
            assert_eq!(take(&mut json!({"message": said}), true), secrets, "{said}");
        }
    }
}
