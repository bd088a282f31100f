//! Logins that give a token: one token at a time, renewed before it ends, and a refused credential left
//! alone. What a login looks like is its [`Scheme`]'s.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderValue;
use tokio::time::Instant;

use super::{Client, Grant, Reply, Request, Scheme, Transport};
use crate::last_good::LastGood;
use crate::redact::Redactor;
use crate::{Error, ErrorKind, SendError};

/// Clouds lock an account after a few failed logins.
pub(crate) const AFTER_REFUSAL: Duration = Duration::from_secs(15 * 60);
pub(crate) const NEXT_TRY: &str =
    "The next try is after 15 minutes, or when the credential changes, or when an admin asks.";
/// As early as OpenStack's client.
const RENEW_EARLY: Duration = Duration::from_secs(120);
/// Between looks at the files for a new credential.
const LOOK: Duration = Duration::from_secs(2);
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];
const AFTER_FAILED_RENEWAL: Duration = Duration::from_secs(15);

/// When to renew a token that was given for `lifetime`.
pub(crate) fn renew_at(ends: Instant, lifetime: Duration) -> Instant {
    ends - RENEW_EARLY.min(lifetime / 4)
}

/// When to try again, if the old token is to be kept after a renewal has failed. The login service being away
/// is no reason to give up a token that still holds.
pub(crate) fn renew_after_failure(ends: Instant, error: &Error) -> Option<Instant> {
    let now = Instant::now();
    (error.kind != ErrorKind::Credential && now < ends).then(|| ends.min(now + AFTER_FAILED_RENEWAL))
}

/// Reads the credential anew, and with it whatever else the provider keeps for a session.
type Load<A, T> = Box<dyn Fn() -> Result<(A, T), Error> + Send + Sync>;

type Shared<A, T> = Arc<Session<A, T>>;

pub(crate) struct Sessions<A: Scheme, T> {
    transport: Arc<Transport>,
    redactor: Arc<Redactor>,
    load: Load<A, T>,
    loaded: LastGood<(Arc<A>, Arc<T>)>,
    /// Held during a login, so that concurrent callers share it.
    turn: tokio::sync::Mutex<()>,
    state: Mutex<State<A, T>>,
}

pub(crate) struct Session<A: Scheme, T> {
    pub token: A::Token,
    pub details: Arc<T>,
    scope: String,
    header: HeaderValue,
    client: Client,
    lifetime: Duration,
    ends: Instant,
}

struct State<A: Scheme, T> {
    /// The session, and when to renew it.
    session: Option<(Shared<A, T>, Instant)>,
    /// When the last login failed, for those who were waiting for it.
    failure: Option<(Instant, Error)>,
    refusal: Option<Refusal>,
    /// When the files were last read, and what they said.
    seen: Option<(Instant, Setup<T>)>,
}

/// All that a session is made from: the credential's fingerprint, that of its TLS settings, and the details.
type Setup<T> = (String, String, Arc<T>);

struct Refusal {
    fingerprint: String,
    until: Instant,
    error: Error,
}

impl<A: Scheme, T: PartialEq + Send + Sync> Sessions<A, T> {
    pub fn new(transport: Arc<Transport>, redactor: Arc<Redactor>, load: Load<A, T>) -> Self {
        let state = Mutex::new(State { session: None, failure: None, refusal: None, seen: None });
        Self {
            transport,
            redactor,
            load,
            loaded: LastGood::default(),
            turn: tokio::sync::Mutex::default(),
            state,
        }
    }

