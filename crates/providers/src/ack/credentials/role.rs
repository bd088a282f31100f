//! A RAM role, and the temporary keys that STS gives for it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use quarterdeck_core::time::Time;
use serde_json::json;
use tokio::time::Instant;
use url::Url;

use super::keys::Keys;
use crate::ack::calls::{ASSUME_ROLE, Ids};
use crate::ack::fault::{self, Cause, Fault};
use crate::ack::times::time;
use crate::transport::{Client, Reply, renew_at};
use crate::{Error, ErrorKind};

/// Keys that are said to end sooner are not renewed without a pause.
const SHORTEST: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Role {
    pub arn: String,
    pub session_name: String,
    pub seconds: u64,
    pub external_id: Option<String>,
    /// Where the profile says that STS is.
    pub endpoint: Option<Url>,
    pub region: Option<String>,
}

pub struct Assumed {
    pub keys: Arc<Keys>,
    pub ends: Instant,
    pub renew_at: Instant,
}

impl Role {
    /// The account's id and the role's name, from `acs:ram::ACCOUNT:role/NAME`.
    pub fn parts(&self) -> Option<(&str, &str)> {
        self.arn.strip_prefix("acs:ram::")?.split_once(":role/")
    }

    /// `client` signs with the keys that may assume the role.
    pub async fn assume(&self, client: &Client, sts: &Url) -> Result<Assumed, Error> {
        let query = json!({
            "RoleArn": self.arn,
            "RoleSessionName": self.session_name,
            "DurationSeconds": self.seconds,
            "ExternalId": self.external_id,
        });
        let began = Instant::now();
        let request = ASSUME_ROLE.request(sts, Ids::default(), &query)?;
        let reply = client.read(&request, |reply| Fault::of(reply).cause() == Cause::Nonce).await?;
        if !reply.status.is_success() {
            return Err(self.refusal(&reply, sts));
        }

        let body = reply.json();
        let given = |name: &str| body["Credentials"][name].as_str().unwrap_or_default();
        let keys = Keys::new(given("AccessKeyId"), given("AccessKeySecret"), Some(given("SecurityToken")))
            .map_err(|_| fault::nonsense(&ASSUME_ROLE).with_remedy(check_address(sts)))?;
        // By STS's own clock, since ours may be minutes off.
        let now = Time::from(fault::date(&reply).unwrap_or_else(SystemTime::now));
        let asked_for = Duration::from_secs(self.seconds);
        let left = time(&body["Credentials"]["Expiration"]).map_or(asked_for, |end| end.since(now));
        let lifetime = left.min(asked_for).max(SHORTEST);
        Ok(Assumed {
            keys: Arc::new(keys),
            ends: began + lifetime,
            renew_at: renew_at(began + lifetime, lifetime),
        })
    }

    fn refusal(&self, reply: &Reply, sts: &Url) -> Error {
        let (fault, error) = (Fault::of(reply), fault::error_of(&ASSUME_ROLE, reply));
        let error =
            Error { message: format!("The role {} was not assumed. {}", self.arn, error.message), ..error };
        match fault.cause() {
            _ if reply.is_throttled() || reply.status.is_server_error() => error,
            Cause::Other if fault.code.is_empty() => error.with_remedy(check_address(sts)),
            Cause::Permission | Cause::Other => Error {
                kind: ErrorKind::Credential,
                ..error.with_remedy(format!(
                    "Check `ram_role_arn`, that the role trusts the key's user, and that the user may \
                     sts:AssumeRole. {}",
                    check_address(sts)
                ))
            },
            _ => error,
        }
    }
}

fn check_address(sts: &Url) -> String {
    format!("If {} is not STS, set `sts_endpoint`.", sts.origin().ascii_serialization())
}
