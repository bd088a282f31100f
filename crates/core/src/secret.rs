//! Recognising secrets in documents and input, and the mark that stands in for them.

use serde_json::Value;

use crate::text::{fold, pointer};

/// What is shown and stored in place of a secret. It is refused as input.
pub const REDACTED: &str = "[redacted]";

/// Whether a key's name suggests that its value is a secret.
pub fn is_secret_key(key: &str) -> bool {
    const WORDS: [&str; 11] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "credential",
        "apikey",
        "privatekey",
        "accesskey",
        // A node's start-up script usually holds some.
        "userdata",
    ];
    let letters: String =
        key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    // These keys name a label or a taint, or are meant to be seen.
    let open = letters == "key"
        || ["labelkey", "taintkey", "topologykey", "publickey"].iter().any(|end| letters.ends_with(end));
    let ends_in_key = ["_key", "-key", ".key", "_KEY", "Key"].iter().any(|end| key.ends_with(end)) && !open;
    ends_in_key || WORDS.iter().any(|word| letters.contains(word))
}

/// How a Pixie deploy key begins.
pub const DEPLOY_KEY: &str = "px-dep-";

/// `text` with the mark in place of what is a secret by its shape alone: the user and password of a URL, and a deploy key.
pub fn without_plain_secrets(text: &str) -> String {
    without_userinfo(&without_deploy_keys(text))
}

pub(crate) fn without_deploy_keys(text: &str) -> String {
    let mut pieces = text.split(DEPLOY_KEY);
    let first = pieces.next().unwrap_or_default().to_owned();
    let in_key = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    pieces.fold(first, |clean, piece| clean + REDACTED + piece.trim_start_matches(in_key))
}

fn without_userinfo(text: &str) -> String {
    let mut pieces = text.split("://");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |clean, piece| clean + "://" + &without_leading_userinfo(piece))
}

/// The same, for the text at `path` in a document. A proxy's or a registry's address is often written without its scheme.
pub(crate) fn text_without_secrets(path: &str, text: &str) -> String {
    let bare = !text.contains("://") && ["proxy", "registry"].iter().any(|end| fold(path).ends_with(end));
    if bare { without_leading_userinfo(&without_deploy_keys(text)) } else { without_plain_secrets(text) }
}

/// The same, for text that starts where a URL's host would.
fn without_leading_userinfo(text: &str) -> String {
    let url = text.split(char::is_whitespace).next().unwrap_or_default();
    let authority = url.split('/').next().unwrap_or_default();
    // What looks like a port but is no number is the start of a password with an unescaped slash in it.
    let cut_short = !authority.contains(['@', '['])
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let host = if cut_short { url } else { authority }.rfind('@').and_then(|at| text.get(at..));
    host.map_or_else(|| text.to_owned(), |host| format!("{REDACTED}{host}"))
}

/// Replaces what looks secret in `value` by the mark, and returns what was there, by JSON Pointer.
pub fn redact(value: &mut Value) -> Vec<(String, Value)> {
    let mut taken = Vec::new();
    redact_at(value, "", false, &mut taken);
    taken
}

fn redact_at(value: &mut Value, path: &str, secret: bool, taken: &mut Vec<(String, Value)>) {
    let shown = match value {
        Value::Object(map) => {
            for (key, inner) in map {
                redact_at(inner, &pointer(path, key), secret || is_secret_key(key), taken);
            }
            return;
        }
        Value::Array(items) => {
            for (index, inner) in items.iter_mut().enumerate() {
                redact_at(inner, &format!("{path}/{index}"), secret, taken);
            }
            return;
        }
        Value::String(text) if !secret || text.is_empty() => text_without_secrets(path, text),
        Value::String(_) | Value::Number(_) if secret => REDACTED.to_owned(),
        _ => return,
    };
    if *value != shown {
        taken.push((path.to_owned(), std::mem::replace(value, shown.into())));
    }
}

/// Whether the mark occurs anywhere in `value`.
pub fn holds_mark(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(REDACTED),
        Value::Array(items) => items.iter().any(holds_mark),
        Value::Object(map) => map.values().any(holds_mark),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn takes_secrets_out_and_leaves_the_rest() {
        let mut document = json!({
            "name": "web",
            "keypair": "ops",
            "labels": {"grafana_admin_passwd": "a", "a/API-Key": 7, "token_enabled": true},
            "secrets": [{"value": "b"}],
            "http_proxy": "http://me:p@ss@proxy:3128/a@b and https://host/x",
        });
        let taken = redact(&mut document);
        assert_eq!(
            document,
            json!({
                "name": "web",
                "keypair": "ops",
                "labels": {"grafana_admin_passwd": REDACTED, "a/API-Key": REDACTED, "token_enabled": true},
                "secrets": [{"value": REDACTED}],
                "http_proxy": "http://[redacted]@proxy:3128/a@b and https://host/x",
            })
        );
        assert_eq!(taken.len(), 4);
        assert!(taken.contains(&("/labels/a~1API-Key".to_owned(), json!(7))));
        assert_eq!(redact(&mut document), []);
    }

    #[test]
    fn knows_secrets_as_people_spell_them() {
        for (key, value, shown) in [
            ("encryption_key", "a", REDACTED),
            ("deployKey", "a", REDACTED),
            ("db_pwd", "a", REDACTED),
            ("registry_credentials", "a", REDACTED),
            ("https_proxy", "http://me:pa/ss@proxy:3128", "http://[redacted]@proxy:3128"),
            ("HTTP_PROXY", "me:pass@proxy:3128", "[redacted]@proxy:3128"),
            ("key", "dedicated", "dedicated"),
            ("turnkey", "yes", "yes"),
            ("test-label-key", "a", "a"),
            ("insecure_registry", "me:pass@images:5000", "[redacted]@images:5000"),
            ("image", "https://registry:5000/app@sha256:00", "https://registry:5000/app@sha256:00"),
        ] {
            let mut document = json!({key: value});
            redact(&mut document);
            assert_eq!(document[key], shown);
        }
    }
}
