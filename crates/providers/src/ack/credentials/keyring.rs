//! The keys that sign now: a role's are renewed before they end, and refused ones are left alone.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::role::{Assumed, Role};
use super::{Access, Account, Keys};
use crate::adapter::Context;
use crate::last_good::LastGood;
use crate::redact::Redactor;
use crate::transport::{AFTER_REFUSAL, Client, NEXT_TRY, Tls, Transport, renew_after_failure};
use crate::{Error, ErrorKind};

/// Among the regions in [`State::verdicts`], where no region can be called so.
const STS: &str = "STS";

/// When keys that replaced refused ones are refused as soon, it is not for their age, and others would be too.
const BETWEEN_DISCARDS: Duration = Duration::from_secs(60);

pub struct Keyring {
    account: Result<Account, Error>,
    access: LastGood<Access>,
    transport: Arc<Transport>,
    /// After the fingerprint of the authorities that it trusts.
    client: LastGood<(String, Client)>,
    redactor: Arc<Redactor>,
    /// Held during a renewal, so that concurrent callers share it.
    turn: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

/// What is known of one credential.
#[derive(Default)]
struct State {
    fingerprint: String,
    assumed: Option<Assumed>,
    discarded_at: Option<Instant>,
    /// When the last renewal failed, for those who were waiting for it.
    failure: Option<(Instant, Error)>,
    /// For each region that has been tried: its refusal, if any, and until when that stands. Some regions, such
    /// as the government's, have accounts of their own.
    verdicts: HashMap<String, Option<(Instant, Error)>>,
}

impl Keyring {
    pub fn new(account: Result<Account, Error>, context: &Context<'_>) -> Self {
        Self {
            account,
            access: LastGood::default(),
            transport: Transport::new(context),
            client: LastGood::default(),
            redactor: Arc::clone(context.redactor),
            turn: tokio::sync::Mutex::default(),
            state: Mutex::default(),
        }
    }

    pub fn access(&self) -> Result<Access, Error> {
        let access = self.access.unless(self.account.as_ref().map_err(Error::clone)?.access())?;
        access.credential.keys.tell(&self.redactor);
        Ok(access)
    }

    /// A client that signs with `keys`.
    pub fn client(&self, keys: Arc<Keys>) -> Result<Client, Error> {
        let cacert = self.account.as_ref().ok().and_then(|account| account.cacert.clone());
        let tls = Tls { cacert, ..Tls::default() };
        let fingerprint = tls.fingerprint();
        let (_, client) = match self.client.kept() {
            Some(kept) if kept.0 == fingerprint => kept,
            _ => self.client.unless(self.transport.client(&tls).map(|client| (fingerprint, client)))?,
        };
        Ok(client.speaking(keys))
    }

    /// Assumes the role if there is one, and its keys are about to end.
    pub async fn keys(&self, access: &Access) -> Result<Arc<Keys>, Error> {
        let Some(role) = &access.credential.role else { return Ok(Arc::new(access.credential.keys.clone())) };
        let asked = Instant::now();
        if let Some(outcome) = self.settled_since(access, asked) {
            return outcome;
        }
        let _turn = self.turn.lock().await;
        if let Some(outcome) = self.settled_since(access, asked) {
            return outcome;
        }
        let outcome = self.assume(access, role).await;
        let mut state = self.state(access);
        let assumed = match (outcome, state.assumed.take()) {
            (Ok(assumed), _) => assumed,
            (Err(error), Some(old)) if let Some(renew_at) = renew_after_failure(old.ends, &error) => {
                Assumed { renew_at, ..old }
            }
            (Err(error), _) => {
                state.failure = Some((Instant::now(), error.clone()));
                return Err(error);
            }
        };
        Ok(Arc::clone(&state.assumed.insert(assumed).keys))
    }

    /// ACK has turned `keys` down. Returns whether others can be had.
    pub fn discard(&self, access: &Access, keys: &Arc<Keys>) -> bool {
        let mut state = self.state(access);
        if state.assumed.as_ref().is_some_and(|assumed| Arc::ptr_eq(&assumed.keys, keys)) {
            if state.discarded_at.is_some_and(|at| at.elapsed() < BETWEEN_DISCARDS) {
                return false;
            }
            (state.assumed, state.discarded_at) = (None, Some(Instant::now()));
        }
        access.credential.role.is_some()
    }

    /// Whether the region has taken the credential, or the refusal that still stands.
    pub fn verdict(&self, access: &Access, region: &str) -> Result<bool, Error> {
        match self.state(access).verdicts.get(region) {
            Some(Some((until, error))) if Instant::now() < *until => Err(error.clone()),
            verdict => Ok(matches!(verdict, Some(None))),
        }
    }

    /// Notes whether `outcome` is a refusal of the credential, and passes it on.
    pub fn judge<T>(&self, access: &Access, region: &str, mut outcome: Result<T, Error>) -> Result<T, Error> {
        let refusal =
            outcome.as_mut().err().filter(|error| error.kind == ErrorKind::Credential).map(|error| {
                // A role's keys that have run out can lock no account.
                if access.credential.role.is_some() && region != STS {
                    error.remedy = Some("The role is assumed again within a minute.".to_owned());
                    return (Instant::now() + BETWEEN_DISCARDS, error.clone());
                }
                let remedy = error.remedy.get_or_insert_default();
                if !remedy.ends_with(NEXT_TRY) {
                    remedy.extend([" ", NEXT_TRY]);
                }
                (Instant::now() + AFTER_REFUSAL, error.clone())
            });
        self.state(access).verdicts.insert(region.to_owned(), refusal);
        outcome
    }

    pub fn forget_refusals(&self) {
        self.state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .verdicts
            .retain(|_, refusal| refusal.is_none());
    }

    async fn assume(&self, access: &Access, role: &Role) -> Result<Assumed, Error> {
        self.verdict(access, STS)?;
        let client = self.client(Arc::new(access.credential.keys.clone()))?;
        let assumed = self.judge(access, STS, role.assume(&client, &access.sts_address(role)?).await)?;
        assumed.keys.tell(&self.redactor);
        Ok(assumed)
    }

    /// What a caller who asked at `asked` gets without a renewal of its own.
    fn settled_since(&self, access: &Access, asked: Instant) -> Option<Result<Arc<Keys>, Error>> {
        match &*self.state(access) {
            State { assumed: Some(assumed), .. } if Instant::now() < assumed.renew_at => {
                Some(Ok(Arc::clone(&assumed.keys)))
            }
            State { failure: Some((at, error)), .. } if *at > asked => Some(Err(error.clone())),
            _ => None,
        }
    }

    /// Nothing that was learnt of one credential holds for the next.
    fn state(&self, access: &Access) -> MutexGuard<'_, State> {
        let (mut state, fingerprint) =
            (self.state.lock().unwrap_or_else(PoisonError::into_inner), access.fingerprint());
        if state.fingerprint != fingerprint {
            *state = State { fingerprint, ..State::default() };
        }
        state
    }
}
