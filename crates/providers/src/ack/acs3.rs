//! Alibaba Cloud's signature, ACS3-HMAC-SHA256, as pure functions.

use std::collections::BTreeMap;

use hmac::{Hmac, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

const ALGORITHM: &str = "ACS3-HMAC-SHA256";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// What is signed of a request.
pub struct Message<'a> {
    pub method: &'a str,
    /// As on the wire: each segment has been through [`encode`].
    pub path: &'a str,
    /// As on the wire: made by [`query`].
    pub query: &'a str,
    /// Those to sign, in any order and case.
    pub headers: &'a [(&'a str, &'a str)],
    pub body: &'a [u8],
}

/// The value of the `Authorization` header.
pub fn authorization(key_id: &str, secret: &str, message: &Message<'_>) -> String {
    let mut headers: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, value) in message.headers {
        headers.entry(name.to_ascii_lowercase()).or_default().push(value.trim());
    }
    headers.values_mut().for_each(|values| values.sort_unstable());
    let block: String =
        headers.iter().map(|(name, values)| format!("{name}:{}\n", values.join(","))).collect();
    let names = Vec::from_iter(headers.into_keys()).join(";");

    let Message { method, path, query, body, .. } = message;
    let canonical = format!("{method}\n{path}\n{query}\n{block}\n{names}\n{}", hash(body));
    let mut mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(format!("{ALGORITHM}\n{}", hash(canonical.as_bytes())).as_bytes());
    let signature = hex::encode(mac.finalize().into_bytes());
    format!("{ALGORITHM} Credential={key_id},SignedHeaders={names},Signature={signature}")
}

/// The canonical query. It is also the one to send.
pub fn query(parameters: impl IntoIterator<Item = (String, String)>) -> String {
    let mut sorted = Vec::from_iter(parameters);
    sorted.sort();
    Vec::from_iter(sorted.iter().map(|(name, value)| format!("{}={}", encode(name), encode(value)))).join("&")
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
