//! Takes what looks like a secret out of text that a person wrote or pasted.
//!
//! It goes by looks alone. Comparing with the real credentials would let anyone who may write a note test guesses.

use quarterdeck_core::secret::{REDACTED, is_secret_key};
use quarterdeck_core::text::fold;

use super::finding::named_secrets;
use super::scrubber::{PASSWORD, Scrubber};

/// How tokens begin: ours, a JWT, and Keystone's.
const TOKENS: [&str; 3] = ["qd_", "eyJ", "gAAAA"];
/// What comes before a secret, apart from "password" and the keys that documents have too.
const CALLED: [&str; 3] = ["bearer", "токен", "client-key-data"];
const KEY_ENDING: &str = "PRIVATE KEY-----";

pub fn without_secrets(text: &str) -> String {
    let text = without_private_keys(text);
    let (spaced, folded) = (text.replace("密码", " 密码 "), fold(&text));
    let words: Vec<&str> = spaced
        .split(|c: char| c.is_whitespace() || "\"'`,;:：()<>，。是为".contains(c))
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !matches!(*word, "" | "is" | "was"))
        .collect();
    let is_token = |word: &&str| word.len() >= 24 && TOKENS.iter().any(|start| word.starts_with(start));
    let introduced = words.windows(2).filter_map(|pair| {
        let [name, value] = pair else { return None };
        let word = fold(name);
        let is_password = PASSWORD.contains(&word.as_str());
        let called = is_password
            || CALLED.contains(&word.as_str())
            || (word == "basic" && folded.contains("authorization"))
            || is_label(&text, name);
        let is_given = is_password && [":", "："].iter().any(|sign| text.contains(&format!("{name}{sign}")));
        (called && could_be_secret(value, is_given)).then_some(*value)
    });
    let found = words.iter().copied().filter(is_token).chain(introduced).chain(named_secrets(&text));
    Scrubber::default().with(found.filter(|secret| *secret != REDACTED).map(str::to_owned)).text(&text)
}

/// "The token 7f3a… expired" names one by its id, and "token: 7f3a…" gives it.
fn is_label(text: &str, name: &str) -> bool {
    let gives = [":", " is ", " was "].iter().any(|sign| text.contains(&format!("{name}{sign}")));
    is_secret_key(name) && gives
}

/// Unless it `is_given` after a colon, a plain word is likelier to be the rest of a sentence.
fn could_be_secret(word: &str, is_given: bool) -> bool {
    let is_mixed =
        word.contains(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit() || c == '=');
    word.chars().count() >= 6 && (is_given || is_mixed)
}

/// A key that was cut short takes the rest of the text with it.
fn without_private_keys(text: &str) -> String {
    let mut blocks = text.split("-----BEGIN");
    let first = blocks.next().unwrap_or_default().to_owned();
    blocks.fold(first, |clean, block| match block.split_once(KEY_ENDING) {
        Some((_, key)) => clean + REDACTED + key.split_once(KEY_ENDING).map_or("", |(_, after)| after),
        None => clean + "-----BEGIN" + block,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_rest_stays() {
        let key = "-----BEGIN EC PRIVATE KEY-----\nMHcCAQ\n-----END EC PRIVATE KEY-----";
        let cases = [
            ("tried password=hunter2 twice".to_owned(), "tried password=[redacted] twice"),
            ("the password is hunter22.".to_owned(), "the password is [redacted]."),
            ("Пароль: s3cret-word".to_owned(), "Пароль: [redacted]"),
            ("-H 'Authorization: Bearer abc123def'".to_owned(), "-H 'Authorization: Bearer [redacted]'"),
            ("X-Auth-Token: 0a1b2c3d4e, then 401".to_owned(), "X-Auth-Token: [redacted], then 401"),
            (format!("use qd_{} now", "ab".repeat(20)), "use [redacted] now"),
            ("сказал пароль: Секретный!".to_owned(), "сказал пароль: [redacted]"),
            ("他的密码是Abc12345，请修改".to_owned(), "他的密码是[redacted]，请修改"),
            ("Authorization: Basic dXNlcjpwdw==".to_owned(), "Authorization: Basic [redacted]"),
            ("via https://me:pw@proxy/".to_owned(), "via https://[redacted]@proxy/"),
            (format!("a {key} b {key} c"), "a [redacted] b [redacted] c"),
            ("cut: -----BEGIN PRIVATE KEY-----\nMHc".to_owned(), "cut: [redacted]"),
            ("client-key-data: LS0tLS1CRUdJTg==".to_owned(), "client-key-data: [redacted]"),
        ];
        for (said, kept) in cases {
            assert_eq!(without_secrets(&said), kept);
            assert_eq!(without_secrets(kept), kept);
        }
        for said in [
            "InvalidToken: The token has expired",
            "The password was reset on 2027-01-01, see SUP-1234",
            "token 7f3a9c21 belongs to the old user",
            "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
            "basic cluster-01 is fine",
            "a stray PRIVATE KEY----- and more",
            "配额不足：需要8核",
        ] {
            assert_eq!(without_secrets(said), said);
        }
    }
}