    /// Logs in if there is no token, if it is about to end, or if the files that it came from have changed.
    pub async fn session(&self) -> Result<Shared<A, T>, Error> {
        self.look_for_new_credential();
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
                let renew_at = renew_at(session.ends, session.lifetime);
                (Arc::new(session), renew_at)
            }
            (Err(error), Some((old, _))) if let Some(again) = renew_after_failure(old.ends, &error) => {
                (old, again)
            }
            (Err(error), Some((old, _))) if now < renew_at(old.ends, old.lifetime) => {
                tracing::warn!(error = %self.redactor.scrubber().error(error), "a new credential was refused; the old token is used while it lasts");
                let until = renew_at(old.ends, old.lifetime);
                (old, until)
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
        begun: &Session<A, T>,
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
    pub async fn write(&self, begun: &Session<A, T>, request: &Request) -> Result<Reply, SendError> {
        let session = self.successor(begun).await.map_err(SendError::NotNow)?;
        let reply = session.client.write(&session.sign(request)).await?;
        match self.after(&reply, &session).await.map_err(SendError::NotNow)? {
            Some(session) => session.client.write(&session.sign(request)).await,
            None => Ok(reply),
        }
    }

    /// A new session, if `reply` says that the token of `used` no longer holds.
    async fn after(&self, reply: &Reply, used: &Shared<A, T>) -> Result<Option<Shared<A, T>>, Error> {
        if reply.status != StatusCode::UNAUTHORIZED {
            return Ok(None);
        }
        self.state().session.take_if(|(current, _)| Arc::ptr_eq(current, used));
        self.successor(used).await.map(Some)
    }

    /// The current session, provided that it sees what `begun` saw. Otherwise half a listing could
    /// come from another project, or a cluster be created in one.
    async fn successor(&self, begun: &Session<A, T>) -> Result<Shared<A, T>, Error> {
        let session = self.session().await?;
        if begun.scope != session.scope {
            return Err(Error::new(
                ErrorKind::Credential,
                "The credential's cloud, project or roles changed in the middle of a call.",
                "Try again.",
            ));
        }
        Ok(session)
    }

    /// What a caller who asked at `asked` gets without a login of its own.
    fn settled_since(&self, asked: Instant) -> Option<Result<Shared<A, T>, Error>> {
        match &*self.state() {
            State { session: Some((session, renew_at)), .. } if Instant::now() < *renew_at => {
                Some(Ok(Arc::clone(session)))
            }
            State { failure: Some((at, error)), .. } if *at > asked => Some(Err(error.clone())),
            _ => None,
        }
    }

    fn look_for_new_credential(&self) {
        let Some((_, before)) = self.state().seen.clone().filter(|(at, _)| at.elapsed() >= LOOK) else {
            return;
        };
        let is_read = self.credential().is_ok();
        let mut state = self.state();
        if is_read
            && state.seen.as_ref().is_some_and(|(_, now)| *now != before)
            && let Some((_, renew_at)) = &mut state.session
        {
            *renew_at = Instant::now();
        }
    }

    fn credential(&self) -> Result<(Arc<A>, Arc<T>), Error> {
        let read = (self.load)().map(|(access, details)| (Arc::new(access), Arc::new(details)));
        let (access, details) = self.loaded.unless(read)?;
        let setup = (access.fingerprint(), access.tls().fingerprint(), details.clone());
        self.state().seen = Some((Instant::now(), setup));
        Ok((access, details))
    }

    async fn log_in(&self) -> Result<Session<A, T>, Error> {
        let (access, details) = self.credential()?;
        self.redactor.remember_credential(access.secret());
        let fingerprint = access.fingerprint();
        if let Some(refusal) = &self.state().refusal
            && refusal.fingerprint == fingerprint
            && Instant::now() < refusal.until
        {
            return Err(refusal.error.clone());
        }

        let client = self.transport.client(access.tls())?;
        let began = Instant::now();
        let reply = client.read(&access.request()?, |_| false).await?;
        if let Some(mut error) = access.refusal(&reply) {
            if access.secret().starts_with(QUOTES) && access.secret().ends_with(QUOTES) {
                error.message += " The secret begins and ends with a quotation mark, and was sent with both.";
            }
            let until = Instant::now() + AFTER_REFUSAL;
            self.state().refusal = Some(Refusal { fingerprint, until, error: error.clone() });
            return Err(error);
        }
        let Grant { token, secret, lifetime, scope } = access.grant(&reply)?;
        self.redactor.remember_credential(&secret);
        let mut header = HeaderValue::from_str(&format!("{}{secret}", A::PREFIX))
            .map_err(|_| Error::provider("The login gave a token that cannot stand in a header."))?;
        header.set_sensitive(true);
        Ok(Session { token, details, scope, header, client, lifetime, ends: began + lifetime })
    }

    fn state(&self) -> MutexGuard<'_, State<A, T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A: Scheme, T> Session<A, T> {
    pub fn header(&self) -> HeaderValue {
        self.header.clone()
    }

    fn sign(&self, request: &Request) -> Request {
        let mut signed = request.clone();
        signed.headers.insert(A::HEADER, self.header.clone());
        signed
    }
}
