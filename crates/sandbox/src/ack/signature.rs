//! ACS3-HMAC-SHA256, from the side that checks it.

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use sha2::{Digest, Sha256};

use super::refusal::Refusal;
use crate::wire::Call;

const ALGORITHM: &str = "ACS3-HMAC-SHA256";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const REQUIRED: [&str; 6] =
    ["host", "x-acs-action", "x-acs-content-sha256", "x-acs-date", "x-acs-signature-nonce", "x-acs-version"];

/// The parts of an `Authorization` header.
pub struct Claim<'a> {
    pub key_id: &'a str,
    signed_headers: &'a str,
    signature: &'a str,
}

impl<'a> Claim<'a> {
    pub fn of(call: &'a Call) -> Result<Self, Refusal> {
        let parse = |header: &'a str| {
            let rest = header.strip_prefix(ALGORITHM)?.strip_prefix(" Credential=")?;
            let (key_id, rest) = rest.split_once(",SignedHeaders=")?;
            let (signed_headers, signature) = rest.split_once(",Signature=")?;
            Some(Self { key_id, signed_headers, signature })
        };
        call.header("authorization").and_then(parse).ok_or_else(|| incomplete("Authorization is malformed"))
    }

    pub fn verify(&self, call: &Call, secret: &str) -> Result<(), Refusal> {
        let body_hash = hex::encode(Sha256::digest(&call.body));
        let (path, query) = call.target.split_once('?').unwrap_or((&call.target, ""));
        let headers = self.canonical_headers(call)?;
        if call.header("x-acs-content-sha256") != Some(&body_hash) {
            let message = "x-acs-content-sha256 is not the hash of the body.";
            return Err(Refusal::gateway(400, "ContentSHA256NotMatched", message));
        }
        let (path, query) = (canonical_path(path), canonical_query(query));
        let request = [&call.method, &path, &query, &headers, self.signed_headers, &body_hash].join("\n");
        let to_sign = format!("{ALGORITHM}\n{}", hex::encode(Sha256::digest(&request)));
        let expected = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .map(|mac| hex::encode(mac.chain_update(&to_sign).finalize().into_bytes()));
        if expected.is_ok_and(|expected| expected == self.signature) {
            return Ok(());
        }
        // The canonical request holds the security token, so a client must not show this message as it is.
        let message = format!(
            "Specified signature does not match our calculation. \
             server StringToSign is [{to_sign}], server CanonicalRequest is [{request}]"
        );
        Err(Refusal::gateway(400, "SignatureDoesNotMatch", message))
    }

    /// Follows the caller's list, which may name more headers than it must.
    fn canonical_headers(&self, call: &Call) -> Result<String, Refusal> {
        let names: Vec<&str> = self.signed_headers.split(';').collect();
        let sent = call.headers.keys().map(String::as_str);
        let mut due =
            sent.filter(|name| name.starts_with("x-acs-") || *name == "content-type").chain(REQUIRED);
        if let Some(name) = due.find(|name| !names.contains(name)) {
            return Err(incomplete(&format!("{name} must be signed")));
        }
        if !names.is_sorted() {
            return Err(incomplete("SignedHeaders must be sorted"));
        }
        let line = |name: &&str| match call.header(name) {
            Some(value) => Ok(format!("{name}:{}\n", value.trim())),
            None => Err(incomplete(&format!("{name} is signed but was not sent"))),
        };
        names.iter().map(line).collect()
    }
}

fn canonical_path(path: &str) -> String {
    let segments = path.split('/').map(|segment| encode(&Vec::from_iter(percent_decode_str(segment))));
    segments.collect::<Vec<_>>().join("/")
}

/// A space may arrive as `+` or as `%20`; it is signed as `%20`.
fn canonical_query(query: &str) -> String {
    let mut pairs: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
    pairs.sort();
    let pairs =
        pairs.iter().map(|(name, value)| format!("{}={}", encode(name.as_bytes()), encode(value.as_bytes())));
    pairs.collect::<Vec<_>>().join("&")
}

fn encode(bytes: &[u8]) -> String {
    percent_encode(bytes, ESCAPED).to_string()
}

fn incomplete(reason: &str) -> Refusal {
    let message = format!("The request signature does not conform to Aliyun standards: {reason}.");
    Refusal::gateway(400, "IncompleteSignature", message)
}
