//! One region's API. All its calls are made with one credential, so that no listing is half another account's.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::calls::{Call, Ids};
use super::credentials::{Access, Keyring, Keys};
use super::fault::{self, Cause, Fault, error_of, nonsense};
use crate::transport::{Reply, Request};
use crate::{Error, SendError};

pub struct Api<'a> {
    pub region: &'a str,
    base: Url,
    access: Access,
    keyring: &'a Keyring,
}

impl<'a> Api<'a> {
    /// Fails while the region's refusal of the credential stands.
    pub fn open(keyring: &'a Keyring, region: &'a str) -> Result<Self, Error> {
        let access = keyring.access()?;
        keyring.verdict(&access, region)?;
        Ok(Self { region, base: access.address(region)?, access, keyring })
    }

    /// Lets the outcome of a listing say whether the credential is good. Another call's signature may fail for
    /// an odd id in it, which must not silence the region.
    pub fn judge<T>(&self, listed: Result<T, Error>) -> Result<T, Error> {
        self.keyring.judge(&self.access, self.region, listed)
    }

    pub async fn get(&self, call: &Call, ids: Ids<'_>, query: &Value) -> Result<Value, Error> {
        self.find(call, ids, query, |_| false).await?.ok_or_else(|| nonsense(call))
    }

    /// `None` if ACK's own error `is_gone`.
    pub async fn find(
        &self,
        call: &Call,
        ids: Ids<'_>,
        query: &Value,
        is_gone: fn(&Fault) -> bool,
    ) -> Result<Option<Value>, Error> {
        let request = self.request(call, ids, query)?;
        let (mut reply, renewable) = self.read(&request).await?;
        if renewable {
            (reply, _) = self.read(&request).await?;
        }
        if reply.status.is_success() {
            let malformed = |_| Error { request_id: fault::request_id(&reply), ..nonsense(call) };
            serde_json::from_slice(&reply.body).map(Some).map_err(malformed)
        } else if reply.status.is_client_error() && is_gone(&Fault::of(&reply)) {
            Ok(None)
        } else {
            Err(error_of(call, &reply))
        }
    }

    /// A reply that is a bare list. Go writes an empty one as null.
    pub async fn list(&self, call: &Call, ids: Ids<'_>, query: &Value) -> Result<Vec<Value>, Error> {
        entries(self.get(call, ids, query).await?).ok_or_else(|| nonsense(call))
    }

    /// Sends once. Any 2xx is acceptance.
    pub async fn write(&self, call: &Call, ids: Ids<'_>, input: &Value) -> Result<Reply, SendError> {
        let request = self.request(call, ids, input).map_err(SendError::Refused)?;
        let keys = self.keyring.keys(&self.access).await.map_err(SendError::NotNow)?;
        let client = self.keyring.client(Arc::clone(&keys)).map_err(SendError::NotNow)?;
        let reply = client.write(&request).await?;
        self.discard_if_refused(&reply, &keys);
        if reply.status.is_success() { Ok(reply) } else { Err(fault::refusal(call, &reply)) }
    }

    /// The reply, and whether it is worth asking again with renewed keys.
    async fn read(&self, request: &Request) -> Result<(Reply, bool), Error> {
        let keys = self.keyring.keys(&self.access).await?;
        let client = self.keyring.client(Arc::clone(&keys))?;
        let reply = client.read(request, |reply| Fault::of(reply).cause() == Cause::Nonce).await?;
        let renewable = self.discard_if_refused(&reply, &keys);
        Ok((reply, renewable))
    }

    fn discard_if_refused(&self, reply: &Reply, keys: &Arc<Keys>) -> bool {
        matches!(Fault::of(reply).cause(), Cause::Token | Cause::Key)
            && self.keyring.discard(&self.access, keys)
    }

    fn request(&self, call: &Call, ids: Ids<'_>, input: &Value) -> Result<Request, Error> {
        call.request(&self.base, Ids { region: Some(self.region), ..ids }, input)
    }
}

/// `None` unless it is a list of objects, or null.
pub fn entries(list: Value) -> Option<Vec<Value>> {
    match list {
        Value::Array(entries) if entries.iter().all(Value::is_object) => Some(entries),
        Value::Null => Some(vec![]),
        _ => None,
    }
}
