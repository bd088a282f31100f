//! Alibaba Cloud's failures, in words that say what to do. The gateway and ACK each spell them their own way.

use std::time::{Duration, SystemTime};

use quarterdeck_core::text::plain;
use serde_json::Value;

use super::calls::Call;
use crate::error::LOOK_AGAIN;
use crate::transport::Reply;
use crate::{Error, ErrorKind, SendError};

pub const CLUSTER_NOT_FOUND: &str = "ErrorClusterNotFound";
pub const POOL_NOT_FOUND: &str = "ErrorNodePoolNotFound";

/// The most by which the gateway lets a request's date differ from its own.
const ALLOWED_SKEW: &str = "15 minutes";

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Key,
    Signature,
    Token,
    Clock,
    Nonce,
    Permission,
    Throttling,
    Gone,
    Other,
}

/// What a failed reply says. Both are empty if it is not in Alibaba's format.
#[derive(Default)]
pub struct Fault {
    pub code: String,
    message: String,
    is_404: bool,
}

impl Fault {
    pub fn of(reply: &Reply) -> Self {
        if reply.status.is_success() {
            return Self::default();
        }
        let body = fields(reply);
        let [code, message] = ["code", "message"].map(|name| field(&body, name).unwrap_or_default());
        Self { code, message, is_404: reply.status == 404 }
    }

    pub fn is(&self, code: &str) -> bool {
        self.code.eq_ignore_ascii_case(code)
    }

    /// Whether ACK, asked for a pool, says in any words that there is none. Its gateway has 404s of its own.
    pub fn finds_no_pool(&self) -> bool {
        let code = self.code.to_ascii_lowercase();
        let about_else = ["api", "action", "version", "url", "product", "region", "cluster"];
        let about_pool = code.contains("pool") || !about_else.iter().any(|word| code.contains(word));
        self.is(POOL_NOT_FOUND)
            || (self.is_404 && !code.is_empty() && self.cause() == Cause::Other && about_pool)
    }

    pub fn cause(&self) -> Cause {
        let code = self.code.to_ascii_lowercase();
        match code.split('.').next().unwrap_or_default() {
            "invalidaccesskeyid" | "invalidaccesskey" => Cause::Key,
            "forbidden" if code.contains("accesskey") => Cause::Key,
            "signaturedoesnotmatch" | "incompletesignature" | "invalidaccesskeysecret" => Cause::Signature,
            "invalidsecuritytoken" | "missingsecuritytoken" => Cause::Token,
            "invalidtimestamp" | "illegaltimestamp" | "requesttimetooskewed" => Cause::Clock,
            "signaturenonceused" => Cause::Nonce,
            _ if self.is("Forbidden.RAM") || self.is("NoPermission") => Cause::Permission,
            _ if code.contains("throttling") || self.message.contains("QPS Limit Exceeded") => {
                Cause::Throttling
            }
            _ if self.is(CLUSTER_NOT_FOUND) || self.is(POOL_NOT_FOUND) => Cause::Gone,
            _ => Cause::Other,
        }
    }

    fn words(&self) -> Option<String> {
        // The gateway may go on to quote what it signed, which has the token and the query.
        let said = self.message.to_ascii_lowercase();
        let echoes =
            ["string to sign", "stringtosign", "canonicalrequest"].iter().any(|sign| said.contains(sign));
        let message = match self.cause() == Cause::Signature || echoes {
            true => "The request's signature was not accepted.",
            false => &self.message,
        };
        with_code(message, &self.code)
    }
}

/// As much of "message (code)" as there is.
pub fn with_code(message: &str, code: &str) -> Option<String> {
    match (message, code) {
        ("", "") => None,
        (one, "") | ("", one) => Some(one.to_owned()),
        _ => Some(format!("{message} ({code})")),
    }
}

pub fn request_id(reply: &Reply) -> Option<String> {
    field(&fields(reply), "requestid").or_else(|| reply.header("x-acs-request-id").map(str::to_owned))
}

/// A value whose key is `name` in any of its spellings: `task_id`, `taskId`, `TaskId`.
pub fn field(body: &Value, name: &str) -> Option<String> {
    let spelt = body.as_object()?.iter().filter(|(key, _)| key.replace('_', "").eq_ignore_ascii_case(name));
    let values = spelt.map(|(_, value)| value).filter(|value| value.is_string() || value.is_number());
    values.map(plain).find(|text| !text.is_empty())
}

