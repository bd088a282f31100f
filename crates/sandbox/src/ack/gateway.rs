//! What stands before the API: keys, tokens, dates, nonces and throttling, and STS, which issues keys.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};

use super::Ack;
use super::document::utc;
use super::refusal::Refusal;
use super::signature::Claim;
use crate::invent;
use crate::wire::Call;

const MOST_SKEW: SignedDuration = SignedDuration::from_mins(15);
/// Nonces are kept in two generations of this size, so that a long demo does not grow without end.
const NONCES: usize = 100_000;

/// An access key, with its security token if STS issued it.
#[derive(Clone, Debug, Serialize)]
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
}

pub(super) struct Gateway {
    pub account: Keys,
    /// By id, with when each expires.
    pub known: BTreeMap<String, (Keys, Timestamp)>,
    pub clock_shift_ms: i64,
    /// The longest that an assumed role lasts, whatever is asked.
    pub role_lifetime: Duration,
    /// How many more calls to throttle, and the wait to name.
    pub throttle: (u32, u64),
    nonces: [HashSet<String>; 2],
}

impl Gateway {
    pub fn new() -> Self {
        let account = Keys { id: "SANDBOXACCESSKEY0001".into(), secret: invent::secret(), token: None };
        Self {
            known: BTreeMap::from([(account.id.clone(), (account.clone(), Timestamp::MAX))]),
            account,
            clock_shift_ms: 0,
            role_lifetime: Duration::MAX,
            throttle: (0, 0),
            nonces: Default::default(),
        }
    }

    pub fn now(&self) -> Timestamp {
        invent::shifted(Timestamp::now(), self.clock_shift_ms)
    }

    pub fn secrets(&self) -> Vec<String> {
        self.known
            .values()
            .flat_map(|(keys, _)| [Some(keys.secret.clone()), keys.token.clone()])
            .flatten()
            .collect()
    }

    pub fn admit(&mut self, call: &Call) -> Result<(), Refusal> {
        let claim = Claim::of(call)?;
        let unknown =
            || Refusal::gateway(404, "InvalidAccessKeyId.NotFound", "Specified access key is not found.");
        let (keys, expires) = self.known.get(claim.key_id).ok_or_else(unknown)?;
        claim.verify(call, &keys.secret)?;
        self.check_date(call.header("x-acs-date").unwrap_or_default())?;
        if call.header("x-acs-security-token") != keys.token.as_deref() {
            let message = "Specified SecurityToken mismatch with the AccessKey.";
            return Err(Refusal::gateway(400, "InvalidSecurityToken.MismatchWithAccessKey", message));
        }
        if *expires <= self.now() {
            return Err(Refusal::gateway(
                400,
                "InvalidSecurityToken.Expired",
                "Specified SecurityToken is expired.",
            ));
        }
        self.spend_nonce(call.header("x-acs-signature-nonce").unwrap_or_default())?;
        if let Some(left) = self.throttle.0.checked_sub(1) {
            self.throttle.0 = left;
            return Err(Refusal::throttled(self.throttle.1));
        }
        Ok(())
    }

    pub fn issue(&mut self, lifetime: Duration) -> (Keys, Timestamp) {
        // A real token is base64, and travels in its header unescaped.
        let token = format!("CAIS{}+/{}==", invent::secret(), invent::secret());
        let keys =
            Keys { id: format!("STS.{}", invent::secret()), secret: invent::secret(), token: Some(token) };
        let issued = (keys, invent::after(self.now(), lifetime));
        self.known.insert(issued.0.id.clone(), issued.clone());
        issued
    }

    pub fn assume_role(&mut self, call: &Call, request_id: &str) -> Result<Value, Refusal> {
        let session = call.parameter("RoleSessionName").unwrap_or_default();
        let is_plain =
            session.chars().all(|letter| letter.is_ascii_alphanumeric() || ".@-_".contains(letter));
        if !is_plain || !(2..=64).contains(&session.len()) {
            let message = "The parameter RoleSessionName is wrongly formed.";
            return Err(Refusal::gateway(400, "InvalidParameter.RoleSessionName", message));
        }
        let seconds = call.parameter("DurationSeconds").map_or(Some(3600), |text| text.parse().ok());
        let Some(seconds @ 900..=43_200) = seconds else {
            let message = "DurationSeconds must be from 900 to 43200.";
            return Err(Refusal::gateway(400, "InvalidParameter.DurationSeconds", message));
        };
        if call.parameter("RoleArn") != Some(Ack::ROLE_ARN) {
            return Err(Refusal::gateway(404, "EntityNotExist.Role", "The specified Role not exists."));
        }
        let (keys, expires) = self.issue(Duration::from_secs(seconds).min(self.role_lifetime));
        Ok(json!({
            "RequestId": request_id,
            "AssumedRoleUser": {"Arn": format!("{}/{session}", Ack::ROLE_ARN), "AssumedRoleId": format!("3445843393:{session}")},
            "Credentials": {
                "AccessKeyId": keys.id, "AccessKeySecret": keys.secret, "SecurityToken": keys.token,
                "Expiration": utc(expires),
            },
        }))
    }

    fn check_date(&self, text: &str) -> Result<(), Refusal> {
        let Some(date) = text.parse().ok().filter(|date| utc(*date) == text) else {
            let message = "x-acs-date must have the form YYYY-MM-DDTHH:MM:SSZ.";
            return Err(Refusal::gateway(400, "IllegalTimestamp", message));
        };
        if self.now().duration_since(date).abs() > MOST_SKEW {
            let message = "Specified time stamp or date value is expired.";
            return Err(Refusal::gateway(400, "InvalidTimeStamp.Expired", message));
        }
        Ok(())
    }

    fn spend_nonce(&mut self, nonce: &str) -> Result<(), Refusal> {
        let [newer, older] = &mut self.nonces;
        if older.contains(nonce) || !newer.insert(nonce.to_owned()) {
            return Err(Refusal::gateway(
                400,
                "SignatureNonceUsed",
                "Specified signature nonce was used already.",
            ));
        }
        if newer.len() == NONCES {
            *older = std::mem::take(newer);
        }
        Ok(())
    }
}
