//! The one way to a provider's API. It paces, retries reads, and says of a failed write whether it may
//! have been done. It knows no provider.

mod address;
mod budget;
mod client;
mod dialect;
mod message;
mod meter;
mod permit;
mod scheme;
mod session;
mod weight;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use address::{check_scheme, is_loopback, join, parse_address};
use backon::{ExponentialBuilder, Retryable};
pub(crate) use budget::Budget;
pub use budget::ahead_of_others;
use client::Proxies;
pub(crate) use client::Tls;
pub(crate) use dialect::Dialect;
use message::form_encoded;
pub(crate) use message::{FORM, Reply, Request};
pub(crate) use meter::metered;
pub use meter::request_metrics;
pub(crate) use permit::require_permit;
pub use permit::while_permitted;
use quarterdeck_core::secret::holds_mark;
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
pub(crate) use scheme::{Grant, Scheme};
pub(crate) use session::{AFTER_REFUSAL, NEXT_TRY, Session, Sessions, renew_after_failure, renew_at};
use tokio::time::Instant;
pub(crate) use weight::{Weight, require_parsable};

use crate::adapter::Context;
use crate::{Error, ErrorKind, SendError};

pub(crate) const MAX_REPLY_MIB: usize = 32;
/// A read that has taken this long is not tried again; the next sync will.
const PATIENCE: Duration = Duration::from_secs(15);

/// What all of one connection's requests share.
pub(crate) struct Transport {
    connection: String,
    budget: Budget,
    proxies: Proxies,
    allow_http: bool,
}

/// A transport with TLS settings, which may change from one login to the next.
#[derive(Clone)]
pub(crate) struct Client {
    transport: Arc<Transport>,
    for_reads: reqwest::Client,
    /// Keeps no idle connections: a write on one that the server has closed would end as unknown.
    for_writes: reqwest::Client,
    dialect: Option<Arc<dyn Dialect>>,
}

impl Transport {
    pub fn new(context: &Context<'_>) -> Arc<Self> {
        Arc::new(Self {
            connection: context.settings.name.clone(),
            budget: Budget::new(context.settings.requests_per_second),
            proxies: Proxies::of(context.environment),
            allow_http: context.settings.allow_http,
        })
    }

    pub fn client(self: &Arc<Self>, tls: &Tls) -> Result<Client, Error> {
        Ok(Client {
            transport: Arc::clone(self),
            for_reads: client::build(tls, &self.proxies, 16)?,
            for_writes: client::build(tls, &self.proxies, 0)?,
            dialect: None,
        })
    }
}

impl Client {
    /// The same connections and budget, for a provider with a dialect of its own.
    pub fn speaking(&self, dialect: Arc<dyn Dialect>) -> Self {
        Self { dialect: Some(dialect), ..self.clone() }
    }

    /// Sends a request that is safe to repeat, and returns the last reply, whatever its status.
    /// `is_passing` picks out the provider's own replies that are worth another try.
    pub async fn read(&self, request: &Request, is_passing: fn(&Reply) -> bool) -> Result<Reply, Error> {
        let attempt = || async {
            let outcome = self.exchange(false, request).await.map_err(SendError::into_error);
            let again = match &outcome {
                Ok(reply) => reply.status.is_server_error() || reply.is_throttled() || is_passing(reply),
                Err(error) => error.kind == ErrorKind::Unreachable,
            };
            if again { Err(outcome) } else { Ok(outcome) }
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(200))
            .with_max_times(3)
            .with_jitter();
        let began = Instant::now();
        let (Ok(outcome) | Err(outcome)) = attempt.retry(backoff).when(|_| began.elapsed() < PATIENCE).await;
        outcome
    }

    /// Sends once, and returns the reply, whatever its status.
    pub async fn write(&self, request: &Request) -> Result<Reply, SendError> {
        if request.body.as_ref().is_some_and(holds_mark) {
            return Err(SendError::Refused(Error::needs_secret()));
        }
        self.exchange(true, request).await
    }

    async fn exchange(&self, is_write: bool, request: &Request) -> Result<Reply, SendError> {
        let client = if is_write { &self.for_writes } else { &self.for_reads };
        let Request { service, method, url, headers, body } = request;
        check_scheme(url, self.transport.allow_http).map_err(SendError::Refused)?;
        self.transport.budget.spend(service).await.map_err(SendError::NotNow)?;

        let mut outgoing = client.request(method.clone(), url.clone()).headers(headers.clone());
        if let Some(body) = body {
            let is_form = headers.get(CONTENT_TYPE).is_some_and(|kind| kind == FORM);
            outgoing = if is_form { outgoing.body(form_encoded(body)) } else { outgoing.json(body) };
        }
        let mut outgoing = outgoing.build().map_err(|cause| no_reply(request, &cause))?;
        if let Some(dialect) = &self.dialect {
            dialect.sign(&mut outgoing).map_err(SendError::Refused)?;
        }
        if is_write {
            require_permit()?;
        }
        let reply =
            metered(&self.transport.connection, service, self.receive(client, request, outgoing)).await?;
        let (status, dialect) = (reply.status, self.dialect.as_deref());
        let retry_after = dialect.and_then(|dialect| dialect.retry_after(&reply)).or(reply.retry_after());
        if reply.is_throttled() || (status == StatusCode::SERVICE_UNAVAILABLE && retry_after.is_some()) {
            self.transport.budget.hold(retry_after);
        }
        Ok(reply)
    }

    async fn receive(
        &self,
        client: &reqwest::Client,
        request: &Request,
        outgoing: reqwest::Request,
    ) -> Result<Reply, SendError> {
        let Request { service, method, url, .. } = request;
        let mut response = client.execute(outgoing).await.map_err(|cause| no_reply(request, &cause))?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        tracing::debug!(service, %method, path = url.path(), status = status.as_u16(), "called a provider");

        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|cause| no_reply(request, &cause))? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_REPLY_MIB << 20 {
                let message = format!("{service}'s reply is larger than {MAX_REPLY_MIB} MiB.");
                return Err(SendError::Unknown(Error::provider(message)));
            }
        }
        require_parsable(service, &bytes).map_err(SendError::Unknown)?;
        let mut reply = Reply::new(service, status, headers, bytes);
        reply.throttled = self.dialect.as_ref().is_some_and(|dialect| dialect.is_throttled(&reply));
        Ok(reply)
    }
}

fn no_reply(request: &Request, cause: &reqwest::Error) -> SendError {
    let (service, origin) = (request.service, request.url.origin().ascii_serialization());
    let root = std::iter::successors(cause.source(), |&cause| cause.source()).last();
    let why = match root {
        _ if cause.is_timeout() => "it timed out".to_owned(),
        Some(root) => root.to_string(),
        None => "the connection broke".to_owned(),
    };
    let remedy = if why.to_lowercase().contains("certificate") {
        "If the provider has its own CA, name the CA's file as `cacert`. If it wants a client certificate, \
         name `cert` and `key`."
    } else {
        "Check the address, and that this machine can reach it: DNS, firewall, VPN, proxy."
    };
    let error = |message| Error::new(ErrorKind::Unreachable, message, remedy);
    if cause.is_connect() {
        SendError::NotNow(error(format!("Could not connect to {service} at {origin}: {why}.")))
    } else {
        SendError::Unknown(error(format!("No complete reply from {service} at {origin}: {why}.")))
    }
}
