//! Asks the issuer about each person's groups while they are away, since their tokens, queued changes and rollouts act
//! for them. Whoever cannot be asked about lapses an hour after the last answer.

use std::sync::Arc;
use std::time::Duration;

use openidconnect::OAuth2TokenResponse;
use quarterdeck_core::api::Person;
use quarterdeck_engine::Engine;
use quarterdeck_store::now;

use super::Sso;
use super::people::by_sso;
use crate::departure::shut_out;
use crate::problem::Result;

/// For how long after a sign-in we go on asking. Only an admin of everything can have made tokens, which may last longer.
const INTEREST: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Longer than all the calls of one check can take. A check that fails is tried again after this.
const LONGEST_CHECK: Duration = Duration::from_secs(60);

impl Sso {
    pub(crate) async fn keep_checking(self: Arc<Self>, engine: Arc<Engine>) {
        loop {
            match self.check_next(&engine).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(%error, "cannot check people's groups"),
            }
            tokio::time::sleep(self.settings.recheck.min(Duration::from_secs(20)) / 4).await;
        }
    }

    /// Returns whether anyone was due.
    async fn check_next(&self, engine: &Engine) -> Result<bool> {
        let Some((person, sealed)) = self.claim_next(engine).await? else { return Ok(false) };
        let subject = person.sso.as_ref().map(|identity| identity.subject.as_str()).unwrap_or_default();
        let (at, due) = (now(), now() + self.settings.recheck);
        let is_of_interest = person.access.manages_accounts()
            || person.signed_in_at.is_some_and(|then| at.since(then) < INTEREST);
        let token = self.unseal(subject, &sealed).filter(|_| is_of_interest && !person.access.is_nothing());
        let reply = match &token {
            Some(token) => self.refresh(token).await,
            None => Ok(None),
        };
        let tokens = match reply {
            Ok(tokens) => tokens,
            Err(error) => {
                tracing::warn!(person = person.name, %error, "cannot ask the identity provider about a person");
                return Ok(true);
            }
        };
        let groups = match &tokens {
            Some(tokens) => self.groups_after_refresh(tokens, subject).await.map(Some),
            None => Ok(None),
        };

        let mut writer = engine.store().write().await?;
        // They may have signed in again, or been removed, meanwhile.
        let is_current = writer.refresh_token(&person.id).await?.as_ref() == Some(&sealed);
        let Some(mut person) = writer.person(&person.id).await?.filter(|_| is_current) else {
            return Ok(true);
        };
        // The old token may be spent, so the new one is kept even if the groups could not be read.
        let kept = tokens
            .map(|tokens| tokens.refresh_token().and_then(|new| self.seal(subject, new)).unwrap_or(sealed));
        let due = if groups.is_ok() { due } else { due.min(now() + LONGEST_CHECK) };
        writer.put_identity(&person, kept.as_deref(), due).await?;
        match groups {
            Ok(Some(groups)) => drop(self.confirm(engine, &mut writer, person, groups, at).await?),
            Ok(None) if token.is_some() => {
                person.sso.iter_mut().for_each(|identity| identity.refused = true);
                writer.put_person(&person).await?;
                let summary = "The identity provider no longer confirms them, so they have no access until they sign in";
                let entry = by_sso().about("person.lapse", &person.name, summary);
                shut_out(engine, &mut writer, person, |_| true, entry).await?;
            }
            Ok(None) => {}
            Err(error) => tracing::warn!(person = person.name, %error, "cannot read a person's groups"),
        }
        writer.commit().await?;
        Ok(true)
    }

    /// A refresh token may be good for one use, so only one server gets it.
    async fn claim_next(&self, engine: &Engine) -> Result<Option<(Person, String)>> {
        if engine.store().read().await?.next_to_check(now()).await?.is_none() {
            return Ok(None);
        }
        let mut writer = engine.store().write().await?;
        let next = writer.next_to_check(now()).await?;
        if let Some((person, sealed)) = &next {
            writer.put_identity(person, Some(sealed), now() + LONGEST_CHECK).await?;
        }
        writer.commit().await?;
        Ok(next)
    }
}
