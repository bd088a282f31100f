//! Keystone v3, for any provider that logs in with it: one token at a time, renewed before it ends.

mod access;
mod fault;
mod token;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use access::{Access, Credential, Reference};
pub(crate) use fault::{error_of, request_id};
use reqwest::StatusCode;
use reqwest::header::HeaderValue;
pub(crate) use token::Token;
use tokio::time::Instant;
use url::Url;

use crate::redact::Redactor;
use crate::transport::{Client, Reply, Request, Transport};
use crate::{Error, ErrorKind, SendError};

/// Clouds lock an account after a few failed logins.
const AFTER_REFUSAL: Duration = Duration::from_secs(15 * 60);
/// As early as the official client.
const RENEW_EARLY: Duration = Duration::from_secs(120);
const AFTER_FAILED_RENEWAL: Duration = Duration::from_secs(15);

/// Reads the credential anew, and with it whatever else the provider keeps for a session.
type Load<T> = Box<dyn Fn() -> Result<(Access, T), Error> + Send + Sync>;

pub(crate) struct Keystone<T> {
    transport: Arc<Transport>,
    redactor: Arc<Redactor>,
    load: Load<T>,
    /// Held during a login, so that concurrent callers share it.
    turn: tokio::sync::Mutex<()>,
    state: Mutex<State<T>>,
}

pub(crate) struct Session<T> {
    pub token: Token,
    pub details: T,
    auth_url: Url,
    header: HeaderValue,
    client: Client,
    ends: Instant,
}

struct State<T> {
    /// The session, and when to renew it.
    session: Option<(Arc<Session<T>>, Instant)>,
    /// When the last login failed, for those who were waiting for it.
    failure: Option<(Instant, Error)>,
    refusal: Option<Refusal>,
}

struct Refusal {
    fingerprint: String,
    until: Instant,
    error: Error,
}

impl<T: Send + Sync> Keystone<T> {
    pub fn new(transport: Arc<Transport>, redactor: Arc<Redactor>, load: Load<T>) -> Self {
        let state = Mutex::new(State { session: None, failure: None, refusal: None });
        Self { transport, redactor, load, turn: tokio::sync::Mutex::default(), state }
    }

    /// Logs in if there is no token, or if it is about to end.
    pub async fn session(&self) -> Result<Arc<Session<T>>, Error> {
        let asked = Instant::now();
        if let Some(outcome) = self.settled_since(asked) {
            return outcome;
        }
        let _turn = self.turn.lock().await;
        if let Some(outcome) = self.settled_since(asked) {
            return outcome;
        }
        let outcome = self.log_in().await;
        let (mut state, now) = (self.state(), Instant::now());
        let (session, renew_at) = match (outcome, state.session.take()) {
            (Ok(session), _) => {
                let renew_at = session.ends - RENEW_EARLY.min(session.token.lifetime / 4);
                (Arc::new(session), renew_at)
            }
            // Keystone being away is no reason to give up a token that still holds.
            (Err(error), Some((old, _))) if error.kind != ErrorKind::Credential && now < old.ends => {
                let renew_at = old.ends.min(now + AFTER_FAILED_RENEWAL);
                (old, renew_at)
            }
            (Err(error), _) => {
                state.failure = Some((now, error.clone()));
                return Err(error);
            }
        };
        state.session = Some((Arc::clone(&session), renew_at));
        Ok(session)
    }

    pub fn forget_refusal(&self) {
        self.state().refusal = None;
    }

    /// See [`Client::read`]. `begun` is the session from which the request's address was taken.
    pub async fn read(
        &self,
        begun: &Session<T>,
        request: &Request,
        is_passing: fn(&Reply) -> bool,
    ) -> Result<Reply, Error> {
        let session = self.successor(begun).await?;
        let reply = session.client.read(&session.sign(request), is_passing).await?;
        match self.after(&reply, &session).await? {
            Some(session) => session.client.read(&session.sign(request), is_passing).await,
            None => Ok(reply),
        }
    }

    /// Sends once, or twice if the first was turned away for its token.
    pub async fn write(&self, begun: &Session<T>, request: &Request) -> Result<Reply, SendError> {
        let session = self.successor(begun).await.map_err(SendError::NotNow)?;
        let reply = session.client.write(&session.sign(request)).await?;
        match self.after(&reply, &session).await.map_err(SendError::NotNow)? {
            Some(session) => session.client.write(&session.sign(request)).await,
            None => Ok(reply),
        }
    }

    /// A new session, if `reply` says that the token of `used` no longer holds.
    async fn after(&self, reply: &Reply, used: &Arc<Session<T>>) -> Result<Option<Arc<Session<T>>>, Error> {
        if reply.status != StatusCode::UNAUTHORIZED {
            return Ok(None);
        }
        self.state().session.take_if(|(current, _)| Arc::ptr_eq(current, used));
        self.successor(used).await.map(Some)
    }

    /// The current session, provided that it sees what `begun` saw. Otherwise half a listing could
    /// come from another project, or a cluster be created in one.
    async fn successor(&self, begun: &Session<T>) -> Result<Arc<Session<T>>, Error> {
        let session = self.session().await?;
        let (old, new) = (&begun.token, &session.token);
        if (&begun.auth_url, &old.project_id, &old.roles) != (&session.auth_url, &new.project_id, &new.roles)
        {
            return Err(Error::new(
                ErrorKind::Credential,
                "The credential's cloud, project or roles changed in the middle of a call.",
                "Try again.",
            ));
        }
        Ok(session)
    }

    /// What a caller who asked at `asked` gets without a login of its own.
    fn settled_since(&self, asked: Instant) -> Option<Result<Arc<Session<T>>, Error>> {
        match &*self.state() {
            State { session: Some((session, renew_at)), .. } if Instant::now() < *renew_at => {
                Some(Ok(Arc::clone(session)))
            }
            State { failure: Some((at, error)), .. } if *at > asked => Some(Err(error.clone())),
            _ => None,
        }
    }

    async fn log_in(&self) -> Result<Session<T>, Error> {
        let (access, details) = (self.load)()?;
        self.redactor.remember_credential(access.secret());
        let fingerprint = access.fingerprint();
        if let Some(refusal) = &self.state().refusal
            && refusal.fingerprint == fingerprint
            && Instant::now() < refusal.until
        {
            return Err(refusal.error.clone());
        }

        let client = self.transport.client(&access.tls)?;
        let began = Instant::now();
        let reply = client.read(&access.request()?, |_| false).await?;
        if let Some(error) = fault::refusal(&reply, &access.credential) {
            let until = Instant::now() + AFTER_REFUSAL;
            self.state().refusal = Some(Refusal { fingerprint, until, error: error.clone() });
            return Err(error);
        }
        let issued = reply.header("x-subject-token").filter(|_| reply.status.is_success());
        let issued = issued.ok_or_else(|| fault::no_token(&reply))?;
        self.redactor.remember_credential(issued);
        let mut header = HeaderValue::from_str(issued).map_err(|_| fault::no_token(&reply))?;
        header.set_sensitive(true);
        let token = Token::parse(&reply.json())?;
        Ok(Session {
            ends: began + token.lifetime,
            token,
            details,
            auth_url: access.auth_url,
            header,
            client,
        })
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Session<T> {
    fn sign(&self, request: &Request) -> Request {
        let mut signed = request.clone();
        signed.headers.insert("x-auth-token", self.header.clone());
        signed
    }
}