/// A failed reply to `call`.
pub fn error_of(call: &Call, reply: &Reply) -> Error {
    let fault = Fault::of(reply);
    let error = Error { request_id: request_id(reply), ..reply.error(fault.words().as_deref()) };
    let action = format!("{}:{}", call.product.code, call.action);
    let credential = |remedy| Error { kind: ErrorKind::Credential, ..error.clone().with_remedy(remedy) };
    match fault.cause() {
        Cause::Key => credential("Check `access_key_id`, and that the key has not been disabled or deleted."),
        Cause::Signature => credential(
            "Check that `access_key_secret` belongs to `access_key_id`, and that no proxy alters requests.",
        ),
        Cause::Token => credential("Give a current `security_token`, with the key that it was issued with."),
        Cause::Clock => Error {
            kind: ErrorKind::Config,
            message: format!("{} {}", skew(reply), error.message),
            ..error
                .with_remedy(format!("Set this machine's clock, best by NTP. It may be {ALLOWED_SKEW} off."))
        },
        Cause::Nonce => Error {
            kind: ErrorKind::Provider,
            ..error.with_remedy("A proxy may be repeating requests. Look at the cluster before trying again.")
        },
        Cause::Permission => Error {
            kind: ErrorKind::Forbidden,
            message: format!("RAM does not allow {action}. {}", error.message),
            ..error.with_remedy(format!("Add {action} to the RAM policy of the user or role."))
        },
        Cause::Gone => Error { kind: ErrorKind::NotFound, ..error.with_remedy(LOOK_AGAIN) },
        Cause::Throttling | Cause::Other => match error.kind {
            ErrorKind::Forbidden => error.with_remedy(format!(
                "Check that RAM allows {action}, and that the user or role has RBAC rights in the cluster."
            )),
            // By itself a 404 may as well be about the address.
            ErrorKind::NotFound => Error {
                kind: ErrorKind::Provider,
                ..error.with_remedy(
                    "Check the ids in the request, and the connection's `regions` and `endpoint`.",
                )
            },
            _ if reply.status.is_server_error() => {
                error.with_remedy("If this lasts, give Alibaba Cloud's support the request id.")
            }
            _ => error,
        },
    }
}

/// What a failed reply means for the write that it answers.
pub fn refusal(call: &Call, reply: &Reply) -> SendError {
    match (reply.refusal(error_of(call, reply)), Fault::of(reply).cause()) {
        // The gateway turned it away, for something that may be mended while the change waits.
        (SendError::Refused(error), Cause::Key | Cause::Signature | Cause::Token | Cause::Clock) => {
            SendError::NotNow(error)
        }
        (failure, _) => failure,
    }
}

/// A success whose body is not what `call` gives. The body is not quoted: it may hold anything.
pub fn nonsense(call: &Call) -> Error {
    Error::provider(format!("The reply to {} is not as {}'s API describes.", call.action, call.product.name))
        .with_remedy("Check `endpoint`, and whether a proxy or a login page is in the way.")
}

/// The provider's clock when it answered.
pub fn date(reply: &Reply) -> Option<SystemTime> {
    httpdate::parse_http_date(reply.header("date")?).ok()
}

fn skew(reply: &Reply) -> String {
    let (gap, way) = match date(reply).map(|theirs| SystemTime::now().duration_since(theirs)) {
        Some(Ok(gap)) => (gap, "ahead of"),
        Some(Err(behind)) => (behind.duration(), "behind"),
        None => (Duration::ZERO, ""),
    };
    // A proxy may have put its own date on the reply.
    match (gap.as_secs() + 30) / 60 {
        0 => "This machine's clock differs too much from Alibaba Cloud's.".to_owned(),
        minutes => {
            let gap = humantime::format_duration(Duration::from_secs(minutes * 60));
            format!("This machine's clock is {gap} {way} Alibaba Cloud's.")
        }
    }
}

/// The body, be it JSON or an XML `<Error>`.
fn fields(reply: &Reply) -> Value {
    let xml = std::str::from_utf8(&reply.body).ok().map(str::trim_start).filter(|text| text.starts_with('<'));
    let Some(Ok(document)) = xml.map(roxmltree::Document::parse) else { return reply.json() };
    let error = Some(document.root_element()).filter(|root| root.has_tag_name("Error"));
    let parts = error.into_iter().flat_map(|error| error.children());
    parts.filter_map(|part| Some((part.tag_name().name(), part.text()?.trim()))).collect()
}
